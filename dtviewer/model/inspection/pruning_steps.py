"""The comparison that pruning makes at one node: a leaf against the subtree that it would replace."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.weakest_link import (
    WeakestLinkSequence,
    compute_weakest_link_sequence,
    get_node_penalties,
    get_node_risks,
)
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import concatenate_records
from dtviewer.model.training import pruning
from dtviewer.model.training.pruning_path import prune_below_root_alpha
from dtviewer.model.tree.grafting import graft_subtree
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_PRUNING_STOP_REASONS = codes.PESSIMISTIC, codes.COST_COMPLEXITY, codes.REDUCED_ERROR, codes.PRUNED_TO_SIZE
_MAX_COMPARED_SPLITS = 200


@dataclass(frozen=True, eq=False)
class PruningStep:
    """The errors of `node` as a leaf and as a subtree, and whether it was pruned."""

    model: FittedModel  # whose tree has the subtree
    node: int
    leaves: Ints  # of the subtree
    leaf_error: float  # in the method's own measure
    subtree_leaf_errors: Floats
    is_pruned: bool
    root_error: float = 0.0  # the root's error as a leaf, if the method measures fractions of it
    internal_node_error: float = 0.0  # of the held-out rows that reach no leaf
    selection_penalty: float = 0.0  # the total of the subtree's splits, which only pruning to a size subtracts
    is_inside_weakest_link: bool = False  # pruning to a size stopped part of the way through the subtree above it

    @property
    def subtree_error(self) -> float:
        """The total error of the subtree."""
        return float(self.subtree_leaf_errors.sum()) + self.internal_node_error

    @property
    def effective_alpha(self) -> float:
        """The subtree's error decrease, net of `selection_penalty`, for each leaf that it adds."""
        return (self.leaf_error - self.subtree_error - self.selection_penalty) / (len(self.leaves) - 1)

    @property
    def raised_nodes(self) -> list[int]:
        """The splits of the subtree that C4.5's subtree raising has moved up to replace another."""
        tree = self.model.tree
        unpruned_tree = self.model.unpruned_tree
        original_nodes = tree.nodes["original_node"]
        subtree_nodes = tree.find_subtree_nodes(self.node)
        descendants = subtree_nodes[1:]  # the first is `self.node`
        raised_nodes = []
        for node in descendants.tolist():
            if tree.is_leaf[node]:
                continue
            parent_before_pruning = unpruned_tree.get_parent(original_nodes[node])
            parent_after_pruning = original_nodes[tree.get_parent(node)]
            if parent_before_pruning != parent_after_pruning:
                raised_nodes.append(node)
        return raised_nodes


def compute_pruning_step(model: FittedModel, node: int, progress: Progress) -> PruningStep | None:
    """Return the pruning comparison at `node`, or None at a leaf that pruning did not create.

    At a pruned leaf, the step's model has the subtree back in its position, as it was just before it was pruned.
    """
    tree = model.tree
    if not tree.is_leaf[node]:
        return _build_step(model, node, progress, is_pruned=False)
    if tree.nodes["stop_reason"][node] not in _PRUNING_STOP_REASONS:
        return None
    subtree = _restore_subtree(model, node, progress)
    if subtree.is_leaf[0]:
        return None
    restored_tree, restored_node = graft_subtree(tree, node, subtree)
    step = _build_step(replace(model, tree=restored_tree), restored_node, progress, is_pruned=True)
    if not node or not model.training.resolved_config.prunes_to_size:
        return step
    node_steps = compute_weakest_link_sequence(model, progress).node_steps
    step_number = node_steps[tree.get_original_node(node)]
    parent_step_number = node_steps[tree.get_original_node(tree.get_parent(node))]
    return replace(step, is_inside_weakest_link=bool(step_number == parent_step_number))


def list_weakest_link_steps(
    model: FittedModel, sequence: WeakestLinkSequence, step_number: int, progress: Progress
) -> list[PruningStep]:
    """Return the comparison at each subtree that `step_number` of `sequence` prunes. There are several if they tie."""
    step_model = replace(model, tree=sequence.build_tree(step_number - 1))
    nodes = sequence.find_weakest_links(step_model.tree, step_number)
    return [_build_step(step_model, node, progress, is_pruned=True) for node in nodes[:_MAX_COMPARED_SPLITS]]


def list_bottom_up_steps(model: FittedModel, max_count: int, progress: Progress) -> list[PruningStep]:
    """Return the last `max_count` steps of pessimistic or reduced-error pruning, in the order that they are made.

    Each step's model has the whole tree as it is before that step.
    """
    reversed_steps: list[PruningStep] = []
    while len(reversed_steps) < max_count:
        node = _find_last_pruned_leaf(model.tree)
        step = None if node is None else compute_pruning_step(model, node, progress)
        if step is None:
            break
        reversed_steps.append(step)
        model = step.model
    return reversed_steps[::-1]


