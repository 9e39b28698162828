// The desk owns what is on screen: one review, and the place in it. Decisions belong to the review's log of events.
//
// A review is a file (files.js) or a call of the queue (calls.js). Each has: title, lines, reviewer, events,
// add(event), check(decisions), wouldLose, isFinished, draw() and close(), and calls onchange when its events change.
import { drawDetail, drawLesson, drawProgress } from "./card.js";
import { $, notify, showView } from "./dom.js";
import { drawLines, redrawLines, scrollTo, selectedRanges } from "./lines.js";
import { openRecording } from "./player.js";
import { Transcript } from "./transcript.js";

/** `place` is a range of a line. Once all is decided it is let go of, so that a stray key changes nothing. */
let open = null;

export const desk = {
  get review() { return open?.review; },
  get transcript() { return open?.transcript; },
  get place() { return open?.place; },
  get current() { return open?.isHeld ? open.place.line.spotOver(open.place) : undefined; },
  get isRetyping() { return !$("retype").hidden; },
  /** Changes whenever the reviewer does something that a new file would wipe out. */
  get work() { return JSON.stringify([open?.review.title, open?.review.events.length, desk.isRetyping && $("retyped").value]); },
  get wouldLose() { return Boolean(open?.review.wouldLose) || (desk.isRetyping && $("retyped").value !== $("retyped").defaultValue); },
  /** The spot in view if it is decided, or else the one that this reviewer decided last. */
  get lastDecided() {
    const [decision] = desk.current?.decision ? [] : open.transcript.latestOf(open.review.reviewer)?.decisions ?? [];
    const spot = decision ? open.transcript.lines[decision.line].spotOver(decision) : desk.current;
    return spot?.decision ? spot : undefined;
  },
  isEditable: false,
};

export const mayLeave = () => !desk.wouldLose || confirm("保存していない校正があります。破棄しますか？");

export function putOnDesk(review, recording = null) {
  open?.review.close();
  open = review && { review, transcript: new Transcript(review.lines) };
  openRecording(recording);
  $("retype").hidden = true;
  $("start").hidden = Boolean(review);
  for (const id of ["desk", "close"]) $(id).hidden = !review;
  for (const id of ["download", "finish", "saving"]) $(id).hidden = true;
  $("file-name").textContent = review?.title ?? "";
  open?.transcript.follow(review.events);
  drawLines(open?.transcript.lines ?? []);
  if (!review) return;
  showView("review");
  review.onchange = () => review === open?.review && draw(open.transcript.follow(review.events));
  moveTo(open.transcript.spots.find((spot) => !spot.decision));
}

export function draw(lines = []) {
  const { current, transcript, review, lastDecided } = desk;
  redrawLines(lines, current);
  drawDetail(current, transcript.spots, choose);
  drawProgress(transcript.spots);
  drawLesson(lastDecided, lastDecided !== current, desk.isEditable);
  for (const id of ["accept", "reject", "edit", "erase", "alike"]) $(id).disabled = review.isFinished || (!current && id !== "edit");
  review.draw();
}

/** With no range, the place is let go of. */
export function moveTo(range) {
  const left = open.place?.line;
  Object.assign(open, { isHeld: Boolean(range) }, range && { place: { line: range.line, start: range.start, end: range.end } });
  $("retype").hidden = true;
  getSelection().removeAllRanges();
  draw([left, range?.line]);
  if (range) scrollTo(range);
  $("lines").focus({ preventScroll: true });
}

/** The nearest spot that is wanted, going round the end. */
export function following(isWanted, step = 1) {
  const [{ place }, wanted] = [open, open.transcript.spots.filter(isWanted)];
  const side = (spot) => (place ? Math.sign(spot.line.index - place.line.index || spot.start - place.start) : step);
  const isBeyond = (spot) => side(spot) === step || (!open.isHeld && !side(spot) && step < 0);
  return step > 0 ? wanted.find(isBeyond) ?? wanted[0] : wanted.findLast(isBeyond) ?? wanted.at(-1);
}

export const newEvent = (kind, fields = {}) => ({
  id: [...crypto.getRandomValues(new Uint8Array(12))].map((byte) => byte.toString(16).padStart(2, "0")).join(""),
  kind, reviewer: open.review.reviewer, decisions: [], over: [], ...fields,
});

export const decisionOf = (spot, text) => ({ line: spot.line.index, start: spot.start, end: spot.end, text });

export function mayDecide() {
  if (open.review.isFinished) notify("完了した通話です。変更するには「再開する」を押してください。");
  return !open.review.isFinished;
}

export function decide(decisions) {
  if (!mayDecide()) return;
  const replaced = open.transcript.replacedBy(decisions).map((decision) => decision.event);
  const other = replaced.find((event) => event.reviewer !== open.review.reviewer);
  if (other && !confirm(`${other.reviewer} さんの判断を変更しますか？`)) return;
  open.review.add(newEvent("decide", { decisions, over: [...new Set(replaced.map((event) => event.id))] }));
  moveTo(following((spot) => !spot.decision));
}

/** The machine's word, or the one that was heard. All pieces of a term that a cue's end cuts go the same way. */
export function choose(text) {
  const spot = desk.current;
  if (spot.options.some((option) => option.text === text && !option.fits)) {
    notify(`このファイルの文字コードや形式では「${text}」を書けません。E で別の表記にしてください。`, { failed: true });
    return;
  }
  const own = (piece) => (piece === spot ? text : text === spot.heard ? piece.heard : piece.options[0].text);
  decide(open.transcript.piecesOf(spot).map((piece) => decisionOf(piece, own(piece))));
}

/** The reviewer's own words, once the service has found that the file can hold them. */
export async function write(text) {
  const [asked, decision] = [open, decisionOf(desk.current, text)];
  await asked.review.check([decision]);
  const isStillThere = open === asked && desk.current && JSON.stringify(decisionOf(desk.current, text)) === JSON.stringify(decision);
  if (isStillThere) decide([decision]);
  else if (open === asked && !open.transcript.replacedBy([decision]).length) open.review.add(newEvent("decide", { decisions: [decision] }));
}

/** Makes what the mouse has selected the place. False if there is nothing to act on. */
export function takeSelection() {
  const ranges = selectedRanges();
  if (ranges.length > 1) notify("1 行の中で選択してください。", { failed: true });
  else if (ranges.length) moveTo(ranges[0]);
  else if (!desk.current) notify("書き直す語を、マウスか ← → キーで選んでください。");
  return ranges.length < 2 && Boolean(desk.current);
}

export function retype() {
  if (!mayDecide() || !takeSelection()) return;
  const { line, start, end } = desk.current;
  $("retype").hidden = false;
  $("retyped").value = $("retyped").defaultValue = line.shown(start, end);
  $("retyped").focus();
  $("retyped").select();
}
