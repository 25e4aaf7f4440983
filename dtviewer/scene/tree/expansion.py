"""Selects the expanded nodes: the heaviest that fit, overridden by what the user has expanded or collapsed."""

import heapq
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from dtviewer.data.condition import NodePath
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import ExpandedBranches, Size, TreeView

BRANCH_BATCH_SIZE = 40
MAX_VISIBLE_NODES = 30_000
_MIN_CARD_AREA = 60.0 * 80.0
_MAX_FAILED_EXPANSIONS = 10
_MIN_BRANCHES_FOR_PARTIAL = 5  # fewer branches show all together or not at all
_MIN_VISIBLE_BRANCHES = 3  # of a partly expanded node other than the root
_MAX_BRANCHES_FOR_FULL = 4 * BRANCH_BATCH_SIZE


def expand_to_fit(view: TreeView, available_size: Size, skipped_branch_count: int = 0) -> dict[NodeRef, range]:
    """Return the branches to expand so that `view` fits in `available_size`.

    The root's `skipped_branch_count` heaviest branches, which an earlier page shows, are omitted.
    """
    return _BranchFitter(view, available_size, skipped_branch_count).select_branches()


@dataclass(frozen=True)
class _BranchFitter:
    """Searches for the heaviest branches of `view` that fit in `available_size`."""

    view: TreeView
    available_size: Size
    skipped_branch_count: int

    def select_branches(self) -> dict[NodeRef, range]:
        """Return the branches to expand."""
        candidates, has_all_splits = self._list_candidates()
        if has_all_splits and self._check_fit(dict(candidates)):
            return dict(candidates)

        def is_prefix_too_large(last_index: int) -> bool:
            return not self._check_fit(dict(candidates[: last_index + 1]))

        # Most of the result is a prefix of the heaviest splits, which bisection finds in a few layouts.
        prefix_length = bisect_left(range(len(candidates)), True, key=is_prefix_too_large)
        expanded_branches = dict(candidates[:prefix_length])
        self._expand_greedily(expanded_branches)
        return {node_ref: branches for node_ref, branches in expanded_branches.items() if branches}

    def _check_fit(self, expanded_branches: ExpandedBranches) -> bool:
        width, height = self.view.measure_size(expanded_branches)
        return width <= self.available_size[0] and height <= self.available_size[1]

    def _get_branch_range(self, node_ref: NodeRef) -> range:
        start = self.skipped_branch_count if node_ref == self.view.root else 0
        return range(start, len(self.view.content_provider.get_children(node_ref)))

    def _list_candidates(self) -> tuple[list[tuple[NodeRef, range]], bool]:
        """Return the heaviest splits whose cards the available area could hold, and whether that is all of them."""
        candidates: list[tuple[NodeRef, range]] = []
        card_budget = self.available_size[0] * self.available_size[1] / _MIN_CARD_AREA
        for node_ref in _iter_splits_by_weight(self.view.content_provider, self.view.root, self.skipped_branch_count):
            branches = self._get_branch_range(node_ref)
            card_budget -= len(branches)
            if card_budget < 0:
                break
            candidates.append((node_ref, branches))
        return candidates, card_budget >= 0

    def _expand_greedily(self, expanded_branches: dict[NodeRef, range]) -> None:
        """Add to `expanded_branches` the collapsed nodes that still fit, heaviest first."""
        frontier = [] if expanded_branches else [self.view.root]
        for node_ref in expanded_branches:
            frontier += self._list_collapsed_children(node_ref, expanded_branches)
        failure_count = 0
        while frontier and failure_count < _MAX_FAILED_EXPANSIONS:
            node_ref = min(frontier, key=lambda candidate: _get_priority(self.view.content_provider, candidate))
            frontier.remove(node_ref)
            branches = self._find_fitting_branches(node_ref, expanded_branches)
            if branches is None:
                failure_count += 1
            else:
                expanded_branches[node_ref] = branches
                frontier += self._list_collapsed_children(node_ref, expanded_branches)

    def _find_fitting_branches(self, node_ref: NodeRef, expanded_branches: dict[NodeRef, range]) -> range | None:
        """Return the branches of `node_ref` that fit besides `expanded_branches`, or None if too few do."""
        branches = self._get_branch_range(node_ref)
        if len(branches) <= _MAX_BRANCHES_FOR_FULL and self._check_fit(expanded_branches | {node_ref: branches}):
            return branches
        is_root = node_ref == self.view.root
        if len(branches) < _MIN_BRANCHES_FOR_PARTIAL and not is_root:
            return None
        counts = range(1, min(len(branches) - 1, BRANCH_BATCH_SIZE + 1))
        fitting_count = bisect_left(
            counts, True, key=lambda count: not self._check_fit(expanded_branches | {node_ref: branches[:count]})
        )
        min_count = 1 if is_root else _MIN_VISIBLE_BRANCHES
        return branches[:fitting_count] if fitting_count >= min_count else None

    def _list_collapsed_children(self, node_ref: NodeRef, expanded_branches: ExpandedBranches) -> list[NodeRef]:
        get_children = self.view.content_provider.get_children
        branches = expanded_branches[node_ref]
        visible_children = get_children(node_ref)[branches.start : branches.stop]
        return [child for child in visible_children if child not in expanded_branches and get_children(child)]


