"""Individual conditional expectation (ICE): each row's prediction as one column takes each value of a grid.

A tree's contribution to a row's curve is a step function. So a row is routed at the first grid value, and again only
at the first one that may take it to another node. A tree that does not split on the column routes each row once.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.ensembles.boosting import BoostedEnsemble, get_boosted_ensemble
from dtviewer.model.ensembles.voting import VotingEnsemble
from dtviewer.model.explanation.input_column import InputColumn, list_predictors
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import LEAF, PRESENCE, THRESHOLD
from dtviewer.model.tree.predictor import NodeAssignments, TreePredictor
from dtviewer.progress import Progress, get_cpu_count, map_parallel

_BATCH_CELL_COUNT = 2_000_000
_MAX_BATCH_ROW_COUNT = 50_000
_MAX_SERIAL_ROW_COUNT = 2_000
_FRACTIONAL_BATCH_DIVISOR = 8  # a fractionally routed row can reach many leaves


class _Term(NamedTuple):
    """One tree's additive contribution to the scores at `outputs`."""

    predictor: TreePredictor
    outputs: list[int]
    # Takes the assignments and the row count, and returns shape (len(outputs), row_count).
    compute_scores: Callable[[NodeAssignments, int], Floats]


class CurvePredictor:
    """Predicts the number, or the probability of `class_code`, as `input_column` takes each value of `grid`."""

    def __init__(self, input_column: InputColumn, grid: Floats, class_code: int | None) -> None:
        """`grid` is in the encoding of `input_column.column`, in any order. `class_code` is None for regression."""
        self._input_column = input_column
        self._model = input_column.model
        self._estimate_index = class_code or 0
        keys = _compute_equivalence_keys(input_column, grid)
        _, distinct_indices, self._grid_indices = np.unique(keys, return_index=True, return_inverse=True)
        self._grid = grid[distinct_indices]
        self._ascending_values = _get_ascending_values(input_column, self._grid)

    def compute_curves(self, rows: Ints, progress: Progress) -> Floats:
        """Return the curve of each of the table's `rows`, shape (row_count, grid_size)."""
        return self._predict_batch(rows, progress)[self._grid_indices].T

    def compute_mean_curve(
        self, rows: Ints, weights: Floats, progress: Progress, kept_count: int = 0
    ) -> tuple[Floats, Floats]:
        """Return the mean of the curves of `rows`, weighted by the parallel `weights`, and the first curves.

        Their shapes are (grid_size,) and (kept_count, grid_size).
        """

        def sum_curves(indices: Ints) -> tuple[Floats, Floats]:
            curves = self._predict_batch(rows[indices], progress)
            return curves @ weights[indices], curves[:, indices < kept_count]

        min_batch_count = get_cpu_count() if len(rows) > _MAX_SERIAL_ROW_COUNT else 1
        batch_count = max(min_batch_count, len(rows) // self._compute_batch_size() + 1)
        batches = np.array_split(np.arange(len(rows)), min(batch_count, len(rows)))
        results = map_parallel(sum_curves, batches, progress, "Computing partial dependence")
        means = np.sum([totals for totals, _ in results], axis=0) / weights.sum()
        kept_curves = np.concatenate([curves for _, curves in results], axis=1)
        return means[self._grid_indices], kept_curves[self._grid_indices].T

    def _compute_batch_size(self) -> int:
        """Return a row count that bounds a batch's memory, whatever the size of the table."""
        model = self._model
        array_count = max(1, len(model.target.labels)) + len(self._input_column.dependent_indices)
        cells_per_row = len(self._grid) * array_count + len(model.attributes)
        batch_size = min(_MAX_BATCH_ROW_COUNT, _BATCH_CELL_COUNT // cells_per_row)
        if any(predictor.fractional_routing for predictor in list_predictors(model)):
            batch_size //= _FRACTIONAL_BATCH_DIVISOR
        return max(1, batch_size)

    def _predict_batch(self, rows: Ints, progress: Progress) -> Floats:
        """Return the predictions for `rows` at the distinct grid values, shape (distinct_count, row_count)."""
        model = self._model
        values = np.take(model.table_values, rows, axis=1)
        varied_attributes = self._input_column.compute_varied_attributes(rows, self._grid)
        if boosted_ensemble := get_boosted_ensemble(model):
            initial_scores = boosted_ensemble.initial_scores
            terms = _iterate_boosting_terms(boosted_ensemble)
            scores = self._sum_terms(terms, initial_scores, values, varied_attributes, progress)
            estimates = boosted_ensemble.link.compute_estimates(scores.reshape(len(initial_scores), -1))
            return estimates[:, self._estimate_index].reshape(len(self._grid), len(rows))
        if model.ensemble is None or isinstance(model.ensemble, VotingEnsemble):
            terms = _iterate_voting_terms(model, self._estimate_index, progress)
            totals = self._sum_terms(terms, np.zeros(1), values, varied_attributes, progress)[0]
            means = totals / len(list_predictors(model))
            # Clipping removes the rounding error of the cumulative sum.
            return np.asarray(means if model.is_regression else means.clip(0, 1))
        return self._predict_each_value(values, varied_attributes, progress)

    def _predict_each_value(
        self, values: Floats, varied_attributes: Mapping[int, Floats], progress: Progress
    ) -> Floats:
        """Predict once for each grid value, which suits an ensemble that combines its trees in any way."""
        rows = np.arange(values.shape[1])
        curves = np.empty((len(self._grid), len(rows)))
        for grid_index in range(len(self._grid)):
            for attribute_index, attribute_values in varied_attributes.items():
                values[attribute_index] = attribute_values[grid_index]
            estimates = self._model.predictor.predict_estimates(values, rows, progress)
            curves[grid_index] = estimates[:, self._estimate_index]
        return curves

    def _sum_terms(
        self,
        terms: Iterator[_Term],
        initial_scores: Floats,
        values: Floats,
        varied_attributes: Mapping[int, Floats],
        progress: Progress,
    ) -> Floats:
        """Return `initial_scores` plus `terms`, shape (output_count, distinct_count, row_count).

        The varied attributes of `values`, which is indexed [attribute, row], are overwritten.
        """
        grid_size = len(self._grid)
        row_count = values.shape[1]
        increments = np.zeros((len(initial_scores), grid_size, row_count))
        increments[:, 0] = initial_scores[:, np.newaxis]
        for predictor, outputs, compute_scores in terms:
            node_limits = _compute_node_limits(predictor, list(varied_attributes), self._ascending_values, grid_size)
            rows = np.arange(row_count)
            grid_indices = np.zeros(row_count, np.int64)
            previous_scores = np.zeros((len(outputs), row_count))
            while len(rows):
                for attribute_index, attribute_values in varied_attributes.items():
                    values[attribute_index, rows] = attribute_values[grid_indices, rows]
                assignments = predictor.route_rows(values, rows, progress)
                scores = compute_scores(assignments, len(rows))
                for output, score_changes in zip(outputs, scores - previous_scores, strict=True):
                    increments[output, grid_indices, rows] += score_changes
                row_limits = np.full(len(rows), grid_size)
                np.minimum.at(row_limits, assignments.input_indices, node_limits[assignments.nodes])
                grid_indices = np.maximum(grid_indices + 1, row_limits)
                is_pending = grid_indices < grid_size
                rows = rows[is_pending]
                grid_indices = grid_indices[is_pending]
                previous_scores = scores[:, is_pending]
        return increments.cumsum(axis=1, out=increments)


def _get_ascending_values(input_column: InputColumn, grid: Floats) -> Floats | None:
    """Return the attribute's values for `grid`, without a missing one, or None unless only that number varies."""
    attribute_index = input_column.attribute_index
    if attribute_index is None or input_column.dependent_indices:
        return None
    if input_column.model.attributes[attribute_index].is_categorical:
        return None
    return input_column.encode_attribute(grid[~np.isnan(grid)])


def _compute_equivalence_keys(input_column: InputColumn, grid: Floats) -> Floats:
    """Return a key for each of `grid`. Values with equal keys give equal predictions, and a missing one has NaN."""
    if not input_column.is_used:
        return np.zeros(len(grid))
    if input_column.dependent_indices:
        return grid
    attribute_values = input_column.encode_attribute(grid)
    if _get_ascending_values(input_column, grid) is None:
        return attribute_values
    interval_indices = np.searchsorted(input_column.attribute_thresholds, attribute_values)
    return np.where(np.isnan(attribute_values), np.nan, interval_indices)


def _compute_node_limits(
    predictor: TreePredictor, varied_indices: list[int], ascending_values: Floats | None, grid_size: int
) -> Ints:
    """Return, by node, the grid index before which a row that has stopped there cannot move. 0 promises nothing.

    `ascending_values` is as `_get_ascending_values` returns it.
    """
    nodes = predictor.routing_nodes
    if predictor.surrogates:  # a row's path then depends on more than the splits along it
        return np.zeros(len(nodes), np.int64)
    split_nodes = np.flatnonzero(nodes["split_type"] != LEAF)
    varied_nodes = split_nodes[np.isin(nodes["attribute"][split_nodes], varied_indices)]
    limits = np.full(len(nodes), grid_size)
    if not len(varied_nodes):
        return limits
    limits[varied_nodes] = 0
    if ascending_values is not None:
        split_types = nodes["split_type"][varied_nodes]
        limits[varied_nodes[(split_types == THRESHOLD) | (split_types == PRESENCE)]] = len(ascending_values)
        threshold_nodes = varied_nodes[split_types == THRESHOLD]
        lower_children = nodes["first_child"][threshold_nodes]
        lower_limits = np.searchsorted(ascending_values, nodes["threshold"][threshold_nodes], side="right")
        limits[lower_children] = np.minimum(limits[lower_children], lower_limits)

    # Siblings are contiguous, so a node has the parent of the nearest first child at or before it.
    first_children = nodes["first_child"][split_nodes]
    first_siblings = np.zeros(len(nodes), np.int64)
    first_siblings[first_children] = first_children
    ancestors = np.zeros(len(nodes), np.int64)
    ancestors[first_children] = split_nodes
    ancestors = ancestors[np.maximum.accumulate(first_siblings)]
    # Each pass doubles the length of the path that the minimum covers.
    while ancestors.any():
        limits = np.minimum(limits, limits[ancestors])
        ancestors = ancestors[ancestors]
    return np.asarray(np.minimum(limits, limits[0]))


def _iterate_voting_terms(model: FittedModel, estimate_index: int, progress: Progress) -> Iterator[_Term]:
    """Yield each tree's vote for the class `estimate_index`, or for regression its mean."""
    is_soft = not isinstance(model.ensemble, VotingEnsemble) or model.ensemble.uses_soft_voting

    def compute_votes(predictor: TreePredictor, assignments: NodeAssignments, row_count: int) -> Floats:
        if is_soft or model.is_regression:
            return predictor.compute_estimates(assignments, row_count, progress)[np.newaxis, :, estimate_index]
        class_codes = predictor.compute_predictions(assignments, row_count, progress)
        return np.where(class_codes == estimate_index, 1.0, 0.0)[np.newaxis]

    for predictor in list_predictors(model):
        yield _Term(predictor, [0], partial(compute_votes, predictor))


def _iterate_boosting_terms(ensemble: BoostedEnsemble) -> Iterator[_Term]:
    """Yield each member's contribution to the scores that it changes."""
    for member in ensemble.members:
        node_scores = np.array([member.get_node_scores(output) for output in range(len(ensemble.initial_scores))])
        outputs = np.flatnonzero(node_scores.any(axis=1)).tolist()
        if outputs:
            yield _Term(member.predictor, outputs, partial(_sum_node_scores, node_scores[outputs]))


def _sum_node_scores(node_scores: Floats, assignments: NodeAssignments, row_count: int) -> Floats:
    """Return each row's scores, shape (output_count, row_count), from those of shape (output_count, node_count)."""
    entry_scores = node_scores[:, assignments.nodes] * assignments.fractions
    return np.array([np.bincount(assignments.input_indices, scores, row_count) for scores in entry_scores])
