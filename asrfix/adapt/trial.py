"""Trying a profile on records that it has not seen, and choosing its threshold."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import NamedTuple

from tqdm import tqdm

from asrfix.adapt.records import Record
from asrfix.correct.calls import correct_calls
from asrfix.correct.corrector import Corrector
from asrfix.metrics.score import is_right, term_counts
from asrfix.text.edits import Result
from asrfix.text.kana import spoken_part
from asrfix.text.pieces import pieces_of
from asrfix.training.planting import with_planted_errors

_MISSES_PER_WRONG_EDIT, _CHANCE_DEVIATIONS = 5, 1.64
_PLANTED_RATE = 0.4
_THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.98)
# A threshold moves only on good evidence, and then with more fear of a wrong edit.
_LEAST_EDITS, _LEAST_GAIN, _THRESHOLD_MISSES_PER_WRONG_EDIT = 50, 5, 10


class Figures(NamedTuple):
    term_errors: int
    fixed: int
    terms_written: int
    wrong_terms: int
    right_lines: int
    right_lines_changed: int

    @property
    def worth(self) -> int:
        return self.fixed - _MISSES_PER_WRONG_EDIT * (self.wrong_terms + self.right_lines_changed)


@dataclass(frozen=True)
class Trial:
    """The figures of each line, without the profile and with it."""

    before: Sequence[Figures]
    after: Sequence[Figures]

    @property
    def totals(self) -> list[Figures]:
        return [Figures._make(map(sum, zip(*lines, strict=True))) for lines in (self.before, self.after)]

    @property
    def is_worse(self) -> bool:
        """It loses, and either fixes no more, or loses by more than chance would."""
        gains = [after.worth - before.worth for before, after in zip(self.before, self.after, strict=True)]
        before, after = self.totals
        return sum(gains) < (-_CHANCE_DEVIATIONS * math.hypot(*gains) if after.fixed > before.fixed else 0)


def with_errors(records: Sequence[Record]) -> list[Record]:
    """Each record twice: as it is, and with planted errors."""
    draw, lines = random.Random(0), [tuple(p.text for line in each.lines for p in pieces_of(line)) for each in records]
    planted = (Record(own, (), tuple(with_planted_errors(line, _PLANTED_RATE, draw) for line in own)) for own in lines)
    return [*(Record(own, (), own) for own in lines), *(each for each in planted if each.heard != each.lines)]


def _corrected(records: Sequence[Record], corrector: Corrector, title: str) -> list[tuple[str, Result]]:
    calls = correct_calls(((record.heard, ()) for record in records), corrector)
    progress = tqdm(calls, title, len(records), unit="record", disable=None if records else True)
    return [
        pair
        for record, results in zip(records, progress, strict=True)
        for pair in zip(record.lines, results, strict=True)
    ]


def tried(records: Sequence[Record], before: Corrector, after: Corrector) -> Trial:
    def figures(said: str, result: Result) -> Figures:
        if spoken_part(said) == spoken_part(result.original):
            return Figures(0, 0, 0, 0, 1, bool(result.applied))
        counts = term_counts(said, result.original, result.text, after.lexicon.term_matcher)
        errors, left, written, right = (each.total() for each in counts)
        return Figures(errors, errors - left, written, written - right, 0, 0)

    runs = (_corrected(records, before, "Before"), _corrected(records, after, "After"))
    return Trial(*(list(starmap(figures, lines)) for lines in runs))


def threshold_from(records: Sequence[Record], corrector: Corrector) -> float | None:
    """None where the pairs show no better one than that in force."""
    lines = _corrected(records, corrector.with_threshold(_THRESHOLDS[0]), "Choosing a threshold")
    edits = [(e.confidence, is_right(e, said, result.original)) for said, result in lines for e in result.applied]

    def worth(threshold: float) -> int:
        return sum(1 if right else -_THRESHOLD_MISSES_PER_WRONG_EDIT for sure, right in edits if sure >= threshold)

    best = max(_THRESHOLDS, key=lambda threshold: (worth(threshold), -abs(threshold - corrector.threshold)))
    return best if len(edits) >= _LEAST_EDITS and worth(best) >= worth(corrector.threshold) + _LEAST_GAIN else None
