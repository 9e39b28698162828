"""Voice detection: a stream of sound cut into turns of speech that each fit one Whisper window."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from faster_whisper.vad import get_vad_model

from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio

PAUSE_S = 0.7  # that ends a turn
_FRAME_SAMPLES, _LOOKBACK_SAMPLES = 512, 64  # as Silero's model takes them
_FRAMES_PER_S = SAMPLE_RATE_HZ / _FRAME_SAMPLES
# At the usual 0.5, whole phrases of telephone speech are taken for noise.
_STARTS_AT, _ENDS_BELOW, _CLEAR_FROM = 0.15, 0.05, 0.5
_LEAST_FRAMES = 2  # by telephone, it notices no more than this of a はい
_LEAST_CLEAR_FRAMES, _MARGIN_FRAMES = 16, 10
_LONGEST_FRAMES = int(24 * _FRAMES_PER_S)
_QUIET_FRAMES, _LONGEST_CLICK_S = 6, 0.3


@dataclass(frozen=True)
class Clip:
    audio: Audio
    voicing: Audio  # for each frame, the probability that it is speech
    start_s: float
    channel: int
    next_from_s: float = math.inf  # no later clip starts before this

    @property
    def seconds(self) -> float:
        return len(self.audio) / SAMPLE_RATE_HZ

    @property
    def end_s(self) -> float:
        return self.start_s + self.seconds

    @property
    def spoken_s(self) -> float:
        return float((self.voicing >= _STARTS_AT).sum() / _FRAMES_PER_S)

    def has_clear_speech(self) -> bool:
        return bool((self.voicing > _CLEAR_FROM).sum() >= _LEAST_CLEAR_FRAMES)

    def may_be_a_click(self) -> bool:
        return bool(self.voicing.max(initial=0) <= _CLEAR_FROM) and self.spoken_s < _LONGEST_CLICK_S

    def halves(self) -> "tuple[Clip, Clip]":
        frames = len(self.voicing)
        cut = _quietest(self.audio, frames // 3, 2 * frames // 3)
        at, at_s = cut * _FRAME_SAMPLES, self.start_s + cut / _FRAMES_PER_S
        first = Clip(self.audio[:at], self.voicing[:cut], self.start_s, self.channel, min(self.next_from_s, at_s))
        return first, Clip(self.audio[at:], self.voicing[cut:], at_s, self.channel, self.next_from_s)


def _quietest(audio: Audio, first: int, last: int) -> int:
    """The frame in that range at which a cut does least harm."""
    levels = np.abs(audio[first * _FRAME_SAMPLES : last * _FRAME_SAMPLES]).reshape(-1, _FRAME_SAMPLES).sum(1)
    return first + int(np.convolve(levels, np.ones(_QUIET_FRAMES), "valid").argmin()) + _QUIET_FRAMES // 2


class _Voicing:
    """Silero's model, which remembers what it has heard."""

    def __init__(self) -> None:
        self._session, self._before = get_vad_model().session, np.zeros(_LOOKBACK_SAMPLES, np.float32)
        self.forget()

    def forget(self) -> None:
        self._state = {name: np.zeros((1, 1, 128), np.float32) for name in "hc"}

    def of(self, frame: Audio) -> float:
        sound, self._before = np.concatenate([self._before, frame])[None], frame[-_LOOKBACK_SAMPLES:]
        probability, self._state["h"], self._state["c"] = self._session.run(None, {"input": sound, **self._state})
        return probability.item()


class Detector:
    """Of one channel. It looks at each frame once, so its turns do not depend on how the sound arrives."""

    def __init__(self, channel: int = 0, pause_s: float = PAUSE_S, start_s: float = 0.0) -> None:
        self.pause_s, self._channel, self._start_s, self._voicing = pause_s, channel, start_s, _Voicing()
        self._rest: Audio = np.empty(0, np.float32)
        # The turn so far, or between turns a margin for the next.
        self._frames: list[Audio] = []
        self._probabilities: list[float] = []
        self._dropped = self._voiced = self._silent = 0  # frames

    @property
    def held_from_s(self) -> float:
        return self._start_s + self._dropped / _FRAMES_PER_S

    @property
    def is_in_turn(self) -> bool:
        return self._voiced >= _LEAST_FRAMES

    def feed(self, audio: Audio) -> list[Clip]:
        """The turns that this sound completes."""
        audio = np.concatenate([self._rest, audio], dtype=np.float32)
        whole = len(audio) - len(audio) % _FRAME_SAMPLES
        self._rest = audio[whole:]
        return [clip for frame in audio[:whole].reshape(-1, _FRAME_SAMPLES) for clip in self._step(frame)]

    def finish(self) -> list[Clip]:
        """The turn that is under way, if any."""
        clips = self.feed(np.zeros(-len(self._rest) % _FRAME_SAMPLES, np.float32))
        return clips + self._end_turn()

    def _step(self, frame: Audio) -> list[Clip]:
        self._frames.append(frame)
        self._probabilities.append(probability := self._voicing.of(frame))
        if probability >= (_ENDS_BELOW if self._voiced and not self._silent else _STARTS_AT):
            self._voiced, self._silent = self._voiced + 1, 0
        else:
            self._silent += 1
        if not self._voiced:
            self._drop(len(self._frames) - _MARGIN_FRAMES)
        elif self._silent >= self.pause_s * _FRAMES_PER_S:
            return self._end_turn()
        elif len(self._frames) >= _LONGEST_FRAMES:
            cut = _quietest(np.concatenate(self._frames), 2 * _LONGEST_FRAMES // 3, _LONGEST_FRAMES)
            return self._end_turn() if cut >= len(self._frames) - self._silent else [self._take(cut)]
        return []

    def _end_turn(self) -> list[Clip]:
        clips = [self._take(len(self._frames) - max(0, self._silent - _MARGIN_FRAMES))] if self.is_in_turn else []
        self._voiced = self._silent = 0
        self._voicing.forget()  # or one speaker leaves it deaf to a quieter one
        return clips

    def _take(self, frames: int) -> Clip:
        voicing = np.array(self._probabilities[:frames], np.float32)
        clip = Clip(np.concatenate(self._frames[:frames]), voicing, self.held_from_s, self._channel)
        self._drop(frames)
        return clip

    def _drop(self, frames: int) -> None:
        if frames > 0:
            del self._frames[:frames], self._probabilities[:frames]
            self._dropped += frames


def clips_of(blocks: Iterable[Audio]) -> Iterator[Clip]:
    """The clips of all channels, in the order in which they start."""
    detectors: list[Detector] = []
    waiting: list[Clip] = []
    for block in chain(blocks, [None]):
        if block is not None:
            detectors = detectors or [Detector(channel) for channel in range(len(block))]
        for channel, detector in enumerate(detectors):
            waiting += detector.finish() if block is None else detector.feed(block[channel])
        waiting.sort(key=lambda clip: clip.start_s)
        settled_s = math.inf if block is None else min(detector.held_from_s for detector in detectors)
        while waiting and waiting[0].start_s <= settled_s:
            clip = waiting.pop(0)
            yield replace(clip, next_from_s=min([settled_s, *(later.start_s for later in waiting)]))
