"""One calibrated confidence for each candidate, from the text alone."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from asrfix.correct.candidate import Candidate, without_overlaps, worth, written
from asrfix.correct.context import Context
from asrfix.correct.features.listed_names import name_logit
from asrfix.correct.features.text import text_features
from asrfix.correct.propose.decoder import Weights
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.models.trees import Trees

WEIGHTS_FILE, TREES_FILE = (Path(__file__).parent / f"data/{name}.npz" for name in ("decoder", "confidence"))
# People say 同行 and ご縁 in a clinic more often than example sentences do, and no reader would doubt the edit.
_PLAIN_TEXT_LOGIT = -1.5
_CALL_WORD_LOGIT = 2.0
_HOUSE_WORD_LOGIT, _HOUSE_LOGIT_PER_COST = 2.0, 1.5
_LIKELY_POSTERIOR = 0.5


@functools.cache
def shipped_weights() -> Weights:
    return Weights.load(WEIGHTS_FILE)


@functools.cache
def shipped_trees() -> Trees:
    return Trees.load(TREES_FILE)


def scored(context: Context, knowledge: Knowledge) -> list[Candidate]:
    candidates = [replace(c, features=text_features(c, context, knowledge)) for c in context.proposal.candidates]
    by_trees = shipped_trees().logits([candidate.features for candidate in candidates])
    by_trees += [_prior(candidate, context) for candidate in candidates]
    confidences = expit(np.maximum(by_trees, [name_logit(candidate, context) for candidate in candidates])).tolist()
    field = [replace(c, confidence=confidence) for c, confidence in zip(candidates, confidences, strict=True)]
    return as_sure_as_their_parts(field, context)


def as_sure_as_their_parts(field: Sequence[Candidate], context: Context) -> list[Candidate]:
    return [_as_sure_as_its_parts(candidate, field, context.text) for candidate in field]


def _prior(candidate: Candidate, context: Context) -> float:
    """What the examples could not teach."""
    doubt = _PLAIN_TEXT_LOGIT * candidate.features["is_plain_text"] / (1 + candidate.features["sure_errors_nearby"])
    return doubt + _house_logit(candidate, context) + _CALL_WORD_LOGIT * (candidate.term in context.lexicon.vocabulary)


def _house_logit(candidate: Candidate, context: Context) -> float:
    """Whether the site's records have the term, or the word as it was heard. Being common excuses no far sound."""
    words = context.lexicon.profile.words if context.lexicon.profile else {}
    bonus = max(0, _HOUSE_WORD_LOGIT - _HOUSE_LOGIT_PER_COST * candidate.features["cost"])
    return bonus * (candidate.term in words) - _HOUSE_WORD_LOGIT * (candidate.heard in words)


def _as_sure_as_its_parts(whole: Candidate, field: Sequence[Candidate], text: str) -> Candidate:
    """新金高速 is 心筋梗塞 if 新金 is 心筋 and 高速 is 梗塞."""
    if whole.features["posterior"] < _LIKELY_POSTERIOR:
        return whole
    inside = (c for c in field if whole.start <= c.start and c.end <= whole.end and c.term in whole.term != c.term)
    parts = without_overlaps(inside, worth)
    if len(parts) < 2 or written(text, parts, whole.start, whole.end) != whole.term:
        return whole
    return replace(whole, confidence=max(whole.confidence, math.prod(part.confidence for part in parts)))
