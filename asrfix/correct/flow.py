"""Lines passing through a corrector in order, each with its neighbours as context."""

import dataclasses
import functools
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from asrfix.correct.context import SENTENCES_AFTER, SENTENCES_BEFORE, Context, contexts_of
from asrfix.correct.features.audio import AcousticScorer
from asrfix.correct.llm.questions import Line, rewritten
from asrfix.correct.propose.proposal import Proposal
from asrfix.correct.propose.proposer import Proposer
from asrfix.dictionary.call_words import checked
from asrfix.errors import AsrfixError
from asrfix.io.files import MAX_LINE_CHARS
from asrfix.text.edits import Edit, Result
from asrfix.text.pieces import Piece, pieces_of
from asrfix.text.spacing import Spacing

if TYPE_CHECKING:
    from asrfix.correct.llm.rewriter import Rewriter

_LINES_PER_BATCH = 64
_LOOKAHEAD_LINES = 16  # how far on a line's following neighbours may lie, where calls are interleaved
_CALLS_KEPT, _PROPOSERS_KEPT = 200, 8

Judge = Callable[[Sequence[Context]], list[list[Edit]]]


@dataclass(frozen=True)
class _Waiting:
    spacing: Spacing
    places: Sequence[int]  # in the line, of the characters that the pieces were made of
    pieces: list[Piece]
    proposals: list[Proposal]
    call: Hashable
    is_context: bool
    audio: AcousticScorer | None


class Flow:
    """Holds only the lines that are waiting and a few before them, so its memory does not grow."""

    def __init__(self, proposer: Proposer, judge: Judge, rewriter: "Rewriter | None", *, is_live: bool) -> None:
        """Live lines wait for the LLM only until its deadline."""
        self._proposer, self._judge, self._rewriter, self._is_live = proposer, judge, rewriter, is_live
        self.lines_per_batch = max(_LINES_PER_BATCH, rewriter.lines_at_once if rewriter else 0)
        self._vocabularies: OrderedDict[Hashable, tuple[str, ...]] = OrderedDict()
        self._proposer_with = functools.lru_cache(_PROPOSERS_KEPT)(proposer.with_vocabulary)
        self._waiting: list[_Waiting] = []
        self._blank_lines = 0  # of those
        self._earlier: OrderedDict[Hashable, list[Proposal]] = OrderedDict()

    def add(
        self,
        text: str,
        call: Hashable,
        vocabulary: Sequence[str] = (),
        *,
        is_alone: bool = False,
        is_context: bool = False,
        audio: AcousticScorer | None = None,
    ) -> None:
        """Lines of the same call are neighbours, and have the vocabulary of its earlier lines too. None is no call.

        A line that is only context for later ones gets no edits.
        """
        if len(text) > MAX_LINE_CHARS:
            raise AsrfixError(
                f"A line has {len(text):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it.", "too_large"
            )
        proposer = self._proposer_with(self._words_of(call, vocabulary))
        spacing, closed = Spacing(text), text
        places: Sequence[int] = range(len(text))
        if spacing.is_spaced and not audio:  # the audio is scored on the text as Whisper wrote it
            places = spacing.places(proposer.lexicon.phrases_in(text))
            closed = "".join(text[at] for at in places)
        pieces = list(pieces_of(closed)) if text.strip() else []
        proposals = {text: proposer.propose(text) for text in {piece.text for piece in pieces}}  # a loop repeats them
        self._blank_lines += not pieces
        own = [proposals[piece.text] for piece in pieces]
        self._waiting.append(_Waiting(spacing, places, pieces, own, None if is_alone else call, is_context, audio))

    def _words_of(self, call: Hashable, added: Sequence[str]) -> tuple[str, ...]:
        words = checked([*self._vocabularies.pop(call, ()), *added])
        if words and call is not None:
            self._vocabularies[call] = words
            if len(self._vocabularies) > _CALLS_KEPT:
                self._vocabularies.popitem(last=False)
        return words

    def take_batch(self) -> list[Result]:
        """Nothing until a batch has gathered. Then the results of the lines whose neighbours have all come."""
        ready = len(self._waiting) - _LOOKAHEAD_LINES
        is_full = ready - min(self._blank_lines, self.lines_per_batch) >= self.lines_per_batch
        return self._take(ready) if is_full else []

    def take_all(self) -> list[Result]:
        return self._take(len(self._waiting))

    def _take(self, count: int) -> list[Result]:
        if not count:
            return []
        lines = [Line(self._contexts(at), self._waiting[at].call) for at in range(count)]
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        self._blank_lines -= sum(not line.pieces for line in taken)
        if self._rewriter:
            lines = rewritten(lines, self._rewriter, is_live=self._is_live)
        edits = iter(self._judge([context for line in lines for context in line.contexts]))
        return [
            _result(waiting, list(islice(edits, len(line.contexts))), line.fault)
            for waiting, line in zip(taken, lines, strict=True)
        ]

    def _contexts(self, at: int) -> list[Context]:
        line = self._waiting[at]
        if line.call is None:
            return contexts_of(line.proposals, line.audio)
        earlier = self._earlier.pop(line.call, [])
        self._earlier[line.call] = [*earlier, *line.proposals][-SENTENCES_BEFORE:]
        if len(self._earlier) > _CALLS_KEPT:
            self._earlier.popitem(last=False)
        if line.is_context:
            return []
        following = (other for other in self._waiting[at + 1 : at + 1 + _LOOKAHEAD_LINES] if other.call == line.call)
        later = list(islice((each for other in following for each in other.proposals), SENTENCES_AFTER))
        return contexts_of([*earlier, *line.proposals, *later], line.audio)[
            len(earlier) : len(earlier) + len(line.proposals)
        ]


def _result(line: _Waiting, edits_of_pieces: list[list[Edit]], llm_fault: str) -> Result:
    """The edits, moved from the folded pieces onto the line as it was written."""
    edits, text, places = [], line.spacing.text, line.places
    for piece, own in zip(line.pieces, edits_of_pieces, strict=not line.is_context):
        for edit in own:
            start, end = piece.origins[edit.start], piece.origins[edit.end]
            if start is None or end is None:
                continue
            start, end = places[start], places[end - 1] + 1
            heard, term = text[start:end], edit.term
            if term and len(places) < len(text):
                term = line.spacing.spread(heard, term)
            if heard != term:
                edits.append(dataclasses.replace(edit, start=start, end=end, heard=heard, term=term))
    return Result.of(text, edits, filter(None, [llm_fault]))
