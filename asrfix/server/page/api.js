import { $, ask } from "./dom.js";
import { faultOf } from "./wording.js";

/** The token, the reviewer's name and the open call live in this tab's history entry, which outlasts a reload. */
export const kept = () => history.state ?? {};
export const keep = (fields) => history.replaceState({ ...kept(), ...fields }, "", location.pathname);

keep({ token: new URLSearchParams(location.search).get("token") ?? kept().token ?? "" });

let login = null;

function askForToken(refused) {
  if (refused !== kept().token) return true; // it has been typed since
  $("token-wrong").hidden = !refused;
  login ??= ask($("login")).then((isGiven) => {
    if (isGiven) keep({ token: $("token").value.normalize("NFKC").trim() });
    $("token").value = "";
    login = null;
    return isGiven;
  });
  return login;
}

export async function request(path, body, options = {}) {
  const { mayAsk = true, signal, etag } = options;
  const [{ token }, isJson] = [kept(), body && !(body instanceof FormData)];
  const headers = { ...(isJson && { "Content-Type": "application/json" }), ...(etag && { "If-None-Match": etag }) };
  if (/^[ -~]+$/.test(token)) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body: isJson ? JSON.stringify(body) : body, signal }).catch(offline);
  if (response.ok || response.status === 304) return response;
  const { error } = await response.json().catch(() => ({ error: { code: response.status === 413 ? "too_large" : "offline" } }));
  if (error.code === "needs_token" && mayAsk && (await askForToken(token))) return request(path, body, options);
  throw faultOf(error, response.status);
}

function offline(error) {
  throw error.name === "AbortError" ? error : faultOf({ code: "offline" });
}

export const json = async (...asked) => (await request(...asked)).json().catch(offline);

/** The result of a route that reports its progress. */
export async function streamed(path, body, { signal, onProgress }) {
  const reader = (await request(path, body, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let held = ""; ; ) {
    const { value, done } = await reader.read().catch(offline);
    if (done) throw faultOf({ code: "internal" });
    const lines = (held + value).split("\n");
    held = lines.pop();
    for (const { progress, result, error } of lines.map((line) => JSON.parse(line))) {
      if (error) throw faultOf(error);
      if (result) return result;
      onProgress(progress);
    }
  }
}

const QUESTIONS = {
  drug_swap: ["force", "別の薬に書き換わるおそれがあります。それでも辞書に入れますか？"],
  contradiction: ["overrule", "その行を削除して、こちらを登録しますか？"],
};

/** Asks the user about each refusal that one of the `overrides` lifts. Null if they thought better of it. */
export async function changeDictionary(path, body, overrides = ["force", "overrule"]) {
  try {
    return await json(`v1/dictionary/changes${path}`, body);
  } catch (error) {
    const [override, question] = QUESTIONS[error.code] ?? [];
    if (!overrides.includes(override)) throw error;
    return confirm(`${error.message}\n${question}`) ? changeDictionary(path, { ...body, [override]: true }, overrides) : null;
  }
}

export const undoChange = (id) => changeDictionary(`/${id}/undo`, {}, ["force"]);
