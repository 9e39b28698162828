"""What Whisper hears in a clip, before any correction."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex

from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.clips import Clip
from asrfix.speech.engines import MOST_TOKENS, Decoded, Encoded, Engine, Word
from asrfix.speech.loops import without_loops

# Whisper's own test for a window with no speech.
_NO_SPEECH, _UNSURE_LOG_PROBABILITY = 0.6, -1.0
_SURELY_NO_SPEECH = 0.8
_SURE_OF_LANGUAGE = 0.5
_SHORTEST_HALVED_S = 4
_FRAME_SAMPLES = SAMPLE_RATE_HZ // 5


@dataclass(frozen=True)
class Heard:
    clip: Clip
    text: str
    language: str
    encoded: Encoded
    decoded: Decoded


def hear(clip: Clip, engine: Engine, language: str, beam_size: int, usual_language: str) -> Iterator[Heard]:
    """Nothing if it is not speech. With `auto`, a clip whose language is unclear is taken to be in the usual one."""
    encoded, spoken = engine.encode([clip.audio]), language
    if language == "auto":
        likeliest, probability = max(engine.language_odds(encoded).items(), key=lambda pair: pair[1])
        spoken = likeliest if probability >= _SURE_OF_LANGUAGE else usual_language
    [decoded] = engine.decode(encoded, spoken, beam_size)
    text = _one_line(decoded.text).strip()
    # On hold music Whisper writes a stock phrase, and is sure of its wording.
    if decoded.no_speech_probability > _SURELY_NO_SPEECH and not clip.has_clear_speech():
        return
    is_cut_short = without_loops(text) != text or len(decoded.tokens) >= MOST_TOKENS - 4
    if is_cut_short and clip.end_s - clip.start_s >= _SHORTEST_HALVED_S:
        for half in _halves(clip):
            yield from hear(half, engine, spoken, beam_size, spoken)
    elif regex.search(r"[\p{L}\p{N}]", text) and not (
        decoded.no_speech_probability > _NO_SPEECH and decoded.mean_log_probability < _UNSURE_LOG_PROBABILITY
    ):
        yield Heard(clip, without_loops(text), spoken, encoded, decoded)


def _one_line(text: str) -> str:
    return regex.sub(r"[\p{Cc}\p{Zl}\p{Zp}]", " ", text)


def _halves(clip: Clip) -> tuple[Clip, Clip]:
    """Cut at the quietest moment of its middle third."""
    starts = range(len(clip.audio) // 3, 2 * len(clip.audio) // 3, _FRAME_SAMPLES // 4)
    cut = min(starts, key=lambda at: np.abs(clip.audio[at : at + _FRAME_SAMPLES]).sum()) + _FRAME_SAMPLES // 2
    second = dataclasses.replace(clip, audio=clip.audio[cut:], start_s=clip.start_s + cut / SAMPLE_RATE_HZ)
    return dataclasses.replace(clip, audio=clip.audio[:cut], next_from_s=min(clip.next_from_s, second.start_s)), second


def words_of(heard: Heard, engine: Engine) -> tuple[Word, ...]:
    """With times in the recording. Joined, they are the text."""
    clip = heard.clip
    words = engine.align(heard.encoded, heard.decoded, heard.language, clip.end_s - clip.start_s)
    spellings = [_one_line(word.word) for word in words]
    if spellings:
        spellings[0] = spellings[0].lstrip()
        spellings[-1] = spellings[-1].rstrip()
    if "".join(spellings) != heard.text:  # a loop was cut out, or a token held half a character
        return (Word(heard.text, clip.start_s, clip.end_s, float(np.exp(heard.decoded.mean_log_probability))),)
    return tuple(
        Word(spelling, *(min(clip.end_s, clip.start_s + time) for time in (word.start, word.end)), word.probability)  # type: ignore[call-arg]
        for word, spelling in zip(words, spellings, strict=True)
        if spelling
    )
