"""Writing a node's split, and partitioning its rows among its children."""

import math

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import (
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Keys,
    Record,
    ScratchBuffers,
    TrainingArrays,
    TreeArrays,
)
from dtviewer.model.kernels.category_splits import score_category_attribute
from dtviewer.model.kernels.contingency_table import fill_candidate_table, fill_contingency_table
from dtviewer.model.kernels.jit import register_inline_kernel, register_kernel
from dtviewer.model.kernels.numeric_splits import compute_threshold
from dtviewer.model.kernels.routing import (
    NO_ROUTE,
    get_threshold_table_start,
    has_threshold_table,
    select_branch,
    write_routes,
)
from dtviewer.model.kernels.selection_penalty import compute_squared_error_penalty
from dtviewer.model.kernels.split_search import hash_seed

# The results of `partition_node`.
PARTITIONED = 0
INSUFFICIENT_CAPACITY = 1
EMPTY_BRANCH = 2

MAX_ROUTES_PER_CHILD = 5  # four slots of a hash table, and one of a threshold table
_CHILD_SEED_SALT = 1 << 20  # keeps the children's seeds apart from the hashes that draw attributes


@register_inline_kernel
def has_capacity(tree: TreeArrays, buffers: ScratchBuffers) -> bool:
    """Return whether the arrays have capacity for a split with the largest possible number of children."""
    state = buffers.state[0]
    max_child_count = len(buffers.present_codes) + 1
    return bool(
        state["node_count"] + max_child_count <= len(tree.nodes)
        and state["task_count"] + max_child_count <= len(buffers.tasks)
        and state["route_count"] + MAX_ROUTES_PER_CHILD * max_child_count <= len(tree.routes)
        and state["class_weight_count"] + len(buffers.class_totals) <= len(tree.class_weight_entries)
    )


@register_inline_kernel
def apply_candidate(
    data: TrainingArrays, params: GrowthParams, tree: TreeArrays, buffers: ScratchBuffers, task: Record, attribute: int
) -> None:
    """Write `buffers.candidates[attribute]` into the task's node as its split."""
    node = tree.nodes[task["node"]]
    candidate = buffers.candidates[attribute]
    node["attribute"] = attribute
    node["split_type"] = candidate["split_type"]
    node["gain"] = candidate["gain"]
    if params.is_selection_adjusted:
        node["selection_penalty"] = compute_squared_error_penalty(data, params, buffers.class_totals, node, candidate)
    node["child_count"] = 2
    if node["split_type"] == codes.THRESHOLD:
        node["threshold"] = compute_threshold(data, params, buffers.weights, attribute, candidate)
    elif node["split_type"] != codes.PRESENCE:
        present_count = fill_candidate_table(data, params, buffers, task, node, attribute)
        present_codes = buffers.present_codes[:present_count]
        if node["split_type"] == codes.GROUPS:  # the search keeps only scores, so recompute the groups
            score_category_attribute(
                data, params, buffers, buffers.class_totals, node["adjusted_weight"], present_codes, attribute
            )
        node["threshold"] = math.nan
        if node["split_type"] == codes.GROUPS and data.column_types[attribute] == codes.ORDERED_CATEGORY:
            node["threshold"] = math.inf  # between the two groups, for categories absent from this node
            for i in range(1, len(present_codes)):
                if (
                    buffers.category_branches[i] != buffers.category_branches[i - 1]
                    and present_codes[i] < data.distinct_counts[attribute]
                ):
                    node["threshold"] = (present_codes[i - 1] + present_codes[i]) / 2
        _write_category_routes(data, tree, buffers, node, present_codes)
    # Last, so that it belongs to the recomputed groups.
    is_fractional = params.missing_policy == codes.MISSING_FRACTIONAL
    node["missing_branch"] = codes.ALL_BRANCHES if is_fractional else candidate["missing_branch"]


