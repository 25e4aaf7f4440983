"""The weakest-link sequence: each step prunes every subtree whose effective alpha, g(t), is the smallest."""

from dataclasses import dataclass

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels import codes
from dtviewer.model.training.pruning_path import compute_relative_alphas
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_RELATIVE_TIE_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class WeakestLinkSequence:
    """The nested trees from `unpruned_tree`, at index 0, to the smallest. Step k turns tree k − 1 into tree k."""

    unpruned_tree: Tree
    alphas: Floats  # by tree: the g(t) of the step that gives it, in the unit of R(t); NaN for `unpruned_tree`
    leaf_counts: Ints  # by tree
    node_steps: Ints  # by node of `unpruned_tree`: the step that removes its split; beyond the last if none does

    @property
    def step_count(self) -> int:
        """The number of steps, which is also the index of the smallest tree."""
        return len(self.alphas) - 1

    def build_tree(self, index: int) -> Tree:
        """Return the tree after `index` steps."""
        return self.unpruned_tree.prune_nodes(self.node_steps <= index, codes.COST_COMPLEXITY)

    def find_weakest_links(self, tree: Tree, step_number: int) -> list[int]:
        """Return the roots of the subtrees that `step_number` prunes from `tree`, which is the tree before it."""
        is_removed = ~tree.is_leaf & (self.node_steps[tree.nodes["original_node"]] == step_number)
        is_parent_removed = np.append(False, is_removed[tree.nodes["parent"][1:]])
        return np.flatnonzero(is_removed & ~is_parent_removed).tolist()

    def find_tree_index(self, leaf_count: int) -> int:
        """Return the index of the largest tree with at most `leaf_count` leaves, or else of the smallest."""
        return min(self.step_count, int(np.count_nonzero(self.leaf_counts > leaf_count)))


def get_node_risks(model: FittedModel, tree: Tree) -> Floats:
    """Return R(t) for each node of `tree`, as the pruning method of `model` measures it."""
    return tree.squared_errors if model.training.resolved_config.prunes_to_size else tree.nodes["risk"].copy()


def get_node_penalties(model: FittedModel, tree: Tree) -> Floats:
    """Return what the pruning method of `model` subtracts from the error decrease of each split of `tree`."""
    return tree.selection_penalties if model.training.resolved_config.prunes_to_size else np.zeros(len(tree))


def compute_link_strengths(model: FittedModel) -> Floats:
    """Return g(t) for each node of `model.tree`. It is infinite at a leaf, and at a split that is never pruned."""
    tree = model.tree
    risks = get_node_risks(model, tree)
    subtree_costs = tree.sum_over_subtrees(np.where(tree.is_leaf, risks, get_node_penalties(model, tree)))
    decreases = risks - subtree_costs
    decreases[np.abs(decreases) <= _RELATIVE_TIE_TOLERANCE * risks] = 0.0
    can_be_pruned = ~tree.is_leaf & (tree.nodes["split_source"] == codes.AUTOMATIC)
    return np.where(can_be_pruned, decreases / np.maximum(1, tree.subtree_leaf_counts - 1), np.inf)


def compute_weakest_link_sequence(model: FittedModel, progress: Progress) -> WeakestLinkSequence:
    """Return the sequence of the unpruned tree of `model`, by the errors and penalties of its pruning method."""
    tree = model.unpruned_tree
    risks = get_node_risks(model, tree)
    node_alphas = compute_relative_alphas(tree, risks, progress, get_node_penalties(model, tree)) * (risks[0] or 1.0)
    splits = np.flatnonzero(~tree.is_leaf & np.isfinite(node_alphas))
    splits = splits[np.argsort(node_alphas[splits], kind="stable")]
    split_alphas = node_alphas[splits]
    starts_step = np.diff(split_alphas, prepend=-np.inf) > _RELATIVE_TIE_TOLERANCE * np.abs(split_alphas)
    split_steps = np.cumsum(starts_step)
    alphas = np.append(np.nan, split_alphas[starts_step])
    node_steps = np.full(len(tree), len(alphas))
    node_steps[splits] = split_steps
    removed_leaf_counts = np.bincount(split_steps, tree.nodes["child_count"][splits] - 1, len(alphas))
    leaf_counts = tree.leaf_count - np.cumsum(removed_leaf_counts).astype(np.int64)
    return WeakestLinkSequence(tree, alphas, leaf_counts, node_steps)
