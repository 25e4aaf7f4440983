"""Finds the few extreme values of a numeric target that would decide a regression tree's splits."""

from weakref import WeakKeyDictionary

import numpy as np

from dtviewer.data.encoding.dataset import Dataset

_MAX_OUTLIER_COUNT = 10
_MAX_FEW_OUTLIER_COUNT = 3
_MAX_OUTLIER_FRACTION = 0.05  # more than a few rows, and than this fraction, are a segment in their own right
_MIN_ROWS_PER_OUTLIER = 10
_MIN_TAIL_ROW_COUNT = 8  # the other rows that differ from the median, which give the target its scale
_MIN_GAP_RATIO = 4  # of an outlier's distance from the median to that of any other row
_MIN_SQUARED_ERROR_FRACTION = 0.25  # of the target's sum of squares
_outliers_cache: WeakKeyDictionary[Dataset, list[int]] = WeakKeyDictionary()


def find_target_outliers(dataset: Dataset) -> list[int]:
    """Return the rows whose numeric target is far beyond the tail of the others, the most extreme first."""
    if dataset not in _outliers_cache:
        _outliers_cache[dataset] = _search_outliers(dataset) if dataset.is_regression else []
    return _outliers_cache[dataset]


def _search_outliers(dataset: Dataset) -> list[int]:
    rows = dataset.labelled_rows
    y = dataset.y[rows]
    distances = np.abs(y - np.median(y))
    extreme_count = min(_MAX_OUTLIER_COUNT + _MIN_TAIL_ROW_COUNT, int(np.count_nonzero(distances)))
    if extreme_count <= _MIN_TAIL_ROW_COUNT:
        return []
    extremes = np.argpartition(-distances, extreme_count - 1)[:extreme_count]
    extremes = extremes[np.lexsort((extremes, -distances[extremes]))]
    gap_ratios = distances[extremes[:-1]] / distances[extremes[1:]]
    weights = dataset.weights[rows]
    squared_errors = weights * (y - np.average(y, weights=weights)) ** 2
    max_count = max(_MAX_FEW_OUTLIER_COUNT, int(_MAX_OUTLIER_FRACTION * len(rows)))
    max_count = min(
        max_count, _MAX_OUTLIER_COUNT, len(rows) // _MIN_ROWS_PER_OUTLIER, extreme_count - _MIN_TAIL_ROW_COUNT
    )
    for count in range(max_count, 0, -1):
        if gap_ratios[count - 1] < _MIN_GAP_RATIO:
            continue
        if squared_errors[extremes[:count]].sum() >= _MIN_SQUARED_ERROR_FRACTION * squared_errors.sum():
            return list(rows[extremes[:count]].tolist())
    return []
