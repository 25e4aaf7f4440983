"""The plot of partial dependence on categories: a line of dots for each, beside a bar for its rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.formatting import format_percent
from dtviewer.model.explanation.partial_dependence import PartialDependence
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis
from dtviewer.scene.charts.dependence_marks import (
    INDIVIDUAL_DOT_RADIUS,
    MEAN_DOT_RADIUS,
    SELECTED_DOT_RADIUS,
    TICK_LABEL_OFFSET,
    RowCurve,
    draw_column_heading,
    get_distribution_colour,
    get_individual_colour,
)
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, HitRegion, Line, Markers, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.dependence_text import format_grid_value, format_prediction

_HEADER_HEIGHT = 1.25 * LINE_HEIGHT
_TICK_LABEL_HEIGHT = LINE_HEIGHT + TICK_LABEL_OFFSET
_MAX_BAND_HEIGHT = 4 * LINE_HEIGHT
_MAX_LABEL_WIDTH_FRACTION = 0.36
_COLUMN_SPACING = 12.0
_BAR_COLUMN_WIDTH = 34.0
_BAR_HEIGHT = 8.0
_MIN_BAR_WIDTH = 1.5
_JITTER_FRACTION = 0.55  # of a band's height
_MIN_TICK_SPACING = 55
_MIN_TICK_LABEL_SPACING = 8.0
_HIT_RADIUS = 4.0


def draw_category_dots(
    dependence: PartialDependence,
    prediction_axis: Axis,
    available_size: Size,
    theme: Theme,
    *,
    row_curves: Sequence[RowCurve] = (),
    selected_curve: RowCurve | None = None,
) -> Scene:
    """Return a band for each category that fits, with its mean over the dots of `row_curves`.

    A dot's hit region is keyed by its row. If `prediction_axis` has no title, the plot is one of several, whose
    axes all have the same length.
    """
    width, height = available_size
    is_panel = not prediction_axis.title
    footer_height = _TICK_LABEL_HEIGHT if is_panel else _TICK_LABEL_HEIGHT + LINE_HEIGHT
    available_height = max(LINE_HEIGHT, height - _HEADER_HEIGHT - footer_height)
    fractions = _list_row_fractions(dependence)
    indices = _select_categories(dependence, fractions, int(available_height // LINE_HEIGHT))
    band_height = min(_MAX_BAND_HEIGHT, available_height / len(indices))
    max_label_width = _MAX_LABEL_WIDTH_FRACTION * width
    labels = [fonts.elide_text(format_grid_value(dependence, index), max_label_width) for index in indices]
    mean_texts = [format_prediction(dependence.input_column.model, mean) for mean in dependence.means[indices].tolist()]
    label_right = max_label_width if is_panel else max(map(fonts.measure_width, labels))
    bar_left = width - _BAR_COLUMN_WIDTH
    mean_right = bar_left - _COLUMN_SPACING
    mean_width = max(fonts.measure_width(text, bold=True) for text in [*mean_texts, "mean"])
    area_left = label_right + _COLUMN_SPACING
    area_width = max(_COLUMN_SPACING, mean_right - mean_width - _COLUMN_SPACING - area_left)
    area = Rect(area_left, _HEADER_HEIGHT, area_width, band_height * len(indices))
    centre_ys = area.y + band_height * (np.arange(len(indices)) + 0.5)

    def locate_dots(predictions: Floats, y_offset: float = 0.0) -> Floats:
        xs = area.x + area.width * prediction_axis.normalize_values(predictions[indices])
        return np.column_stack([xs, centre_ys + y_offset])

    muted_colour = theme.muted_foreground
    shapes = _draw_axis(prediction_axis, area, width, theme)
    shapes.append(draw_column_heading(_format_heading(dependence, len(indices)), area.right, theme))
    if not is_panel:
        title = fonts.elide_text(prediction_axis.title, width)
        title_left = np.clip(area.centre[0] - fonts.measure_width(title) / 2, 0, width - fonts.measure_width(title))
        shapes.append(Text(title, float(title_left), area.bottom + _TICK_LABEL_HEIGHT, muted_colour))
    shapes.append(Text("mean", mean_right, 0, muted_colour, align=RIGHT))
    shapes.append(Text("rows", bar_left, 0, muted_colour))
    regions = []
    for index, label, mean_text, y in zip(indices.tolist(), labels, mean_texts, centre_ys.tolist(), strict=True):
        text_top = y - LINE_HEIGHT / 2
        shapes.append(Text(label, label_right, text_top, theme.foreground, align=RIGHT))
        shapes.append(Text(mean_text, mean_right, text_top, theme.foreground, bold=True, align=RIGHT))
        bar_width = max(_MIN_BAR_WIDTH, _BAR_COLUMN_WIDTH * float(fractions[index] / fractions.max()))
        shapes.append(Box(Rect(bar_left, y - _BAR_HEIGHT / 2, bar_width, _BAR_HEIGHT), get_distribution_colour(theme)))
        tooltip = f"{format_grid_value(dependence, index)}: {format_percent(float(fractions[index]))} of the rows"
        regions.append(HitRegion(Rect(bar_left, text_top, _BAR_COLUMN_WIDTH, LINE_HEIGHT), tooltip))

    y_offsets = band_height * _JITTER_FRACTION * np.linspace(-0.5, 0.5, len(row_curves))
    for curve, y_offset in zip(row_curves, y_offsets.tolist(), strict=True):
        dots = locate_dots(curve.predictions, y_offset)
        shapes.append(Markers(dots, get_individual_colour(theme), INDIVIDUAL_DOT_RADIUS))
        regions += [
            HitRegion(Rect(x, y, 0, 0).with_margin(_HIT_RADIUS), curve.label, curve.row) for x, y in dots.tolist()
        ]
    shapes.append(Markers(locate_dots(dependence.means), theme.accent, MEAN_DOT_RADIUS))
    if selected_curve:
        dots = locate_dots(selected_curve.predictions)
        shapes.append(Line(dots, theme.foreground))
        shapes.append(Markers(dots, theme.foreground, INDIVIDUAL_DOT_RADIUS))
        own_value = dependence.input_column.values[selected_curve.row]
        is_own_value = np.isclose(dependence.grid[indices], own_value, rtol=0, equal_nan=True)
        if is_own_value.any():
            shapes.append(Markers(dots[is_own_value], theme.foreground, SELECTED_DOT_RADIUS))
    return Scene.from_shapes(shapes, width, area.bottom + footer_height, regions)


def _list_row_fractions(dependence: PartialDependence) -> Floats:
    """Return the fraction of the rows that have each value of the grid."""
    distribution = dependence.distribution
    return np.append(distribution.fractions, distribution.missing_fraction)[: len(dependence.grid)]


def _select_categories(dependence: PartialDependence, fractions: Floats, max_count: int) -> Ints:
    """Return the grid indices of up to `max_count` of the most frequent values, from top to bottom.

    Ordered values keep their order, and others descend by their mean prediction. The missing value is last.
    """
    indices = np.sort(np.argsort(-fractions, kind="stable")[:max_count])
    input_column = dependence.input_column
    if input_column.column.is_ordered or not input_column.column.is_categorical:
        return indices
    sort_keys = np.where(indices < dependence.present_count, -dependence.means[indices], np.inf)
    return indices[np.argsort(sort_keys, kind="stable")]


def _format_heading(dependence: PartialDependence, drawn_count: int) -> str:
    """Return the column's name, with how many of its values are drawn if that is not all."""
    name = dependence.input_column.column.display_name
    value_count = len(dependence.grid) + dependence.omitted_value_count
    if drawn_count == value_count:
        return name
    return f"{name}: {drawn_count} most frequent of {value_count:,}"


def _draw_axis(axis: Axis, area: Rect, width: float, theme: Theme) -> list[Shape]:
    """Return a vertical grid line for each tick of `axis`, with the labels that fit under `area`."""
    ticks = axis.compute_ticks(int(area.width // _MIN_TICK_SPACING))
    if len(ticks) <= 1:
        ticks = replace(axis, fixed_ticks=(axis.low, axis.high)).compute_ticks(1)
    shapes: list[Shape] = []
    min_label_left = 0.0
    for tick, x in zip(ticks, (area.x + area.width * axis.normalize_values(ticks)).tolist(), strict=True):
        shapes.append(Line([(x, area.y), (x, area.bottom)], theme.grid))
        label = Text(axis.format_tick(tick), x, area.bottom + TICK_LABEL_OFFSET, theme.muted_foreground, align=CENTRE)
        if min_label_left <= label.rect.x and label.rect.right <= width:
            shapes.append(label)
            min_label_left = label.rect.right + _MIN_TICK_LABEL_SPACING
    return shapes
