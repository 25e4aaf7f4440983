"""Routing values to children. Growth, pruning, prediction and drawing all use these kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.model.kernels.arrays import ClassFractions, Record, Records
from dtviewer.model.kernels.codes import GROUPS, INTERVALS, LEAF, MULTIWAY, NO_BRANCH, PRESENCE, THRESHOLD
from dtviewer.model.kernels.jit import register_entry_point, register_inline_kernel, register_kernel
from dtviewer.model.kernels.loss import compute_brier_loss, compute_loss

NO_ROUTE = -1
ROUTING_BLOCK_SIZE = 1024  # rows that descend together
# As the threshold of a GROUPS node: its ordered categories have several thresholds, in a table after the hash table.
SEVERAL_ORDINAL_THRESHOLDS = -math.inf
_HASH_MULTIPLIER = 40503


@register_inline_kernel
def select_branch(node: Record, routes: Ints, value: float) -> int:
    """Return the index among the children of `node` that `value` goes to, or NO_BRANCH or ALL_BRANCHES."""
    if math.isnan(value):
        return int(node["missing_branch"])
    if node["split_type"] == THRESHOLD:
        return 1 if value > node["threshold"] else 0
    if node["split_type"] == PRESENCE:
        return 0
    if node["split_type"] == INTERVALS:
        return _select_interval(node, routes, value)
    route = routes[_find_slot(node, routes, int(value))]
    if route != NO_ROUTE:
        return int(route & 0xFFFFFFFF)
    if value >= 0 and not math.isnan(node["threshold"]):  # an ordered category
        if node["threshold"] == SEVERAL_ORDINAL_THRESHOLDS:
            return _select_interval(node, routes, value)
        return 1 if value > node["threshold"] else 0
    return NO_BRANCH if node["split_type"] == MULTIWAY else int(node["missing_branch"])


@register_inline_kernel
def has_threshold_table(node: Record) -> bool:
    """Return whether the split of `node` has several thresholds, which are stored among the routes."""
    if node["split_type"] == GROUPS:
        return bool(node["threshold"] == SEVERAL_ORDINAL_THRESHOLDS)
    return bool(node["split_type"] == INTERVALS)


@register_inline_kernel
def get_threshold_table_start(node: Record) -> int:
    """Return the index among the routes of the node's threshold table, which follows any hash table."""
    hash_table_size = 0 if node["split_type"] == INTERVALS else 1 << int(node["routes_bits"])
    return int(node["routes_start"]) + hash_table_size


@register_kernel  # inlined, this rare case would slow the routing of every row
def _select_interval(node: Record, routes: Ints, value: float) -> int:
    """Return how many of the ascending thresholds in the node's threshold table are below `value`."""
    start = get_threshold_table_start(node)
    branch = 0
    while branch < routes[start] and value > np.int64(routes[start + 1 + branch]).view(np.float64):
        branch += 1
    return branch


@register_inline_kernel
def _find_slot(node: Record, routes: Ints, code: int) -> int:
    """Return the index in `routes` of `code`, or of the empty slot where it belongs, by linear probing."""
    start = int(node["routes_start"])
    mask = (1 << int(node["routes_bits"])) - 1
    slot = (code * _HASH_MULTIPLIER) & mask
    while routes[start + slot] != NO_ROUTE and (routes[start + slot] >> 32) != code:
        slot = (slot + 1) & mask
    return start + slot


@register_inline_kernel
def compute_routes_bits(category_count: int) -> int:
    """Return log2 of the size of a hash table that `category_count` entries fill at most half."""
    bits = 2
    while (1 << bits) < 2 * category_count:
        bits += 1
    return bits


@register_inline_kernel
def write_routes(node: Record, routes: Ints, start: int, codes: Ints, children: Ints) -> int:
    """Write the node's hash table from `codes` to `children` at `routes[start:]`, and return its end index.

    The table is sized by the categories at this node, not by those of the column.
    """
    bits = compute_routes_bits(len(codes))
    node["routes_start"] = start
    node["routes_bits"] = bits
    size = 1 << bits
    for slot in range(start, start + size):
        routes[slot] = NO_ROUTE
    for i in range(len(codes)):
        routes[_find_slot(node, routes, int(codes[i]))] = (codes[i] << 32) | children[i]
    return start + size


