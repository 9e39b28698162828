"""The sound in a container: every track, on the file's own clock, past whatever is damaged."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import av
import numpy as np

from asrfix.errors import AsrfixError
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio

log = logging.getLogger(__name__)

_LEAST_GAP_S, _MOST_GAP_S = 0.5, 4 * 3600  # a smaller step in a file's clock is jitter, and a larger one a new clock
_TRACKS_APART_SAMPLES = 60 * SAMPLE_RATE_HZ  # how far one track may be stored ahead of another


class _Piece(NamedTuple):
    track: int
    gap: int  # samples of silence before it
    sound: Audio  # left and right


class _Track:
    def __init__(self, number: int, origin_s: float) -> None:
        self._number, self._expected_s = number, origin_s
        self._resampler: Any = None
        self._shape: object = None
        self._is_after_damage = False

    def decode(self, packet: Any, tally: Counter[str]) -> Iterator[_Piece]:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            tally["damaged"] += 1
            self._is_after_damage = True
            return
        for frame in frames:
            tally["read"] += 1
            # Recordings that were joined may change their rate part-way.
            if (shape := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._shape:
                yield from self.drained()
                layout = "stereo" if frame.layout.nb_channels > 1 else "mono"
                self._resampler, self._shape = av.AudioResampler("fltp", layout, SAMPLE_RATE_HZ), shape
            # A track may start late, and a call recorder may store nothing while nobody speaks.
            start_s = self._expected_s if frame.time is None else frame.time
            if (0 if self._is_after_damage else _LEAST_GAP_S) < (gap_s := start_s - self._expected_s) < _MOST_GAP_S:
                yield _Piece(self._number, round(gap_s * SAMPLE_RATE_HZ), np.empty((2, 0), np.float32))
            self._expected_s, self._is_after_damage = start_s + frame.samples / frame.sample_rate, False
            frame.pts = None
            yield from self.drained(frame)

    def drained(self, frame: Any = None) -> Iterator[_Piece]:
        for out in self._resampler.resample(frame) if self._resampler else ():
            yield _Piece(self._number, 0, out.to_ndarray())


def sound_of(container: Any, name: str, block_samples: int, *, split: bool) -> Iterator[Audio]:
    """In one channel, or with `split` in two: a stereo track's sides, or two tracks."""
    streams = _spoken_streams(container, name)
    channels = [stream.codec_context.layout.nb_channels for stream in streams]
    if split and len(streams) != 2 and set(channels) != {2}:
        raise AsrfixError(f"{name} has {sum(channels)} channel(s). Splitting needs two.", "bad_recording")
    pieces = _pieces(container, streams, name)
    if split and len(streams) == 2:
        sides = np.eye(2, dtype=np.float32)[:, :, None]
        pieces = (piece._replace(sound=sides[piece.track] * piece.sound.mean(axis=0)) for piece in pieces)
    for block in _mixed(pieces, block_samples, _TRACKS_APART_SAMPLES if streams[1:] else 0):
        yield block if split else _in_one_channel(block)


def _spoken_streams(container: Any, name: str) -> list[Any]:
    """Two tracks are the two sides of a call, unless they say that one is a translation."""
    if not (readable := [stream for stream in container.streams.audio if stream.codec_context]):
        raise AsrfixError(f"{name} has no sound track.", "bad_recording")
    languages = [None if stream.language == "und" else stream.language for stream in readable]
    language = "jpn" if "jpn" in languages else next(filter(None, languages), None)
    streams = [stream for stream, own in zip(readable, languages, strict=True) if own in (language, None)]
    if (count := len(container.streams.audio)) > 1:
        others = " The rest are in another language, or cannot be read." * (len(streams) < count)
        log.warning("%s has %d sound tracks. Hearing %d of them.%s", name, count, len(streams), others)
    return streams


def _pieces(container: Any, streams: Sequence[Any], name: str) -> Iterator[_Piece]:
    origin_s, tally = (container.start_time or 0) / av.time_base, Counter[str]()
    tracks = {stream.index: _Track(number, origin_s) for number, stream in enumerate(streams)}
    try:
        for packet in container.demux(streams):
            yield from tracks[packet.stream.index].decode(packet, tally)
    except av.FFmpegError:
        if not tally["read"]:
            raise
        log.warning("%s is cut off or damaged. It was heard as far as it can be read.", name)
    for track in tracks.values():
        yield from track.drained()
    if tally["damaged"] and not tally["read"]:
        raise ValueError("no packet can be decoded")
    if tally["damaged"]:
        log.warning("%s: skipped %d damaged packet(s).", name, tally["damaged"])


def _mixed(pieces: Iterable[_Piece], block_samples: int, slack: int) -> Iterator[Audio]:
    """The tracks laid over each other. A block goes out once some track is `slack` samples past its end."""
    held, positions, start = list[tuple[int, Audio]](), Counter[int](), 0

    def take(size: int) -> Audio:
        nonlocal held, start
        block = np.zeros((2, size), np.float32)
        for at, sound in held:
            own = sound[:, max(0, start - at) : max(0, start + size - at)]
            block[:, max(0, at - start) :][:, : own.shape[1]] += own
        start += size
        held = [(at, sound) for at, sound in held if at + sound.shape[1] > start]
        return np.nan_to_num(block)

    for track, gap, sound in pieces:
        held.append((at := max(start, positions[track] + gap), sound))
        positions[track] = at + sound.shape[1]
        while positions[track] - start >= block_samples + slack:
            yield take(block_samples)
    while (left := max(positions.values(), default=0) - start) > 0:
        yield take(min(left, block_samples))


def _in_one_channel(block: Audio) -> Audio:
    """A miswired cable puts the sides in opposite phase, and their sum is silence."""
    together, apart = (block[0] + block[1]) / 2, (block[0] - block[1]) / 2
    return (apart if np.square(apart).sum() > 4 * np.square(together).sum() else together)[None]
