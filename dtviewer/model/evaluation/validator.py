"""Scoring any estimator on folds."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.estimator import Estimator, Predictor
from dtviewer.model.evaluation.evaluation import Caveat, Evaluation, ValidationMethod
from dtviewer.model.evaluation.folds import FOLD_COUNT, Folds, create_folds
from dtviewer.model.evaluation.placements import Placements, compute_fold_placements
from dtviewer.model.evaluation.predictions import Predictions, predict_dataset_rows
from dtviewer.model.lesson_policies import uses_lesson_presentation
from dtviewer.progress import Progress

FoldFitter = Callable[[Folds], Iterable[Predictor]]  # returns a model of each fold's training samples
_MIN_CERTAIN_FRACTION = 0.5
_RANKING_FOLD_SIZE = 4  # samples, or groups


def validate_estimator(
    estimator: Estimator, folds: Folds, positive_class: int | None, progress: Progress
) -> Evaluation:
    """Fit `estimator` to each fold's training samples in turn, and score it on the fold's validation samples."""

    def fit_folds(fitted_folds: Folds) -> Iterable[Predictor]:
        return (estimator.fit(training_samples, progress) for training_samples, _ in fitted_folds.splits)

    return validate_on_folds(fit_folds, folds, positive_class, progress)


def validate_on_folds(
    fit_folds: FoldFitter,
    folds: Folds,
    positive_class: int | None,
    progress: Progress,
    *,
    caveats: tuple[Caveat, ...] = (),
) -> Evaluation:
    """Score the models that `fit_folds` returns, each on its fold's validation samples.

    If `folds` are too small to compare the classes, as in leave-one-out, larger folds are fitted for the ranking.
    """
    predictions = _predict_folds(fit_folds, folds, positive_class, progress)
    compute_placements = None
    if positive_class is not None and len(folds.splits) > 1 and not _should_pool(folds, predictions):
        ranking_folds = _select_ranking_folds(folds, positive_class)
        ranking_predictions = predictions
        if ranking_folds is not folds:
            ranking_predictions = _predict_folds(fit_folds, ranking_folds, positive_class, progress)
        compute_placements = partial(
            _rank_within_folds, ranking_folds, ranking_predictions, positive_class, folds.validation_samples
        )
    fold_sizes = [len(validation_samples) for _, validation_samples in folds.splits]
    return Evaluation.from_samples(
        folds.dataset,
        folds.validation_samples,
        predictions,
        folds.method,
        positive_class,
        caveats=caveats,
        fold_count=folds.fold_count,
        fold_ids=np.repeat(np.arange(len(fold_sizes)), fold_sizes),
        compute_placements=compute_placements,
    )


def _should_pool(folds: Folds, predictions: Predictions) -> bool:
    """Return whether to rank the samples of all folds together, as a textbook's ROC curve does.

    That is so for a lesson whose leaves are mostly pure: 0 and 1 mean the same in every fold, and its folds are too
    small for a stable ranking.
    """
    is_certain = np.isin(predictions.positive_probabilities, (0.0, 1.0))
    return uses_lesson_presentation(folds.dataset.sample_count) and bool(is_certain.mean() >= _MIN_CERTAIN_FRACTION)


def _select_ranking_folds(folds: Folds, positive_class: int) -> Folds:
    """Return `folds`, or fewer and larger ones if some fold has only the rarer of the positive and negative classes."""
    dataset = folds.dataset
    is_positive = dataset.y[dataset.samples.rows] == positive_class
    is_majority = is_positive if is_positive.mean() > 0.5 else ~is_positive
    has_majority_in_each_fold = all(is_majority[samples].any() for _, samples in folds.splits)
    fold_count = int(np.clip(len(dataset.canonical_samples) // _RANKING_FOLD_SIZE, 2, FOLD_COUNT))
    if folds.method is ValidationMethod.TIME_SPLIT or has_majority_in_each_fold or fold_count >= folds.fold_count:
        return folds
    return create_folds(dataset, folds.scheme._replace(cv_folds=fold_count))


def _rank_within_folds(folds: Folds, predictions: Predictions, positive_class: int, samples: Ints) -> Placements:
    """Return the placements of `samples`, which are the validation samples of `folds` in any order."""
    rows, weights = folds.dataset.samples
    validation_samples = folds.validation_samples
    indices = np.arange(len(validation_samples))
    fold_ends = np.cumsum([len(fold_samples) for _, fold_samples in folds.splits])
    placements = compute_fold_placements(
        predictions.positive_probabilities,
        folds.dataset.y[rows[validation_samples]] == positive_class,
        weights[validation_samples],
        np.split(indices, fold_ends[:-1]),
    )
    index_by_sample = np.empty(len(rows), np.int64)
    index_by_sample[validation_samples] = indices
    return placements.select_samples(index_by_sample[samples])


def _predict_folds(fit_folds: FoldFitter, folds: Folds, positive_class: int | None, progress: Progress) -> Predictions:
    """Return the predictions for `folds.validation_samples`, each by its fold's model."""
    dataset = folds.dataset
    return Predictions.concatenate(
        predict_dataset_rows(predictor, dataset, dataset.samples.rows[validation_samples], positive_class, progress)
        for predictor, (_, validation_samples) in zip(fit_folds(folds), folds.splits, strict=True)
    )
