// The review view: what each key and button does.
import { changeEntry, json, request } from "./api.js";
import { drawDetail, drawLesson, drawLine, drawProgress, selectedStretch } from "./desk.js";
import { $, attempt, element, notify } from "./dom.js";
import { hasRecording, openRecording, pause, playCue } from "./player.js";
import { Transcript } from "./transcript.js";
import { inJapanese } from "./wording.js";

let transcript, fields, current, isEditable;

function form(more = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, ...more })) if (value) body.append(name, value);
  return body;
}

const mayLeave = () => !transcript || transcript.isSaved || confirm("ダウンロードしていない校正があります。破棄しますか？");

async function open(file, options = {}) {
  if (!mayLeave()) return;
  // A copy, since the file on disk may change before the download.
  const asked = { file: new File([await file.arrayBuffer()], file.name), vocabulary: $("vocabulary").value, ...options };
  notify("校正しています…");
  const { utterances, notices } = await json("v1/review", form({ column: "", group_by: "", ...asked }));
  // Reviewing needs no token. It is asked for when something is to be remembered.
  isEditable = await json("v1/dictionary", undefined, { mayAsk: false })
    .then((dictionary) => dictionary.editable, (error) => error.status === 401);
  if (transcript) openRecording(null); // it belongs to the last transcript
  [transcript, fields] = [new Transcript(utterances), asked];
  $("notice").hidden = true;
  if (notices.length) notify(notices.map(inJapanese).join(" "));
  $("vocabulary").value = ""; // one call's words must not reach the next
  const longest = utterances.reduce((most, utterance) => Math.max(most, utterance.speaker.length), 0);
  $("lines").style.setProperty("--speaker-width", longest ? `${Math.min(longest, 8) + 1}em` : "0");
  current = undefined;
  $("lines").replaceChildren(...transcript.lines.map(lineNode));
  showDesk(true);
  select(transcript.spots[0]);
}

function showDesk(isShown) {
  $("start").hidden = isShown;
  for (const id of ["desk", "download", "close"]) $(id).hidden = !isShown;
  $("file-name").textContent = isShown ? fields.file.name : "";
  $(isShown ? "lines" : "pasted").focus();
}

function close() {
  if (!mayLeave()) return;
  transcript = current = fields = undefined;
  $("lines").replaceChildren();
  $("pasted").value = "";
  openRecording(null);
  showDesk(false);
}

const lineNode = (line) => drawLine(line, current, { select, play });

function select(spot, ...changedLines) {
  const lines = new Set([current?.line, spot?.line, ...changedLines].filter(Boolean));
  current = spot;
  for (const line of lines) $("lines").children[line.index].replaceWith(lineNode(line));
  document.querySelector("mark.current")?.scrollIntoView({ block: "nearest" });
  $("retype").hidden = true;
  $("lines").focus({ preventScroll: true });
  drawDetail(spot, settle);
  drawProgress(transcript.spots);
  drawLesson(toRemember(), toRemember() !== spot, isEditable);
  $("accept").disabled = $("reject").disabled = !spot;
}

/** The one in view if it is settled, or else the one that was settled just before. */
const toRemember = () => (current?.isReviewed ? current : transcript.latest);

/** The next spot that is wanted, going round the end. */
function following(isWanted, step = 1) {
  const { spots } = transcript;
  const ordered = step > 0 ? spots : spots.reverse();
  const at = ordered.indexOf(current);
  return [...ordered.slice(at + 1), ...ordered.slice(0, at + 1)].find(isWanted) ?? current;
}

function settle(text) {
  if (!current || !text) return;
  transcript.settle(current, text);
  select(following((spot) => !spot.isReviewed));
}

function retype() {
  const stretch = selectedStretch();
  if (stretch) select(transcript.spotOver(stretch.line, stretch.start, stretch.end));
  if (!current) return;
  $("retype").hidden = false;
  $("retyped").value = current.text;
  $("retyped").focus();
  $("retyped").select();
}

function undo() {
  const spot = transcript.undo();
  if (spot) select(spot.line.spots.includes(spot) ? spot : transcript.spots[0], spot.line);
}

function play(line) {
  if (!hasRecording()) notify("「録音を開く」で録音を選ぶと、この箇所を再生できます。");
  else if (line?.start == null) notify("この行には時刻がありません。");
  else playCue(line.start, line.end ?? transcript.lines[line.index + 1]?.start);
}

