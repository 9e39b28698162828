"""What a guard is shown."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.readings import guess_reading
from asrfix.text.sounds import sounds


@dataclass(frozen=True)
class Case:
    candidate: Candidate
    context: Context
    lexicon: Lexicon
    rivals: Sequence[Candidate] = ()  # all the candidates of its piece

    @property
    def sentence(self) -> Sentence:
        return self.context.proposal.sentence

    @functools.cached_property
    def term_sounds(self) -> list[str]:
        listed = self.lexicon.terms.get(self.candidate.term)
        return [sounds(reading) for reading in (listed and listed.readings) or [guess_reading(self.candidate.term)]]

    @property
    def is_made_of_words(self) -> bool:
        return self.sentence.is_made_of_words(self.candidate.start, self.candidate.end)

    def touches(self, start: int, end: int) -> bool:
        """Whether the edit would change, or put something inside, text[start:end]."""
        return any(start < last and first < end for first, last in self.candidate.changes)
