"""Gains and ROC charts, with the decision threshold marked, and the chart of the KS statistic."""

from functools import lru_cache, partial

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_percent
from dtviewer.model.evaluation.evaluation import Evaluation, Metric
from dtviewer.model.evaluation.roc_curve import RocCurve
from dtviewer.model.inspection.reference_scores import Evaluations, ScoreSource, get_score_source
from dtviewer.scene.charts.axes import Axis, Plot
from dtviewer.scene.charts.point_selection import CURVE_WIDTH, build_point_regions, create_curve_plot, mark_point
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import RIGHT, Scene, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import (
    describe_decision_threshold,
    format_method_texts,
    format_positive_label,
    format_probability,
    format_score,
    format_score_with_method,
)
from dtviewer.text.labels.outcome_name import quote_outcome
from dtviewer.text.result_frames import build_roc_frame

_ROWS_TITLE = "Rows, by descending probability"
_REFERENCE_CURVE_WIDTH = 1.5
_KS_LINE_WIDTH = 1.6
_BASELINE_LABEL_FRACTION = 0.6
_MIN_AUC_FOR_BASELINE_LABEL = 0.55  # a lower curve would run through the label, which is under the diagonal
_ReferenceCurves = tuple[tuple[ScoreSource, RocCurve], ...]


def build_roc_or_gains_chart(
    evaluation: Evaluation, point_index: int, *, is_roc: bool, evaluations: Evaluations | None = None
) -> Chart:
    """Return the ROC or gains chart with `point_index` marked. A hit region's key is a point index.

    The curves of those `evaluations` that are not `evaluation` are drawn behind it.
    """
    roc_curve = evaluation.require_roc_curve()
    reference_curves = tuple(
        (source, other.roc_curve)
        for source, other in (evaluations or {}).items()
        if other is not evaluation and other.roc_curve
    )

    def draw(available_size: Size, theme: Theme) -> Scene:
        plot, scene = _draw_curves(evaluation, reference_curves, available_size, theme, is_roc=is_roc)
        x_values = _get_x_values(roc_curve, is_roc=is_roc)
        return mark_point(scene, plot, x_values[point_index], roc_curve.recall[point_index])

    selected_text = format_percent(roc_curve.selected_fraction[point_index])
    recall_text = format_percent(roc_curve.recall[point_index])
    class_name = _format_outcome(evaluation)
    gains_title = f"Cumulative gains: the top {selected_text} of rows hold {recall_text} of all {class_name}"
    caption = (
        f"{describe_decision_threshold(evaluation, point_index)} {format_score_with_method(evaluation, Metric.AUC)}."
    )
    title = "ROC curve" if is_roc else gains_title
    return Chart(title, draw, caption=caption, build_frame=lambda _: build_roc_frame(evaluation))


def build_ks_chart(evaluation: Evaluation) -> Chart:
    """Return the cumulative shares of the positives and of the negatives, with their largest distance marked."""
    roc_curve = evaluation.require_roc_curve()
    index = roc_curve.ks_index
    method_label, _ = format_method_texts(evaluation)
    caption = f"The probabilities do not separate {format_positive_label(evaluation)} from the other rows"
    if index:
        caption = (
            f"A decision threshold of {format_probability(roc_curve.compute_decision_threshold(index))} selects "
            f"{format_percent(roc_curve.recall[index])} of {format_positive_label(evaluation)} and "
            f"{format_percent(roc_curve.false_positive_rate[index])} of the other rows"
        )
    return Chart(
        f"Kolmogorov–Smirnov statistic: {roc_curve.ks_statistic:.2f}",
        partial(_draw_ks_curves, evaluation),
        caption=f"{caption} ({method_label}).",
        build_frame=lambda _: build_roc_frame(evaluation),
    )


def _format_outcome(evaluation: Evaluation) -> str:
    assert evaluation.positive_class is not None, "evaluation.positive_class is None"
    return quote_outcome(evaluation.target, evaluation.positive_class)


def _get_x_values(roc_curve: RocCurve, *, is_roc: bool) -> Floats:
    return roc_curve.false_positive_rate if is_roc else roc_curve.selected_fraction


