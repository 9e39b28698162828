"""Asking the language model about the few hopefuls that could become edits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrfix.correct import evidence
from asrfix.correct.candidates import SAME_SOUND
from asrfix.correct.context import Setting
from asrfix.correct.evidence import Table
from asrfix.correct.lm import MaskedLM, Naturalness
from asrfix.correct.scan import Hopeful, worth
from asrfix.correct.trees import odds
from asrfix.text.vocabulary import is_ordinary

_LEAST_WEIGHED = 0.3
_LEAST_HOMOPHONE_WEIGHED = 0.03  # only the language model can tell 動機 from 動悸
_SURE = 0.92
_LIKELY = 0.85

_CARRIED = ("is_word", "heard_zipf", "heard_chars", "term_zipf", "term_uses", "sentence_terms", "cost")
NAMES = [
    *("text_odds", "likelihood_gain", "heard_likelihood", "heard_per_token", "heard_first_rank", "heard_worst_rank"),
    *("term_likelihood", "term_first", "extra_tokens", *_CARRIED),
]


@dataclass(eq=False)
class Contender:
    hopeful: Hopeful
    setting: Setting
    probability: float  # from the text alone
    as_heard: Naturalness | None = None
    as_term: Naturalness | None = None

    @property
    def likelihood_gain(self) -> float:
        assert self.as_heard and self.as_term
        return sum(self.as_term.log_probabilities) - sum(self.as_heard.log_probabilities)

    @property
    def has_a_chance(self) -> bool:
        candidate = self.hopeful.candidate
        least = _LEAST_HOMOPHONE_WEIGHED if candidate.cost <= SAME_SOUND else _LEAST_WEIGHED
        return candidate.by_hand or self.probability >= least

    @property
    def needs_likelihoods(self) -> bool:
        """They cost several rows of the model, so they are skipped where they could not change the action."""
        candidate = self.hopeful.candidate
        if candidate.by_hand:
            return True
        among_errors = len(self.setting.scan.picks) > 1
        is_sure = self.probability >= _SURE and among_errors and not is_ordinary(candidate.heard)
        return not is_sure and not (self.hopeful.objection and self.probability >= _LEAST_WEIGHED)


def contenders_of(setting: Setting, probabilities: NDArray[np.floating]) -> list[Contender]:
    """Every open hopeful, with its probability."""
    pairs = zip(setting.scan.open, probabilities.tolist(), strict=True)
    return [Contender(hopeful, setting, probability) for hopeful, probability in pairs]


def worth_weighing(contenders: Sequence[Contender]) -> list[Contender]:
    """Those that may be written and have a chance, less each that a better one would make needless."""
    live = [c for c in contenders if c.hopeful.offered and c.has_a_chance]
    return [c for c in live if c.hopeful.candidate.by_hand or not any(_supersedes(other, c) for other in live)]


def _supersedes(better: Contender, worse: Contender) -> bool:
    a, b = better.hopeful.candidate, worse.hopeful.candidate
    if not a.overlaps(b) or a.by_hand or (better.hopeful.objection and not worse.hopeful.objection):
        return False
    if b.term in a.term:
        is_worth_more = worth(a, better.probability) > worth(b, worse.probability)
        return is_worth_more and better.probability > min(_LIKELY, worse.probability)
    return better.probability > _LIKELY and worse.probability < 0.5


def weigh(contenders: Sequence[Contender], lm: MaskedLM, top_k: int) -> None:
    """Fill in what the language model thinks of each."""
    _ask_for_veto([c for c in contenders if not c.needs_likelihoods], lm, top_k)
    doubtful = [c for c in contenders if c.as_heard is None]
    candidates = [(c, c.hopeful.candidate) for c in doubtful]
    judged = iter(lm.judge([c.setting.slot(c.hopeful, word) for c, x in candidates for word in (x.heard, x.term)]))
    for contender in doubtful:
        contender.as_heard, contender.as_term = next(judged), next(judged)


def _ask_for_veto(contenders: Sequence[Contender], lm: MaskedLM, top_k: int) -> None:
    """Fill in as much about the heard word as the veto needs."""
    slots = [c.setting.slot(c.hopeful, c.hopeful.candidate.heard) for c in contenders]
    for contender, as_heard in zip(contenders, lm.judge(slots, until_outside=top_k), strict=True):
        contender.as_heard = as_heard


def lm_evidence(contenders: Sequence[Contender]) -> Table:
    """One row for each contender that was weighed in full, with the columns that NAMES lists."""
    carried = [evidence.NAMES.index(name) for name in _CARRIED]
    rows = []
    for contender in contenders:
        assert contender.as_heard and contender.as_term
        heard, term = contender.as_heard.log_probabilities, contender.as_term.log_probabilities
        ranks = contender.as_heard.ranks
        rows.append(
            [
                *(odds(contender.probability), contender.likelihood_gain, sum(heard), sum(heard) / len(heard)),
                *(math.log(ranks[0]), math.log(max(ranks)), sum(term), term[0], len(term) - len(heard)),
                *contender.hopeful.evidence[carried],
            ]
        )
    return np.array(rows, np.float32).reshape(len(rows), len(NAMES))
