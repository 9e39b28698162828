// Drawing a transcript under review.
import { $, element } from "./dom.js";
import { inJapanese } from "./wording.js";

const STATES = { applied: "自動修正", suggested: "提案・要確認", flagged: "候補なし・要確認", accepted: "採用済み", rejected: "元のまま" };

function clock(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:` : ""}${two(minutes)}:${two(Math.floor(seconds) % 60)}`;
}

function markOf(spot, isCurrent, onclick) {
  const before = spot.state === "applied" && element("small", {}, element("s", {}, spot.heard));
  const after = spot.state === "suggested" && element("small", {}, ` ${spot.options.map((o) => o.text).join("/")}?`);
  const className = `${spot.state}${isCurrent ? " current" : ""}`;
  return element("mark", { className, title: STATES[spot.state], onclick }, before, spot.text, after);
}

/** Each stretch keeps its range, so that a selection can be traced back to the text. */
export function drawLine(line, current, { select, play }) {
  const stretches = [];
  const add = (node, start, end) => stretches.push(Object.assign(node, { stretch: { line, start, end } }));
  let at = 0;
  for (const spot of line.spots) {
    add(element("span", {}, line.slice(at, spot.start)), at, spot.start);
    add(markOf(spot, spot === current, () => select(spot)), spot.start, spot.end);
    at = spot.end;
  }
  add(element("span", {}, line.slice(at)), at, line.characters.length);
  const time = line.start === null
    ? element("span", { className: "time", title: line.place }, line.index + 1)
    : element("button", { className: "time", title: "再生", tabIndex: -1, onclick: () => play(line) }, clock(line.start));
  const speaker = element("span", { className: "speaker", title: line.speaker }, line.speaker);
  return element("li", {}, time, speaker, element("p", { className: "speech" }, ...stretches));
}

/** What the reviewer has selected within one line, as {line, start, end}. */
export function selectedStretch() {
  const selection = getSelection();
  if (selection.isCollapsed) return null;
  const range = selection.getRangeAt(0);
  const place = (node, offset, edge) => {
    const holder = (node.parentElement ?? node).closest(".speech > *");
    if (!holder) return {};
    const { line, start } = holder.stretch;
    const at = holder.tagName === "MARK" ? holder.stretch[edge] : start + [...node.textContent.slice(0, offset)].length;
    return { line, at };
  };
  const [from, to] = [place(range.startContainer, range.startOffset, "start"), place(range.endContainer, range.endOffset, "end")];
  return from.line && from.line === to.line && from.at < to.at ? { line: from.line, start: from.at, end: to.at } : null;
}

export function drawDetail(spot, choose) {
  if (!spot) {
    $("detail").replaceChildren(element("p", {}, "修正も提案もありません。"));
    return;
  }
  const { option } = spot;
  const shown = spot.text === spot.heard ? option?.text ?? "…" : spot.text;
  const about = spot.flag ? [element("p", {}, inJapanese(spot.flag.reason))] : option?.text === shown && [
    element("p", {}, inJapanese(option.reason)),
    element("p", { className: "quiet" }, `確信度 ${Math.round(option.confidence * 100)}%　出典 ${option.source.split(/[\\/]/).at(-1)}`),
  ];
  const rivals = spot.options.length > 1 ? spot.options.slice(0, 9) : [];
  $("detail").replaceChildren(
    element("span", { className: `badge ${spot.state}` }, option || spot.flag || spot.isReviewed ? STATES[spot.state] : "書き直し"),
    element("p", { className: "pair" }, element("span", {}, `${spot.heard} → `), element("strong", {}, shown)),
    ...(about || []),
    element("div", { className: "row" }, ...rivals.map((rival, i) => element(
      "button",
      { className: "option", ariaPressed: String(rival.text === shown), onclick: () => choose(rival.text) },
      element("kbd", {}, i + 1), ` ${rival.text} `, element("span", { className: "quiet" }, `${Math.round(rival.confidence * 100)}%`),
    ))),
  );
}

export function drawProgress(spots) {
  const open = spots.filter((spot) => spot.needsLook).length;
  const reviewed = spots.filter((spot) => spot.isReviewed).length;
  $("remaining").textContent = open ? `要確認 ${open} 件` : "要確認はありません";
  $("counts").textContent = `確認済み ${reviewed} / ${spots.length}`;
  Object.assign($("bar"), { max: spots.length || 1, value: spots.length ? reviewed : 1 });
}

export function drawLesson(spot, isEarlier, isEditable) {
  $("memory").hidden = !spot;
  if (!spot) return;
  const { heard, term } = spot.lesson;
  const lesson = heard === term ? `「${heard}」は書き換えない` : `${heard} → ${term}`;
  $("lesson").textContent = isEditable ? `${isEarlier ? "直前の判断: " : ""}${lesson}` : "辞書への登録は、サーバーの設定（--allow-edits）で無効になっています。";
  $("remember").disabled = !isEditable;
}
