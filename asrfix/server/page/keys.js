// What each key and button of the desk does.
import { settleAlike } from "./alike.js";
import { choose, desk, following, mayDecide, mayLeave, moveTo, putOnDesk, retype, takeSelection, write } from "./desk.js";
import { $, attempt, isComposing, notify, showView } from "./dom.js";
import { remember, undo } from "./lessons.js";
import { hasRecording, pause, playCue } from "./player.js";

const go = (range) => range && moveTo(range);
const confirmRetyped = () => write($("retyped").value.trim());

function accept() {
  const spot = desk.current;
  if (desk.isRetyping) return confirmRetyped();
  if (spot?.state === "accepted") return moveTo(following((each) => !each.decision));
  if (spot) return spot.option ? choose(spot.option.text) : retype();
}

/** Enter is pressed by habit, so it never changes what has been decided. */
const enter = () => (desk.current?.decision ? moveTo(following((each) => !each.decision)) : accept());

function play(line) {
  if (!hasRecording()) notify("この書き起こしには録音がありません。「録音を開く」で選べます。");
  else playCue(line?.start ?? null, line?.end ?? desk.transcript.lines.slice((line?.index ?? Infinity) + 1).find((next) => next.start > line.start)?.start);
}

function stepByWord(step, { shiftKey }) {
  const { transcript: { lines }, current } = desk;
  const from = current ?? desk.place;
  const isBeyond = (stop) => stop.line !== from?.line || (step > 0 ? stop.start >= from.end : stop.end <= from.start);
  for (let at = from?.line.index ?? 0; lines[at]; at += step) {
    const stop = lines[at].is_copy ? undefined : lines[at].stops.filter(isBeyond).at(step > 0 ? 0 : -1);
    if (stop && shiftKey && current) return go(stop.line === from.line && { line: stop.line, start: Math.min(from.start, stop.start), end: Math.max(from.end, stop.end) });
    if (stop) return go(stop);
  }
}

function stepByLine(step) {
  const { lines } = desk.transcript;
  const at = desk.place?.line.index ?? -1;
  go((step > 0 ? lines.slice(at + 1) : lines.slice(0, Math.max(0, at)).reverse()).find((line) => !line.is_copy && line.text.trim())?.stops[0]);
}

const step = (by) => ({ shiftKey }) => (shiftKey ? stepByLine(by) : go(following(() => true, by)));
const BUTTONS = {
  accept,
  reject: () => desk.current && choose(desk.current.heard),
  edit: retype,
  erase: () => mayDecide() && takeSelection() && write(""),
  alike: settleAlike,
  play: () => pause() || play(desk.place?.line),
  remember,
  download: () => desk.review.download?.(),
  finish: () => desk.review.finish?.(),
  close() {
    if (!mayLeave()) return;
    const isCall = Boolean(desk.review.finish);
    putOnDesk(null);
    showView(isCall ? "queue" : "review");
  },
};
// By the key's place, so that they work while the IME is on. Only those that move may repeat.
const MOVES = {
  KeyJ: step(1), ArrowDown: step(1), KeyK: step(-1), ArrowUp: step(-1),
  ArrowRight: (event) => stepByWord(1, event), ArrowLeft: (event) => stepByWord(-1, event),
};
const KEYS = {
  ...MOVES, KeyA: accept, Enter: enter, NumpadEnter: enter, KeyR: BUTTONS.reject, KeyE: retype, Delete: BUTTONS.erase, KeyS: settleAlike,
  Space: BUTTONS.play, KeyM: remember, KeyD: BUTTONS.download, KeyF: BUTTONS.finish, KeyU: undo,
  KeyN: () => go(following((spot) => spot.needsLook)),
};

function onKey(event) {
  if ($("review").hidden || document.querySelector("dialog[open]")) return;
  if (event.target.matches("input, textarea")) {
    if (isComposing(event)) return void (event.key === "Enter" && !event.isComposing && event.preventDefault());
    if (event.target === $("pasted") && event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("start").requestSubmit();
    if (event.target === $("retyped") && event.key === "Escape") moveTo(desk.current);
    return;
  }
  const isPressing = event.target.matches("button") && ["Enter", "Space"].includes(event.code);
  if (!desk.review || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
  const option = desk.current?.options[/^(?:Digit|Numpad)([1-9])$/.exec(event.code)?.[1] - 1];
  const action = option ? () => choose(option.text) : KEYS[event.code];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || event.code in MOVES) attempt(action)(event);
}

export function startDesk() {
  for (const [id, action] of Object.entries(BUTTONS)) {
    $(id).onclick = attempt(action);
    $(id).onmousedown = (event) => event.preventDefault(); // it would take the selection, and the next Enter
  }
  $("retype").onsubmit = attempt(confirmRetyped);
  $("lines").onclick = ({ target }) => {
    if (target.line) play(target.line);
    else if (getSelection().isCollapsed) go(target.closest("mark")?.stretch);
  };
  $("review").addEventListener("shown", () => $(desk.review ? "lines" : "pasted").focus({ preventScroll: true }));
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => desk.wouldLose && event.preventDefault());
}
