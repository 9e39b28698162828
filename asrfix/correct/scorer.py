"""One calibrated confidence for each candidate, from the text alone."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.features.listed_names import name_logit
from asrfix.correct.features.text import text_features
from asrfix.correct.propose.decoder import Weights
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.models.trees import Trees

WEIGHTS_FILE, TREES_FILE = (Path(__file__).parent / f"data/{name}.npz" for name in ("decoder", "confidence"))
# People say 同行 and ご縁 in a clinic more often than example sentences do, and no reader would doubt the edit.
_PLAIN_TEXT_LOGIT = -1.5


@functools.cache
def shipped_weights() -> Weights:
    return Weights.load(WEIGHTS_FILE)


@functools.cache
def shipped_trees() -> Trees:
    return Trees.load(TREES_FILE)


def scored(context: Context, knowledge: Knowledge) -> list[Candidate]:
    candidates = [replace(c, features=text_features(c, context, knowledge)) for c in context.proposal.candidates]
    features = [candidate.features for candidate in candidates]
    doubts = [_PLAIN_TEXT_LOGIT * own["is_plain_text"] / (1 + own["sure_errors_nearby"]) for own in features]
    as_names = [name_logit(candidate, context) for candidate in candidates]
    confidences = expit(np.maximum(shipped_trees().logits(features) + doubts, as_names)).tolist()
    return [replace(c, confidence=confidence) for c, confidence in zip(candidates, confidences, strict=True)]
