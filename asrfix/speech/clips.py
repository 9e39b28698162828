"""Voice detection: a stream of sound cut into clips of speech that each fit one Whisper window."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps

from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio

_DETECTION = VadOptions(
    min_speech_duration_ms=120,  # a click is shorter, and はい is longer
    max_speech_duration_s=24,  # fast speech for longer would pass the 224 tokens that a window may hold
    min_silence_duration_ms=1000,
    speech_pad_ms=400,
)
_KEPT_SAMPLES = SAMPLE_RATE_HZ  # of silence, in case speech is just starting


@dataclass(frozen=True)
class Clip:
    audio: Audio
    start_s: float
    channel: int
    next_from_s: float = math.inf  # no later clip starts before this

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.audio) / SAMPLE_RATE_HZ


class _Cutter:
    """Holds one channel's sound from the start of the speech that is not finished."""

    def __init__(self, channel: int) -> None:
        self._channel = channel
        self._held: Audio = np.empty(0, np.float32)
        self._dropped = 0

    @property
    def held_from_s(self) -> float:
        return self._dropped / SAMPLE_RATE_HZ

    def feed(self, audio: Audio | None) -> list[Clip]:
        """The clips that this sound completes. None is the end."""
        held = self._held if audio is None else np.concatenate([self._held, audio])
        spans = [(s["start"], s["end"]) for s in get_speech_timestamps(held, _DETECTION)] if len(held) else []
        keep_from = max(0, len(held) - _KEPT_SAMPLES, *(end for _, end in spans))
        if audio is not None and spans and spans[-1][1] >= len(held):
            keep_from = spans.pop()[0]
        clips = [Clip(held[a:b].copy(), (self._dropped + a) / SAMPLE_RATE_HZ, self._channel) for a, b in spans]
        self._held, self._dropped = held[keep_from:], self._dropped + keep_from
        return clips


def clips_of(blocks: Iterable[Audio]) -> Iterator[Clip]:
    """The clips of all channels, in the order in which they start."""
    cutters: list[_Cutter] = []
    waiting: list[Clip] = []
    for block in chain(blocks, [None]):
        if block is not None:
            cutters = cutters or [_Cutter(channel) for channel in range(len(block))]
        for channel, cutter in enumerate(cutters):
            waiting += cutter.feed(None if block is None else block[channel])
        waiting.sort(key=lambda clip: clip.start_s)
        settled_s = math.inf if block is None else min(cutter.held_from_s for cutter in cutters)
        while waiting and waiting[0].start_s <= settled_s:
            clip = waiting.pop(0)
            yield replace(clip, next_from_s=min([settled_s, *(later.start_s for later in waiting)]))
