"""A model's predictions over the plane of two attributes, with every other attribute fixed at one value."""

from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise, product
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.ensembles.ensemble import Ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.importance import compute_impurity_importance
from dtviewer.model.kernels.codes import NO_BRANCH
from dtviewer.model.tree.surrogates import NodeSurrogates
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

AxisRange = tuple[float, float]
MAX_AXIS_CATEGORIES = 30
_MAX_NODE_COUNT = 1_500
_SAMPLED_ROW_COUNT = 1_500
_SUMMARISED_ROW_COUNT = 30_000
_AXIS_MARGIN_FRACTION = 0.04


class Plane(NamedTuple):
    """The attribute index on each axis."""

    x_axis: int
    y_axis: int | None  # None: the target


class DecisionRegion(NamedTuple):
    """A rectangle of the plane whose points all end at `node`."""

    node: int
    x_range: AxisRange
    y_range: AxisRange


@dataclass(frozen=True, eq=False)
class RowSample:
    """A sample of rows, for plotting and for each attribute's median or mode."""

    dataset: Dataset
    rows: Ints

    def compute_axis_range(self, attribute: int | None) -> AxisRange:
        """Return the axis limits of `attribute`, or of the target if it is None. Categories lie at integers."""
        dataset = self.dataset
        column = dataset.target if attribute is None else dataset.attributes[attribute]
        if column.is_categorical:
            return -0.5, max(1, len(column.labels)) - 0.5
        values = self.get_values(attribute)
        values = values[np.isfinite(values)]
        low = float(values.min()) if len(values) else 0.0
        high = float(values.max()) if len(values) else 0.0
        margin = _AXIS_MARGIN_FRACTION * (high - low) or 0.5
        return low - margin, high + margin

    def get_values(self, attribute: int | None) -> Floats:
        """Return the sampled values of `attribute`, or of the target if it is None."""
        return self.dataset.y[self.rows] if attribute is None else self.dataset.values[attribute, self.rows]

    def compute_median_or_mode(self, attribute: int) -> float:
        """Return the sample's median of a numeric `attribute`, or its mode of a categorical one."""
        return _compute_median_or_mode(self.dataset, attribute, self.rows)


@lru_cache(maxsize=1)
def get_row_sample(dataset: Dataset) -> RowSample:
    """Return a reproducible random sample of the labelled rows of `dataset`."""
    return RowSample(dataset, _sample_rows(dataset, _SAMPLED_ROW_COUNT))


def _sample_rows(dataset: Dataset, max_count: int) -> Ints:
    """Return the labelled rows of `dataset` in ascending order, or a reproducible sample of `max_count` of them."""
    rows = dataset.labelled_rows
    if len(rows) <= max_count:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, max_count, replace=False))


def is_valid_axis(dataset: Dataset, attribute: int) -> bool:
    """Return whether `attribute` has few enough categories to be an axis."""
    return len(dataset.attributes[attribute].labels) <= MAX_AXIS_CATEGORIES


def choose_default_plane(model: FittedModel) -> Plane | None:
    """Return the plane of the two most important attributes, or None if no attribute can be an axis.

    Importance is measured before pruning, so that the plane does not change while the tree is pruned.
    """
    dataset = model.training.dataset
    importances = compute_impurity_importance(model.ensemble or model.unpruned_tree)
    order = np.argsort(-importances, kind="stable").tolist()
    attributes = [attribute for attribute in order if is_valid_axis(dataset, attribute)]
    if not attributes:
        return None
    has_one_attribute = len(attributes) == 1 or (dataset.is_regression and not importances[attributes[1]])
    y_attribute = None if has_one_attribute else attributes[1]
    return Plane(attributes[0], y_attribute)


def compute_fixed_values(model: FittedModel, plane: Plane, node: int, progress: Progress) -> dict[int, float]:
    """Return the value at which to fix each used attribute that is not in `plane`.

    It is the table's median or mode, or that of the rows at `node` if the table's would not lead to `node`.
    """
    tree = model.tree
    row_sample = get_row_sample(model.training.dataset)
    fixed_values = {
        attribute: row_sample.compute_median_or_mode(attribute)
        for attribute in model.used_attributes
        if attribute not in plane
    }
    if model.ensemble:
        return fixed_values
    for path_node in tree.get_path_nodes(node)[1:]:
        split, branch = tree.get_incoming_edge(path_node)
        if split.attribute not in fixed_values:
            continue
        if tree.select_branch(tree.get_parent(path_node), fixed_values[split.attribute]) != branch:
            node_rows = model.find_node_rows(node, progress)
            fixed_values[split.attribute] = _compute_median_or_mode(model.training.dataset, split.attribute, node_rows)
    return fixed_values


