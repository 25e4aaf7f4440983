"""The difference between two models' scores on the same samples, with its paired confidence interval."""

import math
from enum import Enum, auto
from typing import NamedTuple, Self

import numpy as np

from dtviewer.model.evaluation.confidence_intervals import (
    Estimate,
    compute_conservative_variance,
    compute_effective_sample_size,
    compute_t_quantile,
)
from dtviewer.model.evaluation.evaluation import Evaluation, Metric

# Pairing cancels the noise that both models share, but not the variance of refitting them, which is therefore a larger
# part of a difference's variance than of a score's. This is the ratio of those parts, set by simulation.
_REFITTING_VARIANCE_RATIO = 2.0
# The smallest improvement that matters: a fraction of the cost, or a fraction of (1 - score) clipped to a range.
_MIN_COST_REDUCTION_FRACTION = 0.1
_MIN_ERROR_REDUCTION_FRACTION = 0.25
_MIN_SCORE_IMPROVEMENT_RANGE = (0.01, 0.02)
_ROUNDING_TOLERANCE = 1e-9  # relative to the scores; a smaller difference is rounding error


class ErrorMetric(Enum):
    """A regression's error, in the unit of the target."""

    RMSE = auto()
    MAE = auto()


ComparedMetric = Metric | ErrorMetric


class ScoreDifference(NamedTuple):
    """One model's score less another's, as an estimate of their difference on fresh rows."""

    value: float
    standard_error: float
    degrees_of_freedom: float
    max_magnitude: float = math.inf  # that the metric allows; it clips the interval

    @property
    def margin(self) -> float:
        """The half-width of the 95% confidence interval, before it is clipped."""
        return self._compute_margin(comparison_count=1)

    @property
    def low(self) -> float:
        """The lower bound of the 95% confidence interval."""
        return max(self.value - self.margin, -self.max_magnitude)

    @property
    def high(self) -> float:
        """The upper bound of the 95% confidence interval."""
        return min(self.value + self.margin, self.max_magnitude)

    def to_improvement(self, metric: ComparedMetric) -> Self:
        """Return this difference in `metric`, with the sign that makes it positive if the first model is better."""
        return self._replace(value=-self.value) if is_lower_better(metric) else self

    def is_significantly_positive(self, comparison_count: int) -> bool:
        """Return whether it exceeds 0, after Bonferroni's correction for `comparison_count` comparisons."""
        return self.value > self._compute_margin(comparison_count)

    def _compute_margin(self, comparison_count: int) -> float:
        return float(compute_t_quantile(self.degrees_of_freedom, comparison_count)) * self.standard_error


def is_lower_better(metric: ComparedMetric) -> bool:
    """Return whether `metric` is a cost or an error."""
    return metric is Metric.COST or isinstance(metric, ErrorMetric)


def estimate_score(evaluation: Evaluation, metric: ComparedMetric) -> Estimate:
    """Return the estimate of `metric`. An `ErrorMetric` has no interval of its own, so its bounds equal its value."""
    if isinstance(metric, Metric):
        return evaluation.estimate_metric(metric)
    weight_fractions = evaluation.weights / evaluation.weights.sum()
    absolute_errors = np.abs(evaluation.y_true - evaluation.y_pred)
    if metric is ErrorMetric.RMSE and evaluation.rmse:
        value = evaluation.rmse
        influences = weight_fractions * (absolute_errors**2 - evaluation.error) / (2 * value)
    else:
        value = evaluation.mae
        influences = weight_fractions * (absolute_errors - value)
    return Estimate(value, value, value, influences)


def estimate_difference(candidate: Evaluation, reference: Evaluation, metric: ComparedMetric) -> ScoreDifference:
    """Return the `metric` of `candidate` less that of `reference`. Both have the same samples, in the same order."""
    candidate_estimate = estimate_score(candidate, metric)
    reference_estimate = estimate_score(reference, metric)
    influences = candidate_estimate.influences - reference_estimate.influences
    refitting_fraction = max(candidate.variance_inflation, reference.variance_inflation) - 1
    variance = compute_conservative_variance(influences, reference.group_ids)
    variance *= 1 + _REFITTING_VARIANCE_RATIO * refitting_fraction
    sample_size = compute_effective_sample_size(reference.weights, reference.group_ids)
    # Models that agree on every sample may still differ on fresh rows, so one more disagreement is allowed for.
    variance += _compute_sample_effect(reference, metric, sample_size) ** 2
    value = candidate_estimate.value - reference_estimate.value
    if math.isclose(candidate_estimate.value, reference_estimate.value, rel_tol=_ROUNDING_TOLERANCE):
        value = 0.0
    max_magnitude = 1.0 if metric in (Metric.ACCURACY, Metric.AUC) else math.inf
    return ScoreDifference(value, math.sqrt(variance), max(sample_size - 1, 1), max_magnitude)


def _compute_sample_effect(evaluation: Evaluation, metric: ComparedMetric, sample_size: float) -> float:
    """Return how far one misclassified sample of `sample_size` would move `metric`; 0 for a regression's metrics."""
    if metric is Metric.ACCURACY:
        return 1 / sample_size
    if metric is Metric.COST:
        return float(evaluation.dataset.costs.max()) / sample_size
    if metric is Metric.AUC:  # a sample of the rarer class that is ranked at random
        positive_fraction = float(evaluation.is_positive.mean())
        return 0.5 / max(1.0, sample_size * min(positive_fraction, 1 - positive_fraction))
    return 0.0


def is_significantly_better(candidate: Evaluation, reference: Evaluation) -> bool:
    """Return whether `candidate` beats `reference` on the latter's primary metric, over the same samples.

    The improvement must exceed both its margin of error and the smallest improvement that matters.
    """
    metric = reference.primary_metric
    reference_score = reference.estimate_metric(metric).value
    if metric is Metric.COST:
        min_improvement = _MIN_COST_REDUCTION_FRACTION * reference_score
    else:
        error_reduction = _MIN_ERROR_REDUCTION_FRACTION * (1 - reference_score)
        min_improvement = float(np.clip(error_reduction, *_MIN_SCORE_IMPROVEMENT_RANGE))
    improvement = estimate_difference(candidate, reference, metric).to_improvement(metric)
    return improvement.value > max(min_improvement, improvement.margin)
