"""Splitting samples into earlier ones for training, and later ones for validation."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints

_GROUP_FOLD_COUNT = 3


def compute_time_splits(times: Floats, groups: Floats | None, fractions: Sequence[float]) -> list[tuple[Ints, Ints]]:
    """Return (training, validation) sample indices for the period that starts at each quantile in `fractions`.

    All earlier samples train, and equal times stay together. With `groups`, a period is validated one fold of groups
    at a time, and the earlier samples of those groups do not train.
    """
    if not np.ptp(times):
        return []
    quantiles = np.quantile(times, fractions, method="higher")
    second_time = times[times > times.min()].min()
    starts = np.unique(quantiles.clip(second_time)).tolist()
    group_indices = None if groups is None else np.unique(groups, return_inverse=True)[1]
    splits = []
    for start, end in pairwise([*starts, np.inf]):
        earlier_mask = times < start
        period_mask = times >= start
        if end == np.inf:
            period_mask &= times <= end
        else:
            period_mask &= times < end
        if group_indices is None:
            splits.append((earlier_mask, period_mask))
            continue
        for fold in range(_GROUP_FOLD_COUNT):
            validation_mask = period_mask & (group_indices % _GROUP_FOLD_COUNT == fold)
            training_mask = earlier_mask & ~np.isin(group_indices, group_indices[validation_mask])
            splits.append((training_mask, validation_mask))
    return [
        (np.flatnonzero(training_mask), np.flatnonzero(validation_mask))
        for training_mask, validation_mask in splits
        if training_mask.any() and validation_mask.any()
    ]
