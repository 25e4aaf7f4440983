"""CHAID, as SPSS grows it. `docs/algorithms.md` lists its rules."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.errors import Error
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import Records, concatenate_records
from dtviewer.model.kernels.category_merging import MERGE, BinnedAttributes, MergeBuffers, merge_categories
from dtviewer.model.kernels.independence_tests import TEST, NodeSample
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.significance import SignificanceTest, choose_observed_threshold
from dtviewer.model.training.node_splitter import SearchResult, SplitRequest
from dtviewer.model.training.significance_splitter import (
    SignificanceSplitter,
    allocate_tests,
    create_insignificant_result,
    iterate_batches,
)
from dtviewer.model.tree.split import Split

MAX_CATEGORIES = 1_000  # merging tests every pair of them, at every node
_STEPS_PER_PAIR = 10  # the cost of testing two groups, in the steps of `select_implementation`
_LOG_P_TOLERANCE = 1e-9  # closer logarithms of adjusted p-values are tied


@dataclass(frozen=True, eq=False)
class Merging:
    """The categories or bins of one attribute at a node, and the merges that group them."""

    column: Column
    attribute: int
    present_codes: tuple[int, ...]  # ascending; missing values, if there are any, have the next position
    has_missing: bool
    bin_bounds: tuple[float, ...]  # the upper bound of each of a number's bins
    merges: Records

    @property
    def category_count(self) -> int:
        """The number of categories before any merge. Missing values are one."""
        return len(self.present_codes) + int(self.has_missing)

    @property
    def group_count(self) -> int:
        """The number of groups after every merge."""
        return self.category_count - len(self.merges)

    def list_groups(self, merge_count: int) -> dict[int, list[int]]:
        """Return the positions in each group after the first `merge_count` merges, by the group's first position."""
        groups = {position: [position] for position in range(self.category_count)}
        for first, second in self.merges[["first", "second"]][:merge_count].tolist():
            groups[first] += groups.pop(second)
        return groups

    def build_split(self, merge_count: int) -> Split:
        """Return the split with a branch for each of `list_groups(merge_count)`, which must be at least two."""
        missing_position = len(self.present_codes)
        missing_branch = codes.NO_BRANCH
        code_groups = []
        for branch, positions in enumerate(self.list_groups(merge_count).values()):
            if missing_position in positions:
                missing_branch = branch
                positions.remove(missing_position)
            if positions:
                code_groups.append(tuple(self.present_codes[position] for position in sorted(positions)))
        column = self.column
        thresholds: tuple[float, ...] = ()
        ordinal_thresholds: tuple[float, ...] = ()
        if len(code_groups) == 1:
            split_type = codes.PRESENCE
        elif column.is_categorical:
            split_type = codes.GROUPS
            if column.is_ordered:
                ordinal_thresholds = tuple(group[-1] + 0.5 for group in code_groups[:-1])
        else:
            split_type = codes.THRESHOLD
            thresholds = tuple(self.bin_bounds[group[-1]] for group in code_groups[:-1])
        return Split(
            column=column,
            attribute=self.attribute,
            split_type=split_type,
            thresholds=thresholds,
            groups=tuple(code_groups) if split_type == codes.GROUPS else (),
            missing_branch=missing_branch,
            has_missing=self.has_missing,
            ordinal_thresholds=ordinal_thresholds,
        )


@dataclass(frozen=True, kw_only=True)
class ChaidTest(SignificanceTest):
    """The test of an attribute's merged groups."""

    merging: Merging
    multiplier: int  # Bonferroni's: the number of ways to form that many groups


def is_merged_in_order(column: Column) -> bool:
    """Return whether only neighbouring values of `column` may be merged."""
    return column.is_ordered or not column.is_categorical


