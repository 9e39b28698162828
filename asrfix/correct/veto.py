"""Asking the masked language model about the few candidates that could become edits."""

import dataclasses
from collections.abc import Sequence

from asrfix.correct.calibration import Calibration
from asrfix.correct.candidate import Candidate, without_overlaps, worth
from asrfix.correct.context import Context
from asrfix.correct.options import Thresholds
from asrfix.models.masked_lm import MaskedLM, SpanScore

_LIKELY = 0.85


def with_span_scores(
    contexts: Sequence[Context],
    fields: Sequence[Sequence[Candidate]],
    lm: MaskedLM,
    calibration: Calibration,
    top_k: int,
) -> list[list[Candidate]]:
    """Each context's candidates, with the model's view of those that have a chance. All go in one batch."""
    live = [(c, context) for context, field in zip(contexts, fields, strict=True) for c in _live(field, calibration)]
    compared = [(c, context) for c, context in live if _needs_likelihoods(c)]
    only_vetoed = [(c, context) for c, context in live if not _needs_likelihoods(c)]

    def ask(cases: list[tuple[Candidate, Context]], side: str, until: int | None) -> dict[Candidate, SpanScore]:
        slots = [context.slot(candidate, getattr(candidate, side)) for candidate, context in cases]
        return dict(zip((candidate for candidate, _ in cases), lm.judge(slots, until_outside=until), strict=True))

    as_heard = ask(only_vetoed, "heard", top_k) | ask(compared, "heard", None)
    as_term = ask([(c, context) for c, context in compared if not as_heard[c].is_within(top_k)], "term", None)
    return [
        [dataclasses.replace(c, as_heard=as_heard[c], as_term=as_term.get(c)) if c in as_heard else c for c in field]
        for field in fields
    ]


def _live(field: Sequence[Candidate], calibration: Calibration) -> list[Candidate]:
    """Those that may be written and have a chance, less each that a better one makes needless."""

    def has_a_chance(candidate: Candidate) -> bool:
        may_rise = not candidate.objection and calibration.may_raise(candidate)
        return candidate.by_hand or candidate.confidence >= (Thresholds.homophone if may_rise else Thresholds.suggest)

    live = [
        candidate for candidate in field if candidate.is_offered and not candidate.is_barred and has_a_chance(candidate)
    ]
    best = without_overlaps((candidate for candidate in live if not candidate.objection), worth)
    return [c for c in live if c.by_hand or c in best or not any(_supersedes(other, c) for other in best)]


def _supersedes(better: Candidate, worse: Candidate) -> bool:
    if not better.overlaps(worse) or better.by_hand:
        return False
    if better.agrees_with(worse):
        return better.confidence > min(_LIKELY, worse.confidence)
    return better.confidence > _LIKELY and worse.confidence < 0.5


def _needs_likelihoods(candidate: Candidate) -> bool:
    """They cost several rows of the model, and tell something only of words that right text might hold."""
    if candidate.by_hand:
        return True
    is_sure = candidate.confidence >= Thresholds.sure and candidate.features["sure_errors_here"]
    return bool(candidate.features["heard_is_made_of_words"]) and not (is_sure or candidate.objection)
