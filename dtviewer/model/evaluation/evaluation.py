"""Metrics of predictions for rows that the model was not trained on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Column, Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.errors import Error
from dtviewer.model.decision_rule import DecisionThreshold, compute_implied_threshold, select_classes
from dtviewer.model.evaluation.confidence_intervals import (
    Z_95,
    Estimate,
    compute_auc_sample_size,
    compute_conservative_variance,
    compute_effective_sample_size,
    compute_gamma_interval,
    compute_implied_sample_size,
    compute_margin_of_error,
    compute_r_squared_interval,
    compute_t_quantile,
    compute_wilson_interval,
)
from dtviewer.model.evaluation.drift import Drift
from dtviewer.model.evaluation.overlap import TrainingOverlap
from dtviewer.model.evaluation.placements import Placements, compute_fold_placements
from dtviewer.model.evaluation.predictions import Predictions
from dtviewer.model.evaluation.roc_curve import RocCurve
from dtviewer.model.evaluation.segments import SegmentComparison
from dtviewer.model.kernels.loss import compute_brier_loss, compute_loss
from dtviewer.model.lesson_policies import uses_lesson_presentation

_RARE_CLASS_FRACTION = 0.25  # below this, accuracy reflects the class sizes more than the model
_SKILL_SCORE_TOLERANCE = 1e-9  # a smaller skill score is rounding error
_MARGIN_TOLERANCE = 1e-12  # an improvement must exceed its margin of error by more than this
# Each scored sample also trains the other folds' models, which correlates the errors, and the final model differs from
# those. This is the variance that both add when every sample is scored, relative to that of a fixed model's score.
_REFITTING_VARIANCE_FRACTION = 0.8
_BASELINE_AUC = 0.5  # of any constant prediction


class ValidationMethod(Enum):
    """How the scored rows were kept out of training."""

    CROSS_VALIDATION = auto()
    HOLD_OUT = auto()
    TIME_SPLIT = auto()
    OUT_OF_BAG = auto()
    TEST_FILE = auto()
    IMPORTED_TABLE = auto()  # an imported model's table, any row of which may have trained it


class TrainingExposure(Enum):
    """Whether the scored rows trained the model. Unless it is NONE, a score has no interval and supports no test."""

    NONE = auto()  # they were held out, apart from any `TrainingOverlap`
    POSSIBLE = auto()  # the model is imported, and nothing tells which rows trained it
    CERTAIN = auto()  # they reproduce the counts of an imported tree


class Metric(Enum):
    """A measure of predictive performance."""

    ACCURACY = auto()
    AUC = auto()
    COST = auto()
    R_SQUARED = auto()


class Caveat(Enum):
    """A reason why a score may be optimistic."""

    SIZE_CROSS_VALIDATED = auto()  # the same folds selected the tree's size
    SIZE_EXPLICIT = auto()  # the user set the size or alpha
    MANUAL_EDITS = auto()  # they were made with the validation rows in view


class BaselineComparison(Enum):
    """How a model compares with the baseline prediction."""

    BETTER = auto()
    NOT_SIGNIFICANT = auto()  # better, but within the margin of error
    NOT_BETTER = auto()
    NOT_VALIDATED = auto()  # better, but on rows that may have trained the model


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Predictions for validation, test or out-of-bag samples, and their metrics."""

    dataset: Dataset  # the training data
    method: ValidationMethod
    y_true: Floats  # a class that the training table lacks has the code -1
    sample_predictions: Predictions
    weights: Floats
    group_ids: Ints  # samples that are not independent share an id
    positive_class: int | None
    rows: Ints | None = None  # in the table; a test file's rows are not in it
    caveats: tuple[Caveat, ...] = ()
    exposure: TrainingExposure = TrainingExposure.NONE
    fold_count: int = 0
    fold_ids: Ints | None = None  # by sample; None unless there are folds
    decision_threshold: DecisionThreshold | None = None  # that `y_pred` follows
    # Ranks the samples if several models predicted them. None means that one did, so all probabilities are comparable.
    compute_placements: Callable[[], Placements] | None = None
    test_file_name: str = ""
    test_row_count: int = 0
    test_frame: pd.DataFrame | None = None  # the test file, under the training table's column names
    test_rows: Ints | None = None  # by sample, in `test_frame`
    unseen_classes: tuple[str, ...] = ()  # the test file's target values that no training row has
    overlap: TrainingOverlap | None = None
    drifts: tuple[Drift, ...] = ()
    segment_comparison: SegmentComparison | None = None  # for an ensemble, of the displayed member

    @classmethod
    def from_samples(
        cls,
        dataset: Dataset,
        samples: Ints,
        sample_predictions: Predictions,
        method: ValidationMethod,
        positive_class: int | None,
        **details: Any,
    ) -> Self:
        """Build the evaluation of `samples` of `dataset`. `details` sets the optional fields."""
        rows = dataset.samples.rows[samples]
        return cls(
            dataset=dataset,
            method=method,
            y_true=dataset.y[rows],
            sample_predictions=sample_predictions,
            weights=dataset.samples.weights[samples],
            group_ids=dataset.group_representatives[samples],
            positive_class=positive_class,
            rows=rows,
            **details,
        )

    def with_decision_threshold(self, threshold: DecisionThreshold | None) -> Self:
        """Return the evaluation with the classes that `threshold` predicts, or this one if it is None."""
        if threshold is None:
            return self
        return replace(
            self,
            sample_predictions=self.sample_predictions.with_decision_threshold(threshold),
            decision_threshold=threshold,
            compute_placements=(lambda: self._placements) if self.compute_placements else None,
        )

    @property
    def target(self) -> Column:
        """The target column."""
        return self.dataset.target

    @property
    def y_pred(self) -> Floats:
        """The predicted class code or value of each sample."""
        return self.sample_predictions.y_pred

    @cached_property
    def error(self) -> float:
        """The error rate, or the mean squared error."""
        return compute_mean_loss(self.dataset, self.y_true, self.y_pred, self.weights)

    @property
    def cost_weighted_error(self) -> float:
        """The error with each sample weighted by its cost, as pruning measures it."""
        return compute_mean_loss(self.dataset, self.y_true, self.y_pred, self.weights * self._sample_costs)

    @property
    def score(self) -> float:
        """The accuracy, or R²."""
        return compute_score(self.dataset, self.y_true, self.y_pred, self.weights)

    @property
    def auc(self) -> float | None:
        """The area under the ROC curve, or None if there is no curve."""
        return self.estimate_metric(Metric.AUC).value if self.roc_curve else None

    @cached_property
    def is_positive(self) -> Mask:
        """Whether each sample belongs to the positive class."""
        return np.asarray(self.y_true == self.positive_class)

    @cached_property
    def roc_curve(self) -> RocCurve | None:
        """The ROC curve, or None unless a positive sample can be compared with a negative one."""
        if self.positive_class is None or not self.is_positive.any() or self.is_positive.all():
            return None
        probabilities = self.sample_predictions.positive_probabilities
        pooled_curve = RocCurve.from_probabilities(probabilities, self.is_positive, self.weights)
        if self.compute_placements is None:
            return pooled_curve
        if not self._placements.weights.any():
            return None
        return pooled_curve.with_placements(self._placements, self.is_positive)

    @property
    def has_fold_mean_curve(self) -> bool:
        """Whether `roc_curve` is the mean of the folds' curves, whose figures can differ from the pooled ones."""
        return self.method is ValidationMethod.CROSS_VALIDATION and self.compute_placements is not None

    def require_roc_curve(self) -> RocCurve:
        """Return `roc_curve`. Raise `Error` if it is None."""
        if self.roc_curve is None:
            raise Error("This needs a positive class, and both positive and negative rows among those scored.")
        return self.roc_curve

    @property
    def validation_fraction(self) -> float:
        """The fraction of the training table's samples that were scored."""
        return len(self.y_true) / self.dataset.sample_count

    @property
    def default_threshold_index(self) -> int:
        """The point on `roc_curve` at `decision_threshold`, or that two classes' costs imply, or at the base rate."""
        roc_curve = self.require_roc_curve()
        costs = self.dataset.relative_costs
        if self.decision_threshold:
            return roc_curve.find_threshold_index(self.decision_threshold.probability)
        if len(costs) == 2 and self.positive_class is not None:
            return roc_curve.find_threshold_index(compute_implied_threshold(costs, self.positive_class))
        return roc_curve.find_threshold_index(roc_curve.base_rate)

    def get_point_threshold(self, index: int) -> float:
        """Return the decision threshold at the point `index` of `roc_curve`: the model's own, if that lies there."""
        if self.decision_threshold and index == self.default_threshold_index:
            return self.decision_threshold.probability
        return self.require_roc_curve().compute_decision_threshold(index)

    @property
    def prediction_metric(self) -> Metric:
        """The metric of the point predictions: R², mean cost or accuracy."""
        if self.dataset.is_regression:
            return Metric.R_SQUARED
        return Metric.COST if len(self.dataset.costs) else Metric.ACCURACY

    @cached_property
    def primary_metric(self) -> Metric:
        """The metric that best suits the dataset, which is reported first."""
        if self.prediction_metric is not Metric.ACCURACY:
            return self.prediction_metric
        if not self.roc_curve or uses_lesson_presentation(
            self.dataset.sample_count, is_truth_table=self.dataset.is_truth_table
        ):
            return Metric.ACCURACY
        is_imbalanced = not _RARE_CLASS_FRACTION <= self.roc_curve.base_rate <= 1 - _RARE_CLASS_FRACTION
        is_only_auc_better = not self._is_better_than_baseline(Metric.ACCURACY) and self._is_better_than_baseline(
            Metric.AUC
        )
        return Metric.AUC if is_imbalanced or is_only_auc_better else Metric.ACCURACY

    @cached_property
    def baseline_comparison(self) -> BaselineComparison:
        """How the model compares with the baseline, by skill score, accuracy or AUC."""
        metrics = []
        if self.target.is_categorical:
            metrics.append(Metric.ACCURACY)
            if self.roc_curve:
                metrics.append(Metric.AUC)
        is_significant = self._skill_score.low > 0 or any(map(self._is_better_than_baseline, metrics))
        if not (is_significant or self._skill_score.value > _SKILL_SCORE_TOLERANCE):
            return BaselineComparison.NOT_BETTER
        if not self.is_held_out:
            return BaselineComparison.NOT_VALIDATED
        return BaselineComparison.BETTER if is_significant else BaselineComparison.NOT_SIGNIFICANT

    @property
    def is_held_out(self) -> bool:
        """Whether the scored rows are known to have been kept out of training."""
        return self.exposure is TrainingExposure.NONE

    def estimate_metric(self, metric: Metric) -> Estimate:
        """Return the value of `metric` with its 95% confidence interval, which has no width unless `is_held_out`."""
        estimate = self._estimate_with_interval(metric)
        return estimate if self.is_held_out else estimate._replace(low=estimate.value, high=estimate.value)

    def _estimate_with_interval(self, metric: Metric) -> Estimate:
        if metric is Metric.R_SQUARED:
            return self._r_squared_estimate
        if metric is Metric.AUC:
            return self._auc_estimate
        is_cost = metric is Metric.COST
        values = self._compute_costs(self.y_pred) if is_cost else 1 - compute_loss(self.y_true, self.y_pred, False)
        value = float(np.average(values, weights=self.weights))
        weight_fractions = self.weights / self.weights.sum()
        influences = weight_fractions * (values - value)
        if is_cost:
            return self._estimate_cost(value, influences)
        variance = compute_conservative_variance(influences, self.group_ids)
        sample_size = compute_implied_sample_size(value, variance, self._effective_sample_size)
        return self._estimate_proportion(value, influences, float(sample_size), self._chance_accuracy)

    def get_baseline_prediction(self, metric: Metric) -> float:
        """Return the best constant prediction for `metric`: the mean, or the majority or minimum-cost class."""
        estimate = self.dataset.baseline_prediction
        if self.dataset.is_regression:
            return float(estimate[0])
        costs = self.dataset.relative_costs if metric is Metric.COST else np.empty(0)
        return float(select_classes(estimate[np.newaxis], costs)[0])

    def compute_baseline_score(self, metric: Metric) -> float:
        """Return the value of `metric` for the baseline prediction."""
        if metric is Metric.COST:
            baseline_costs = self._compute_costs(self.get_baseline_prediction(metric))
            return float(np.average(baseline_costs, weights=self.weights))
        if metric is Metric.ACCURACY:
            return 1 - compute_mean_loss(self.dataset, self.y_true, self.get_baseline_prediction(metric), self.weights)
        return _BASELINE_AUC if metric is Metric.AUC else 0.0

    @property
    def rmse(self) -> float:
        """The root mean squared error."""
        return float(np.sqrt(self.error))

    @property
    def mae(self) -> float:
        """The mean absolute error."""
        return float(np.average(np.abs(self.y_true - self.y_pred), weights=self.weights))

    @cached_property
    def confusion_matrix(self) -> Floats:
        """Weights by actual and predicted class, shape (class_count + 1, class_count).

        The last row counts the classes that the training table lacks.
        """
        class_count = len(self.target.labels)
        cells = (self.y_true % (class_count + 1) * class_count + self.y_pred).astype(np.int64)
        return (
            np.bincount(cells, self.weights, (class_count + 1) * class_count)
            .astype(np.float64)
            .reshape(-1, class_count)
        )

    @property
    def precision(self) -> Floats:
        """The precision of each class; NaN for one that is never predicted."""
        return _divide_or_nan(np.diag(self.confusion_matrix), self.confusion_matrix.sum(axis=0))

    @property
    def recall(self) -> Floats:
        """The recall of each class; NaN for one that has no samples."""
        return _divide_or_nan(np.diag(self.confusion_matrix), self.confusion_matrix.sum(axis=1)[:-1])

    def _is_better_than_baseline(self, metric: Metric) -> bool:
        """Return whether `metric` is significantly better than the baseline's, paired on the same samples."""
        estimate = self._estimate_with_interval(metric)
        baseline_score = self.compute_baseline_score(metric)
        if metric is Metric.AUC:
            return estimate.low > baseline_score
        baseline_losses = compute_loss(self.y_true, self.get_baseline_prediction(metric), False)
        baseline_influences = self.weights * (1 - baseline_losses - baseline_score) / self.weights.sum()
        margin = compute_margin_of_error(estimate.influences - baseline_influences, self.group_ids)
        return estimate.value - baseline_score > margin + _MARGIN_TOLERANCE

    @property
    def _sample_costs(self) -> Floats | float:
        """The cost of misclassifying each sample; 1 for an unseen class, or if there are no costs."""
        costs = self.dataset.costs
        return np.append(costs, 1.0)[self.y_true.astype(np.int64)] if len(costs) else 1.0

    def _compute_costs(self, y_pred: Floats | float) -> Floats:
        return np.asarray(self._sample_costs * compute_loss(self.y_true, y_pred, False))

    @cached_property
    def _effective_sample_size(self) -> float:
        return compute_effective_sample_size(self.weights, self.group_ids)

    @property
    def variance_inflation(self) -> float:
        """The variance of a score as an estimate of the final model's, over its variance for one fixed model."""
        if self.method in (ValidationMethod.TEST_FILE, ValidationMethod.IMPORTED_TABLE):
            return 1.0
        refitting_variance = _REFITTING_VARIANCE_FRACTION * self.validation_fraction
        if self.fold_count == 1:  # the fewer samples train a hold-out's model, the more it differs from the final one
            refitting_variance /= (1 - self.validation_fraction) ** 2
        return 1 + refitting_variance

    @cached_property
    def _baseline_squared_errors(self) -> Floats:
        """Each sample's squared error when the mean, or the training table's class fractions, are predicted."""
        y_true = self.y_true
        if self.dataset.is_regression:
            baseline = np.average(y_true, weights=self.weights) if np.ptp(y_true) else y_true
            return np.asarray(compute_loss(y_true, baseline, True))
        priors = self.dataset.baseline_prediction
        return np.asarray(compute_brier_loss(np.append(priors, 0.0)[y_true.astype(np.int64)], priors @ priors))

    @cached_property
    def _skill_score(self) -> Estimate:
        """The fraction of the baseline's squared error that the model removes: R², or the Brier skill score.

        Its normal interval serves only as the test against the baseline.
        """
        weights = self.weights
        errors = self.sample_predictions.squared_errors
        baseline_total = float(weights @ self._baseline_squared_errors)
        if not baseline_total:
            value = float(not errors.any())
            return Estimate(value, value, value, np.zeros(len(errors)))
        error_ratio = float(weights @ errors) / baseline_total
        value = 1 - error_ratio
        influences = weights * (error_ratio * self._baseline_squared_errors - errors) / baseline_total
        margin = compute_margin_of_error(influences, self.group_ids)
        return Estimate(value, value - margin, value + margin, influences)

    @cached_property
    def _r_squared_estimate(self) -> Estimate:
        if not self._baseline_squared_errors.any():
            return self._skill_score
        low, high = compute_r_squared_interval(
            self._skill_score, self._baseline_squared_errors, self.weights, self.group_ids, self.variance_inflation
        )
        return self._skill_score._replace(low=low, high=high)

    @cached_property
    def _placements(self) -> Placements:
        if self.compute_placements:
            return self.compute_placements()
        probabilities = self.sample_predictions.positive_probabilities
        return compute_fold_placements(probabilities, self.is_positive, self.weights, [np.arange(len(probabilities))])

    @cached_property
    def _auc_estimate(self) -> Estimate:
        """The AUC, with an interval from DeLong's placement values."""
        assert self.roc_curve, f"no roc_curve for {self.positive_class=}"
        placements = self._placements.values
        weight_fractions = self._placements.weights / self._placements.weights[self.is_positive].sum()
        value = float(weight_fractions[self.is_positive] @ placements[self.is_positive])
        value = min(max(value, 0.0), 1.0)
        influences = weight_fractions * (placements - value)
        # DeLong's variance is too small if the classes hardly overlap or most samples tie, so it has a lower bound.
        # A group that has both classes is not a single draw of either, so the bound counts its samples separately.
        positive_counts = np.bincount(self.group_ids, self.is_positive)
        is_mixed_group = (positive_counts > 0) & (positive_counts < np.bincount(self.group_ids))
        sample_ids = len(positive_counts) + np.arange(len(placements))
        cluster_ids = np.where(is_mixed_group[self.group_ids], sample_ids, self.group_ids)
        positive_count = compute_effective_sample_size(weight_fractions * self.is_positive, cluster_ids)
        negative_count = compute_effective_sample_size(weight_fractions * ~self.is_positive, cluster_ids)
        max_sample_size = compute_auc_sample_size(value, positive_count, negative_count)
        variance = compute_conservative_variance(influences, self.group_ids)
        sample_size = float(compute_implied_sample_size(value, variance, max_sample_size))
        return self._estimate_proportion(value, influences, min(sample_size, max_sample_size), _BASELINE_AUC)

    @cached_property
    def _t_quantile(self) -> float:
        """The quantile for a variance that was estimated from the groups, of which there may be few."""
        return float(compute_t_quantile(max(self._effective_sample_size - 1, 1)))

    @cached_property
    def _chance_accuracy(self) -> float:
        """The accuracy that the same predictions would have if they were unrelated to the true classes."""
        weight_fractions = self.weights / self.weights.sum()
        predicted_fractions = np.bincount(self.y_pred.astype(np.int64), weight_fractions, len(self.target.labels))
        return float(weight_fractions @ np.append(predicted_fractions, 0.0)[self.y_true.astype(np.int64)])

    def _estimate_proportion(
        self, value: float, influences: Floats, sample_size: float, chance_value: float
    ) -> Estimate:
        """Return `value` with the Wilson interval of a binomial sample of `sample_size`.

        Leaving rows out can push a score far below `chance_value`, which fresh rows would not. The upper bound is then
        that of `chance_value`.
        """
        sample_size /= self.variance_inflation
        low, high = compute_wilson_interval(value, sample_size, self._t_quantile)
        if value < chance_value and self.method in (ValidationMethod.CROSS_VALIDATION, ValidationMethod.OUT_OF_BAG):
            _, high = compute_wilson_interval(min(chance_value, 1.0), sample_size, self._t_quantile)
        return Estimate(value, float(low), float(high), influences)

    def _estimate_cost(self, value: float, influences: Floats) -> Estimate:
        """Return the mean cost `value` with a gamma interval, as a few costly errors may make up most of it."""
        max_cost = float(np.max(self.dataset.costs, initial=np.max(self._sample_costs)))
        variance = compute_conservative_variance(influences, self.group_ids)
        variance *= self.variance_inflation * (self._t_quantile / Z_95) ** 2
        low, high = compute_gamma_interval(value, variance, max_cost / self._effective_sample_size)
        return Estimate(value, low, min(high, max_cost), influences)


def compute_mean_loss(dataset: Dataset, y_true: Floats, y_pred: Floats | float, weights: Floats) -> float:
    """Return the weighted error rate, or for regression the weighted mean squared error."""
    return float(np.average(compute_loss(y_true, y_pred, dataset.is_regression), weights=weights))


def compute_score(dataset: Dataset, y_true: Floats, y_pred: Floats, weights: Floats) -> float:
    """Return the weighted accuracy, or for regression R²."""
    error = compute_mean_loss(dataset, y_true, y_pred, weights)
    if not dataset.is_regression:
        return 1 - error
    variance = 0.0
    if np.ptp(y_true):
        variance = compute_mean_loss(dataset, y_true, float(np.average(y_true, weights=weights)), weights)
    return 1 - error / variance if variance else float(error == 0)


def _divide_or_nan(numerators: Floats, denominators: Floats) -> Floats:
    quotients = np.full(len(numerators), np.nan)
    np.divide(numerators, denominators, out=quotients, where=denominators > 0)
    return quotients
