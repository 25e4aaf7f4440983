"""Evaluations to read a score against: on the training rows, by validation beside a test file, and the baseline's."""

from dataclasses import replace
from enum import Enum, StrEnum, auto
from functools import partial

import numpy as np

from dtviewer.errors import NoTrainingDataError
from dtviewer.model.evaluation.evaluation import Evaluation, Metric, ValidationMethod
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.evaluation.predictions import predict_dataset_rows
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.prediction_errors import compute_f1_scores
from dtviewer.progress import Progress


class ScoreSource(StrEnum):
    """What a score or a curve is measured on, in display order."""

    TRAINING = "training"
    VALIDATION = "validation"
    TABLE = "table"  # of an imported model
    TEST = "test"
    BASELINE = "baseline"


class SecondaryMetric(Enum):
    """A measure of predictive performance that has no confidence interval."""

    KS = auto()
    F1 = auto()  # of the positive class
    MACRO_F1 = auto()
    RMSE = auto()
    MAE = auto()


Evaluations = dict[ScoreSource, Evaluation]  # the last is the one that the model is judged by
Scores = dict[Metric | SecondaryMetric, float]  # NaN if undefined


def get_score_source(evaluation: Evaluation) -> ScoreSource:
    """Return whether `evaluation` is on a test file, on validation rows, or on the table of an imported model."""
    if evaluation.method is ValidationMethod.IMPORTED_TABLE:
        return ScoreSource.TABLE
    return ScoreSource.TEST if evaluation.method is ValidationMethod.TEST_FILE else ScoreSource.VALIDATION


def collect_evaluations(
    fit_pipeline: FitPipeline, model: FittedModel, evaluation: Evaluation | None, progress: Progress
) -> Evaluations:
    """Return the evaluations of `model` on its training rows, and then by validation if it can be validated.

    `evaluation` is the one that the model is judged by, or None if it has none. One on a test file comes last.
    An imported model has one on its table in place of the first two, and raises `Error` if it has none at all.
    """
    if model.model_import:
        available_evaluations = list(filter(None, [evaluate_model(fit_pipeline, model, progress), evaluation]))
        if not available_evaluations:
            raise NoTrainingDataError
        return {get_score_source(available): available for available in available_evaluations}
    base_model = model.without_decision_threshold()
    evaluate_training = partial(_evaluate_on_training_rows, base_model, progress)
    training_evaluation = fit_pipeline.stage_cache.get_or_compute("training_evaluation", base_model, evaluate_training)
    evaluations = {ScoreSource.TRAINING: training_evaluation.with_decision_threshold(model.decision_threshold)}
    if evaluation is None:
        return evaluations
    source = get_score_source(evaluation)
    if source is ScoreSource.TEST and (validation := evaluate_model(fit_pipeline, model, progress)):
        evaluations[ScoreSource.VALIDATION] = validation
    evaluations[source] = evaluation
    return evaluations


def compute_scores(evaluations: Evaluations) -> dict[ScoreSource, Scores]:
    """Return the same metrics for each of `evaluations`, and then the baseline's on the last, unless it is training."""
    main_source, main_evaluation = list(evaluations.items())[-1]
    metrics = _list_metrics(main_evaluation)
    scores = {
        source: {metric: _compute_metric(evaluation, metric) for metric in metrics}
        for source, evaluation in evaluations.items()
    }
    if main_source is not ScoreSource.TRAINING:
        scores[ScoreSource.BASELINE] = {metric: _compute_baseline_metric(main_evaluation, metric) for metric in metrics}
    return scores


def _evaluate_on_training_rows(model: FittedModel, progress: Progress) -> Evaluation:
    """Return the predictions of `model` for every labelled row. Only its point estimates are meaningful."""
    dataset = model.training.dataset
    rows = dataset.labelled_rows
    return Evaluation(
        dataset=dataset,
        method=ValidationMethod.TEST_FILE,  # the method under which one fixed model predicts every sample
        y_true=dataset.y[rows],
        sample_predictions=predict_dataset_rows(model.predictor, dataset, rows, model.positive_class, progress),
        weights=dataset.weights[rows],
        group_ids=np.arange(len(rows)),
        positive_class=model.positive_class,
    )


def _list_metrics(evaluation: Evaluation) -> list[Metric | SecondaryMetric]:
    """Return the metrics that apply to `evaluation`, its primary one first."""
    if evaluation.dataset.is_regression:
        return [Metric.R_SQUARED, SecondaryMetric.RMSE, SecondaryMetric.MAE]
    metrics: list[Metric | SecondaryMetric] = [evaluation.primary_metric, Metric.ACCURACY]
    if evaluation.roc_curve:
        metrics += [Metric.AUC, SecondaryMetric.KS]
    metrics.append(SecondaryMetric.MACRO_F1 if evaluation.positive_class is None else SecondaryMetric.F1)
    return list(dict.fromkeys(metrics))


def _compute_metric(evaluation: Evaluation, metric: Metric | SecondaryMetric) -> float:
    """Return the value of `metric` for `evaluation`, or NaN if it is undefined."""
    match metric:
        case Metric.AUC:
            return np.nan if evaluation.auc is None else evaluation.auc
        case SecondaryMetric.KS:
            return evaluation.roc_curve.ks_statistic if evaluation.roc_curve else np.nan
        case SecondaryMetric.F1:
            return float(compute_f1_scores(evaluation)[evaluation.positive_class])
        case SecondaryMetric.MACRO_F1:
            return float(np.nanmean(compute_f1_scores(evaluation)))
        case SecondaryMetric.RMSE:
            return evaluation.rmse
        case SecondaryMetric.MAE:
            return evaluation.mae
        case _:
            return evaluation.estimate_metric(metric).value


def _compute_baseline_metric(evaluation: Evaluation, metric: Metric | SecondaryMetric) -> float:
    """Return the value of `metric` for the best constant prediction, on the samples of `evaluation`."""
    if isinstance(metric, Metric):
        return evaluation.compute_baseline_score(metric)
    if metric is SecondaryMetric.KS:
        return 0.0
    y_pred = np.full(len(evaluation.y_true), evaluation.get_baseline_prediction(evaluation.prediction_metric))
    baseline = replace(evaluation, sample_predictions=evaluation.sample_predictions._replace(y_pred=y_pred))
    return _compute_metric(baseline, metric)
