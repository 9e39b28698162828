"""Boosted trees, run without the library that fitted them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray

Features = Mapping[str, float]
LEAF = -1


def table_of(rows: Sequence[Features], names: Sequence[str]) -> NDArray[np.float32]:
    return np.array([[row[name] for name in names] for row in rows], np.float32).reshape(len(rows), len(names))


@dataclass(frozen=True)
class Trees:
    names: Sequence[str]  # of the features
    roots: NDArray[np.int32]
    feature: NDArray[np.int32]  # of each node, or LEAF
    value: NDArray[np.float64]  # a leaf's logit, or the greatest value of the feature that goes to the next node
    above: NDArray[np.int32]  # where greater values go

    @classmethod
    def load(cls, path: Path) -> "Trees":
        with np.load(path) as arrays:
            return cls(**{**arrays, "names": arrays["names"].tolist()})

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))

    def logits(self, rows: Sequence[Features]) -> NDArray[np.float64]:
        return _summed(table_of(rows, self.names), self.roots, self.feature, self.value, self.above)


@numba.njit(cache=True, nogil=True)
def _summed(table: NDArray, roots: NDArray, feature: NDArray, value: NDArray, above: NDArray) -> NDArray[np.float64]:
    sums = np.zeros(len(table))
    for root in roots:
        for row in range(len(table)):
            node = root
            while feature[node] != LEAF:
                node = node + 1 if table[row, feature[node]] <= value[node] else above[node]
            sums[row] += value[node]
    return sums
