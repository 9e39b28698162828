// Reviewing a call of the queue. Each event shows at once, and is sent until the service has it on disk.
import { json, keep, kept, request } from "./api.js";
import { desk, following, moveTo, newEvent, putOnDesk } from "./desk.js";
import { $, ask, notify, showView } from "./dom.js";
import { openLatest } from "./opening.js";
import { openRecording } from "./player.js";
import { timeOf } from "./wording.js";

const LOOK_EVERY_MS = 2000;
const RETRY_MS = 1000;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const titleOf = ({ name, label }) => (label ? `${label}（${name}）` : name);

export async function askForName() {
  $("reviewer").value = kept().reviewer ?? "";
  if (await ask($("name-dialog"))) keep({ reviewer: $("reviewer").value.trim() });
  $("change-name").textContent = kept().reviewer ? `担当: ${kept().reviewer}` : "担当者名を入力";
  return kept().reviewer;
}

class CallReview {
  #path;
  #saved;
  #unsent = [];
  #sending = Promise.resolve(true);
  #fault = "";
  #isClosed = false;

  constructor({ lines, ...saved }, reviewer) {
    Object.assign(this, { lines, reviewer, id: saved.call.id, title: titleOf(saved.call) });
    [this.#path, this.#saved] = [`v1/queue/calls/${this.id}`, saved];
  }

  get events() {
    const ids = new Set(this.#saved.events.map((event) => event.id));
    return [...this.#saved.events, ...this.#unsent.filter((event) => !ids.has(event.id))];
  }

  get isFinished() {
    return Boolean(this.#saved.call.finished_at);
  }

  get wouldLose() {
    return this.#unsent.length > 0;
  }

  /** Gives whether the service took it. */
  add(event) {
    this.#unsent.push(event);
    this.onchange();
    return (this.#sending = this.#sending.then(() => this.#send(event)));
  }

  async #send(event) {
    try {
      for (;;) {
        try {
          this.#take(await json(`${this.#path}/events`, event));
          return true;
        } catch (error) {
          if (error.status >= 400 && error.status < 500 && error.code !== "needs_token") {
            notify(error.message, { failed: true });
            await this.#look().catch(() => {});
            return false;
          }
          this.#fault = error.code === "offline" ? "サーバーに接続できません" : error.message;
          this.onchange();
          await sleep(RETRY_MS);
        }
      }
    } finally {
      [this.#unsent, this.#fault] = [this.#unsent.filter((each) => each !== event), ""];
      this.onchange();
    }
  }

  /** Answers may overtake each other, and the log only grows. Another's decision may lie in a line that came later. */
  #take(saved) {
    const isShown = (decision) => decision.line < this.lines.length;
    if (saved.events.length < this.#saved.events.length || JSON.stringify(saved) === JSON.stringify(this.#saved)) return;
    this.#saved = { ...saved, events: saved.events.map((event) => ({ ...event, decisions: event.decisions.filter(isShown) })) };
    this.onchange();
  }

  async #look() {
    this.#take(await json(`${this.#path}/look`, { reviewer: this.reviewer }, { mayAsk: false }));
  }

  async watch() {
    keep({ call: this.id });
    if (this.#saved.call.has_recording) {
      const show = (blob) => this.#isClosed || openRecording(blob);
      request(`${this.#path}/recording`).then((response) => response.blob()).then(show, () => {});
    }
    for (; !this.#isClosed; await sleep(LOOK_EVERY_MS)) await this.#look().catch(() => {});
  }

  close() {
    this.#isClosed = true;
    keep({ call: null });
  }

  check(decisions) {
    return request(`${this.#path}/check`, newEvent("decide", { decisions }));
  }

  async finish() {
    if (this.#unsent.some((event) => ["finish", "reopen"].includes(event.kind))) return;
    if (this.isFinished) return void this.add(newEvent("reopen"));
    const { spots } = desk.transcript;
    const left = spots.filter((spot) => spot.needsLook).length;
    if (left && !confirm(`要確認が ${left} 件残っています。このまま完了しますか？`)) return moveTo(following((spot) => spot.needsLook));
    // A decision that the service refuses must be seen before the call is left.
    if (this.wouldLose && !(await this.#sending)) return;
    if (desk.review !== this) return;
    const over = [...new Set(desk.transcript.spots.flatMap((spot) => spot.decision?.event.id ?? []))];
    if ((await this.add(newEvent("finish", { over, lines: this.lines.length }))) && desk.review === this) await openNextCall();
  }

  async alikeElsewhere(heard, text) {
    return (await json("v1/queue/alike", { heard, text })).spots.filter((spot) => spot.call !== this.id);
  }

  /** Gives how many were taken. */
  async decideElsewhere(spots, text) {
    let settled = 0;
    for (const [call, own] of Map.groupBy(spots, (spot) => spot.call)) {
      const decisions = own.map(({ line, start, end }) => ({ line, start, end, text }));
      await json(`v1/queue/calls/${call}/events`, newEvent("decide", { decisions })).then(
        () => (settled += own.length),
        (error) => error.status === 409 || Promise.reject(error),
      );
    }
    return settled;
  }

  draw() {
    const { finished_by: by, finished_at: at, open_by: present } = this.#saved.call;
    const others = present.filter((name) => name !== this.reviewer);
    const saving = this.#fault ? `未保存 ${this.#unsent.length} 件: ${this.#fault}（自動で再送します）` : this.wouldLose ? "保存中…" : "保存済み";
    const notes = [at ? `完了 ${by} ${timeOf(at)}` : saving, others.length && `${others.join("、")} さんも開いています`];
    Object.assign($("saving"), { hidden: false, className: this.#fault ? "error" : "quiet", textContent: notes.filter(Boolean).join("　") });
    $("finish").hidden = false;
    $("finish-label").textContent = at ? "再開する" : "完了して次へ";
  }
}

export async function openCall(id) {
  const reviewer = kept().reviewer || (await askForName());
  if (!reviewer) return;
  await openLatest("通話を開いています", async ({ signal }) => {
    const review = new CallReview(await json(`v1/queue/calls/${id}`, undefined, { signal }), reviewer);
    return { review, afterwards: () => review.watch() };
  });
}

/** The most urgent one that nobody else has open. */
export async function openNextCall() {
  const { calls } = await json("v1/queue");
  const next = calls.find((call) => !call.finished_at && call.open_by.every((name) => name === kept().reviewer));
  if (next) return openCall(next.id);
  if (!desk.wouldLose) putOnDesk(null);
  showView("queue");
  notify("ほかの人が開いていない未完了の通話はありません。");
}
