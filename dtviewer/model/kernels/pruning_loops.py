"""The loops of pessimistic and cost-complexity pruning."""

import math

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels.arrays import GrowthParams, Record, Records, ScratchBuffers, TrainingArrays, TreeArrays
from dtviewer.model.kernels.codes import AUTOMATIC, LEAF, MIN_SPLIT_LIMIT, PESSIMISTIC, PURE, WEIGHT_TOLERANCE
from dtviewer.model.kernels.jit import register_entry_point, register_kernel
from dtviewer.model.kernels.partition import (
    INSUFFICIENT_CAPACITY,
    PARTITIONED,
    copy_split,
    find_matching_child,
    has_capacity,
    initialize_node,
    partition_node,
)
from dtviewer.model.kernels.split_search import compute_node_stats

# The columns of `heaps` and of `blocks` in `compute_effective_alphas`.
_HEAP_ROOT = 0
_HEAP_LEFT = 1
_HEAP_RIGHT = 2
_RISK_DECREASE = 0
_ADDED_LEAVES = 1

# The phases of a pessimistic pruning task.
PARTITION_PHASE = 0
SUBTREE_RAISING_PHASE = 1
DECISION_PHASE = 2

_NODE_OVERHEAD_ROWS = 8  # the fixed cost of a node, charged against `row_budget`
_ERROR_MARGIN = 0.1 + WEIGHT_TOLERANCE  # the simpler tree may have this many more estimated errors and still win
_RISK_TOLERANCE = 1e-11  # relative to the node's own risk, which may be tiny beside the root's


@register_kernel
def estimate_leaf_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """Return C4.5's upper confidence bound on the errors of a leaf with `errors` out of `weight`.

    `z` is the standard normal quantile of 1 - `confidence`.
    """
    clamped_errors = max(errors, 1.0)
    if clamped_errors + 0.5 >= weight:
        bound = max(weight, clamped_errors)
    else:
        error_rate = (clamped_errors + 0.5) / weight
        correction = z * z / weight
        half_width = z * math.sqrt(error_rate * (1 - error_rate) / weight + correction / (4 * weight))
        bound = weight * (error_rate + correction / 2 + half_width) / (1 + correction)
    if errors >= 1:
        return bound
    zero_error_bound = weight * (1 - math.pow(confidence, 1 / weight))
    return zero_error_bound + errors * (bound - zero_error_bound)


@register_entry_point
def run_pessimistic_pruning(
    data: TrainingArrays,
    params: GrowthParams,
    tree: TreeArrays,
    buffers: ScratchBuffers,
    error_estimates: Floats,
    confidence: float,
    z: float,
    row_budget: int,
) -> bool:
    """Build the pruned tree by routing the rows down a copy of each task's `source_node`, which is in the same arrays.

    Evaluating a child in its parent's position takes one more copy, marked `is_trial` and discarded afterwards.
    `error_estimates` receives the estimated errors of each node's subtree. Return False if an array must be enlarged
    first.
    """
    state = buffers.state[0]
    while state["task_count"] and row_budget > 0:
        if not has_capacity(tree, buffers):
            return False
        task = buffers.tasks[state["task_count"] - 1]
        node_index = task["node"]
        node = tree.nodes[task["node"]]
        state["used_rows_end"] = task["used_rows_end"]
        if task["phase"] == PARTITION_PHASE:
            row_budget -= task["end"] - task["start"] + _NODE_OVERHEAD_ROWS
            outcome = _copy_source_node(data, params, tree, buffers, task)
            if outcome == INSUFFICIENT_CAPACITY:
                return False
            if outcome != PARTITIONED:
                error_estimates[node_index] = estimate_leaf_errors(node["adjusted_weight"], node["risk"], confidence, z)
                state["completed_weight"] += 0.0 if task["is_trial"] else node["weight"]
                state["task_count"] -= 1
            continue

        subtree_errors = 0.0
        largest_child = int(node["first_child"])
        for child in range(node["first_child"], node["first_child"] + node["child_count"]):
            subtree_errors += error_estimates[child]
            if tree.nodes[child]["adjusted_weight"] >= tree.nodes[largest_child]["adjusted_weight"] - WEIGHT_TOLERANCE:
                largest_child = child
        error_estimates[node_index] = subtree_errors
        if task["is_trial"] or node["split_source"] != AUTOMATIC:
            state["task_count"] -= 1
            continue
        if task["phase"] == SUBTREE_RAISING_PHASE and tree.nodes[largest_child]["split_type"] != LEAF:
            task["phase"] = DECISION_PHASE
            task["checkpoint"] = state["node_count"] | (state["route_count"] << 32)
            task["class_weight_count"] = state["class_weight_count"]
            trial = buffers.tasks[state["task_count"]]
            trial["start"] = task["start"]
            trial["end"] = task["end"]
            trial["used_rows_end"] = task["used_rows_end"]
            trial["node"] = state["node_count"]
            trial["source_node"] = largest_child
            trial["phase"] = PARTITION_PHASE
            trial["is_trial"] = True
            initialize_node(tree.nodes[state["node_count"]], node_index, node["depth"], node["seed"])
            state["node_count"] += 1
            state["task_count"] += 1
            continue

        leaf_errors = estimate_leaf_errors(node["adjusted_weight"], node["risk"], confidence, z)
        raised_errors = leaf_errors
        if task["phase"] == DECISION_PHASE:
            state["node_count"] = task["checkpoint"] & 0xFFFFFFFF
            state["route_count"] = task["checkpoint"] >> 32
            state["class_weight_count"] = task["class_weight_count"]
            raised_errors = error_estimates[state["node_count"]]
        if leaf_errors <= min(subtree_errors, raised_errors) + _ERROR_MARGIN:
            node["split_type"] = LEAF
            node["child_count"] = 0
            node["stop_reason"] = PESSIMISTIC
            node["gain"] = subtree_errors - leaf_errors
            error_estimates[node_index] = leaf_errors
        elif raised_errors <= subtree_errors + _ERROR_MARGIN:
            task["source_node"] = largest_child
            task["phase"] = PARTITION_PHASE
            continue
        state["task_count"] -= 1
    return True


