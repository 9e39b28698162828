import { MESSAGES } from "./messages.js";

export const $ = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so nothing that a user wrote is ever parsed as markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

let noticeTimer;

/** A failure stays until it is closed, or something else is said. */
export function notify(text, { failed = false } = {}) {
  $("notice-text").textContent = text;
  Object.assign($("notice"), { hidden: !text, className: failed ? "failed" : "" });
  clearTimeout(noticeTimer);
  if (!failed) noticeTimer = setTimeout(() => notify(""), 4000 + text.length * 100);
}

/** An event handler that shows its failure to the user. */
export const attempt = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  try {
    await action(event);
  } catch (error) {
    if (error.name === "AbortError") return;
    const isOurs = typeof error.code === "string";
    notify(isOurs ? error.message : MESSAGES[error instanceof DOMException ? "file_access" : "internal"], { failed: true });
    if (!isOurs) reportError(error);
  }
};

export const button = (label, action, className = "small") => element("button", { type: "button", className, onclick: attempt(action) }, label);

/** Whether its form was sent. Esc and the cancel button give false. */
export const ask = (dialog) => new Promise((resolve) => {
  dialog.returnValue = "";
  dialog.onclose = () => resolve(dialog.returnValue === "ok");
  dialog.showModal();
});

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export const VIEWS = ["queue", "review", "dictionary"];

export function showView(view) {
  for (const name of VIEWS) {
    $(name).hidden = name !== view;
    $(`show-${name}`).ariaCurrent = name === view ? "page" : null;
  }
  $("tools").hidden = view !== "review";
  $(view).dispatchEvent(new Event("shown"));
}

/** Runs it now and then, while the view is on screen. A failure waits for the next time. */
export function whileShown(view, everyMs, action) {
  const round = async () => {
    if (!$(view).hidden && !document.hidden) await action().catch(() => {});
    setTimeout(round, everyMs);
  };
  setTimeout(round, everyMs);
}

/** Safari ends a composition just before the key that ended it, which only its key code shows. */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;
