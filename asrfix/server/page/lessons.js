// Remembering a decision in the dictionary, and undoing the last thing that was done.
import { changeDictionary, json, undoChange } from "./api.js";
import { desk, mayDecide, moveTo, newEvent } from "./desk.js";
import { notify } from "./dom.js";
import { warningInJapanese } from "./wording.js";

const taught = new WeakMap(); // for each review: the dictionary changes, with the decision that each came of and came after
let lastStep = Promise.resolve();

/** In the order of the keys, so that U waits for the M before it. */
const inTurn = (step) => () => (lastStep = lastStep.catch(() => {}).then(step));

export const remember = inTurn(async () => {
  const { review, transcript, lastDecided: spot } = desk;
  if (!spot) return notify("先に、採用するか元のままにするかを選んでください。");
  if (!spot.lesson) return notify("語の一部や削除は、辞書に登録できません。");
  const [{ heard, term }, after] = [spot.lesson, transcript.latestOf(review.reviewer)?.id];
  const answer = await changeDictionary("", { add: { heard, term } });
  if (!answer) return;
  const changes = [...answer.overruled, answer.change].filter(Boolean).map((change) => change.id);
  if (changes.length) taught.set(review, [...(taught.get(review) ?? []), { changes, after, of: spot.decision.event.id }]);
  const done = heard === term ? `「${heard}」を保護しました。` : `「${heard}」→「${term}」を辞書に登録しました。`;
  const notes = [answer.change ? done : "すでに辞書にあります。", ...answer.warnings.map(warningInJapanese)];
  if (heard !== term && !spot.isCut) {
    // The guards and the veto outrank an entry, and the reviewer should know when they will.
    const context = transcript.lines.slice(0, spot.line.index).slice(-12).map((line) => line.text);
    const { edits } = await json("v1/correct", { text: spot.line.text, context });
    const fires = edits.some((edit) => edit.action === "apply" && edit.term.replace(/\s/g, "").includes(term.replace(/\s/g, "")));
    if (!fires) notes.push("安全のため、この文脈では次回も自動では書き換えません。");
  }
  notify(notes.join("\n"));
});

export const undo = inTurn(async () => {
  const { review, transcript } = desk;
  if (!mayDecide()) return;
  const [event, lesson] = [transcript.latestOf(review.reviewer), taught.get(review)?.at(-1)];
  if (lesson && lesson.after === event?.id) {
    taught.get(review).pop();
    for (const id of lesson.changes.reverse()) await undoChange(id);
    notify("辞書への登録も取り消しました。");
    if (lesson.of !== event?.id) return;
  }
  if (!event) return notify("取り消す判断はありません。");
  review.add(newEvent("undo", { over: [event.id] }));
  const [{ line, start, end }] = event.decisions;
  if (desk.review === review) moveTo({ line: transcript.lines[line], start, end });
});
