"""Partial dependence: the mean prediction over the training rows, as one column takes each value of a grid."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.table_rows import get_table_rows
from dtviewer.model.explanation.individual_curves import CurvePredictor
from dtviewer.model.explanation.input_column import InputColumn, list_predictors
from dtviewer.model.explanation.shap_class import resolve_explained_class
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress

_MAX_COMPLETE_GRID_SIZE = 100  # a number with more distinct values is evaluated at a selection of them
_QUANTILE_COUNT = 41
_EVENLY_SPACED_COUNT = 21  # these cover the sparse tails, which quantiles skip
_MAX_BRACKETED_THRESHOLDS = 60
_MAX_CHARTED_CATEGORIES = 30
_INDIVIDUAL_CURVE_COUNT = 50
# A chart's mean is over about _ROUTED_ROW_BUDGET / tree_count rows, and at least _MIN_AVERAGED_ROW_COUNT.
_ROUTED_ROW_BUDGET = 1_000_000
_MIN_AVERAGED_ROW_COUNT = 5_000
_DEPENDENT_COST_FACTOR = 10  # with computed columns, every row is computed and routed at every grid value
_TAIL_FRACTION = 0.01
_MAX_TAIL_SPAN_RATIO = 1.0  # a tail that is longer than this times the rest of the range is left off a chart
_MIN_TRIMMED_ROW_COUNT = 200


class ValueDistribution(NamedTuple):
    """The ascending distinct values of a column in the training rows, with each one's fraction of the total weight."""

    values: Floats
    fractions: Floats
    missing_fraction: float

    def compute_quantiles(self, probabilities: Floats) -> Floats:
        """Return the values at `probabilities` of the weight that is not missing. There must be a value."""
        cumulative_fractions = self.fractions.cumsum()
        indices = np.searchsorted(cumulative_fractions, probabilities * cumulative_fractions[-1])
        return np.asarray(self.values[indices.clip(max=len(self.values) - 1)])

    def select_values(self, indices: Ints) -> "ValueDistribution":
        """Return the distribution of only the values at the ascending `indices`, with their fractions unchanged."""
        return self._replace(values=self.values[indices], fractions=self.fractions[indices])


@dataclass(frozen=True, eq=False, kw_only=True)
class PartialDependence:
    """The curves of one column, for a chart.

    Attributes:
        input_column: The column that varies.
        class_code: The class whose probability is predicted, or None for regression.
        distribution: The column's charted values. Extreme numbers and the rarest of many categories are left out.
        omitted_value_count: The number of distinct values that `distribution` leaves out.
        grid: The ascending values at which the model is evaluated. It ends in NaN if a training row has no value.
        means: The weighted mean prediction, shape (grid_size,).
        averaged_row_count: The number of rows in `means`, which are a sample if they are fewer than the training rows.
        curve_rows: The table rows that have an individual curve.
        curves: Their predictions, shape (len(curve_rows), grid_size).
        curve_predictor: Computes the curve of any other row.
    """

    input_column: InputColumn
    class_code: int | None
    distribution: ValueDistribution
    omitted_value_count: int
    grid: Floats
    means: Floats
    averaged_row_count: int
    curve_rows: Ints
    curves: Floats
    curve_predictor: CurvePredictor

    @property
    def present_count(self) -> int:
        """The number of grid values before the missing one."""
        return int(np.count_nonzero(~np.isnan(self.grid)))

    @property
    def has_every_step(self) -> bool:
        """Whether every value of `distribution` has the prediction of an adjacent grid value."""
        if self.present_count == len(self.distribution.values):
            return True
        input_column = self.input_column
        return not input_column.dependent_indices and len(input_column.thresholds) <= _MAX_BRACKETED_THRESHOLDS

    def compute_step_positions(self) -> Floats:
        """Return where the curves step between adjacent numbers of `grid`: at the median threshold, or else halfway."""
        grid = self.grid[: self.present_count]
        thresholds = self.input_column.thresholds
        threshold_indices = np.searchsorted(thresholds, grid)
        has_threshold = np.diff(threshold_indices) > 0
        median_indices = (threshold_indices[:-1] + threshold_indices[1:]) // 2
        positions = (grid[:-1] + grid[1:]) / 2
        positions[has_threshold] = thresholds[median_indices[has_threshold]]
        # A step exactly at an integer would leave it unclear which level that integer has.
        return np.floor(positions) + 0.5 if self.input_column.column.integer_range else positions


def resolve_curve_class(model: FittedModel, class_name: object | None = None) -> int | None:
    """Return the code of `class_name`, or for None the positive class, or else the most frequent one.

    The result is None for regression. Raises `Error` if the target has no class `class_name`.
    """
    class_code = resolve_explained_class(model, class_name)
    if class_code is not None or model.is_regression:
        return class_code
    if model.model_import and model.training_context is None:
        boosted_ensemble = get_boosted_ensemble(model)
        if boosted_ensemble and model.tree.is_regression:
            return int(np.argmax(boosted_ensemble.initial_scores))
        return int(np.argmax(model.tree.get_class_weights(0)))
    return int(np.argmax(model.training.dataset.baseline_prediction))


