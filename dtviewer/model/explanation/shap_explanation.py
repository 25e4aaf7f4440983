"""The SHAP values that charts show: those of one row, and those of the training rows or a sample of them."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.errors import Error
from dtviewer.model.evaluation.table_rows import require_table_rows
from dtviewer.model.explanation.partial_dependence import resolve_curve_class
from dtviewer.model.explanation.shap_model import OutputScale
from dtviewer.model.explanation.shap_values import TreeExplainer
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.training.trainer import StageCache
from dtviewer.progress import Progress

# The sample is bounded by work and not by the clock, so that it is the same on every machine.
_MAX_SUMMARY_STEPS = 1_500_000_000  # a few seconds on one core
_MAX_SUMMARY_CELL_COUNT = 5_000_000
_SAMPLE_SIZES = (10_000, 5_000, 2_000, 1_000, 500, 200, 100, 50)
_SAMPLE_SEED = 0
_RELATIVE_ZERO = 1e-12  # of the largest magnitude; a smaller one is rounding error

_caches: WeakKeyDictionary[object, StageCache] = WeakKeyDictionary()  # by ensemble or tree


@dataclass(frozen=True, eq=False, kw_only=True)
class RowExplanation:
    """One row's SHAP values.

    Attributes:
        class_code: The explained class, or None for regression.
        values: The encoded row, shape (attribute_count,), as `shap_values` has.
        probability: Of the explained class, or None for regression.
    """

    class_code: int | None
    scale: OutputScale
    base_value: float
    values: Floats
    shap_values: Floats
    probability: float | None

    @property
    def output(self) -> float:
        """The model's output for the row, on `scale`."""
        return self.base_value + float(self.shap_values.sum())

    @cached_property
    def ranked_attributes(self) -> list[int]:
        """The attributes that contribute, from the largest absolute SHAP value down."""
        return _rank_attributes(np.abs(self.shap_values))


@dataclass(frozen=True, eq=False, kw_only=True)
class ShapSummary:
    """The SHAP values of the training rows, or of a random sample of them.

    Attributes:
        class_code: The explained class, or None for regression.
        rows: Their indices in the table, in random order.
        weights: Their sample weights.
        values: Their encoded values, shape (attribute_count, len(rows)), as `shap_values` has.
        training_row_count: The number of rows that they were drawn from.
    """

    class_code: int | None
    scale: OutputScale
    base_value: float
    rows: Ints
    weights: Floats
    values: Floats
    shap_values: Floats
    training_row_count: int

    @property
    def is_sampled(self) -> bool:
        """Whether some training rows are left out."""
        return len(self.rows) < self.training_row_count

    @cached_property
    def mean_magnitudes(self) -> Floats:
        """Each attribute's weighted mean absolute SHAP value."""
        return np.asarray(np.average(np.abs(self.shap_values), axis=1, weights=self.weights))

    @cached_property
    def ranked_attributes(self) -> list[int]:
        """The attributes that contribute, from the largest of `mean_magnitudes` down."""
        return _rank_attributes(self.mean_magnitudes)


def explain_row(model: FittedModel, values: Floats, class_code: int | None, progress: Progress) -> RowExplanation:
    """Return the SHAP values of the encoded row `values`, shape (attribute_count,).

    For classes, a `class_code` of None means the positive class, or else the one predicted for the row.
    """
    matrix = np.array(values, np.float64).reshape(-1, 1)
    rows = np.zeros(1, np.int64)
    probability = None
    if not model.is_regression:
        if class_code is None:
            class_code = model.positive_class
        if class_code is None:
            class_code = int(model.predictor.predict(matrix, rows, progress)[0])
        probability = float(model.predictor.predict_estimates(matrix, rows, progress)[0, class_code])
    explainer = _get_explainer(model, class_code, progress)
    return RowExplanation(
        class_code=class_code,
        scale=explainer.additive_model.scale,
        base_value=explainer.base_value,
        values=matrix[:, 0],
        shap_values=explainer.compute_shap_values(matrix, rows, progress)[:, 0],
        probability=probability,
    )


def get_table_row(model: FittedModel, row: int) -> Floats:
    """Return the encoded values of the table's row at index `row`. Raise `Error` if there is no such row."""
    require_table_rows(model)
    values = model.table_values
    if not 0 <= row < values.shape[1]:
        raise Error(f"There is no row {row + 1:,}. The table has rows 1 to {values.shape[1]:,}.")
    return values[:, row]


def compute_shap_summary(model: FittedModel, class_code: int | None, progress: Progress) -> ShapSummary:
    """Return the SHAP values of as many training rows as take a few seconds. The last result is cached.

    For classes, a `class_code` of None means the positive class, or else the most frequent one.
    """
    training_rows, weights = require_table_rows(model)
    values = model.table_values
    dataset = model.training_context.dataset if model.training_context else None
    if class_code is None:
        class_code = resolve_curve_class(model)

    def compute_summary() -> ShapSummary:
        explainer = _get_explainer(model, class_code, progress)
        sample_size = _select_sample_size(explainer, len(training_rows), len(model.attributes))
        rows = np.random.default_rng(_SAMPLE_SEED).choice(training_rows, sample_size, replace=False)
        return ShapSummary(
            class_code=class_code,
            scale=explainer.additive_model.scale,
            base_value=explainer.base_value,
            rows=rows,
            weights=weights[rows],
            values=values[:, rows],
            shap_values=explainer.compute_shap_values(values, rows, progress),
            training_row_count=len(training_rows),
        )

    return _get_cache(model).get_or_compute("summary", (dataset, class_code), compute_summary)


def _select_sample_size(explainer: TreeExplainer, row_count: int, attribute_count: int) -> int:
    """Return `row_count` if it is within the limits on work and memory, and otherwise a round number that is."""
    max_row_count = min(
        _SAMPLE_SIZES[0],
        _MAX_SUMMARY_STEPS // max(1, explainer.steps_per_row),
        _MAX_SUMMARY_CELL_COUNT // max(1, attribute_count),
    )
    if row_count <= max(max_row_count, _SAMPLE_SIZES[-1]):
        return row_count
    return next((size for size in _SAMPLE_SIZES if size <= max_row_count), _SAMPLE_SIZES[-1])


def _get_cache(model: FittedModel) -> StageCache:
    """Return the cache that `model` shares with its other decision thresholds."""
    return _caches.setdefault(model.ensemble or model.without_decision_threshold().tree, StageCache())


def _get_explainer(model: FittedModel, class_code: int | None, progress: Progress) -> TreeExplainer:
    return _get_cache(model).get_or_compute(
        "explainer", class_code, lambda: TreeExplainer.from_model(model, class_code, progress)
    )


def _rank_attributes(magnitudes: Floats) -> list[int]:
    order = np.argsort(-magnitudes, kind="stable")
    contributing_count = np.count_nonzero(magnitudes > _RELATIVE_ZERO * magnitudes.max(initial=0))
    return [int(attribute) for attribute in order[:contributing_count]]
