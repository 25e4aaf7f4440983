"""Allocating the arrays that the kernels grow a tree in, and calling the kernels."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtviewer import memory
from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.data.source_table import ColumnType
from dtviewer.model.kernels import arrays, codes, growth_loop
from dtviewer.model.kernels.arrays import (
    GrowthParams,
    Record,
    Records,
    ScratchBuffers,
    TrainingArrays,
    TreeArrays,
    concatenate_records,
)
from dtviewer.model.kernels.gain_bounds import can_use_histogram, get_min_bounding_rows
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.partition import (
    INSUFFICIENT_CAPACITY,
    MAX_ROUTES_PER_CHILD,
    PARTITIONED,
    has_capacity,
    initialize_node,
)
from dtviewer.model.training.buffer_pool import BufferPool
from dtviewer.model.training.search_helpers import KernelArguments, SearchHelpers
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, map_parallel

GROWTH_ACTIVITY = "Growing the tree"
_COLUMN_TYPE_CODES = {ColumnType.NUMBER: codes.NUMBER, ColumnType.DATE: codes.DATE, ColumnType.CATEGORY: codes.CATEGORY}
_CELLS_PER_CALL = 1_000_000  # about 10 ms between opportunities to cancel or to hand over a subtree
_MIN_PARALLEL_CELLS = 20_000
_LARGE_NODE_ROWS = 500  # at this size, gain bounds leave so few rows to sort that presorting is slower
_MIN_SUBTREE_STEPS = 300_000  # a smaller subtree grows sooner than another thread can start on it
_MAX_COUNTED_LEVELS = 10
_BYTES_PER_FRACTIONAL_ROW = 32  # an entry and its weight, in arrays that double
_BYTES_PER_PRESORTED_ENTRY = 16  # 8, and as many again for a concurrent fold
_INTERPRETED_SLOWDOWN = 100
_MAX_SHALLOW_DEPTH = 8
_BOUNDED_SPEEDUP = 8  # of a shallow tree, most of whose cells are only added to histograms
_MAX_INITIAL_NODE_COUNT = 4096
_RELEASED_BUFFERS = ScratchBuffers._make([np.empty(0)] * len(ScratchBuffers._fields))


class TreeGrower:
    """Grows one tree from a stack of tasks, each a pending node with its span of rows.

    It starts with one task: the root, holding the rows whose element of `weights` is positive. The methods that take a
    `task` expect a TASK array of length 1, as `pop_task` returns.
    """

    buffers: ScratchBuffers
    arrays: TreeArrays

    def __init__(
        self,
        dataset: Dataset,
        params: GrowthParams,
        weights: Floats,
        progress: Progress,
        seed: int = 0,
        *,
        buffer_pool: BufferPool | None = None,
        search_helpers: SearchHelpers | None = None,
    ) -> None:
        self.dataset = dataset
        self.params = params
        self.progress = progress
        self._buffer_pool = buffer_pool or BufferPool()
        self._search_helpers = search_helpers
        self._has_only_large_nodes = False
        column_type_codes = [_get_column_type_code(column) for column in dataset.attributes]
        self.data = TrainingArrays(
            values=dataset.values,
            ranks=dataset.ranks,
            order=dataset.sorted_rows,
            binned_ranks=np.empty((0, 0), np.uint8),
            bin_offsets=np.empty((0, 0), np.int64),
            distinct_counts=dataset.distinct_counts,
            column_types=np.array(column_type_codes),
            y=dataset.y,
            costs=dataset.relative_costs,
        )
        rows = np.flatnonzero(weights > 0)
        has_unit_weights = np.count_nonzero(weights == 1) == len(rows)
        self.total_weight = float(len(rows) if has_unit_weights else weights.sum())
        self.training_row_count = len(rows) if params.uses_unweighted_counts else round(self.total_weight)
        self.estimated_step_count = len(rows) * params.max_features * min(params.max_depth + 1, len(rows).bit_length())
        entries = rows << arrays.ROW_SHIFT
        if not dataset.is_regression:
            entries |= dataset.y[rows].astype(np.int64)
        adjusted_weights = weights * dataset.row_costs if len(dataset.relative_costs) else weights
        has_fractional_rows = params.missing_policy == codes.MISSING_FRACTIONAL and dataset.has_missing_values
        entry_weights = adjusted_weights[rows] if has_fractional_rows else np.empty(0)
        self._has_unit_weights = has_unit_weights and not has_fractional_rows and not len(dataset.relative_costs)
        buffers = self._buffer_pool.acquire_buffers(dataset, params, adjusted_weights, self.total_weight)
        self._initialize_root(buffers._replace(row_entries=entries, entry_weights=entry_weights), 0, len(rows))
        initialize_node(self.arrays.nodes[0], -1, 0, seed)

    @property
    def state(self) -> Record:
        """The mutable STATE record that the kernels share."""
        return self.buffers.state[0]

    @property
    def row_weights(self) -> Floats:
        """The cost-adjusted weight of each row of the dataset, without the aggregate rows."""
        return self.buffers.weights[: len(self.data.y)]

    @property
    def uses_search_helpers(self) -> bool:
        """Whether threads share each node's search, which for a shallow tree is faster than sharing out subtrees."""
        helpers = self._search_helpers
        return self._has_only_large_nodes and helpers is not None and helpers.thread_count > 1

    def prepare_search(self, thread_count: int | None) -> None:
        """Enable binned ranks and presorting where they make the search of many nodes faster."""
        row_count = len(self.buffers.row_entries)
        uses_histogram = can_use_histogram(self.data, self.params)
        numeric_attributes = np.flatnonzero(self.data.column_types < codes.CATEGORY)
        min_bounding_rows = 2 * get_min_bounding_rows(len(self.buffers.class_totals))
        if uses_histogram and len(self.dataset.attributes) > 1 and row_count >= min_bounding_rows:
            self.data = self.data._replace(binned_ranks=self.dataset.binned_ranks, bin_offsets=self.dataset.bin_offsets)

        nodes_stay_large = uses_histogram and (row_count >> min(self.params.max_depth, 62)) >= _LARGE_NODE_ROWS
        self._has_only_large_nodes = nodes_stay_large and len(self.data.binned_ranks) > 0
        has_fractional_rows = len(self.buffers.entry_weights) > 0
        samples_few_attributes = 4 * self.params.max_features <= len(self.dataset.attributes)
        if not (nodes_stay_large or has_fractional_rows or samples_few_attributes):
            self._presort_attributes(numeric_attributes, thread_count)

    def _presort_attributes(self, numeric_attributes: Ints, thread_count: int | None) -> None:
        """Keep each of `numeric_attributes` sorted from here on, instead of sorting at each node."""
        row_entries = self.buffers.row_entries
        if not memory.can_allocate(_BYTES_PER_PRESORTED_ENTRY * len(numeric_attributes) * len(row_entries)):
            return  # without presorting, growth is only slower
        presorted_entries = np.empty((len(numeric_attributes), len(row_entries)), np.int64)
        entries_by_row = np.full(len(self.buffers.weights), -1)
        entries_by_row[row_entries >> arrays.ROW_SHIFT] = row_entries
        fill_entries = select_implementation(growth_loop.fill_presorted_entries, presorted_entries.size, self.progress)
        kernel_arguments = [
            (self.data.order[attribute], self.data.ranks[attribute], entries_by_row, entries)
            for attribute, entries in zip(numeric_attributes, presorted_entries, strict=True)
        ]
        thread_count = thread_count if len(row_entries) >= _MIN_PARALLEL_CELLS else 1
        map_parallel(
            lambda arguments: fill_entries(*arguments), kernel_arguments, self.progress, thread_count=thread_count
        )
        self.buffers = self.buffers._replace(presorted_entries=presorted_entries)

    def grow_batch(self, grow_kernel: Callable[..., bool], max_fraction: float = 1.0) -> bool:
        """Grow for one time slice, or for about `max_fraction` of the whole work if that is less.

        `grow_kernel` is `growth_loop.grow_nodes` or its compiled version. Return False if `ensure_capacity` is needed.
        """
        max_cells = _CELLS_PER_CALL
        if grow_kernel is growth_loop.grow_nodes:
            max_cells //= _INTERPRETED_SLOWDOWN
        elif len(self.data.binned_ranks) and self.params.max_depth <= _MAX_SHALLOW_DEPTH:
            max_cells *= _BOUNDED_SPEEDUP
        cell_count = min(max_cells, int(self.estimated_step_count * max_fraction))
        row_budget = cell_count // self.params.max_features + 1
        arguments = self.get_kernel_arguments()
        if self._search_helpers and self.uses_search_helpers and grow_kernel is not growth_loop.grow_nodes:
            arguments = self._search_helpers.share_call(arguments, self.progress)
        return grow_kernel(*arguments, self.training_row_count, row_budget)

    def run_tasks(self, activity: str, run_batch: Callable[[], bool]) -> None:
        """Call `run_batch` until no task is left, reporting `activity`. If it returns False, enlarge the arrays."""
        while self.state["task_count"]:
            self.progress.report(activity, float(self.state["completed_weight"]) / self.total_weight)
            if not run_batch():
                self.ensure_capacity()

    def detach_largest_task(self) -> "tuple[int, TreeGrower] | None":
        """Remove the largest pending task, and return its node and a new grower whose root is a copy of that node.

        Return None if there is no second task, or none is large enough for a thread of its own.
        """
        buffers = self.buffers
        task_count = int(self.state["task_count"])
        tasks = buffers.tasks[:task_count]
        level_counts = (self.params.max_depth - self.arrays.nodes["depth"][tasks["node"]]).clip(0, _MAX_COUNTED_LEVELS)
        step_counts = (tasks["end"] - tasks["start"]) * level_counts * self.params.max_features
        if task_count < 2 or step_counts.max() < _MIN_SUBTREE_STEPS:
            return None
        task_index = int(step_counts.argmax())
        task = tasks[task_index].copy()
        node = int(task["node"])
        start = int(task["start"])
        end = int(task["end"])

        subtree_grower = copy(self)
        new_buffers = self._buffer_pool.acquire_buffers(self.dataset, self.params, self.row_weights, self.total_weight)
        if len(buffers.entry_weights):
            row_entries = buffers.row_entries[start:end].copy()
            entry_weights = buffers.entry_weights[start:end].copy()
            new_buffers = new_buffers._replace(row_entries=row_entries, entry_weights=entry_weights)
            subtree_grower._initialize_root(new_buffers, 0, end - start)
        else:  # the two growers work on disjoint spans of the same arrays
            new_buffers = new_buffers._replace(
                row_entries=buffers.row_entries, presorted_entries=buffers.presorted_entries
            )
            subtree_grower._initialize_root(new_buffers, start, end)
        subtree_grower.arrays.nodes[0] = self.arrays.nodes[node]
        if task["has_histograms"]:
            new_buffers.task_histograms[0] = buffers.task_histograms[task_index]
            for field in ("has_histograms", "histogram_centre", "histogram_scale"):
                new_buffers.tasks[0][field] = task[field]

        for index in range(task_index + 1, task_count):
            tasks[index - 1] = tasks[index]
            if tasks[index]["has_histograms"]:
                buffers.task_histograms[index - 1] = buffers.task_histograms[index]
        self.state["task_count"] = task_count - 1
        return node, subtree_grower

    def release_buffers(self) -> None:
        """Return every buffer but `state` to the pool, as a finished grower needs only its tree arrays."""
        self._buffer_pool.release_buffers(self.buffers)
        self.buffers = _RELEASED_BUFFERS._replace(state=self.buffers.state)

    def get_kernel_arguments(self, params: GrowthParams | None = None) -> KernelArguments:
        """Return the first four arguments of a growth kernel. `params=None` means the grower's own."""
        return self.data, params or self.params, self.arrays, self.buffers

    def to_tree(self) -> Tree:
        """Return a copy of the nodes grown so far."""
        nodes = concatenate_records(self.arrays.nodes[: self.state["node_count"]])
        class_weight_entries = concatenate_records(self.arrays.class_weight_entries[: self.state["class_weight_count"]])
        routes = concatenate_records(self.arrays.routes[: self.state["route_count"]])
        return Tree(
            attributes=self.dataset.attributes,
            target=self.dataset.target,
            nodes=nodes,
            class_weight_entries=class_weight_entries,
            routes=routes,
            costs=self.data.costs,
        )

    def pop_task(self) -> Records:
        """Pop the top task, compute its node's statistics, and return it for the single operations below."""
        self.state["task_count"] -= 1
        task = self.buffers.tasks[self.state["task_count"] : self.state["task_count"] + 1].copy()
        self.compute_node_stats(task)
        return task

    def push_tasks(self, tasks: list[Records]) -> None:
        """Push `tasks` onto the stack, with the last on top."""
        self.ensure_capacity(extra_task_count=len(tasks))
        for task in tasks:
            task["used_rows_end"] = self.state["used_rows_end"]
            self.buffers.tasks[self.state["task_count"]] = task[0]
            self.state["task_count"] += 1

    def get_node(self, task: Records) -> Record:
        """Return the mutable record of the task's node. Enlarging the arrays invalidates it."""
        return self.arrays.nodes[task["node"][0]]

    def get_node_rows(self, task: Records) -> Ints:
        """Return the dataset rows that reach the task's node."""
        return self.buffers.row_entries[task["start"][0] : task["end"][0]] >> arrays.ROW_SHIFT

    def get_node_row_weights(self, task: Records) -> Floats:
        """Return each dataset row's weight at the task's node, without class costs.

        `task` must be the last one passed to `compute_node_stats`.
        """
        rows = self.get_node_rows(task)
        weights = np.zeros(len(self.dataset.weights))
        weights[rows] = self.buffers.weights[rows]
        return weights / self.dataset.row_costs

    def compute_node_stats(self, task: Records) -> None:
        """Compute the statistics of the task's node, and prepare the buffers for its search."""
        self._run_operation(growth_loop.COMPUTE_NODE_STATS, task)

    def score_attributes(self, task: Records, params: GrowthParams) -> Records:
        """Score the attributes at the task's node in full, and return the CANDIDATE records, by attribute."""
        self._run_operation(growth_loop.SCORE_ATTRIBUTES, task, params=params)
        return self.buffers.candidates

    def select_best_attribute(self, task: Records, params: GrowthParams) -> tuple[int, bool]:
        """Return the best attribute after `score_attributes`, or -1, and whether another ties with it."""
        best_attribute, is_tied = self._run_operation(
            growth_loop.SELECT_BEST_ATTRIBUTE, task, self.training_row_count, params
        )
        return int(best_attribute), bool(is_tied)

    def apply_candidate(self, task: Records, attribute: int, params: GrowthParams) -> None:
        """Give the task's node the split that `score_attributes` found for `attribute`."""
        self._run_operation(growth_loop.APPLY_CANDIDATE, task, attribute, params)

    def copy_split(self, task: Records, source: TreeArrays, source_node: int = 0) -> None:
        """Give the task's node the split of `source_node` in `source`."""
        self.reserve_branches(int(source.nodes["child_count"][source_node]))
        self._run_operation(growth_loop.COPY_SPLIT, task, source_node, source=source)

    def set_split(self, task: Records, split: Split, gain: float = 0.0) -> None:
        """Give the task's node `split`, whose impurity decrease is `gain`."""
        self.copy_split(task, split.to_tree_arrays())
        self.get_node(task)["gain"] = gain

    def get_split(self, task: Records) -> Split:
        """Return the split of the task's node."""
        return Split.from_record(self.get_node(task), self.arrays.routes, self.dataset.attributes)

    def partition_node(self, task: Records) -> list[Records]:
        """Partition the task's rows, and return the children's tasks; none if the split leaves a branch empty.

        The tasks are not on the stack, and their statistics are not yet computed.
        """
        previous_task_count = int(self.state["task_count"])
        saved_node = self.get_node(task).copy()
        while True:
            outcome, _ = self._run_operation(growth_loop.PARTITION_NODE, task)
            if outcome != INSUFFICIENT_CAPACITY:
                break
            self.ensure_capacity()
            self.arrays.nodes[task["node"][0]] = saved_node
        top_index = self.state["task_count"] - 1
        task_indices = range(top_index, previous_task_count - 1, -1) if outcome == PARTITIONED else ()
        self.state["task_count"] = previous_task_count
        return [self.buffers.tasks[index : index + 1].copy() for index in task_indices]

    def reserve_branches(self, branch_count: int) -> None:
        """Enlarge the buffers that are indexed by child, to hold `branch_count` and a branch for missing values."""
        buffers = self.buffers
        self.buffers = buffers._replace(
            group_weights=_ensure_length(buffers.group_weights, branch_count + 1),
            present_codes=_ensure_length(buffers.present_codes, branch_count + 1),
            category_branches=_ensure_length(buffers.category_branches, branch_count + 1),
        )

    def ensure_capacity(self, extra_task_count: int = 0) -> None:
        """Enlarge the arrays to hold a split with the most children possible, and `extra_task_count` more tasks."""
        state = self.state
        max_child_count = len(self.buffers.present_codes) + 1
        buffers = self.buffers
        needs_more_rows = state["required_row_count"] > len(buffers.row_entries)
        required_bytes = _BYTES_PER_FRACTIONAL_ROW * state["required_row_count"] if needs_more_rows else 0
        memory.require_available(
            required_bytes,
            "Distributing the rows with missing values among C4.5's branches",
            lambda _: "Use CART, or exclude the columns that have very many categories.",
        )
        self.arrays = TreeArrays(
            _ensure_length(self.arrays.nodes, state["node_count"] + max_child_count),
            _ensure_length(self.arrays.class_weight_entries, state["class_weight_count"] + len(buffers.class_totals)),
            _ensure_length(self.arrays.routes, state["route_count"] + MAX_ROUTES_PER_CHILD * max_child_count),
        )
        self.buffers = buffers._replace(
            tasks=_ensure_length(buffers.tasks, state["task_count"] + extra_task_count + max_child_count),
            row_entries=_ensure_length(buffers.row_entries, state["required_row_count"]),
            entry_weights=_ensure_length(buffers.entry_weights, state["required_row_count"]),
        )

    def _run_operation(
        self,
        operation: int,
        task: Records,
        operand: int = 0,
        params: GrowthParams | None = None,
        source: TreeArrays | None = None,
    ) -> tuple[int, bool]:
        """Call `growth_loop.run_operation`, after ensuring capacity. None means the grower's own params or arrays."""
        self.progress.check_cancelled()
        if not has_capacity(self.arrays, self.buffers):
            self.ensure_capacity()
        step_count = int(task["end"][0] - task["start"][0])
        if operation == growth_loop.SCORE_ATTRIBUTES:
            step_count *= len(self.buffers.attribute_order)
        kernel = select_implementation(growth_loop.run_operation, step_count, self.progress)
        return kernel(*self.get_kernel_arguments(params), operation, task, operand, source or self.arrays)

    def _initialize_root(self, buffers: ScratchBuffers, start: int, end: int) -> None:
        """Adopt `buffers`, allocate the tree arrays, and create the root's task for `row_entries[start:end]`."""
        binary_node_count = 2 << min(self.params.max_depth, _MAX_INITIAL_NODE_COUNT.bit_length())
        capacity = min(2 * (end - start), binary_node_count, _MAX_INITIAL_NODE_COUNT) + len(buffers.present_codes) + 1
        self.buffers = buffers
        class_weight_entries = np.zeros(3 * capacity + len(buffers.class_totals), arrays.CLASS_WEIGHT)
        self.arrays = TreeArrays(
            np.zeros(capacity, arrays.NODE), class_weight_entries, np.zeros(MAX_ROUTES_PER_CHILD * capacity, np.int64)
        )
        self.state["has_unit_weights"] = self._has_unit_weights
        self.state["node_count"] = 1
        self.state["task_count"] = 1
        self.state["used_rows_end"] = end
        buffers.tasks[0]["start"] = start
        buffers.tasks[0]["end"] = end
        buffers.tasks[0]["used_rows_end"] = end


def _get_column_type_code(column: Column) -> int:
    return codes.ORDERED_CATEGORY if column.is_ordered else _COLUMN_TYPE_CODES[column.column_type]


def _ensure_length(array: NDArray[Any], length: int) -> NDArray[Any]:
    """Return `array` if it has at least `length` elements, or else a copy padded with zeros to 2 * `length`."""
    if len(array) >= length:
        return array
    memory.require_available(
        2 * length * array.itemsize,
        "This tree",
        lambda _: "Lower the maximum depth, or raise the minimum rows per leaf.",
    )
    enlarged = np.zeros((2 * length, *array.shape[1:]), array.dtype)
    enlarged[: len(array)].view(np.uint8)[...] = array.view(np.uint8)  # as bytes, like `concatenate_records`
    return enlarged
