"""What Whisper hears in each turn, before any correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import regex

from asrfix.correct.features.audio import AcousticScorer
from asrfix.speech.clips import Clip
from asrfix.speech.engines import FULL_WINDOW_S, Decoded, Encoded, Engine, Word, takes_short_windows
from asrfix.speech.loops import without_loops
from asrfix.text.kana import spoken_part
from asrfix.transcribe.windows import Window, seconds_of, shared_out

# Whisper's own test for a window with no speech.
_NO_SPEECH, _UNSURE_LOG_PROBABILITY = 0.6, -1.0
_SURELY_NO_SPEECH = 0.8
_SURE_OF_LANGUAGE = 0.5
_SHORTEST_HALVED_S, _SHORTEST_WINDOW_S = 4, 10
_TOKENS_PER_S = 10  # more than fast speech needs, so that only a loop is cut short
_LEAST_CHARS_PER_S = 1.5  # of voiced sound. Slow speech has 3.
_MOST_CHARS_PER_S, _SPARE_CHARS = 15, 4
# What subtitles say over music. The large-v3 family writes it while sure that there is speech.
_STOCK_PHRASE = regex.compile(
    "(?:(?:最後まで)?ご(?:視聴|清聴|覧)(?:いただき|頂き)?ありがとうございま(?:した|す)|チャンネル登録.{0,12}|音楽|BGM)+"
)


@dataclass(frozen=True)
class Turn:
    clip: Clip
    text: str
    language: str
    audio: AcousticScorer  # of its whole window
    decoded: Decoded  # likewise
    words: tuple[Word, ...] = ()  # joined, they are the text. A turn that had its window alone has none yet.


@dataclass(frozen=True)
class FirstPass:
    engine: Engine
    beam_size: int = 1
    is_hurried: bool = False  # a window is no longer than its sound needs

    def turns(self, windows: Sequence[Window], language: str) -> list[list[Turn]]:
        """For each window, those of its clips that hold speech."""
        return self._turns(windows, self._encode(windows), language)

    def turns_in_any_language(self, window: Window, languages: Sequence[str], usual: str) -> list[Turn]:
        """Of those languages, or of all. Where that is unclear, it is the usual one."""
        encoded = self._encode([window])
        odds = {code: p for code, p in self.engine.language_odds(encoded).items() if code in (languages or [code])}
        likeliest = max(odds, key=odds.__getitem__)
        is_clear = odds[likeliest] >= _SURE_OF_LANGUAGE * sum(odds.values())
        return self._turns([window], encoded, likeliest if is_clear else usual)[0]

    def with_words(self, turn: Turn) -> Turn:
        if turn.words:
            return turn
        [words] = self._words([turn.clip], turn.audio.encoded, turn.decoded, turn.language)
        if "".join(word.word for word in words) != turn.text:  # a loop was cut out, or a token held half a character
            words = (Word(turn.text, turn.clip.start_s, turn.clip.end_s, math.exp(turn.decoded.mean_log_probability)),)
        return replace(turn, words=words)

    def _encode(self, windows: Sequence[Window]) -> Encoded:
        # Without silence at its end, Whisper does not stop.
        needed_s = max(_SHORTEST_WINDOW_S, math.ceil(max(map(seconds_of, windows)) + 1))
        window_s = needed_s if self.is_hurried and takes_short_windows(self.engine) else FULL_WINDOW_S
        sounds = [np.concatenate([clip.audio for clip in window]) for window in windows]
        return self.engine.encode(sounds, min(FULL_WINDOW_S, window_s))

    def _turns(self, windows: Sequence[Window], encoded: Encoded, language: str) -> list[list[Turn]]:
        most_tokens = _TOKENS_PER_S * math.ceil(max(map(seconds_of, windows)) + 2)
        decodings = self.engine.decode(encoded, language, self.beam_size, most_tokens)
        return [
            self._of_window(window, AcousticScorer(self.engine, encoded.row(at)), decoded, language, most_tokens)
            for at, (window, decoded) in enumerate(zip(windows, decodings, strict=True))
        ]

    def _of_window(
        self, window: Window, audio: AcousticScorer, decoded: Decoded, language: str, most_tokens: int
    ) -> list[Turn]:
        text = _one_line(decoded.text).strip()
        is_doubtful = not any(clip.has_clear_speech() for clip in window)
        if is_doubtful and _STOCK_PHRASE.fullmatch(spoken_part(text)):
            return []
        if is_doubtful and decoded.no_speech_probability > _SURELY_NO_SPEECH:
            return self._again(_halves(window), language) if window[1:] else []
        is_cut_short = without_loops(text) != text or len(decoded.tokens) >= most_tokens - 4
        if is_cut_short and (window[1:] or window[0].seconds >= _SHORTEST_HALVED_S):
            return self._again(_halves(window), language)
        if not window[1:]:
            is_unsure = decoded.mean_log_probability < _UNSURE_LOG_PROBABILITY
            turn = Turn(window[0], without_loops(text), language, audio, decoded)
            return [turn] if _is_speech(turn) and not (decoded.no_speech_probability > _NO_SPEECH and is_unsure) else []
        shares = zip(window, self._words(window, audio.encoded, decoded, language), strict=True)
        turns = [Turn(clip, "".join(w.word for w in words), language, audio, decoded, words) for clip, words in shares]
        # In a full window, Whisper may pass over a speaker or stop early.
        lost = [turn.clip for turn in turns if _is_passed_over(turn)]
        again = self._again(_halves(window) if len(lost) == len(window) else [lost], language) if lost else []
        kept = [turn for turn in turns if _is_speech(turn) and not any(t.clip is turn.clip for t in again)]
        return sorted(kept + again, key=lambda turn: turn.clip.start_s)

    def _again(self, windows: Sequence[Window], language: str) -> list[Turn]:
        return [turn for turns in self.turns(windows, language) for turn in turns]

    def _words(self, window: Window, encoded: Encoded, decoded: Decoded, language: str) -> list[tuple[Word, ...]]:
        words = self.engine.align(encoded, decoded, language, seconds_of(window)) if decoded.text.strip() else []
        tidy = [word._replace(word=_one_line(word.word)) for word in words if word.word]
        return [_stripped(own) for own in shared_out(tidy, window)]


def _one_line(text: str) -> str:
    return regex.sub(r"[\p{Cc}\p{Zl}\p{Zp}]", " ", text)


def _stripped(words: list[Word]) -> tuple[Word, ...]:
    for at, strip in ((0, str.lstrip), (-1, str.rstrip)):
        while words and not strip(words[at].word):
            del words[at]
        if words:
            words[at] = words[at]._replace(word=strip(words[at].word))
    return tuple(words)


def _halves(window: Window) -> list[Window]:
    if window[1:]:
        return [window[: len(window) // 2], window[len(window) // 2 :]]
    return [[half] for half in window[0].halves()]


def _is_speech(turn: Turn) -> bool:
    """Where the detector has its doubts, Whisper may have made the text up."""
    spoken, clip = spoken_part(turn.text), turn.clip
    is_made_up = len(spoken) > _MOST_CHARS_PER_S * clip.seconds + _SPARE_CHARS or _STOCK_PHRASE.fullmatch(spoken)
    return bool(spoken) and (clip.has_clear_speech() or not is_made_up)


def _is_passed_over(turn: Turn) -> bool:
    clip = turn.clip
    return len(spoken_part(turn.text)) < _LEAST_CHARS_PER_S * clip.spoken_s and not clip.may_be_a_click()
