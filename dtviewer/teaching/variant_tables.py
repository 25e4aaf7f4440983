"""Random tables with a lesson's columns, whose targets follow a small random tree, and the work that a tree takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.source_table import ColumnType
from dtviewer.model.fitted_model import FittedModel

REGRESSION_DEPTH = 2
_MIN_CLASS_BALANCE = 0.4  # the smallest class, as a fraction of the mean class size
_TARGET_NOISE_STD = 0.3  # in units of one leaf rank
_THRESHOLD_RANK_RANGE = (0.3, 0.7)  # as fractions of the number of distinct values
_MAX_TARGET_ATTEMPTS = 10
_MAX_GRID_SIZE = 2**53
_DEFAULT_DECIMALS = 3


class Workload(NamedTuple):
    """The amount of calculation that growing a tree by hand takes."""

    attribute_counts: tuple[int, ...]  # at each split, the number of attributes that can split it; descending
    score_count: int  # over all splits: one for each multiway split, threshold or grouping that must be scored
    depth: int

    @property
    def split_count(self) -> int:
        """The number of splits."""
        return len(self.attribute_counts)


class NumberGrid(NamedTuple):
    """`size` evenly spaced numbers from `start`."""

    start: float
    step: float
    size: int

    def sample_values(self, value_count: int, rng: np.random.Generator) -> Floats:
        """Return `value_count` distinct numbers of the grid, ascending."""
        indices = np.sort(rng.choice(self.size, value_count, replace=False))
        return np.asarray(self.start + self.step * indices).round(9)


class TableDraft(NamedTuple):
    """The attributes of a random table, and the tree that its target is to follow."""

    values: Floats  # encoded, shape (attribute_count, row_count)
    leaves: list[Ints]  # the rows of each leaf
    leaf_depths: list[int]
    workload: Workload


def count_workload(model: FittedModel, values: Floats, split_rows: Sequence[Ints], depth: int) -> Workload:
    """Return the work of scoring `values`, shape (attribute_count, row_count), on each of `split_rows`."""
    is_binary = model.training.resolved_config.learner.is_binary
    attribute_counts = []
    score_count = 0
    for rows in split_rows:
        # A difference with NaN is not positive, so a missing value is not counted.
        is_new_value = np.diff(np.sort(values[:, rows], axis=1), axis=1) > 0
        boundary_counts = is_new_value.sum(axis=1).tolist()
        attribute_counts.append(sum(map(bool, boundary_counts)))
        for column, boundary_count in zip(model.attributes, boundary_counts, strict=True):
            if column.is_categorical and not is_binary:
                score_count += min(1, boundary_count)
            elif column.is_categorical and not column.is_ordered:
                score_count += 2**boundary_count - 1
            else:
                score_count += boundary_count
    return Workload(tuple(sorted(attribute_counts, reverse=True)), score_count, depth)


def find_number_grid(column: Column, values: Floats) -> NumberGrid | None:
    """Return the grid with the range and spacing of `values`, or None unless they are three or more plain numbers."""
    distinct_values = np.unique(values[np.isfinite(values)])
    is_plain_number = column.column_type is ColumnType.NUMBER and not column.transform and not column.is_duration
    if not is_plain_number or len(distinct_values) <= 2:
        return None
    decimals = _DEFAULT_DECIMALS if column.decimal_count is None else column.decimal_count
    step = 10.0**-decimals
    step_multiples = (np.diff(distinct_values) / step).round().clip(0, _MAX_GRID_SIZE).astype(np.int64)
    step *= max(1, int(np.gcd.reduce(step_multiples)))
    size = np.ptp(distinct_values) / step + 1
    if not len(distinct_values) <= size + 0.5 < _MAX_GRID_SIZE:
        return None
    return NumberGrid(float(distinct_values[0]), step, round(size))


class TableGenerator:
    """Resamples each attribute of `frame`, and assigns the targets with a small random tree.

    A draft holds only arrays, so that most candidates are rejected before a frame is built or a tree is fitted.
    """

    def __init__(self, frame: pd.DataFrame, model: FittedModel) -> None:
        dataset = model.training.dataset
        rows = dataset.samples.rows
        self._model = model
        self._frame = frame.iloc[rows].reset_index(drop=True)
        self._values = dataset.values[:, rows]
        self._y = dataset.y[rows]
        self._distinct_values = [np.unique(values[np.isfinite(values)]) for values in self._values]
        self._grids = list(map(find_number_grid, model.attributes, self._values))

    @property
    def root_attributes(self) -> list[int]:
        """The indices of the attributes that can split the root."""
        return [index for index, values in enumerate(self._distinct_values) if len(values) > 1]

    def draft_table(self, root_attribute: int, split_count: int, rng: np.random.Generator) -> TableDraft | None:
        """Return new attributes with a tree of `split_count` splits, or None if its leaves cannot be split so often."""
        values = np.array([self._sample_column(attribute, rng) for attribute in range(len(self._values))])
        all_rows = np.arange(values.shape[1])
        split_rows = [all_rows]
        leaves = self._partition_rows(values, all_rows, root_attribute, rng)
        leaf_depths = [1] * len(leaves)
        max_depth = REGRESSION_DEPTH if self._model.tree.is_regression else split_count
        while len(split_rows) < split_count:
            splittable_leaves = [
                index for index, rows in enumerate(leaves) if len(rows) > 1 and leaf_depths[index] < max_depth
            ]
            if not splittable_leaves:
                return None
            leaf_index = splittable_leaves[rng.integers(len(splittable_leaves))]
            rows = leaves.pop(leaf_index)
            depth = leaf_depths.pop(leaf_index)
            attributes = np.flatnonzero(np.ptp(values[:, rows], axis=1))
            if not len(attributes):
                return None
            branches = self._partition_rows(values, rows, int(attributes[rng.integers(len(attributes))]), rng)
            split_rows.append(rows)
            leaves += branches
            leaf_depths += [depth + 1] * len(branches)
        workload = count_workload(self._model, values, split_rows, max(leaf_depths))
        return TableDraft(values, leaves, leaf_depths, workload)

    def sample_targets(self, draft: TableDraft, rng: np.random.Generator) -> Ints | None:
        """Return, for each row of `draft`, the original row whose target it takes. None if no classes are balanced."""
        leaf_indices = np.empty(len(self._y), np.int64)
        for leaf_index, rows in enumerate(draft.leaves):
            leaf_indices[rows] = leaf_index
        if self._model.tree.is_regression:
            return self._sample_numbers(draft, leaf_indices, rng)
        class_rows = np.unique(self._y, return_index=True)[1]
        min_class_size = _MIN_CLASS_BALANCE * len(self._y) / len(class_rows)
        for _ in range(_MAX_TARGET_ATTEMPTS):
            # Siblings are adjacent, so a cycle through the classes gives them different ones.
            leaf_classes = np.resize(rng.permutation(len(class_rows)), len(draft.leaves))
            if rng.random() < 0.5:
                rng.shuffle(leaf_classes)
            row_classes = leaf_classes[leaf_indices]
            if np.bincount(row_classes, minlength=len(class_rows)).min() >= min_class_size:
                return np.asarray(class_rows[row_classes])
        return None

    def build_frame(self, draft: TableDraft, target_rows: Ints) -> pd.DataFrame:
        """Return the table of `draft`, with the targets of the original `target_rows`."""
        frame = self._frame.copy()
        for attribute, column in enumerate(self._model.attributes):
            values = draft.values[attribute]
            if self._grids[attribute]:
                frame[column.name] = values
            elif len(self._distinct_values[attribute]):
                source_rows = (values[:, np.newaxis] == self._values[attribute]).argmax(axis=1)
                frame[column.name] = self._frame[column.name].array.take(source_rows)
        target_name = self._model.tree.target.name
        frame[target_name] = self._frame[target_name].array.take(target_rows)
        return frame

    def _sample_column(self, attribute: int, rng: np.random.Generator) -> Floats:
        """Return encoded values for `attribute`, with as many distinct ones as the original has."""
        distinct_values = self._distinct_values[attribute]
        row_count = len(self._y)
        if not len(distinct_values):
            return np.zeros(row_count)
        if grid := self._grids[attribute]:
            distinct_values = grid.sample_values(len(distinct_values), rng)
        value_indices = rng.integers(len(distinct_values), size=row_count)
        value_indices[: len(distinct_values)] = np.arange(len(distinct_values))
        rng.shuffle(value_indices)
        return np.asarray(distinct_values[value_indices])

    def _partition_rows(self, values: Floats, rows: Ints, attribute: int, rng: np.random.Generator) -> list[Ints]:
        """Return the `rows` of each branch of a random split on `attribute`, which has several values among them."""
        column = self._model.attributes[attribute]
        distinct_values, branch_indices = np.unique(values[attribute, rows], return_inverse=True)
        branch_count = len(distinct_values)
        if self._model.training.resolved_config.learner.is_binary or not column.is_categorical:
            if column.is_categorical and not column.is_ordered:
                branch_indices = rng.permutation(len(distinct_values))[branch_indices]
            threshold_rank = round(rng.uniform(*_THRESHOLD_RANK_RANGE) * len(distinct_values))
            branch_indices = (branch_indices >= threshold_rank).astype(np.int64)
            branch_count = 2
        return [rows[branch_indices == branch] for branch in range(branch_count)]

    def _sample_numbers(self, draft: TableDraft, leaf_indices: Ints, rng: np.random.Generator) -> Ints:
        """Return original rows whose targets are ordered by a random rank of each leaf, with noise."""
        row_count = len(leaf_indices)
        noisy_ranks = rng.permutation(len(draft.leaves))[leaf_indices] + rng.normal(0, _TARGET_NOISE_STD, row_count)
        row_ranks = np.argsort(np.argsort(noisy_ranks))
        sampled_ranks = np.sort(rng.integers(row_count, size=row_count))
        source_rows = np.argsort(self._y, kind="stable")[sampled_ranks][row_ranks]
        for rows, depth in zip(draft.leaves, draft.leaf_depths, strict=True):
            if depth < REGRESSION_DEPTH:  # above the depth limit, only a constant target makes a leaf
                source_rows[rows] = source_rows[rows[0]]
        return np.asarray(source_rows)
