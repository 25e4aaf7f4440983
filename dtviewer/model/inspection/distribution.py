"""The target's totals at one node, by category or by interval of one attribute."""

import math
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.source_table import ColumnType
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.kernels.codes import GROUPS, PRESENCE, THRESHOLD
from dtviewer.model.tree.split import Split

MAX_BIN_COUNT = 12
_MAX_MARKED_BRANCHES = 6
_MAX_DISCRETE_VALUE_COUNT = 8  # with no more distinct values than this, each may have a bin however small
# A smaller interval is not divided, as the rates of its halves would be noise.
_MIN_DIVISIBLE_ROW_COUNT = 16
_MIN_DIVISIBLE_ROW_FRACTION = 0.03
_MEDIAN_WINDOW = (0.35, 0.65)  # the quantiles of an interval between which a round edge is chosen
_RARE_CATEGORY_FRACTION = 0.005  # of the weight; applies only if the categories do not all fit
_MAX_EDGE_DIGITS = 17
_EDGE_STEP_FACTORS = (1.0, 0.5)
_SECONDS_PER_DAY = 86_400
_DURATION_STEPS = (_SECONDS_PER_DAY, 3600, 600, 60, 10, 1)  # in seconds


class BinType(Enum):
    """Which of an attribute's values a bin holds."""

    VALUE = auto()  # one category or one number
    INTERVAL = auto()
    OTHER = auto()  # several rare categories
    MISSING = auto()


@dataclass(frozen=True, eq=False)
class DistributionBin:
    """The rows of a node that have some of an attribute's values."""

    bin_type: BinType
    totals: Floats  # the weight, followed by the target's sums; see `Distribution`
    branch: int | None  # of the marked split; None if there is none, or if the rows take no single branch
    value_range: tuple[float, float] = (math.nan, math.nan)  # the smallest and the largest encoded value
    bounds: tuple[float, float] = (-math.inf, math.inf)  # of an interval, which includes only the upper one
    category_count: int = 0  # of an OTHER bin

    @property
    def weight(self) -> float:
        """The total weight of the rows."""
        return float(self.totals[0])

    @property
    def means(self) -> Floats:
        """The fraction of each listed class or, for a regression, the mean target with shape (1,)."""
        return np.asarray(self.totals[1:] / self.totals[0])


class _Binner(Protocol):
    """Groups the non-missing values of an attribute."""

    def list_bins(self, max_count: int) -> list[DistributionBin]:
        """Return at most `max_count` bins in display order, or more if every branch needs one."""


@dataclass(frozen=True, eq=False)
class Distribution:
    """The totals of one attribute's values at a node, which can be grouped into any number of bins.

    A vector of totals holds a weight, followed by the weight of each listed class or by the weighted sum of the target.
    """

    totals: Floats  # of the whole node
    missing_bin: DistributionBin | None
    binner: _Binner | None  # None if every value is missing

    @property
    def means(self) -> Floats:
        """The fraction of each listed class at the node or, for a regression, the mean target with shape (1,)."""
        return np.asarray(self.totals[1:] / self.totals[0])

    def list_bins(self, max_count: int) -> list[DistributionBin]:
        """Return at most `max_count` bins, or more if every branch needs one. The bins of a branch are adjacent."""
        max_count = min(max_count, MAX_BIN_COUNT)
        if self.missing_bin:
            max_count -= 1
        bins = self.binner.list_bins(max(1, max_count)) if self.binner else []
        if self.missing_bin:
            branch = self.missing_bin.branch
            ends = [index + 1 for index, value_bin in enumerate(bins) if value_bin.branch == branch]
            bins.insert(max(ends, default=len(bins)), self.missing_bin)
        return bins


