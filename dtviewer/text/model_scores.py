"""The scores and sizes of several models, as the rows of a table with a column for each model."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dtviewer.formatting import format_leaf_count, format_rounded_number
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.evaluation import (
    Evaluation,
    Metric,
    TrainingExposure,
    ValidationMethod,
    compute_mean_loss,
)
from dtviewer.model.evaluation.model_evaluation import compute_table_score
from dtviewer.model.evaluation.node_counts import has_other_table
from dtviewer.model.evaluation.paired_comparison import PairedComparison
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_summary import METRIC_LABELS
from dtviewer.text.diagnostics.score_text import (
    format_interval,
    format_member_name,
    format_method_texts,
    format_metric_value,
)
from dtviewer.text.labels.plain_language import format_prediction_error
from dtviewer.text.model_differences import NOT_APPLICABLE

_DifferenceFormatter = Callable[[float], str]
_EXPOSURE_LABELS = {TrainingExposure.POSSIBLE: "possibly training rows", TrainingExposure.CERTAIN: "training rows"}


class ScoreCell(NamedTuple):
    """One model's figure in one row."""

    text: str = NOT_APPLICABLE
    value: float | None = None  # None if it cannot be subtracted from another model's
    summary: str = ""  # the figure with its label, if it is one of the model's main scores
    is_better: bool = False  # significantly, than the model that it was compared with


class ScoreRow(NamedTuple):
    """One figure for each model."""

    title: str
    cells: Sequence[ScoreCell]
    difference: str = ""  # the second model's value less the first's; "" unless there are two, and they are comparable
    is_primary: bool = False


def list_score_rows(
    models: Sequence[FittedModel],
    evaluations: Sequence[Evaluation | None],
    pairs: Sequence[PairedComparison],
    progress: Progress,
) -> list[ScoreRow]:
    """Return the validated scores, the baseline, the training score and the size of `models`.

    In a lesson, the training score comes first.
    `evaluations` has an item for each model, which is None if it cannot be validated. `pairs` compares each later model
    with the first.
    """
    # An imported model's score on its table belongs beside the others' training scores.
    validated = [
        None if evaluation and evaluation.method is ValidationMethod.IMPORTED_TABLE else evaluation
        for evaluation in evaluations
    ]
    validation_rows = [
        *_list_metric_rows(validated, pairs),
        *_list_error_rows(validated),
        *_list_baseline_rows(validated),
    ]
    is_lesson = all(model.uses_lesson_presentation for model in models)
    training_rows = _list_training_rows(models, progress, is_main_score=is_lesson)
    if is_lesson:
        score_rows = [*training_rows, *map(_mark_as_validation, validation_rows)]
    else:
        score_rows = [*validation_rows, *training_rows]
    if any(pair.mismatch for pair in pairs):
        score_rows = [row._replace(difference="") for row in score_rows]
    methods = list_validation_methods(evaluations)
    if len(set(methods)) > 1:
        title = "Method" if any(model.model_import for model in models) else "Validation"
        score_rows.append(ScoreRow(title, list(map(_create_method_cell, evaluations))))
    rows = [*score_rows, *_list_size_rows(models)]
    return [row for row in rows if any(cell != ScoreCell() for cell in row.cells)]


def _create_method_cell(evaluation: Evaluation | None) -> ScoreCell:
    if evaluation is None:
        return ScoreCell()
    return ScoreCell(_EXPOSURE_LABELS.get(evaluation.exposure) or format_method_texts(evaluation)[0])


def list_validation_methods(evaluations: Sequence[Evaluation | None]) -> list[str]:
    """Return the short label of each evaluation's method, or "" for None."""
    return [format_method_texts(evaluation)[0] if evaluation else "" for evaluation in evaluations]


def format_inline_metric(metric: Metric) -> str:
    """Return the name of `metric` as it is written within a sentence."""
    label = METRIC_LABELS[metric]
    return label if metric in (Metric.AUC, Metric.R_SQUARED) else label.lower()


def _create_row(title: str, cells: Sequence[ScoreCell], format_magnitude: _DifferenceFormatter) -> ScoreRow:
    """Return the row of `cells`. `format_magnitude` formats the absolute value of their difference."""
    if len(cells) != 2 or cells[0].value is None or cells[1].value is None:
        return ScoreRow(title, cells)
    difference = cells[1].value - cells[0].value
    magnitude_text = format_magnitude(abs(difference))
    if math.isclose(cells[0].value, cells[1].value) or magnitude_text == format_magnitude(0):
        return ScoreRow(title, cells, "0")
    sign = "+" if difference > 0 else "−"
    return ScoreRow(title, cells, sign + magnitude_text)


