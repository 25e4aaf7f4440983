"""Horizontal bar charts, drawn from a `BarChartData`."""

import math
from dataclasses import replace

import numpy as np

from dtviewer.scene import fonts
from dtviewer.scene.chart_data import BarChartData, BarSeries, NativeChart
from dtviewer.scene.legend import build_legend
from dtviewer.scene.shapes import (
    CENTRE,
    RIGHT,
    Box,
    Drawing,
    HitRegion,
    PlacedDrawing,
    Rect,
    Scene,
    Shape,
    Text,
    build_paragraph,
    stack_scenes,
)
from dtviewer.scene.theme import Theme, get_contrasting_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

MIN_ROW_HEIGHT = LINE_HEIGHT + 2
_GUTTER = 8.0
_HEADER_SPACING = 2.0
_MAX_HEADING_LINES = 2
_MAX_NAME_LINES = 2
_MAX_NAME_WIDTH_FRACTION = 0.45
_NAME_WIDTH_FACTOR = 1.1  # a presentation program wraps a category's name that only just fits
_MAX_MEASURED_NAME_LENGTH = 120
_MAX_ROW_HEIGHT = 96.0
_COMPACT_ROW_HEIGHT = 36.0
_MAX_BAR_THICKNESS = 46.0
_BAR_FRACTION = 0.64
_GROUPED_BAR_FRACTION = 0.8
_VALUE_SPACING = 5.0
_AXIS_HEADROOM_FACTOR = 1.1  # about what a presentation program's automatic axis adds
_MIN_BAR_LENGTH = 1.0


def draw_bar_chart(
    data: BarChartData, heading: str, available_size: Size, theme: Theme, *, is_compact: bool = False
) -> Scene:
    """Draw `data` under `heading`. If the categories do not all fit, the last row counts those that are omitted.

    Few categories have thick bars that fill a slide, unless `is_compact`.
    """
    width, height = available_size
    header = _build_header(data, heading, width, theme)
    bars_height = height - header.height - _HEADER_SPACING
    if is_compact:
        bars_height = min(bars_height, _COMPACT_ROW_HEIGHT * _count_bars_per_row(data) * len(data.categories))
    max_row_count = _compute_max_row_count(data, bars_height)
    if len(data.categories) <= max_row_count:
        return stack_scenes([header, _draw_bars(data, (width, bars_height), theme)], _HEADER_SPACING)
    bars_height -= LINE_HEIGHT + _HEADER_SPACING
    row_count = _compute_max_row_count(data, bars_height)
    bars = _draw_bars(data.select_categories(slice(row_count)), (width, bars_height), theme)
    footer = build_paragraph(f"+{len(data.categories) - row_count:,} more", width, theme.muted_foreground)
    return stack_scenes([header, bars, footer], _HEADER_SPACING)


def draw_bar_chart_pages(data: BarChartData, heading: str, available_size: Size, theme: Theme) -> list[Scene]:
    """Draw `data` on as many pages as it needs, with the categories divided evenly and one scale for all."""
    width, height = available_size
    bars_height = height - _build_header(data, heading, width, theme).height - _HEADER_SPACING
    category_count = len(data.categories)
    page_count = math.ceil(category_count / _compute_max_row_count(data, bars_height))
    if page_count > 1:
        data = data._replace(max_value=_compute_value_range(data)[1])
    pages = []
    for indices in np.array_split(np.arange(category_count), page_count):
        page_data = data.select_categories(slice(indices[0], indices[-1] + 1))
        pages.append(draw_bar_chart(page_data, heading, available_size, theme))
    return pages


def compute_bar_chart_height(data: BarChartData, heading: str, width: float, theme: Theme) -> float:
    """Return a height that is just enough for `draw_bar_chart` to show every category of `data`."""
    bars_height = len(data.categories) * _compute_min_row_height(data)
    return math.floor(_build_header(data, heading, width, theme).height + _HEADER_SPACING + bars_height) + 1


def _count_bars_per_row(data: BarChartData) -> int:
    return 1 if data.is_stacked else len(data.series)


def _compute_min_row_height(data: BarChartData) -> float:
    """Return the least height of a category at which no value labels overlap."""
    bar_count = _count_bars_per_row(data)
    return MIN_ROW_HEIGHT if bar_count == 1 else bar_count * LINE_HEIGHT / _GROUPED_BAR_FRACTION


