"""The trees of a dataset's folds, which both select a tree's size and score it."""

from typing import NamedTuple

from dtviewer.data.encoding.column import Ints
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.evaluation.folds import Folds
from dtviewer.model.training.trainer import StageCache, TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, map_parallel


class FoldTrainer(NamedTuple):
    """The trainer of one fold's tree, and the samples that score it."""

    trainer: TreeTrainer
    validation_samples: Ints


class FoldTreeCache:
    """Caches the tree grown on each fold, so that a change of pruning grows nothing."""

    def __init__(self, full_trainer: TreeTrainer, folds: Folds) -> None:
        dataset = full_trainer.dataset
        self.full_trainer = full_trainer
        self.folds = folds
        self.stage_cache = StageCache()  # for what is computed from these trees
        thread_count = None if len(self.folds.splits) == 1 else 1  # several folds already occupy the cores
        self.fold_trainers = [
            FoldTrainer(
                TreeTrainer(dataset, training_samples, full_trainer, thread_count=thread_count), validation_samples
            )
            for training_samples, validation_samples in self.folds.splits
        ]

    def get_pruned_trees(self, resolved_config: ResolvedConfig, progress: Progress) -> list[Tree]:
        """Return the pruned tree of each fold, growing those that are not cached."""

        def get_fold_tree(fold: FoldTrainer) -> Tree:
            return fold.trainer.get_pruned_tree(resolved_config, progress.create_silent_child())

        self.full_trainer.grow_tree(resolved_config, progress)  # first, as manually edited folds copy its top nodes
        return map_parallel(get_fold_tree, self.fold_trainers, progress, "Validating")
