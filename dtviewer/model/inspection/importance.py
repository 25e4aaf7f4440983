"""Attribute importance, and a forest's out-of-bag error as trees are added."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints, Mask
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.ensemble import Ensemble, EnsembleEstimator, EnsembleMember
from dtviewer.model.ensembles.forest import Forest, get_bagged_ensemble
from dtviewer.model.evaluation.boosting_curve import get_boosting_validator
from dtviewer.model.evaluation.evaluation import Metric, compute_mean_loss
from dtviewer.model.evaluation.folds import ValidationScheme
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress, map_parallel

_MIN_PERMUTED_ROWS = 5000  # a smaller table is permuted repeatedly, so that chance moves the result little
_MAX_REPEATS = 100
MAX_ROWS_PER_MODEL = 10_000
MAX_BOOSTED_ROWS = 20_000  # over all folds, as each row passes through hundreds of trees for each attribute
_EstimateFunction = Callable[[Floats, Ints, Progress], Floats]  # as `Predictor.predict_estimates`


class ImportanceMethod(StrEnum):
    """How the importance of an attribute is measured."""

    PERMUTATION = "permutation"
    IMPURITY = "impurity"  # it favours attributes with many values, because it is measured on the training rows


def compute_impurity_importance(trees: Tree | Ensemble) -> Floats:
    """Return each attribute's fraction of the total impurity decrease in `trees`, shape (attribute_count,)."""
    totals: Floats
    if isinstance(trees, Tree):
        totals = trees.impurity_decreases
    else:
        totals = np.sum([member.impurity_decreases for member in trees.members], axis=0)
    return totals / (totals.sum() or 1.0)


def compute_root_split_fractions(ensemble: Ensemble, attribute_count: int) -> Floats:
    """Return the fraction of the members whose root splits on each attribute, shape (attribute_count,)."""
    roots = [member.root_attribute for member in ensemble.members if member.root_attribute is not None]
    return np.bincount(np.array(roots, np.int64), minlength=attribute_count) / len(ensemble.members)


def compute_permutation_importance(
    fit_pipeline: FitPipeline | None, model: FittedModel, progress: Progress
) -> Floats | None:
    """Return the increase in validation error when each attribute is permuted, shape (attribute_count,).

    The error is the squared error of the predicted number or class probabilities, and its increase is a fraction of
    the baseline's error. Unlike the error rate, it responds to an attribute that only ranks the rows of a rare class.
    An attribute that `model` never splits on has importance 0.

    Args:
        fit_pipeline: The pipeline that fitted `model`, which caches its folds' trees. None is enough for a forest.
        model: A bagged ensemble is measured on each member's out-of-bag rows, and any other model on its folds.
            An imported model is measured on its table, whose rows may have trained it.
        progress: Reports the work, and cancels it.

    Returns:
        The importances, or None if no row can be held out.
    """
    if model.model_import and model.training_context is None:
        return None
    measure_importance = partial(_measure_permutation_importance, fit_pipeline, model, progress)
    if fit_pipeline is None:
        return measure_importance()
    # Neither the decision threshold nor the displayed member changes a probability.
    base_model = model.without_decision_threshold()
    key = (base_model.training.dataset, base_model.training.resolved_config) if model.ensemble else base_model
    return fit_pipeline.stage_cache.get_or_compute("permutation_importance", key, measure_importance)


def rank_used_attributes(fit_pipeline: FitPipeline | None, model: FittedModel, progress: Progress) -> list[int]:
    """Return the attributes that `model` splits on, by descending permutation importance and then impurity importance.

    `fit_pipeline` is as for `compute_permutation_importance`.
    """
    indices = rank_attributes_by_impurity(model)
    importances = compute_permutation_importance(fit_pipeline, model, progress)
    return indices if importances is None else sorted(indices, key=lambda index: -importances[index])


def rank_attributes_by_impurity(model: FittedModel) -> list[int]:
    """Return the attributes that `model` splits on, by descending impurity importance, which needs no prediction."""
    importances = compute_impurity_importance(model.ensemble or model.tree)
    return sorted(model.used_attributes, key=lambda index: -importances[index])


