"""Apply, suggest or keep."""

from collections.abc import Sequence
from dataclasses import dataclass

from asrfix.correct.context import Setting
from asrfix.correct.scan import Hopeful, without_overlaps, worth
from asrfix.correct.trees import chance, odds
from asrfix.correct.weighing import Contender
from asrfix.text.edits import Action
from asrfix.text.vocabulary import is_ordinary

DEFAULT_TOP_K = 10
_LEAST_SUGGESTED = 0.3
_CLEAR_LEAD = 1.0  # in log-odds
_HAND_WRITTEN_CONFIDENCE = 0.99
_PLAUSIBLE_LOG_LIKELIHOOD = -9.0
_SETTLED_LOG_ODDS = 1.5  # for the same edit as one applied just before
# In nats. A general model pays this much for a term's rare kanji. Past it, a real word is the likelier reading.
_RARE_SPELLING_ALLOWANCE = 6.0


@dataclass(frozen=True)
class Policy:
    threshold: float
    top_k: int
    only_suggests_because: str = ""
    text_threshold: float = 0.0  # where the audio lowers the threshold, for a confidence that it had no part in


@dataclass(eq=False)
class Verdict:
    hopeful: Hopeful
    action: Action
    confidence: float
    reason: str
    contender: Contender | None = None


def decide(
    setting: Setting, contenders: Sequence[Contender], confidences: Sequence[float], policy: Policy
) -> list[Verdict]:
    """A verdict for each dictionary entry that matched, and for each candidate by sound that was weighed."""
    verdicts = [_alone(c, confidence, policy) for c, confidence in zip(contenders, confidences, strict=True)]
    for verdict in [verdict for verdict in verdicts if verdict.action == "apply"]:
        if rival := next((other for other in verdicts if _is_close_rival(other, verdict)), None):
            verdict.action, verdict.reason = "suggest", f"{rival.hopeful.candidate.term} is about as likely"
            if rival.action == "keep":
                rival.action, rival.reason = "suggest", f"{verdict.hopeful.candidate.term} is about as likely"
    chosen = without_overlaps(
        [verdict for verdict in verdicts if verdict.action == "apply"],
        lambda verdict: verdict.hopeful.candidate,
        lambda verdict: worth(verdict.hopeful.candidate, verdict.confidence),
    )
    for verdict in verdicts:
        winner = next((won for won in chosen if won.hopeful.candidate.overlaps(verdict.hopeful.candidate)), verdict)
        if winner is not verdict and verdict.action != "keep":
            verdict.action, verdict.reason = "keep", f"it overlaps {winner.hopeful.candidate.term}, which won"
    setting.scan.settled = {(verdict.hopeful.candidate.heard, verdict.hopeful.candidate.term) for verdict in chosen}
    if policy.only_suggests_because:
        for verdict in chosen:
            verdict.action, verdict.reason = "suggest", policy.only_suggests_because
    barred = [Verdict(h, "keep", 0.0, h.objection.reason) for h in setting.scan.hopefuls if h.is_barred and h.objection]
    return [v for v in verdicts + barred if v.action != "keep" or v.hopeful.candidate.entry or _was_weighed(v)]


def _was_weighed(verdict: Verdict) -> bool:
    return verdict.contender is not None and verdict.contender.as_heard is not None


def _alone(contender: Contender, confidence: float, policy: Policy) -> Verdict:
    """The verdict if no other candidate were there."""
    hopeful, candidate = contender.hopeful, contender.hopeful.candidate

    def verdict(action: Action, reason: str) -> Verdict:
        return Verdict(hopeful, action, confidence, reason, contender)

    if contender.as_heard is None:
        return verdict(
            "keep", "it is unlikely here" if confidence < _LEAST_SUGGESTED else "another candidate is better"
        )
    if contender.as_heard.is_within(policy.top_k):
        confidence = 0.0
        return verdict("keep", f"vetoed: {candidate.heard} is in the language model's top {policy.top_k}")
    if any(candidate.heard in scan.names for scan in (contender.setting.scan, *contender.setting.neighbours)):
        confidence = 0.0
        return verdict("keep", f"{candidate.heard} is a person's name nearby")
    settled = _SETTLED_LOG_ODDS * any(
        (candidate.heard, candidate.term) in scan.settled for scan in contender.setting.before
    )
    confidence = float(chance(odds(confidence) + settled))
    if contender.as_term and contender.likelihood_gain < -_RARE_SPELLING_ALLOWANCE and is_ordinary(candidate.heard):
        confidence = min(confidence, _LEAST_SUGGESTED)
    threshold = policy.threshold
    if candidate.by_hand:
        if confidence < threshold:
            threshold = max(threshold, policy.text_threshold)
        confidence = _hand_written_confidence(contender, confidence, settled)
    if confidence < min(_LEAST_SUGGESTED, policy.threshold):
        likelier = contender.as_term is not None and contender.likelihood_gain < 0
        return verdict("keep", f"{candidate.heard} is the likelier reading here" if likelier else "it is unlikely here")
    if hopeful.objection:
        return verdict("suggest", hopeful.objection.reason)
    if confidence < threshold:
        return verdict("suggest", f"below the threshold of {threshold:.2f}")
    kind = "a hand-written entry" if candidate.by_hand else "a mined entry" if candidate.entry else "the sound"
    return verdict("apply", f"{kind} and the context agree")


def _hand_written_confidence(contender: Contender, fitted: float, settled: float) -> float:
    """The user's word is taken for a non-word. An ordinary word has to lose the likelihood comparison."""
    assert contender.as_heard
    candidate = contender.hopeful.candidate
    if not is_ordinary(candidate.heard) and sum(contender.as_heard.log_probabilities) < _PLAUSIBLE_LOG_LIKELIHOOD:
        return max(fitted, _HAND_WRITTEN_CONFIDENCE)
    by_likelihood = float(chance(contender.likelihood_gain + settled))
    return min(_HAND_WRITTEN_CONFIDENCE, max(fitted, by_likelihood))


def _is_close_rival(other: Verdict, verdict: Verdict) -> bool:
    theirs, ours = other.hopeful.candidate, verdict.hopeful.candidate
    if not theirs.overlaps(ours) or theirs.agrees_with(ours) or other.confidence < _LEAST_SUGGESTED:
        return False
    if ours.by_hand or theirs.by_hand:
        if not (ours.by_hand and theirs.by_hand and ours.heard == theirs.heard):
            return False
        assert other.contender and verdict.contender
        return verdict.contender.likelihood_gain - other.contender.likelihood_gain < _CLEAR_LEAD
    return bool(odds(verdict.confidence) - odds(other.confidence) < _CLEAR_LEAD)