def compute_decision_regions(
    tree: Tree,
    row_sample: RowSample,
    plane: Plane,
    fixed_values: dict[int, float],
    expanded_nodes: Container[int] | None = None,
) -> list[DecisionRegion]:
    """Return the regions of `plane` that each leaf predicts. If `expanded_nodes` is given, only those are split."""
    regions = []
    queue = [
        DecisionRegion(0, row_sample.compute_axis_range(plane.x_axis), row_sample.compute_axis_range(plane.y_axis))
    ]
    for visited_count, region in enumerate(queue):  # breadth first: the queue grows during the loop
        record = tree.nodes[region.node]
        is_collapsed = expanded_nodes is not None and region.node not in expanded_nodes
        if tree.is_leaf[region.node] or visited_count > _MAX_NODE_COUNT or is_collapsed:
            regions.append(region)
            continue
        attribute = int(record["attribute"])
        if attribute in fixed_values:
            subregions = [(tree.select_branch(region.node, fixed_values[attribute]), region)]
        elif attribute == plane.x_axis:
            ranges = _partition_range(tree, region.node, region.x_range)
            subregions = [(branch, region._replace(x_range=x_range)) for branch, x_range in ranges]
        else:
            ranges = _partition_range(tree, region.node, region.y_range)
            subregions = [(branch, region._replace(y_range=y_range)) for branch, y_range in ranges]
        if region.node in tree.surrogates:
            subregions = _follow_surrogates(tree, subregions, plane, fixed_values)
        for branch, subregion in subregions:
            if branch < 0:  # no branch takes these values, so they end at this node
                regions.append(subregion)
            else:
                queue.append(subregion._replace(node=int(record["first_child"]) + branch))
    return regions


def compute_region_estimates(dataset: Dataset, plane: Plane, regions: list[DecisionRegion]) -> list[Floats | None]:
    """Return what the rows inside each of `regions` hold, whatever their other attributes; None if it has no rows.

    That is the class fractions, shape (class_count,), or the mean, shape (1,). A large table is sampled.
    """
    rows = _sample_rows(dataset, _SUMMARISED_ROW_COUNT)
    xs = dataset.values[plane.x_axis, rows]
    ys = None if plane.y_axis is None else dataset.values[plane.y_axis, rows]
    estimates: list[Floats | None] = []
    for region in regions:
        is_inside = (xs > region.x_range[0]) & (xs <= region.x_range[1])
        if ys is not None:
            is_inside &= (ys > region.y_range[0]) & (ys <= region.y_range[1])
        region_rows = rows[is_inside]
        weights = dataset.weights[region_rows]
        targets = dataset.y[region_rows]
        if not weights.any():
            estimates.append(None)
        elif dataset.is_regression:
            estimates.append(np.array([np.average(targets, weights=weights)]))
        else:
            class_weights = np.bincount(targets.astype(np.int64), weights, len(dataset.target.labels))
            estimates.append(class_weights / weights.sum())
    return estimates


