// A transcript under review, with no DOM. Offsets are code points, as the service counts them.

/** A stretch of one line that may change: its candidates, and what the reviewer made of it. */
class Spot {
  constructor(line, start, end, edits = [], flag = null) {
    Object.assign(this, { line, start, end, flag, heard: line.slice(start, end), isReviewed: false });
    // Rivals may cover slightly different spans, so each is spelt out over the whole stretch.
    const whole = (edit) => line.slice(start, edit.start) + edit.term + line.slice(edit.end, end);
    this.options = edits
      .map((edit) => ({ ...edit, text: whole(edit) }))
      .sort((a, b) => (b.action === "apply") - (a.action === "apply") || b.confidence - a.confidence)
      .filter((option, i, all) => all.findIndex((other) => other.text === option.text) === i);
    this.text = this.options[0]?.action === "apply" ? this.options[0].text : this.heard;
  }

  get state() {
    if (this.text === this.heard) return this.isReviewed ? "rejected" : this.flag ? "flagged" : "suggested";
    return this.isReviewed ? "accepted" : "applied";
  }

  get needsLook() {
    return ["suggested", "flagged"].includes(this.state);
  }

  get option() {
    return this.options.find((option) => option.text === this.text) ?? this.options[0];
  }

  /** The dictionary entry that would make the same choice next time. */
  get lesson() {
    const exact = this.options.find((option) => option.text === this.text);
    return exact ? { heard: exact.heard, term: exact.term } : { heard: this.heard, term: this.text };
  }
}

class Line {
  constructor(utterance, index) {
    Object.assign(this, utterance, { index, characters: [...utterance.text] });
    // An applied edit stands alone. Suggestions that overlap each other are one choice.
    const applied = this.edits.filter((edit) => edit.action === "apply");
    const isFree = (edit) => !applied.some((other) => other !== edit && other.start < edit.end && edit.start < other.end);
    const groups = [];
    for (const edit of this.edits.filter(isFree).sort((a, b) => a.start - b.start)) {
      const last = groups.at(-1);
      if (last && edit.start < last.end) Object.assign(last, { end: Math.max(last.end, edit.end), edits: [...last.edits, edit] });
      else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
    }
    this.spots = [
      ...groups.map((group) => new Spot(this, group.start, group.end, group.edits)),
      ...this.flags.map((flag) => new Spot(this, flag.start, flag.end, [], flag)),
    ].sort((a, b) => a.start - b.start);
  }

  slice(start, end) {
    return this.characters.slice(start, end).join("");
  }
}

export class Transcript {
  #history = [];

  constructor(utterances) {
    this.lines = utterances.map((utterance, index) => new Line(utterance, index));
    this.isSaved = true;
  }

  get spots() {
    return this.lines.flatMap((line) => line.spots);
  }

  /** The spot that was settled last. */
  get latest() {
    return this.#history.at(-1)?.spot;
  }

  get edits() {
    return this.spots
      .filter((spot) => spot.text !== spot.heard)
      .map((spot) => ({ utterance: spot.line.index, start: spot.start, end: spot.end, term: spot.text }));
  }

  /** A new spot over a selection, grown to hold any that it touches. It joins its line once it is settled. */
  spotOver(line, start, end) {
    const touched = line.spots.filter((spot) => spot.start < end && start < spot.end);
    return new Spot(line, Math.min(start, ...touched.map((s) => s.start)), Math.max(end, ...touched.map((s) => s.end)));
  }

  settle(spot, text) {
    const { line } = spot;
    this.#history.push({ spot, spots: line.spots, was: { text: spot.text, isReviewed: spot.isReviewed } });
    const others = line.spots.filter((other) => other.end <= spot.start || spot.end <= other.start);
    line.spots = [...others, spot].sort((a, b) => a.start - b.start);
    Object.assign(spot, { text, isReviewed: true });
    this.isSaved = false;
  }

  /** Gives the spot that it restored, if any. */
  undo() {
    const step = this.#history.pop();
    if (!step) return undefined;
    step.spot.line.spots = step.spots;
    this.isSaved = false;
    return Object.assign(step.spot, step.was);
  }
}