def _create_unit_plot(evaluation: Evaluation, x_title: str, y_title: str, available_size: Size, theme: Theme) -> Plot:
    """Return an empty plot with both axes from 0% to 100%."""
    if evaluation.has_fold_mean_curve:
        y_title += ", fold mean"  # so it need not pass through the confusion matrix's point
    x_axis = Axis(x_title, low=0.0, high=1.0, format_tick=format_percent)
    y_axis = Axis(y_title, low=0.0, high=1.0, format_tick=format_percent)
    return create_curve_plot(available_size, x_axis, y_axis, theme)


def _add_score(plot: Plot, text: str) -> None:
    """Add `text` above the plot, where the threshold's marker cannot cover it."""
    plot.shapes.append(Text(text, x=plot.area.right, y=0, colour=plot.theme.accent, bold=True, align=RIGHT))


@lru_cache(maxsize=4)
def _draw_curves(
    evaluation: Evaluation, reference_curves: _ReferenceCurves, available_size: Size, theme: Theme, *, is_roc: bool
) -> tuple[Plot, Scene]:
    """Draw the part of the chart that does not depend on the threshold."""
    roc_curve = evaluation.require_roc_curve()
    x_title = "False positive rate" if is_roc else _ROWS_TITLE
    y_title = "True positive rate" if is_roc else f"{_format_outcome(evaluation)} captured"
    plot = _create_unit_plot(evaluation, x_title, y_title, available_size, theme)
    plot.add_reference_line([0, 1], [0, 1], theme.border, name="Baseline")
    if not reference_curves and (evaluation.auc or 0.0) >= _MIN_AUC_FOR_BASELINE_LABEL:
        plot.label_last_line("baseline", theme.muted_foreground, _BASELINE_LABEL_FRACTION)
    for source, curve in reference_curves:
        is_training = source is ScoreSource.TRAINING
        colour = theme.border if is_training else theme.accent
        reference_xs = _get_x_values(curve, is_roc=is_roc)
        plot.add_line(
            reference_xs, curve.recall, colour, _REFERENCE_CURVE_WIDTH, dashed=not is_training, name=source.capitalize()
        )
        plot.label_last_line(source.value, theme.muted_foreground)
    x_values = _get_x_values(roc_curve, is_roc=is_roc)
    plot.add_line(x_values, roc_curve.recall, theme.accent, CURVE_WIDTH, name=get_score_source(evaluation).capitalize())
    if reference_curves:
        plot.label_last_line(get_score_source(evaluation).value, theme.accent)
        plot.add_line_key()
    else:
        plot.add_line_labels()
    if is_roc:
        _add_score(plot, format_score(evaluation, Metric.AUC))
    regions = build_point_regions(plot.to_scene_x(x_values), available_size, first_index=1)
    return plot, plot.build_chart_scene(available_size, regions)


def _draw_ks_curves(evaluation: Evaluation, available_size: Size, theme: Theme) -> Scene:
    roc_curve = evaluation.require_roc_curve()
    fractions = roc_curve.selected_fraction
    index = roc_curve.ks_index
    plot = _create_unit_plot(evaluation, _ROWS_TITLE, "Captured", available_size, theme)
    rates = [roc_curve.false_positive_rate[index], roc_curve.recall[index]]
    plot.add_line([fractions[index]] * 2, rates, theme.foreground, _KS_LINE_WIDTH, dashed=True)
    plot.add_line(fractions, roc_curve.false_positive_rate, theme.muted_foreground, CURVE_WIDTH, name="Negatives")
    plot.label_last_line("negatives", theme.muted_foreground, anchor_fraction=0.7)
    plot.add_line(fractions, roc_curve.recall, theme.accent, CURVE_WIDTH, name="Positives")
    plot.label_last_line("positives", theme.accent, anchor_fraction=0.3)
    plot.add_line_labels()
    _add_score(plot, f"KS {roc_curve.ks_statistic:.2f}")
    return plot.build_chart_scene(available_size)