def resolve_expanded_branches(view: TreeView, default_branches: ExpandedBranches) -> dict[NodeRef, range]:
    """Return `default_branches`, or the chosen number of levels, with the user's overrides applied."""
    content_provider = view.content_provider
    display_options = view.content_provider.display_options
    if display_options.visible_level_count is None:
        expanded_branches = dict(default_branches)
    else:
        expanded_branches = _expand_levels(content_provider, view.root, display_options.visible_level_count)
    nodes_by_path: dict[NodePath, int | None] = {}
    for path, count in display_options.visible_branch_counts.items():
        parent = nodes_by_path.get(path[:-1])  # a deep node's ancestors usually precede it
        node = content_provider.tree.find_node(path[-1:], parent) if parent else content_provider.tree.find_node(path)
        nodes_by_path[path] = node
        if node is None:
            continue
        node_ref = NodeRef(node)
        children = content_provider.get_children(node_ref)
        branch_count = min(count, len(children))
        if count and content_provider.get_merged_splits(node_ref):  # `count` may be that of the binary form
            branch_count = len(children)
        if branch_count:
            expanded_branches[node_ref] = range(branch_count)
        else:
            expanded_branches.pop(node_ref, None)
    return expanded_branches


def _expand_levels(content_provider: NodeContentProvider, root: NodeRef, level_count: int) -> dict[NodeRef, range]:
    """Expand `level_count` levels below `root`, heaviest first, up to MAX_VISIBLE_NODES nodes."""
    expanded_branches = {}
    level = [root]
    node_count = 1
    while level and level_count:
        parents = sorted(level, key=content_provider.get_weight, reverse=True)
        level = []
        level_count = level_count - 1
        for node_ref in parents:
            children = content_provider.get_children(node_ref)[: max(0, MAX_VISIBLE_NODES - node_count)]
            if children:
                expanded_branches[node_ref] = range(len(children))
                level += children
                node_count += len(children)
    return expanded_branches


def _get_priority(content_provider: NodeContentProvider, node_ref: NodeRef) -> tuple[bool, float, int, bool, NodeRef]:
    """Return a sort key: unpruned splits first, then by descending weight, then by node index.

    A pruned node precedes a leaf with the same weight and index.
    """
    is_leaf = bool(content_provider.get_tree(node_ref).is_leaf[node_ref.node])
    is_pruned = node_ref.kind == "pruned"
    weight = content_provider.get_weight(node_ref)
    return is_leaf or is_pruned, -weight, node_ref.node, not is_pruned, node_ref


def _iter_splits_by_weight(
    content_provider: NodeContentProvider, root: NodeRef, skipped_branch_count: int
) -> Iterator[NodeRef]:
    """Yield the expandable nodes from `root` down, in priority order."""
    frontier = [_get_priority(content_provider, root)] if content_provider.get_children(root) else []
    while frontier:
        node_ref = heapq.heappop(frontier)[-1]
        yield node_ref
        start = skipped_branch_count if node_ref == root else 0
        for child in islice(content_provider.get_children(node_ref), start, None):
            if content_provider.get_children(child):
                heapq.heappush(frontier, _get_priority(content_provider, child))