def _format_metric_difference(metric: Metric, magnitude: float) -> str:
    """Return `magnitude` with one digit more than the scores have, so that a small difference shows."""
    if metric is Metric.ACCURACY:
        return f"{100 * magnitude:.1f} points"
    return format_rounded_number(magnitude, 2) if metric is Metric.COST else f"{magnitude:.3f}"


def _list_metric_rows(evaluations: Sequence[Evaluation | None], pairs: Sequence[PairedComparison]) -> list[ScoreRow]:
    """Return a row for each metric. Any model's primary metric comes first, with its confidence interval."""
    primary_metrics = [evaluation.primary_metric for evaluation in reversed(evaluations) if evaluation]
    winning_metrics = [{pair.worse_metric for pair in pairs}, *({pair.better_metric} for pair in pairs)]
    rows = []
    for metric in dict.fromkeys([*primary_metrics, *Metric]):
        is_primary = metric in primary_metrics
        cells = [
            _create_metric_cell(evaluation, metric, has_interval=is_primary, is_better=metric in model_metrics)
            for evaluation, model_metrics in zip(evaluations, winning_metrics, strict=True)
        ]
        title = f"{METRIC_LABELS[metric]} (95% CI)" if is_primary else METRIC_LABELS[metric]
        row = _create_row(title, cells, partial(_format_metric_difference, metric))
        rows.append(row._replace(is_primary=is_primary))
    return rows


def _has_metric(evaluation: Evaluation, metric: Metric) -> bool:
    if metric is Metric.AUC:
        return evaluation.roc_curve is not None
    if metric is Metric.ACCURACY:
        return not evaluation.dataset.is_regression
    return metric is evaluation.prediction_metric


def _create_metric_cell(
    evaluation: Evaluation | None, metric: Metric, *, has_interval: bool, is_better: bool
) -> ScoreCell:
    if evaluation is None or not _has_metric(evaluation, metric):
        return ScoreCell()
    estimate = evaluation.estimate_metric(metric)
    text = format_metric_value(metric, estimate.value)
    summary = f"{METRIC_LABELS[metric]} {text}"
    if has_interval and estimate.high > estimate.low:
        low_text = format_metric_value(metric, estimate.low)
        high_text = format_metric_value(metric, estimate.high)
        text += f" ({format_interval(low_text, high_text)})"
    return ScoreCell(text, estimate.value, summary, is_better=is_better)


def _list_error_rows(evaluations: Sequence[Evaluation | None]) -> list[ScoreRow]:
    """Return the RMSE and the MAE, or no rows unless a model is a validated regression."""
    rmse_cells = []
    mae_cells = []
    target = None
    for evaluation in evaluations:
        if evaluation is None or not evaluation.dataset.is_regression:
            rmse_cells.append(ScoreCell())
            mae_cells.append(ScoreCell())
            continue
        target = evaluation.target
        rmse_text = format_prediction_error(target, evaluation.rmse)
        rmse_cells.append(ScoreCell(rmse_text, evaluation.rmse, f"RMSE {rmse_text}"))
        mae_cells.append(ScoreCell(format_prediction_error(target, evaluation.mae), evaluation.mae))
    if target is None:
        return []
    format_magnitude = partial(format_prediction_error, target)
    return [_create_row("RMSE", rmse_cells, format_magnitude), _create_row("MAE", mae_cells, format_magnitude)]


def _list_baseline_rows(evaluations: Sequence[Evaluation | None]) -> list[ScoreRow]:
    """Return the baseline's score on each model's metric. For R², whose baseline is 0, it is the RMSE of the mean."""
    cells_by_title: dict[str, list[ScoreCell]] = {}
    for model_index, evaluation in enumerate(evaluations):
        if evaluation is None:
            continue
        metric = evaluation.prediction_metric
        if metric is Metric.R_SQUARED:
            mean = evaluation.get_baseline_prediction(metric)
            squared_error = compute_mean_loss(evaluation.dataset, evaluation.y_true, mean, evaluation.weights)
            title = "Baseline RMSE"
            text = format_prediction_error(evaluation.target, math.sqrt(squared_error))
        else:
            title = f"Baseline {format_inline_metric(metric)}"
            text = format_metric_value(metric, evaluation.compute_baseline_score(metric))
        cells = cells_by_title.setdefault(title, [ScoreCell()] * len(evaluations))
        cells[model_index] = ScoreCell(text)
    return [ScoreRow(title, cells) for title, cells in cells_by_title.items()]


