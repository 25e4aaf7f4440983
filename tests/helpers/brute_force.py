"""A brute-force split search that enumerates and scores every partition of the rows."""

import math
from itertools import combinations

import numpy as np


def compute_impurity(y, weights, criterion):
    """Return the weighted impurity of `y` under `criterion`."""
    if criterion == "variance":
        return np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    fractions = [weights[y == label].sum() / weights.sum() for label in set(y)]
    if criterion == "gini":
        return 1 - sum(fraction**2 for fraction in fractions)
    if criterion == "error":
        return 1 - max(fractions)
    return -sum(fraction * math.log2(fraction) for fraction in fractions)


def enumerate_partitions(values, is_category, algorithm):
    """Yield each split as a list of row masks, one per branch. C4.5's masks exclude missing values."""
    missing = np.isnan(values)
    distinct = sorted(set(values[~missing]))
    missing_branches = [missing] * bool(missing.any() and algorithm == "id3")
    if is_category and algorithm == "cart":
        groups = [values == value for value in distinct] + [missing] * bool(missing.any())
        for count in range(1, len(groups)):
            for subset in combinations(groups, count):
                yield [np.any(subset, axis=0), ~np.any(subset, axis=0)]
        return
    if is_category:
        yield [values == value for value in distinct] + missing_branches
        return
    for value in distinct[:-1]:
        low = values <= value
        high = values > value
        if algorithm == "cart":
            yield from ([low, high | missing], [low | missing, high])
        else:
            yield [low, high, *missing_branches]
    if algorithm != "c45" and missing.any() and distinct:
        yield [~missing, missing]


def compute_best_gain(values, is_category, y, weights, *, resolved_config, class_count):
    """Return the maximum gain over all valid splits on `values`, or None if there is no valid split."""
    is_c45 = resolved_config.algorithm == "c45"
    total_weight = weights.sum()
    is_scored = ~np.isnan(values) if is_c45 else np.ones(len(values), bool)
    min_branch_weight = resolved_config.min_leaf
    if is_c45 and not is_category:
        min_branch_weight = max(min_branch_weight, min(25, 0.1 * weights[is_scored].sum() / class_count))
    gains = []
    for branches in enumerate_partitions(values, is_category, resolved_config.algorithm):
        valid_branch_count = sum(weights[branch].sum() >= min_branch_weight - 1e-6 for branch in branches)
        if valid_branch_count >= (2 if is_c45 else max(2, len(branches))):
            parent_impurity, *child_impurities = (
                weights[rows].sum() * compute_impurity(y[rows], weights[rows], resolved_config.criterion)
                for rows in (is_scored, *branches)
            )
            gains.append((parent_impurity - sum(child_impurities)) / total_weight)
    if not gains:
        return None
    is_penalised = is_c45 and not is_category and resolved_config.criterion in ("gain", "gain_ratio")
    return max(gains) - is_penalised * math.log2(len(gains)) / total_weight


def compute_expected_gain(result, node_scores, attribute, class_count):
    """Return `compute_best_gain` for the index `attribute`, on the weighted rows of `node_scores`."""
    dataset = result.dataset
    rows = np.flatnonzero(node_scores.weights)
    return compute_best_gain(
        dataset.values[attribute, rows],
        dataset.attributes[attribute].is_categorical,
        dataset.y[rows],
        node_scores.weights[rows],
        resolved_config=result.resolved_config,
        class_count=class_count or 1,
    )