def _measure_permutation_importance(
    fit_pipeline: FitPipeline | None, model: FittedModel, progress: Progress
) -> Floats | None:
    held_out_models = _list_held_out_models(fit_pipeline, model, progress)
    if not held_out_models:
        return None
    dataset = model.training.dataset
    seed = model.training.resolved_config.seed
    is_used = _get_used_attribute_mask(model.ensemble or model.tree, len(dataset.attributes))
    is_held_out = np.zeros(dataset.sample_count, bool)
    for held_out_model in held_out_models:
        is_held_out[held_out_model.get_samples()] = True
    if not is_held_out.any():
        return None
    # A fold of a small table is too short to permute by itself, so values come from all the held-out rows.
    donor_rows = dataset.samples.rows[is_held_out]
    repeat_count = min(_MAX_REPEATS, math.ceil(_MIN_PERMUTED_ROWS / len(donor_rows)))
    if get_bagged_ensemble(model):
        repeat_count = math.ceil(repeat_count / len(held_out_models))  # each member is a repeat already
    max_sample_count = MAX_ROWS_PER_MODEL
    if get_boosted_ensemble(model):
        max_sample_count = math.ceil(MAX_BOOSTED_ROWS / len(held_out_models))

    def measure_model(index: int) -> tuple[Floats, float]:
        predict_estimates, attribute_mask, get_samples = held_out_models[index]
        rng = np.random.default_rng([seed, index, 1])
        samples = get_samples()
        if len(samples) > max_sample_count:
            samples = np.sort(rng.choice(samples, max_sample_count, replace=False))
        samples = np.tile(samples, repeat_count)
        increases = np.zeros(len(dataset.attributes))
        if not len(samples):
            return increases, 0.0
        values = np.take(dataset.values, dataset.samples.rows[samples], axis=1)
        original_error = _sum_squared_errors(predict_estimates, values, dataset, samples, progress)
        for attribute in np.flatnonzero(attribute_mask & is_used):
            original_values = values[attribute].copy()
            values[attribute] = dataset.values[attribute, rng.choice(donor_rows, len(samples))]
            permuted_error = _sum_squared_errors(predict_estimates, values, dataset, samples, progress)
            increases[attribute] = permuted_error - original_error
            values[attribute] = original_values
        return increases, float(dataset.samples.weights[samples].sum())

    results = map_parallel(measure_model, range(len(held_out_models)), progress, "Permuting attributes")
    total_increases = np.sum([increases for increases, _ in results], axis=0)
    total_weight = sum(weight for _, weight in results)
    return np.asarray(total_increases / total_weight / (_compute_baseline_error(dataset) or 1.0))


class _HeldOutModel(NamedTuple):
    """A fold's model or a forest's member, with the samples that it was not trained on."""

    predict_estimates: _EstimateFunction
    attribute_mask: Mask  # the attributes that it splits on
    get_samples: Callable[[], Ints]  # a forest's would take too much memory if they were all listed at once


def _list_held_out_models(
    fit_pipeline: FitPipeline | None, model: FittedModel, progress: Progress
) -> list[_HeldOutModel]:
    """Return the models that stand in for `model` on rows that they have not seen, or none if there are none.

    An imported model cannot be fitted again, so it stands for itself on every row of its table.
    """
    dataset = model.training.dataset
    attribute_count = len(dataset.attributes)
    if model.model_import:
        attribute_mask = _get_used_attribute_mask(model.ensemble or model.tree, attribute_count)
        get_samples = partial(np.arange, dataset.sample_count)
        return [_HeldOutModel(model.predictor.predict_estimates, attribute_mask, get_samples)]
    forest = get_bagged_ensemble(model)
    # With a time column, a row's out-of-bag trees are trained on later rows.
    if forest and (dataset.times is None or fit_pipeline is None):
        return [
            _HeldOutModel(
                predict_estimates=partial(_predict_member_estimates, member),
                attribute_mask=np.isin(np.arange(attribute_count), member.used_attributes),
                get_samples=partial(attrgetter("oob_samples"), member),
            )
            for member in forest.members
        ]
    if fit_pipeline is None or not dataset.can_validate:
        return []
    resolved_config = model.training.resolved_config
    fold_models: list[Tree | Ensemble] = []
    if validator := get_boosting_validator(fit_pipeline, model):  # it keeps the rounds that gave the model's score
        splits = validator.folds.splits
        fold_models.extend(validator.grow_fold_ensembles(resolved_config, progress))
    else:
        fold_trees = fit_pipeline.get_fold_tree_cache(dataset, ValidationScheme.from_config(resolved_config))
        splits = fold_trees.folds.splits
        if model.ensemble:
            estimator = EnsembleEstimator(model.ensemble.ensemble_type, dataset, resolved_config)
            fold_models.extend(estimator.fit(training_samples, progress) for training_samples, _ in splits)
        else:
            fold_models.extend(fold_trees.get_pruned_trees(resolved_config, progress))
    return [
        _HeldOutModel(
            predict_estimates=fold_model.predict_estimates,
            attribute_mask=_get_used_attribute_mask(fold_model, attribute_count),
            get_samples=validation_samples.copy,
        )
        for fold_model, (_, validation_samples) in zip(fold_models, splits, strict=True)
    ]


