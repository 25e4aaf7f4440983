"""The training rows at each node, binned on axes that all the nodes share. A large table is sampled."""

import math
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.source_table import ColumnType
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.distribution import NodeRows, choose_round_edge
from dtviewer.model.kernels.codes import PRESENCE
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_MAX_SAMPLE_ROW_COUNT = 50_000
_MIN_BIN_COUNT = 8
_MAX_BIN_COUNT = 22
_TAIL_QUANTILES = (0.01, 0.99)
_MAX_TAIL_FRACTION = 0.25  # of the range between those quantiles; a longer tail joins the outermost bin
_ROUNDING_FRACTION = 0.05  # of that range, within which the end of a clipped axis is a round number
_MAX_CATEGORY_COUNT = 12


class SharedAxis(NamedTuple):
    """The range of one numeric column in every node."""

    low: float
    high: float
    is_low_clipped: bool  # some values lie below `low`
    is_high_clipped: bool
    edges: Floats  # of equal bins that cover the range; for integers, halfway between two values


class CategoryGroup(NamedTuple):
    """Some categories that lead to one child."""

    child_index: int  # in display order
    codes: tuple[int, ...]  # empty for missing values; for a PRESENCE split, code 0 stands for any value


class NodeSampler:
    """Routes one sample of the training rows of `model`, which must have a training context."""

    def __init__(self, model: FittedModel) -> None:
        training = model.training
        self._dataset = training.dataset
        rows = np.flatnonzero(training.weights)
        # In random order, so that any prefix is a sample too.
        self._rows = np.random.default_rng(0).choice(rows, min(len(rows), _MAX_SAMPLE_ROW_COUNT), replace=False)
        self._weights = training.weights[self._rows]
        self._y = self._dataset.y[self._rows]
        self._bin_count = min(_MAX_BIN_COUNT, max(_MIN_BIN_COUNT, 2 * math.isqrt(len(rows))))
        self._axes: dict[int | None, SharedAxis] = {}
        self._values = np.empty((len(model.attributes), len(self._rows)))
        for attribute in {*model.tree.used_attributes, *model.unpruned_tree.used_attributes}:
            self._values[attribute] = self._dataset.values[attribute, self._rows]

    def collect_node_rows(self, tree: Tree, node: int, attribute: int | None, class_codes: list[int]) -> NodeRows:
        """Return the sampled rows at `node`, in random order, with the values of `attribute` (None: the target)."""
        fractions = tree.compute_row_fractions(node, self._values, np.arange(len(self._rows)), Progress())
        rows = NodeRows(self._get_values(attribute), self._y, self._weights * fractions, class_codes)
        return rows.select_rows(np.flatnonzero(fractions))

    def get_axis(self, attribute: int | None) -> SharedAxis:
        """Return the axis of the numeric `attribute`, or of the target if it is None."""
        if attribute not in self._axes:
            column = self._dataset.target if attribute is None else self._dataset.attributes[attribute]
            self._axes[attribute] = _compute_axis(column, self._get_values(attribute), self._bin_count)
        return self._axes[attribute]

    def _get_values(self, attribute: int | None) -> Floats:
        return self._y if attribute is None else np.asarray(self._values[attribute])


def _compute_axis(column: Column, values: Floats, max_bin_count: int) -> SharedAxis:
    """Return an axis that covers `values`, but for any long tail."""
    values = values[np.isfinite(values)]
    if not len(values):
        values = np.zeros(1)
    minimum = float(values.min())
    maximum = float(values.max())
    inner_low, inner_high = np.quantile(values, _TAIL_QUANTILES, method="nearest").tolist()
    inner_span = inner_high - inner_low
    low = minimum
    high = maximum
    if 0 < _MAX_TAIL_FRACTION * inner_span < inner_low - minimum:
        low = choose_round_edge(column, inner_low - _ROUNDING_FRACTION * inner_span, inner_low)
    if 0 < _MAX_TAIL_FRACTION * inner_span < maximum - inner_high:
        high = choose_round_edge(column, inner_high, inner_high + _ROUNDING_FRACTION * inner_span)
    if _holds_integers(column) or low == high:
        bin_width = math.ceil((high - low + 1) / max_bin_count)
        bin_count = math.ceil((high - low + 1) / bin_width)
        edges = math.floor(low) - 0.5 + float(bin_width) * np.arange(bin_count + 1)
    else:
        edges = np.linspace(low, high, max_bin_count + 1)
    return SharedAxis(low, high, is_low_clipped=low > minimum, is_high_clipped=high < maximum, edges=edges)