@register_entry_point
def traverse_tree(
    nodes: Records,
    routes: Ints,
    values: Floats,
    prefetch_attributes: Ints,
    rows: Ints,
    row_nodes: Ints,
    active_indices: Ints,
) -> float:
    """Move each of `rows` from its node in `row_nodes` down to a leaf, or to a node with no single child for it.

    `values` is indexed by [attribute, row], and `active_indices` is scratch space for one block.

    A block of rows descends a level at a time, so that their cache misses overlap. Before that, the block's part of
    each of `prefetch_attributes` is read in order, which is far faster than the random access of the descent. The sum
    is returned only so that the compiler does not eliminate those reads.
    """
    prefetch_sum = 0.0
    for block_start in range(0, len(rows), ROUTING_BLOCK_SIZE):
        block_rows = rows[block_start : block_start + ROUTING_BLOCK_SIZE]
        block_nodes = row_nodes[block_start : block_start + ROUTING_BLOCK_SIZE]
        for attribute in prefetch_attributes:
            for i in range(0, len(block_rows), 4):
                prefetch_sum += values[attribute, block_rows[i] & 0xFFFFFFFF] > 0
        active_count = len(block_rows)
        for i in range(active_count):
            active_indices[i] = i
        while active_count:
            pending_indices = active_indices[:active_count]
            active_count = 0
            for position in range(len(pending_indices)):
                i = pending_indices[position] & 0xFFFFFFFF
                node = nodes[block_nodes[i] & 0xFFFFFFFF]
                if node["split_type"] != LEAF:
                    value = values[int(node["attribute"]) & 0xFFFFFFFF, block_rows[i] & 0xFFFFFFFF]
                    branch = select_branch(node, routes, value)
                    if branch >= 0:
                        block_nodes[i] = node["first_child"] + branch
                        active_indices[active_count & 0xFFFFFFFF] = i
                        active_count += 1
    return prefetch_sum


@register_entry_point
def copy_reachable_nodes(
    nodes: Records, root: int, leaf_mask: Mask, source_indices: Ints, output_nodes: Records
) -> int:
    """Copy the nodes that `root` reaches to `output_nodes`, breadth first, and return their count.

    Nodes in `leaf_mask` become leaves. `source_indices` receives each copy's index in `nodes`.
    """
    source_indices[0] = root
    output_nodes[0] = nodes[root]
    node_count = 1
    index = 0
    output_nodes[0]["parent"] = -1
    while index < node_count:
        node = output_nodes[index]
        first_child = node["first_child"]
        node["first_child"] = node_count
        if leaf_mask[source_indices[index]] or node["child_count"] == 0:
            node["split_type"] = LEAF
            node["child_count"] = 0
        for child in range(first_child, first_child + node["child_count"]):
            source_indices[node_count] = child
            output_nodes[node_count] = nodes[child]
            output_nodes[node_count]["parent"] = index
            node_count += 1
        index += 1
    return node_count


@register_entry_point
def accumulate_class_fractions(
    class_fractions: ClassFractions, output_indices: Ints, nodes: Ints, row_fractions: Floats, totals: NDArray[Any]
) -> None:
    """Add the class fractions of `nodes[i]`, times `row_fractions[i]`, to `totals[output_indices[i]]`, for each i."""
    for i in range(len(nodes)):
        for entry in range(class_fractions.offsets[nodes[i]], class_fractions.offsets[nodes[i] + 1]):
            totals[output_indices[i], class_fractions.codes[entry]] += (
                row_fractions[i] * class_fractions.fractions[entry]
            )


@register_entry_point
def accumulate_losses(
    parents: Ints,
    predictions: Floats,
    is_regression: bool,
    class_fractions: ClassFractions,
    terminal_nodes: Ints,
    y_true: Floats,
    weights: Floats,
    losses: Floats,
) -> None:
    """Add each row's weighted loss to `losses`, shape (node_count, 4), from its terminal node up to the root.

    Columns 0 and 1 sum the loss and squared loss of the rows that pass through a node, as if it were a leaf. Columns 2
    and 3 do the same for the rows that end there. The loss is the Brier loss unless `class_fractions` is empty.

    `parents` and `predictions` are indexed by node, and `y_true` and `weights` are parallel to `terminal_nodes`.
    """
    for i in range(len(terminal_nodes)):
        node = terminal_nodes[i]
        while node >= 0:
            loss = compute_loss(y_true[i], predictions[node], is_regression)
            if len(class_fractions.codes):
                true_class_probability = 0.0
                sum_of_squares = 0.0
                for entry in range(class_fractions.offsets[node], class_fractions.offsets[node + 1]):
                    true_class_probability += class_fractions.fractions[entry] * (
                        class_fractions.codes[entry] == y_true[i]
                    )
                    sum_of_squares += class_fractions.fractions[entry] * class_fractions.fractions[entry]
                loss = compute_brier_loss(true_class_probability, sum_of_squares)
            column_count = 4 if node == terminal_nodes[i] else 2
            for column in range(0, column_count, 2):
                losses[node, column] += weights[i] * loss
                losses[node, column + 1] += weights[i] * loss * loss
            node = parents[node]
