"""The leaves as segments of the table: the size of each, and its rate or mean with a confidence interval."""

from typing import NamedTuple, Self

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.evaluation.confidence_intervals import (
    Z_95,
    compute_implied_sample_size,
    compute_t_quantile,
    compute_wilson_interval,
)
from dtviewer.model.evaluation.leaf_shrinkage import LeafShrinkage, compute_leaf_shrinkage
from dtviewer.model.evaluation.node_counts import compute_class_fractions, has_node_weights, has_training_rows
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_RELATIVE_TOLERANCE = 1e-9
# Rounding to these decimals removes the error of summing fractional weights.
_SIZE_DECIMALS = 9
_RATE_DECIMALS = 12
_EMPTY_NODE_SIZE = 1e-300  # not 0, as sizes are divisors
_MIN_NONEMPTY_SIZE = 1e-200
_SKEW_CORRECTION = (2 * Z_95**2 + 1) / (6 * Z_95)  # Johnson's, as a fraction of the margin per unit of skewness


class Segments(NamedTuple):
    """Arrays with one element per leaf, the highest rate first."""

    nodes: Ints
    row_counts: Floats
    fractions: Floats
    rates: Floats  # of the positive class, or else of the leaf's predicted class; for regression, the mean
    lower_bounds: Floats
    upper_bounds: Floats
    lifts: Floats  # the rate over that of the whole table; NaN for a target that goes below zero

    def without_intervals(self) -> Self:
        """Return the segments with NaN for every bound."""
        no_bounds = np.full(len(self.nodes), np.nan)
        return self._replace(lower_bounds=no_bounds, upper_bounds=no_bounds)


class SegmentComparison(NamedTuple):
    """The segments of a test table, in their training order. A leaf that no test row reaches has a NaN rate."""

    training: Segments
    test: Segments

    @classmethod
    def from_segments(cls, training: Segments, test: Segments) -> "SegmentComparison":
        """Pair the segments, reordering `test` to match `training`."""
        indices = np.argsort(test.nodes)[np.argsort(np.argsort(training.nodes))]
        return cls(training, Segments._make(column[indices] for column in test))

    @property
    def has_shifted(self) -> Mask:
        """Whether each leaf's training and test intervals are disjoint."""
        separations = np.maximum(
            self.test.lower_bounds - self.training.upper_bounds, self.training.lower_bounds - self.test.upper_bounds
        )
        return np.asarray(separations > _RELATIVE_TOLERANCE * np.abs(self.training.rates))


class LabelledSamples(NamedTuple):
    """Samples with known targets. Every field but `values` has one element per sample."""

    values: Floats
    rows: Ints
    y_true: Floats  # a class that the training table lacks has the code -1
    weights: Floats
    group_ids: Ints

    @classmethod
    def from_dataset(cls, dataset: Dataset, weights: Floats) -> "LabelledSamples":
        """Return the samples of `dataset` whose row has a nonzero entry in `weights`, reweighted by it."""
        samples = np.flatnonzero(weights[dataset.samples.rows])
        rows = dataset.samples.rows[samples]
        sample_weights = dataset.samples.weights[samples] * weights[rows] / dataset.weights[rows]
        return cls(
            values=dataset.values,
            rows=rows,
            y_true=dataset.y[rows],
            weights=sample_weights,
            group_ids=dataset.group_representatives[samples],
        )


def compute_training_segments(model: FittedModel, progress: Progress) -> Segments:
    """Return the size and rate of each leaf of the displayed tree, on the rows and weights that trained it.

    The intervals allow for selection bias, except in a lesson, whose intervals are the textbook's. An imported tree
    is measured on its table if that has the target, and otherwise has the figures of its own nodes.
    """
    if model.model_import and model.training_context is None:
        segments = read_node_segments(model.tree, model.positive_class)
        if has_node_weights(model):
            return segments
        no_values = np.full(len(segments.nodes), np.nan)
        return segments._replace(row_counts=no_values, fractions=no_values, lifts=no_values)
    samples = LabelledSamples.from_dataset(model.training.dataset, model.training.weights)
    corrects_selection = has_training_rows(model) and not model.uses_lesson_presentation
    return compute_segments(model.tree, samples, model.positive_class, progress, corrects_selection=corrects_selection)


