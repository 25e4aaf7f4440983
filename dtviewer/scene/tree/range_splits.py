"""Successive splits on one ordered attribute, which are drawn as one node with a branch for each range."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from dtviewer.data.condition import Operator
from dtviewer.model.kernels import codes
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree

MAX_RANGE_COUNT = 12  # of one node; further splits get nodes of their own
_MAX_SEARCH_DEPTH = 16  # of the ancestors that are searched for a bound, so that a deep tree takes linear time


def list_merged_splits(tree: Tree, node: int, needs_own_card: Callable[[int], bool]) -> list[int]:
    """Return the descendants of `node` whose splits are drawn as part of it, in breadth-first order.

    A node for which `needs_own_card` is true is left out, with its descendants.
    """
    if not _is_mergeable(tree, node):
        return []
    attribute = tree.get_split(node).attribute
    merged_nodes = []
    candidates = deque(tree.get_children(node))
    range_count = len(candidates)
    while candidates:
        candidate = candidates.popleft()
        if tree.is_leaf[candidate] or tree.get_split(candidate).attribute != attribute:
            continue
        children = tree.get_children(candidate)
        has_capacity = range_count + len(children) - 1 <= MAX_RANGE_COUNT
        if has_capacity and _is_mergeable(tree, candidate) and not needs_own_card(candidate):
            merged_nodes.append(candidate)
            candidates.extend(children)
            range_count += len(children) - 1
    return merged_nodes


def _is_mergeable(tree: Tree, node: int) -> bool:
    """Return whether `node` divides an ordered attribute into ranges, and shows nothing that applies to it alone."""
    if tree.is_leaf[node] or tree.is_manual(node) or tree.get_test_result(node) or node in tree.surrogates:
        return False
    split = tree.get_split(node)
    if split.missing_branch == codes.ALL_BRANCHES and split.has_missing:  # its edges give fractions of its own rows
        return False
    if split.split_type == codes.GROUPS and split.column.is_ordered:
        return not any(condition.is_interleaved for condition in split.conditions)
    return split.split_type == codes.THRESHOLD


def get_range_sort_key(tree: Tree, node: int) -> tuple[bool, float]:
    """Return a key that sorts the ranges of one node in ascending order, with a branch for missing values last."""
    split, branch = get_bounded_edge(tree, node, merges_ranges=True)
    if split.conditions[branch].operator is Operator.MISSING:
        return True, 0.0
    if split.groups:
        return False, min(split.groups[branch])
    return False, _get_bounds(split, branch)[0]


def get_bounded_edge(tree: Tree, node: int, *, merges_ranges: bool) -> tuple[Split, int]:
    """Return a split and a branch index that describe the edge to `node`, with bounds that earlier splits set.

    An integer attribute takes them from any split on the path, so that a branch that can hold one value names it. If
    `merges_ranges`, any other takes them from the splits on it that directly precede the edge.
    """
    split, branch = tree.get_incoming_edge(node)
    is_integer = split.column.integer_range is not None
    if not _is_interval(split, branch) or not (is_integer or merges_ranges):
        return split, branch
    lower, upper = _get_bounds(split, branch)
    ancestor = tree.get_parent(node)
    for _ in range(_MAX_SEARCH_DEPTH):
        if ancestor == 0 or (math.isfinite(lower) and math.isfinite(upper)):
            break
        parent = tree.get_parent(ancestor)
        if tree.get_split(parent).attribute == split.attribute:
            earlier_split, earlier_branch = tree.get_incoming_edge(ancestor)
            if _is_interval(earlier_split, earlier_branch):
                earlier_lower, earlier_upper = _get_bounds(earlier_split, earlier_branch)
                lower = max(lower, earlier_lower)
                upper = min(upper, earlier_upper)
        elif not is_integer:
            break
        ancestor = parent
    if math.isinf(lower) or math.isinf(upper) or lower >= upper:
        return split, branch
    middle_branch = 1
    missing_branch = middle_branch if split.missing_branch == branch else codes.NO_BRANCH
    return replace(split, thresholds=(lower, upper), missing_branch=missing_branch), middle_branch


def _is_interval(split: Split, branch: int) -> bool:
    return split.split_type == codes.THRESHOLD and branch <= len(split.thresholds)


def _get_bounds(split: Split, branch: int) -> tuple[float, float]:
    """Return the exclusive lower and the inclusive upper bound of `branch`, which are infinite where it has none."""
    bounds = (-math.inf, *split.thresholds, math.inf)
    return bounds[branch], bounds[branch + 1]
