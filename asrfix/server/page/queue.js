// The list of the day's calls.
import { json, keep, kept, request } from "./api.js";
import { askForName, openCall, openNextCall, titleOf } from "./calls.js";
import { $, attempt, button, download, element, notify, showView, whileShown } from "./dom.js";
import { messageOf, timeOf } from "./wording.js";

const EVERY_MS = 2000;
const ROWS_SHOWN = 1000;
let queue = { calls: [], faults: [], preparing: 0 };

async function load(options) {
  const latest = await json("v1/queue", undefined, options);
  if (JSON.stringify(latest) === JSON.stringify(queue)) return;
  queue = latest;
  draw();
}

function stateOf({ finished_at: at, finished_by: by, open_by: present, counts }) {
  const others = present.filter((name) => name !== kept().reviewer);
  if (at) return element("span", { className: "badge accepted" }, `完了 ${by} ${timeOf(at)}`);
  if (others.length) return element("span", { className: "badge suggested" }, `${others.join("、")} さんが確認中`);
  return element("span", { className: "badge" }, counts.events ? "途中" : "未着手");
}

function rowOf(call) {
  const count = (number, kind) => element("td", { className: "count" }, number ? element("span", { className: call.finished_at ? "quiet" : `badge ${kind}` }, number) : "");
  const { drugs, flags, suggestions, edits, lines } = call.counts;
  return element(
    "tr", {},
    element("td", {}, Object.assign(button(titleOf(call), () => openCall(call.id), "link"), { id: `call-${call.id}` }), call.is_outdated && element("span", { className: "warning" }, "　元のファイルは変更・削除されました")),
    count(drugs, "drug"), count(flags, "flagged"), count(suggestions, "suggested"), count(edits, "applied"),
    element("td", { className: "count quiet" }, lines),
    element("td", { className: "quiet" }, call.has_recording ? "あり" : ""),
    element("td", {}, stateOf(call)),
  );
}

function draw() {
  const { calls, faults, preparing } = queue;
  const [waiting, done] = [calls.filter((call) => !call.finished_at), calls.filter((call) => call.finished_at).reverse()];
  const query = $("call-search").value.normalize("NFKC").trim().toLowerCase();
  const found = [...waiting, ...done].filter((call) => titleOf(call).normalize("NFKC").toLowerCase().includes(query));
  const focused = document.activeElement.id;
  $("queue-counts").textContent = `未完了 ${waiting.length} 件　完了 ${done.length} 件`;
  $("preparing").textContent = preparing ? `${preparing} 件のファイルを準備しています…` : calls.length ? "" : "フォルダに書き起こしを入れると、ここに表示されます。";
  $("queue-faults").replaceChildren(...faults.map((fault) => element("li", { className: "error" }, `${fault.name}: ${messageOf(fault)}`)));
  $("calls").replaceChildren(...found.slice(0, ROWS_SHOWN).map(rowOf));
  $("calls-cut").hidden = found.length <= ROWS_SHOWN;
  $("next-call").disabled = !waiting.length;
  $("export").disabled = !done.length;
  if (focused.startsWith("call-")) $(focused)?.focus();
}

async function exportFinished() {
  download(await (await request("v1/queue/export")).blob(), `校正結果-${new Date().toLocaleDateString("sv")}.zip`);
  notify("完了した通話の校正済みファイル、記録、対訳を書き出しました。");
}

export async function startQueue() {
  $("show-queue").hidden = false;
  $("change-name").textContent = kept().reviewer ? `担当: ${kept().reviewer}` : "担当者名を入力";
  $("change-name").onclick = askForName;
  $("next-call").onclick = attempt(openNextCall);
  $("export").onclick = attempt(exportFinished);
  $("call-search").oninput = draw;
  $("queue").addEventListener("shown", attempt(async () => {
    await load();
    if (!document.querySelector("dialog[open]")) $("next-call").focus();
  }));
  whileShown("queue", EVERY_MS, () => load({ mayAsk: false }));
  draw();
  showView("queue");
  const { call } = kept();
  keep({ call: null }); // in case it has left the queue
  if (call) await openCall(call);
}
