"""Validating a fitted model on its training table. `fit_pipeline` is the one that fitted it, and caches the work."""

from dataclasses import replace
from functools import partial

import numpy as np

from dtviewer.data.encoding.dataset import HOLD_OUT_FRACTION
from dtviewer.errors import Error
from dtviewer.model.config import ResolvedConfig, resolve_config
from dtviewer.model.ensembles.boosting import BoostedEnsemble
from dtviewer.model.ensembles.boosting_validation import BoostingValidator
from dtviewer.model.ensembles.ensemble import Ensemble, EnsembleEstimator
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.boosting_curve import get_boosting_validator
from dtviewer.model.evaluation.evaluation import Caveat, Evaluation, TrainingExposure, ValidationMethod, compute_score
from dtviewer.model.evaluation.fold_trees import FoldTreeCache
from dtviewer.model.evaluation.folds import Folds, ValidationScheme, create_folds
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.evaluation.predictions import Predictions
from dtviewer.model.evaluation.pruning_curves import compute_pruning_curve
from dtviewer.model.evaluation.size_selection import grow_nested_fold_trees, needs_nested_selection
from dtviewer.model.evaluation.split_stability import SplitStability, compute_split_stability
from dtviewer.model.evaluation.validation_curve import ValidationCurve, get_curve_pruning
from dtviewer.model.evaluation.validator import validate_estimator, validate_on_folds
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel, TrainingContext
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


