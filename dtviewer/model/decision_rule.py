"""The rule that turns class probabilities into a predicted class."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.kernels.arrays import ClassFractions
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE

_PROBABILITY_TOLERANCE = 1e-9  # a probability that rounding error left this far below a threshold reaches it
_BATCH_CELL_COUNT = 1_000_000


class DecisionThreshold(NamedTuple):
    """The `probability` from which the class with the code `positive_class` is predicted."""

    positive_class: int
    probability: float

    @property
    def min_probability(self) -> float:
        """The least probability that reaches the threshold, allowing for rounding error."""
        return self.probability - _PROBABILITY_TOLERANCE

    def select_classes(self, positive_probabilities: Floats, negative_classes: Floats) -> Floats:
        """Return `positive_class` where `positive_probabilities` reach the threshold, and else `negative_classes`."""
        is_positive = positive_probabilities >= self.min_probability
        return np.where(is_positive, float(self.positive_class), negative_classes)


def select_classes(probabilities: Floats, costs: Floats, threshold: DecisionThreshold | None = None) -> Floats:
    """Return the predicted class code for each row of `probabilities`, shape (row_count, class_count).

    If `threshold` is None, it is the class with the lowest expected cost, and the first wins a tie. `costs` are by
    class, and empty if all are equal.
    """
    if threshold:
        negative_classes = select_negative_classes(probabilities, costs, threshold.positive_class)
        return threshold.select_classes(probabilities[:, threshold.positive_class], negative_classes)
    weighted_probabilities = probabilities * costs if len(costs) else probabilities
    is_best = weighted_probabilities >= weighted_probabilities.max(axis=1, keepdims=True) - WEIGHT_TOLERANCE
    return np.asarray(is_best.argmax(axis=1), np.float64)


def select_negative_classes(probabilities: Floats, costs: Floats, positive_class: int) -> Floats:
    """Return the class other than `positive_class` with the lowest expected cost, for each row of `probabilities`."""
    if probabilities.shape[1] == 2:
        return np.full(len(probabilities), 1.0 - positive_class)
    negative_probabilities = probabilities.copy()
    negative_probabilities[:, positive_class] = -1.0
    return select_classes(negative_probabilities, costs)


def select_node_classes(
    class_fractions: ClassFractions, class_count: int, costs: Floats, threshold: DecisionThreshold
) -> Floats:
    """Return the predicted class code of each node of the sparse `class_fractions`, which are expanded in batches."""
    offsets, codes, fractions = class_fractions
    batch_size = max(1, _BATCH_CELL_COUNT // class_count)
    batch_classes = []
    for start in range(0, len(offsets) - 1, batch_size):
        batch_offsets = offsets[start : start + batch_size + 1]
        entry_counts = np.diff(batch_offsets)
        entries = slice(batch_offsets[0], batch_offsets[-1])
        entry_nodes = np.repeat(np.arange(len(entry_counts)), entry_counts)
        probabilities = np.zeros((len(entry_counts), class_count))
        probabilities[entry_nodes, codes[entries]] = fractions[entries]
        batch_classes.append(select_classes(probabilities, costs, threshold))
    return np.concatenate(batch_classes)


def compute_implied_threshold(costs: Floats, positive_class: int) -> float:
    """Return the probability of `positive_class` at which the `costs` of two classes give equal expected costs."""
    return float(1 - costs[positive_class] / costs.sum())
