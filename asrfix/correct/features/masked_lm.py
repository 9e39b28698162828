"""What the masked language model's likelihoods say of a candidate."""

import math

from asrfix.correct.candidate import Candidate
from asrfix.models.trees import Features

_MOST_NATS = 15.0


def likelihood_gain(candidate: Candidate) -> float:
    """How much likelier the term is in that place than what was heard, in nats."""
    assert candidate.as_heard and candidate.as_term
    return sum(candidate.as_term.log_probabilities) - sum(candidate.as_heard.log_probabilities)


def likelihood_features(candidate: Candidate) -> Features:
    assert candidate.as_heard and candidate.as_term
    return {
        "constant": 1.0,
        "gain": max(-_MOST_NATS, min(_MOST_NATS, likelihood_gain(candidate))),
        "heard_logprob": max(-2 * _MOST_NATS, sum(candidate.as_heard.log_probabilities)),
        "heard_rank": math.log(max(candidate.as_heard.ranks)),
        "heard_zipf": candidate.features["heard_zipf"],
        "term_zipf": candidate.features["word_zipf"],
        "extra_tokens": len(candidate.as_term.ranks) - len(candidate.as_heard.ranks),
    }