@register_kernel
def _copy_source_node(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, task: Record
) -> int:
    """Copy the task's source node and partition its rows. Return the result of `partition_node`, or -1 for a leaf."""
    node = tree.nodes[task["node"]]
    state = buffers.state[0]
    compute_node_stats(data, params, tree, buffers, task)
    if task["source_node"] < 0:  # a category that reaches this node only because a subtree was raised
        node["stop_reason"] = MIN_SPLIT_LIMIT if node["risk"] else PURE
        node["original_node"] = -1
        return -1
    source = tree.nodes[task["source_node"]]
    node["original_node"] = source["original_node"]
    node["split_source"] = source["split_source"]
    node["gain"] = source["gain"]
    if source["split_type"] == LEAF:
        node["stop_reason"] = (
            MIN_SPLIT_LIMIT if source["stop_reason"] == PURE and node["risk"] else source["stop_reason"]
        )
        return -1
    copy_split(data, tree, buffers, task, source, tree.routes)
    first_child_task = state["task_count"]
    outcome = partition_node(data, params, tree, buffers, task, -1)
    if outcome == PARTITIONED:
        task["phase"] = SUBTREE_RAISING_PHASE
        for task_index in range(first_child_task, state["task_count"]):
            child_task = buffers.tasks[task_index]
            child_task["source_node"] = find_matching_child(data, buffers, child_task, source, tree.routes)
            child_task["phase"] = PARTITION_PHASE
            child_task["is_trial"] = task["is_trial"]
    return outcome


@register_entry_point
def compute_effective_alphas(
    nodes: Records, risks: Floats, penalties: Floats, alphas: Floats, blocks: Floats, heaps: Ints
) -> None:
    """Fill `alphas`, by node, with the cost per leaf at which weakest-link pruning removes each split.

    From the bottom up, a split absorbs the blocks of splits below it that decrease the risk more per leaf than it does,
    as they are pruned together. The blocks are kept in skew heaps, which makes the whole O(n log n).

    `risks` holds each node's risk as a leaf, and `penalties` what is subtracted from each split's risk decrease.
    `blocks`, shape (node_count, 2), and `heaps`, shape (node_count, 3), are scratch space: a block's risk decrease and
    added leaves; a node's heap, and a block's left and right children.
    """
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        alphas[index] = 0.0
        heaps[index, _HEAP_ROOT] = -1
        heaps[index, _HEAP_LEFT] = -1
        heaps[index, _HEAP_RIGHT] = -1
        if node["split_type"] == LEAF:
            continue
        if node["split_source"] != AUTOMATIC:
            alphas[index] = math.inf
            continue
        risk_decrease = risks[index]
        added_leaves = node["child_count"] - 1.0
        heap = heaps[index, _HEAP_ROOT]
        for child in range(node["first_child"], node["first_child"] + node["child_count"]):
            risk_decrease -= risks[child]
            heap = _merge_heaps(heap, heaps[child, _HEAP_ROOT], alphas, heaps)
        if risk_decrease <= _RISK_TOLERANCE * risks[index]:
            risk_decrease = 0.0
        risk_decrease -= penalties[index]
        while heap >= 0 and alphas[heap] * added_leaves > risk_decrease:
            risk_decrease += blocks[heap, _RISK_DECREASE]
            added_leaves += blocks[heap, _ADDED_LEAVES]
            heap = _merge_heaps(heaps[heap, _HEAP_LEFT], heaps[heap, _HEAP_RIGHT], alphas, heaps)
        alphas[index] = risk_decrease / added_leaves
        blocks[index, _RISK_DECREASE] = risk_decrease
        blocks[index, _ADDED_LEAVES] = added_leaves
        heaps[index, _HEAP_ROOT] = index
        heaps[index, _HEAP_LEFT] = heap
    for index in range(1, len(nodes)):
        alphas[index] = min(alphas[index], alphas[nodes[index]["parent"]])


@register_kernel
def _merge_heaps(first: int, second: int, keys: Floats, heaps: Ints) -> int:
    """Merge the skew max-heaps with roots `first` and `second`, and return the new root. An empty heap is -1."""
    if first < 0 or second < 0:
        return max(first, second)
    if keys[second] > keys[first]:
        first, second = second, first
    root = first
    while second >= 0:
        right_child = heaps[first, _HEAP_RIGHT]
        heaps[first, _HEAP_RIGHT] = heaps[first, _HEAP_LEFT]
        if right_child < 0 or keys[second] > keys[right_child]:
            right_child, second = second, right_child
        heaps[first, _HEAP_LEFT] = right_child
        first = right_child
    return root
