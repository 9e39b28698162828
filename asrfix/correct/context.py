"""A piece of text among its neighbours."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from asrfix.correct.candidate import Candidate
from asrfix.correct.propose.proposal import Proposal
from asrfix.dictionary.lexicon import Lexicon
from asrfix.models.masked_lm import Slot

if TYPE_CHECKING:
    from asrfix.correct.features.audio import AcousticScorer

SENTENCES_BEFORE, SENTENCES_AFTER = 6, 2
_CONTEXT_CHARS = 40
_BLANK = "〇〇"


@dataclass(frozen=True, eq=False)
class Context:
    proposal: Proposal
    before: Sequence[Proposal] = ()
    after: Sequence[Proposal] = ()
    audio: "AcousticScorer | None" = None  # the window that it was heard in
    rewrite: str | None = None  # what an LLM wrote for it

    @property
    def text(self) -> str:
        return self.proposal.sentence.text

    @property
    def lexicon(self) -> Lexicon:
        """With the call's own words."""
        return self.proposal.sentence.lexicon

    @functools.cached_property
    def neighbours(self) -> list[Proposal]:
        """Each text once. A repeated line is no evidence for itself."""
        others = {each.sentence.text: each for each in (*self.before, *self.after)}
        return [each for text, each in others.items() if text != self.text]

    @functools.cached_property
    def is_about_drugs(self) -> bool:
        return any(each.is_about_drugs for each in (self.proposal, *self.neighbours))

    def slot(self, candidate: Candidate, word: str) -> Slot:
        """The word in the candidate's place, with the likely errors around it repaired."""
        left = "".join(each.draft for each in self.before[-2:]) + self.proposal.drafted(0, candidate.start)
        right = self.proposal.drafted(candidate.end) + "".join(each.draft for each in self.after)
        # A model copies from its context, so a mistake that is repeated would vouch for itself.
        if len(candidate.heard) > 1:
            left, right = left.replace(candidate.heard, _BLANK), right.replace(candidate.heard, _BLANK)
        return Slot(left[-_CONTEXT_CHARS:], word, right[:_CONTEXT_CHARS])


def contexts_of(proposals: Sequence[Proposal], audio: "AcousticScorer | None" = None) -> list[Context]:
    return [
        Context(
            proposal, proposals[max(0, i - SENTENCES_BEFORE) : i], proposals[i + 1 : i + 1 + SENTENCES_AFTER], audio
        )
        for i, proposal in enumerate(proposals)
    ]