class NodeRows(NamedTuple):
    """Some rows of a node. `values`, `y` and `weights` have one element per row."""

    values: Floats
    y: Floats
    weights: Floats
    class_codes: list[int]  # the listed classes; empty for a regression

    def select_rows(self, indices: Ints | slice) -> "NodeRows":
        """Return the rows at `indices`."""
        return NodeRows(self.values[indices], self.y[indices], self.weights[indices], self.class_codes)

    def compute_totals(self, bin_indices: Ints, bin_count: int) -> Floats:
        """Return the totals of each bin, shape (bin_count, 1 + sum_count), given each row's bin."""
        bin_weights = np.bincount(bin_indices, self.weights, bin_count)
        if not self.class_codes:
            return np.column_stack([bin_weights, np.bincount(bin_indices, self.weights * self.y, bin_count)])
        # One pass serves any number of classes. Those that are not listed share a last column, which is dropped.
        column_count = len(self.class_codes) + 1
        class_columns = np.full(max(self.class_codes) + 2, column_count - 1)
        class_columns[self.class_codes] = np.arange(len(self.class_codes))
        cell_indices = bin_indices * column_count + class_columns.take(self.y.astype(np.int64), mode="clip")
        cells = np.bincount(cell_indices, self.weights, bin_count * column_count).reshape(bin_count, column_count)
        return np.column_stack([bin_weights, cells[:, :-1]])

    def compute_overall_totals(self) -> Floats:
        """Return the totals of all the rows, shape (1 + sum_count,)."""
        return np.asarray(self.compute_totals(np.zeros(len(self.y), np.int64), 1)[0])


def collect_node_rows(scores: NodeScores, attribute: int, class_codes: list[int]) -> NodeRows:
    """Return the weighted rows of `scores` with their values of `attribute`, ascending unless they are categories."""
    dataset = scores.dataset
    if dataset.attributes[attribute].is_categorical:
        row_indices = np.flatnonzero(scores.weights > 0)
    else:
        sorted_rows = dataset.sorted_rows[attribute]
        row_indices = sorted_rows[scores.weights[sorted_rows] > 0].astype(np.int64)
    return NodeRows(dataset.values[attribute], dataset.y, scores.weights, class_codes).select_rows(row_indices)


def compute_distribution(
    scores: NodeScores, attribute: int, split: Split | None, class_codes: list[int]
) -> Distribution:
    """Return the distribution of `attribute` on the weighted rows of `scores`.

    No bin straddles two branches of `split`, unless it has too many to mark or is None. `class_codes` lists the classes
    to total, and is empty for a regression.
    """
    column = scores.dataset.attributes[attribute]
    rows = collect_node_rows(scores, attribute, class_codes)
    if split and not _can_mark_split(split):
        split = None

    is_missing = np.isnan(rows.values)
    missing_bin = None
    if is_missing.any():
        missing_totals = rows.select_rows(np.flatnonzero(is_missing)).compute_overall_totals()
        missing_bin = DistributionBin(BinType.MISSING, missing_totals, _get_missing_branch(split))

    known_rows = rows.select_rows(np.flatnonzero(~is_missing))
    binner: _Binner | None
    if is_missing.all():
        binner = None
    elif not column.is_categorical:
        binner = _IntervalBinner(column, known_rows, split)
    elif column.is_ordered:
        binner = _IntervalBinner(column, known_rows.select_rows(np.argsort(known_rows.values)), split)
    else:
        binner = _CategoryBinner(column, known_rows, split)
    return Distribution(totals=rows.compute_overall_totals(), missing_bin=missing_bin, binner=binner)


def _can_mark_split(split: Split) -> bool:
    """Return whether `split` has few branches, and is not one that gives each category its own."""
    return split.split_type in (THRESHOLD, GROUPS, PRESENCE) and split.branch_count <= _MAX_MARKED_BRANCHES


def _get_missing_branch(split: Split | None) -> int | None:
    if split is None:
        return None
    if split.split_type == PRESENCE:
        return 1
    return split.missing_branch if split.missing_branch >= 0 else None


def _find_branches(split: Split | None, values: Floats) -> Ints:
    """Return the branch of `split` that each of the non-missing `values` takes; 0 if `split` is None."""
    if split and split.split_type == THRESHOLD:
        return np.searchsorted(split.thresholds, values).astype(np.int64)
    branches = np.zeros(len(values), np.int64)
    for branch, group in enumerate(split.groups if split else ()):
        branches[np.isin(values, group)] = branch
    return branches


