"""Size limits and pruning methods for a grown tree. None of them searches for splits again."""

import heapq
from statistics import NormalDist

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.arrays import ClassFractions, TreeArrays, concatenate_records
from dtviewer.model.kernels.jit import select_implementation
from dtviewer.model.kernels.pruning_loops import estimate_leaf_errors, run_pessimistic_pruning
from dtviewer.model.kernels.routing import accumulate_losses
from dtviewer.model.training.grower import TreeGrower
from dtviewer.model.training.manual_splits import restore_missing_branches
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_EMPTY_CLASS_FRACTIONS = ClassFractions(np.empty(0, np.int32), np.empty(0, np.int16), np.empty(0))
_C45_COLLAPSE_TOLERANCE = 1e-3  # in weight of training errors
_PRIORITY_DECIMALS = 11
_BATCH_ROW_BUDGET = 1_000_000
_RELATIVE_LOSS_TOLERANCE = 1e-9


def apply_size_limits(tree: Tree, resolved_config: ResolvedConfig) -> Tree:
    """Return `tree` reduced to the depth and leaf limits of `resolved_config`. It must be grown at least that far.

    For C4.5, subtrees that do not reduce the training errors are also collapsed.
    """
    tree = tree.prune_nodes(tree.nodes["depth"] >= resolved_config.depth_limit, codes.DEPTH_LIMIT)
    if resolved_config.max_leaves:
        tree = _limit_leaf_count(tree, resolved_config.max_leaves)
    if resolved_config.learner.uses_c45_corrections and not tree.is_regression:
        risk_decreases = tree.nodes["risk"] - tree.sum_over_subtrees(np.where(tree.is_leaf, tree.nodes["risk"], 0.0))
        tree = tree.prune_nodes(risk_decreases <= _C45_COLLAPSE_TOLERANCE, codes.COLLAPSED)
    return tree


def _limit_leaf_count(tree: Tree, max_leaves: int) -> Tree:
    """Return `tree` with at most `max_leaves` leaves, keeping splits best first. Manual splits are always kept."""
    is_manual = tree.nodes["split_source"] != codes.AUTOMATIC
    decreases = tree.nodes["gain"] * tree.nodes["adjusted_weight"]
    relative_decreases = np.round(decreases / (decreases.max() or 1.0), _PRIORITY_DECIMALS)  # rounding preserves ties
    priorities = np.where(is_manual, np.inf, relative_decreases)
    prune_mask = np.ones(len(tree), bool)
    leaf_count = 1
    frontier: list[tuple[float, int, int]] = [(0.0, 0, 0)]  # a heap of (-priority, insertion order, node)
    insertion_count = 1
    while frontier and (leaf_count < max_leaves or is_manual[frontier[0][2]]):
        node = heapq.heappop(frontier)[2]
        children = tree.get_children(node)
        if children and (is_manual[node] or leaf_count + len(children) - 1 <= max_leaves):
            prune_mask[node] = False
            leaf_count += len(children) - 1
            for child in children:
                heapq.heappush(frontier, (-priorities[child], insertion_count, child))
                insertion_count += 1
    limited_tree = tree.prune_nodes(prune_mask, codes.LEAF_LIMIT)
    if limited_tree.depth < max_leaves - 1:
        return limited_tree
    # Growth stopped at the depth that `max_leaves` implies, which is not a depth limit that the user set.
    limited_tree = limited_tree.extract_reachable_nodes(0)[0]
    stop_reasons = limited_tree.nodes["stop_reason"]
    is_deepest = limited_tree.nodes["depth"] == max_leaves - 1
    stop_reasons[is_deepest & (stop_reasons == codes.DEPTH_LIMIT)] = codes.LEAF_LIMIT
    return limited_tree


