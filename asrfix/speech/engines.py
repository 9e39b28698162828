"""Whisper through either engine, step by step, so that one encoder output can serve several questions."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio

FULL_WINDOW_S = 30
MOST_TOKENS = 224  # of a text, and of a prompt, as Whisper was trained
FRAMES_PER_S = 100
_LARGE_V3_MEL_BINS = 128


class Encoded(NamedTuple):
    """Windows as the encoder saw them, in the engine's own form."""

    mels: Any
    states: Any

    def row(self, at: int) -> "Encoded":
        return Encoded(self.mels[at : at + 1], self.states[at : at + 1])


class Decoded(NamedTuple):
    text: str
    tokens: list[int]
    mean_log_probability: float
    no_speech_probability: float


class Word(NamedTuple):
    """A word as Whisper cuts it: in Japanese, a token or a few. Times are in seconds."""

    word: str
    start: float
    end: float
    probability: float


class Token(NamedTuple):
    """With the characters that it spells, or spells a part of."""

    id: int
    start: int
    end: int


class Engine(Protocol):
    mel_bins: int
    languages: list[str]

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded: ...

    def decode(self, encoded: Encoded, language: str, beam_size: int, most_tokens: int = MOST_TOKENS) -> list[Decoded]:
        """Without time stamps, which a tuned model may no longer write."""
        ...

    def language_odds(self, encoded: Encoded) -> dict[str, float]:
        """Of one window, as in `align` and `log_probabilities`."""
        ...

    def align(self, encoded: Encoded, decoded: Decoded, language: str, seconds: float) -> list[Word]: ...

    def tokens(self, text: str) -> list[Token]: ...

    def log_probabilities(self, encoded: Encoded, prompt: Sequence[int], tokens: Sequence[int]) -> Audio:
        """Of each token of a Japanese text, given the sound and the tokens before it."""
        ...


def padded(clip: Audio, window_s: int) -> Audio:
    samples = window_s * SAMPLE_RATE_HZ
    return np.pad(clip[:samples], (0, max(0, samples - len(clip))))


def takes_short_windows(engine: Engine) -> bool:
    """The large-v3 family loops on them."""
    return engine.mel_bins != _LARGE_V3_MEL_BINS


def load_engine(engine: str, model: str, device: str = "cpu", *, workers: int = 1, threads: int = 0) -> Engine:
    from asrfix.speech.faster_whisper import FasterWhisper
    from asrfix.speech.openai_whisper import OpenAIWhisper

    if engine == "openai-whisper":
        return OpenAIWhisper(model, device)
    return FasterWhisper(model, device, workers=workers, threads=threads)
