"""The scored rows in bins of equal weight, from the highest prediction down."""

from numbers import Integral
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.errors import Error
from dtviewer.model.evaluation.evaluation import Evaluation

DECILE_COUNT = 10
_MAX_BIN_COUNT = 1_000
_MIN_RANKED_FOLD_SIZE = 4  # smaller folds, as in leave-one-out, are ranked together


class GainsTable(NamedTuple):
    """Arrays with one element per bin. The last three are NaN for a target with negative values or a total of 0."""

    row_counts: Floats
    totals: Floats  # the weight of the positive class, or the total of a numeric target
    rates: Floats  # of the positive class, or the mean
    lifts: Floats
    captured_fractions: Floats  # of the total, in this bin and those before it
    cumulative_lifts: Floats


def compute_gains_table(evaluation: Evaluation, bin_count: int = DECILE_COUNT) -> GainsTable:
    """Return `bin_count` bins of the samples of `evaluation`. Samples with equal predictions are shared evenly.

    For classes, the bins are read from the cumulative gains curve, so the two agree.
    """
    if isinstance(bin_count, bool) or not isinstance(bin_count, Integral) or not 1 <= bin_count <= _MAX_BIN_COUNT:
        raise Error(f"bins must be an integer from 1 to {_MAX_BIN_COUNT:,}, not {bin_count!r}.")
    edges = np.linspace(0, 1, bin_count + 1)
    if evaluation.dataset.is_regression:
        cumulative_totals = _accumulate_target(evaluation, edges)
        has_lift = evaluation.y_true.min() >= 0 and evaluation.y_true.any()
    else:
        roc_curve = evaluation.require_roc_curve()
        cumulative_totals = np.interp(edges, roc_curve.selected_fraction, roc_curve.true_positives)
        has_lift = True
    row_counts = np.full(bin_count, evaluation.weights.sum() / bin_count)
    totals = np.diff(cumulative_totals)
    rates = totals / row_counts
    overall_total = cumulative_totals[-1] if has_lift else np.nan
    captured_fractions = cumulative_totals[1:] / overall_total
    return GainsTable(
        row_counts=row_counts,
        totals=totals,
        rates=rates if evaluation.dataset.is_regression else rates.clip(0, 1),
        lifts=bin_count * totals / overall_total,
        captured_fractions=captured_fractions,
        cumulative_lifts=captured_fractions / edges[1:],
    )


def _accumulate_target(evaluation: Evaluation, edges: Floats) -> Floats:
    """Return the total of the numeric target in the top fractions `edges` of each fold's samples."""
    fold_ids = evaluation.fold_ids
    if fold_ids is None or np.bincount(fold_ids).min() < _MIN_RANKED_FOLD_SIZE:
        fold_ids = np.zeros(len(evaluation.y_true), np.int64)
    cumulative_totals = np.zeros(len(edges))
    for fold_id in range(fold_ids.max() + 1):
        is_in_fold = fold_ids == fold_id
        weights = evaluation.weights[is_in_fold]
        _, ranks = np.unique(-evaluation.y_pred[is_in_fold], return_inverse=True)
        point_weights = np.bincount(ranks + 1, weights).cumsum()
        point_totals = np.bincount(ranks + 1, weights * evaluation.y_true[is_in_fold]).cumsum()
        cumulative_totals += np.interp(edges, point_weights / point_weights[-1], point_totals)
    return cumulative_totals
