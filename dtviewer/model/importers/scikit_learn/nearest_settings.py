"""The settings that grow the model nearest to a scikit-learn estimator."""

import math
from collections.abc import Mapping
from numbers import Integral
from typing import Any

from dtviewer.model.importers.boosted_models import clip_settings
from dtviewer.model.importers.scikit_learn.object_view import ObjectView
from dtviewer.model.settings import SETTINGS

CART_SETTINGS: Mapping[str, str] = {"algorithm": "cart", "pruning": "none", "selection": "raw"}


def read_tree_settings(estimator: ObjectView) -> dict[str, Any]:
    """Return the settings of the fitted decision tree `estimator`. None means no limit."""
    nodes = estimator.get_object("tree_")["nodes"]
    row_count = int(nodes["n_node_samples"][0])
    min_leaf = _to_row_count(estimator["min_samples_leaf"], row_count)
    max_leaves = estimator["max_leaf_nodes"]
    if estimator.get("ccp_alpha") or estimator.get("min_impurity_decrease"):
        max_leaves = (len(nodes) + 1) // 2  # ours are on other scales, so the size that they gave stands for them
    criterion = "variance"
    if "classes_" in estimator.attributes:
        criterion = "gini" if estimator["criterion"] == "gini" else "gain"
    return {
        **CART_SETTINGS,
        "criterion": criterion,
        "max_depth": estimator["max_depth"],
        "max_leaves": max_leaves,
        "min_leaf": min_leaf,
        "min_split": max(_to_row_count(estimator["min_samples_split"], row_count), 2 * min_leaf),
    }


def _to_row_count(size: float, row_count: int) -> int:
    """Return `size` as a number of rows. A float is a fraction of `row_count`."""
    return int(size) if isinstance(size, Integral) else math.ceil(size * row_count)


def normalise_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return `settings` without those that are None, and with each number within its setting's range."""
    choices = {name: value for name, value in settings.items() if SETTINGS[name].type is str and value is not None}
    numbers = {name: value for name, value in settings.items() if name not in choices and value is not None}
    return {**choices, **clip_settings(numbers)}