@register_kernel
def copy_split(
    data: TrainingArrays, tree: TreeArrays, buffers: ScratchBuffers, task: Record, source: Record, source_routes: Ints
) -> None:
    """Give the task's node the split of the node `source`, restricted to the categories that its own rows have.

    `source_routes` holds the routes of the tree that `source` belongs to.
    """
    node = tree.nodes[task["node"]]
    node["attribute"] = source["attribute"]
    node["split_type"] = source["split_type"]
    node["threshold"] = source["threshold"]
    node["gain"] = source["gain"]
    node["selection_penalty"] = source["selection_penalty"]
    node["test_statistic"] = source["test_statistic"]
    node["log_p_value"] = source["log_p_value"]
    node["is_tied"] = source["is_tied"]
    node["child_count"] = _count_value_branches(source, source_routes)
    first_separate_branch = 0 if source["split_type"] == codes.MULTIWAY else node["child_count"]
    has_missing_branch = source["missing_branch"] >= first_separate_branch
    node["missing_branch"] = codes.NO_BRANCH if has_missing_branch else source["missing_branch"]
    if node["split_type"] == codes.MULTIWAY or node["split_type"] == codes.GROUPS:
        present_count = fill_contingency_table(data, buffers, node["attribute"], task["start"], task["end"])
        present_codes = buffers.present_codes[:present_count]
        for i in range(len(present_codes)):
            buffers.category_branches[i] = max(select_branch(source, source_routes, float(present_codes[i])), 0)
        _write_category_routes(data, tree, buffers, node, present_codes)
    if has_threshold_table(source):
        state = buffers.state[0]
        if node["split_type"] == codes.INTERVALS:
            node["routes_start"] = state["route_count"]
        table_start = get_threshold_table_start(source)
        for i in range(source_routes[table_start] + 1):
            tree.routes[state["route_count"]] = source_routes[table_start + i]
            state["route_count"] += 1


@register_inline_kernel
def _count_value_branches(node: Record, routes: Ints) -> int:
    """Return the number of branches of `node`, at least 2, without any that was added for missing values.

    The result does not apply to a MULTIWAY split, whose branches depend on the rows.
    """
    if node["split_type"] == codes.INTERVALS:
        return int(routes[get_threshold_table_start(node)]) + 1
    branch_count = 2
    if node["split_type"] == codes.GROUPS:
        start = int(node["routes_start"])
        for slot in range(start, start + (1 << int(node["routes_bits"]))):
            if routes[slot] != NO_ROUTE:
                branch_count = max(branch_count, int(routes[slot] & 0xFFFFFFFF) + 1)
    return branch_count


@register_inline_kernel
def _write_category_routes(
    data: TrainingArrays, tree: TreeArrays, buffers: ScratchBuffers, node: Record, present_codes: Ints
) -> None:
    """Write the node's hash table from `present_codes` to branches."""
    known_count = len(present_codes) - (1 if present_codes[-1] == data.distinct_counts[node["attribute"]] else 0)
    if node["split_type"] == codes.MULTIWAY:
        node["child_count"] = known_count
        for i in range(known_count):
            buffers.category_branches[i] = i
    state = buffers.state[0]
    state["route_count"] = write_routes(
        node, tree.routes, state["route_count"], present_codes[:known_count], buffers.category_branches
    )