def evaluate_model(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> Evaluation | None:
    """Return the validation scores of `model`, or None if no row can be held out."""
    evaluation = _validate_model(fit_pipeline, model.without_decision_threshold(), progress)
    threshold = model.decision_threshold
    if evaluation is None or threshold is None:
        return evaluation
    apply_threshold = partial(evaluation.with_decision_threshold, threshold)
    return fit_pipeline.stage_cache.get_or_compute("thresholded_evaluation", (evaluation, threshold), apply_threshold)


def _validate_model(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> Evaluation | None:
    """Return the validation scores of `model`, which has no decision threshold."""
    if model.model_import:
        return _score_imported_model(fit_pipeline, model, progress) if model.training_context else None
    training = model.training
    forest = get_bagged_ensemble(model)
    is_explicit = ValidationScheme.from_config(training.resolved_config).is_explicit
    # With a time column the out-of-bag score would leak, because a row's out-of-bag trees are trained on later rows.
    if forest and training.dataset.times is None and not is_explicit:
        return forest.oob_evaluation
    if not training.dataset.can_validate:
        return None
    if model.ensemble:
        key = (training.dataset, training.resolved_config)  # the same whichever member is displayed
        if validator := get_boosting_validator(fit_pipeline, model):
            validate = partial(_validate_boosting, validator, training.resolved_config, progress)
        else:
            validate = partial(_validate_ensemble, model.ensemble, training, progress)
        return fit_pipeline.stage_cache.get_or_compute("ensemble_evaluation", key, validate)
    validate = partial(_validate_tree, fit_pipeline, training, progress)
    return fit_pipeline.stage_cache.get_or_compute("tree_evaluation", model, validate)


def _score_imported_model(fit_pipeline: FitPipeline, model: FittedModel, progress: Progress) -> Evaluation:
    """Score `model` on every row of its table, as nothing tells which of them trained it."""
    dataset = model.training.dataset
    rows = dataset.samples.rows

    def score_rows() -> Evaluation:
        predictions = Predictions.from_batches(
            lambda batch: model.predictor.predict_estimates(dataset.values, rows[batch], progress),
            dataset.y[rows],
            dataset,
            model.positive_class,
            model.predictor.costs,
        )
        method = ValidationMethod.IMPORTED_TABLE
        exposure = TrainingExposure.CERTAIN if has_training_rows(model) else TrainingExposure.POSSIBLE
        samples = np.arange(len(rows))
        return Evaluation.from_samples(dataset, samples, predictions, method, model.positive_class, exposure=exposure)

    return fit_pipeline.stage_cache.get_or_compute("imported_evaluation", (dataset, model.positive_class), score_rows)


def _validate_ensemble(ensemble: Ensemble, training: TrainingContext, progress: Progress) -> Evaluation:
    """Grow another ensemble on each fold, and score it. With a time column, the default is one fold of late rows."""
    dataset = training.dataset
    resolved_config = training.resolved_config
    scheme = ValidationScheme.from_config(resolved_config)
    if dataset.times is not None and not scheme.is_explicit:
        scheme = scheme._replace(test_size=HOLD_OUT_FRACTION)
    folds = create_folds(dataset, scheme)
    estimator = EnsembleEstimator(ensemble.ensemble_type, dataset, resolved_config)
    return validate_estimator(estimator, folds, resolved_config.positive_class, progress)


def _validate_boosting(validator: BoostingValidator, resolved_config: ResolvedConfig, progress: Progress) -> Evaluation:
    """Score the folds' boosted ensembles. If validation chose the number of rounds, no fold has a say in its own."""

    def grow_fold_ensembles(folds: Folds) -> list[BoostedEnsemble]:
        fold_validator = validator if folds is validator.folds else BoostingValidator(folds, resolved_config)
        return fold_validator.grow_fold_ensembles(resolved_config, progress)

    return validate_on_folds(grow_fold_ensembles, validator.folds, resolved_config.positive_class, progress)


def _validate_tree(fit_pipeline: FitPipeline, training: TrainingContext, progress: Progress) -> Evaluation:
    """Score the cached fold trees. On a small table, each selects its own size; otherwise they share the model's."""
    resolved_config = training.resolved_config
    fold_trees = fit_pipeline.get_fold_tree_cache(training.dataset, ValidationScheme.from_config(resolved_config))
    is_nested = training.is_size_cross_validated and needs_nested_selection(fold_trees.folds)

    def grow_fold_trees(folds: Folds) -> list[Tree]:
        cache = fold_trees if folds is fold_trees.folds else FoldTreeCache(fold_trees.full_trainer, folds)
        if is_nested:
            return grow_nested_fold_trees(cache, resolve_config(training.config, training.dataset), progress)
        return cache.get_pruned_trees(resolved_config, progress)

    caveats = []
    if training.is_size_cross_validated:
        if not is_nested:
            caveats.append(Caveat.SIZE_CROSS_VALIDATED)
    elif resolved_config.complexity_parameter:
        caveats.append(Caveat.SIZE_EXPLICIT)
    if resolved_config.manual_edits:
        caveats.append(Caveat.MANUAL_EDITS)
    return validate_on_folds(
        grow_fold_trees, fold_trees.folds, resolved_config.positive_class, progress, caveats=tuple(caveats)
    )


def _can_grow_fold_trees(model: FittedModel) -> bool:
    """Return whether `model` is a single tree that was grown here, on rows of which some can be held out."""
    return not (model.ensemble or model.model_import) and model.training.dataset.can_validate


def evaluate_split_stability(
    fit_pipeline: FitPipeline, model: FittedModel, progress: Progress
) -> SplitStability | None:
    """Return how many fold trees share each split, or None if `model` has no fold trees."""
    if not _can_grow_fold_trees(model):
        return None
    dataset = model.training.dataset
    resolved_config = model.training.resolved_config
    fold_trees = fit_pipeline.get_fold_tree_cache(dataset, ValidationScheme.from_config(resolved_config))
    return compute_split_stability(
        model.tree, fold_trees.get_pruned_trees(resolved_config, progress), dataset, progress
    )


def compute_validation_curve(
    fit_pipeline: FitPipeline, model: FittedModel, progress: Progress
) -> ValidationCurve | None:
    """Return the error at each pruning level, or None if `model` has no fold trees."""
    if not _can_grow_fold_trees(model):
        return None
    dataset = model.training.dataset
    resolved_config = resolve_config(model.training.config, dataset)  # without the size that validation selected
    resolved_config = replace(resolved_config, pruning=get_curve_pruning(resolved_config))
    fold_trees = fit_pipeline.get_fold_tree_cache(dataset, ValidationScheme.from_config(resolved_config))
    return compute_pruning_curve(fold_trees, resolved_config, progress)


def compute_training_score(model: FittedModel, progress: Progress) -> float:
    """Return the accuracy or R² on the training rows. Raise `Error` unless the table is known to hold those."""
    if model.training_context and not has_training_rows(model):
        raise Error("The table is not known to hold the rows that trained this imported model. Use its score instead.")
    return compute_table_score(model, progress)


def compute_table_score(model: FittedModel, progress: Progress) -> float:
    """Return the accuracy or R² on every row of the model's table that has a target."""
    dataset = model.training.dataset
    rows = dataset.labelled_rows
    y_pred = model.predictor.predict(dataset.values, rows, progress, thread_count=None)
    return compute_score(dataset, dataset.y[rows], y_pred, dataset.weights[rows])
