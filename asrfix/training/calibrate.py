"""Measuring a language model: how far it may shift a confidence, and the threshold that is safe with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from tqdm import tqdm

from asrfix.correct.calibration import Calibration
from asrfix.correct.candidate import Candidate
from asrfix.correct.context import contexts_of
from asrfix.correct.decision import decide
from asrfix.correct.features.masked_lm import likelihood_features
from asrfix.correct.guards import guarded
from asrfix.correct.options import DEFAULT_TOP_K, Options
from asrfix.correct.propose.knowledge import shipped_knowledge
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.scorer import scored, shipped_weights
from asrfix.correct.veto import with_span_scores
from asrfix.dictionary.lexicon import load_lexicon
from asrfix.models.masked_lm import MaskedLM
from asrfix.models.trees import table_of
from asrfix.training.alignment import rightness
from asrfix.training.examples import Example
from asrfix.training.out_of_fold import FOLDS, OutOfFold, out_of_fold

_THRESHOLDS = [n / 100 for n in range(50, 100)]
_RIDGE = 3.0


@dataclass(frozen=True)
class Limits:
    """On held-out examples, as shares of lines and of edits."""

    clinical_lines_changed: float = 0.002
    rare_term_lines_changed: float = 0.008  # of lines that each hold a term that no list has
    everyday_lines_changed: float = 0.001
    precision: float = 0.95

    def are_met(self, figures: dict[str, float]) -> bool:
        harms = ("clinical_lines_changed", "rare_term_lines_changed", "everyday_lines_changed")
        return all(figures[name] <= getattr(self, name) for name in harms) and figures["precision"] >= self.precision


@dataclass(frozen=True)
class Trial:
    """One line, up to the decision."""

    example: Example
    candidates: Sequence[Candidate]
    is_right: dict[tuple[int, int, str], bool | None]

    def label(self, candidate: Candidate) -> bool | None:
        return self.is_right[candidate.start, candidate.end, candidate.term]


def held_out_folds(own: Sequence[Example] = ()) -> Iterator[OutOfFold]:
    """The examples that nothing was fitted on, and a user's."""
    for fold in map(out_of_fold, range(FOLDS)):
        yield replace(fold, examples=[e for e in fold.examples if e.is_held_out and e.kind != "planted"])
    if own:
        yield OutOfFold(load_lexicon(), shipped_knowledge(), list(own))


def calibrate(lm: MaskedLM, folds: Iterable[OutOfFold], limits: Limits = Limits()) -> Calibration:
    trials = [trial for fold in folds for trial in trials_of(fold, lm)]
    fitted = Calibration(lm.name, _fitted_weights(trials))
    for threshold in _THRESHOLDS:
        figures = figures_of(trials, replace(fitted, threshold=threshold))
        if limits.are_met(figures):
            break
    return replace(fitted, threshold=threshold, is_safe=limits.are_met(figures), held_out=figures)


def trials_of(fold: OutOfFold, lm: MaskedLM) -> Iterator[Trial]:
    proposer, as_if_measured = (
        Proposer(fold.lexicon, fold.knowledge, shipped_weights()),
        Calibration(weights={"gain": 0}),
    )
    for example in tqdm(fold.examples, "Calibrating", mininterval=5):
        contexts = contexts_of([proposer.propose(text) for text, _ in example.pairs])
        fields = [guarded(scored(context, fold.knowledge), context) for context in contexts]
        fields = with_span_scores(contexts, fields, lm, as_if_measured, DEFAULT_TOP_K)
        for field, pair in zip(fields, example.pairs, strict=True):
            labels = zip(field, rightness(field, *pair), strict=True)
            is_live = any(candidate.as_heard for candidate in field)
            yield Trial(example, field if is_live else (), {(c.start, c.end, c.term): label for c, label in labels})


def _fitted_weights(trials: Sequence[Trial]) -> dict[str, float]:
    """Logistic regression, on top of the confidence that the text gave."""
    cases = [(t, c) for t in trials for c in t.candidates if c.as_term and t.label(c) is not None]
    if not cases:
        return {}
    rows = [likelihood_features(candidate) for _, candidate in cases]
    names = list(rows[0])
    table = table_of(rows, names).astype(np.float64)
    table, scale = table / (table.std(0) + 1), table.std(0) + 1
    start = logit([candidate.confidence for _, candidate in cases])
    labels = np.array([trial.label(candidate) for trial, candidate in cases], np.float64)
    weights = np.array([trial.example.weight(candidate, bool(trial.label(candidate))) for trial, candidate in cases])

    def loss(fit: np.ndarray) -> tuple[float, np.ndarray]:
        logits = start + table @ fit
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + _RIDGE * fit @ fit
        return value, (weights * (expit(logits) - labels)) @ table + 2 * _RIDGE * fit

    fit = minimize(loss, np.zeros(len(names)), jac=True).x / scale
    return dict(zip(names, fit.round(4).tolist(), strict=True))


def figures_of(trials: Sequence[Trial], calibration: Calibration) -> dict[str, float]:
    tally: Counter[str] = Counter()
    for trial in trials:
        kind = {"right": "everyday" if trial.example.is_everyday else "clinical", "rare": "rare_term"}.get(
            trial.example.kind, "heard"
        )
        labels = [
            trial.label(c)
            for c in decide(trial.candidates, calibration, Options(), calibration.threshold)
            if c.action == "apply"
        ]
        tally.update(
            {
                kind: 1,
                f"{kind} changed": bool(labels),
                f"{kind} edits": len(labels),
                f"{kind} wrong": labels.count(False),
            }
        )
    kinds = ("clinical", "rare_term", "everyday")
    return {
        **{f"{kind}_lines_changed": tally[f"{kind} changed"] / max(1, tally[kind]) for kind in kinds},
        "precision": 1 - tally["heard wrong"] / tally["heard edits"] if tally["heard edits"] else 0.0,
        "edits": tally["heard edits"],
    }