async function remember() {
  const spot = toRemember();
  if (!spot) return notify("先に、採用するか元のままにするかを選んでください。");
  const [{ heard, term }, { lines }] = [spot.lesson, transcript];
  const answer = await changeEntry({ add: { heard, term } });
  if (!answer) return;
  const done = heard === term ? `「${heard}」を保護しました。` : `「${heard}」→「${term}」を辞書に登録しました。`;
  const notes = [answer.change ? done : "すでに辞書にあります。", ...answer.warnings.map(inJapanese)];
  if (heard !== term) {
    // The guards and the veto outrank an entry, and the reviewer should know when they will.
    const context = lines.slice(0, spot.line.index).slice(-12).map((line) => line.text);
    const { edits } = await json("v1/correct", { text: spot.line.text, context });
    if (!edits.some((edit) => edit.action === "apply" && edit.term.includes(term))) {
      notes.push("安全のため、この文脈では次回も自動では書き換えません。");
    }
  }
  notify(notes.join("\n"));
}

async function download() {
  const edits = JSON.stringify(transcript.edits);
  const href = URL.createObjectURL(await (await request("v1/review/file", form({ edits }))).blob());
  element("a", { href, download: fields.file.name.replace(/(\.[^.]*)?$/, ".校正済み$1") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  transcript.isSaved = edits === JSON.stringify(transcript.edits);
}

function accept() {
  if (current?.state === "accepted") settle(current.text);
  else if (current?.flag) retype(); // there is nothing to accept
  else settle(current?.option?.text);
}


const next = () => select(following(() => true));
const previous = () => select(following(() => true, -1));
const BUTTONS = {
  accept,
  reject: () => settle(current?.heard),
  edit: retype,
  play: () => pause() || play(current?.line),
  remember: attempt(remember),
  download: attempt(download),
  close,
};
// By the key's place, so that they work while the IME is on.
const KEYS = {
  KeyA: accept, Enter: accept, KeyR: BUTTONS.reject, KeyE: retype, Space: BUTTONS.play, KeyM: BUTTONS.remember,
  KeyD: BUTTONS.download, KeyU: undo, KeyJ: next, ArrowDown: next, KeyK: previous, ArrowUp: previous,
  KeyN: () => select(following((spot) => spot.needsLook)),
};

function onKey(event) {
  if (event.isComposing || $("review").hidden || $("login").open) return;
  if (event.target === $("pasted") && event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("start").requestSubmit();
  if (event.target === $("retyped") && event.key === "Escape") select(transcript.spots.includes(current) ? current : transcript.spots[0]);
  const isTyping = event.target.matches("input, textarea, audio");
  const isPressing = event.target.matches("button") && ["Enter", "Space"].includes(event.code);
  if (!transcript || isTyping || isPressing || event.ctrlKey || event.metaKey || event.altKey) return;
  const digit = /^(?:Digit|Numpad)([1-9])$/.exec(event.code);
  const action = digit ? () => settle(current?.options[digit[1] - 1]?.text) : KEYS[event.code];
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move, but must not accept what nobody has read.
  if (!event.repeat || action === next || action === previous) action();
}

async function openFiles(files) {
  const isRecording = (file) => /^(audio|video)\//.test(file.type);
  const [text, recording] = [files.find((file) => !isRecording(file)), files.find(isRecording)];
  if (text) await open(text, { column: $("column").value.trim(), group_by: $("group-by").value.trim() });
  if (recording) openRecording(recording);
}

export function startReview() {
  for (const [id, action] of Object.entries(BUTTONS)) $(id).onclick = action;
  $("edit").onmousedown = (event) => event.preventDefault(); // it would drop the selection
  $("start").onsubmit = attempt(() => $("pasted").value.trim() && open(new File([$("pasted").value], "書き起こし.txt")));
  $("retype").onsubmit = attempt(() => settle($("retyped").value.trim()));
  for (const [kind, take] of Object.entries({ transcript: openFiles, audio: ([file]) => openRecording(file) })) {
    const input = $(`${kind}-file`);
    $(`open-${kind}`).onclick = () => input.click();
    input.onchange = attempt(async () => {
      const files = [...input.files];
      input.value = "";
      if (files.length) await take(files);
      if (transcript) $("lines").focus();
    });
  }
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    attempt(() => openFiles([...event.dataTransfer.files]))();
  });
  addEventListener("keydown", onKey);
  addEventListener("beforeunload", (event) => transcript && !transcript.isSaved && event.preventDefault());
}
