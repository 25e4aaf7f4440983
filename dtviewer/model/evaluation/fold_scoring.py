"""Scoring any type of model on given folds, with whatever it tunes chosen without the fold's validation samples."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from dtviewer.model.config import ResolvedConfig, resolve_config
from dtviewer.model.ensembles.boosting import BoostedEnsemble
from dtviewer.model.ensembles.boosting_trainer import BoostingTrainer
from dtviewer.model.ensembles.boosting_validation import BoostingValidator
from dtviewer.model.ensembles.ensemble import Ensemble
from dtviewer.model.ensembles.forest import ForestTrainer
from dtviewer.model.evaluation.evaluation import Caveat, Evaluation
from dtviewer.model.evaluation.fold_trees import FoldTreeCache
from dtviewer.model.evaluation.folds import Folds, ValidationScheme
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.evaluation.size_selection import grow_nested_fold_trees
from dtviewer.model.evaluation.validator import validate_on_folds
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


class ModelSize(NamedTuple):
    """The number of trees in a model, and of leaves in all of them."""

    tree_count: int
    leaf_count: int

    @classmethod
    def from_ensemble(cls, ensemble: Ensemble) -> Self:
        """Return the size of `ensemble`."""
        return cls(len(ensemble.members), sum(member.leaf_count for member in ensemble.members))


class FoldScore(NamedTuple):
    """A model's evaluation, with no decision threshold. An ensemble's leaf count is estimated from its folds."""

    evaluation: Evaluation
    size: ModelSize


class SubtaskProgress(Progress):
    """The progress of the subtask at `index` of `count` equal ones, which `parent` reports as `activity`."""

    def __init__(self, parent: Progress, activity: str, index: int, count: int) -> None:
        super().__init__()
        self._parent = parent
        self._activity = activity
        self._index = index
        self._count = count
        self._fraction = 0.0  # it never falls, although each stage of the subtask reports from 0

    def check_cancelled(self) -> None:
        """Raise CancelledError if the parent has been cancelled."""
        self._parent.check_cancelled()

    def report(self, activity: str, fraction: float | None = None) -> None:
        """Report `fraction` of the subtask to the parent, in place of `activity`."""
        self._fraction = max(self._fraction, fraction or 0.0)
        self._parent.report(self._activity, (self._index + self._fraction) / self._count)


def score_tree(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> FoldScore:
    """Score the single tree `model`, which `fit_pipeline` fitted with no decision threshold.

    If validation selected its size, each fold selects its own, however large the table.
    """
    training = model.training
    size = ModelSize(1, model.tree.leaf_count)
    evaluation = evaluate_model(fit_pipeline, model, progress.create_silent_child())
    assert evaluation, "evaluate_model returned None, although there are folds"
    if Caveat.SIZE_CROSS_VALIDATED not in evaluation.caveats:
        return FoldScore(evaluation, size)
    fold_trees = fit_pipeline.get_fold_tree_cache(
        training.dataset, ValidationScheme.from_config(training.resolved_config)
    )
    folds = fold_trees.folds
    unsized_config = resolve_config(training.config, training.dataset)

    def grow_fold_trees(fitted_folds: Folds) -> list[Tree]:
        cache = fold_trees if fitted_folds is folds else FoldTreeCache(fold_trees.full_trainer, fitted_folds)
        return grow_nested_fold_trees(cache, unsized_config, progress)

    caveats = tuple(caveat for caveat in evaluation.caveats if caveat is not Caveat.SIZE_CROSS_VALIDATED)
    return FoldScore(validate_on_folds(grow_fold_trees, folds, model.positive_class, progress, caveats=caveats), size)


def score_forest(resolved_config: ResolvedConfig, folds: Folds, progress: Progress) -> FoldScore:
    """Score the bagged ensemble of the untuned `resolved_config`. Only one fold's trees are in memory at a time."""
    leaf_counts = []

    def grow_fold_forests(fitted_folds: Folds) -> Iterator[Ensemble]:
        for index, (training_samples, _) in enumerate(fitted_folds.splits):
            fold_progress = SubtaskProgress(progress, "Validating", index, len(fitted_folds.splits))
            trainer = ForestTrainer(folds.dataset.select_samples(training_samples))
            tuned_config = trainer.tune_config(resolved_config, progress.create_silent_child())
            forest = trainer.grow_ensemble(tuned_config, fold_progress)
            leaf_counts.append(ModelSize.from_ensemble(forest).leaf_count)
            yield forest

    evaluation = validate_on_folds(grow_fold_forests, folds, resolved_config.positive_class, progress)
    return FoldScore(evaluation, ModelSize(resolved_config.trees, round(np.median(leaf_counts))))


def score_boosting(trainer: BoostingTrainer, resolved_config: ResolvedConfig, progress: Progress) -> FoldScore:
    """Score the boosted ensemble of the untuned `resolved_config` as `evaluate_model` does, with no fit to all rows.

    `trainer` caches the folds' rounds.
    """
    tuned_config = trainer.tune_config(resolved_config, progress.create_silent_child())
    validator = trainer.get_validator(tuned_config)
    ensembles: list[BoostedEnsemble] = []

    def grow_fold_ensembles(folds: Folds) -> list[BoostedEnsemble]:
        fold_validator = validator if folds is validator.folds else BoostingValidator(folds, tuned_config)
        ensembles[:] = fold_validator.grow_fold_ensembles(tuned_config, progress)
        return ensembles

    evaluation = validate_on_folds(grow_fold_ensembles, validator.folds, tuned_config.positive_class, progress)
    tree_count = tuned_config.trees * ensembles[0].trees_per_round
    mean_leaf_count = np.mean([member.leaf_count for ensemble in ensembles for member in ensemble.members])
    return FoldScore(evaluation, ModelSize(tree_count, round(tree_count * mean_leaf_count)))