def predict_ensemble_grid(
    ensemble: Ensemble,
    row_sample: RowSample,
    plane: Plane,
    fixed_values: dict[int, float],
    *,
    shape: tuple[int, int],
    progress: Progress,
) -> tuple[Floats, Floats, Floats]:
    """Return the x and y edges of a grid, and the estimates in its cells, indexed [y, x, class].

    `shape` is the cell count along x and y. A categorical axis has one cell per category instead.
    """
    attributes = row_sample.dataset.attributes

    def compute_edges(attribute: int | None, cell_count: int) -> Floats:
        cell_count = 1 if attribute is None else (len(attributes[attribute].labels) or cell_count)
        return np.linspace(*row_sample.compute_axis_range(attribute), cell_count + 1)

    x_edges = compute_edges(plane.x_axis, shape[0])
    y_edges = compute_edges(plane.y_axis, shape[1])
    x_grid, y_grid = np.meshgrid((x_edges[1:] + x_edges[:-1]) / 2, (y_edges[1:] + y_edges[:-1]) / 2)
    values = np.empty((len(attributes), x_grid.size))
    for attribute, fixed_value in fixed_values.items():
        values[attribute] = fixed_value
    for axis, coordinates in zip(plane, (x_grid.ravel(), y_grid.ravel()), strict=True):
        if axis is not None:
            values[axis] = np.round(coordinates) if attributes[axis].is_categorical else coordinates
    estimates = ensemble.predict_estimates(values, np.arange(x_grid.size), progress)
    return x_edges, y_edges, estimates.reshape(*x_grid.shape, -1)


def _partition_range(tree: Tree, node: int, axis_range: AxisRange) -> list[tuple[int, AxisRange]]:
    """Divide `axis_range` by the split at `node`, and return each subrange with the branch that it takes."""
    split = tree.get_split(node)
    low, high = axis_range
    if split.column.is_categorical:

        def select_branch(code: int) -> int:
            return tree.select_branch(node, float(code))

        codes = range(round(low + 0.5), round(high + 0.5))
        subranges = []
        for branch, run in groupby(codes, select_branch):
            run_codes = list(run)
            subranges.append((branch, (run_codes[0] - 0.5, run_codes[-1] + 0.5)))
        return subranges
    edges = [low, *(min(max(threshold, low), high) for threshold in split.thresholds), high]
    return [(branch, (start, stop)) for branch, (start, stop) in enumerate(pairwise(edges)) if stop > start]


def _follow_surrogates(
    tree: Tree, subregions: list[tuple[int, DecisionRegion]], plane: Plane, fixed_values: dict[int, float]
) -> list[tuple[int, DecisionRegion]]:
    """Return the `subregions` of one split with their branches, after its surrogates have routed those that stopped."""
    routed_subregions = [(branch, region) for branch, region in subregions if branch >= 0]
    values = np.full((len(tree.attributes), 1), np.nan)
    values[list(fixed_values), 0] = list(fixed_values.values())
    for stopped_region in (region for branch, region in subregions if branch < 0):
        surrogates = tree.surrogates[stopped_region.node]
        x_ranges = _divide_for_surrogates(tree, surrogates, plane.x_axis, stopped_region.x_range)
        y_ranges = _divide_for_surrogates(tree, surrogates, plane.y_axis, stopped_region.y_range)
        for x_range, y_range in product(x_ranges, y_ranges):
            values[plane.x_axis] = np.mean(x_range)
            if plane.y_axis is not None:
                values[plane.y_axis] = np.mean(y_range)
            branch = NO_BRANCH
            if surrogates.is_missing(values[surrogates.attribute])[0]:
                branch = surrogates.select_branches(values, np.zeros(1, np.int64)).branches.item()
            routed_subregions.append((branch, stopped_region._replace(x_range=x_range, y_range=y_range)))
    return routed_subregions


def _divide_for_surrogates(
    tree: Tree, surrogates: NodeSurrogates, attribute: int | None, axis_range: AxisRange
) -> list[AxisRange]:
    """Return `axis_range` in parts, within each of which `surrogates` treat the values of `attribute` alike."""
    low, high = axis_range
    if attribute is not None and tree.attributes[attribute].is_categorical:
        return [(code - 0.5, code + 0.5) for code in range(round(low + 0.5), round(high + 0.5))]
    thresholds = {value for split in surrogates.splits if split.attribute == attribute for value in split.thresholds}
    return list(pairwise([low, *sorted(value for value in thresholds if low < value < high), high]))


def _compute_median_or_mode(dataset: Dataset, attribute: int, rows: Ints) -> float:
    """Return the median or mode of `attribute` in `rows`: always an observed value, or NaN if all are missing."""
    values = dataset.values[attribute, rows]
    values = values[~np.isnan(values)]
    if not len(values):
        return np.nan
    if dataset.attributes[attribute].is_categorical:
        category_counts = np.unique_counts(values)
        return float(category_counts.values[category_counts.counts.argmax()])
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
