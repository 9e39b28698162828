// The dictionary view: the hand-written entries, their warnings, and the journal of changes.
import { changeEntry, json } from "./api.js";
import { $, attempt, element, notify } from "./dom.js";
import { inJapanese } from "./wording.js";

const ROWS_SHOWN = 500;
const FIELDS = ["heard", "term", "reading"];
let dictionary, editing;

const searchable = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + 0x60));
const button = (label, action) => element("button", { className: "small", onclick: attempt(action) }, label);
const findingsAt = (line) => dictionary.findings.filter((finding) => finding.line === line);

export async function showDictionary() {
  dictionary = await json("v1/dictionary");
  $("dictionary-name").textContent = dictionary.name ?? "辞書ファイルが指定されていません";
  $("read-only").hidden = dictionary.editable;
  $("entry").hidden = !dictionary.editable;
  const lines = new Set(dictionary.entries.map((entry) => entry.line));
  $("faults").replaceChildren(...dictionary.findings.filter((finding) => !lines.has(finding.line)).map((finding) =>
    element("li", { className: finding.level }, `${finding.line} 行目: ${inJapanese(finding.message)}`)));
  const undone = new Set(dictionary.changes.map((change) => change.undoes));
  const changes = dictionary.changes.map((change) => changeRow(change, undone.has(change.id)));
  $("changes").replaceChildren(...(changes.length ? changes : [element("li", { className: "quiet" }, "まだありません。")]));
  drawEntries();
}

function drawEntries() {
  const query = searchable($("search").value.trim());
  const found = dictionary.entries
    .filter((entry) => FIELDS.some((field) => searchable(entry[field]).includes(query)))
    .filter((entry) => !$("only-warned").checked || findingsAt(entry.line).length);
  $("entries").replaceChildren(...found.slice(0, ROWS_SHOWN).map(entryRow));
  const cut = found.length > ROWS_SHOWN ? `（先頭の ${ROWS_SHOWN} 件を表示）` : "";
  $("entry-count").textContent = `${dictionary.entries.length} 件中 ${found.length} 件${cut}`;
}

function entryRow(entry) {
  const findings = findingsAt(entry.line).map((finding) => element("p", { className: finding.level }, inJapanese(finding.message)));
  const actions = [button("編集", () => edit(entry)), button("削除", () => change({ remove: entry }))];
  return element(
    "tr", {},
    element("td", { className: "quiet" }, entry.line),
    element("td", {}, entry.heard),
    element("td", {}, entry.heard === entry.term ? element("span", { className: "badge" }, "保護") : entry.term),
    element("td", { className: "quiet" }, entry.reading),
    element("td", { className: "findings" }, ...findings),
    element("td", {}, ...(dictionary.editable ? actions : [])),
  );
}

function changeRow({ id, time, before, after, undoes }, isUndone) {
  const kind = (before && after ? "変更" : after ? "追加" : "削除") + (undoes ? "（取り消し）" : "");
  const when = new Date(time).toLocaleString("ja-JP", { dateStyle: "short", timeStyle: "short" });
  const what = element("div", {}, element("p", {}, [before, after].filter(Boolean).join(" ⇒ ")), element("p", { className: "quiet" }, `${kind}　${when}`));
  const undo = async () => {
    await json(`v1/dictionary/changes/${id}/undo`, {});
    await showDictionary();
  };
  return element("li", {}, what, dictionary.editable && !isUndone && button("取り消す", undo));
}

function edit(entry) {
  editing = entry;
  for (const field of FIELDS) $(`entry-${field}`).value = entry?.[field] ?? "";
  if (entry && entry.heard === entry.term) $("entry-term").value = "";
  $("entry-save").textContent = entry ? "保存" : "追加";
  $("entry-cancel").hidden = !entry;
  $("entry-heard").focus();
}

async function change(asked) {
  const answer = await changeEntry(asked);
  if (!answer) return;
  if (asked.add) edit(undefined);
  await showDictionary();
  notify([answer.change ? "辞書を更新しました。" : "すでに辞書にあります。", ...answer.warnings.map(inJapanese)].join("\n"));
}

export function startDictionary() {
  $("search").oninput = $("only-warned").onchange = drawEntries;
  $("entry").onreset = () => edit(undefined);
  $("entry").onsubmit = attempt(() => {
    const [heard, term, reading] = FIELDS.map((field) => $(`entry-${field}`).value.trim());
    return change({ add: { heard, term: term || heard, reading }, remove: editing });
  });
}
