"""One calibrated confidence for each candidate, from the text alone."""

import dataclasses
import functools
from pathlib import Path

from scipy.special import expit

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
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
    candidates = context.proposal.candidates
    features = [text_features(candidate, context, knowledge) for candidate in candidates]
    doubts = [_PLAIN_TEXT_LOGIT * own["is_plain_text"] / (1 + own["sure_errors_nearby"]) for own in features]
    confidences = expit(shipped_trees().logits(features) + doubts).tolist()
    return [
        dataclasses.replace(candidate, features=own, confidence=confidence)
        for candidate, own, confidence in zip(candidates, features, confidences, strict=True)
    ]
