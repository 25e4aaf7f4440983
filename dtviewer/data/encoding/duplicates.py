"""Distinguishing duplicated rows from independent samples that have equal values by chance."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.inference.numbers import are_integers

RowHashes = NDArray[np.uint64]

# Fewer duplicates than these cannot inflate a score by more than about one percentage point.
_MIN_DUPLICATE_COUNT = 5
_MIN_DUPLICATE_FRACTION = 0.01
# A row that occurs more often than both of these is a common pattern, such as an idle account.
_COMMON_PATTERN_COUNT = 10
_COMMON_PATTERN_FRACTION = 0.05
_MIN_CONTINUOUS_VALUES = 50
_MIN_CONTINUOUS_DISTINCT_FRACTION = 0.95
_MIN_ISOLATED_FRACTION = 0.15  # of the repeats, that must have no near neighbour
_SIGNIFICANCE_SIGMAS = 3
_MAX_DISAGREEMENT_RATIO = 0.25  # of target disagreement among repeats to that among all samples
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15
_HASH_SHIFT_BITS = 29
_EXCESS_HASH_BITS = 11  # a float64 holds 53 of the 64 bits exactly


class Duplicates(NamedTuple):
    """The sets of duplicated rows in a dataset."""

    group_ids: Floats  # by row: the same number for the rows that belong together, or NaN
    row_count: int  # that repeat another
    sample_count: int  # the same, where a weight of 3 is three samples


def hash_rows(columns: Sequence[Floats], initial_hashes: RowHashes | None = None) -> RowHashes:
    """Return a hash of each row's values in `columns`, continuing from `initial_hashes` if given."""
    hashes = np.zeros(len(columns[0]), np.uint64) if initial_hashes is None else initial_hashes.copy()
    for column in columns:
        hashes ^= np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(_HASH_SHIFT_BITS)
        hashes *= np.uint64(_HASH_MULTIPLIER)
    return hashes


def compute_min_duplicate_count(sample_count: int) -> float:
    """Return the smallest number of duplicates that matters among `sample_count` samples."""
    return max(_MIN_DUPLICATE_COUNT, _MIN_DUPLICATE_FRACTION * sample_count)


def estimate_chance_matches(sample_rows: Ints, y: Floats, ranks: Iterable[NDArray[np.int32]]) -> Floats:
    """Return the expected number of samples equal to each row, target included, if columns were independent."""
    expected = np.full(len(y), float(len(sample_rows)))
    targets = np.unique(y, return_inverse=True)[1].astype(np.int32)
    for codes in (targets, *ranks):
        expected *= (np.bincount(codes[sample_rows], minlength=codes.max() + 1) / len(sample_rows))[codes]
    return expected


class RowPatterns(NamedTuple):
    """The distinct rows among the samples, target included."""

    sample_rows: Ints  # by sample: its row
    sample_patterns: Ints  # by sample: the index of its pattern
    rows: Ints  # by pattern: one row that has it
    counts: Ints  # by pattern: the number of samples that have it

    @staticmethod
    def from_samples(sample_rows: Ints, row_hashes: RowHashes) -> "RowPatterns":
        """Return the patterns of the samples in `sample_rows`, given the hash of each row with its target."""
        _, first_samples, sample_patterns, counts = np.unique_all(row_hashes[sample_rows])
        return RowPatterns(sample_rows, sample_patterns, rows=sample_rows[first_samples], counts=counts)

    def are_repeats_material(self, pattern_mask: Mask) -> bool:
        """Return whether the patterns in `pattern_mask` repeat often enough to inflate a score."""
        return bool((self.counts - 1)[pattern_mask].sum() >= compute_min_duplicate_count(len(self.sample_rows)))


def convert_hashes_to_ids(hashes: RowHashes) -> Floats:
    """Return `hashes` as group ids, which are floats so that NaN can mean no group."""
    return (hashes >> np.uint64(_EXCESS_HASH_BITS)).astype(np.float64)


def find_duplicated_patterns(
    patterns: RowPatterns,
    y: Floats,
    attribute_hashes: RowHashes,
    ranks: NDArray[np.int32],
    numeric_columns: Iterable[Floats],
) -> Mask:
    """Return whether each pattern is duplicated. None is if the repeats are too few or can be explained by chance.

    `attribute_hashes` holds the hash of each row's attributes, and `numeric_columns` the values of the numeric ones.
    """
    sample_rows, sample_patterns, pattern_rows, counts = patterns
    empty_mask = np.zeros(len(counts), bool)
    min_count = compute_min_duplicate_count(len(sample_rows))
    if not patterns.are_repeats_material(counts > 1):
        return empty_mask
    candidate_mask = counts <= max(_COMMON_PATTERN_COUNT, _COMMON_PATTERN_FRACTION * len(sample_rows))
    is_systematic = _has_excess_multiplicity(counts[candidate_mask], min_count)
    if not is_systematic or _has_every_combination(ranks[:, pattern_rows], attribute_hashes[pattern_rows]):
        has_continuous_column = any(_is_continuous(values[pattern_rows]) for values in numeric_columns)
        if has_continuous_column:
            expected_counts = np.zeros(len(pattern_rows))
        else:
            expected_counts = estimate_chance_matches(sample_rows, y, ranks)[pattern_rows]
        candidate_mask &= expected_counts < 1
        repeat_counts = (counts - 1) * candidate_mask
        chance_repeats = float((expected_counts * counts)[candidate_mask].sum()) / 2
        if repeat_counts.sum() < max(min_count, 2 * chance_repeats + _SIGNIFICANCE_SIGMAS * np.sqrt(chance_repeats)):
            return empty_mask
        candidate_hashes = attribute_hashes[sample_rows[candidate_mask[sample_patterns]]]
        if _has_conflicting_targets(y[sample_rows], candidate_hashes, counts[candidate_mask]):
            return empty_mask
        if not has_continuous_column:
            # Correlated columns give repeats too, but those lie among rows that differ from them in one column.
            isolated_count = repeat_counts[~_find_near_neighbours(ranks[:, pattern_rows])].sum()
            if isolated_count < max(min_count, _MIN_ISOLATED_FRACTION * repeat_counts.sum()):
                return empty_mask
    return candidate_mask & (counts > 1)


