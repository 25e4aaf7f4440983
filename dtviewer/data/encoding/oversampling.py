"""Detecting oversampling: some rows, usually those of a rare class, copied many times each.

A pattern is a distinct row, target included. Arrays are indexed by pattern, and `ranks` by [attribute, pattern].
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.cluster_statistics import compute_match_probability
from dtviewer.data.encoding.column import Floats, Ints, Mask

_MIN_CLASS_PATTERN_COUNT = 2
_MIN_FREQUENT_PATTERN_COUNT = 3  # one or two frequent rows among others of their class are common cases
_MIN_REFERENCE_PATTERN_COUNT = 20
_MIN_DISTINCT_REFERENCE_RATIO = 0.5  # of the reference patterns to the repeated rows, in a table of one attribute
_MAX_FREQUENT_PATTERN_FRACTION = 0.2
_MIN_COUNT_GAP_RATIO = 3  # of the rarest frequent pattern's count to that of the next pattern
_MAX_COUNT_VARIATION = 0.5  # the coefficient of variation of the counts, beyond that of Poisson counts
_MIN_EXCESS_RATIO = 1.75  # of the mean count to the count that chance or the other rows would give
_MIN_DIVERSITY_RATIO = 0.6  # of the differences among the patterns to those among the other patterns
_MIN_FREE_DIVERSITY = 0.95  # this and the next are probabilities that two patterns differ in an attribute
_MAX_COMMON_DIVERSITY = 0.5
_MAX_TESTED_CLASSES = 50


def find_oversampled_patterns(counts: Ints, class_codes: Ints | None, ranks: NDArray[np.int32]) -> Mask:
    """Return whether each pattern, which occurs `counts` times, is oversampled. `class_codes` is None for numbers."""
    oversampled_mask = np.zeros(len(counts), bool)
    for candidate_mask, reference_mask in _iterate_candidates(counts, class_codes):
        if reference_mask.sum() < _MIN_REFERENCE_PATTERN_COUNT:
            continue
        if counts[candidate_mask].mean() < _MIN_EXCESS_RATIO * counts[reference_mask].mean():
            continue
        if are_common_cases(ranks[:, candidate_mask], ranks[:, reference_mask]):
            continue
        if _are_implausible_repeats(counts[candidate_mask], ranks[:, candidate_mask], ranks[:, reference_mask]):
            oversampled_mask |= candidate_mask
    return oversampled_mask


def are_common_cases(ranks: NDArray[np.int32], reference_ranks: NDArray[np.int32]) -> bool:
    """Return whether the patterns agree in every attribute that varies freely among the reference patterns.

    Idle accounts do so: all their amounts are zero, though they differ in plan and region.
    """
    if ranks.shape[1] < _MIN_CLASS_PATTERN_COUNT or reference_ranks.shape[1] < _MIN_REFERENCE_PATTERN_COUNT:
        return False
    is_free = _compute_diversities(reference_ranks) >= _MIN_FREE_DIVERSITY
    return bool(is_free.any() and (_compute_diversities(ranks[is_free]) <= _MAX_COMMON_DIVERSITY).all())


def _iterate_candidates(counts: Ints, class_codes: Ints | None) -> Iterator[tuple[Mask, Mask]]:
    """Yield each set of patterns that may be oversampled, with the reference patterns that show ordinary rows."""
    distinct_counts = np.unique(counts)
    is_above_gap = distinct_counts[1:] >= _MIN_COUNT_GAP_RATIO * distinct_counts[:-1]
    for min_count in distinct_counts[1:][is_above_gap]:
        frequent_mask = counts >= min_count
        if _MIN_FREQUENT_PATTERN_COUNT <= frequent_mask.sum() <= _MAX_FREQUENT_PATTERN_FRACTION * len(counts):
            yield frequent_mask, ~frequent_mask
    if class_codes is None:
        return
    pattern_counts = np.bincount(class_codes)
    reference_class, *other_classes = np.argsort(-pattern_counts, kind="stable")[:_MAX_TESTED_CLASSES]
    for class_code in other_classes:
        class_mask = class_codes == class_code
        if pattern_counts[class_code] >= _MIN_CLASS_PATTERN_COUNT and _are_counts_uniform(counts[class_mask]):
            yield class_mask, class_codes == reference_class


def _are_counts_uniform(counts: Ints) -> bool:
    """Return whether `counts` fit equal sampling probabilities. Natural repeats have a long tail."""
    mean_count = counts.mean()
    return bool(counts.var() <= mean_count - 1 + (_MAX_COUNT_VARIATION * mean_count) ** 2)


def _are_implausible_repeats(counts: Ints, ranks: NDArray[np.int32], reference_ranks: NDArray[np.int32]) -> bool:
    """Return whether the patterns are as diverse as the reference patterns, yet repeat far more than chance gives.

    Variants of one common case, such as idle accounts on each plan, fail both tests: they share most of their
    values, and they hold every combination of the rest.
    """
    reference_diversity = _compute_diversities(reference_ranks).sum()
    if _compute_diversities(ranks).sum() < _MIN_DIVERSITY_RATIO * reference_diversity:
        return False
    if len(ranks) == 1:  # one attribute has no combinations
        return bool(reference_ranks.shape[1] >= counts.sum() * _MIN_DISTINCT_REFERENCE_RATIO)
    expected_counts = np.full(len(counts), float(counts.sum()))
    for attribute_ranks in ranks:
        expected_counts *= np.bincount(attribute_ranks, counts)[attribute_ranks] / counts.sum()
    # The mean of a Poisson count, given that it is not zero.
    expected_counts = expected_counts.clip(np.finfo(np.float64).eps)
    expected_counts /= -np.expm1(-expected_counts)
    return bool(counts.sum() >= _MIN_EXCESS_RATIO * expected_counts.sum())


def _compute_diversities(ranks: NDArray[np.int32]) -> Floats:
    """Return the probability that two patterns differ in each attribute, shape (attribute_count,)."""
    return np.array([1 - compute_match_probability(attribute_ranks) for attribute_ranks in ranks])
