"""Summaries of an evaluation's errors: the F1 score of each class, and a histogram of residuals."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.evaluation import Evaluation

_RESIDUAL_RANGE_QUANTILE = 0.99  # of the absolute residuals; larger ones are counted in the outer bins
_MIN_SIDE_BIN_COUNT = 3
_MAX_SIDE_BIN_COUNT = 15


class ResidualHistogram(NamedTuple):
    """The weight of the residuals, actual minus predicted, in equal bins that are symmetric about zero."""

    edges: Floats  # shape (bin_count + 1,)
    weights: Floats  # shape (bin_count,)
    has_outliers: bool  # some residuals lie beyond the edges, and are counted in the outer bins


def compute_f1_scores(evaluation: Evaluation) -> Floats:
    """Return the F1 score of each class, shape (class_count,); NaN for one that is neither actual nor predicted."""
    matrix = evaluation.confusion_matrix
    totals = matrix.sum(axis=0) + matrix[:-1].sum(axis=1)
    return np.asarray(np.divide(2 * np.diag(matrix), totals, out=np.full(len(totals), np.nan), where=totals > 0))


def compute_residual_histogram(evaluation: Evaluation) -> ResidualHistogram:
    """Return the histogram of the residuals of `evaluation`, whose target is numeric."""
    residuals = evaluation.y_true - evaluation.y_pred
    magnitudes = np.abs(residuals)
    limit = float(np.quantile(magnitudes, _RESIDUAL_RANGE_QUANTILE, method="higher") or magnitudes.max() or 1.0)
    side_bin_count = int(np.clip(np.sqrt(len(residuals)) / 2, _MIN_SIDE_BIN_COUNT, _MAX_SIDE_BIN_COUNT))
    edges = np.linspace(-limit, limit, 2 * side_bin_count + 2)  # an odd bin count centres one bin on zero
    weights, _ = np.histogram(residuals.clip(-limit, limit), edges, weights=evaluation.weights)
    return ResidualHistogram(edges, weights, has_outliers=bool(magnitudes.max() > limit))