def _mark_as_validation(row: ScoreRow) -> ScoreRow:
    """Return `row` with its main scores named as validation scores, to tell them from a training score before them."""
    if not any(cell.summary for cell in row.cells):
        return row

    def add_prefix(text: str) -> str:
        return text and f"Validation {text.replace('Accuracy', 'accuracy').replace('Mean', 'mean')}"

    cells = [cell._replace(summary=add_prefix(cell.summary) if row.is_primary else "") for cell in row.cells]
    return row._replace(title=add_prefix(row.title), cells=cells)


def _list_training_rows(models: Sequence[FittedModel], progress: Progress, *, is_main_score: bool) -> list[ScoreRow]:
    cells_by_metric: dict[Metric, list[ScoreCell]] = {}
    prefix = "Whole-table" if any(map(has_other_table, models)) else "Training"
    for model_index, model in enumerate(models):
        if model.training_context is None:
            continue
        metric = Metric.R_SQUARED if model.is_regression else Metric.ACCURACY
        score = compute_table_score(model, progress)
        cells = cells_by_metric.setdefault(metric, [ScoreCell()] * len(models))
        text = format_metric_value(metric, score)
        summary = f"{prefix} {format_inline_metric(metric)} {text}" if is_main_score or model.model_import else ""
        cells[model_index] = ScoreCell(text, score, summary)
    return [
        _create_row(f"{prefix} {format_inline_metric(metric)}", cells, partial(_format_metric_difference, metric))
        for metric, cells in cells_by_metric.items()
    ]


def _list_sampled_attribute_rows(models: Sequence[FittedModel]) -> list[ScoreRow]:
    """Return how many attributes each model tries at a split, if they are all forests and that differs."""
    if not all(map(get_bagged_ensemble, models)):
        return []
    sampled_counts = [model.training.resolved_config.features for model in models]
    if len(set(sampled_counts)) == 1:
        return []
    cells = []
    for model, sampled_count in zip(models, sampled_counts, strict=True):
        text = f"{sampled_count:,} of {len(model.attributes):,}"
        cells.append(ScoreCell(text, summary=f"{text} attributes per split"))
    return [ScoreRow("Attributes per split", cells)]


def _list_size_rows(models: Sequence[FittedModel]) -> list[ScoreRow]:
    """Return the tree and leaf counts, the depth and the mean path length. An ensemble's depth is its shown tree's."""
    count_cells = []
    leaf_cells = []
    depth_cells = []
    path_cells = []
    for model in models:
        tree = model.tree
        path_text = f"{model.mean_path_length:.2f}"
        if model.ensemble:
            members = model.ensemble.members
            count_cells.append(ScoreCell(f"{len(members):,}"))
            mean_leaf_count = sum(member.leaf_count for member in members) / len(members)
            leaf_cells.append(ScoreCell(f"{round(mean_leaf_count):,} per tree"))
            depth_cells.append(ScoreCell(f"{tree.depth:,} in {format_member_name(model)}"))
            path_cells.append(ScoreCell(f"{path_text} per tree"))
        else:
            count_cells.append(ScoreCell())
            leaf_cells.append(ScoreCell(f"{tree.leaf_count:,}", tree.leaf_count, format_leaf_count(tree.leaf_count)))
            depth_cells.append(ScoreCell(f"{tree.depth:,}", tree.depth))
            path_cells.append(ScoreCell(path_text, model.mean_path_length))
    attribute_rows = _list_sampled_attribute_rows(models)
    # Between forests, one member's depth says little, and the table has no height to spare.
    depth_rows = [] if attribute_rows else [_create_row("Depth", depth_cells, "{:,.0f}".format)]
    return [
        *attribute_rows,
        ScoreRow("Trees", count_cells),
        _create_row("Leaves", leaf_cells, "{:,.0f}".format),
        *depth_rows,
        _create_row("Mean path length", path_cells, "{:.2f}".format),
    ]
