"""One recording or live call: its turns as corrected segments, in time order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from asrfix.text.edits import Result
from asrfix.transcribe.firstpass import FirstPass, Turn
from asrfix.transcribe.segments import LONGEST_CUE_S, Segment, cues_of
from asrfix.transcribe.windows import Window

if TYPE_CHECKING:
    from asrfix.correct.corrector import Conversation


@dataclass(frozen=True)
class Options:
    language: str = "ja"
    beam_size: int = 1
    word_times: bool = False
    split_channels: bool = False
    cues: bool = True  # cut long utterances after their sentences
    vocabulary: Sequence[str] = ()
    languages: Sequence[str] = ()  # that `auto` chooses among, if not all


class Call:
    def __init__(self, first_pass: FirstPass, conversation: "Conversation | None", options: Options) -> None:
        self.first_pass, self.options, self._conversation = first_pass, options, conversation
        self._languages: dict[int, str] = {}  # the latest of each channel
        self._waiting: list[Segment] = []  # while the other speaker may yet say something earlier

    def hear(self, window: Window) -> list[Turn]:
        options, channel = self.options, window[0].channel
        if options.language != "auto":
            return self.first_pass.turns([window], options.language)[0]
        usual = self._languages.get(channel) or (
            "ja" if "ja" in (options.languages or ["ja"]) else options.languages[0]
        )
        turns = self.first_pass.turns_in_any_language(window, options.languages, usual)
        self._languages[channel] = turns[-1].language if turns else usual
        return turns

    def corrected(self, turns: Sequence[Turn]) -> list[Result]:
        """With the earlier turns as context, and the sound as evidence."""
        if self._conversation is None:
            return [Result(turn.text) for turn in turns]
        results = iter(self._conversation.correct_heard([(t.text, t.audio) for t in turns if t.language == "ja"]))
        return [next(results) if turn.language == "ja" else Result(turn.text) for turn in turns]

    def segments(self, turns: Sequence[Turn], settled_s: float) -> list[Segment]:
        """Those that start by the time before which no more will come."""
        self._waiting += (s for pair in zip(turns, self.corrected(turns), strict=True) for s in self._timed(*pair))
        self._waiting.sort(key=lambda segment: segment.start)
        count = sum(segment.start <= settled_s for segment in self._waiting)
        ready, self._waiting = self._waiting[:count], self._waiting[count:]
        return ready

    def _timed(self, turn: Turn, result: Result) -> list[Segment]:
        clip, options = turn.clip, self.options
        is_cut = options.cues and clip.seconds > LONGEST_CUE_S
        words = self.first_pass.with_words(turn).words if is_cut or options.word_times else ()
        speaker = clip.channel + 1 if options.split_channels else None
        scores = (turn.decoded.mean_log_probability, turn.decoded.no_speech_probability)
        whole = Segment(clip.start_s, clip.end_s, result, turn.language, speaker, words, *scores)
        segments = cues_of(whole) if is_cut else [whole]
        return segments if options.word_times else [replace(segment, raw_words=()) for segment in segments]