def find_closest_kept_split(model: FittedModel, progress: Progress) -> PruningStep | None:
    """Return the comparison at the lowest split that bottom-up pruning came nearest to removing, or None."""
    tree = model.tree
    is_automatic_split = ~tree.is_leaf & (tree.nodes["split_source"] == codes.AUTOMATIC)
    has_only_leaf_children = tree.subtree_leaf_counts == tree.nodes["child_count"]
    nodes = np.flatnonzero(is_automatic_split & has_only_leaf_children)[:_MAX_COMPARED_SPLITS].tolist()
    steps = (_build_step(model, node, progress, is_pruned=False) for node in nodes)
    return min(steps, key=lambda step: step.leaf_error - step.subtree_error, default=None)


def _find_last_pruned_leaf(tree: Tree) -> int | None:
    """Return the last leaf in depth-first order that pruning created, or None."""
    is_pruned_leaf = tree.is_leaf & np.isin(tree.nodes["stop_reason"], _PRUNING_STOP_REASONS)
    pruned_leaf_counts = tree.sum_over_subtrees(is_pruned_leaf.astype(np.float64))
    if not pruned_leaf_counts[0]:
        return None
    node = 0
    while not tree.is_leaf[node]:
        node = max(child for child in tree.get_children(node) if pruned_leaf_counts[child])
    return node


def _restore_subtree(model: FittedModel, node: int, progress: Progress) -> Tree:
    """Return the subtree that the leaf `node` replaced, as it was just before it was pruned."""
    training = model.training
    dataset = training.dataset
    original_node = model.tree.get_original_node(node)
    if training.resolved_config.pruning == "reduced_error":
        protected_tree = _protect_from_pruning(model.unpruned_tree, model.unpruned_tree.get_path_nodes(original_node))
        tree = pruning.prune_reduced_error(protected_tree, dataset, training.holdout_samples, progress)
        return tree.extract_subtree(int(np.flatnonzero(tree.nodes["original_node"] == original_node)[0]))

    subtree = model.unpruned_tree.extract_subtree(original_node)
    if training.resolved_config.pruning != "pessimistic":
        risks = get_node_risks(model, subtree)
        return prune_below_root_alpha(subtree, risks, get_node_penalties(model, subtree), progress)

    fractions = model.tree.compute_row_fractions(node, dataset.values, np.flatnonzero(training.weights), progress)
    protected_tree = _protect_from_pruning(subtree, [0])
    weights = training.weights * fractions
    return pruning.prune_pessimistic(protected_tree, dataset, training.resolved_config, weights, progress)


def _protect_from_pruning(tree: Tree, nodes: list[int]) -> Tree:
    """Return a copy of `tree` with `nodes` marked as manual splits or their ancestors, which pruning keeps."""
    records = concatenate_records(tree.nodes)
    is_manual = records["split_source"][nodes] == codes.MANUAL
    records["split_source"][nodes] = np.where(is_manual, codes.MANUAL, codes.MANUAL_ANCESTOR)
    return replace(tree, nodes=records)


def _build_step(model: FittedModel, node: int, progress: Progress, *, is_pruned: bool) -> PruningStep:
    """Measure the split at `node`, as a leaf and as a subtree, with the pruning method's own error."""
    tree = model.tree
    leaves = _get_subtree_leaves(tree, node)
    resolved_config = model.training.resolved_config
    create_step = partial(PruningStep, model=model, node=node, leaves=leaves, is_pruned=is_pruned)
    if resolved_config.pruning == "pessimistic":
        errors = pruning.compute_pessimistic_errors(tree, np.append(node, leaves), resolved_config.confidence)
        return create_step(leaf_error=errors[0], subtree_leaf_errors=errors[1:])
    if resolved_config.pruning == "reduced_error":
        node_losses = pruning.compute_node_losses(
            tree, model.training.dataset, model.training.holdout_samples, progress
        )
        leaf_losses, _, terminal_losses, _ = node_losses.T
        return create_step(
            leaf_error=leaf_losses[node],
            subtree_leaf_errors=terminal_losses[leaves],
            internal_node_error=tree.sum_over_subtrees(terminal_losses * ~tree.is_leaf)[node],
        )
    risks = get_node_risks(model, tree)
    root_error = get_node_risks(model, model.unpruned_tree)[0]
    penalty = get_node_penalties(model, tree)[tree.find_subtree_nodes(node)].sum()
    return create_step(
        leaf_error=risks[node], subtree_leaf_errors=risks[leaves], root_error=root_error, selection_penalty=penalty
    )


def _get_subtree_leaves(tree: Tree, node: int) -> Ints:
    subtree_nodes = tree.find_subtree_nodes(node)
    return subtree_nodes[tree.is_leaf[subtree_nodes]]