def read_node_segments(tree: Tree, positive_class: int | None) -> Segments:
    """Return the size, rate and lift of each leaf from the statistics of `tree` itself. They have no intervals."""
    sizes = tree.nodes["weight"].round(_SIZE_DECIMALS)
    if tree.is_regression:
        rates = tree.predictions
        has_lift = rates.min() >= 0 and rates.any()
        overall_rates = np.full(len(tree), rates[0] if has_lift else np.nan)
    else:
        classes = tree.predictions.astype(np.int64) if positive_class is None else np.full(len(tree), positive_class)
        rates = np.empty(len(tree))
        for code in np.unique(classes).tolist():
            rates[classes == code] = compute_class_fractions(tree, code)[classes == code]
        overall_rates = tree.get_class_weights(0)[classes] / tree.get_weight(0)
    leaves = np.flatnonzero(tree.is_leaf)
    leaves = leaves[np.lexsort((-sizes[leaves], -rates[leaves].round(_RATE_DECIMALS)))]
    with np.errstate(all="ignore"):
        lifts = rates[leaves] / overall_rates[leaves]
    no_bounds = np.full(len(leaves), np.nan)
    return Segments(
        nodes=leaves,
        row_counts=sizes[leaves],
        fractions=sizes[leaves] / sizes[0],
        rates=rates[leaves],
        lower_bounds=no_bounds,
        upper_bounds=no_bounds,
        lifts=lifts,
    )


def compute_segments(
    tree: Tree,
    samples: LabelledSamples,
    positive_class: int | None,
    progress: Progress,
    *,
    corrects_selection: bool = False,
) -> Segments:
    """Route `samples` through `tree`, and return the size, rate, 95% interval and lift of each leaf.

    `corrects_selection` is for the samples that trained `tree`. It extends each interval to cover the shrunken rate's.
    """
    assignments = tree.predictor.route_rows(samples.values, samples.rows, progress)
    nodes = assignments.nodes
    node_count = len(tree)
    weights = assignments.fractions * samples.weights[assignments.input_indices]
    outcomes = samples.y_true[assignments.input_indices]
    sizes = np.maximum(np.bincount(nodes, weights, node_count).round(_SIZE_DECIMALS), _EMPTY_NODE_SIZE)
    classes = None
    if tree.is_regression:
        has_lift = outcomes.min() >= 0 and outcomes.any()
        overall_mean = np.average(outcomes, weights=weights) if has_lift else np.nan
        overall_rates = np.full(node_count, overall_mean)
        residual_sums = np.bincount(nodes, weights * (outcomes - tree.predictions[nodes]), node_count)
        rates = tree.predictions + residual_sums / sizes
    else:
        if positive_class is None:
            classes = tree.predictions.astype(np.int64)
        else:
            classes = np.full(node_count, positive_class, np.int64)
        # Codes are offset by 1, as an unseen class has the code -1.
        class_weights = np.bincount(outcomes.astype(np.int64) + 1, weights, len(tree.target.labels) + 1)
        overall_rates = class_weights[classes + 1] / weights.sum()
        outcomes = (outcomes == classes[nodes]).astype(np.float64)
        rates = (np.bincount(nodes, weights * outcomes, node_count) / sizes).round(_RATE_DECIMALS).clip(0, 1)

    # The samples of one group are not independent, so those in the same node form one cluster.
    cluster_nodes = nodes
    cluster_indices = None
    if np.bincount(samples.group_ids).max() > 1:
        group_count = samples.group_ids.max() + 1
        cluster_keys = nodes * group_count + samples.group_ids[assignments.input_indices]
        unique_keys, cluster_indices = np.unique(cluster_keys, return_inverse=True)
        cluster_nodes = unique_keys // group_count

    def sum_cluster_powers(amounts: Floats, power: int) -> Floats:
        cluster_totals = amounts if cluster_indices is None else np.bincount(cluster_indices, amounts)
        return np.asarray(np.bincount(cluster_nodes, cluster_totals**power, node_count) / sizes**power)

    with np.errstate(all="ignore"):
        residuals = outcomes - rates[nodes]
        variances = sum_cluster_powers(weights * residuals, 2)
        effective_sizes = 1 / sum_cluster_powers(weights, 2)
        shrinkage = None
        if corrects_selection:
            # The design effect of the weights and the groups, times the mean weight.
            independent_weight = np.fmax(
                (variances * sizes**2).sum() / (weights @ residuals**2), np.average(weights, weights=weights)
            )
            shrinkage = compute_leaf_shrinkage(tree, classes, float(independent_weight))
        if tree.is_regression:
            skewnesses = np.nan_to_num(sum_cluster_powers(weights * residuals, 3) / variances**1.5).clip(-1, 1)
            lower_bounds, upper_bounds = _compute_mean_bounds(rates, variances, skewnesses, effective_sizes, shrinkage)
        else:
            lower_bounds, upper_bounds = _compute_rate_bounds(rates, variances, effective_sizes, shrinkage)
        lifts = rates / overall_rates

    is_empty = sizes < _MIN_NONEMPTY_SIZE
    sizes[is_empty] = 0
    for statistic in (rates, lower_bounds, upper_bounds, lifts):
        statistic[is_empty] = np.nan
    leaves = np.flatnonzero(tree.is_leaf)
    leaves = leaves[np.lexsort((-sizes[leaves], -rates[leaves]))]
    return Segments(
        nodes=leaves,
        row_counts=sizes[leaves],
        fractions=sizes[leaves] / weights.sum(),
        rates=rates[leaves],
        lower_bounds=lower_bounds[leaves],
        upper_bounds=upper_bounds[leaves],
        lifts=lifts[leaves],
    )


