"""Bar charts of attributes or classes."""

from collections.abc import Callable, Mapping, Sequence

from dtviewer.scene import fonts
from dtviewer.scene.shapes import RIGHT, Box, HitRegion, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import Size

_GUTTER = 10.0
_MAX_ROW_HEIGHT = 50.0
_MIN_BAR_LENGTH = 22.0
_MAX_NAME_WIDTH_FRACTION = 0.42
_MAX_MEASURED_NAME_LENGTH = 80
_HEADING_SPACING = 2
_BAR_HEIGHT_FRACTION = 0.64  # of the row height
_MAX_BAR_HEIGHT = 20.0
_BAR_RADIUS = 3.0
_VALUE_SPACING = 6  # between a bar and its value
_MIN_RATE_TINT = 0.45  # a bar at the overall value must still be visible
_RATE_TINT_RANGE = 0.45
_MIN_SCALE_VALUE = 1e-300  # avoids dividing by zero


def get_rate_colour(prediction_style: PredictionStyle, value: float, theme: Theme) -> str:
    """Return the colour of a bar for the rate or mean `value`, in the hue of a leaf that has it."""
    below_colour, above_colour = (theme.edge, theme.border) if theme.is_greyscale else prediction_style.endpoint_colours
    level = prediction_style.compute_level(value)
    colour = above_colour if level > 0 else below_colour
    tint_fraction = 1.0 if theme.is_greyscale else _MIN_RATE_TINT + _RATE_TINT_RANGE * abs(level)
    return blend_colours(theme.card_fill, colour, round(tint_fraction, 2))


def build_bar_table(
    names: Sequence[str],
    series: Mapping[str, Sequence[float]],
    available_size: Size,
    theme: Theme,
    format_value: Callable[[float], str],
    *,
    colours: Sequence[str] | None = None,
) -> Scene:
    """Draw a row for each of `names` and a column of bars for each of `series`.

    If the rows do not all fit, the largest are shown.
    """
    width, height = available_size
    name_width, value_width = _measure_text_columns(names, series, format_value, width)
    max_series_count = max(1, int((width - name_width) // (value_width + _MIN_BAR_LENGTH + _GUTTER)))
    series = dict(list(series.items())[:max_series_count])
    column_width = (width - name_width) / len(series)
    max_bar_length = column_width - _GUTTER - value_width - (_VALUE_SPACING + 1)
    headings = [fonts.wrap_text(title, column_width - _GUTTER, max_lines=2) for title in series]
    top = max(map(len, headings)) * LINE_HEIGHT + _HEADING_SPACING

    requested_rows = range(len(names))
    max_line_count = max(2, int((height - top) // LINE_HEIGHT))
    first_series = next(iter(series.values()))
    rows = _select_rows(requested_rows, first_series, max_line_count)
    omitted_count = len(requested_rows) - len(rows)
    line_count = len(rows) + 1 if omitted_count else len(rows)
    row_height = max(LINE_HEIGHT, min(_MAX_ROW_HEIGHT, (height - top) / line_count))
    bar_height = min(_MAX_BAR_HEIGHT, _BAR_HEIGHT_FRACTION * row_height)
    tops = [top + line_index * row_height + (row_height - LINE_HEIGHT) / 2 for line_index in range(line_count)]

    shapes: list[Shape] = []
    for index, values in enumerate(series.values()):
        left = name_width + index * column_width + _GUTTER
        max_value = max(max(values), _MIN_SCALE_VALUE)
        series_colour = theme.muted_foreground if index else theme.accent
        for line_index, line in enumerate(headings[index]):
            shapes.append(Text(line, x=left, y=line_index * LINE_HEIGHT, colour=theme.muted_foreground))
        for row, y in zip(rows, tops, strict=False):
            length = max(1.0, max_bar_length * max(0.0, values[row]) / max_value)
            colour = colours[row] if colours else series_colour
            if values[row] >= 0:
                bar_rect = Rect(left, y + LINE_HEIGHT / 2 - bar_height / 2, length, bar_height)
                shapes.append(Box(bar_rect, fill=colour, radius=min(_BAR_RADIUS, length / 2)))
            value_text = format_value(values[row])
            shapes.append(Text(value_text, x=left + length + _VALUE_SPACING, y=y, colour=theme.foreground))
    regions = []
    for row, y in zip(rows, tops, strict=False):
        name = fonts.elide_text(names[row], name_width)
        shapes.append(Text(name, x=name_width, y=y, colour=theme.foreground, align=RIGHT))
        regions.append(HitRegion(Rect(0, y, width, LINE_HEIGHT), tooltip=names[row], key=row))
    if omitted_count:
        shapes.append(
            Text(f"+{omitted_count:,} more", x=name_width + _GUTTER, y=tops[-1], colour=theme.muted_foreground)
        )
    return Scene.from_shapes(shapes, width, top + line_count * row_height, regions)


def _measure_text_columns(
    names: Sequence[str],
    series: Mapping[str, Sequence[float]],
    format_value: Callable[[float], str],
    table_width: float,
) -> tuple[float, float]:
    """Return the width of the column of `names`, and that of the widest value."""
    name_width = max(fonts.measure_width(name[:_MAX_MEASURED_NAME_LENGTH], bold=True) for name in names) + 1
    extreme_values = [value for values in series.values() for value in (min(values), max(values))]
    value_texts = [format_value(value) for value in extreme_values]
    value_width = max(fonts.measure_width(text, bold=True) for text in value_texts)
    return min(_MAX_NAME_WIDTH_FRACTION * table_width, name_width), value_width


def _select_rows(rows: range, values: Sequence[float], max_line_count: int) -> list[int]:
    """Return `rows` if they fit in `max_line_count` lines, or else those with the largest `values`, less one line."""
    if len(rows) <= max_line_count:
        return list(rows)
    return sorted(rows, key=lambda row: -values[row])[: max_line_count - 1]
