"""Whisper on many short clips, in windows no longer than they need."""

import math
from collections.abc import Sequence

from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.engines import FULL_WINDOW_S, MOST_TOKENS, Engine, load_engine, takes_short_windows

_SHORTEST_WINDOW_S = 4
_TOKENS_PER_S = 12  # more than speech needs, so that only a loop is cut short


class Recogniser:
    def __init__(self, engine: Engine, *, full_windows: bool = False) -> None:
        self._engine = engine
        full_windows = full_windows or not takes_short_windows(engine)
        self._shortest_s = FULL_WINDOW_S if full_windows else _SHORTEST_WINDOW_S

    def recognise(self, clips: Sequence[Audio]) -> list[str]:
        """The Japanese text of each clip, decoded greedily. Clips last at most 30 s, and are best of one length."""
        # The encoder's cost follows the window's length. Without silence at its end, Whisper does not stop.
        needed_s = math.ceil(max(map(len, clips)) / SAMPLE_RATE_HZ + 1)
        window_s = min(FULL_WINDOW_S, max(self._shortest_s, needed_s))
        encoded = self._engine.encode(clips, window_s)
        decoded = self._engine.decode(encoded, "ja", 1, min(MOST_TOKENS, _TOKENS_PER_S * window_s))
        return [each.text.strip() for each in decoded]


def load_recogniser(engine: str, model: str, workers: int = 1, threads: int = 0) -> Recogniser:
    return Recogniser(load_engine(engine, model, workers=workers, threads=threads))
