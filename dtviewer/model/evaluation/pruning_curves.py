"""Computing the `ValidationCurve` of each pruning method from the folds' trees."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.evaluation.fold_trees import FoldTrainer, FoldTreeCache
from dtviewer.model.evaluation.split_stability import compute_split_stability
from dtviewer.model.evaluation.validation_curve import ValidationCurve
from dtviewer.model.kernels.loss import compute_loss
from dtviewer.model.training.pruning import compute_node_losses, compute_pessimistic_errors, prune_pessimistic
from dtviewer.model.training.pruning_path import compute_pruning_order
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, map_parallel

_CONFIDENCE_LEVELS = 0.5, 0.4, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01, 1e-3, 1e-4, 1e-6
_DEFAULT_CONFIDENCE = 0.25


def compute_pruning_curve(
    fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress
) -> ValidationCurve:
    """Return the validation curve of the pruning method of `resolved_config`. `fold_trees` caches the last one."""
    full_trainer = fold_trees.full_trainer
    key: Hashable
    if resolved_config.prunes_bottom_up:
        is_pessimistic = resolved_config.pruning == "pessimistic"
        compute_curve = _compute_confidence_curve if is_pessimistic else _compute_holdout_curve
        unpruned_tree = full_trainer.get_unpruned_tree(resolved_config, progress)
        key = (unpruned_tree, resolved_config.pruning, resolved_config.confidence)
    else:
        compute_curve = _compute_path_curve
        key = (full_trainer.get_pruning_path(resolved_config, progress), resolved_config.max_pruned_leaves)
    return fold_trees.stage_cache.get_or_compute(
        "curve", key, partial(compute_curve, fold_trees, resolved_config, progress)
    )


def _compute_path_curve(
    fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress
) -> ValidationCurve:
    """Return the curve over the levels of the full tree's pruning path."""
    dataset = fold_trees.full_trainer.dataset
    silent_progress = progress.create_silent_child()
    path = fold_trees.full_trainer.get_pruning_path(resolved_config, progress)
    levels = path.levels
    tree = path.tree
    use_brier_loss = resolved_config.prunes_to_size

    def compute_fold_losses(fold: FoldTrainer) -> Floats:
        """Return the fold's total loss and total squared loss at each level, shape (2, level_count)."""
        trainer, samples = fold
        fold_path = trainer.get_pruning_path(resolved_config, silent_progress)
        node_losses = compute_node_losses(
            fold_path.tree, dataset, samples, silent_progress, use_brier_loss=use_brier_loss
        )
        leaf_losses, leaf_squares, terminal_losses, terminal_squares = node_losses.T
        losses = fold_path.compute_level_totals(levels, leaf_losses, terminal_losses)
        squared_losses = fold_path.compute_level_totals(levels, leaf_squares, terminal_squares)
        return np.array([losses, squared_losses])

    fold_totals = np.array(
        map_parallel(compute_fold_losses, fold_trees.fold_trainers, progress, "Choosing the tree's size")
    )
    total_weight = dataset.adjusted_sample_weights[fold_trees.folds.validation_samples].sum()
    mean_loss, mean_squared_loss = fold_totals.sum(axis=0).clip(0) / total_weight
    root_tree = tree.extract_reachable_nodes(0, leaf_mask=np.ones(len(tree), bool))[0]
    effective_sample_count = (
        len(fold_trees.folds.validation_samples) * dataset.deduplicated_sample_count / dataset.sample_count
    )
    training_losses = path.compute_level_totals(levels, path.risks).clip(0)
    root_losses = compute_node_losses(
        root_tree, dataset, fold_trees.folds.validation_samples, silent_progress, use_brier_loss=use_brier_loss
    )
    curve = ValidationCurve(
        resolved_config=resolved_config,
        pruning_levels=levels,
        leaf_counts=path.leaf_counts,
        training_errors=training_losses / tree.nodes["adjusted_weight"][0],
        validation_errors=mean_loss,
        standard_errors=np.sqrt((mean_squared_loss - mean_loss**2).clip(0) / effective_sample_count),
        baseline_error=float(root_losses[0, 0] / total_weight),
        fold_errors=fold_totals[:, 0] / total_weight,
        f_statistics=path.f_statistics / dataset.mean_sample_weight,
    )
    if resolved_config.pruning == "slide" and resolved_config.is_selection_adjusted:
        return replace(curve, stable_index=_find_stable_index(curve, fold_trees, progress))
    return curve


def _find_stable_index(curve: ValidationCurve, fold_trees: FoldTreeCache, progress: Progress) -> int | None:
    """Return the largest tree, from the preferred one down to its equivalents, that is not mostly unstable splits.

    Return None if there is no such tree, or nothing to choose from.
    """
    smaller_indices = curve.list_smaller_equivalents(curve.preferred_index)
    if not smaller_indices:
        return None
    full_trainer = fold_trees.full_trainer
    for index in (curve.preferred_index, *smaller_indices):
        sized_config = replace(curve.resolved_config, **curve.get_settings(index))
        tree = full_trainer.get_pruned_tree(sized_config, progress)
        pruned_trees = [fold.trainer.get_pruned_tree(sized_config, progress) for fold in fold_trees.fold_trainers]
        if not compute_split_stability(tree, pruned_trees, full_trainer.dataset, progress).is_mostly_unstable:
            return index
    return None


