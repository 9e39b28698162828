"""Boosted trees, kept as LightGBM's own text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import lightgbm
import numpy as np
from numpy.typing import NDArray

from asrfix.correct.evidence import Table


def odds(probability: NDArray[np.floating] | float) -> NDArray[np.float64]:
    """Log-odds."""
    bounded = np.clip(probability, 1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


def chance(log_odds: NDArray[np.floating] | float) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-np.clip(log_odds, -30, 30)))


@dataclass(frozen=True)
class Shape:
    names: Sequence[str]
    rounds: int
    leaves: int
    learning_rate: float
    # +1 or -1 for evidence that can only speak for, or against, an edit. It keeps the trees sane on unfamiliar text.
    directions: Mapping[str, int]


class Trees:
    def __init__(self, text: str) -> None:
        self.text = text
        self._booster = lightgbm.Booster(model_str=text)

    @classmethod
    def fit(
        cls, shape: Shape, rows: Table, labels: NDArray[np.bool_], weights: Table, start: Table | None = None
    ) -> "Trees":
        """With `start`, the trees learn what to add to those log-odds."""
        settings = {
            "objective": "binary",
            "num_leaves": shape.leaves,
            "learning_rate": shape.learning_rate,
            "monotone_constraints": [shape.directions.get(name, 0) for name in shape.names],
            "min_data_in_leaf": 30,
            "lambda_l2": 5,
            "feature_fraction": 0.5,
            "max_bin": 63,
            "deterministic": True,
            "force_row_wise": True,
            "num_threads": 1,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(rows, labels, weight=weights, init_score=start, feature_name=list(shape.names))
        return cls(lightgbm.train(settings, data, shape.rounds).model_to_string())

    @property
    def names(self) -> list[str]:
        return self._booster.feature_name()

    def log_odds(self, rows: Table) -> NDArray[np.float64]:
        return self._booster.predict(rows, raw_score=True, num_threads=1) if len(rows) else np.empty(0)
