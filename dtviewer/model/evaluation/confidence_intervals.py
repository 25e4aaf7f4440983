"""95% confidence intervals for statistics of weighted, clustered samples. scipy is imported on first use."""

import math
from typing import Any, NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints

Z_95 = 1.959964  # the 97.5% quantile of the standard normal distribution
_TAIL_PROBABILITY = 0.025
_MIN_VARIANCE = 1e-20
_MAX_LOG_MARGIN = 5.0  # two or three samples give a margin that would overflow
_CHANCE_R_SQUARED_SAMPLES = 4.0  # chance splits move R² by about this over the sample count, however weak the signal
_UNSEEN_EXTREME_COUNT = 1.5  # in a table of the same size, for the lower bound of R²


class Estimate(NamedTuple):
    """A statistic with its 95% confidence interval."""

    value: float
    low: float
    high: float
    influences: Floats  # how far each sample moves the value; they sum to zero


def compute_t_quantile(degrees_of_freedom: Any, comparison_count: int = 1) -> Any:
    """Return the 97.5% quantile of Student's t, elementwise, with Bonferroni's correction for `comparison_count`."""
    from scipy.special import stdtrit

    return stdtrit(degrees_of_freedom, 1 - _TAIL_PROBABILITY / comparison_count)


def compute_margin_of_error(influences: Floats, group_ids: Ints) -> float:
    """Return the half-width of the 95% normal interval that `influences` imply."""
    return Z_95 * math.sqrt(compute_conservative_variance(influences, group_ids))


def compute_clustered_variance(influences: Floats, group_ids: Ints) -> float:
    """Return the variance of a statistic, summing `influences` within each group, such as a row and its duplicates."""
    return float((np.bincount(group_ids, influences) ** 2).sum())


def compute_conservative_variance(influences: Floats, group_ids: Ints) -> float:
    """Return the clustered variance, but at least that of independent samples, as a few groups can agree by chance."""
    return max(compute_clustered_variance(influences, group_ids), float(influences @ influences))


def compute_effective_sample_size(weights: Floats, group_ids: Ints) -> float:
    """Return Kish's effective number of groups."""
    return 1 / compute_clustered_variance(weights / weights.sum(), group_ids)


def compute_implied_sample_size(proportion: Any, variance: Any, fallback_size: Any) -> Any:
    """Return the size of a binomial sample whose `proportion` has `variance`, or `fallback_size` where that is 0."""
    implied_size = proportion * (1 - proportion) / np.maximum(variance, _MIN_VARIANCE)
    return np.where(variance > _MIN_VARIANCE, implied_size, fallback_size)


def compute_auc_sample_size(auc: float, positive_count: float, negative_count: float) -> float:
    """Return the size of a binomial sample with the variance that Hanley and McNeil give an AUC without ties.

    Their formula is not symmetric in the classes, so the rarer class takes the term with the larger variance.
    """
    rare_count, common_count = sorted([positive_count, negative_count])
    skill = max(auc, 1 - auc)
    pair_covariances = (rare_count - 1) * (1 - skill) / (2 - skill) + (common_count - 1) * skill / (1 + skill)
    return rare_count * common_count / (1 + pair_covariances)


def compute_wilson_interval(proportion: Any, sample_size: Any, quantile: float = Z_95) -> tuple[Any, Any]:
    """Return the bounds of the Wilson interval of `proportion`, elementwise."""
    bernoulli_variance = np.maximum(proportion * (1 - proportion), 0)
    shrinkage = quantile**2 / sample_size
    centre = proportion + shrinkage / 2
    margin = quantile * np.sqrt(bernoulli_variance / sample_size + shrinkage / (4 * sample_size))
    low = np.clip((centre - margin) / (1 + shrinkage), 0, proportion)
    high = np.clip((centre + margin) / (1 + shrinkage), proportion, 1)
    return low, high


def compute_gamma_interval(total: float, variance: float, max_increment: float) -> tuple[float, float]:
    """Return Fay and Feuer's interval of a sum of rare events, the largest of which would add `max_increment`."""
    from scipy.special import gammaincinv

    def compute_quantile(mean: float, gamma_variance: float, probability: float) -> float:
        return float(gammaincinv(mean**2 / gamma_variance, probability)) * gamma_variance / mean

    low = compute_quantile(total, variance, _TAIL_PROBABILITY) if variance > _MIN_VARIANCE * total**2 else total
    high = compute_quantile(total + max_increment, variance + max_increment**2, 1 - _TAIL_PROBABILITY)
    return low, high


def compute_r_squared_interval(
    r_squared: Estimate, baseline_errors: Floats, weights: Floats, group_ids: Ints, variance_inflation: float
) -> tuple[float, float]:
    """Return a t interval of R², which is symmetric in log(1 - R²). `baseline_errors` are squared, by sample.

    A long-tailed target has extremes that the samples lack, so the lower bound allows for some that are unexplained.
    """
    error_ratio = 1 - r_squared.value
    if error_ratio <= 0:
        return 1.0, 1.0
    group_influences = np.bincount(group_ids, r_squared.influences)[np.bincount(group_ids) > 0]
    squared_influences = (group_influences / error_ratio) ** 2
    clustered_variance = float(squared_influences.sum())
    # Satterthwaite's degrees of freedom, which are few if a few samples account for most of the variance.
    variance_of_variance = max(len(squared_influences) * float(squared_influences.var()), _MIN_VARIANCE)
    degrees_of_freedom = min(2 * clustered_variance**2 / variance_of_variance, len(squared_influences) - 1)
    sample_count = len(weights)
    sampling_variance = compute_conservative_variance(r_squared.influences / error_ratio, group_ids)
    log_variance = variance_inflation * sampling_variance + (_CHANCE_R_SQUARED_SAMPLES / sample_count) ** 2
    log_margin = compute_t_quantile(max(degrees_of_freedom, 1)) * math.sqrt(log_variance)
    margin_factor = math.exp(min(log_margin, _MAX_LOG_MARGIN))

    max_squared_score = baseline_errors.max() / np.average(baseline_errors, weights=weights)
    excess_squared_score = max(0.0, max_squared_score - 2 * math.log(sample_count))  # over a normal sample's maximum
    unseen_fraction = _UNSEEN_EXTREME_COUNT * excess_squared_score / sample_count
    pessimistic_ratio = max(error_ratio, (error_ratio + unseen_fraction) / (1 + unseen_fraction))
    return 1 - pessimistic_ratio * margin_factor, 1 - error_ratio / margin_factor
