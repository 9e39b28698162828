// The recording of the transcript on the desk.
import { $, notify } from "./dom.js";

const player = $("player");
const LEAD_IN_S = 0.2;
let stopAt = Infinity;

export const hasRecording = () => !player.hidden;

export function openRecording(file) {
  URL.revokeObjectURL(player.src);
  player.hidden = !file;
  player.onloadedmetadata = null;
  player.pause();
  if (file) player.src = URL.createObjectURL(file);
  $("open-audio").textContent = file?.name ? `録音: ${file.name}` : "録音を開く";
}

export function playCue(start, end) {
  if (player.readyState === player.HAVE_NOTHING) {
    player.onloadedmetadata = () => playCue(start, end); // it cannot seek before then
    return;
  }
  stopAt = end ?? Infinity;
  if (start !== null) player.currentTime = Math.max(0, start - LEAD_IN_S);
  player.play().catch(() => {}); // a pause interrupts it, and a bad file raises its own event
}

/** Whether it was playing. */
export function pause() {
  const wasPlaying = !player.paused;
  player.pause();
  return wasPlaying;
}

player.ontimeupdate = () => {
  if (player.currentTime < stopAt) return;
  stopAt = Infinity;
  player.pause();
};
// With the focus, its controls would keep every key to themselves.
player.onfocus = () => setTimeout(() => $("lines").focus({ preventScroll: true }));
player.onerror = () => notify("この録音はブラウザで再生できません。WAV か MP3 に変換してください。", { failed: true });
