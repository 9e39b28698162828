"""Fitting the trees that turn a candidate's features into a confidence. Only this needs LightGBM."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray

from asrfix.models.trees import LEAF, Trees


@dataclass(frozen=True)
class Shape:
    rounds: int
    leaves: int
    learning_rate: float
    # +1 or -1 for a feature that can only speak for, or against, an edit. It keeps the trees sane on unfamiliar text.
    directions: Mapping[str, int]


def fit_trees(
    shape: Shape, names: Sequence[str], table: NDArray, labels: NDArray, weights: NDArray, start: NDArray | None = None
) -> Trees:
    """With `start`, the trees learn what to add to those logits."""
    settings = {
        "objective": "binary",
        "num_leaves": shape.leaves,
        "learning_rate": shape.learning_rate,
        "monotone_constraints": [shape.directions.get(name, 0) for name in names],
        "min_data_in_leaf": 30,
        "lambda_l2": 10,
        "feature_fraction": 0.3,
        "bagging_fraction": 0.7,
        "bagging_freq": 1,
        "max_bin": 127,
        "use_missing": False,
        "deterministic": True,
        "force_row_wise": True,
        "verbosity": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(table, labels, weight=weights, init_score=start), shape.rounds)
    nodes: list[list[Any]] = []

    def add(node: dict[str, Any]) -> int:
        at = len(nodes)
        nodes.append([node.get("split_feature", LEAF), node.get("threshold", node.get("leaf_value")), 0])
        if "split_feature" in node:
            add(node["left_child"])
            nodes[at][2] = add(node["right_child"])
        return at

    roots = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
    feature, value, above = zip(*nodes, strict=True)
    return Trees(
        list(names), np.array(roots, np.int32), np.array(feature, np.int32), np.array(value), np.array(above, np.int32)
    )
