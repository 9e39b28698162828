// The side of the desk: the spot in view, the progress, and what could be remembered.
import { $, element } from "./dom.js";
import { STATES } from "./lines.js";
import { inJapanese, timeOf } from "./wording.js";

const percent = (share) => `${Math.round(share * 100)}%`;

export function drawDetail(spot, spots, choose) {
  if (!spot) {
    const isDone = spots.every((each) => each.decision);
    const text = !spots.length ? "修正も提案もありません。" : isDone ? "すべて確認しました。" : "J キーで次の箇所に進みます。";
    $("detail").replaceChildren(element("p", { className: "pair" }, text));
    return;
  }
  const { option, state, decision } = spot;
  const shown = state === "selected" ? "…" : spot.text === spot.heard && !decision ? option?.text ?? "…" : spot.text;
  const about = option?.text === shown
    ? [inJapanese(option.reason), element("span", { className: "quiet" }, `確信度 ${percent(option.confidence)}　出典 ${option.source.split(/[\\/]/).at(-1)}`)]
    : [spot.flag && !decision && inJapanese(spot.flag)];
  const rivals = spot.options.length > 1 ? spot.options.slice(0, 9) : [];
  const signed = decision?.event.reviewer && `${decision.event.reviewer}　${decision.event.time ? timeOf(decision.event.time) : ""}`;
  const heard = state === "selected" ? spot.line.shown(spot.start, spot.end) : spot.heard;
  $("detail").replaceChildren(
    element("div", { className: "row" }, element("span", { className: `badge ${state}` }, STATES[state]), spot.isDrug && element("span", { className: "badge drug" }, "薬剤"), signed && element("span", { className: "quiet" }, signed)),
    element("p", { className: "pair" }, state !== "rejected" && element("span", {}, `${heard} → `), element("strong", {}, shown || "（削除）")),
    ...about.filter(Boolean).map((each) => element("p", {}, each)),
    element("div", { className: "row" }, ...rivals.map((rival, i) => element(
      "button",
      { className: "option", ariaPressed: String(rival.text === shown), onclick: () => choose(rival.text) },
      element("kbd", {}, i + 1), ` ${rival.text} `, element("span", { className: "quiet" }, percent(rival.confidence)),
    ))),
  );
}

export function drawProgress(spots) {
  const [open, decided] = [spots.filter((spot) => spot.needsLook).length, spots.filter((spot) => spot.decision).length];
  $("remaining").textContent = open ? `要確認 ${open} 件` : "要確認はありません";
  $("counts").textContent = `確認済み ${decided} / ${spots.length}`;
  Object.assign($("bar"), { max: spots.length || 1, value: spots.length ? decided : 1 });
}

export function drawLesson(spot, isEarlier, isEditable) {
  const lesson = spot?.lesson;
  $("memory").hidden = !lesson;
  if (!lesson) return;
  const what = lesson.heard === lesson.term ? `「${lesson.heard}」は書き換えない` : `${lesson.heard} → ${lesson.term}`;
  $("lesson").textContent = isEditable ? `${isEarlier ? "直前の判断: " : ""}${what}` : "辞書への登録は、管理者が無効にしています。";
  $("remember").disabled = !isEditable;
}
