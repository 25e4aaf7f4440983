"""The loop that grows a tree, and its single operations for the gain panel and for manual splits.

The loop works through a stack of tasks and returns after a budget of rows, so that Python can report progress, cancel,
or enlarge the arrays, and then call again.
"""

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Ints
from dtviewer.model.kernels.arrays import (
    RANK_SHIFT,
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Record,
    Records,
    ScratchBuffers,
    TrainingArrays,
    TreeArrays,
)
from dtviewer.model.kernels.codes import (
    DEPTH_LIMIT,
    MIN_GAIN_LIMIT,
    MIN_SPLIT_LIMIT,
    NO_SPLIT,
    NOT_STOPPED,
    PURE,
    THRESHOLD,
    WEIGHT_TOLERANCE,
)
from dtviewer.model.kernels.gain_bounds import should_pass_histograms
from dtviewer.model.kernels.histograms import mark_child_histograms
from dtviewer.model.kernels.jit import register_entry_point, register_inline_kernel
from dtviewer.model.kernels.partition import (
    INSUFFICIENT_CAPACITY,
    apply_candidate,
    copy_split,
    has_capacity,
    partition_node,
)
from dtviewer.model.kernels.shared_jobs import FILL_CHILD_HISTOGRAMS, run_shared_job
from dtviewer.model.kernels.split_search import compute_node_stats, score_attributes, select_best_attribute

_NODE_OVERHEAD_ROWS = 8  # the fixed cost of a node, charged against `row_budget`

# The values of `operation` in `run_operation`.
COMPUTE_NODE_STATS = 0
SCORE_ATTRIBUTES = 1
SELECT_BEST_ATTRIBUTE = 2
APPLY_CANDIDATE = 3
COPY_SPLIT = 4
PARTITION_NODE = 5


@register_inline_kernel
def find_stop_reason(node: Record, params: GrowthParams) -> int:
    """Return why `node`, whose statistics are computed, is a leaf without any search, or else NOT_STOPPED."""
    if node["risk"] == 0:
        return PURE
    if node["weight"] < params.min_split - WEIGHT_TOLERANCE:
        return MIN_SPLIT_LIMIT
    if node["depth"] >= params.max_depth:
        return DEPTH_LIMIT
    return NOT_STOPPED


@register_inline_kernel
def is_below_min_gain(score: float, params: GrowthParams, tolerance: float) -> bool:
    """Return whether a split with `score` gains too little to be made."""
    return score < params.min_gain - tolerance or (params.requires_positive_gain and score <= tolerance)


@register_entry_point
def grow_nodes(
    data: TrainingArrays,
    params: GrowthParams,
    tree: TreeArrays,
    buffers: ScratchBuffers,
    training_row_count: int,
    row_budget: int,
) -> bool:
    """Process tasks until none is left or `row_budget` is spent. Return False if an array must be enlarged first."""
    state = buffers.state[0]
    while state["task_count"] and row_budget > 0:
        if not has_capacity(tree, buffers):
            return False
        state["task_count"] -= 1
        task = buffers.tasks[state["task_count"]]
        node = tree.nodes[task["node"]]
        state["used_rows_end"] = task["used_rows_end"]
        row_budget -= task["end"] - task["start"] + _NODE_OVERHEAD_ROWS
        compute_node_stats(data, params, tree, buffers, task)
        stop_reason = find_stop_reason(node, params)
        if stop_reason != NOT_STOPPED:
            node["stop_reason"] = stop_reason
        else:
            score_attributes(data, params, tree, buffers, task, False)
            best_attribute, is_tied = select_best_attribute(data, params, buffers, training_row_count)
            score = buffers.candidates[best_attribute]["score"]
            tolerance = state["tolerance"]
            if best_attribute < 0:
                node["stop_reason"] = NO_SPLIT
            elif is_below_min_gain(score, params, tolerance):
                node["stop_reason"] = MIN_GAIN_LIMIT
                node["gain"] = score
            else:
                node["is_tied"] = is_tied
                apply_candidate(data, params, tree, buffers, task, best_attribute)
                last_left_row = buffers.candidates[best_attribute]["low_row"] if node["split_type"] == THRESHOLD else -1
                # The children's tasks overwrite this one.
                passes_histograms = should_pass_histograms(params, buffers, task, node)
                centre = task["histogram_centre"]
                scale = task["histogram_scale"]
                if partition_node(data, params, tree, buffers, task, last_left_row) == INSUFFICIENT_CAPACITY:
                    state["task_count"] += 1
                    return False
                if passes_histograms and node["child_count"] == 2:
                    mark_child_histograms(buffers, centre, scale)
                    run_shared_job(data, params, tree, buffers, FILL_CHILD_HISTOGRAMS)
                continue
        state["completed_weight"] += node["weight"]
    return True


@register_entry_point
def run_operation(
    data: TrainingArrays,
    params: GrowthParams,
    tree: TreeArrays,
    buffers: ScratchBuffers,
    operation: int,
    tasks: Records,
    operand: int,
    source: TreeArrays,
) -> tuple[int, bool]:
    """Run one `operation` of `grow_nodes` on `tasks[0]`, and return its result, padded to (int, bool).

    `operand` is the training row count for SELECT_BEST_ATTRIBUTE, the attribute for APPLY_CANDIDATE, and the index of a
    node in `source` for COPY_SPLIT.
    """
    task = tasks[0]
    if operation == COMPUTE_NODE_STATS:
        compute_node_stats(data, params, tree, buffers, task)
    elif operation == SCORE_ATTRIBUTES:
        score_attributes(data, params, tree, buffers, task, True)
    elif operation == SELECT_BEST_ATTRIBUTE:
        return select_best_attribute(data, params, buffers, operand)
    elif operation == APPLY_CANDIDATE:
        apply_candidate(data, params, tree, buffers, task, operand)
    elif operation == COPY_SPLIT:
        copy_split(data, tree, buffers, task, source.nodes[operand], source.routes)
    else:
        return partition_node(data, params, tree, buffers, task, -1), False
    return 0, False


@register_entry_point
def fill_presorted_entries(
    order: NDArray[np.int32], ranks: NDArray[np.int32], entries_by_row: Ints, entries: Ints
) -> None:
    """Fill `entries` with one attribute's entries in ascending order, with their ranks.

    `order` lists the rows by value. `ranks` and `entries_by_row` are indexed by row, and the latter is -1 for rows
    outside the training set.
    """
    count = 0
    for i in range(len(order)):
        row = int(order[i]) & 0xFFFFFFFF
        if entries_by_row[row] >= 0:
            entries[count] = entries_by_row[row] | (int(ranks[row]) << RANK_SHIFT)
            count += 1


@register_entry_point
def fill_row_leaves(row_entries: Ints, leaves: Ints, offsets: Ints, row_nodes: Ints) -> None:
    """Set `row_nodes` for the rows of a grown tree: `leaves[i]` holds `row_entries[offsets[i]:offsets[i + 1]]`."""
    for index in range(len(leaves)):
        leaf = leaves[index]
        entries = row_entries[offsets[index] : offsets[index + 1]]
        for i in range(len(entries)):
            row_nodes[(entries[i] >> ROW_SHIFT) & ROW_MASK] = leaf
