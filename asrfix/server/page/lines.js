// Drawing a transcript's lines, and tracing a selection back to them.
import { $, element } from "./dom.js";
import { meet } from "./transcript.js";

export const STATES = {
  applied: "自動修正", suggested: "提案・要確認", flagged: "候補なし・要確認", accepted: "採用済み", rejected: "元のまま", selected: "選択中",
};
const LINES_PER_BLOCK = 50; // the browser lays out only the blocks in view
let nodes = [];

function clock(seconds) {
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const two = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:` : ""}${two(minutes)}:${two(Math.floor(seconds) % 60)}`;
}

function markOf(spot, isCurrent) {
  const { state, line, start, end } = spot;
  const before = (state === "applied" || !spot.text) && element("small", {}, element("s", {}, spot.heard));
  const after = state === "suggested" && element("small", {}, ` ${spot.options.map((option) => option.text).join("/")}?`);
  const mark = element("mark", { className: `${state}${isCurrent ? " current" : ""}`, title: STATES[state] }, before, state === "selected" ? line.shown(start, end) : spot.text, after);
  mark.toggleAttribute("data-drug", Boolean(spot.isDrug));
  return mark;
}

/** Each stretch keeps its range, so that a click or a selection can be traced back to the text. */
function lineNode(line, current) {
  const own = current?.line === line ? current : null;
  const spots = own ? [...line.spots.filter((spot) => !meet(spot, own)), own].sort((a, b) => a.start - b.start) : line.spots;
  const stretches = [];
  const add = (node, start, end) => start < end && stretches.push(Object.assign(node, { stretch: { line, start, end } }));
  let at = 0;
  for (const spot of spots) {
    add(element("span", {}, line.slice(at, spot.start)), at, spot.start);
    add(markOf(spot, spot === own), spot.start, spot.end);
    at = spot.end;
  }
  add(element("span", {}, line.slice(at)), at, line.characters.length);
  const time = line.start === null
    ? element("span", { className: "time", title: line.place }, line.index + 1)
    : element("button", { className: "time", title: "再生", tabIndex: -1, line }, clock(line.start));
  const speaker = element("span", { className: "speaker", title: line.speaker }, line.speaker);
  return element("li", { className: own ? "here" : "", hidden: line.is_copy }, time, speaker, element("p", { className: "speech" }, ...stretches));
}

export function drawLines(lines) {
  nodes = lines.map((line) => lineNode(line));
  const blocks = Array.from({ length: Math.ceil(nodes.length / LINES_PER_BLOCK) }, (_, i) => nodes.slice(i * LINES_PER_BLOCK, (i + 1) * LINES_PER_BLOCK));
  const longest = lines.reduce((most, line) => Math.max(most, line.speaker.length), 0);
  $("lines").style.setProperty("--speaker-width", longest ? `${Math.min(longest, 8) + 1}em` : "0");
  $("lines").replaceChildren(...blocks.map((block) => element("ol", {}, ...block)));
  $("lines").scrollTop = 0;
}

export function redrawLines(lines, current) {
  for (const line of new Set(lines.filter(Boolean))) nodes[line.index].replaceWith((nodes[line.index] = lineNode(line, current)));
}

export const scrollTo = (spot) => nodes[spot.line.index].querySelector(".current")?.scrollIntoView({ block: "nearest" });

/** What is selected with the mouse: one {line, start, end} for each line that it has text of. */
export function selectedRanges() {
  const selection = getSelection();
  if (selection.isCollapsed) return [];
  const [range, ranges] = [selection.getRangeAt(0), new Map()];
  for (const node of nodes.filter((each) => range.intersectsNode(each)).flatMap((each) => [...each.lastChild.children])) {
    // A triple click runs on past the small print of the next line's first mark, so only the speech itself counts.
    const text = [...node.childNodes].find((child) => child.nodeType === Node.TEXT_NODE);
    if (!text || !range.intersectsNode(text)) continue;
    const upTo = (offset) => [...text.data.slice(0, offset)].length;
    const [from, to] = [range.startContainer === text ? upTo(range.startOffset) : 0, upTo(range.endContainer === text ? range.endOffset : undefined)];
    const { line, start, end } = node.stretch;
    const own = node.tagName === "MARK" ? { start, end } : { start: start + from, end: start + to };
    if (from < to) ranges.set(line, { line, start: ranges.get(line)?.start ?? own.start, end: own.end });
  }
  return [...ranges.values()];
}
