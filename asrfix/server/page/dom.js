export const $ = (id) => document.getElementById(id);

/** Children that are strings become text nodes, so nothing that a user wrote is ever parsed as markup. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

let noticeTimer;

export function notify(text, { failed = false } = {}) {
  Object.assign($("notice"), { textContent: text, hidden: false, className: failed ? "failed" : "" });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 3000 + text.length * (failed ? 200 : 80));
}

/** An event handler that shows its failure to the user. */
export const attempt = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  document.body.classList.add("busy");
  try {
    await action(event);
  } catch (error) {
    notify(error.message, { failed: true });
  } finally {
    document.body.classList.remove("busy");
  }
};
