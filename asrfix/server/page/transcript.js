// A transcript under review, with no DOM. The lines never change, and what stands in them follows from the events.
// Offsets are code points, as the service counts them.

export const meet = (a, b) => a.start < b.end && b.start < a.end;
const words = new Intl.Segmenter("ja", { granularity: "word" });

/** A stretch of one line that may change: what the machine found there, and the decision in force. */
class Spot {
  constructor(line, { start, end, options = [], flag = "", is_drug, is_cut }, decision = null) {
    Object.assign(this, { line, start, end, options, flag, isDrug: is_drug, isCut: is_cut, decision, heard: line.slice(start, end) });
    this.text = decision?.text ?? (options[0]?.is_applied ? options[0].text : this.heard);
  }

  get state() {
    if (this.decision) return this.text === this.heard ? "rejected" : "accepted";
    return this.text !== this.heard ? "applied" : this.options.length ? "suggested" : this.flag ? "flagged" : "selected";
  }

  get needsLook() {
    return !this.decision && (this.state !== "applied" || this.isDrug);
  }

  get option() {
    return this.options.find((option) => option.text === this.text) ?? this.options[0];
  }

  /** The dictionary entry that would make the same choice next time. Null for a fragment or a deletion. */
  get lesson() {
    const { option, heard, text } = this;
    if (option && text === option.text) return { heard: option.heard, term: option.term };
    if (option && text === heard) return { heard: option.heard, term: option.heard };
    const closedUp = (word) => word.replace(/(?<=[^\x00-\x7f])\s+|\s+(?=[^\x00-\x7f])/g, "");
    return this.isCut || !text.trim() ? null : { heard: closedUp(heard), term: closedUp(text) };
  }
}

class Line {
  constructor({ spots, ...fields }, index) {
    Object.assign(this, fields, { index, found: spots, characters: [...fields.text] });
    this.settle([]);
  }

  settle(decisions) {
    const foundAt = ({ start, end }) => this.found.find((spot) => spot.start === start && spot.end === end) ?? { start, end };
    this.spots = [
      ...this.found.filter((spot) => !decisions.some((decision) => meet(decision, spot))).map((spot) => new Spot(this, spot)),
      ...decisions.map((decision) => new Spot(this, foundAt(decision), decision)),
    ].sort((a, b) => a.start - b.start);
    this.signature = decisions.map((decision) => decision.event.id).join();
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }

  /** A range as it now reads. It cuts no spot. */
  shown(start, end) {
    let [text, at] = ["", start];
    for (const spot of this.spots.filter((each) => meet(each, { start, end }))) [text, at] = [text + this.slice(at, spot.start) + spot.text, spot.end];
    return text + this.slice(at, end);
  }

  /** The spot at a range, grown to hold any that it touches. One that is only selected is in no line's list. */
  spotOver(range) {
    const touched = this.spots.filter((spot) => meet(spot, range));
    const [start, end] = [Math.min(range.start, ...touched.map((s) => s.start)), Math.max(range.end, ...touched.map((s) => s.end))];
    return touched.find((spot) => spot.start === start && spot.end === end) ?? new Spot(this, { start, end });
  }

  /** Where the keyboard stops: at each word, with each spot as one. */
  get stops() {
    let at = 0;
    const edges = [...words.segment(this.text)].map(({ segment }) => (at += [...segment].length));
    const free = edges.filter((edge) => !this.spots.some((spot) => spot.start < edge && edge < spot.end));
    const all = [...new Set([0, ...free, ...this.spots.flatMap((spot) => [spot.start, spot.end])])].sort((a, b) => a - b);
    return all.slice(1).map((end, i) => ({ line: this, start: all[i], end })).filter(({ start, end }) => this.slice(start, end).trim());
  }
}

export class Transcript {
  #inForce = [];

  constructor(lines) {
    this.lines = lines.map((line, index) => new Line(line, index));
    this.spots = this.lines.flatMap((line) => line.spots);
  }

  /** Gives the lines that changed. A later decision replaces all that it meets. */
  follow(events) {
    const undone = new Set(events.filter((event) => event.kind === "undo").flatMap((event) => event.over));
    this.#inForce = events.filter((event) => event.kind === "decide" && !undone.has(event.id));
    const byLine = new Map();
    for (const event of this.#inForce) {
      for (const each of event.decisions) byLine.set(each.line, [...(byLine.get(each.line) ?? []).filter((old) => !meet(old, each)), { ...each, event }]);
    }
    const changed = this.lines.filter((line) => line.signature !== (byLine.get(line.index)?.map((each) => each.event.id).join() ?? ""));
    for (const line of changed) line.settle(byLine.get(line.index) ?? []);
    this.spots = this.lines.flatMap((line) => line.spots);
    return changed;
  }

  /** That reviewer's last event that has not been undone. */
  latestOf(reviewer) {
    return this.#inForce.findLast((event) => event.reviewer === reviewer);
  }

  /** The decisions in force that new ones would replace. */
  replacedBy(decisions) {
    return decisions.flatMap((each) => this.lines[each.line].spots.filter((spot) => spot.decision && meet(spot, each)).map((spot) => spot.decision));
  }

  /** With the other pieces of a term that a cue's end cuts. */
  piecesOf(spot) {
    const isPiece = (other) => other.isCut && other.line !== spot.line && Math.abs(other.line.index - spot.line.index) < 3 && other.options[0].term === spot.options[0].term;
    const meetsAtTheCut = (a, b) => !a.line.slice(a.end).trim() && !b.line.slice(0, b.start).trim();
    const isJoined = (other) => (other.line.index > spot.line.index ? meetsAtTheCut(spot, other) : meetsAtTheCut(other, spot));
    return [spot, ...(spot.isCut ? this.spots.filter((other) => isPiece(other) && isJoined(other)) : [])];
  }

  get edits() {
    return this.spots.filter((spot) => spot.text !== spot.heard).map((spot) => ({ utterance: spot.line.index, start: spot.start, end: spot.end, term: spot.text }));
  }
}
