// Opening takes time. The latest request wins, and what the reviewer does meanwhile is never wiped out unasked.
import { json } from "./api.js";
import { desk, draw, mayLeave, putOnDesk } from "./desk.js";
import { $, attempt, notify } from "./dom.js";

const SHOWN_AFTER_MS = 200;
let latest;

function showBar(text, share) {
  $("opening").hidden = !text;
  $("opening-text").textContent = text;
  $("opening-bar").hidden = share === undefined;
  $("opening-open").hidden = share !== undefined;
  if (share) $("opening-bar").value = share;
  else $("opening-bar").removeAttribute("value");
}

function cancel() {
  latest?.abort();
  showBar("");
}

/** `load` takes {signal, onProgress}, and gives {review, recording, notices, afterwards}, or nothing. */
export async function openLatest(label, load) {
  if (!mayLeave()) return;
  cancel();
  const [{ signal }, workBefore] = [(latest = new AbortController()), desk.work];
  const onProgress = (share) => signal.aborted || showBar(`${label}… ${share ? `${Math.floor(share * 100)}%` : ""}`, share);
  const timer = setTimeout(onProgress, SHOWN_AFTER_MS, 0);
  const loaded = await load({ signal, onProgress }).finally(() => {
    clearTimeout(timer);
    if (!signal.aborted) showBar("");
  });
  if (signal.aborted || !loaded) return;
  if (desk.work === workBefore) return show(loaded);
  showBar(`「${loaded.review.title}」の準備ができました。`);
  $("opening-open").onclick = attempt(() => mayLeave() && show(loaded));
}

function show({ review, recording, notices = [], afterwards }) {
  showBar("");
  putOnDesk(review, recording);
  notify(notices.join("\n"));
  afterwards?.();
}

/** Reviewing needs no token. It is asked for when something is to be remembered. */
export async function findWhetherEditable() {
  desk.isEditable = await json("v1/dictionary", undefined, { mayAsk: false }).then(({ editable }) => editable, (error) => error.status === 401);
  if (desk.review) draw();
}

$("opening-cancel").onclick = cancel;
