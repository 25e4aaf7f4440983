"""The text of a tree's slide: the main finding, the score, the rows used, and the speaker notes."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import (
    capitalize_first_letter,
    elide_middle,
    format_count,
    format_leaf_count,
    format_names,
    format_percent,
    format_rounded_number,
    quote_text,
)
from dtviewer.model.evaluation.evaluation import BaselineComparison, Evaluation, Metric, ValidationMethod
from dtviewer.model.evaluation.leakage import find_leaks
from dtviewer.model.evaluation.node_counts import get_weight_unit
from dtviewer.model.evaluation.reference_models import LargerTreeComparison
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.column_notes import list_column_caveats
from dtviewer.text.diagnostics.earlier_titles import list_earlier_titles
from dtviewer.text.diagnostics.finding_text import describe_best_contrast
from dtviewer.text.diagnostics.grouping_notes import list_grouping_caveats
from dtviewer.text.diagnostics.outlier_notes import list_outlier_caveats, list_outlier_rows
from dtviewer.text.diagnostics.score_text import (
    CAVEAT_TEXTS,
    describe_decision_rule,
    describe_ensemble_member,
    describe_filters,
    describe_validation_method,
    format_member_position,
    format_method_texts,
    format_metric_value,
    format_model_name,
    format_model_summary,
    format_score,
    format_score_summary,
    format_training_score,
    is_no_better_than_baseline,
    leads_with_training_score,
    list_threshold_remarks,
)
from dtviewer.text.import_text import describe_node_figures, format_purpose_title, has_target_name
from dtviewer.text.labels.outcome_name import quote_outcome
from dtviewer.text.labels.plain_language import format_rounded_quantity

_CUMULATIVE_GAIN_FRACTION = 0.2  # of the rows, from the highest or the lowest rated
_MAX_MINORITY_RATE = 0.5
_RATE_DECIMALS = 6  # rounding to these removes the error of interpolation
_CAPTION_DIGITS = 2  # significant digits of the RMSE and the MAE


class SlideText(NamedTuple):
    """The text that accompanies the diagram on a slide."""

    title: str
    caption: str = ""
    footnote: str = ""
    speaker_notes: tuple[str, ...] = ()
    earlier_titles: tuple[str, ...] = ()  # never shown; they recognise a custom title that an earlier release saved


def build_slide_text(
    model: FittedModel,
    evaluation: Evaluation | None,
    unstable_nodes: Collection[int] = frozenset(),
    larger_tree: LargerTreeComparison | None = None,
) -> SlideText:
    """Return the default slide text for `model`. Without `evaluation`, it has no score.

    The title names no split in `unstable_nodes`, and the footnote gives the score of any `larger_tree`.
    """
    member_notes = [describe_ensemble_member(model)] if model.ensemble else []
    speaker_notes = (*(f"{note}." for note in member_notes), *describe_methodology(model, evaluation))
    if model.uses_lesson_presentation:
        summary = format_model_summary(model, evaluation)
        footnote = " · ".join([*member_notes, *list_outlier_caveats(model)])
        title = format_lesson_title(model)
        return SlideText(title, summary, footnote, speaker_notes, list_earlier_titles(model, title))
    caption = ""
    if evaluation:
        score = _describe_score(model, evaluation)
        caption = f"The whole {model.noun}: {score}" if model.ensemble else capitalize_first_letter(score)
    footnotes = _list_footnotes(model) if model.training_context or model.model_import else []
    if model.model_import:
        footnotes = [format_model_name(model), describe_node_figures(model), *footnotes]
    title = describe_main_finding(model, evaluation, unstable_nodes)
    return SlideText(
        title=title,
        caption=caption,
        footnote=" · ".join([*member_notes, *footnotes, *_list_score_caveats(model, evaluation, larger_tree)]),
        speaker_notes=speaker_notes,
        earlier_titles=list_earlier_titles(model, title),
    )


def build_ensemble_slide_text(model: FittedModel, evaluation: Evaluation | None) -> SlideText:
    """Return the text of the slide of a whole ensemble. Its title names only the target, as a finding is slow work."""
    footnotes = [format_model_name(model)]
    if model.uses_lesson_presentation and model.training_context:
        footnotes += [*describe_training_rows(model), *list_outlier_caveats(model)]
    elif model.training_context or model.model_import:
        footnotes += _list_footnotes(model)
    caption = ""
    if evaluation and leads_with_training_score(model, evaluation):
        caption = f"{format_training_score(model)} · Validation {_describe_score(model, evaluation)}"
    elif evaluation:
        caption = capitalize_first_letter(_describe_score(model, evaluation))
    return SlideText(
        title=format_lesson_title(model),
        caption=caption,
        footnote=" · ".join([*footnotes, *_list_score_caveats(model, evaluation, None)]),
        speaker_notes=tuple(describe_methodology(model, evaluation)),
    )


def _list_footnotes(model: FittedModel) -> list[str]:
    """Return phrases on the training rows, and on the rows and columns that may mislead."""
    if model.model_import:  # the caption counts the rows of its table
        filter_phrases = [f"scored {describe_filters(model)}"] if model.filters and model.training_context else []
        column_caveats = list_column_caveats(model, Progress())
        return [*filter_phrases, *list_threshold_remarks(model), *list_outlier_caveats(model), *column_caveats]
    return [
        *describe_training_rows(model),
        *list_threshold_remarks(model),
        *list_outlier_caveats(model),
        *list_column_caveats(model, Progress()),
        *list_grouping_caveats(model),
    ]


def _list_score_caveats(
    model: FittedModel, evaluation: Evaluation | None, larger_tree: LargerTreeComparison | None
) -> list[str]:
    """Return phrases on a test file that differs from the training rows, and on a clearly better, larger tree."""
    caveats = []
    if evaluation and evaluation.drifts:
        names = list(dict.fromkeys(drift.column.display_name for drift in evaluation.drifts))
        caveats.append(f"the test file differs from the training rows in {format_names(names)}")
    comparison = evaluation.segment_comparison if evaluation else None
    if comparison and not model.ensemble and comparison.has_shifted.any():
        leaf_count_text = format_leaf_count(len(comparison.has_shifted))
        caveats.append(f"the test file differs significantly in {comparison.has_shifted.sum():,} of {leaf_count_text}")
    # A larger tree would only reproduce a leak or an outlier more closely.
    if larger_tree and not find_leaks(model.training.dataset, Progress()) and not list_outlier_rows(model):
        metric = larger_tree.current_evaluation.primary_metric
        score = format_score(larger_tree.larger_evaluation, metric)
        caveats.append(f"a tree of {format_leaf_count(larger_tree.leaf_count)} scores {score}")
    return caveats


def format_lesson_title(model: FittedModel) -> str:
    """Return a neutral title that names only the target."""
    return f"Predicting {model.target.display_name}"


def describe_main_finding(
    model: FittedModel, evaluation: Evaluation | None, unstable_nodes: Collection[int] = frozenset()
) -> str:
    """Return a title that compares two large groups, by figures that the tree's nodes show.

    It names no split in `unstable_nodes`, and says so if the tree has no finding that validation supports.
    """
    if model.ensemble:
        return _format_member_title(model)
    if warning := describe_unsupported_model(model, evaluation):
        return warning
    if len(model.tree) == 1:
        return format_lesson_title(model)
    if model.model_import is None:
        return describe_best_contrast(model, evaluation, unstable_nodes) or format_lesson_title(model)
    # A weighted rate must not be quoted as an observed one.
    counts_rows = get_weight_unit(model) is WeightUnit.ROWS
    finding = describe_best_contrast(model, evaluation, unstable_nodes) if counts_rows else ""
    root_name = elide_middle(model.tree.get_split(0).column.display_name)
    return finding or format_purpose_title(model, f"the tree splits first on {root_name}")


def _format_member_title(model: FittedModel) -> str:
    """Return the title that says which member of an ensemble is displayed."""
    ensemble = model.require_ensemble()
    target_name = elide_middle(model.target.display_name)
    if not has_target_name(model):
        return f"{capitalize_first_letter(format_member_position(model))} in the {model.noun}"
    if ensemble.ensemble_type.is_boosted:
        return f"{capitalize_first_letter(format_member_position(model))} in the {model.noun} of {target_name}"
    tree_count = format_count(len(ensemble.members), "tree")
    return f"Tree {model.member_index + 1:,} of the {tree_count} that {ensemble.ensemble_type.verb} {target_name}"


def describe_unsupported_model(model: FittedModel, evaluation: Evaluation | None) -> str:
    """Return the title of a model whose splits are due to outliers or to chance, and otherwise ""."""
    target_name = elide_middle(model.target.display_name)
    if outlier_rows := list_outlier_rows(model):
        verb = "dominates" if len(outlier_rows) == 1 else "dominate"
        return f"{format_count(len(outlier_rows), 'outlier')} {verb} {target_name}, so this {model.noun} may mislead"
    if model.model_import:  # its score says nothing on how its splits were found
        return ""
    if model.used_attributes and evaluation and evaluation.baseline_comparison is not BaselineComparison.BETTER:
        return f"No clear pattern in {target_name} was found"
    return ""


def _describe_score(model: FittedModel, evaluation: Evaluation) -> str:
    """Return the primary metric with its baseline and its validation method."""
    metric = evaluation.primary_metric
    target = evaluation.target
    score = format_score(evaluation)
    if metric is Metric.ACCURACY:
        score = f"accuracy {score}"
    baseline = format_metric_value(metric, evaluation.compute_baseline_score(metric))
    text = f"{score} (baseline {baseline}), {_describe_validation(evaluation)}"
    if is_no_better_than_baseline(evaluation):
        text += "; no better than the baseline"
        if model.used_attributes and evaluation.is_held_out:
            text += ", so its splits may be due to chance"
    elif metric is Metric.R_SQUARED:
        rmse = format_rounded_quantity(target, evaluation.rmse, _CAPTION_DIGITS)
        mae = format_rounded_quantity(target, evaluation.mae, _CAPTION_DIGITS)
        text += f"; RMSE {rmse}, MAE {mae}"
    elif metric is Metric.AUC:
        text += f"; {_describe_cumulative_gain(evaluation)}"
    return text


def _describe_cumulative_gain(evaluation: Evaluation) -> str:
    """Return the recall of the positives in the highest-rated rows, or if they are the majority, the converse."""
    assert evaluation.roc_curve and evaluation.positive_class is not None
    curve = evaluation.roc_curve
    target = evaluation.target
    percentage = f"{_CUMULATIVE_GAIN_FRACTION:.0%}"
    if curve.base_rate <= _MAX_MINORITY_RATE:
        recall = format_percent(curve.compute_cumulative_gain(_CUMULATIVE_GAIN_FRACTION))
        outcome = quote_outcome(target, evaluation.positive_class)
        return f"the top {percentage} by probability captures {recall} of all {outcome}"
    selected_fraction = 1 - _CUMULATIVE_GAIN_FRACTION
    false_positive_rate = float(np.interp(selected_fraction, curve.selected_fraction, curve.false_positive_rate))
    specificity = format_percent(round(1 - false_positive_rate, _RATE_DECIMALS))
    if len(target.labels) == 2:
        outcome = quote_outcome(target, 1 - evaluation.positive_class)
    else:
        outcome = f"but {quote_outcome(target, evaluation.positive_class)}"
    return f"the bottom {percentage} by probability captures {specificity} of all {outcome}"


def _describe_validation(evaluation: Evaluation) -> str:
    """Return the name of the validation method, or of the test file and its overlap with the training rows."""
    if evaluation.method is not ValidationMethod.TEST_FILE:
        method_label, _ = format_method_texts(evaluation)
        return method_label
    text = f"on the rows of {elide_middle(evaluation.test_file_name)}"
    if not evaluation.is_held_out:
        return f"on rows of {elide_middle(evaluation.test_file_name)} that may have trained the model"
    if evaluation.overlap and not evaluation.overlap.is_within_chance:
        text += f" ({evaluation.overlap.row_count:,} of which are also training rows)"
    return text


def describe_training_rows(model: FittedModel) -> list[str]:
    """Return phrases that count the training rows and say which rows were excluded."""
    dataset = model.training.dataset
    config = model.training.config
    row_count_text = format_count(len(dataset.labelled_rows), "row")
    if weight_column := model.training.resolved_config.weight:
        row_count_text += f", weighted by {weight_column} to {format_count(dataset.weights.sum(), 'case')}"
    phrases = [row_count_text]
    if model.filters:
        phrases.append(describe_filters(model))
    if config.excluded_rows:
        phrases.append(f"{len(config.excluded_rows):,} more excluded manually")
    for name, count in dataset.missing_row_counts.items():
        phrases.append(f"{count:,} more excluded for a missing {elide_middle(name)}")
    return phrases


def describe_methodology(model: FittedModel, evaluation: Evaluation | None) -> list[str]:
    """Return sentences on the model, the data and the validation, for speaker notes."""
    model_name = format_model_name(model)
    if not model.ensemble:
        model_name += f", with {format_leaf_count(model.tree.leaf_count)}"
    lines = [f"The model: {model_name}."]
    if model.model_import and not model.ensemble:
        lines.append(f"It was imported, and {describe_node_figures(model)}.")
    resolved_config = model.training_context.resolved_config if model.training_context else None
    if resolved_config:
        table_noun = "table" if model.model_import else "data"
        lines.append(f"The {table_noun}: {'; '.join(describe_training_rows(model))}.")
    if resolved_config and resolved_config.costs:
        costs = ", ".join(
            f"{quote_text(label)} {format_rounded_number(cost)}" for label, cost in resolved_config.costs.items()
        )
        lines.append(f"The misclassification costs: {costs}, and 1 for any other class.")
    if model.decision_threshold:
        lines.append(describe_decision_rule(model.target, model.decision_threshold))
    if evaluation is None:
        return lines
    if leads_with_training_score(model, evaluation):
        lines.append(f"{format_training_score(model)}.")
    lines.append(describe_validation_method(evaluation))
    if resolved_config and resolved_config.group and evaluation.method is not ValidationMethod.TEST_FILE:
        lines.append(f"The rows of each {resolved_config.group} were kept in one fold.")
    metrics = [evaluation.primary_metric, evaluation.prediction_metric]
    if evaluation.roc_curve:
        metrics.append(Metric.AUC)
    for metric in dict.fromkeys(metrics):
        summary = format_score_summary(evaluation, metric)
        lines.append(f"{summary[0].upper()}{summary[1:]}.")
    if evaluation.caveats:
        caveats = "; ".join(CAVEAT_TEXTS[caveat] for caveat in evaluation.caveats)
        lines.append(f"The score may be slightly optimistic: {caveats}.")
    lines.append(f"A {model.noun} shows association, which need not be causation.")
    return lines
