"""Sound from a file, a pipe or the microphone, in blocks, so that no recording has to fit in memory."""

import contextlib
import functools
import io
import queue
import threading
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

import av
import numpy as np
import soxr

from asrfix.errors import AsrfixError, missing_extra
from asrfix.io.files import explained
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.tracks import sound_of

Blocks = Iterator[Audio]  # each of shape (channels, samples), at 16 kHz
Codec = Literal["s16le", "mulaw", "alaw"]

# Playlists and concat scripts are left out: FFmpeg would open the files and addresses that they name.
_CONTAINERS = "wav,w64,mp3,mov,ogg,flac,matroska,aac,aiff,au,caf,asf,amr,avi,mpeg,mpegts"
_BARE_TELEPHONE = {".ul": "mulaw", ".ulaw": "mulaw", ".mulaw": "mulaw", ".al": "alaw", ".alaw": "alaw"}
EXTENSIONS = {
    *(".wav", ".mp3", ".m4a", ".mp4", ".ogg", ".oga", ".opus", ".flac", ".webm", ".aac", ".aiff", ".au", ".wma"),
    *_BARE_TELEPHONE,
}
# Recorders write titles in CP932, which PyAV refuses before version 19. That version has no such option.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
_FILE_BLOCK_SAMPLES = 30 * SAMPLE_RATE_HZ
_LIVE_BLOCKS_PER_S = 4
_PIPE_HOLDS_S = 5  # its 64 KB and the reader's buffer, at 8 kHz


def file_blocks(source: Path | BinaryIO, *, split: bool = False, live: bool = False) -> Blocks:
    """With `split`, the two sides of a stereo recording stay apart. Otherwise all channels are mixed."""
    name = str(source) if isinstance(source, Path) else "The recording"
    bare = _BARE_TELEPHONE.get(source.suffix.lower()) if isinstance(source, Path) else None
    options = {"sample_rate": "8000"} if bare else {"format_whitelist": _CONTAINERS}
    with (
        explained(name, "read"),
        source.open("rb") if isinstance(source, Path) else contextlib.nullcontext(source) as f,
    ):
        try:
            with av.open(f, "r", bare, options, **_ANY_TAGS) as container:
                block_samples = SAMPLE_RATE_HZ // _LIVE_BLOCKS_PER_S if live else _FILE_BLOCK_SAMPLES
                yield from sound_of(container, name, block_samples, split=split)
        except (av.FFmpegError, ValueError) as error:
            raise AsrfixError(
                f"{name} is damaged, or is not a recording. Export it again as WAV or MP3.", "bad_recording"
            ) from error
        except OSError as error:  # FFmpeg seeks to before the start of an empty or torn file
            raise AsrfixError(
                f"{name} is empty or cannot be read to its end. Copy it again.", "bad_recording"
            ) from error


def read_audio(path: Path, most_s: float) -> Audio:
    """A short recording, whole and in one channel."""
    audio = np.empty(0, np.float32)
    for block in file_blocks(path):
        if len(audio := np.concatenate([audio, block[0]])) > most_s * SAMPLE_RATE_HZ:
            raise AsrfixError(f"{path} lasts over {most_s:g} s. Cut it, and its text, into shorter clips.", "too_large")
    if not len(audio):
        raise AsrfixError(f"{path} holds no sound. Export it again.", "bad_recording")
    return audio


def piped_blocks(stream: BinaryIO, rate_hz: int, *, split: bool = False) -> Blocks:
    """Bare 16-bit PCM, or a recording that says what it is, as WAV does."""
    buffered = stream if isinstance(stream, io.BufferedReader) else io.BufferedReader(stream)  # type: ignore[type-var]
    head = buffered.peek(8)
    if head.startswith((b"RIFF", b"OggS", b"fLaC", b"ID3", b"\x1aE\xdf\xa3")) or head[4:8] == b"ftyp":
        return file_blocks(buffered, split=split, live=True)
    channels = 1 + split
    size = 2 * channels * (rate_hz // _LIVE_BLOCKS_PER_S)
    return pcm_blocks(iter(lambda: buffered.read(size), b""), rate_hz, channels)


def until(stop: threading.Event, blocks: Blocks) -> Blocks:
    """Piped sound up to the stop, with what was then still waiting in the pipe."""
    for block in blocks:
        yield block
        if stop.is_set():
            break
    yield from islice(blocks, _PIPE_HOLDS_S * _LIVE_BLOCKS_PER_S)


class PcmStream:
    """Bare interleaved samples, in chunks of any size, as blocks."""

    def __init__(self, rate_hz: int, channels: int = 1, codec: Codec = "s16le") -> None:
        self._resampler = soxr.ResampleStream(rate_hz, SAMPLE_RATE_HZ, channels)
        self._channels, self._codec, self._rest = channels, codec, b""

    def feed(self, chunk: bytes) -> Audio:
        if self._codec == "s16le":
            data = self._rest + chunk
            whole = len(data) - len(data) % (2 * self._channels)
            samples, self._rest = np.frombuffer(data[:whole], "<i2"), data[whole:]
        else:
            samples = _g711_levels(self._codec)[np.frombuffer(chunk, np.uint8)]
        return self._resampler.resample_chunk(samples.reshape(-1, self._channels).astype(np.float32) / 32768).T

    def flush(self) -> Audio:
        """What the resampler still holds. The stream may go on afterwards."""
        block = self._resampler.resample_chunk(np.empty((0, self._channels), np.float32), last=True).T
        self._resampler.clear()
        return block


@functools.cache
def _g711_levels(codec: Codec) -> np.ndarray:
    with av.open(io.BytesIO(bytes(range(256))), "r", codec, {"sample_rate": "8000"}) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


def pcm_blocks(chunks: Iterable[bytes], rate_hz: int, channels: int = 1) -> Blocks:
    stream = PcmStream(rate_hz, channels)
    yield from map(stream.feed, chunks)
    yield stream.flush()


def microphone_blocks(stop: threading.Event, *, split: bool = False) -> Blocks:
    try:
        import sounddevice
    except ImportError as error:
        raise missing_extra("The microphone", "mic") from error
    except OSError as error:
        raise AsrfixError(
            "The microphone needs PortAudio. On Debian or Ubuntu, install libportaudio2.", "no_microphone"
        ) from error
    # Sound keeps coming while Whisper works, and a blocking read would drop it.
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    try:
        rate_hz = int(sounddevice.query_devices(kind="input")["default_samplerate"])
        with sounddevice.RawInputStream(
            rate_hz,
            rate_hz // _LIVE_BLOCKS_PER_S,
            channels=1 + split,
            dtype="int16",
            callback=lambda data, *_: chunks.put(b"" if stop.is_set() else bytes(data)),
        ):
            yield from pcm_blocks(iter(chunks.get, b""), rate_hz, 1 + split)
    except sounddevice.PortAudioError as error:
        raise AsrfixError(
            f"No microphone could be opened ({error}). Check the system's input device.", "no_microphone"
        ) from error