def _compute_mean_bounds(
    means: Floats, variances: Floats, skewnesses: Floats, effective_sizes: Floats, shrinkage: LeafShrinkage | None
) -> tuple[Floats, Floats]:
    """Return each node's t interval, which is NaN for a single sample. `variances` and `skewnesses` are the means'.

    Unless `shrinkage` is None, the interval is extended by it, and on the side of the longer tail.
    """
    has_interval = effective_sizes > 1 + _RELATIVE_TOLERANCE
    standard_errors = np.sqrt(variances * effective_sizes / (effective_sizes - 1))
    margins = np.full(len(means), np.nan)
    degrees_of_freedom = np.maximum(effective_sizes[has_interval] - 1, 1)
    margins[has_interval] = compute_t_quantile(degrees_of_freedom) * standard_errors[has_interval]
    if shrinkage is None:
        return means - margins, means + margins
    inherited_squares = Z_95**2 * shrinkage.inherited_variances / effective_sizes
    shrunken_margins = np.sqrt(shrinkage.retained_fractions * margins**2 + inherited_squares)
    lower_offsets = np.minimum(-margins, shrinkage.rate_shifts - shrunken_margins)
    upper_offsets = np.maximum(margins, shrinkage.rate_shifts + shrunken_margins)
    skew_offsets = _SKEW_CORRECTION * skewnesses * margins
    lower_offsets += np.minimum(skew_offsets, 0)
    upper_offsets += np.maximum(skew_offsets, 0)
    return means + lower_offsets, means + upper_offsets


def _compute_rate_bounds(
    rates: Floats, variances: Floats, effective_sizes: Floats, shrinkage: LeafShrinkage | None
) -> tuple[Floats, Floats]:
    """Return each node's Wilson interval, extended by `shrinkage` unless that is None."""
    sample_sizes = compute_implied_sample_size(rates, variances, effective_sizes)
    lower_bounds, upper_bounds = compute_wilson_interval(rates, sample_sizes)
    if shrinkage is None:
        return lower_bounds, upper_bounds
    shrunken_rates = (rates + shrinkage.rate_shifts).clip(0, 1)
    shrunken_lower_bounds, shrunken_upper_bounds = compute_wilson_interval(shrunken_rates, sample_sizes)
    return np.minimum(lower_bounds, shrunken_lower_bounds), np.maximum(upper_bounds, shrunken_upper_bounds)
