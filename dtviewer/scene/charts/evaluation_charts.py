"""Charts of a model's predictions against the actual values."""

import math
from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_percent, format_weight
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.scene.chart_data import BarChartData, BarSeries
from dtviewer.scene.charts.axes import Axis, Plot, compute_duration_ticks
from dtviewer.scene.charts.category_bars import draw_bar_chart_pages
from dtviewer.scene.charts.confusion_matrix import draw_confusion_matrix
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Rect, Scene
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_text import format_score_summary
from dtviewer.text.labels.plain_language import format_rounded_quantity
from dtviewer.text.result_frames import build_confusion_frame

_AXIS_MARGIN_FRACTION = 0.03
_MAX_LISTED_CLASSES = 120
_MARKER_RADIUS = 2.6


def build_evaluation_chart(evaluation: Evaluation) -> Chart:
    """Return the confusion matrix or, for a regression, a scatter plot of predicted against actual."""
    score = format_score_summary(evaluation, evaluation.prediction_metric)
    if not evaluation.target.is_categorical:
        return Chart("Predicted against actual", partial(_draw_scatter, evaluation), caption=score)
    return Chart(
        "Confusion matrix",
        partial(draw_confusion_matrix, evaluation),
        caption=score,
        draw_pages=partial(_draw_class_pages, evaluation),
        build_frame=lambda _: build_confusion_frame(evaluation),
    )


def _draw_class_pages(evaluation: Evaluation, available_size: Size, theme: Theme) -> list[Scene]:
    """Draw the confusion matrix and, if it omits classes, pages of each class's recall and precision."""
    matrix = draw_confusion_matrix(evaluation, available_size, theme)
    class_weights = evaluation.confusion_matrix[:-1].sum(axis=1)
    listed_count = min(_MAX_LISTED_CLASSES, np.count_nonzero(class_weights))
    present_codes = np.argsort(-class_weights, kind="stable")[:listed_count]
    if sum(region.key is not None for region in matrix.hit_regions) >= len(present_codes) ** 2:
        return [matrix]
    names = [
        f"{evaluation.target.display_labels[code]} ({format_weight(class_weights[code])})" for code in present_codes
    ]

    def create_series(name: str, fractions: Floats, colour: str) -> BarSeries:
        values = fractions[present_codes].tolist()
        labels = ["" if math.isnan(value) else format_percent(value) for value in values]
        return BarSeries(name, values, labels, [colour] * len(values))

    series = [
        create_series("Recall", evaluation.recall, theme.accent),
        create_series("Precision", evaluation.precision, theme.edge),
    ]
    return [matrix, *draw_bar_chart_pages(BarChartData(names, series), "", available_size, theme)]


def _draw_scatter(evaluation: Evaluation, available_size: Size, theme: Theme) -> Scene:
    """Draw the predicted values against the actual ones."""
    y_true = evaluation.y_true
    y_pred = evaluation.y_pred
    name = evaluation.target.display_name
    low = float(min(y_true.min(), y_pred.min()))
    high = float(max(y_true.max(), y_pred.max()))
    margin = _AXIS_MARGIN_FRACTION * (high - low)
    low -= margin
    high += margin
    format_tick = partial(format_rounded_quantity, evaluation.target, digits=9)
    ticks = compute_duration_ticks(evaluation.target, low, high)
    x_axis = Axis(f"Actual {name}", low=low, high=high, format_tick=format_tick, fixed_ticks=ticks)
    y_axis = Axis("Predicted", low=low, high=high, format_tick=format_tick, fixed_ticks=ticks)
    plot = Plot(Rect(0, 0, *available_size), x_axis, y_axis, theme)
    plot.add_markers(y_true, y_pred, f"{theme.accent}70", _MARKER_RADIUS)
    plot.add_reference_line([low, high], [low, high], theme.muted_foreground)
    plot.label_last_line("predicted = actual", theme.muted_foreground)
    plot.add_line_labels()
    return Scene.from_shapes(plot.shapes, *available_size)