def prune_pessimistic(
    tree: Tree, dataset: Dataset, resolved_config: ResolvedConfig, weights: Floats, progress: Progress
) -> Tree:
    """Return `tree` after C4.5's pessimistic pruning with subtree raising. `weights` are its training row weights."""
    grower = TreeGrower(dataset, resolved_config.growth_params, weights, progress)
    grower.reserve_branches(int(tree.nodes["child_count"].max()))
    root = len(tree)
    grower.arrays.nodes[0]["seed"] = tree.nodes[0]["seed"]
    # The pruned tree is built after the unpruned one, in the same arrays.
    nodes = concatenate_records(tree.nodes, grower.arrays.nodes[:1])
    grower.arrays = TreeArrays(nodes, grower.arrays.class_weight_entries, tree.routes.copy())
    grower.state["node_count"] = root + 1
    grower.state["route_count"] = len(tree.routes)
    grower.buffers.tasks[0]["node"] = root

    kernel = select_implementation(
        run_pessimistic_pruning, len(grower.buffers.row_entries) * (tree.depth + 1) ** 2, progress
    )
    z = _compute_z_score(resolved_config.confidence)
    error_estimates = np.empty(0)

    def run_batch() -> bool:
        nonlocal error_estimates
        if len(error_estimates) < len(grower.arrays.nodes):
            error_estimates = np.resize(error_estimates, len(grower.arrays.nodes))
        return kernel(*grower.get_kernel_arguments(), error_estimates, resolved_config.confidence, z, _BATCH_ROW_BUDGET)

    grower.run_tasks("Pruning", run_batch)
    pruned_tree, _ = grower.to_tree().extract_reachable_nodes(root)
    restore_missing_branches(pruned_tree, tree)
    return pruned_tree


def compute_pessimistic_errors(tree: Tree, nodes: Ints, confidence: float) -> Floats:
    """Return C4.5's estimate of the errors of each of `nodes` as a leaf."""
    z = _compute_z_score(confidence)
    weights = tree.nodes["adjusted_weight"][nodes].tolist()
    risks = tree.nodes["risk"][nodes].tolist()
    return np.array(
        [estimate_leaf_errors(weight, risk, confidence, z) for weight, risk in zip(weights, risks, strict=True)]
    )


def _compute_z_score(confidence: float) -> float:
    return NormalDist().inv_cdf(1 - confidence)


def compute_node_losses(
    tree: Tree, dataset: Dataset, samples: Ints, progress: Progress, *, use_brier_loss: bool = False
) -> Floats:
    """Return the weighted losses of `samples` at each node, shape (node_count, 4).

    The columns are the sums of the loss and the squared loss if the node were a leaf, and then the same two sums for
    the samples that stop at the node.
    """
    rows = dataset.samples.rows[samples]
    assignments = tree.predictor.route_rows(dataset.values, rows, progress)
    losses = np.zeros((len(tree), 4))
    parents = tree.nodes["parent"].astype(np.int64)
    y_true = dataset.y[rows[assignments.input_indices]]
    weights = assignments.fractions * dataset.adjusted_sample_weights[samples[assignments.input_indices]]
    kernel = select_implementation(accumulate_losses, len(y_true) * min(len(tree), 10), progress)
    class_fractions = tree.adjusted_class_fractions if use_brier_loss else _EMPTY_CLASS_FRACTIONS
    predictions = tree.nodes["prediction"].copy()  # pruning ignores a decision threshold
    kernel(parents, predictions, tree.is_regression, class_fractions, assignments.nodes, y_true, weights, losses)
    return losses


def prune_reduced_error(tree: Tree, dataset: Dataset, holdout_samples: Ints, progress: Progress) -> Tree:
    """Prune, from the bottom up, each subtree that does no better on `holdout_samples` than a leaf would."""
    leaf_losses, _, subtree_losses, _ = compute_node_losses(tree, dataset, holdout_samples, progress).T
    tolerance = _RELATIVE_LOSS_TOLERANCE * leaf_losses
    prune_mask = np.zeros(len(tree), bool)
    for level in reversed(tree.nodes_by_depth):
        prune_mask[level] = leaf_losses[level] <= subtree_losses[level] + tolerance[level]
        if level[0]:
            is_automatic = tree.nodes["split_source"][level] == codes.AUTOMATIC
            pruned_losses = np.where(prune_mask[level] & is_automatic, leaf_losses[level], subtree_losses[level])
            np.add.at(subtree_losses, tree.nodes["parent"][level], pruned_losses)
    return tree.prune_nodes(prune_mask, codes.REDUCED_ERROR, subtree_losses - leaf_losses)
