"""Slow, direct versions of CHAID's and ctree's choice at one node, built on pandas and scipy."""

import math
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats


def compute_group_p(y, masks):
    """Return the p-value of Pearson's χ² or ANOVA's F between the rows of each of `masks`."""
    if y.dtype.kind == "f":
        return stats.f_oneway(*(y[mask] for mask in masks)).pvalue
    counts = np.array([[(y[mask] == label).sum() for label in y.unique()] for mask in masks])
    return stats.chi2_contingency(counts[:, counts.any(axis=0)], correction=False).pvalue


def bin_series(series):
    """Return CHAID's ten bins of the numeric `series`."""
    return np.floor(10 * series.rank() / (series.count() + 1))


def run_chaid_test(x, y, min_leaf, *, is_ordered):
    """Return the adjusted p-value of the categories `x`, and the row count of each merged group."""
    masks = [x == value for value in sorted(x.dropna().unique())]
    missing_mask = x.isna()
    category_count = len(masks) + int(missing_mask.any())
    if missing_mask.any() and not is_ordered:
        masks.append(missing_mask)

    def list_pairs():
        return [pair for pair in combinations(range(len(masks)), 2) if not is_ordered or pair[1] == pair[0] + 1]

    def compute_pair_p(pair):
        return round(compute_group_p(y, [masks[index] for index in pair]), 11)

    def merge_pair(pair):
        masks[pair[0]] = masks[pair[0]] | masks.pop(pair[1])

    while len(masks) > 2 and compute_pair_p(max(list_pairs(), key=compute_pair_p)) > 0.05:
        merge_pair(max(list_pairs(), key=compute_pair_p))
    while len(masks) > 1 and min(map(sum, masks)) < min_leaf:
        smallest = int(np.argmin(list(map(sum, masks))))
        merge_pair(max((pair for pair in list_pairs() if smallest in pair), key=compute_pair_p))

    if missing_mask.any() and is_ordered:
        closest = max(range(len(masks)), key=lambda index: compute_group_p(y, [masks[index], missing_mask]))
        joined_masks = [mask | missing_mask if index == closest else mask for index, mask in enumerate(masks)]
        separate_masks = [*masks, missing_mask]
        joined_p = compute_group_p(y, joined_masks) if len(masks) > 1 else 1.0
        is_separate = min(map(sum, separate_masks)) >= min_leaf and compute_group_p(y, separate_masks) < joined_p
        masks = separate_masks if is_separate else joined_masks
    group_count = len(masks)
    if group_count < 2:
        return math.inf, []
    if not is_ordered:
        multiplier = special.stirling2(category_count, group_count, exact=True)
    elif missing_mask.any():
        multiplier = math.comb(category_count - 2, group_count - 2)
        multiplier += group_count * math.comb(category_count - 2, group_count - 1)
    else:
        multiplier = math.comb(category_count - 1, group_count - 1)
    return multiplier * compute_group_p(y, masks), sorted(map(sum, masks))


def compute_quadratic_statistic(x, y):
    """Return the permutation test's quadratic form and its degrees of freedom, as Strasser and Weber define them."""
    x_matrix, y_matrix = (pd.get_dummies(series.to_frame(), dtype=float).to_numpy(float) for series in (x, y))
    x_matrix = x_matrix - x_matrix.mean(axis=0)
    y_matrix = y_matrix - y_matrix.mean(axis=0)
    linear_statistic = (x_matrix.T @ y_matrix).ravel()
    covariance = np.kron(x_matrix.T @ x_matrix, y_matrix.T @ y_matrix) / (len(x) - 1)
    inverse = np.linalg.pinv(covariance, rtol=1e-9, hermitian=True)
    return linear_statistic @ inverse @ linear_statistic, round(np.trace(covariance @ inverse))


def find_best_binary_statistic(x, y, min_leaf):
    """Return the largest quadratic statistic among all thresholds or groupings of `x`, which has no missing value."""
    values = sorted(x.unique())
    if x.dtype.kind == "f":
        masks = [x <= value for value in values]
    else:
        masks = [x.isin(group) for size in range(1, len(values)) for group in combinations(values[1:], size)]
    allowed_masks = [mask for mask in masks if min_leaf <= mask.sum() <= len(x) - min_leaf]
    return max(compute_quadratic_statistic(mask.astype(float), y)[0] for mask in allowed_masks)
