"""Statistics of a target within groups of rows.

Groups are numbered from 0 without gaps. `targets` and `residuals` are centred, with shape (component_count, row_count).
"""

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask

_MAX_CLASS_COMPONENTS = 4
_BACKFITTING_PASS_COUNT = 2
_SHRINKAGE_ROW_COUNT = 10  # pulls the effect of a rare bin towards zero
_MAX_DENSE_CELLS_PER_ROW = 16  # beyond this, sorting the cells is faster than counting them


def number_groups(keys: NDArray[np.generic]) -> Ints:
    """Return the index of each of `keys` among their distinct values."""
    return np.unique_inverse(keys).inverse_indices.astype(np.int64)


def refine_groups(groups: Ints, codes: Ints) -> Ints:
    """Return `groups` subdivided by `codes`."""
    cells = groups * (codes.max() + 1) + codes
    if cells.max() > _MAX_DENSE_CELLS_PER_ROW * len(cells):
        return number_groups(cells)
    cell_indices = np.cumsum(np.bincount(cells) > 0) - 1
    return np.asarray(cell_indices[cells])


def compute_quantiles(codes: Ints) -> Floats:
    """Return the mid-rank of each of `codes`, as a fraction between 0 and 1."""
    counts = np.bincount(codes)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes] / len(codes))


def standardize_target(y: Floats, *, is_regression: bool) -> Floats:
    """Return `y` as centred components whose variances sum to 1: ranks, or class indicators. `y` must vary."""
    codes = number_groups(y)
    if is_regression:
        components = compute_quantiles(codes)[np.newaxis]
    else:
        class_count = int(codes.max()) + 1
        component_count = 1 if class_count == 2 else min(class_count, _MAX_CLASS_COMPONENTS)
        indicators = codes % _MAX_CLASS_COMPONENTS == np.arange(component_count)[:, np.newaxis]
        components = indicators.astype(np.float64)
    components = components - components.mean(axis=1, keepdims=True)
    return np.asarray(components / np.sqrt(components.var(axis=1).sum()))


def compute_additive_residuals(targets: Floats, bins: list[Ints], training_mask: Mask) -> Floats:
    """Return the residuals of an additive model of each attribute's `bins`, fitted to the rows in `training_mask`."""
    residuals = targets.copy()
    weights = training_mask.astype(np.float64)
    divisors = [np.bincount(attribute_bins, weights) + _SHRINKAGE_ROW_COUNT for attribute_bins in bins]
    for component in residuals:
        for _ in range(_BACKFITTING_PASS_COUNT):
            for attribute_bins, divisor in zip(bins, divisors, strict=True):
                effects = np.bincount(attribute_bins, component * weights) / divisor
                component -= effects[attribute_bins]
    return residuals


def compute_within_covariance(groups: Ints, residuals: Floats) -> tuple[float, float]:
    """Return the covariance of two rows of one group, and its z-score if rows were independent with variance 1.

    Every row that shares its group has the same weight, whatever the group's size.
    """
    sizes = np.bincount(groups)
    pair_weights = np.where(sizes > 1, 1 / (sizes - 1).clip(1), 0.0)
    shared_row_count = int(sizes[sizes > 1].sum())
    if not shared_row_count:
        return 0.0, 0.0
    product_sum = 0.0
    for component in residuals:
        pair_products = np.bincount(groups, component) ** 2 - np.bincount(groups, component**2)
        product_sum += float(pair_products @ pair_weights)
    standard_error = float(np.sqrt(2 * (sizes @ pair_weights)))
    return product_sum / shared_row_count, product_sum / standard_error


def compute_within_variance(groups: Ints, targets: Floats) -> float:
    """Return the pooled variance within `groups`, of which at least one must have several rows."""
    sizes = np.bincount(groups)
    explained_sum = sum(float((np.bincount(groups, component) ** 2 / sizes).sum()) for component in targets)
    return (float((targets**2).sum()) - explained_sum) / (len(groups) - len(sizes))


def compute_neighbour_variance(groups: Ints, codes: Ints, targets: Floats) -> float:
    """Return half the mean squared difference between rows of groups that are adjacent in the order of `codes`."""
    sizes = np.bincount(groups)
    order = np.argsort(np.bincount(groups, codes) / sizes, kind="stable")
    pair_weights = np.minimum(sizes[order[:-1]], sizes[order[1:]])
    squared_differences = np.zeros(len(pair_weights))
    for component in targets:
        means = (np.bincount(groups, component) / sizes)[order]
        mean_squares = (np.bincount(groups, component**2) / sizes)[order]
        squared_differences += mean_squares[:-1] + mean_squares[1:] - 2 * means[:-1] * means[1:]
    return float(np.average(squared_differences, weights=pair_weights)) / 2


def compute_smoothness_z_score(groups: Ints, codes: Ints, targets: Floats) -> float:
    """Return the evidence that the means of `groups` depend on the order of `codes`.

    It is the larger z-score of two correlations: of a mean with its position, and with the next mean.
    """
    sizes = np.bincount(groups)
    order = np.argsort(np.bincount(groups, codes) / sizes, kind="stable")
    means = np.array([np.bincount(groups, component) / sizes for component in targets])[:, order]
    means -= means.mean(axis=1, keepdims=True)
    means /= np.linalg.norm(means)
    positions = np.linspace(-1, 1, len(sizes))
    trend = np.linalg.norm(means @ positions) / np.linalg.norm(positions)
    autocorrelation = (means[:, :-1] * means[:, 1:]).sum()
    return float(max(trend, autocorrelation) * np.sqrt(len(sizes)))


def compute_match_probability(groups: Ints | NDArray[np.int32]) -> float:
    """Return the probability that two different rows are in the same group."""
    sizes = np.bincount(groups)
    return float(sizes @ (sizes - 1.0)) / (len(groups) * (len(groups) - 1))
