"""What the decoder makes of one piece of text."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from asrfix.correct.candidate import Candidate, written
from asrfix.correct.propose.sound_index import Floats
from asrfix.correct.sentence import Sentence
from asrfix.correct.slots import speaks_of_drugs


@dataclass(frozen=True, eq=False)
class Proposal:
    sentence: Sentence
    candidates: Sequence[Candidate]
    best_path: Sequence[Candidate]  # its edits, from left to right
    # For each character, of the best path's word there:
    kept_lift: Floats  # how clinical it is, if it was kept
    topics: Floats  # a share of its topic vector

    @functools.cached_property
    def draft(self) -> str:
        return self.drafted()

    @functools.cached_property
    def is_about_drugs(self) -> bool:
        repaired = (edit for edit in self.best_path if self.sentence.lexicon.drugs.is_listed(edit.term))
        return bool(speaks_of_drugs(self.draft) or self.sentence.drugs or any(repaired))

    def drafted(self, start: int = 0, end: int | None = None) -> str:
        """A part of the text, as the best path has it."""
        return written(self.sentence.text, self.best_path, start, end)
