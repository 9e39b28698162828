"""The transcriber: cut the sound into clips, hear each, and correct it with the sound as evidence."""

import copy
import dataclasses
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from asrfix.dictionary.call_words import checked
from asrfix.errors import AsrfixError
from asrfix.models.hub import weights_fingerprint
from asrfix.speech.audio import Audio
from asrfix.speech.checkpoints import source_folder
from asrfix.speech.clips import clips_of
from asrfix.speech.engines import load_engine
from asrfix.speech.sources import file_blocks, pcm_blocks
from asrfix.text.edits import Result
from asrfix.transcribe.firstpass import Heard, hear, words_of
from asrfix.transcribe.segments import LONGEST_CUE_S, Segment, cues_of

if TYPE_CHECKING:
    from asrfix.correct.corrector import Conversation, Corrector
    from asrfix.models.trees import Trees
    from asrfix.speech.decoder import Decoder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    language: str = "ja"
    beam_size: int = 1
    word_times: bool = False
    split_channels: bool = False
    cues: bool = True  # cut long utterances after their sentences
    vocabulary: Sequence[str] = ()


class Transcriber:
    """Build one with `load`, and share it between threads."""

    def __init__(self, corrector: "Corrector | None", model: str, engine: str, device: str) -> None:
        self.corrector, self.model = corrector, model
        self.engine = load_engine(engine, model, device)
        self.judge = _judge_of(model, device) if corrector else None

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] = "small",
        *,
        engine: str = "faster-whisper",
        corrector: "Corrector | None" = None,
        correct: bool = True,
        device: str = "auto",
    ) -> "Transcriber":
        """Without a corrector, it loads the default one."""
        if correct and corrector is None:
            from asrfix.correct.corrector import Corrector

            corrector = Corrector.load(device=device)
        return cls(corrector if correct else None, os.fspath(model), engine, device)

    def with_corrector(self, corrector: "Corrector") -> "Transcriber":
        """The same transcriber, sharing its models, with other rules."""
        other = copy.copy(self)
        other.corrector = corrector
        return other

    def transcribe(self, recording: str | os.PathLike[str] | BinaryIO, **options: Any) -> Iterator[Segment]:
        """Segments in time order, each as soon as it is ready."""
        chosen = self.options(**options)
        source = Path(recording) if isinstance(recording, str | os.PathLike) else recording
        return self.segments(file_blocks(source, split=chosen.split_channels), chosen)

    def listen(self, chunks: Iterable[bytes], rate_hz: int = 16_000, **options: Any) -> Iterator[Segment]:
        """The same for live 16-bit PCM. An utterance is ready a second after it ends."""
        chosen = self.options(**options)
        return self.segments(pcm_blocks(chunks, rate_hz, 1 + chosen.split_channels), chosen, live=True)

    def options(self, **options: Any) -> Options:
        chosen = Options(**options)
        if chosen.language not in ("auto", *self.engine.languages):
            raise AsrfixError("That is not a language that this Whisper knows. Give a code such as ja or en, or auto.")
        if chosen.beam_size < 1:
            raise AsrfixError("beam_size must be at least 1.")
        return dataclasses.replace(chosen, vocabulary=checked(chosen.vocabulary))

    def segments(self, blocks: Iterable[Audio], options: Options, *, live: bool = False) -> Iterator[Segment]:
        call = self.corrector.conversation(vocabulary=options.vocabulary, live=live) if self.corrector else None
        languages: dict[int, str] = {}
        waiting: list[Segment] = []  # while the other speaker may yet say something earlier
        for clip in clips_of(blocks):
            usual = languages.get(clip.channel, "ja")
            for heard in hear(clip, self.engine, options.language, options.beam_size, usual):
                languages[clip.channel] = heard.language
                waiting += self._timed(heard, self._corrected(heard, call), options)
            waiting.sort(key=lambda segment: segment.start)
            while waiting and waiting[0].start <= clip.next_from_s:
                yield waiting.pop(0)
        yield from waiting

    def _corrected(self, heard: Heard, call: "Conversation | None") -> Result:
        if call is None or heard.language != "ja":
            return Result(heard.text)
        if self.judge is None:
            return call.correct(heard.text)
        from asrfix.correct.features.audio import AcousticScorer

        return call.correct_heard(heard.text, AcousticScorer(self.engine.states(heard.encoded), *self.judge))

    def _timed(self, heard: Heard, result: Result, options: Options) -> list[Segment]:
        clip = heard.clip
        is_cut = options.cues and clip.end_s - clip.start_s > LONGEST_CUE_S
        words = words_of(heard, self.engine) if is_cut or options.word_times else ()
        speaker = clip.channel + 1 if options.split_channels else None
        scores = (heard.decoded.mean_log_probability, heard.decoded.no_speech_probability)
        whole = Segment(clip.start_s, clip.end_s, result, heard.language, speaker, words, *scores)
        segments = cues_of(whole) if is_cut else [whole]
        return segments if options.word_times else [dataclasses.replace(s, raw_words=()) for s in segments]


def _judge_of(model: str, device: str) -> "tuple[Decoder, Trees] | None":
    """Each Whisper is sure of itself in its own way, so only one that the decision was fitted for is asked."""
    from asrfix.correct.features.audio import find_trees

    source = source_folder(model)
    if not source or not (trees := find_trees(weights_fingerprint(source))):
        log.info("The decision was not fitted for Whisper %s, so its transcripts are corrected by their text.", model)
        return None
    from asrfix.speech.decoder import Decoder

    return Decoder(source, device), trees