@lru_cache(maxsize=4096)
def count_groupings(category_count: int, group_count: int, *, is_ordered: bool, has_missing: bool) -> int:
    """Return the number of ways to merge `category_count` categories into `group_count` groups, at least two.

    If `has_missing`, one of the categories is that of missing values, which can join any group.
    """
    if not is_ordered:  # a Stirling number of the second kind
        terms = (
            (-1) ** index * math.comb(group_count, index) * (group_count - index) ** category_count
            for index in range(group_count)
        )
        return int(sum(terms)) // math.factorial(group_count)
    if not has_missing:
        return math.comb(category_count - 1, group_count - 1)
    separate_count = math.comb(category_count - 2, group_count - 2)
    return separate_count + group_count * math.comb(category_count - 2, group_count - 1)


def bin_numbers(dataset: Dataset, attribute: int, weights: Floats, max_bins: int) -> tuple[Ints, tuple[float, ...]]:
    """Return the bin of each rank of a numeric `attribute`, and the upper bound of each bin.

    A value's bin follows from its mean rank among the rows with `weights`. The rank of missing values is last.
    """
    ranks = dataset.ranks[attribute]
    missing_rank = int(dataset.distinct_counts[attribute])
    rank_weights = np.bincount(ranks, weights, missing_rank + 1)[:-1]
    present_ranks = np.flatnonzero(rank_weights)
    present_weights = rank_weights[present_ranks]
    doubled_mean_ranks = 2 * present_weights.cumsum() - present_weights + 1
    quantile_bins = np.floor(max_bins * doubled_mean_ranks / (2 * (present_weights.sum() + 1)))
    last_positions = np.flatnonzero(np.diff(quantile_bins, append=max_bins))
    sorted_rows = dataset.sorted_rows[attribute]

    def list_values(positions: Ints) -> list[float]:
        """Return the value at each of `positions` in `present_ranks`. The last stands for any beyond it."""
        selected_ranks = present_ranks.take(positions, mode="clip").astype(ranks.dtype)
        rows = sorted_rows[np.searchsorted(ranks, selected_ranks, sorter=sorted_rows)]
        values: list[float] = dataset.values[attribute, rows].tolist()
        return values

    neighbours = zip(list_values(last_positions), list_values(last_positions + 1), strict=True)
    bin_bounds = tuple(choose_observed_threshold(dataset, attribute, low, high) for low, high in neighbours)
    rank_counts = np.diff(present_ranks[last_positions], prepend=-1, append=missing_rank)
    return np.repeat(np.arange(len(rank_counts)), rank_counts), bin_bounds


