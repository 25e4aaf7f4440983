"""Segments as a table: numeric for the Python API, and formatted for the window and for slides."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Ints
from dtviewer.formatting import format_percent, format_rounded_number, format_weight
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.main_contrast import get_node_value
from dtviewer.model.evaluation.node_counts import (
    get_weight_unit,
    has_node_weights,
    has_other_table,
    is_imported_score_tree,
)
from dtviewer.model.evaluation.segments import SegmentComparison, Segments
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.inspection.boosting_round import (
    get_added_scores,
    get_displayed_round,
    get_round_sample_fraction,
    is_reweighted_tree,
)
from dtviewer.model.inspection.cumulative_shares import compute_cumulative_shares
from dtviewer.model.inspection.rule_set import RuleSet
from dtviewer.model.measures import ColumnSummary
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_text import describe_ensemble_member, format_interval
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.rate_name import format_rate_name
from dtviewer.text.node_text import format_plain_mean
from dtviewer.text.round_text import format_score_name
from dtviewer.text.rules import Rule, build_rule, iterate_leaf_rules
from dtviewer.text.weight_text import get_table_weight_plural, get_weight_plural

_MAX_NONBREAKING_LENGTH = 24
_MAX_CLASS_HEADING_LENGTH = 12
_MAX_SUMMARY_INTEGER_DIGITS = 9
_NODE_STATISTICS_NAMES = {
    WeightUnit.ROWS: "model's own counts of its training rows",
    WeightUnit.WEIGHTED_ROWS: "model's own row weights, so the figures are weighted",
    WeightUnit.COVER: "model's own cover, which is not a count of rows",
    WeightUnit.UNKNOWN: "model alone, which has no node sizes",
}


class SegmentRow(NamedTuple):
    """The formatted cells of one leaf in the segment table."""

    node: int
    rule: str
    row_count: str
    rate: str
    interval: str
    lift: str


def build_segment_frame(rule_set: RuleSet, progress: Progress, order: Ints | None = None) -> pd.DataFrame:
    """Return a row for each leaf of `rule_set` at the indices `order`. None means the highest rate first.

    For an ensemble, a `note` column names the member, so that it survives printing and saving the frame.
    """
    model, segments, comparison, summary_values = rule_set
    tree = model.tree
    premises = {}
    use_plain_language = not model.uses_lesson_presentation
    for leaf, rule in iterate_leaf_rules(tree, use_plain_language=use_plain_language, use_exact_names=True):
        progress.check_cancelled()
        premises[leaf] = rule.premise.replace("\xa0", " ")
    columns = {
        "node": segments.nodes,
        "rule": [premises[node] for node in segments.nodes.tolist()],
        "rows": _get_row_counts(segments),
        "share": segments.fractions,
        "answer": tree.target.decode_values(tree.predictions[segments.nodes]),
        **_get_rate_columns(segments),
        "lift": segments.lifts,
    }
    added_scores = get_added_scores(model)
    if added_scores is not None:
        columns["score"] = added_scores[segments.nodes]
    if order is None:
        order = np.arange(len(segments.nodes))
    shares = compute_cumulative_shares(model, segments, order)
    frame = pd.DataFrame(columns).iloc[order].assign(cumulative_share=shares.row_fractions)
    if shares.target_fractions is not None:
        frame["captured"] = shares.target_fractions
    for summary, values in summary_values.items():
        frame[f"{summary.statistic}_{summary.column}"] = values[order]
    if comparison:
        test_columns = {"rows": _get_row_counts(comparison.test), **_get_rate_columns(comparison.test)}
        for name, values in test_columns.items():
            frame[f"test_{name}"] = values[order]
        frame["shifted"] = comparison.has_shifted[order]
    if model.training_context is None and get_weight_unit(model) in (WeightUnit.WEIGHTED_ROWS, WeightUnit.COVER):
        frame = frame.rename(columns={"rows": get_weight_plural(model)})
    return frame.assign(note=describe_ensemble_member(model)) if model.ensemble else frame


def format_summary_heading(summary: ColumnSummary) -> str:
    """Return the heading of `summary`, as in "Mean income"."""
    return f"{summary.statistic.capitalize()} {summary.column}"


def format_summary_value(value: float) -> str:
    """Return a leaf's mean or total, or a dash if it is NaN."""
    return "–" if math.isnan(value) else format_rounded_number(value, max_integer_digits=_MAX_SUMMARY_INTEGER_DIGITS)


def format_captured_heading(model: FittedModel) -> str:
    """Return the heading of the cumulative share of the positive class, or else of the target's total."""
    if model.positive_class is None:
        return "Cum. total"
    name = format_outcome_name(model.target, model.positive_class)
    return f"Cum. {name}" if len(name) <= _MAX_CLASS_HEADING_LENGTH else "Cum. positives"


def format_segment_comparison(model: FittedModel, comparison: SegmentComparison, progress: Progress) -> list[str]:
    """Return the lines of an aligned text table. ≠ marks a leaf that differs significantly from training."""
    training_rows = format_segment_rows(model, comparison.training, len(model.tree), progress, use_exact_names=True)
    test_rows = format_segment_rows(model, comparison.test, len(model.tree), progress)
    positive_class = model.positive_class
    rate_heading = get_rate_heading(model) if positive_class is None else model.target.display_labels[positive_class]
    table = [("Node", get_segment_weight_plural(model).title(), rate_heading, "Test rows", "Test", "Rule")]
    for training, test, has_shifted in zip(training_rows, test_rows, comparison.has_shifted.tolist(), strict=True):
        test_rate = test.rate or "–"
        if has_shifted:
            test_rate = f"≠ {test_rate}"
        rule = training.rule.replace("\xa0", " ")
        table.append((str(training.node), training.row_count, training.rate, test.row_count, test_rate, rule))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)][:-1]
    lines = ["  ".join([*map(str.rjust, row, widths), row[-1]]) for row in table]
    return [f"{describe_ensemble_member(model)}.", *lines] if model.ensemble else lines


