"""Fits a `ModelConfig` to a table, reusing every cached stage that a change of config does not affect."""

from dataclasses import replace
from functools import partial

import pandas as pd

from dtviewer.data.encoding.dataset import Dataset, encode_dataset
from dtviewer.data.preprocessing.preprocessor import Preprocessor
from dtviewer.model.config import ModelConfig, ResolvedConfig, build_dataset_spec, resolve_config
from dtviewer.model.decision_rule import (
    DecisionThreshold,
)
from dtviewer.model.ensembles.ensemble import EnsembleTrainer, create_ensemble_trainer
from dtviewer.model.ensembles.registry import ENSEMBLE_TYPES, EnsembleType
from dtviewer.model.evaluation.fold_trees import FoldTreeCache
from dtviewer.model.evaluation.folds import ValidationScheme, create_folds
from dtviewer.model.evaluation.size_selection import select_tree_size
from dtviewer.model.fitted_model import FittedModel, TrainingContext
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.model.positive_class import resolve_positive_class
from dtviewer.model.training.outside_branches import keep_outside_branches
from dtviewer.model.training.trainer import StageCache, TreeTrainer
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

_PREVIEW_DEPTH = 3


class FitPipeline:
    """Caches the stages of fitting one table. Evaluation keeps its results in `stage_cache` too."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.stage_cache = StageCache()

    def __reduce__(self) -> tuple[type, tuple[pd.DataFrame]]:
        """Pickle the table without the cached stages, which are large and hold locks."""
        return type(self), (self.frame,)

    def fit_preprocessor(self, config: ModelConfig) -> Preprocessor:
        """Return the pipeline of `config`, fitted to this table."""
        return self.stage_cache.get_or_compute(
            "preprocessor", config.pipeline, partial(Preprocessor.fit, self.frame, config.pipeline)
        )

    def encode_dataset(self, config: ModelConfig, progress: Progress) -> Dataset:
        """Return the table encoded for `config`, with its misclassification costs applied."""
        spec = build_dataset_spec(config)

        def encode_table() -> Dataset:
            return encode_dataset(self.frame, spec, self.fit_preprocessor(config).training_mask, progress)

        dataset = self.stage_cache.get_or_compute("dataset", (spec, config.filters), encode_table)
        # The textbook methods use every column that they are given.
        if resolve_config(config, dataset).is_selection_adjusted:
            progress.check_cancelled()  # after duplicate detection, which is slow on a large table
            dataset = self.stage_cache.get_or_compute("subjects", dataset, dataset.with_subject_ids_as_groups)
        costs = config["costs"] or {}
        return self.stage_cache.get_or_compute("costs", (dataset, *costs.items()), lambda: dataset.with_costs(costs))

    def fit(self, config: ModelConfig, progress: Progress, member_index: int = 0) -> FittedModel:
        """Fit a tree or an ensemble. `member_index` selects the tree of an ensemble that is displayed."""
        if config.imported_model:
            return self._assemble_imported_model(config, member_index, progress)
        base_config = config.with_changes(decision_threshold=None)
        if config["positive"] is not None and self._names_default_positive_class(config, progress):
            base_config = base_config.with_changes(positive=None)  # a threshold names it, and must refit nothing
        fit_base_model = partial(self._fit_base_model, base_config, member_index, progress)
        base_model = self.stage_cache.get_or_compute("base_model", (base_config, member_index), fit_base_model)
        return self._apply_decision_threshold(base_model, config)

    def _assemble_imported_model(self, config: ModelConfig, member_index: int, progress: Progress) -> FittedModel:
        """Return `config.imported_model` on this table. Of the settings, only those that grow no tree apply."""
        # Imported late, as most tables have no use for it.
        from dtviewer.model.importers.model_assembly import ModelAssembler

        preprocessor = self.fit_preprocessor(config)
        base_config = config.with_changes(decision_threshold=None)
        table_config = base_config.with_changes(positive=None)
        create_assembler = partial(ModelAssembler, self.frame, table_config, preprocessor, progress)
        assembler = self.stage_cache.get_or_compute("assembler", table_config, create_assembler)
        build_model = partial(assembler.build_model, base_config, member_index, progress)
        base_model = self.stage_cache.get_or_compute("base_model", (base_config, member_index), build_model)
        return self._apply_decision_threshold(base_model, config)

    def _names_default_positive_class(self, config: ModelConfig, progress: Progress) -> bool:
        dataset = self.encode_dataset(config, progress)
        default_class = resolve_positive_class(dataset, None)
        return default_class is not None and dataset.target.labels[default_class] == config["positive"]

    def _fit_base_model(self, config: ModelConfig, member_index: int, progress: Progress) -> FittedModel:
        """Fit the model of `config`, which has no decision threshold."""
        dataset = self.encode_dataset(config, progress)
        resolved_config = resolve_config(config, dataset)
        scheme = ValidationScheme.from_config(resolved_config)
        progress.check_cancelled()  # duplicate detection is slow on a large table
        if resolved_config.ensemble_type:
            return self._fit_ensemble(dataset, config, resolved_config, member_index, progress)
        return self._fit_tree(dataset, config, resolved_config, scheme, progress)

    def fit_preview(self, config: ModelConfig, progress: Progress) -> FittedModel | None:
        """Fit only the top levels of the tree. Return None if the full fit is about as fast."""
        if config.imported_model:
            return None
        dataset = self.encode_dataset(config, progress)
        resolved_config = resolve_config(config, dataset)
        if resolved_config.ensemble_type or resolved_config.growth_params.max_depth <= _PREVIEW_DEPTH:
            return None
        if self._get_full_trainer(dataset).has_cached_tree(resolved_config):
            return None
        preview_config = replace(resolved_config, max_depth=_PREVIEW_DEPTH)
        trainer = TreeTrainer(dataset)
        tree = trainer.grow_tree(preview_config, progress).tree
        weights, holdout_samples = trainer.get_weights_and_holdout(preview_config)
        training = TrainingContext(
            dataset=dataset,
            config=config,
            resolved_config=resolved_config,
            unpruned_tree=tree,
            weights=weights,
            holdout_samples=holdout_samples,
        )
        return self._apply_decision_threshold(replace(self._build_model(tree, training), is_preview=True), config)

    def copy_with_dataset_cache(self) -> "FitPipeline":
        """Return a pipeline for other models of the same rows, so that the displayed model's trees stay cached."""
        fit_pipeline = FitPipeline(self.frame)
        fit_pipeline.stage_cache = self.stage_cache.copy_stages("preprocessor", "dataset", "subjects", "costs")
        return fit_pipeline

    def get_fold_tree_cache(self, dataset: Dataset, scheme: ValidationScheme) -> FoldTreeCache:
        """Return the fold trees of `dataset`. Selecting a tree's size grows them, and evaluation reuses them."""

        def create_fold_tree_cache() -> FoldTreeCache:
            return FoldTreeCache(self._get_full_trainer(dataset), create_folds(dataset, scheme))

        return self.stage_cache.get_or_compute("fold_trees", (dataset, scheme), create_fold_tree_cache)

    def get_ensemble_trainer(self, dataset: Dataset, ensemble_type: EnsembleType) -> EnsembleTrainer:
        """Return the trainer of `ensemble_type` for `dataset`, with the trees that it has cached."""
        create_trainer = partial(create_ensemble_trainer, ensemble_type, dataset)
        return self.stage_cache.get_or_compute("ensemble_trainer", (dataset, ensemble_type.trainer), create_trainer)

    def _fit_tree(
        self,
        dataset: Dataset,
        config: ModelConfig,
        resolved_config: ResolvedConfig,
        scheme: ValidationScheme,
        progress: Progress,
    ) -> FittedModel:
        """Grow and prune one tree. Validation selects its size if the config leaves that unset."""
        trainer = self._get_full_trainer(dataset)
        is_size_unset = resolved_config.has_complexity_parameter and resolved_config.complexity_parameter is None
        is_size_cross_validated = is_size_unset and dataset.can_validate
        is_fallback_tree = False
        if is_size_cross_validated:
            fold_trees = self.get_fold_tree_cache(dataset, scheme)
            resolved_config, is_fallback_tree = select_tree_size(fold_trees, resolved_config, progress)
        if adjusted_config := keep_outside_branches(trainer, resolved_config, config.outside_leaf_count, progress):
            resolved_config = adjusted_config
            is_size_cross_validated = False
        tree = trainer.get_pruned_tree(resolved_config, progress)
        weights, holdout_samples = trainer.get_weights_and_holdout(resolved_config)
        training = TrainingContext(
            dataset=dataset,
            config=config,
            resolved_config=resolved_config,
            unpruned_tree=trainer.get_unpruned_tree(resolved_config, progress),
            weights=weights,
            holdout_samples=holdout_samples,
            stale_edits=trainer.grow_tree(resolved_config, progress).stale_edits,
            is_size_cross_validated=is_size_cross_validated,
            is_fallback_tree=is_fallback_tree,
        )
        return self._build_model(tree, training)

    def _fit_ensemble(
        self,
        dataset: Dataset,
        config: ModelConfig,
        resolved_config: ResolvedConfig,
        member_index: int,
        progress: Progress,
    ) -> FittedModel:
        """Tune and grow an ensemble. It displays the member at `member_index`, or the last if there are fewer."""
        trainer = self.get_ensemble_trainer(dataset, ENSEMBLE_TYPES[resolved_config.ensemble])
        resolved_config = trainer.tune_config(resolved_config, progress)
        ensemble = trainer.grow_ensemble(resolved_config, progress, displayed_index=member_index)
        member_index = min(member_index, len(ensemble.members) - 1)
        member = trainer.get_full_member(resolved_config, member_index, progress)
        training = TrainingContext(
            dataset=dataset,
            config=config,
            resolved_config=resolved_config,
            unpruned_tree=member.tree,
            weights=member.weights,
            holdout_samples=member.holdout_samples,
        )
        if member.dataset and member.resolved_config:
            member_training = replace(training, dataset=member.dataset, resolved_config=member.resolved_config)
            training = replace(training, member_training=member_training)
        return replace(self._build_model(member.tree, training), ensemble=ensemble, member_index=member_index)

    def _apply_decision_threshold(self, base_model: FittedModel, config: ModelConfig) -> FittedModel:
        """Return `base_model` with the decision threshold of `config`, which has no effect without a positive class."""
        probability = config["decision_threshold"]
        training = base_model.training_context
        if probability is None and (training is None or config["positive"] == training.config["positive"]):
            return base_model
        if training:
            resolve_config(config, training.dataset)  # raises `Error` for a numeric target
            resolved_config = replace(
                training.resolved_config, decision_threshold=probability, positive=config["positive"]
            )
            training = replace(training, config=config, resolved_config=resolved_config)
        model = replace(base_model, training_context=training, base_model=base_model)
        if probability is None or model.positive_class is None:
            return model
        threshold = DecisionThreshold(model.positive_class, probability)
        if model.ensemble:
            return replace(model, decision_threshold=threshold)
        # Views cache their work by the unpruned tree, so it stays the same object while the pruning changes.
        unpruned_tree = self.stage_cache.get_or_compute(
            "thresholded_tree",
            (model.unpruned_tree, threshold),
            partial(replace, model.unpruned_tree, decision_threshold=threshold),
        )
        tree = unpruned_tree
        if model.tree is not model.unpruned_tree:
            tree = replace(model.tree, decision_threshold=threshold)
        training = training and replace(training, unpruned_tree=unpruned_tree)
        return replace(model, tree=tree, training_context=training, decision_threshold=threshold)

    def _build_model(self, tree: Tree, training: TrainingContext) -> FittedModel:
        """Return the model of `tree`, with the columns, preprocessing and presentation that `training` gives it."""
        dataset = training.dataset
        return FittedModel(
            attributes=dataset.attributes,
            target=dataset.target,
            preprocessor=self.fit_preprocessor(training.config),
            tree=tree,
            criterion=training.resolved_config.split_criterion,
            positive_class=training.resolved_config.positive_class,
            uses_lesson_presentation=uses_lesson_presentation(
                dataset.sample_count, is_truth_table=dataset.is_truth_table
            ),
            training_context=training,
        )

    def _get_full_trainer(self, dataset: Dataset) -> TreeTrainer:
        return self.stage_cache.get_or_compute("full_trainer", dataset, lambda: TreeTrainer(dataset))
