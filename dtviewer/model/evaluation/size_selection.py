"""Selecting a tree's size by validation, for the whole table or inside each fold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dtviewer.model.config import ResolvedConfig
from dtviewer.model.evaluation.fold_trees import FoldTreeCache
from dtviewer.model.evaluation.folds import Folds, create_folds
from dtviewer.model.evaluation.pruning_curves import compute_pruning_curve
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

MAX_SMALL_TREE_LEAVES = 8
_FALLBACK_LEAVES = 4
_MAX_NESTED_VALIDATION_SAMPLES = 200
_MAX_NESTED_GROUPED_SAMPLES = 5_000  # beyond this, the inner folds take too long, however few the groups
_INNER_FOLD_COUNT = 5


class SizeSelection(NamedTuple):
    """The pruning level that validation selects."""

    resolved_config: ResolvedConfig
    is_fallback_tree: bool  # validation preferred no splits at all, and the config gives the best small tree


def select_tree_size(fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress) -> SizeSelection:
    """Return `resolved_config` with the pruning level that does best on the folds of `fold_trees`."""
    curve = compute_pruning_curve(fold_trees, resolved_config, progress)
    unpruned_tree = fold_trees.full_trainer.get_unpruned_tree(resolved_config, progress)

    def select_index(index: int, *, is_fallback_tree: bool) -> SizeSelection:
        return SizeSelection(replace(resolved_config, **curve.get_settings(index)), is_fallback_tree)

    if curve.leaf_counts[curve.preferred_index] > 1 or len(unpruned_tree) == 1:
        return select_index(curve.preferred_index, is_fallback_tree=False)

    # A single leaf shows nothing about the table, so fall back to the best small tree.
    if resolved_config.prunes_to_size:
        return select_index(curve.find_best_index(2), is_fallback_tree=True)
    branch_count = len(unpruned_tree.get_children(0))
    is_small = (curve.leaf_counts > 1) & (curve.leaf_counts <= max(MAX_SMALL_TREE_LEAVES, branch_count))
    small_indices = np.flatnonzero(is_small)[::-1]
    if len(small_indices):
        return select_index(small_indices[np.argmin(curve.validation_errors[small_indices])], is_fallback_tree=True)
    max_leaves = max(branch_count, min(_FALLBACK_LEAVES, resolved_config.max_leaves or _FALLBACK_LEAVES))
    return SizeSelection(replace(resolved_config, pruning="none", max_leaves=max_leaves), is_fallback_tree=True)


def needs_nested_selection(folds: Folds) -> bool:
    """Return whether `folds` validate so few samples that selecting a size on them would bias their score.

    A lesson is exempt, so that its score is the one on its pruning curve.
    """
    dataset = folds.dataset
    if uses_lesson_presentation(dataset.sample_count, is_truth_table=dataset.is_truth_table):
        return False
    independent_count = dataset.deduplicated_sample_count
    if dataset.times is None and dataset.sample_count <= _MAX_NESTED_GROUPED_SAMPLES:
        independent_count = min(independent_count, len(dataset.canonical_samples))  # one for each group
    return len(folds.validation_samples) * independent_count / dataset.sample_count <= _MAX_NESTED_VALIDATION_SAMPLES


def grow_nested_fold_trees(
    fold_trees: FoldTreeCache, resolved_config: ResolvedConfig, progress: Progress
) -> list[Tree]:
    """Return each fold's tree, at the size that inner folds of its own training samples select.

    `resolved_config` leaves the size unset. A fold whose samples cannot be divided keeps the largest size.
    """
    folds = fold_trees.folds
    inner_scheme = folds.scheme
    if inner_scheme.test_size is None:
        inner_scheme = inner_scheme._replace(cv_folds=_INNER_FOLD_COUNT)
    silent_progress = progress.create_silent_child()

    trees: list[Tree] = []
    for (trainer, _), (training_samples, _) in zip(fold_trees.fold_trainers, folds.splits, strict=True):
        progress.report("Validating", len(trees) / len(folds.splits))
        inner_folds = create_folds(folds.dataset, inner_scheme, training_samples)
        fold_config = resolved_config
        if inner_folds.splits:
            fold_config, _ = select_tree_size(FoldTreeCache(trainer, inner_folds), resolved_config, silent_progress)
        trees.append(trainer.get_pruned_tree(fold_config, silent_progress))
    return trees