def group_duplicates(patterns: RowPatterns, pattern_mask: Mask, attribute_hashes: RowHashes) -> Duplicates | None:
    """Return the rows of the repeated patterns in `pattern_mask` as duplicates, or None if there are none."""
    pattern_mask = pattern_mask & (patterns.counts > 1)
    if not pattern_mask.any():
        return None
    # A group is all the rows with those attributes: one that held only one of their classes would predict the other.
    is_grouped = np.isin(attribute_hashes, attribute_hashes[patterns.rows[pattern_mask]])
    involved_row_count = len(np.unique(patterns.sample_rows[pattern_mask[patterns.sample_patterns]]))
    return Duplicates(
        group_ids=np.where(is_grouped, convert_hashes_to_ids(attribute_hashes), np.nan),
        row_count=involved_row_count - int(pattern_mask.sum()),
        sample_count=int((patterns.counts - 1)[pattern_mask].sum()),
    )


def _has_excess_multiplicity(counts: Ints, min_count: float) -> bool:
    """Return whether far more rows occur exactly twice, or some other number of times, than sampling would give.

    However the rows' probabilities vary, k! times the number of rows that occur k times is log-convex in k.
    """
    frequencies = np.bincount(counts, minlength=4).astype(np.float64)
    multiplicities = np.arange(2, len(frequencies))
    frequencies = np.append(frequencies, 0.0)
    upper_bounds = frequencies + 2 * np.sqrt(frequencies) + 2  # small counts are noisy
    neighbour_products = upper_bounds[multiplicities - 1] * upper_bounds[multiplicities + 1]
    max_expected = np.sqrt(neighbour_products * (multiplicities + 1) / multiplicities)
    excess = frequencies[multiplicities] - max_expected - _SIGNIFICANCE_SIGMAS * np.sqrt(max_expected)
    return bool(((excess >= _MIN_DUPLICATE_COUNT) & (excess * (multiplicities - 1) >= min_count)).any())


def _has_every_combination(ranks: NDArray[np.int32], attribute_hashes: RowHashes) -> bool:
    """Return whether the rows are a full factorial design, in which equal repeat counts are replicates."""
    level_counts = [len(np.unique(attribute_ranks)) for attribute_ranks in ranks]
    combination_count = len(np.unique(attribute_hashes))
    return math.prod(level_counts) == combination_count


def _has_conflicting_targets(targets: Floats, attribute_hashes: RowHashes, counts: Ints) -> bool:
    """Return whether samples with equal attributes often differ in target, as independent ones (neighbours) do."""
    overall_disagreement = 1 - _count_pairs(np.unique_counts(targets).counts) / _count_pairs(np.array([len(targets)]))
    repeat_disagreement = 1 - _count_pairs(counts) / _count_pairs(np.unique_counts(attribute_hashes).counts)
    return repeat_disagreement > overall_disagreement * _MAX_DISAGREEMENT_RATIO


def _find_near_neighbours(ranks: NDArray[np.int32]) -> Mask:
    """Return for each row whether another differs in at most one attribute. `ranks` is indexed [attribute, row]."""
    salts = np.random.default_rng(0).integers(2**63, size=len(ranks), dtype=np.uint64)
    row_hashes = np.zeros(ranks.shape[1], np.uint64)
    has_neighbour = np.zeros(ranks.shape[1], bool)
    for attribute_ranks, salt in zip(ranks, salts, strict=True):
        row_hashes += attribute_ranks.astype(np.uint64) * salt
    for attribute_ranks, salt in zip(ranks, salts, strict=True):
        partial_hashes = np.unique_all(row_hashes - attribute_ranks.astype(np.uint64) * salt)
        has_neighbour |= partial_hashes.counts[partial_hashes.inverse_indices] > 1
    return has_neighbour


def _is_continuous(values: Floats) -> bool:
    """Return whether `values` are so precise that different rows hardly ever share one."""
    if are_integers(np.nan_to_num(values)):
        return False
    return len(np.unique(values)) >= max(_MIN_CONTINUOUS_VALUES, _MIN_CONTINUOUS_DISTINCT_FRACTION * len(values))


def _count_pairs(counts: Ints) -> float:
    """Return the number of ordered pairs within groups of sizes `counts`."""
    return float((counts * (counts - 1.0)).sum())
