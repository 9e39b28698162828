// Settling identical edits together. Each is shown with the words around it, and can be left out.
import { decide, decisionOf, desk, mayDecide } from "./desk.js";
import { $, ask, element, notify } from "./dom.js";

const CONTEXT = 24;

export async function settleAlike() {
  const { review, transcript } = desk;
  const spot = desk.current ?? desk.lastDecided;
  const offered = spot?.option?.text;
  if (!mayDecide()) return;
  if (offered === undefined || spot.isCut || !spot.option.fits) return notify("まとめられるのは、候補のある箇所です。");
  const isAlike = (other) => !other.decision && !other.isCut && other.heard === spot.heard && other.options.some((option) => option.text === offered);
  const here = transcript.spots.filter(isAlike).map(({ line, start, end }) => ({
    line: line.index, start, end, name: `${line.index + 1} 行目`, before: line.slice(Math.max(0, start - CONTEXT), start), after: line.slice(end, end + CONTEXT),
  }));
  const found = [...here, ...((await review.alikeElsewhere?.(spot.heard, offered)) ?? [])];
  if (desk.review !== review) return;
  if (!found.length) return notify("同じ未確認の箇所はありません。");
  const boxes = found.map(() => element("input", { type: "checkbox", checked: true }));
  $("alike-title").textContent = `同じ箇所 ${found.length} 件: ${spot.heard} → ${offered}`;
  $("alike-list").replaceChildren(...found.map(({ name, before, after }, i) => element("li", {}, element(
    "label", {}, boxes[i], element("span", { className: "quiet" }, name), element("span", {}, before, element("b", {}, spot.heard), after),
  ))));
  let text = offered;
  $("alike-reject").onclick = () => (text = spot.heard);
  if (!(await ask($("alike-dialog"))) || desk.review !== review) return;
  const chosen = found.filter((_, i) => boxes[i].checked);
  const stillOpen = chosen.filter((each) => !each.call).map((each) => transcript.lines[each.line].spotOver(each)).filter((each) => !each.decision);
  if (stillOpen.length) decide(stillOpen.map((each) => decisionOf(each, text)));
  const elsewhere = chosen.filter((each) => each.call);
  const settled = stillOpen.length + (elsewhere.length ? await review.decideElsewhere(elsewhere, text) : 0);
  notify(`${settled} 件をまとめて判断しました。${settled < chosen.length ? "残りは、ほかの人が先に判断していました。" : ""}`);
}