class _CategoryBinner:
    """Gives the most frequent categories a bin each, and folds the rest into one bin per branch."""

    def __init__(self, column: Column, rows: NodeRows, split: Split | None) -> None:
        totals = rows.compute_totals(rows.values.astype(np.int64), len(column.labels))
        category_count = np.count_nonzero(totals[:, 0])
        codes = np.argsort(-totals[:, 0], kind="stable")[:category_count]
        branches = _find_branches(split, codes.astype(np.float64))
        # The most frequent category of each branch comes first, so that every branch names one.
        is_first_of_branch = np.zeros(category_count, bool)
        is_first_of_branch[np.unique(branches, return_index=True)[1]] = True
        priority_order = np.argsort(~is_first_of_branch, kind="stable")
        self._codes = codes[priority_order]
        self._totals = totals[self._codes]
        self._branches = branches[priority_order]
        self._has_split = split is not None

    def list_bins(self, max_count: int) -> list[DistributionBin]:
        """Return the bins by branch, and within a branch by descending mean, with any OTHER bin last."""
        kept_count = self._count_kept_categories(max_count)
        is_kept = np.arange(len(self._codes)) < kept_count
        bins = []
        for branch in np.unique(self._branches).tolist():
            is_in_branch = self._branches == branch
            indices = np.flatnonzero(is_in_branch & is_kept).tolist()
            folded_indices = np.flatnonzero(is_in_branch & ~is_kept)
            if len(folded_indices) == 1:
                indices.append(int(folded_indices[0]))
            marked_branch = branch if self._has_split else None
            branch_bins = [self._create_value_bin(index, marked_branch) for index in indices]
            bins += sorted(branch_bins, key=lambda value_bin: -value_bin.means[0])
            if len(folded_indices) > 1:
                totals = self._totals[folded_indices].sum(axis=0)
                bins.append(DistributionBin(BinType.OTHER, totals, marked_branch, category_count=len(folded_indices)))
        return bins

    def _create_value_bin(self, index: int, branch: int | None) -> DistributionBin:
        code = float(self._codes[index])
        return DistributionBin(BinType.VALUE, self._totals[index], branch, value_range=(code, code))

    def _count_kept_categories(self, max_count: int) -> int:
        """Return how many of the first categories have their own bin, among `max_count` bins."""
        if len(self._codes) <= max_count:
            return len(self._codes)
        weights = self._totals[:, 0]
        min_weight = _RARE_CATEGORY_FRACTION * min(weights.sum(), MAX_BIN_COUNT * weights[0])
        kept_count = min(max_count, int(np.flatnonzero(weights >= min_weight)[-1]) + 1)
        while kept_count and kept_count + len(np.unique(self._branches[kept_count:])) > max_count:
            kept_count -= 1
        return kept_count


class _IntervalBinner:
    """Divides sorted values at the split, and then repeatedly halves the heaviest interval at a round number.

    The intervals hold similar weights, so outliers do not stretch them.
    """

    def __init__(self, column: Column, rows: NodeRows, split: Split | None) -> None:
        self._column = column
        self._split = split
        value_count = 1 + np.count_nonzero(rows.values[1:] > rows.values[:-1])
        self._is_discrete = column.is_categorical or value_count <= _MAX_DISCRETE_VALUE_COUNT
        self._edges = _list_split_edges(split, rows.values)  # in order of priority
        self._split_edge_count = len(self._edges)
        self._add_median_edges(rows)

        # The finest intervals, of which every coarser bin is a union.
        self._sorted_edges = np.sort(self._edges)
        ends = np.append(np.searchsorted(rows.values, self._sorted_edges, "right"), len(rows.values))
        row_counts = np.diff(ends, prepend=0)
        self._totals = rows.compute_totals(np.repeat(np.arange(len(ends)), row_counts), len(ends))
        self._minima = rows.values[ends - row_counts]
        self._maxima = rows.values[ends - 1]

    def list_bins(self, max_count: int) -> list[DistributionBin]:
        """Return the bins in ascending order."""
        edges = sorted(self._edges[: max(max_count - 1, self._split_edge_count)])
        starts = [0, *np.searchsorted(self._sorted_edges, edges, "right").tolist(), len(self._totals)]
        branches = _find_branches(self._split, self._minima).tolist()
        bins = []
        for (start, end), bounds in zip(pairwise(starts), pairwise([-math.inf, *edges, math.inf]), strict=True):
            minimum = float(self._minima[start])
            maximum = float(self._maxima[end - 1])
            # One fractional value between two intervals would read as a gap in the range.
            can_name_value = self._is_discrete or self._column.integer_range is not None or start == 0
            interval_bin = DistributionBin(
                bin_type=BinType.VALUE if minimum == maximum and can_name_value else BinType.INTERVAL,
                totals=self._totals[start:end].sum(axis=0),
                branch=branches[start] if self._split else None,
                value_range=(minimum, maximum),
                bounds=bounds,
            )
            bins.append(interval_bin)
        return bins

    def _add_median_edges(self, rows: NodeRows) -> None:
        """Append edges until there are `MAX_BIN_COUNT` intervals, or none can be divided."""
        values = rows.values
        cumulative_weights = np.append(0.0, rows.weights.cumsum())
        min_row_count = max(_MIN_DIVISIBLE_ROW_COUNT, _MIN_DIVISIBLE_ROW_FRACTION * len(values))
        if self._is_discrete:
            min_row_count = 2
        while len(self._edges) < MAX_BIN_COUNT - 1:
            boundaries = [0, *np.searchsorted(values, sorted(self._edges), "right").tolist(), len(values)]
            divisible_intervals = [
                (start, end)
                for start, end in pairwise(boundaries)
                if end - start >= min_row_count and values[start] < values[end - 1]
            ]
            if not divisible_intervals:
                return
            start, end = max(
                divisible_intervals,
                key=lambda interval: cumulative_weights[interval[1]] - cumulative_weights[interval[0]],
            )
            self._edges.append(self._choose_edge(values[start:end], cumulative_weights[start : end + 1]))

    def _choose_edge(self, values: Floats, cumulative_weights: Floats) -> float:
        """Return a round number near the weighted median of `values`, with at least one value on each side.

        `cumulative_weights` is the weight before each of `values`, followed by that after the last.
        """
        target_weights = np.interp(_MEDIAN_WINDOW, (0, 1), cumulative_weights[[0, -1]])
        last_index = np.searchsorted(values, values[-1]) - 1  # of the values that are below the maximum
        indices = (np.searchsorted(cumulative_weights, target_weights) - 1).clip(0, last_index)
        low, high = values[indices].tolist()
        if not self._column.is_categorical:  # any edge below the next value divides the rows as `high` does
            next_value = values[np.searchsorted(values, high, "right")]
            high = math.nextafter(next_value, -math.inf)
        return choose_round_edge(self._column, low, high)


