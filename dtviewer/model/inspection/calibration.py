"""The observed rate of the positive class against its predicted probability."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.confidence_intervals import compute_effective_sample_size, compute_wilson_interval
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.placements import PROBABILITY_DECIMALS

_BIN_COUNT = 10


class CalibrationCurve(NamedTuple):
    """Arrays with one element per bin that has samples, by ascending probability."""

    row_counts: Floats
    probabilities: Floats  # the mean of the predicted ones
    rates: Floats
    lower_bounds: Floats  # of the rate's 95% Wilson interval
    upper_bounds: Floats


def compute_calibration_curve(evaluation: Evaluation) -> CalibrationCurve:
    """Return the samples of `evaluation` in bins of equal width, from 0 to the highest probability.

    Bins of equal weight would divide a leaf's samples by fold, as each fold gives them a slightly different
    probability, and that probability is highest where the held-out rate is lowest.
    """
    evaluation.require_roc_curve()
    probabilities = evaluation.sample_predictions.positive_probabilities
    rounded_probabilities = probabilities.round(PROBABILITY_DECIMALS)
    inner_edges = np.linspace(0, rounded_probabilities.max(), _BIN_COUNT + 1)[1:-1].round(PROBABILITY_DECIMALS)
    _, bin_indices = np.unique(np.searchsorted(inner_edges, rounded_probabilities), return_inverse=True)
    weights = evaluation.weights
    row_counts = np.bincount(bin_indices, weights).astype(np.float64)
    rates = (np.bincount(bin_indices, weights * evaluation.is_positive) / row_counts).clip(0, 1)
    sample_sizes = [
        compute_effective_sample_size(weights[bin_indices == index], evaluation.group_ids[bin_indices == index])
        for index in range(len(row_counts))
    ]
    lower_bounds, upper_bounds = compute_wilson_interval(rates, np.array(sample_sizes))
    return CalibrationCurve(
        row_counts=row_counts,
        probabilities=np.bincount(bin_indices, weights * probabilities) / row_counts,
        rates=rates,
        lower_bounds=lower_bounds,
        upper_bounds=upper_bounds,
    )


def compute_mean_probability(evaluation: Evaluation) -> float:
    """Return the mean predicted probability of the positive class, which calibration makes equal to its rate."""
    return float(np.average(evaluation.sample_predictions.positive_probabilities, weights=evaluation.weights))
