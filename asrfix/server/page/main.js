import { json } from "./api.js";
import { startDictionary } from "./dictionary.js";
import { $, attempt, notify, showView, VIEWS } from "./dom.js";
import { startFiles } from "./files.js";
import { startDesk } from "./keys.js";
import { findWhetherEditable } from "./opening.js";
import { startQueue } from "./queue.js";
import { messageOf } from "./wording.js";

const HEALTH_EVERY_MS = 10_000;

async function showHealth() {
  const { codes = [], has_queue: hasQueue } = await json("healthz").catch(() => ({}));
  const isDictionary = codes.some((code) => code !== "llm_failing");
  $("health").hidden = !codes.length;
  $("health").textContent = [isDictionary && "辞書や用語リストを読み込めないため、直前の正常な版で動作しています。", ...codes.map((code) =>
    /^(dictionary|llm)_/.test(code) && messageOf({ code }))].filter(Boolean).join("");
  return hasQueue;
}

startDesk();
startFiles();
startDictionary();
for (const view of VIEWS) $(`show-${view}`).onclick = () => showView(view);
for (const cancel of document.querySelectorAll("dialog .cancel")) cancel.onclick = () => cancel.closest("dialog").close();
$("notice-close").onclick = () => notify("");
setInterval(showHealth, HEALTH_EVERY_MS);
if (await showHealth()) await attempt(() => startQueue().then(findWhetherEditable))();
