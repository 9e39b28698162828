"""A clip's corrected text with its times: whole, or cut into cues."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from asrfix.speech.engines import Word
from asrfix.text.edits import Edit, Result

LONGEST_CUE_S = 7.0
_SHORTEST_CUE_S = 1.0


@dataclass(frozen=True)
class Segment:
    """Times are seconds from the recording's start. Edits point into `raw`."""

    start: float
    end: float
    result: Result
    language: str
    speaker: int | None = None  # 1 for the left channel and 2 for the right, when they are split
    raw_words: tuple[Word, ...] = ()
    log_probability: float = 0.0  # Whisper's own, for each token of the clip
    no_speech_probability: float = 0.0

    @property
    def text(self) -> str:
        return self.result.text

    @property
    def raw(self) -> str:
        return self.result.original

    @property
    def edits(self) -> tuple[Edit, ...]:
        return self.result.edits

    @property
    def flags(self) -> tuple[Edit, ...]:
        return self.result.flags

    @property
    def words(self) -> tuple[Word, ...]:
        """Those of the corrected text. The words that one edit touches become one."""
        words, offsets = self.raw_words, _offsets(self.raw_words)
        return tuple(
            Word(
                _part(self.result, offsets[a], offsets[b]).text,
                words[a].start,
                words[b - 1].end,
                min(word.probability for word in words[a:b]),
            )
            for a, b in pairwise(_outside_edits(offsets, self.result.applied))
        )

    def uncorrected(self) -> "Segment":
        return dataclasses.replace(self, result=Result(self.raw))


def _offsets(words: Sequence[Word]) -> list[int]:
    return [0, *accumulate(len(word.word) for word in words)]


def _outside_edits(offsets: Sequence[int], edits: Sequence[Edit]) -> list[int]:
    return [i for i, at in enumerate(offsets) if not any(edit.start < at < edit.end for edit in edits)]


def _part(result: Result, start: int, end: int) -> Result:
    inside = (edit for edit in result.findings if start <= edit.start and edit.end <= end)
    edits = tuple(dataclasses.replace(edit, start=edit.start - start, end=edit.end - start) for edit in inside)
    return Result.of(result.original[start:end], edits, result.llm_faults)


def cues_of(segment: Segment) -> list[Segment]:
    """A long segment, cut after sentences, or failing that after commas. No cut parts an edit."""
    words, offsets = segment.raw_words, _offsets(segment.raw_words)
    if segment.end - segment.start <= LONGEST_CUE_S or not words:
        return [segment]
    cuts = [
        i
        for i in _outside_edits(offsets, segment.result.marks)[1:-1]
        if segment.start + _SHORTEST_CUE_S <= words[i].start <= segment.end - _SHORTEST_CUE_S
    ]
    for marks in ("。？！?!", "、 "):
        marked = [
            i for i in cuts if segment.raw[offsets[i] - 1] in marks or segment.raw[offsets[i]] in set(marks) & {" "}
        ]
        if marked:
            cut = min(marked, key=lambda i: abs(2 * words[i].start - segment.start - segment.end))
            at, time = offsets[cut], words[cut].start
            first = dataclasses.replace(segment, end=time, result=_part(segment.result, 0, at), raw_words=words[:cut])
            second = _part(segment.result, at, len(segment.raw))
            return cues_of(first) + cues_of(
                dataclasses.replace(segment, start=time, result=second, raw_words=words[cut:])
            )
    return [segment]
