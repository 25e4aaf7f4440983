"""The nested trees that weakest-link pruning produces, from an unpruned tree down to its root."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.pruning_loops import compute_effective_alphas
from dtviewer.model.tree.tree import SIZE_LEVEL_OFFSET, Tree
from dtviewer.progress import Progress

_EQUAL_LEVEL_RATIO = 1 + 1e-9  # levels within this ratio are equal


@dataclass(frozen=True, eq=False)
class PruningPath:
    """A sequence of nested trees. A level selects one: it is an alpha relative to the root's risk, or minus a size."""

    tree: Tree
    risks: Floats  # of each node as a leaf
    critical_levels: Floats  # by node: a split is kept while the level is below this
    levels: Floats  # ascending, one well inside each tree's range; trees grown on folds are pruned with these
    stop_reason: int  # recorded in the leaves that pruning creates
    f_statistics: Floats  # by level, for a path by size: the F statistic of the next split to be pruned

    def prune_at_level(self, level: float) -> Tree:
        """Return the tree that `level` selects."""
        prune_mask = self.critical_levels <= level * _EQUAL_LEVEL_RATIO
        return self.tree.prune_nodes(prune_mask, self.stop_reason, self.critical_levels)

    @cached_property
    def leaf_counts(self) -> Ints:
        """The number of leaves at each of `levels`."""
        leaf_totals = self.compute_level_totals(self.levels, np.ones(len(self.tree)))
        return np.rint(leaf_totals).astype(np.int64)

    def compute_level_totals(self, levels: Floats, leaf_values: Floats, split_values: Floats | None = None) -> Floats:
        """Return, for each of the ascending `levels`, the sum of `leaf_values` over the pruned tree's leaves.

        If `split_values` is not None, its sum over that tree's splits is added. Both are indexed by node.
        """
        # A node is a leaf from its own level index up to, but excluding, its parent's.
        level_indices = np.searchsorted(levels * _EQUAL_LEVEL_RATIO, self.critical_levels)
        parent_level_indices = np.append(len(levels), level_indices[self.tree.nodes["parent"][1:]])
        additions = np.bincount(level_indices, leaf_values, len(levels) + 1)
        removals = np.bincount(parent_level_indices, leaf_values, len(levels) + 1)
        changes = additions - removals
        if split_values is not None:
            changes -= np.bincount(level_indices, split_values, len(levels) + 1)
            changes[0] += split_values.sum()
        return np.cumsum(changes[:-1], dtype=np.float64)


def compute_alpha_path(tree: Tree, progress: Progress) -> PruningPath:
    """Return the standard cost-complexity pruning path of `tree`."""
    risks = tree.nodes["risk"].copy()
    alphas = compute_relative_alphas(tree, risks, progress)
    distinct_alphas = np.unique(np.append(alphas[np.isfinite(alphas)], 0.0))
    range_starts = distinct_alphas[np.append(distinct_alphas[1:] > distinct_alphas[:-1] * _EQUAL_LEVEL_RATIO**2, True)]
    levels = np.append(np.sqrt(range_starts[:-1] * range_starts[1:]), max(1.0, range_starts[-1]))
    return PruningPath(
        tree=tree,
        risks=risks,
        critical_levels=alphas,
        levels=levels,
        stop_reason=codes.COST_COMPLEXITY,
        f_statistics=np.empty(0),
    )


def compute_size_path(tree: Tree, progress: Progress) -> PruningPath:
    """Return the pruning path of `tree` by squared error, one split at a time.

    Each split's selection penalty is subtracted from its risk decrease. Among splits with the same effective alpha,
    the one with the smallest decrease is pruned first.
    """
    risks = tree.squared_errors
    parents = tree.nodes["parent"]
    penalties = tree.selection_penalties
    alphas = compute_relative_alphas(tree, risks, progress)
    lowers_risk = alphas.astype(np.float32) > 0
    if penalties.any():
        alphas = compute_relative_alphas(tree, risks, progress, penalties)
    children_risks = np.bincount(parents[1:], risks[1:], len(tree))
    risk_decreases = (risks - children_risks - penalties) / (risks[0] or 1.0)
    # Rounding preserves ties.
    alphas = alphas.astype(np.float32)
    risk_decreases = risk_decreases.astype(np.float32)
    for level in tree.nodes_by_depth[1:]:  # no split may come before its parent
        tied_nodes = level[alphas[level] == alphas[parents[level]]]
        risk_decreases[tied_nodes] = np.minimum(risk_decreases[tied_nodes], risk_decreases[parents[tied_nodes]])
    splits = np.flatnonzero(~tree.is_leaf & lowers_risk)
    splits = splits[np.lexsort((splits, -risk_decreases[splits], -alphas[splits]))]
    leaf_counts = np.cumsum(np.append(1, tree.nodes["child_count"][splits] - 1))
    is_manual = np.isinf(alphas[splits])
    critical_levels = np.full(len(tree), -np.inf)
    critical_levels[splits] = np.where(is_manual, np.inf, SIZE_LEVEL_OFFSET - leaf_counts[1:])
    with np.errstate(divide="ignore", invalid="ignore"):
        relative_decreases = (risks - penalties)[splits] / children_risks[splits] - 1
        f_statistics = relative_decreases * tree.nodes["weight"][splits] / np.diff(leaf_counts)
    manual_count = is_manual.sum()
    levels = -1.0 * leaf_counts
    f_statistics = np.append(np.inf, f_statistics)
    return PruningPath(
        tree=tree,
        risks=risks,
        critical_levels=critical_levels,
        levels=levels[manual_count:][::-1],
        stop_reason=codes.PRUNED_TO_SIZE,
        f_statistics=f_statistics[manual_count:][::-1],
    )


def prune_below_root_alpha(tree: Tree, risks: Floats, penalties: Floats, progress: Progress) -> Tree:
    """Return what remains of `tree` just before weakest-link pruning reaches its root. The arrays are by node."""
    alphas = compute_relative_alphas(tree, risks, progress, penalties)
    tolerances = np.abs(alphas) * (_EQUAL_LEVEL_RATIO - 1)
    return tree.prune_nodes(alphas + tolerances < alphas[0], codes.COST_COMPLEXITY)


def compute_pruning_order(tree: Tree, pruned_tree: Tree, risks: Floats, progress: Progress) -> Ints:
    """Return the automatic splits of `tree` in pruning order, each after its descendants.

    Those that `pruned_tree` lacks come first, and then the rest by weakest link.
    """
    is_kept = np.zeros(len(tree), bool)
    splits = np.flatnonzero(~tree.is_leaf & (tree.nodes["split_source"] == codes.AUTOMATIC))
    original_nodes = pruned_tree.nodes["original_node"]
    is_kept[original_nodes[~pruned_tree.is_leaf]] = True
    alphas = np.zeros(len(tree))
    alphas[original_nodes] = compute_relative_alphas(pruned_tree, risks[original_nodes], progress)
    return splits[np.lexsort((-tree.nodes["depth"][splits], alphas[splits], is_kept[splits]))]


def compute_relative_alphas(tree: Tree, risks: Floats, progress: Progress, penalties: Floats | None = None) -> Floats:
    """Return each node's effective alpha, as a fraction of the root's risk. With `penalties`, it can be negative."""
    if penalties is None:
        penalties = np.zeros(len(tree))
    alphas = np.empty(len(tree))
    kernel = select_implementation(compute_effective_alphas, len(tree) * 4, progress)
    kernel(tree.nodes, risks, penalties, alphas, np.empty((len(tree), 2)), np.empty((len(tree), 3), np.int64))
    return np.asarray(alphas / (risks[0] or 1.0))