class ChaidSplitter(SignificanceSplitter):
    """Merges each attribute's similar categories, and splits on the one whose groups differ most significantly."""

    def __init__(self, dataset: Dataset, resolved_config: ResolvedConfig, training_weights: Floats) -> None:
        super().__init__(dataset, resolved_config, training_weights)
        self._is_ordered = [is_merged_in_order(column) for column in dataset.attributes]
        self._bin_bounds: dict[int, tuple[float, ...]] = {}
        self._binned = self._bin_attributes()
        category_counts = self._binned.category_counts
        self._pair_counts = np.where(self._is_ordered, 3 * category_counts, category_counts**2)
        self._buffers = self._allocate_buffers(int(category_counts.max()) + 1)

    def find_split(self, request: SplitRequest) -> SearchResult:
        """Return the split on the attribute with the smallest adjusted p-value. The leftmost wins a tie."""
        sample = self.create_sample(request)
        tests = self._merge_categories(request, sample, request.attributes)
        best_attribute = None
        min_log_p = math.inf
        fields = tests[["category_count", "group_count", "has_missing", "log_p"]].tolist()
        for attribute, (category_count, group_count, has_missing, log_p) in zip(
            request.attributes, fields, strict=True
        ):
            if group_count < 2:
                continue
            is_ordered = self._is_ordered[attribute]
            multiplier = count_groupings(category_count, group_count, is_ordered=is_ordered, has_missing=has_missing)
            log_adjusted_p = log_p + math.log(multiplier)
            if log_adjusted_p < min_log_p - _LOG_P_TOLERANCE:
                best_attribute = attribute
                min_log_p = log_adjusted_p
        if best_attribute is None:
            return SearchResult()
        if not self.is_significant(request, min_log_p):
            return create_insignificant_result(min_log_p)
        return self._split_attribute(request, sample, best_attribute)

    def find_attribute_splits(self, request: SplitRequest, attributes: list[int]) -> list[SearchResult]:
        """Return the merged groups of each of `attributes` as a split, however insignificant."""
        sample = self.create_sample(request)
        return [self._split_attribute(request, sample, attribute) for attribute in attributes]

    def _split_attribute(self, request: SplitRequest, sample: NodeSample, attribute: int) -> SearchResult:
        """Return the split of `attribute` into its merged groups, with its test, unless only one group is left."""
        record = self._merge_categories(request, sample, [attribute])[0]
        category_count = int(record["category_count"])
        group_count = int(record["group_count"])
        if group_count < 2:
            return SearchResult()
        has_missing = bool(record["has_missing"])
        merging = Merging(
            column=self.dataset.attributes[attribute],
            attribute=attribute,
            present_codes=tuple(self._buffers.present_codes[: category_count - int(has_missing)].tolist()),
            has_missing=has_missing,
            bin_bounds=self._bin_bounds.get(attribute, ()),
            merges=concatenate_records(self._buffers.merges[: category_count - group_count]),
        )
        is_ordered = self._is_ordered[attribute]
        multiplier = count_groupings(category_count, group_count, is_ordered=is_ordered, has_missing=has_missing)
        log_adjusted_p = min(float(record["log_p"]) + math.log(multiplier), 0.0)
        test = ChaidTest.from_record(record, log_adjusted_p=log_adjusted_p, merging=merging, multiplier=multiplier)
        return SearchResult(merging.build_split(len(merging.merges)), test)

    def _merge_categories(self, request: SplitRequest, sample: NodeSample, attributes: list[int]) -> Records:
        """Return the TEST record of each of `attributes`. The buffers then describe the last one's merging."""
        tests = allocate_tests(attributes)
        min_leaf = request.min_leaf / self.observation_weight
        for batch_attributes, batch_tests in iterate_batches(request, attributes, tests):
            pair_count = int(self._pair_counts[batch_attributes].sum())
            step_count = len(request.rows) * len(batch_attributes) + _STEPS_PER_PAIR * pair_count
            kernel = select_implementation(merge_categories, step_count, request.progress)
            kernel(self._binned, sample, batch_attributes, min_leaf, self._buffers, batch_tests)
        return tests

    def _bin_attributes(self) -> BinnedAttributes:
        """Return every attribute as categories. A number is binned once, on the rows of the whole tree."""
        dataset = self.dataset
        weights = self.training_weights / self.observation_weight
        category_codes = np.empty(dataset.ranks.shape, np.int16)
        category_counts = dataset.distinct_counts.copy()
        for attribute, column in enumerate(dataset.attributes):
            if len(column.labels) > MAX_CATEGORIES:
                raise Error(
                    f"“{column.name}” has {len(column.labels):,} categories, and CHAID merges at most "
                    f"{MAX_CATEGORIES:,}. Exclude it, or choose another algorithm."
                )
            if column.is_categorical:
                category_codes[attribute] = dataset.ranks[attribute]
                continue
            rank_bins, bin_bounds = bin_numbers(dataset, attribute, weights, self.resolved_config.max_bins)
            rank_bins.astype(np.int16).take(dataset.ranks[attribute], out=category_codes[attribute], mode="clip")
            category_counts[attribute] = len(bin_bounds)
            self._bin_bounds[attribute] = bin_bounds
        return BinnedAttributes(category_codes, category_counts, np.array(self._is_ordered))

    def _allocate_buffers(self, max_category_count: int) -> MergeBuffers:
        width = self.table_width
        return MergeBuffers(
            table=np.empty((max_category_count, width)),
            present_codes=np.empty(max_category_count, np.int64),
            merges=np.zeros(max_category_count, MERGE),
            partners=np.empty(max_category_count, np.int64),
            partner_log_ps=np.empty(max_category_count),
            saved_rows=np.empty((2, width)),
            pair_table=np.empty((2, width)),
            totals=np.empty(width),
            pair_tests=np.zeros(1, TEST),
        )
