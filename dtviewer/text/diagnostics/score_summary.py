"""A model's score as a few labelled figures, with the method and the caveats that go with them."""

from typing import NamedTuple

from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.evaluation import Evaluation, Metric, ValidationMethod
from dtviewer.model.evaluation.model_evaluation import compute_training_score
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_text import (
    CAVEAT_TEXTS,
    describe_filters,
    describe_validation_method,
    format_interval,
    format_method_texts,
    format_metric_value,
    is_no_better_than_baseline,
    list_overlap_remarks,
    list_threshold_remarks,
)
from dtviewer.text.labels.plain_language import format_rounded_value, format_with_unit

METRIC_LABELS = {Metric.ACCURACY: "Accuracy", Metric.AUC: "AUC", Metric.COST: "Mean cost", Metric.R_SQUARED: "R²"}


class ScoreFigure(NamedTuple):
    """One figure, as in "AUC", "0.82", "95% CI 0.81–0.83"."""

    label: str
    value: str
    detail: str = ""


class ScoreSummary(NamedTuple):
    """The figures, then short `remarks` in order of importance. `description` explains the validation method."""

    figures: list[ScoreFigure]
    remarks: list[str]
    description: str = ""


def summarize_scores(model: FittedModel, evaluation: Evaluation | None, progress: Progress) -> ScoreSummary:
    """Return the summary of `model`. A lesson leads with its training score, and a real table with `evaluation`.

    `evaluation` is None if the table is too small to validate, or if an imported model has no target to score.
    """
    remarks = _list_scope_remarks(model) + list_threshold_remarks(model)
    if evaluation is None and model.model_import:
        return ScoreSummary(_list_round_figures(model), [*remarks, "scores need a table with the target"])
    if evaluation is None:
        figures = [_create_training_figure(model, progress), *_list_round_figures(model)]
        return ScoreSummary(figures, [*remarks, "too few rows to validate"])
    description = describe_validation_method(evaluation)
    method_label, _ = format_method_texts(evaluation)
    if model.uses_lesson_presentation:
        figures = [_create_training_figure(model, progress), _create_lesson_validation_figure(evaluation)]
    else:
        figures = _list_validation_figures(evaluation)
    figures += _list_round_figures(model)
    if is_no_better_than_baseline(evaluation):
        remarks.append("no better than the baseline")
    remarks += list_overlap_remarks(evaluation)
    if model.model_import:
        # The window may have space for only the first remark, and the figures mislead without this one.
        return ScoreSummary(figures, [method_label, *remarks], description)
    group_column = model.training.resolved_config.group
    if group_column and evaluation.method is not ValidationMethod.TEST_FILE:
        method_label += f", grouped by {group_column}"
    remarks.append(method_label)
    if model.training.dataset.is_truth_table:
        remarks.append("the table has every possible input")
    remarks += [CAVEAT_TEXTS[caveat] for caveat in evaluation.caveats]
    return ScoreSummary(figures, remarks, description)


def list_result_caveats(model: FittedModel, evaluation: Evaluation | None) -> list[str]:
    """Return the remarks without which a chart of `model` or of `evaluation` would mislead outside the window."""
    return _list_scope_remarks(model) + (list_overlap_remarks(evaluation) if evaluation else [])


def _list_scope_remarks(model: FittedModel) -> list[str]:
    """Return what the reader must know about the target and the rows that are scored."""
    remarks = []
    if model.is_regression and model.target.transform:
        remarks.append(f"predicts {model.target.display_name}")
    if model.filters:
        remarks.append(describe_filters(model))
    return remarks


def _list_round_figures(model: FittedModel) -> list[ScoreFigure]:
    """Return the number of rounds of a boosted model, and what decided it. Any other model has no such figure."""
    ensemble = get_boosted_ensemble(model)
    if ensemble is None:
        return []
    if model.model_import:
        return [ScoreFigure("Rounds", f"{ensemble.round_count:,}")]
    resolved_config = model.training.resolved_config
    detail = ""
    if ensemble.round_count < resolved_config.trees:
        detail = "stopped early"
    elif resolved_config.tunes_trees:
        detail = "chosen by validation"
    return [ScoreFigure("Rounds", f"{ensemble.round_count:,}", detail)]


def _create_training_figure(model: FittedModel, progress: Progress) -> ScoreFigure:
    score = compute_training_score(model, progress)
    if model.is_regression:
        return ScoreFigure("Training R²", format_metric_value(Metric.R_SQUARED, score))
    return ScoreFigure("Training accuracy", format_metric_value(Metric.ACCURACY, score))


def _create_lesson_validation_figure(evaluation: Evaluation) -> ScoreFigure:
    """Return the validated score without its interval, which a student has yet to meet."""
    metric = evaluation.prediction_metric
    prefix = "Test" if evaluation.method is ValidationMethod.TEST_FILE else "Validation"
    metric_label = METRIC_LABELS[metric]
    if metric is not Metric.R_SQUARED:
        metric_label = metric_label.lower()
    value = format_metric_value(metric, evaluation.estimate_metric(metric).value)
    return ScoreFigure(f"{prefix} {metric_label}", value, _format_baseline(evaluation, metric))


def _list_validation_figures(evaluation: Evaluation) -> list[ScoreFigure]:
    """Return the primary metric with its interval and baseline, and then the metrics that accompany it."""
    primary_metric = evaluation.primary_metric
    estimate = evaluation.estimate_metric(primary_metric)
    details = []
    if estimate.high > estimate.low:
        low, high = (format_metric_value(primary_metric, bound) for bound in (estimate.low, estimate.high))
        details.append(f"95% CI {format_interval(low, high)}")
    if primary_metric in (Metric.ACCURACY, Metric.COST):
        details.append(_format_baseline(evaluation, primary_metric))
    value = format_metric_value(primary_metric, estimate.value)
    figures = [ScoreFigure(METRIC_LABELS[primary_metric], value, ", ".join(details))]

    target = evaluation.target
    if primary_metric is Metric.R_SQUARED:
        for label, error in (("RMSE", evaluation.rmse), ("MAE", evaluation.mae)):
            figures.append(ScoreFigure(label, format_with_unit(target, format_rounded_value(target, error))))
    elif primary_metric is Metric.AUC:
        accuracy = format_metric_value(Metric.ACCURACY, evaluation.estimate_metric(Metric.ACCURACY).value)
        figures.append(ScoreFigure("Accuracy", accuracy, _format_baseline(evaluation, Metric.ACCURACY)))
    elif evaluation.auc is not None:
        figures.append(ScoreFigure("AUC", format_metric_value(Metric.AUC, evaluation.auc)))
    return figures


def _format_baseline(evaluation: Evaluation, metric: Metric) -> str:
    """Return the baseline's score, or "" for R², whose baseline is 0 by definition."""
    if metric is Metric.R_SQUARED:
        return ""
    return f"baseline {format_metric_value(metric, evaluation.compute_baseline_score(metric))}"