def compute_value_distribution(input_column: InputColumn) -> ValueDistribution:
    """Return the weighted distribution of `input_column` over the training rows. Infinite numbers are left out."""
    rows, weights = get_table_rows(input_column.model)
    values = input_column.values[rows]
    fractions = weights[rows] / weights.sum()
    is_finite = np.isfinite(values)
    distinct_values, value_indices = np.unique(values[is_finite], return_inverse=True)
    value_fractions = np.bincount(value_indices, fractions[is_finite]).astype(np.float64)
    return ValueDistribution(distinct_values, value_fractions, float(fractions[np.isnan(values)].sum()))


def select_grid(input_column: InputColumn, distribution: ValueDistribution) -> Floats:
    """Return the ascending values of `distribution` at which to evaluate the model.

    They are all of its categories, or of a few numbers. Otherwise they are quantiles, evenly spaced values, and the
    values on either side of each threshold if the model has few.
    """
    values = distribution.values
    if input_column.column.is_categorical or len(values) <= _MAX_COMPLETE_GRID_SIZE:
        return values
    quantiles = distribution.compute_quantiles(np.linspace(0, 1, _QUANTILE_COUNT))
    even_values = np.linspace(values[0], values[-1], _EVENLY_SPACED_COUNT)
    if input_column.is_logarithmic and values[0] > 0:
        even_values = np.geomspace(values[0], values[-1], _EVENLY_SPACED_COUNT)
    indices = [np.searchsorted(values, quantiles), np.searchsorted(values, even_values)]
    if len(input_column.thresholds) <= _MAX_BRACKETED_THRESHOLDS:
        upper_indices = np.searchsorted(values, input_column.thresholds, side="right")
        indices += [upper_indices - 1, upper_indices]
    return np.asarray(values[np.unique(np.concatenate(indices).clip(0, len(values) - 1))])


def compute_mean_predictions(
    input_column: InputColumn, grid: Floats, class_code: int | None, progress: Progress
) -> Floats:
    """Return the exact partial dependence at each of `grid`: the weighted mean over every training row."""
    rows, weights = get_table_rows(input_column.model)
    means, _ = CurvePredictor(input_column, grid, class_code).compute_mean_curve(rows, weights[rows], progress)
    return means


def compute_partial_dependence(
    input_column: InputColumn, class_code: int | None, progress: Progress
) -> PartialDependence:
    """Return the curves of `input_column` for a chart. On a large table, the mean is over a sample of the rows."""
    model = input_column.model
    rows, row_weights = get_table_rows(model)
    full_distribution = compute_value_distribution(input_column)
    distribution = _select_charted_values(input_column, full_distribution)
    grid = select_grid(input_column, distribution)
    if distribution.missing_fraction or not len(grid):
        grid = np.append(grid, np.nan)
    row_budget = _ROUTED_ROW_BUDGET // len(list_predictors(model))
    if input_column.dependent_indices:
        row_budget //= _DEPENDENT_COST_FACTOR
    seed = model.training.resolved_config.seed if model.training_context else 0
    shuffled_rows = np.random.default_rng(seed).permutation(rows)
    curve_rows = shuffled_rows[:_INDIVIDUAL_CURVE_COUNT]
    other_rows = shuffled_rows[_INDIVIDUAL_CURVE_COUNT : max(_MIN_AVERAGED_ROW_COUNT, row_budget)]
    averaged_rows = np.concatenate([curve_rows, np.sort(other_rows)])
    curve_predictor = CurvePredictor(input_column, grid, class_code)
    weights = row_weights[averaged_rows]
    means, curves = curve_predictor.compute_mean_curve(averaged_rows, weights, progress, len(curve_rows))
    return PartialDependence(
        input_column=input_column,
        class_code=class_code,
        distribution=distribution,
        omitted_value_count=len(full_distribution.values) - len(distribution.values),
        grid=grid,
        means=means,
        averaged_row_count=len(averaged_rows),
        curve_rows=curve_rows,
        curves=curves,
        curve_predictor=curve_predictor,
    )


def _select_charted_values(input_column: InputColumn, distribution: ValueDistribution) -> ValueDistribution:
    """Return `distribution` without the rarest of many categories, or the extreme numbers that would fill an axis."""
    if input_column.column.is_categorical:
        frequent_indices = np.argsort(-distribution.fractions, kind="stable")[:_MAX_CHARTED_CATEGORIES]
        return distribution.select_values(np.sort(frequent_indices))
    values = distribution.values
    if input_column.is_logarithmic:
        return distribution.select_values(np.flatnonzero(values > 0))
    if not len(values) or len(get_table_rows(input_column.model).indices) < _MIN_TRIMMED_ROW_COUNT:
        return distribution
    low, high = distribution.compute_quantiles(np.array([_TAIL_FRACTION, 1 - _TAIL_FRACTION]))
    max_tail_span = _MAX_TAIL_SPAN_RATIO * (high - low) or np.inf
    is_charted = np.ones(len(values), bool)
    if low - values[0] > max_tail_span:
        is_charted &= values >= low
    if values[-1] - high > max_tail_span:
        is_charted &= values <= high
    return distribution.select_values(np.flatnonzero(is_charted))
