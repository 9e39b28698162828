"""The transcriber: cut the sound into turns, hear them window by window, and correct them by the sound."""

import copy
import dataclasses
import functools
import math
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from asrfix.dictionary.call_words import checked
from asrfix.errors import AsrfixError
from asrfix.speech.audio import Audio
from asrfix.speech.checkpoints import FOR_LIVE_SOUND, model_for_recordings
from asrfix.speech.clips import clips_of
from asrfix.speech.engines import Engine, load_engine
from asrfix.speech.sources import file_blocks, pcm_blocks
from asrfix.transcribe.call import Call, Options
from asrfix.transcribe.firstpass import FirstPass, Turn
from asrfix.transcribe.segments import Segment
from asrfix.transcribe.windows import Window, windows_of

if TYPE_CHECKING:
    from asrfix.correct.corrector import Corrector

_STEPS_PER_BATCH = 8  # the decoder's weights are read once for all the windows among them


class _Step(NamedTuple):
    """A window of a recording, or its end."""

    call: Call
    window: Window = ()
    fault: AsrfixError | None = None


class Transcriber:
    """Build one with `load`, and share it between threads."""

    def __init__(self, corrector: "Corrector | None", model: str | None, engine: str, device: str) -> None:
        self.corrector, self._model = corrector, model
        self._locks: dict[str, threading.Lock] = {}  # so that a live call does not wait while the other model loads
        self._for_recordings = functools.cache(model_for_recordings)
        self._engine = functools.cache(lambda model: load_engine(engine, model, device))
        if model:
            self._engine(model)

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        engine: str = "faster-whisper",
        corrector: "Corrector | None" = None,
        correct: bool = True,
        device: str = "auto",
    ) -> "Transcriber":
        """Without a corrector, it loads the default one. Without a model, it loads a default one at its first use."""
        if correct and corrector is None:
            from asrfix.correct.corrector import Corrector

            corrector = Corrector.load(device=device)
        return cls(corrector if correct else None, os.fspath(model) if model else None, engine, device)

    def with_corrector(self, corrector: "Corrector") -> "Transcriber":
        """The same transcriber, sharing its models, with other rules."""
        other = copy.copy(self)
        other.corrector = corrector
        return other

    def model(self, *, live: bool = False) -> str:
        return self._model or (FOR_LIVE_SOUND if live else self._for_recordings())

    def engine(self, *, live: bool = False) -> Engine:
        with self._locks.setdefault(model := self.model(live=live), threading.Lock()):
            return self._engine(model)

    def transcribe(self, recording: str | os.PathLike[str] | BinaryIO, **options: Any) -> Iterator[Segment]:
        """Segments in time order, a few minutes' worth at a time."""
        chosen = self.options(**options)
        source = Path(recording) if isinstance(recording, str | os.PathLike) else recording
        return (s for own in self.recordings([file_blocks(source, split=chosen.split_channels)], chosen) for s in own)

    def listen(self, chunks: Iterable[bytes], rate_hz: int = 16_000, **options: Any) -> Iterator[Segment]:
        """The same for live 16-bit PCM. Each turn is heard as soon as it ends."""
        chosen = self.options(live=True, **options)
        return self.live(pcm_blocks(chunks, rate_hz, 1 + chosen.split_channels), chosen)

    def options(self, *, live: bool = False, **options: Any) -> Options:
        chosen = Options(**options)
        languages = tuple(dict.fromkeys(map(_language_code, chosen.languages)))
        language = languages[0] if len(languages) == 1 else "auto" if languages else _language_code(chosen.language)
        if not ({language} - {"auto"}).union(languages) <= {*self.engine(live=live).languages}:
            raise AsrfixError(
                "That is not a language that this Whisper knows. Give a code such as ja or en, or auto.", "bad_request"
            )
        if chosen.beam_size < 1:
            raise AsrfixError("beam_size must be at least 1.", "bad_request")
        among = languages if languages[1:] else ()
        return dataclasses.replace(chosen, language=language, languages=among, vocabulary=checked(chosen.vocabulary))

    def call(self, options: Options, *, live: bool = False) -> Call:
        corrector = self.corrector
        conversation = corrector.conversation(vocabulary=options.vocabulary, live=live) if corrector else None
        return Call(FirstPass(self.engine(live=live), options.beam_size, is_hurried=live), conversation, options)

    def live(self, blocks: Iterable[Audio], options: Options) -> Iterator[Segment]:
        call = self.call(options, live=True)
        for clip in clips_of(blocks):
            yield from call.segments(call.hear([clip]), clip.next_from_s)
        yield from call.segments([], math.inf)

    def recordings(
        self, recordings: Iterable[Iterable[Audio]], options: Options, *, batch: int = _STEPS_PER_BATCH
    ) -> Iterator[Iterator[Segment]]:
        """The segments of each in turn. They share batches, but never a window, so no word strays into another."""
        for _, heard in groupby(_heard(self._steps(recordings, options), batch), lambda pair: pair[0].call):
            yield _segments(heard)

    def _steps(self, recordings: Iterable[Iterable[Audio]], options: Options) -> Iterator[_Step]:
        for blocks in recordings:
            call = self.call(options)
            try:
                for window in windows_of(clips_of(blocks), options.language):
                    yield _Step(call, window)
            except AsrfixError as error:
                yield _Step(call, fault=error)
            else:
                yield _Step(call)


def _heard(steps: Iterator[_Step], size: int) -> Iterator[tuple[_Step, Sequence[Turn]]]:
    while batch := list(islice(steps, size)):
        call, windows = batch[0].call, [step.window for step in batch if step.window]
        if call.options.language == "auto" or not windows:
            turns = (step.call.hear(step.window) for step in batch if step.window)
        else:
            turns = (own for own in call.first_pass.turns(windows, call.options.language))
        yield from [(step, next(turns) if step.window else []) for step in batch]


def _segments(heard: Iterable[tuple[_Step, Sequence[Turn]]]) -> Iterator[Segment]:
    for (call, window, fault), turns in heard:
        yield from call.segments(turns, window[-1].next_from_s if window else math.inf)
        if fault:
            raise fault
        if not window:  # without waiting for the next recording's batch
            return


def _language_code(tag: str) -> str:
    """ja for ja-JP."""
    return tag.strip().lower().replace("_", "-").partition("-")[0]
