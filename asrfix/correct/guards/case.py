"""What a guard is shown."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import loosely, sounds


@dataclass(frozen=True)
class Case:
    candidate: Candidate
    context: Context
    rivals: Sequence[Candidate] = ()  # all the candidates of its piece

    @property
    def sentence(self) -> Sentence:
        return self.context.proposal.sentence

    @property
    def lexicon(self) -> Lexicon:
        return self.context.lexicon

    @functools.cached_property
    def term_sounds(self) -> list[str]:
        listed = self.lexicon.terms.get(self.candidate.term)
        return [sounds(reading) for reading in (listed and listed.readings) or [guess_reading(self.candidate.term)]]

    @functools.cached_property
    def drug_names(self) -> list[str]:
        return self.lexicon.drugs.names_in(self.candidate.term)

    @functools.cached_property
    def is_same_sound(self) -> bool:
        return any(loosely(nearest_sounds(self.candidate.heard, said)) == loosely(said) for said in self.term_sounds)

    @property
    def is_in_vocabulary(self) -> bool:
        return self.candidate.term in self.lexicon.vocabulary

    @property
    def is_made_of_words(self) -> bool:
        return self.sentence.is_made_of_words(self.candidate.start, self.candidate.end)

    def touches(self, start: int, end: int) -> bool:
        """Whether the edit would change, or put something inside, text[start:end]."""
        return any(start < last and first < end for first, last in self.candidate.changes)