def _compute_confidence_curve(
    fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress
) -> ValidationCurve:
    """Return the curve of pessimistic pruning, with one point for each tree size that a confidence gives."""
    dataset = fold_trees.full_trainer.dataset
    silent_progress = progress.create_silent_child()
    unpruned_tree = fold_trees.full_trainer.get_unpruned_tree(resolved_config, progress)
    total_weight = dataset.adjusted_sample_weights[fold_trees.folds.validation_samples].sum()

    def prune_tree(trainer: TreeTrainer, confidence: float) -> Tree:
        tree = trainer.get_unpruned_tree(resolved_config, silent_progress)
        weights, _ = trainer.get_weights_and_holdout(resolved_config)
        return prune_pessimistic(
            tree, dataset, replace(resolved_config, confidence=confidence), weights, silent_progress
        )

    def evaluate_confidence(confidence: float) -> tuple[Tree, float]:
        total_loss = 0.0
        for trainer, samples in fold_trees.fold_trainers:
            rows = dataset.samples.rows[samples]
            y_pred = prune_tree(trainer, confidence).predict(dataset.values, rows, silent_progress)
            losses = compute_loss(dataset.y[rows], y_pred, False)
            total_loss += float(dataset.adjusted_sample_weights[samples] @ losses)
        return prune_tree(fold_trees.full_trainer, confidence), total_loss / total_weight

    fold_trees.get_pruned_trees(resolved_config, progress)  # first, so that no two threads grow the same fold
    points = fold_trees.stage_cache.get_or_compute(
        "confidences",
        unpruned_tree,
        lambda: map_parallel(evaluate_confidence, _CONFIDENCE_LEVELS, progress, "Validating"),
    )

    # Of the confidences that give the same size, keep the nearest to the default.
    index_by_size: dict[int, int] = {}
    for index in sorted(range(len(points)), key=lambda index: abs(_CONFIDENCE_LEVELS[index] - _DEFAULT_CONFIDENCE)):
        index_by_size.setdefault(points[index][0].leaf_count, index)
    indices = [index_by_size[size] for size in sorted(index_by_size, reverse=True)]
    trees = [points[index][0] for index in indices]

    root_weight = unpruned_tree.nodes["adjusted_weight"][0]
    root_tree = unpruned_tree.prune_nodes(unpruned_tree.nodes["depth"] == 0, 0)
    root_losses = compute_node_losses(root_tree, dataset, fold_trees.folds.validation_samples, silent_progress)
    training_errors = [tree.nodes["risk"][tree.is_leaf].sum() / root_weight for tree in trees]
    curve = _build_simple_curve(
        resolved_config,
        leaf_counts=np.array([tree.leaf_count for tree in trees]),
        training_errors=np.array(training_errors),
        validation_errors=np.array([points[index][1] for index in indices]),
        baseline_error=float(root_losses[0, 0] / total_weight),
    )
    pessimistic_totals = []
    for tree in trees:
        leaves = np.flatnonzero(tree.is_leaf)
        pessimistic_totals.append(compute_pessimistic_errors(tree, leaves, resolved_config.confidence).sum())
    return replace(
        curve,
        pruning_levels=np.array(_CONFIDENCE_LEVELS)[indices],
        pessimistic_errors=np.array(pessimistic_totals) / root_weight,
    )


def _compute_holdout_curve(
    fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress
) -> ValidationCurve:
    """Return the curve of reduced-error pruning, scored on its held-out samples."""
    dataset = fold_trees.full_trainer.dataset
    tree = fold_trees.full_trainer.get_unpruned_tree(resolved_config, progress)
    _, holdout_samples = fold_trees.full_trainer.get_weights_and_holdout(resolved_config)
    leaf_losses, _, terminal_losses, _ = compute_node_losses(tree, dataset, holdout_samples, progress).T
    pruned_tree = fold_trees.full_trainer.get_pruned_tree(resolved_config, progress)
    pruning_order = compute_pruning_order(tree, pruned_tree, leaf_losses, progress)

    def accumulate_totals(leaf_values: Floats, terminal_values: Floats) -> Floats:
        """Return the total over the leaves and the rows that stop at splits, as each split is pruned in turn."""
        child_totals = np.bincount(tree.nodes["parent"][1:], leaf_values[1:], len(tree))
        increases = leaf_values - terminal_values - child_totals
        unpruned_total = np.where(tree.is_leaf, leaf_values, terminal_values).sum()
        return np.cumsum(np.append(unpruned_total, increases[pruning_order])).clip(0)

    zeros = np.zeros(len(tree))
    total_weight = dataset.adjusted_sample_weights[holdout_samples].sum() or 1.0
    leaf_counts = accumulate_totals(zeros + 1, zeros).round().astype(np.int64)
    return _build_simple_curve(
        resolved_config,
        leaf_counts=leaf_counts,
        training_errors=accumulate_totals(tree.nodes["risk"], zeros) / tree.nodes["adjusted_weight"][0],
        validation_errors=accumulate_totals(leaf_losses, terminal_losses) / total_weight,
        baseline_error=leaf_losses[0] / total_weight,
    )


def _build_simple_curve(
    resolved_config: ResolvedConfig,
    leaf_counts: Ints,
    training_errors: Floats,
    validation_errors: Floats,
    baseline_error: float,
) -> ValidationCurve:
    """Return a single-fold curve whose pruning levels, standard errors and F statistics are zero."""
    zeros = np.zeros(len(leaf_counts))
    return ValidationCurve(
        resolved_config=resolved_config,
        pruning_levels=zeros,
        leaf_counts=leaf_counts,
        training_errors=training_errors,
        validation_errors=validation_errors,
        standard_errors=zeros,
        baseline_error=baseline_error,
        fold_errors=validation_errors[np.newaxis],
        f_statistics=zeros,
    )
