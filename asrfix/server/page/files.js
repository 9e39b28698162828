// Reviewing one file, one recording or some pasted text. The decisions stay in this tab until they are downloaded.
import { request, streamed } from "./api.js";
import { desk } from "./desk.js";
import { $, ask, attempt, download, element, notify, showView } from "./dom.js";
import { findWhetherEditable, openLatest } from "./opening.js";
import { openRecording } from "./player.js";
import { faultOf, inJapanese } from "./wording.js";

const REVIEWED = "校正済み";
const HAS_COLUMNS = /\.(csv|tsv|xlsx|json|jsonl|ndjson)$/i;
const PASTED_FORMATS = { vtt: /^WEBVTT/, ass: /^Dialogue:/m, srt: /^\s*-?\d+:[\d:.,]+\s*-->\s*\d+:[\d:.,]+\s*$/m, jsonl: /^\{.*\}\s*\n\s*\{/, json: /^(\[\s*)?\{\s*"/ };
const isRecording = (file) => /^(audio|video)\//.test(file.type) || /\.(ul|al|opus|m4a|flac|wma|aiff?)$/i.test(file.name);
let lastDownload = "";

function form(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  return body;
}

class FileReview {
  reviewer = "";
  events = [];
  isFinished = false;
  #fields;
  #downloadedEvents = 0;

  constructor(fields, lines, { isOnlyHere = false } = {}) {
    Object.assign(this, { lines, title: fields.file.name });
    this.#fields = fields;
    if (isOnlyHere) this.#downloadedEvents = -1;
  }

  get wouldLose() {
    return this.events.length !== this.#downloadedEvents;
  }

  add(event) {
    this.events.push(event);
    this.onchange();
  }

  #written(edits) {
    return request("v1/review/file", form({ ...this.#fields, edits: JSON.stringify(edits) }));
  }

  async check(decisions) {
    await (await this.#written(decisions.map(({ line, start, end, text }) => ({ utterance: line, start, end, term: text })))).body.cancel();
  }

  async download() {
    const count = this.events.length;
    const blob = await (await this.#written(desk.transcript.edits)).blob();
    download(blob, this.title.includes(REVIEWED) ? this.title : this.title.replace(/(\.[^.]*)?$/, `.${REVIEWED}$1`));
    [this.#downloadedEvents, lastDownload] = [count, await blob.text()];
  }

  draw() {
    $("download").hidden = false;
  }

  close() {}
}

async function askForColumn(columns) {
  $("column").replaceChildren(...columns.split(", ").map((name) => element("option", {}, name)));
  return (await ask($("column-dialog"))) && $("column").value;
}

async function loadFile(fields, progress) {
  try {
    return { fields, ...(await streamed("v1/review", form({ ...fields, stream: "true" }), progress)) };
  } catch (error) {
    if (error.code !== "no_column" || fields.column || error.details.columns === "none") throw error;
    const column = await askForColumn(error.details.columns);
    return column && loadFile({ ...fields, column }, progress);
  }
}

/** What was typed for one call must not reach the next. */
function clearSettings() {
  for (const id of ["vocabulary", "group-by", "pasted"]) $(id).value = "";
  findWhetherEditable();
}

function refuseSilence(utterances) {
  if (!utterances.some((utterance) => utterance.text.trim())) throw faultOf({ code: "no_speech" });
}

const settings = (id) => ($("start").hidden ? "" : $(id).value.trim());

const openTranscript = (given, recording) => openLatest(`「${given.name}」を校正しています`, async (progress) => {
  const file = new File([await given.arrayBuffer()], given.name); // the file on disk may change before the download
  const found = await loadFile({ file, vocabulary: settings("vocabulary"), group_by: HAS_COLUMNS.test(file.name) && settings("group-by") }, progress);
  if (!found) return undefined;
  refuseSilence(found.utterances);
  const notices = found.notices.map((notice) => inJapanese(notice, ""));
  // What a download still has as it was heard, someone may have chosen to keep.
  if (file.name.includes(REVIEWED) || (await file.text()) === lastDownload) {
    for (const option of found.utterances.flatMap((each) => each.spots).flatMap((spot) => spot.options)) option.is_applied = false;
    notices.push("校正済みのファイルなので、自動では書き換えず、提案だけを表示します。");
  }
  return { review: new FileReview(found.fields, found.utterances), recording, notices, afterwards: clearSettings };
});

const transcribe = (recording) => openLatest(`「${recording.name}」を書き起こしています`, async (progress) => {
  const { transcript, utterances } = await streamed("v1/review/recording", form({ file: recording, vocabulary: settings("vocabulary") }), progress);
  refuseSilence(utterances);
  const file = new File([transcript], recording.name.replace(/(\.[^.]*)?$/, ".srt"));
  return { review: new FileReview({ file }, utterances, { isOnlyHere: true }), recording, afterwards: clearSettings };
});

async function openFiles(files) {
  const [texts, recordings] = [files.filter((file) => !isRecording(file)), files.filter(isRecording)];
  if (texts.length > 1 || recordings.length > 1) notify("書き起こしと録音は、1 つずつ開いてください。", { failed: true });
  else if (texts.length) await openTranscript(texts[0], recordings[0]);
  else if (desk.review) openRecording(recordings[0]);
  else await transcribe(recordings[0]);
}

function openPasted() {
  const text = $("pasted").value;
  const [extension] = Object.entries(PASTED_FORMATS).find(([, pattern]) => pattern.test(text.trim())) ?? ["txt"];
  return text.trim() && openTranscript(new File([text], `書き起こし.${extension}`));
}

export function startFiles() {
  $("start").onsubmit = attempt(openPasted);
  for (const kind of ["transcript", "audio"]) {
    const input = $(`${kind}-file`);
    $(`open-${kind}`).onclick = () => input.click();
    input.onchange = attempt(async () => {
      const files = [...input.files];
      input.value = "";
      showView("review");
      if (files.length) await openFiles(files);
    });
  }
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    attempt(() => openFiles([...event.dataTransfer.files]))();
  });
}
