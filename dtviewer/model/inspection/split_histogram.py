"""The bins of the split editor's histogram, and the mapping between thresholds and positions along them."""

import math
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.data.source_table import ColumnType
from dtviewer.model.inspection.distribution import choose_round_edge
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_profile import SplitProfile

_MAX_BIN_COUNT = 40
_MIN_BIN_COUNT = 10
_TAIL_FRACTION = 0.005  # of the rows at each end, which join the outermost bin so that outliers stretch nothing
_MAX_BIN_FRACTION = 0.5  # if an equal-width bin holds more of the weight, quantile bins are the default
_QUANTILE_TOLERANCE = 0.25  # of a bin; an edge moves this far to be a round number
_WIDTH_FACTORS = (1, 2, 5, 10)
_MONTH_WIDTHS = (1, 3, 6, 12)
_DAY = 86_400  # this and the next two are in seconds
_MONTH = 30 * _DAY
_TIME_WIDTHS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, _DAY)


class Histogram:
    """The totals of ordered values by bin. A position counts bins from the left, so bin i spans i to i + 1.

    With few distinct values, each has a bin. Otherwise bins have equal widths or, with `uses_quantiles`, similar row
    counts. None chooses quantiles if the values are very skewed.
    """

    def __init__(self, profile: SplitProfile, *, uses_quantiles: bool | None = None) -> None:
        self.profile = profile
        self.is_discrete = len(profile.values) <= _MAX_BIN_COUNT
        self.uses_quantiles = bool(uses_quantiles) or profile.column.is_categorical
        self._bin_count = min(_MAX_BIN_COUNT, max(_MIN_BIN_COUNT, math.isqrt(len(profile.rows.values))))
        finite_values = profile.values[np.isfinite(profile.values)]
        if self.is_discrete:
            edges = [profile.choose_threshold(count) for count in range(1, len(profile.values))]
        else:
            edges = [] if self.uses_quantiles else self._list_equal_width_edges()
            max_fraction = profile.compute_interval_totals(tuple(edges))[:, 0].max() / profile.rows.weights.sum()
            if not edges or (uses_quantiles is None and max_fraction > _MAX_BIN_FRACTION):
                self.uses_quantiles = True
                edges = self._list_quantile_edges()
        self.edges: Floats = np.array(edges, np.float64)  # between the bins; each belongs to the bin below it
        self.totals = profile.compute_interval_totals(self.edges)
        self._knots = np.concatenate([finite_values[:1], self.edges, finite_values[-1:]])

    def to_position(self, threshold: float) -> float:
        """Return the position of `threshold`."""
        if self.is_discrete:
            return float(self.profile.count_lower_values((threshold,))[0])
        return float(np.interp(threshold, self._knots, np.arange(len(self._knots))))

    def to_threshold(self, position: float, tolerance: float) -> float:
        """Return the roundest threshold within `tolerance` of `position`. There must be at least two bins."""
        if self.is_discrete:
            return float(self.edges[min(max(round(position), 1), len(self.edges)) - 1])
        positions = (position - tolerance, position + tolerance)
        low, high = np.interp(positions, np.arange(len(self._knots)), self._knots).tolist()
        column = self.profile.column
        threshold = choose_round_edge(column, low, high)
        # Digits beyond the precision of the values would separate no more of them.
        if self._holds_times:
            return threshold if column.has_times else threshold // _DAY * _DAY
        decimal_count = 0 if column.is_categorical else column.decimal_count
        return threshold if decimal_count is None else float(round(threshold, decimal_count))

    def add_best_threshold(self, draft: SplitDraft) -> SplitDraft | None:
        """Return `draft` with the bin edge that adds the most gain, or None if every value has its own branch."""
        profile = self.profile
        boundaries = np.concatenate([[0], profile.count_lower_values(draft.thresholds), [len(profile.values)]])
        middle_counts = ((boundaries[:-1] + boundaries[1:]) // 2)[np.diff(boundaries) > 1]
        for thresholds in (self.edges.tolist(), map(profile.choose_threshold, middle_counts.tolist())):
            if drafts := list(filter(None, map(draft.add_threshold, thresholds))):
                return max(drafts, key=lambda candidate: (candidate.meets_min_leaf, candidate.outcome.gain))
        return None

    @property
    def _holds_times(self) -> bool:
        column = self.profile.column
        return column.column_type is ColumnType.DATE or (column.is_duration and not column.transform)

    def _list_equal_width_edges(self) -> list[float]:
        """Return the multiples of a round width that cover all but the tails; none if the rest has no finite range."""
        values = self.profile.rows.values
        tail_count = int(_TAIL_FRACTION * len(values))
        low = float(values[tail_count])
        high = float(values[-1 - tail_count])
        min_width = (high - low) / self._bin_count
        if not np.finfo(np.float64).tiny < min_width < math.inf:
            return []
        if self.profile.column.column_type is ColumnType.DATE and min_width > _MONTH / 2:
            return self._list_month_edges(low, high, min_width / _MONTH)
        if self._holds_times:
            min_width = min_width if self.profile.column.has_times else max(min_width, _DAY)
            width = float(
                next((step for step in _TIME_WIDTHS if step >= min_width), math.ceil(min_width / _DAY) * _DAY)
            )
            decimal_count = 0
        else:
            decimal_count = -math.floor(math.log10(min_width))
            unit = 10.0**-decimal_count
            width = next((unit * factor for factor in _WIDTH_FACTORS if unit * factor >= min_width), min_width)
        multiples = range(math.ceil(low / width), math.ceil(high / width))
        return sorted({round(multiple * width, decimal_count) for multiple in multiples})

    def _list_month_edges(self, low: float, high: float, min_month_count: float) -> list[float]:
        """Return the ends of the calendar periods between the dates `low` and `high`."""
        whole_years = 12 * math.ceil(min_month_count / 12)
        month_count = next((width for width in _MONTH_WIDTHS if width >= min_month_count), whole_years)
        first, last = np.array([low, high]).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64).tolist()
        months = np.arange(first // month_count + 1, last // month_count + 1) * month_count
        starts = months.astype("datetime64[M]").astype("datetime64[s]").astype(np.float64)
        # A bin includes its upper edge, so with whole days a period ends on its last day.
        return list((starts if self.profile.column.has_times else starts - _DAY).tolist())

    def _list_quantile_edges(self) -> list[float]:
        """Return a round edge near each quantile, with rows in every bin."""
        profile = self.profile
        values = profile.rows.values
        bin_size = len(values) / self._bin_count
        edges = []
        for index in range(1, self._bin_count):
            low = float(values[int((index - _QUANTILE_TOLERANCE) * bin_size)])
            high = float(values[int((index + _QUANTILE_TOLERANCE) * bin_size)])
            edges.append(choose_round_edge(profile.column, low, high))
        counts, first_indices = np.unique(profile.count_lower_values(tuple(edges)), return_index=True)
        edges = [edges[index] for index in first_indices[counts < len(profile.values)] if math.isfinite(edges[index])]
        return edges or [profile.choose_threshold(len(profile.values) - 1)]


class CategoryBin(NamedTuple):
    """One category, or the less frequent ones of a branch."""

    codes: tuple[int, ...]
    totals: Floats


def list_category_bins(draft: SplitDraft, max_count: int) -> list[list[CategoryBin]]:
    """Return the bins of each group of `draft`, by descending weight: `max_count` in all, or one for each group."""
    totals = draft.profile.category_totals
    order = np.argsort(-totals[:, 0], kind="stable")
    ranks = np.argsort(order)
    category_count = len(draft.profile.values)
    kept_count = category_count if category_count <= max_count else max(0, max_count - draft.branch_count)
    branch_bins = []
    for group in draft.groups:
        group_codes = order[np.sort(ranks[list(group)])]
        is_kept = ranks[group_codes] < kept_count
        bins = [CategoryBin((code,), totals[code]) for code in group_codes[is_kept].tolist()]
        if other_codes := group_codes[~is_kept].tolist():
            bins.append(CategoryBin(tuple(other_codes), totals[other_codes].sum(axis=0)))
        branch_bins.append(bins)
    return branch_bins