@register_inline_kernel
def partition_node(
    data: TrainingArrays,
    params: GrowthParams,
    tree: TreeArrays,
    buffers: ScratchBuffers,
    task: Record,
    last_left_row: int,
) -> int:
    """Create the children of the task's node, and push a task for each, with the first child on top.

    `last_left_row` is the row just below the node's threshold, or -1 if it is unknown. Return PARTITIONED, or else
    INSUFFICIENT_CAPACITY or EMPTY_BRANCH, in which case the node is left a leaf.
    """
    node_index = task["node"]
    start = task["start"]
    end = task["end"]
    node = tree.nodes[node_index]
    state = buffers.state[0]
    row_entries = buffers.row_entries[start:end]
    values = data.values[node["attribute"]]
    branch_count = int(node["child_count"])
    row_counts = buffers.category_branches[: branch_count + 1]
    branch_weights = buffers.group_weights[: branch_count + 1]
    for child in range(branch_count + 1):
        row_counts[child] = 0
    has_missing = False
    entry_branches = buffers.keys[: len(row_entries)]
    ranks = data.ranks[node["attribute"]]
    missing_rank = data.distinct_counts[node["attribute"]]
    is_category = data.column_types[node["attribute"]] >= codes.CATEGORY
    if last_left_row >= 0:  # the search has just read the ranks, so they are in the cache, and the values are not
        threshold_rank = ranks[last_left_row]
        missing_branch = select_branch(node, tree.routes, math.nan)
        for i in range(len(row_entries)):
            rank = ranks[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]
            known_branch = 1 if rank > threshold_rank else 0
            entry_branches[i] = missing_branch if rank == missing_rank else known_branch
            has_missing |= rank == missing_rank
    elif is_category and missing_rank < min(len(row_entries), len(buffers.radix_counts)):
        code_branches = buffers.radix_counts  # a lookup is faster than the hash table
        for code in range(missing_rank + 1):
            code_branches[code] = select_branch(node, tree.routes, float(code) if code < missing_rank else math.nan)
        for i in range(len(row_entries)):
            rank = ranks[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]
            entry_branches[i] = code_branches[rank & ROW_MASK]
            has_missing |= rank == missing_rank
    else:
        for i in range(len(row_entries)):
            value = values[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]
            entry_branches[i] = select_branch(node, tree.routes, value)
            has_missing |= math.isnan(value)
    _count_branch_rows(entry_branches, row_counts)
    if state["has_unit_weights"]:
        for child in range(branch_count + 1):
            branch_weights[child] = row_counts[child]
    else:
        for i in range(len(row_entries)):
            branch_weights[entry_branches[i] & ROW_MASK] += buffers.weights[(row_entries[i] >> ROW_SHIFT) & ROW_MASK]

    unrouted_count = row_counts[branch_count]
    is_fractional = node["missing_branch"] == codes.ALL_BRANCHES
    if is_fractional and unrouted_count:
        required_row_count = state["used_rows_end"] + len(row_entries) + unrouted_count * branch_count
    else:
        required_row_count = 0
    outcome = INSUFFICIENT_CAPACITY if required_row_count > len(buffers.row_entries) else PARTITIONED
    state["required_row_count"] = required_row_count
    if unrouted_count and not is_fractional:  # missing values get a separate branch
        node["missing_branch"] = branch_count
        branch_count += 1
    for child in range(max(branch_count, 1)):
        if branch_count < 2 or row_counts[child] == 0:
            outcome = EMPTY_BRANCH
    if outcome == PARTITIONED:
        if params.missing_policy == codes.MISSING_BEST_BRANCH and node["missing_branch"] == codes.NO_BRANCH:
            largest_branch = 0
            for child in range(1, branch_count):
                if branch_weights[child] > branch_weights[largest_branch]:
                    largest_branch = child
            node["missing_branch"] = largest_branch
        node["has_missing"] = has_missing
        node["child_count"] = branch_count
        node["first_child"] = state["node_count"]
        if required_row_count:
            _distribute_fractional_rows(buffers, start, end, row_counts, branch_weights)
        else:
            will_search = node["depth"] + 1 < params.max_depth and len(row_entries) > 2
            _partition_entries(buffers, start, end, row_counts[:branch_count], will_search)
        if required_row_count:
            children_start = required_row_count - len(row_entries) - unrouted_count * branch_count
        else:
            children_start = start
        _add_children(tree, buffers, node_index, row_counts, children_start)
    else:
        node["split_type"] = codes.LEAF
        node["child_count"] = 0
    for child in range(len(branch_weights)):
        branch_weights[child] = 0.0
    return outcome


@register_inline_kernel
def _count_branch_rows(entry_branches: Keys, row_counts: Ints) -> None:
    """Add each entry to its branch's count. One without a branch is given the last element of `row_counts`."""
    unrouted_branch = len(row_counts) - 1
    if unrouted_branch == 2:  # sums in registers are vectorised
        left_count = 0
        right_count = 0
        for i in range(len(entry_branches)):
            left_count += int(entry_branches[i] == 0)
            right_count += int(entry_branches[i] == 1)
        if left_count + right_count == len(entry_branches):
            row_counts[0] = left_count
            row_counts[1] = right_count
            return
    for i in range(len(entry_branches)):
        child = (entry_branches[i] if entry_branches[i] >= 0 else unrouted_branch) & ROW_MASK
        entry_branches[i] = child
        row_counts[child] += 1


@register_inline_kernel
def _add_children(tree: TreeArrays, buffers: ScratchBuffers, parent: int, row_counts: Ints, start: int) -> None:
    """Append the children of `parent` and their tasks, with consecutive spans of `row_counts` entries from `start`."""
    state = buffers.state[0]
    node = tree.nodes[parent]
    branch_count = int(node["child_count"])
    for child in range(branch_count):
        index = state["node_count"] + child
        initialize_node(tree.nodes[index], parent, node["depth"] + 1, hash_seed(node["seed"], child + _CHILD_SEED_SALT))
        task = buffers.tasks[state["task_count"] + branch_count - 1 - child]
        task["node"] = index
        task["has_histograms"] = False
        task["start"] = start
        task["end"] = start + row_counts[child]
        task["used_rows_end"] = state["used_rows_end"]
        start += row_counts[child]
    state["node_count"] += branch_count
    state["task_count"] += branch_count


@register_inline_kernel
def initialize_node(node: Record, parent: int, depth: int, seed: int) -> None:
    """Reset the record `node` to an automatic leaf."""
    node["split_type"] = codes.LEAF
    node["split_source"] = codes.AUTOMATIC
    node["child_count"] = 0
    node["is_tied"] = False
    node["gain"] = 0.0
    node["selection_penalty"] = 0.0
    node["test_statistic"] = 0.0
    node["parent"] = parent
    node["depth"] = depth
    node["seed"] = seed


