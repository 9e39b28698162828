"""Fitting the two stages that need no language model: the screen, and the weighing in context."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asrfix.correct import context, evidence
from asrfix.correct.context import Setting, context_evidence, settings_of
from asrfix.correct.evidence import Table
from asrfix.correct.lessons import FOLDS, Lesson, Line
from asrfix.correct.scan import screened
from asrfix.correct.trees import Shape, Trees, chance

_FOR = (
    "lead_over_everyday term_uses mined "
    "gain gain_after gain_follow gain_alone term_fit shared_chars phonemes starts_word ends_word "
    "promise longer errors_here surest_here errors_nearby terms_nearby written_nearby settled_nearby "
    "draft_gain draft_follow draft_fit pick_before pick_after sentence_terms"
)
_AGAINST = (
    "cost cost_per_phoneme cost_behind_best gain_behind_best heard_uses heard_fit is_word is_proper_noun "
    "heard_zipf usual_distance everyday_rival cut_word_chars rival rival_same_span rival_longer same_term"
)
_DIRECTIONS = dict.fromkeys(_FOR.split(), 1) | dict.fromkeys(_AGAINST.split(), -1)
SCREEN = Shape(evidence.NAMES, rounds=250, leaves=31, learning_rate=0.1, directions=_DIRECTIONS)
CONTEXT = Shape(context.NAMES, rounds=300, leaves=15, learning_rate=0.05, directions=_DIRECTIONS)
# Most raw candidates are hopeless. A sample of them, weighted up, teaches as much.
_HOPELESS_GAIN, _HOPELESS_SAMPLE = 0.0, 0.1


@dataclass(eq=False)
class Rehearsal:
    """A line as the corrector would meet it, scored by trees that never saw its topic."""

    lesson: Lesson
    line: Line
    setting: Setting
    evidence: Table
    probabilities: NDArray[np.float64]


def fit_screen(lessons: Sequence[Lesson]) -> tuple[Trees, list[Rehearsal]]:
    lines = [(lesson, line) for lesson in lessons for line in lesson.lines]
    rows = np.concatenate([line.evidence for _, line in lines])
    labels = np.array([label for _, line in lines for label in line.labels], np.float32)
    sizes = [len(line.labels) for _, line in lines]
    folds = np.repeat([lesson.fold for lesson, _ in lines], sizes)
    gain, cost = (rows[:, evidence.NAMES.index(name)] for name in ("gain", "cost"))
    hopeless = (gain - 8 * cost < _HOPELESS_GAIN) & (labels == 0)
    sampled = np.random.default_rng(0).random(len(rows)) < _HOPELESS_SAMPLE
    weights = np.repeat([lesson.weight for lesson, _ in lines], sizes) * np.where(
        hopeless, sampled / _HOPELESS_SAMPLE, 1
    )
    trees, held_out = cross_fit(SCREEN, rows, labels, weights, folds)

    promises = iter(np.split(chance(held_out), np.cumsum(sizes)))
    rehearsals = []
    for lesson in lessons:
        scans = [screened(x.sentence, x.found, x.evidence, next(promises), lesson.finder) for x in lesson.lines]
        for line, setting in zip(lesson.lines, settings_of(scans), strict=True):
            rows = context_evidence(setting, setting.scan.open, lesson.finder.usage)
            rehearsals.append(Rehearsal(lesson, line, setting, rows, np.empty(0)))
    return trees, rehearsals


def fit_context(rehearsals: Sequence[Rehearsal]) -> Trees:
    """Also fills in each rehearsal's probabilities."""
    rows = np.concatenate([r.evidence for r in rehearsals])
    labels = np.array([r.line.labels[h.row] for r in rehearsals for h in r.setting.scan.open], np.float32)
    sizes = [len(r.evidence) for r in rehearsals]
    folds = np.repeat([r.lesson.fold for r in rehearsals], sizes)
    trees, held_out = cross_fit(CONTEXT, rows, labels, np.repeat([r.lesson.weight for r in rehearsals], sizes), folds)
    for rehearsal, probabilities in zip(rehearsals, np.split(chance(held_out), np.cumsum(sizes)[:-1]), strict=True):
        rehearsal.probabilities = probabilities
    return trees


def cross_fit(
    shape: Shape, rows: Table, labels: Table, weights: NDArray, folds: NDArray[np.integer], start: Table | None = None
) -> tuple[Trees, NDArray[np.float64]]:
    """Trees fitted on all labelled rows, and each row's log-odds from trees fitted without its fold."""

    def fit(wanted: NDArray[np.bool_] | bool) -> Trees:
        use = wanted & (weights > 0) & ~np.isnan(labels)
        return Trees.fit(shape, rows[use], labels[use] > 0, weights[use], None if start is None else start[use])

    def score(fold: int) -> NDArray[np.float64]:
        return fit(folds != fold).log_odds(rows[folds == fold])

    held_out = np.zeros(len(rows))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        whole = pool.submit(fit, True)
        for fold, scores in enumerate(pool.map(score, range(FOLDS))):
            held_out[folds == fold] = scores
    return whole.result(), held_out
