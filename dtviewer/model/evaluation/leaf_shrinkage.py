"""Estimating how much of each leaf's training rate is selection bias, because its splits were the best of many."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.tree.tree import Tree

# The test statistic that the best split reaches on noise, and its increase for each category or class beyond two.
_NOISE_STATISTIC = 7.0
_NOISE_STATISTIC_PER_CATEGORY = 1.0
_NOISE_STATISTIC_PER_CLASS = 2.0
# A split of categories is not shrunk if noise reaches at most this fraction of its statistic. A threshold always is,
# because its position is fitted to the noise of the samples near it.
_CLEAR_SPLIT_NOISE_RATIO = 0.1


class LeafShrinkage(NamedTuple):
    """The effect of shrinking each split toward its parent. Arrays have shape (node_count,), and apply to leaves."""

    rate_shifts: Floats  # the shrunken rate or mean, minus the training one
    retained_fractions: Floats  # of the leaf's own variance
    inherited_variances: (
        Floats  # for regression: of one sample, from the ancestors; they make up the remaining fraction
    )


def compute_leaf_shrinkage(tree: Tree, classes: Ints | None, independent_weight: float) -> LeafShrinkage:
    """Shrink the effect of each split of `tree`: to nothing if noise could give it, and hardly at all if it is clear.

    `classes` has the class whose rate each node reports, or is None for regression. `independent_weight` is the
    training weight that carries the information of one independent sample.
    """
    parents = tree.nodes["parent"].astype(np.int64)
    node_rates = _NodeRates(tree, classes)
    retained_fractions = _compute_retained_effects(tree, node_rates.deviances, independent_weight)[parents]
    retained_fractions[0] = 1
    variances = node_rates.deviances / tree.nodes["weight"]
    inherited_variances = np.zeros(len(tree))
    for level in tree.nodes_by_depth[1:]:
        level_parents = parents[level]
        parent_variances = retained_fractions[level_parents] * variances[level_parents]
        parent_variances += inherited_variances[level_parents]
        inherited_variances[level] = (1 - retained_fractions[level]) * parent_variances

    # Leaves may report different classes, so each climbs its own path.
    rate_shifts = np.zeros(len(tree))
    leaves = np.flatnonzero(tree.is_leaf[1:]) + 1
    nodes = leaves
    while len(leaves):
        effects = node_rates.get_rates(nodes, leaves) - node_rates.get_rates(parents[nodes], leaves)
        rate_shifts[leaves] -= (1 - retained_fractions[nodes]) * effects
        is_below_root = parents[nodes] > 0
        leaves = leaves[is_below_root]
        nodes = parents[nodes[is_below_root]]
    return LeafShrinkage(rate_shifts, retained_fractions, inherited_variances)


def _compute_retained_effects(tree: Tree, deviances: Floats, independent_weight: float) -> Floats:
    """Return the fraction of each split's effect that is not attributed to selection, shape (node_count,)."""
    child_deviances = np.bincount(tree.nodes["parent"][1:], deviances[1:], len(tree))
    sample_counts = tree.nodes["weight"] / independent_weight
    label_counts = [0 if column.is_ordered else len(column.labels) for column in tree.attributes]
    category_counts = np.array(label_counts)[tree.split_attributes]
    extra_category_counts = (np.minimum(category_counts, sample_counts) - 2).clip(0)
    noise_statistics = _NOISE_STATISTIC + _NOISE_STATISTIC_PER_CATEGORY * extra_category_counts
    if tree.is_regression:  # an F statistic
        dispersions = child_deviances / (sample_counts - 2).clip(1)
    else:  # a G statistic
        dispersions = np.full(len(tree), independent_weight)
        extra_class_counts = (np.diff(tree.adjusted_class_fractions[0]) - 2).clip(0)
        noise_statistics += _NOISE_STATISTIC_PER_CLASS * extra_class_counts
    noise_decreases = noise_statistics * dispersions
    decreases = deviances - child_deviances
    noise_ratios = np.divide(noise_decreases, decreases, out=np.ones(len(tree)), where=decreases > noise_decreases)
    clear_ratios = np.where(category_counts > 0, _CLEAR_SPLIT_NOISE_RATIO, 0.0)
    return np.asarray((1 - noise_ratios) / (1 - clear_ratios)).clip(max=1)


class _NodeRates:
    """Looks up the training mean of any node, or its rate of the class that a leaf reports. Costs are left out.

    `deviances` has each node's sum of squared errors, or -2 times its log-likelihood, shape (node_count,).
    """

    def __init__(self, tree: Tree, classes: Ints | None) -> None:
        self._tree = tree
        self._classes = classes
        if classes is None:
            self.deviances = tree.squared_errors
            return
        offsets, codes, adjusted_fractions = tree.adjusted_class_fractions
        nodes = np.repeat(np.arange(len(tree)), np.diff(offsets))
        rates = adjusted_fractions * (tree.nodes["adjusted_weight"] / tree.nodes["weight"])[nodes]
        if len(tree.costs):
            rates /= tree.costs[codes]
        log_rates = np.log(rates, out=np.zeros(len(rates)), where=rates > 0)
        self.deviances = -2 * tree.nodes["weight"] * np.bincount(nodes, rates * log_rates, len(tree))
        keys = nodes * len(tree.target.labels) + codes
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._rates = rates[order]

    def get_rates(self, nodes: Ints, leaves: Ints) -> Floats:
        """Return the mean of each of `nodes`, or its rate of the class of the corresponding one of `leaves`."""
        if self._classes is None:
            return self._tree.predictions[nodes]
        keys = nodes * len(self._tree.target.labels) + self._classes[leaves]
        indices = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[indices] == keys, self._rates[indices], 0.0)