@register_inline_kernel
def _partition_entries(buffers: ScratchBuffers, start: int, end: int, row_counts: Ints, will_search: bool) -> None:
    """Group the node's span of each entry array by child. The partition is stable, so sorted arrays stay sorted.

    `buffers.keys` holds each entry's branch. The presorted arrays are skipped unless `will_search`.
    """
    row_entries = buffers.row_entries[start:end]
    entry_branches = buffers.keys
    right_bitset = buffers.right_branch_bitset
    temp_entries = buffers.temp_entries
    presorted_count = len(buffers.presorted_entries) if will_search else 0
    if presorted_count:
        for i in range(len(row_entries)):
            row = (row_entries[i] >> ROW_SHIFT) & ROW_MASK
            if len(row_counts) == 2:
                other_bits = int(right_bitset[row >> 5]) & ~(1 << (row & 31))
                right_bitset[row >> 5] = other_bits | (int(entry_branches[i]) << (row & 31))
            else:
                buffers.row_branches[row] = entry_branches[i]
    for index in range(-1, presorted_count):  # -1 stands for `row_entries`
        entries = row_entries if index < 0 else buffers.presorted_entries[index][start:end]
        if len(row_counts) == 2:
            # Each entry is written to both sides and only one cursor moves on: there is no branch to mispredict.
            left_count = np.int64(0)
            for i in range(len(entries)):
                entry = entries[i]
                row = (entry >> ROW_SHIFT) & ROW_MASK
                side = np.int64(entry_branches[i]) if index < 0 else np.int64(right_bitset[row >> 5]) >> (row & 31)
                entries[left_count & ROW_MASK] = entry
                temp_entries[(i - left_count) & ROW_MASK] = entry
                left_count += ~side & 1
            _copy_entries(entries[left_count:], temp_entries)
        else:
            cursors = buffers.present_codes
            _initialize_cursors(row_counts, cursors, 0)
            for i in range(len(entries)):
                child = entry_branches[i] if index < 0 else buffers.row_branches[(entries[i] >> ROW_SHIFT) & ROW_MASK]
                temp_entries[cursors[child]] = entries[i]
                cursors[child] += 1
            _copy_entries(entries, temp_entries)
    if len(buffers.entry_weights):
        for i in range(start, end):
            buffers.entry_weights[i] = buffers.weights[(buffers.row_entries[i] >> ROW_SHIFT) & ROW_MASK]


@register_inline_kernel
def _distribute_fractional_rows(
    buffers: ScratchBuffers, start: int, end: int, row_counts: Ints, branch_weights: Floats
) -> None:
    """Copy the rows to new spans: each child's own rows, then a fraction of every row with a missing value.

    `row_counts` and `branch_weights` are indexed by child, with a last element for the missing rows.
    """
    state = buffers.state[0]
    branch_count = len(row_counts) - 1
    known_weight = 0.0
    missing_count = 0
    for child in range(branch_count):
        row_counts[child] += row_counts[branch_count]
        known_weight += branch_weights[child]
    cursors = buffers.present_codes
    _initialize_cursors(row_counts[:branch_count], cursors, state["used_rows_end"])
    for i in range(start, end):
        child = buffers.keys[i - start]
        if child == branch_count:
            buffers.temp_entries[missing_count] = i
            missing_count += 1
        else:
            buffers.row_entries[cursors[child]] = buffers.row_entries[i]
            buffers.entry_weights[cursors[child]] = buffers.entry_weights[i]
            cursors[child] += 1
    for child in range(branch_count):
        for i in range(missing_count):
            buffers.row_entries[cursors[child] + i] = buffers.row_entries[buffers.temp_entries[i]]
            fraction = branch_weights[child] / known_weight
            buffers.entry_weights[cursors[child] + i] = buffers.entry_weights[buffers.temp_entries[i]] * fraction
    state["used_rows_end"] = cursors[branch_count - 1] + missing_count


@register_inline_kernel
def _initialize_cursors(row_counts: Ints, cursors: Ints, start: int) -> None:
    """Set `cursors` to the starts of consecutive spans of `row_counts` entries, beginning at `start`."""
    for child in range(len(row_counts)):
        cursors[child] = start
        start += row_counts[child]


@register_inline_kernel
def _copy_entries(target: Ints, source: Ints) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@register_inline_kernel
def find_matching_child(
    data: TrainingArrays, buffers: ScratchBuffers, task: Record, source: Record, source_routes: Ints
) -> int:
    """Return the child of `source` that corresponds to `task`, a child of a copy of its split, or -1."""
    value = data.values[source["attribute"], (buffers.row_entries[task["start"]] >> ROW_SHIFT) & ROW_MASK]
    branch = select_branch(source, source_routes, value)
    return int(source["first_child"]) + branch if branch >= 0 else -1
