"""Apply, suggest or keep."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations

from scipy.special import expit, logit

from asrfix.correct.calibration import Calibration
from asrfix.correct.candidate import Candidate, without_overlaps, worth
from asrfix.correct.features.masked_lm import likelihood_gain
from asrfix.correct.options import Options, Thresholds
from asrfix.text.edits import Action
from asrfix.text.vocabulary import is_ordinary, is_respelling

_HAND_WRITTEN_CONFIDENCE = 0.99
_HAND_WRITTEN_LOGIT = 4.5  # what a user's entry adds for an ordinary word, which the language model may take away
_REPAIRED_NEARBY_NATS, _PER_NGRAM_NAT = 1.5, 0.8
_PLAUSIBLE_LOGPROB = -9.0
_LEAST_RIVAL_SHARE = 0.2


def decide(
    candidates: Sequence[Candidate], calibration: Calibration, options: Options, threshold: float
) -> list[Candidate]:
    """An action for each dictionary entry that matched, and for each other candidate that had a chance."""
    alone = [_alone(candidate, calibration, threshold, options.top_k) for candidate in candidates]
    among_rivals = _with_ties_suggested(alone)
    chosen = without_overlaps([candidate for candidate in among_rivals if candidate.action == "apply"], worth)
    held_back = "only suggestions were asked for" if options.suggest_only else ""
    held_back = held_back if calibration.is_safe else "the language model did not meet the limits on harm"

    def settled(candidate: Candidate) -> Candidate:
        if candidate in chosen:
            return replace(candidate, action="suggest", reason=held_back) if held_back else candidate
        winner = next((won for won in chosen if won.overlaps(candidate)), None)
        if winner and candidate.action != "keep":
            return replace(candidate, action="keep", reason=f"it overlaps {winner.term}, which won")
        return candidate

    return [c for c in map(settled, among_rivals) if c.is_offered and (c.action != "keep" or c.entry or c.as_heard)]


def _alone(candidate: Candidate, calibration: Calibration, threshold: float, top_k: int) -> Candidate:
    """The action if no other candidate were there."""

    def verdict(action: Action, confidence: float, reason: str) -> Candidate:
        return replace(candidate, action=action, confidence=confidence, reason=reason)

    confidence = candidate.confidence
    if candidate.objection and candidate.is_barred:
        return verdict("keep", 0.0, candidate.objection.reason)
    if candidate.as_heard is None:
        is_unlikely = confidence < Thresholds.suggest
        return verdict("keep", confidence, "it is unlikely here" if is_unlikely else "another candidate is better")
    if candidate.as_heard.is_within(top_k):
        return verdict("keep", 0.0, f"vetoed: {candidate.heard} is in the language model's top {top_k}")
    if candidate.as_term:
        confidence = float(expit(logit(confidence) + calibration.shift(candidate)))
    if candidate.by_hand:
        confidence = max(confidence, _hand_written_confidence(candidate, calibration))
    if confidence < min(Thresholds.suggest, threshold):
        is_likelier = candidate.as_term is not None and likelihood_gain(candidate) < 0
        reason = f"{candidate.heard} is the likelier reading here" if is_likelier else "it is unlikely here"
        return verdict("keep", confidence, reason)
    if candidate.objection:
        return verdict("suggest", confidence, candidate.objection.reason)
    if confidence < threshold:
        return verdict("suggest", confidence, f"below the threshold of {threshold:.2f}")
    if candidate.rule:
        return verdict("apply", confidence, "it is the usual spelling here")
    kind = "a hand-written entry" if candidate.by_hand else "a mined entry" if candidate.entry else "the sound"
    return verdict("apply", confidence, f"{kind} and the context agree")


def _hand_written_confidence(candidate: Candidate, calibration: Calibration) -> float:
    """The user's word is taken for a non-word, and for a choice of style. An ordinary word has to lose by the
    likelihoods, and by the text too if the model was never measured."""
    assert candidate.as_heard
    is_plausible = is_ordinary(candidate.heard) or sum(candidate.as_heard.log_probabilities) >= _PLAUSIBLE_LOGPROB
    if not is_plausible or is_respelling(candidate.heard, candidate.term):
        return _HAND_WRITTEN_CONFIDENCE
    features = candidate.features
    by_text = logit(candidate.confidence) + (math.inf if calibration.weights else _HAND_WRITTEN_LOGIT)
    by_likelihood = likelihood_gain(candidate) + _PER_NGRAM_NAT * max(0, features["fit_gain"])
    nearby = _REPAIRED_NEARBY_NATS * features["same_edit_nearby"]
    return min(_HAND_WRITTEN_CONFIDENCE, float(expit(min(by_text, by_likelihood) + nearby)))


def _with_ties_suggested(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Where two are about as likely, neither is applied and both are shown."""
    tied_with: dict[Candidate, Candidate] = {}
    for ours, other in permutations(candidates, 2):
        if ours.action == "apply" and _is_close_rival(other, ours):
            tied_with |= {ours: other} | ({other: ours} if other.action == "keep" else {})
        named = (ours.changed, ours.objection.rival) if ours.action == "suggest" and ours.objection else None
        if named == (other.changed, other.term) and other.action == "keep" and other.confidence:
            tied_with[other] = ours
    return [
        replace(c, action="suggest", reason=f"{tied_with[c].term} is about as likely") if c in tied_with else c
        for c in candidates
    ]


def _is_close_rival(other: Candidate, ours: Candidate) -> bool:
    if not other.overlaps(ours) or other.agrees_with(ours):
        return False
    if ours.by_hand or other.by_hand:
        are_twins = other.by_hand and ours.by_hand and ours.heard == other.heard and other.action != "keep"
        return are_twins and likelihood_gain(ours) - likelihood_gain(other) < Thresholds.clear_lead
    is_close = logit(ours.confidence) - logit(other.confidence) < Thresholds.clear_lead
    is_contending = other.features["posterior"] > _LEAST_RIVAL_SHARE * ours.features["posterior"]
    return bool(is_close and is_contending and other.confidence >= Thresholds.suggest)