def _holds_integers(column: Column) -> bool:
    return column.column_type is ColumnType.NUMBER and column.integer_range is not None


def compute_boundaries(column: Column, thresholds: tuple[float, ...]) -> Floats:
    """Return where to draw each of `thresholds`: for integers, halfway between the values that it separates."""
    return np.floor(thresholds) + 0.5 if _holds_integers(column) else np.array(thresholds)


def align_edges(axis: SharedAxis, boundaries: Floats) -> Floats:
    """Return the edges of `axis` with `boundaries` replacing the nearest, so that no bin spans two branches."""
    edges = axis.edges
    bin_width = edges[1] - edges[0]
    inner_edges = edges[1:-1]
    distances = np.abs(inner_edges[:, np.newaxis] - boundaries).min(axis=1, initial=math.inf)
    low = edges[0] if (boundaries > edges[0]).all() else boundaries.min() - bin_width
    high = edges[-1] if (boundaries < edges[-1]).all() else boundaries.max() + bin_width
    return np.unique(np.concatenate([[low, high], inner_edges[distances > bin_width / 2], boundaries]))


def compute_histogram(rows: NodeRows, edges: Floats) -> Floats:
    """Return the totals of `rows` between `edges`, as `NodeRows.compute_totals` does. Missing values are omitted."""
    known_rows = rows.select_rows(np.flatnonzero(~np.isnan(rows.values)))
    bin_indices = np.searchsorted(edges[1:-1], known_rows.values).astype(np.int64)
    return known_rows.compute_totals(bin_indices, len(edges) - 1)


def group_categories(edges: list[tuple[Split, int]], values: Floats) -> tuple[list[CategoryGroup], Ints]:
    """Return the bars for a node's categories, and the bar of each of `values`, or -1 if it has none.

    `edges` has the categorical or PRESENCE split and the branch index of each child, in display order. Each category
    has its own bar, unless there are many; then each child has.
    """
    column = edges[0][0].column
    is_presence = edges[0][0].split_type == PRESENCE
    is_missing = np.isnan(values)
    child_codes = [_get_branch_codes(split, branch) for split, branch in edges]
    has_few_categories = sum(map(len, child_codes)) <= _MAX_CATEGORY_COUNT
    groups = []
    for child_index, ((split, branch), codes) in enumerate(zip(edges, child_codes, strict=True)):
        if has_few_categories:
            groups += [CategoryGroup(child_index, (code,)) for code in codes]
        elif codes:
            groups.append(CategoryGroup(child_index, codes))
        if not codes or (split.has_missing and split.missing_branch == branch):
            groups.append(CategoryGroup(child_index, ()))
    # The last two elements are for missing values and for unseen categories, whose code is -1.
    group_indices = np.full(max(1, len(column.labels)) + 2, -1)
    for index, group in enumerate(groups):
        group_indices[list(group.codes) or [-2]] = index
    value_codes = np.where(is_missing, -2, 0 if is_presence else values).astype(np.int64)
    return groups, group_indices[value_codes]


def _get_branch_codes(split: Split, branch: int) -> tuple[int, ...]:
    groups = ((0,),) if split.split_type == PRESENCE else split.groups
    return groups[branch] if branch < len(groups) else ()