def _get_row_counts(segments: Segments) -> NDArray[Any]:
    """Return the row counts, as integers if all are whole numbers."""
    rounded = segments.row_counts.round()
    return rounded.astype(np.int64) if np.allclose(segments.row_counts, rounded, 0) else segments.row_counts


def _get_rate_columns(segments: Segments) -> dict[str, NDArray[Any]]:
    return {"rate": segments.rates, "low": segments.lower_bounds, "high": segments.upper_bounds}


def get_rate_heading(model: FittedModel) -> str:
    """Return the heading of the rate column."""
    if has_score_rates(model):
        return "Adds"
    if model.is_regression:
        return "Mean residual" if model.is_member_model else "Mean"
    positive_class = model.positive_class
    return "Prediction" if positive_class is None else format_rate_name(model)


def has_score_rates(model: FittedModel) -> bool:
    """Return whether the segments' rates are the scores that the leaves add, as there are no rows with residuals."""
    return is_imported_score_tree(model) and model.training_context is None


def get_segment_weight_plural(model: FittedModel) -> str:
    """Return the word for what the sizes of the segments measure, or "" if they have none."""
    return get_table_weight_plural(model) if model.training_context else get_weight_plural(model)


def describe_overall_rate(model: FittedModel) -> str:
    """Return the overall mean or rate, which lifts are relative to. For a tree of residuals, say what it adds to."""
    tree = model.tree
    positive_class = model.positive_class
    boosting_round = get_displayed_round(model)
    if boosting_round and boosting_round.fits_residuals:
        return f"Each leaf adds to {format_score_name(model, boosting_round)}"
    if positive_class is None and not tree.is_regression:
        return "Each leaf's predicted class, and its proportion"
    if model.training_context and has_other_table(model):
        overall_value = float(model.training.dataset.baseline_prediction[positive_class or 0])
    elif has_node_weights(model):
        overall_value = get_node_value(tree, 0, positive_class)
    else:
        return "Each leaf's prediction"
    if positive_class is None:
        return f"Overall mean {format_plain_mean(tree, overall_value)}"
    return f"Overall {format_percent(overall_value)} {format_outcome_name(tree.target, positive_class)}"


def describe_segment_source(model: FittedModel) -> str:
    """Return text that names the rows which the segments count, and for an ensemble the member that they are from."""
    if not model.ensemble:
        return f"From the {format_tree_rows_name(model)}"
    determiner = "the" if model.model_import else "its"
    return f"{describe_ensemble_member(model)}. From {determiner} {format_tree_rows_name(model)}"


def format_tree_rows_name(model: FittedModel) -> str:
    """Return the name of the rows that grew the displayed tree of `model`, or that measure an imported one."""
    if model.model_import and model.training_context is None:
        return _NODE_STATISTICS_NAMES[get_weight_unit(model)]
    if has_other_table(model):
        return "table's rows, which may have trained the model"
    if get_bagged_ensemble(model):
        return "bootstrap sample"
    if get_round_sample_fraction(model):
        return "sampled rows"
    return "reweighted rows" if is_reweighted_tree(model.tree_model) else "training rows"


def format_segment_rows(
    model: FittedModel, segments: Segments, max_count: int, progress: Progress, *, use_exact_names: bool = False
) -> list[SegmentRow]:
    """Return the first `max_count` of `segments` as text. An undefined value is an empty cell."""
    tree = model.tree
    use_plain_language = not model.uses_lesson_presentation

    def format_rate(value: float) -> str:
        if math.isnan(value):
            return ""
        return format_plain_mean(tree, value) if tree.is_regression else format_percent(value)

    rows = []
    columns = [column[:max_count].tolist() for column in segments]
    for node, row_count, _, rate, low, high, lift in zip(*columns, strict=True):
        progress.check_cancelled()
        rate_text = format_rate(rate)
        if rate_text and not tree.is_regression and model.positive_class is None:
            rate_text += f" {format_outcome_name(tree.target, int(tree.predictions[node]))}"
        low_text = format_rate(low)
        high_text = format_rate(high)
        rule = _make_nonbreaking(
            build_rule(tree, node, use_plain_language=use_plain_language, use_exact_names=use_exact_names)
        )
        interval_text = format_interval(low_text, high_text) if low_text and high_text else ""
        row = SegmentRow(
            node=node,
            rule=rule.premise,
            row_count="" if math.isnan(row_count) else format_weight(row_count),
            rate=rate_text,
            interval=interval_text,
            lift=format_lift(lift),
        )
        rows.append(row)
    return rows


def format_lift(lift: float) -> str:
    """Return `lift` as in "2.5×", or "" if it is NaN."""
    if math.isnan(lift):
        return ""
    decimals = 2 if lift and lift < 0.095 else 1
    return f"{lift:.{decimals}f}×"


def _make_nonbreaking(rule: Rule) -> Rule:
    """Return `rule` with no-break spaces in its short conditions, so that lines wrap between them."""
    conditions = []
    for text in rule.conditions:
        if len(text) <= _MAX_NONBREAKING_LENGTH:
            conditions.append(text.replace(" ", "\xa0"))
        else:
            conditions.append(text)
    return replace(rule, conditions=tuple(conditions))