def _compute_max_row_count(data: BarChartData, height: float) -> int:
    return max(1, int(height // _compute_min_row_height(data)))


def _build_header(data: BarChartData, heading: str, width: float, theme: Theme) -> Scene:
    """Return `heading`, above a legend if there are several series."""
    paragraph = build_paragraph(heading, width, theme.muted_foreground, max_lines=_MAX_HEADING_LINES)
    if len(data.series) == 1 and not data.forces_legend:
        return paragraph
    legend = build_legend([(series.name, series.colours[0]) for series in data.series], width, theme)
    return stack_scenes([paragraph, replace(legend, hit_regions=())], 0.0)


def _compute_value_range(data: BarChartData) -> tuple[float, float]:
    """Return the ends of the value axis, which includes 0."""
    values = np.nan_to_num([series.values for series in data.series])
    low = _AXIS_HEADROOM_FACTOR * min(0.0, float(values.min()))
    high = data.max_value or _AXIS_HEADROOM_FACTOR * max(0.0, float(values.max()))
    return (low, high) if high > low else (0.0, 1.0)


def _compute_plot_area(data: BarChartData, available_size: Size) -> Rect:
    """Return the area of the bars, which leaves space for the names and for the value labels."""
    width, height = available_size
    row_count = len(data.categories)
    max_row_height = _MAX_ROW_HEIGHT * math.sqrt(_count_bars_per_row(data))
    row_height = max(_compute_min_row_height(data), min(max_row_height, height / row_count))
    name_width = max(fonts.measure_width(name[:_MAX_MEASURED_NAME_LENGTH]) for name in data.categories)
    left = min(_MAX_NAME_WIDTH_FRACTION * width, _NAME_WIDTH_FACTOR * (name_width + 1)) + _GUTTER
    label_width = 0.0
    if not data.is_stacked:
        label_width = max(fonts.measure_width(label) for series in data.series for label in series.labels)
    return Rect(left, 0.0, max(_MIN_BAR_LENGTH, width - left - label_width - _VALUE_SPACING), row_count * row_height)


def _draw_bars(data: BarChartData, available_size: Size, theme: Theme) -> Scene:
    """Draw every category of `data` as one drawing. A hit region's key is the index of its category."""
    width = available_size[0]
    area = _compute_plot_area(data, available_size)
    row_height = area.height / len(data.categories)
    name_width = (area.x - _GUTTER) / _NAME_WIDTH_FACTOR
    max_name_lines = min(_MAX_NAME_LINES, int(row_height // LINE_HEIGHT))
    shapes: list[Shape] = []
    regions = []
    visible_names = []
    for row, name in enumerate(data.categories):
        lines = fonts.wrap_text(name, name_width, max_lines=max_name_lines)
        visible_names.append(" ".join(lines) if "…" in lines[-1] else name)
        top = (row + 0.5) * row_height - len(lines) * LINE_HEIGHT / 2
        for index, line in enumerate(lines):
            shapes.append(
                Text(line, x=area.x - _GUTTER, y=top + index * LINE_HEIGHT, colour=theme.foreground, align=RIGHT)
            )
        regions.append(HitRegion(Rect(0, row * row_height, width, row_height), tooltip=name, key=row))

    bar_count = _count_bars_per_row(data)
    bar_fraction = _BAR_FRACTION if bar_count == 1 else _GROUPED_BAR_FRACTION
    bar_fraction = min(bar_fraction, bar_count * _MAX_BAR_THICKNESS / row_height)
    if data.is_stacked:
        data = _remove_wide_labels(data, area.width)
    shapes += _build_bar_shapes(data, area, bar_fraction, theme)
    chart = NativeChart(data._replace(categories=visible_names), area, theme, bar_fraction)
    description = f"A bar chart of {', '.join(series.name for series in data.series)}"
    drawing = Drawing(shapes, width, area.height, description=description, chart=chart)
    return Scene(width, area.height, [PlacedDrawing(drawing)], hit_regions=regions)


def _remove_wide_labels(data: BarChartData, plot_width: float) -> BarChartData:
    """Return the stacked `data` without the labels that do not fit inside their bars."""
    scale = plot_width / _compute_value_range(data)[1]

    def remove_labels(series: BarSeries) -> BarSeries:
        pairs = zip(series.values, series.labels, strict=True)
        labels = [
            label if fonts.measure_width(label) + _VALUE_SPACING <= scale * value else "" for value, label in pairs
        ]
        return series._replace(labels=labels)

    return data._replace(series=[remove_labels(series) for series in data.series])


def _build_bar_shapes(data: BarChartData, area: Rect, bar_fraction: float, theme: Theme) -> list[Shape]:
    """Return the bars of `data` in `area`, each with its value label."""
    value_range = _compute_value_range(data)
    row_height = area.height / len(data.categories)
    thickness = bar_fraction * row_height / _count_bars_per_row(data)
    shapes: list[Shape] = []
    for row in range(len(data.categories)):
        top = (row + (1 - bar_fraction) / 2) * row_height
        start_value = 0.0
        for series in data.series:
            value = series.values[row]
            label_top = top + (thickness - LINE_HEIGHT) / 2
            if not math.isnan(value):
                colour = series.colours[row]
                end_values = sorted([start_value, start_value + value])
                left, right = np.interp(end_values, value_range, (area.x, area.right)).tolist()
                if data.is_stacked:
                    start_value += value
                    label_colour = get_contrasting_colour(colour)
                    label = Text(series.labels[row], (left + right) / 2, label_top, label_colour, align=CENTRE)
                else:
                    right = max(right, left + _MIN_BAR_LENGTH)
                    label = Text(series.labels[row], right + _VALUE_SPACING, label_top, theme.foreground)
                shapes.append(Box(Rect(left, top, right - left, thickness), fill=colour))
                if label.text:
                    shapes.append(label)
            if not data.is_stacked:
                top += thickness
    return shapes
