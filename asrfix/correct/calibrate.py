"""Fitting the decision to a language model, and choosing the threshold that keeps harm within its limits."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from asrfix.correct import weighing
from asrfix.correct.calibration import Calibration
from asrfix.correct.decision import DEFAULT_TOP_K, Policy, decide
from asrfix.correct.examples import Example
from asrfix.correct.lessons import lessons_from
from asrfix.correct.lm import MaskedLM
from asrfix.correct.textfit import Rehearsal, cross_fit, fit_context, fit_screen
from asrfix.correct.trees import Shape, Trees, chance, odds
from asrfix.correct.weighing import Contender, contenders_of, lm_evidence, weigh, worth_weighing

log = logging.getLogger(__name__)

_DIRECTIONS = {"likelihood_gain": 1, "heard_likelihood": -1, "heard_per_token": -1, "heard_first_rank": 1}
_DIRECTIONS |= {
    "heard_worst_rank": 1,
    "term_likelihood": 1,
    "term_first": 1,
    "is_word": -1,
    "sentence_terms": 1,
    "heard_zipf": -1,
}
_LIKELIHOOD = Shape(weighing.NAMES, rounds=150, leaves=5, learning_rate=0.08, directions=_DIRECTIONS)
_THRESHOLDS = [n / 100 for n in range(60, 100)]
_MOST_HEARD_LINES = 1800  # for the language model, which takes most of the time
_LINES_PER_STEP = 64


@dataclass(frozen=True)
class Limits:
    """On held-out examples, as shares of lines and of edits."""

    clinical_lines_changed: float = 0.005
    everyday_lines_changed: float = 0.002
    precision: float = 0.93

    def are_met(self, figures: dict[str, float]) -> bool:
        return (
            figures["clinical_lines_changed"] <= self.clinical_lines_changed
            and figures["everyday_lines_changed"] <= self.everyday_lines_changed
            and figures["precision"] >= self.precision
        )


@dataclass(eq=False)
class _Trial:
    rehearsal: Rehearsal
    contenders: list[Contender]


def calibrate(lm: MaskedLM, examples: Sequence[Example], limits: Limits = Limits()) -> Calibration:
    progress = tqdm(lessons_from(examples), "Calibrating 1/3, finding candidates", len(examples), mininterval=1)
    lessons = [lesson for group in progress for lesson in group]
    log.info("Calibrating 2/3, fitting the trees.")
    screen, rehearsals = fit_screen(lessons)
    context = fit_context(rehearsals)
    trials = _weighed_trials(rehearsals, lm)
    likelihood, confidences = _fit_likelihood(trials)
    for threshold in _THRESHOLDS:
        figures = _figures(trials, confidences, threshold)
        if limits.are_met(figures):
            break
    return Calibration(lm.name, screen, context, likelihood, threshold, limits.are_met(figures), figures)


def _weighed_trials(rehearsals: Sequence[Rehearsal], lm: MaskedLM) -> list[_Trial]:
    """All right text, since harm is rare, and a sample of the heard lines in which the user's own come first."""
    heard = [r for r in rehearsals if r.lesson.kind == "heard"]
    random.Random(0).shuffle(heard)
    heard.sort(key=lambda rehearsal: not rehearsal.lesson.is_own)
    chosen = [*(r for r in rehearsals if r.lesson.kind in ("clinical", "everyday")), *heard[:_MOST_HEARD_LINES]]
    trials = [_Trial(r, contenders_of(r.setting, r.probabilities)) for r in chosen]
    live = [contender for trial in trials for contender in worth_weighing(trial.contenders)]
    for at in tqdm(range(0, len(live), _LINES_PER_STEP), "Calibrating 3/3, asking the language model", mininterval=1):
        weigh(live[at : at + _LINES_PER_STEP], lm, DEFAULT_TOP_K)
    return trials


def _fit_likelihood(trials: Sequence[_Trial]) -> tuple[Trees, dict[Contender, float]]:
    pairs = [(trial.rehearsal, c) for trial in trials for c in trial.contenders if c.as_term]
    contenders = [contender for _, contender in pairs]
    labels = np.array([rehearsal.line.labels[c.hopeful.row] for rehearsal, c in pairs], np.float32)
    folds = np.array([rehearsal.lesson.fold for rehearsal, _ in pairs])
    start = odds(np.array([contender.probability for contender in contenders])).astype(np.float32)
    trees, shift = cross_fit(_LIKELIHOOD, lm_evidence(contenders), labels, np.ones(len(pairs)), folds, start)
    return trees, dict(zip(contenders, chance(start + shift).tolist(), strict=True))


def _figures(trials: Sequence[_Trial], confidences: dict[Contender, float], threshold: float) -> dict[str, float]:
    tally: Counter[str] = Counter()
    policy = Policy(threshold, DEFAULT_TOP_K)
    for trial in trials:
        kind, own = trial.rehearsal.lesson.kind, [confidences.get(c, c.probability) for c in trial.contenders]
        tally[f"{kind} lines"] += 1
        if any(contender.as_heard for contender in trial.contenders):
            verdicts = decide(trial.rehearsal.setting, trial.contenders, own, policy)
            labels = [trial.rehearsal.line.labels[v.hopeful.row] for v in verdicts if v.action == "apply"]
            tally.update(
                {f"{kind} changed": bool(labels), f"{kind} edits": len(labels), f"{kind} wrong": labels.count(False)}
            )
    return {
        "clinical_lines_changed": tally["clinical changed"] / max(1, tally["clinical lines"]),
        "everyday_lines_changed": tally["everyday changed"] / max(1, tally["everyday lines"]),
        "precision": 1 - tally["heard wrong"] / tally["heard edits"] if tally["heard edits"] else 0.0,
        "edits": tally["heard edits"],
    }
