"""Voice detection: a stream of sound cut into clips of speech that each fit one Whisper window."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from faster_whisper.vad import VadOptions, get_speech_timestamps, get_vad_model

from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio

_DETECTION = VadOptions(
    threshold=0.25,  # at the usual 0.5, whole phrases of telephone speech are taken for noise
    min_speech_duration_ms=60,  # by telephone, it notices no more than this of a はい
    max_speech_duration_s=24,  # fast speech for longer would pass the 224 tokens that a window may hold
    min_silence_duration_ms=1000,
    speech_pad_ms=400,
)
_FRAME_SAMPLES, _CLEAR_PROBABILITY, _LEAST_CLEAR_FRAMES = 512, 0.5, 16
_KEPT_SAMPLES = SAMPLE_RATE_HZ  # of silence, in case speech is just starting
_MOST_SAMPLES = 29 * SAMPLE_RATE_HZ


@dataclass(frozen=True)
class Clip:
    audio: Audio
    start_s: float
    channel: int
    next_from_s: float = math.inf  # no later clip starts before this

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.audio) / SAMPLE_RATE_HZ

    def has_clear_speech(self) -> bool:
        frames = get_vad_model()(np.pad(self.audio, (0, -len(self.audio) % _FRAME_SAMPLES)))
        return bool((frames > _CLEAR_PROBABILITY).sum() >= _LEAST_CLEAR_FRAMES)


class _Cutter:
    """Holds one channel's sound from the start of the speech that is not finished."""

    def __init__(self, channel: int) -> None:
        self._channel = channel
        self._held: Audio = np.empty(0, np.float32)
        self._dropped = 0
        self._spoken = 0  # so much of what is held has been found to be speech

    @property
    def held_from_s(self) -> float:
        return self._dropped / SAMPLE_RATE_HZ

    def feed(self, audio: Audio | None) -> list[Clip]:
        """The clips that this sound completes. None is the end."""
        held = self._held if audio is None else np.concatenate([self._held, audio])
        spans = [(s["start"], s["end"]) for s in get_speech_timestamps(held, _DETECTION)] if len(held) else []
        spans, self._spoken = _covering(spans, self._spoken), 0
        keep_from = max(0, len(held) - _KEPT_SAMPLES, *(end for _, end in spans))
        if audio is not None and spans and spans[-1][1] >= len(held):
            keep_from = spans.pop()[0]
            self._spoken = len(held) - keep_from - _KEPT_SAMPLES
        clips = [Clip(held[a:b].copy(), (self._dropped + a) / SAMPLE_RATE_HZ, self._channel) for a, b in spans]
        self._held, self._dropped = held[keep_from:], self._dropped + keep_from
        return clips


def _covering(spans: list[tuple[int, int]], spoken: int) -> list[tuple[int, int]]:
    """The detector may change its mind when it starts from another place. What it once found stays speech."""
    if spoken < SAMPLE_RATE_HZ:  # less may have been a click
        return spans
    if spans and spans[0][0] < spoken and spans[0][1] <= _MOST_SAMPLES:
        spans = [(0, spans[0][1]), *spans[1:]]
    elif not spans or spans[0][0]:
        spans = [(0, 0), *spans]
    limits = [*(min(start, spoken) for start, _ in spans[1:]), spoken]
    return [(start, max(end, limit)) for (start, end), limit in zip(spans, limits, strict=True)]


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
