import { $ } from "./dom.js";
import { inJapanese } from "./wording.js";

let token = "";
let login = null;

/** The token leaves the address bar. It lives in this tab's history entry, which outlasts a reload. */
function keepToken(given) {
  token = given;
  history.replaceState({ token }, "", location.pathname);
}

keepToken(new URLSearchParams(location.search).get("token") ?? history.state?.token ?? "");

function askForToken() {
  login ??= new Promise((resolve) => {
    $("login").onclose = () => {
      keepToken($("token").value.trim());
      $("token").value = "";
      login = null;
      resolve(Boolean(token));
    };
    $("login").showModal();
  });
  return login;
}

export async function request(path, body, { mayAsk = true } = {}) {
  const isJson = body && !(body instanceof FormData);
  const headers = { ...(isJson && { "Content-Type": "application/json" }) };
  if (/^[ -~]+$/.test(token)) headers.Authorization = `Bearer ${token}`;
  const options = { method: body ? "POST" : "GET", headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(path, options).catch(() => {
    throw new Error("サーバーに接続できません。校正中の内容はこの画面に残っています。");
  });
  if (response.status === 401 && mayAsk && (await askForToken())) return request(path, body);
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({ error: { message: `エラー ${response.status}` } }));
  throw Object.assign(new Error(inJapanese(error.message)), { code: error.code, status: response.status });
}

export const json = async (...asked) => (await request(...asked)).json();

/** Null if the user thought better of it. */
export async function changeEntry(change) {
  try {
    return await json("v1/dictionary/changes", change);
  } catch (error) {
    if (error.code !== "drug_swap") throw error;
    const isSure = confirm(`${error.message}\n別の薬に書き換わるおそれがあります。それでも登録しますか？`);
    return isSure ? json("v1/dictionary/changes", { ...change, force: true }) : null;
  }
}
