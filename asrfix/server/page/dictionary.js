// The dictionary view: the hand-written entries, their warnings, and the journal of changes.
import { changeDictionary, json, request, undoChange } from "./api.js";
import { $, attempt, button, element, notify, whileShown } from "./dom.js";
import { timeOf, warningInJapanese } from "./wording.js";

const EVERY_MS = 2000;
const ROWS_PER_PAGE = 200;
const FIELDS = ["heard", "term", "reading"];
let dictionary, etag, editing;
let rowsShown = ROWS_PER_PAGE;
let loads = 0;

const searchable = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/[ぁ-ゖ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) + 0x60));
const describe = ({ before, after }) => [before, after].filter(Boolean).map((line) => line.trim().replace(/\s+/, " → ").replace(/\s+/g, " ")).join(" ⇒ ");
const kindOf = ({ before, after }) => (before && after ? "変更" : after ? "追加" : "削除");

async function load(options) {
  const number = ++loads;
  const response = await request("v1/dictionary", undefined, { ...options, etag });
  const latest = response.status === 304 ? null : await response.json();
  if (!latest || number !== loads) return;
  [dictionary, etag] = [latest, response.headers.get("ETag")];
  draw();
}

/** Whatever comes of it, the file is then shown as it is. */
const changing = (action) => () => action().finally(() => load().catch(() => {}));

function draw() {
  const { name, editable, entries, findings, changes, lost } = dictionary;
  $("dictionary-name").textContent = name ?? "辞書ファイルが指定されていません";
  $("read-only").hidden = editable;
  $("entry").hidden = !editable;
  const lines = new Set(entries.map((entry) => entry.line));
  $("faults").replaceChildren(...findings.filter((finding) => !lines.has(finding.line)).map((finding) =>
    element("li", { className: finding.level }, `${finding.line} 行目: ${warningInJapanese(finding.message)}`)));
  $("lost").hidden = !lost.length;
  $("lost-list").replaceChildren(...lost.map((change) => element("li", {}, `${kindOf(change)}: ${describe(change)}`)));
  $("lost-actions").hidden = !editable;
  const [undone, lostIds] = [new Set(changes.map((change) => change.undoes)), new Set(lost.map((change) => change.id))];
  const rows = changes.map((change) => changeRow(change, undone.has(change.id), lostIds.has(change.id)));
  $("changes").replaceChildren(...(rows.length ? rows : [element("li", { className: "quiet" }, "まだありません。")]));
  drawEntries();
}

/** The newest first, which are the file's last. */
function drawEntries() {
  const [query, findings] = [searchable($("search").value.trim()), Map.groupBy(dictionary.findings, (finding) => finding.line)];
  const found = dictionary.entries
    .filter((entry) => [...FIELDS, "comment", "heading"].some((field) => searchable(entry[field]).includes(query)))
    .filter((entry) => !$("only-warned").checked || findings.has(entry.line))
    .reverse();
  $("entries").replaceChildren(...found.slice(0, rowsShown).map((entry) => entryRow(entry, findings.get(entry.line) ?? [])));
  $("entry-count").textContent = `${dictionary.entries.length} 件中 ${found.length} 件（新しい順）`;
  $("more-entries").hidden = found.length <= rowsShown;
}

const listed = ({ line, heard, term, reading }) => ({ line, heard, term, reading });

function entryRow(entry, findings) {
  const actions = [button("編集", () => edit(entry)), button("削除", changing(() => change({ remove: listed(entry) })))];
  return element(
    "tr", {},
    element("td", { className: "quiet" }, entry.line),
    element("td", {}, entry.heard),
    element("td", {}, entry.heard === entry.term ? element("span", { className: "badge" }, "保護") : entry.term, element("p", { className: "quiet" }, entry.reading !== entry.term && entry.reading)),
    element(
      "td", { className: "findings" },
      ...findings.map((finding) => element("p", { className: finding.level }, warningInJapanese(finding.message))),
      element("p", { className: "quiet" }, [entry.heading, entry.comment].filter(Boolean).join(" / ")),
    ),
    element("td", {}, ...(dictionary.editable ? actions : [])),
  );
}

function changeRow(change, isUndone, isLost) {
  const notes = [kindOf(change), change.undoes && "（取り消し）", `　${timeOf(change.time)}`].filter(Boolean).join("");
  const what = element("div", {}, element("p", {}, describe(change)), element("p", { className: "quiet" }, notes), isLost && element("p", { className: "error" }, "ファイルに残っていません"));
  return element("li", {}, what, dictionary.editable && !isUndone && !isLost && button("取り消す", changing(() => undoChange(change.id))));
}

function setEditing(entry) {
  editing = entry;
  $("entry-save").textContent = entry ? "保存" : "追加";
  $("entry-cancel").hidden = !entry;
}

function edit(entry) {
  setEditing(entry);
  for (const field of FIELDS) $(`entry-${field}`).value = entry[field];
  if (entry.heard === entry.term) $("entry-term").value = "";
  $("entry-heard").focus();
}

async function change(asked) {
  const answer = await changeDictionary("", asked).catch((error) => {
    if (error.code === "entry_gone" && asked.add) setEditing(undefined); // what was typed stays, and can be added
    throw error;
  });
  if (!answer) return;
  if (asked.add || asked.remove.line === editing?.line) $("entry").reset();
  notify([answer.change ? "辞書を更新しました。" : "すでに辞書にあります。", ...answer.warnings.map(warningInJapanese)].join("\n"));
}

const settleLost = (route) => attempt(changing(async () => {
  for (const { id } of dictionary.lost) await json(`v1/dictionary/changes/${id}/${route}`, {});
}));

export function startDictionary() {
  $("search").oninput = $("only-warned").onchange = drawEntries;
  $("more-entries").onclick = () => {
    rowsShown += ROWS_PER_PAGE;
    drawEntries();
  };
  $("lost-redo").onclick = settleLost("redo");
  $("lost-accept").onclick = settleLost("undo");
  $("entry").onreset = () => setEditing(undefined);
  $("entry").onsubmit = attempt(changing(() => {
    const [heard, term, reading] = FIELDS.map((field) => $(`entry-${field}`).value.trim());
    return change({ add: { heard, term: term || heard, reading }, remove: editing && listed(editing) });
  }));
  $("dictionary").addEventListener("shown", attempt(() => load()));
  whileShown("dictionary", EVERY_MS, () => load({ mayAsk: false }));
}
