"""A model's metrics on its training rows, beside those on validation or test rows and those of the baseline."""

from functools import partial

import numpy as np

from dtviewer.data.encoding.column import Column
from dtviewer.model.evaluation.evaluation import Metric, ValidationMethod
from dtviewer.model.inspection.reference_scores import Evaluations, ScoreSource, SecondaryMetric, compute_scores
from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import LEFT, RIGHT, Box, Drawing, Line, PlacedDrawing, Rect, Scene, Shape, Text
from dtviewer.scene.tables.grid import TableCells
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.diagnostics.score_summary import METRIC_LABELS
from dtviewer.text.diagnostics.score_text import describe_validation_method, format_metric_value
from dtviewer.text.labels.plain_language import format_rounded_value, format_with_unit
from dtviewer.text.result_frames import build_score_frame

_METRIC_NAMES: dict[Metric | SecondaryMetric, str] = {
    **{metric: METRIC_LABELS[metric] for metric in Metric},
    **{metric: metric.name for metric in SecondaryMetric},
    SecondaryMetric.MACRO_F1: "Macro F1",
}
_HEADING_HEIGHT = LINE_HEIGHT + 8
_MAX_ROW_HEIGHT = 110.0
_MIN_LARGE_ROW_HEIGHT = 36.0
_LARGE_FONT_SIZE = 18.0


def build_score_table(evaluations: Evaluations) -> Chart:
    """Return the table of the metrics of each of `evaluations`, and of the baseline unless there is only training."""
    scores = compute_scores(evaluations)
    main_source, main_evaluation = list(evaluations.items())[-1]
    cells = [["Metric", *(_format_heading(source, evaluations) for source in scores)]]
    for metric in scores[main_source]:
        texts = [_format_score(metric, column[metric], main_evaluation.target) for column in scores.values()]
        cells.append([_METRIC_NAMES[metric], *texts])
    caption = "The table has too few rows to validate."
    bold_column = None
    if main_source is not ScoreSource.TRAINING:
        caption = describe_validation_method(main_evaluation)
        bold_column = len(evaluations)
    draw = partial(_draw_table, cells, bold_column)
    return Chart("Scores", draw, caption=caption, build_frame=lambda _: build_score_frame(scores))


def _format_heading(source: ScoreSource, evaluations: Evaluations) -> str:
    is_out_of_bag = source in evaluations and evaluations[source].method is ValidationMethod.OUT_OF_BAG
    return "Out-of-bag" if is_out_of_bag else source.capitalize()


def _format_score(metric: Metric | SecondaryMetric, value: float, target: Column) -> str:
    """Return `value` at the precision that suits `metric`, or a dash if it is NaN."""
    if np.isnan(value):
        return "–"
    if isinstance(metric, Metric):
        return format_metric_value(metric, value)
    if metric in (SecondaryMetric.RMSE, SecondaryMetric.MAE):
        return format_with_unit(target, format_rounded_value(target, value))
    return f"{value:.2f}"


def _draw_table(cells: TableCells, bold_column: int | None, available_size: Size, theme: Theme) -> Scene:
    """Draw `cells` in equal columns across the whole width, with any `bold_column` in bold."""
    width, available_height = available_size
    column_width = width / len(cells[0])
    row_height = max(LINE_HEIGHT, min(_MAX_ROW_HEIGHT, (available_height - _HEADING_HEIGHT) / (len(cells) - 1)))
    value_width = max(fonts.measure_width(text, _LARGE_FONT_SIZE, bold=True) for row in cells[1:] for text in row[1:])
    fits_large_values = row_height >= _MIN_LARGE_ROW_HEIGHT and value_width < column_width - LINE_HEIGHT
    value_size = _LARGE_FONT_SIZE if fits_large_values else fonts.DEFAULT_SIZE
    lines: list[Shape] = []
    boxes: list[Shape] = []
    top = 0.0
    for row, texts in enumerate(cells):
        height = row_height if row else _HEADING_HEIGHT
        if row:
            lines.append(Line([(0, top), (width, top)], colour=theme.grid))
        for column, text in enumerate(texts):
            rect = Rect(column * column_width, top, column_width, height)
            size = value_size if row and column else fonts.DEFAULT_SIZE
            is_bold = row > 0 and column == bold_column
            is_emphasised = row > 0 and column in (0, bold_column)
            cell_text = Text(
                fonts.elide_text(text, column_width, size, bold=is_bold),
                x=rect.right if column else rect.x,
                y=rect.centre[1] - size * fonts.LINE_HEIGHT_RATIO / 2,
                colour=theme.foreground if is_emphasised else theme.muted_foreground,
                size=size,
                bold=is_bold,
                align=RIGHT if column else LEFT,
            )
            boxes.append(Box(rect, lines=(cell_text,)))
        top += height
    drawings = [
        Drawing(lines, width, top, description="The table's lines"),
        Drawing(boxes, width, top, description="The model's scores", column_count=len(cells[0])),
    ]
    return Scene(width, top, [PlacedDrawing(drawing) for drawing in drawings])
