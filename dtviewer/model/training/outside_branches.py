"""Keeping the branches outside a manual edit as they were, although pruning selects one level for the whole tree."""

from dataclasses import replace

import numpy as np

from dtviewer.data.condition import NodePath
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


def count_outside_leaves(tree: Tree, path: NodePath) -> int | None:
    """Return the number of leaves outside the subtree at `path`, or None for the root or a node that `tree` lacks."""
    node = tree.find_node(path)
    return tree.leaf_count - int(tree.subtree_leaf_counts[node]) if node else None


def has_same_outside_branches(tree: Tree, other_tree: Tree, path: NodePath) -> bool:
    """Return whether two trees have the same splits, apart from those in the subtree at `path`."""
    excluded_node = tree.find_node(path)
    pending = [(0, 0)]
    while pending:
        node, other_node = pending.pop()
        if node == excluded_node or (tree.is_leaf[node] and other_tree.is_leaf[other_node]):
            continue
        if tree.is_leaf[node] or other_tree.is_leaf[other_node]:
            return False
        if tree.get_split(node).conditions != other_tree.get_split(other_node).conditions:
            return False
        pending.extend(zip(tree.get_children(node), other_tree.get_children(other_node), strict=True))
    return True


def keep_outside_branches(
    trainer: TreeTrainer, resolved_config: ResolvedConfig, outside_leaf_count: int | None, progress: Progress
) -> ResolvedConfig | None:
    """Return `resolved_config` at the nearest pruning level with `outside_leaf_count` leaves outside its last edit.

    If no level has exactly that many, the next larger count is used. Return None if the level needs no change, or if
    `outside_leaf_count` is None.
    """
    if outside_leaf_count is None or not resolved_config.manual_edits or not resolved_config.has_complexity_parameter:
        return None
    edit = resolved_config.manual_edits[-1]
    pruning_path = trainer.get_pruning_path(resolved_config, progress)
    node = pruning_path.tree.find_node(edit.path)
    if node is None or not pruning_path.tree.is_manual(node):  # the edit is stale
        return None

    is_outside = np.ones(len(pruning_path.tree))
    is_outside[pruning_path.tree.find_subtree_nodes(node)] = 0.0
    leaf_counts = np.rint(pruning_path.compute_level_totals(pruning_path.levels, is_outside))
    expected_count = leaf_counts[leaf_counts >= outside_leaf_count].min(initial=leaf_counts.max())
    current_count = count_outside_leaves(trainer.get_pruned_tree(resolved_config, progress), edit.path)
    if current_count is None or current_count == expected_count:
        return None
    levels = pruning_path.levels[leaf_counts == expected_count]  # the largest tree first
    level = float(levels[0] if current_count > expected_count else levels[-1])
    if resolved_config.prunes_to_size:
        return replace(resolved_config, size=round(-level))
    return replace(resolved_config, alpha=level)