def _list_split_edges(split: Split | None, values: Floats) -> list[float]:
    """Return an edge between each two adjacent `values`, which are sorted, that take different branches of `split`."""
    branches = _find_branches(split, values)
    last_indices = np.flatnonzero(np.diff(branches))
    if split and split.thresholds:
        return [split.thresholds[branch] for branch in branches[last_indices].tolist()]
    return list(values[last_indices].tolist())


def choose_round_edge(column: Column, low: float, high: float) -> float:
    """Return the roundest value of `column` from `low` to `high`, inclusive."""
    if low == high or not math.isfinite(high - low):
        return low
    middle = (low + high) / 2
    if column.is_categorical:
        return math.floor(middle)
    if column.column_type is ColumnType.DATE:
        candidates = _list_date_edges(middle, has_times=column.has_times)
    elif column.is_duration and not column.transform:
        candidates = [float(step * round(middle / step)) for step in _DURATION_STEPS]
    else:
        candidates = _list_decimal_edges(middle, max(abs(low), abs(high)))
    return next((candidate for candidate in candidates if low <= candidate <= high), low)


def _list_decimal_edges(value: float, magnitude: float) -> list[float]:
    """Return `value` rounded to ever finer steps, starting from the power of ten above `magnitude`."""
    first_exponent = math.ceil(math.log10(magnitude))
    edges = []
    for exponent in range(first_exponent, first_exponent - _MAX_EDGE_DIGITS, -1):
        for factor in _EDGE_STEP_FACTORS:
            multiple = factor * round(value / factor, -exponent)
            edges.append(round(multiple, 1 - exponent) + 0.0)  # the addition turns -0.0 into 0.0
    return edges


def _list_date_edges(seconds: float, *, has_times: bool) -> list[float]:
    """Return the boundaries of the year, month, day and hour around the date `seconds`, the coarsest first."""
    timestamp = np.datetime64(round(seconds), "s")
    # An interval includes its upper bound, so with whole days a period ends on its last day.
    offset = 0 if has_times else _SECONDS_PER_DAY
    edges = []
    for unit in ("Y", "M", "D", "h") if has_times else ("Y", "M", "D"):
        period = timestamp.astype(f"datetime64[{unit}]")
        for boundary in (period, period + 1):
            edges.append(float(boundary.astype("datetime64[s]").astype(np.int64)) - offset)
    return edges
