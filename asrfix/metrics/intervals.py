"""Rates with 95% intervals. The lines of one call rise and fall together, so a call counts for less than its lines."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_Z = 1.96

Counts = tuple[int, int]  # so many, of so many


@dataclass(frozen=True)
class Rate:
    """In percent, or None where there was nothing to count."""

    count: int
    total: int
    rate: float | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.rate is None:
            return "none to count"
        return f"{self.rate:.1f}% ({self.low:.1f} to {self.high:.1f}), {self.count:,} of {self.total:,}"


def _residuals(calls: Iterable[Counts]) -> tuple[int, int, NDArray[np.float64]]:
    counts, totals = np.array(list(calls), float).reshape(-1, 2).T
    total = max(1, totals.sum())
    return int(counts.sum()), int(totals.sum()), (counts - counts.sum() / total * totals) / total


def rate_of(calls: Iterable[Counts]) -> Rate:
    """Wilson's interval, for as many independent cases as would vary as much as these calls do."""
    count, total, residuals = _residuals(calls)
    if not total:
        return Rate(count, total)
    share, variance = min(1, max(0, count / total)), float(residuals @ residuals)
    cases = min(total, share * (1 - share) / variance) if variance and 0 < share < 1 else total
    half = _Z * math.sqrt(share * (1 - share) / cases + (_Z / cases / 2) ** 2)
    low, high = (100 * (share + _Z**2 / cases / 2 + side * half) / (1 + _Z**2 / cases) for side in (-1, 1))
    rate = 100 * count / total
    return Rate(count, total, round(rate, 2), round(max(0, low) if rate >= 0 else rate, 2), round(max(high, rate), 2))


def difference(first: Iterable[Counts], second: Iterable[Counts]) -> tuple[float, float] | None:
    """By how many points the first is higher on the same calls, give or take how many."""
    (count, total, residuals), (other_count, other_total, others) = _residuals(first), _residuals(second)
    if not (total and other_total):
        return None
    spread = _Z * float(np.linalg.norm(residuals - others))
    return round(100 * (count / total - other_count / other_total), 2), round(100 * spread, 2)
