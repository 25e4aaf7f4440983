"""Exact SHAP values of a sum of trees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from dtviewer import memory
from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.explanation.shap_model import AdditiveModel, AdditiveTree, build_additive_model
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import LEAF
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.tree_shap import (
    POINT_TERM_COUNT,
    ROW_TERM_COUNT,
    SHAP_LEVEL,
    Quadrature,
    ShapBuffers,
    ShapTree,
    accumulate_shap_values,
    measure_paths,
)
from dtviewer.progress import Progress, get_cpu_count, map_parallel

_ACTIVITY = "Computing SHAP values"
_BLOCK_SIZE = 128  # rows; the terms of a split and of its parent then fit in the first-level cache
_MAX_BUFFER_BYTES = 32_000_000  # for each thread; very deep trees get smaller blocks
_MAX_BATCH_CELL_COUNT = 160_000  # a batch's values and SHAP values stay in the cache from one tree to the next
_MIN_BATCH_ROW_COUNT = 16
# A step is one row at one split and one quadrature point, about two nanoseconds when compiled.
_MAX_CALL_STEPS = 50_000_000  # a cancelled job's threads stop between kernel calls
_MAX_SERIAL_STEPS = 1_000_000
_MIN_TASK_COUNT = 32  # independent of the core count, so that the order of summation is too
_FLOAT_BYTES = 8


class _PreparedTree(NamedTuple):
    """A tree that is ready for the kernel."""

    arrays: ShapTree
    quadrature: Quadrature
    depth: int
    step_count: int  # for each row; 0 for a single leaf
    expected_value: float


class _Task(NamedTuple):
    """The work of one thread at a time."""

    batch: slice  # of the rows to explain
    trees: Sequence[_PreparedTree]


@dataclass(frozen=True, eq=False)
class TreeExplainer:
    """Computes the SHAP values of an additive model. Threads may share it.

    Attributes:
        additive_model: The model that it explains.
        base_value: The model's expected output. With a row's SHAP values, it sums to the output for that row.
    """

    additive_model: AdditiveModel
    base_value: float
    _trees: Sequence[_PreparedTree]  # without the single leaves

    @classmethod
    def from_model(cls, model: FittedModel, class_code: int | None, progress: Progress) -> "TreeExplainer":
        """Return the explainer of the output of `model` for the class `class_code`, which is None for regression."""
        additive_model = build_additive_model(model, class_code, progress)
        trees = []
        for additive_tree in additive_model.trees:
            progress.report(_ACTIVITY)
            trees.append(_prepare_tree(additive_tree, progress))
        base_value = additive_model.initial_score + math.fsum(tree.expected_value for tree in trees)
        return cls(additive_model, base_value, [tree for tree in trees if tree.step_count])

    @property
    def steps_per_row(self) -> int:
        """The work of explaining one row: the sum, over the trees, of splits times quadrature points."""
        return sum(tree.step_count for tree in self._trees)

    def compute_shap_values(self, values: Floats, rows: Ints, progress: Progress) -> Floats:
        """Return the SHAP values of `rows`, shape (attribute_count, len(rows)). `values` is [attribute, row].

        Raises `Error` if the model is not additive for one of `rows`, or if the result does not fit in memory.
        """
        attribute_count = len(values)
        # Until all the tasks have ended, their results take as much memory again.
        memory.require_available(
            2 * _FLOAT_BYTES * attribute_count * len(rows),
            "The SHAP values",
            memory.create_advice_formatter(len(rows), "rows"),
            reserved_bytes=get_cpu_count() * self._measure_buffer_bytes(min(len(rows), self._select_block_size())),
        )
        self.additive_model.require_additive_rows(values, rows, progress)
        shap_values = np.zeros((attribute_count, len(rows)))
        step_count = self.steps_per_row * len(rows)
        if not step_count:
            return shap_values
        accumulate = select_implementation(accumulate_shap_values, step_count, progress)

        def run_task(task: _Task) -> Floats:
            batch_values = np.ascontiguousarray(values[:, rows[task.batch]])
            batch_shap_values = np.zeros(batch_values.shape)
            buffers = self._create_buffers(attribute_count, batch_values.shape[1])
            for tree in task.trees:
                progress.check_cancelled()
                accumulate(tree.arrays, tree.quadrature, batch_values, buffers, batch_shap_values)
            return batch_shap_values

        tasks = self._list_tasks(attribute_count, len(rows))
        thread_count = 1 if step_count <= _MAX_SERIAL_STEPS else None
        for task, result in zip(tasks, map_parallel(run_task, tasks, progress, _ACTIVITY, thread_count), strict=True):
            shap_values[:, task.batch] += result
        return shap_values

    def _list_tasks(self, attribute_count: int, row_count: int) -> list[_Task]:
        """Divide the rows into batches, and also the trees into groups if that leaves too few tasks for the cores."""
        max_tree_steps = max(tree.step_count for tree in self._trees)
        batch_size = min(_MAX_BATCH_CELL_COUNT // attribute_count, _MAX_CALL_STEPS // max_tree_steps)
        batch_size = max(_MIN_BATCH_ROW_COUNT, batch_size)
        batches = [slice(start, start + batch_size) for start in range(0, row_count, batch_size)]
        group_count = min(len(self._trees), math.ceil(_MIN_TASK_COUNT / len(batches)))
        tree_groups = [self._trees[index::group_count] for index in range(group_count)]
        return [_Task(batch, trees) for batch, trees in product(batches, tree_groups)]

    @cached_property
    def _buffer_shape(self) -> tuple[int, int]:
        """The counts of levels and of quadrature points that suffice for every tree."""
        level_count = 1 + max((tree.depth for tree in self._trees), default=0)
        point_count = max((len(tree.quadrature.points) for tree in self._trees), default=0)
        return level_count, point_count

    def _measure_buffer_bytes(self, block_size: int) -> int:
        level_count, point_count = self._buffer_shape
        return _FLOAT_BYTES * level_count * (ROW_TERM_COUNT + POINT_TERM_COUNT * point_count) * block_size

    def _select_block_size(self) -> int:
        return max(1, min(_BLOCK_SIZE, _MAX_BUFFER_BYTES // self._measure_buffer_bytes(1)))

    def _create_buffers(self, attribute_count: int, row_count: int) -> ShapBuffers:
        level_count, point_count = self._buffer_shape
        block_size = min(row_count, self._select_block_size())
        return ShapBuffers(
            levels=np.zeros(level_count, SHAP_LEVEL),
            attribute_levels=np.zeros(attribute_count, np.int64),
            row_terms=np.zeros((ROW_TERM_COUNT, level_count, block_size)),
            point_terms=np.zeros((POINT_TERM_COUNT, level_count, point_count, block_size)),
        )


def _prepare_tree(tree: AdditiveTree, progress: Progress) -> _PreparedTree:
    """Return the kernel's arrays for `tree`, with the smallest quadrature rule that is exact for it."""
    predictor = tree.predictor
    fractional_routing = predictor.fractional_routing
    arrays = ShapTree(
        nodes=predictor.routing_nodes,
        routes=predictor.routes,
        child_counts=tree.background.decode_child_counts(predictor.routing_nodes["split_type"] != LEAF),
        covers=tree.background.decode_weights(),
        routing_weights=fractional_routing.adjusted_weights if fractional_routing else np.empty(0),
        node_values=np.ascontiguousarray(tree.node_values, np.float64),
    )
    node_count = len(arrays.nodes)
    parents, depths, distinct_counts = np.zeros((3, node_count), np.int64)
    path_covers = np.zeros(node_count)
    measure = select_implementation(measure_paths, node_count, progress)
    measure(arrays, parents, depths, distinct_counts, path_covers)
    is_leaf = arrays.child_counts == 0
    point_count = math.ceil(distinct_counts.max() / 2)
    return _PreparedTree(
        arrays=arrays,
        quadrature=_create_quadrature(max(1, point_count)),
        depth=int(depths.max()),
        step_count=point_count * int(np.count_nonzero(~is_leaf)),
        expected_value=float((path_covers[is_leaf] * arrays.node_values[is_leaf]).sum()),
    )


@cache
def _create_quadrature(point_count: int) -> Quadrature:
    """Return the Gauss–Legendre rule that is exact for polynomials of a degree below twice `point_count`."""
    points, weights = np.polynomial.legendre.leggauss(point_count)
    return Quadrature(points=(points + 1) / 2, weights=weights / 2)
