import { json } from "./api.js";
import { showDictionary, startDictionary } from "./dictionary.js";
import { $, attempt } from "./dom.js";
import { startReview } from "./review.js";
import { inJapanese } from "./wording.js";

const HEALTH_EVERY_MS = 10_000;

async function show(view) {
  for (const name of ["review", "dictionary"]) {
    $(name).hidden = name !== view;
    $(`show-${name}`).ariaCurrent = name === view ? "page" : null;
  }
  $("tools").hidden = view !== "review";
  if (view === "dictionary") await showDictionary();
  else $("lines").focus();
}

async function showHealth() {
  const { status, faults = [] } = await json("healthz").catch(() => ({}));
  $("health").hidden = status !== "degraded";
  $("health").textContent = `辞書を読み込めないため、直前の正常な版で動作しています。${faults.map(inJapanese).join(" ")}`;
}

startReview();
startDictionary();
$("show-review").onclick = attempt(() => show("review"));
$("show-dictionary").onclick = attempt(() => show("dictionary"));
showHealth();
setInterval(showHealth, HEALTH_EVERY_MS);