def _predict_member_estimates(member: EnsembleMember, values: Floats, rows: Ints, progress: Progress) -> Floats:
    predictor = member.predictor
    return predictor.compute_estimates(predictor.route_rows(values, rows, progress), len(rows), progress)


def _get_used_attribute_mask(trees: Tree | Ensemble, attribute_count: int) -> Mask:
    """Return whether `trees` splits on each attribute, shape (attribute_count,)."""
    mask = np.zeros(attribute_count, bool)
    members: Sequence[Tree | EnsembleMember] = [trees] if isinstance(trees, Tree) else trees.members
    for member in members:
        mask[member.used_attributes] = True
    return mask


def _sum_squared_errors(
    predict_estimates: _EstimateFunction, values: Floats, dataset: Dataset, samples: Ints, progress: Progress
) -> float:
    """Return the weighted sum of the squared errors for `samples`, whose attributes are the columns of `values`."""
    progress.check_cancelled()
    indices = np.arange(len(samples))
    y_true = dataset.y[dataset.samples.rows[samples]]
    estimates = predict_estimates(values, indices, progress)
    if dataset.is_regression:
        errors = (estimates[:, 0] - y_true) ** 2
    else:  # the Brier score
        errors = (estimates**2).sum(axis=1) - 2 * estimates[indices, y_true.astype(np.int64)] + 1
    return float(errors @ dataset.samples.weights[samples])


def _compute_baseline_error(dataset: Dataset) -> float:
    """Return the mean squared error of always predicting the mean, or the overall class fractions."""
    rows, weights = dataset.samples
    y_true = dataset.y[rows]
    if dataset.is_regression:
        return compute_mean_loss(dataset, y_true, float(np.average(y_true, weights=weights)), weights)
    class_fractions = np.bincount(y_true.astype(np.int64), weights) / weights.sum()
    return float(1 - (class_fractions**2).sum())


@dataclass(frozen=True, eq=False)
class OobCurve:
    """A forest's out-of-bag error as a function of its tree count."""

    errors: Floats  # out-of-bag, after each further tree
    baseline_error: float
    representative_member_index: int  # the tree that agrees most with the forest, on its out-of-bag rows


def compute_oob_curve(forest: Forest, progress: Progress) -> OobCurve | None:
    """Return the out-of-bag error after each tree, or None if no sample is out of bag."""
    dataset = forest.dataset
    evaluation = forest.oob_evaluation
    if evaluation is None:
        return None
    accumulator = forest.create_vote_accumulator(dataset.sample_count)
    y_pred = np.full(dataset.sample_count, np.nan)
    errors = []
    for member in forest.members:
        progress.check_cancelled()
        samples = member.oob_samples
        accumulator.add_votes(member.predictor, member.route_oob_samples(dataset, progress), samples, progress)
        y_pred[samples] = accumulator.compute_predictions(samples)
        voted_samples = np.flatnonzero(accumulator.voter_counts)
        if len(voted_samples):
            errors.append(forest.compute_mean_loss(voted_samples, y_pred[voted_samples]))
        else:
            errors.append(np.nan)

    def compute_disagreement(member_index: int) -> float:
        member = forest.members[member_index]
        samples = member.oob_samples
        if not len(samples):
            return np.inf
        member_predictions = member.predict_oob_samples(dataset, progress)
        return compute_mean_loss(dataset, y_pred[samples], member_predictions, dataset.samples.weights[samples])

    baseline_prediction = evaluation.get_baseline_prediction(Metric.ACCURACY)
    baseline_error = compute_mean_loss(dataset, evaluation.y_true, baseline_prediction, evaluation.weights)
    representative_member_index = min(range(len(errors)), key=compute_disagreement)
    return OobCurve(np.array(errors), baseline_error, representative_member_index)
