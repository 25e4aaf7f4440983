"""The cumulative share of the rows, and of the positives or the target's total, down a list of leaves."""

from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.evaluation.segments import Segments
from dtviewer.model.fitted_model import FittedModel


class CumulativeShares(NamedTuple):
    """Fractions with one element per leaf, each of which includes that leaf and those before it."""

    row_fractions: Floats
    # Of the positive class's weight, or of the target's total. None if there is no positive class, or if the target
    # has negative values or a total of zero.
    target_fractions: Floats | None


def compute_cumulative_shares(model: FittedModel, segments: Segments, order: Ints) -> CumulativeShares:
    """Return the cumulative shares of the `segments` of `model`, which are listed at the indices `order`."""
    row_counts = segments.row_counts[order]
    row_fractions = _compute_cumulative_fractions(row_counts)
    has_target_total = model.is_regression or model.positive_class is not None
    if not has_target_total or np.isnan(segments.lifts).all():
        return CumulativeShares(row_fractions, target_fractions=None)
    target_totals = row_counts * np.nan_to_num(segments.rates[order])
    return CumulativeShares(row_fractions, _compute_cumulative_fractions(target_totals))


def _compute_cumulative_fractions(amounts: Floats) -> Floats:
    cumulative_amounts = amounts.cumsum()
    return np.asarray(cumulative_amounts / cumulative_amounts[-1])
