"""What the plots of partial dependence share: the individual rows to draw, and the axis of the predictions."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_rounded_number
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis, compute_round_ticks
from dtviewer.scene.shapes import Text
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.text.labels.plain_language import format_rounded_value

MEAN_DOT_RADIUS = 4.5
SELECTED_DOT_RADIUS = 3.5
INDIVIDUAL_DOT_RADIUS = 1.7
TICK_LABEL_OFFSET = 3  # below the plot area, as in a `Plot`
_TICK_DIGITS = 6
_MAX_TICK_INTEGER_DIGITS = 6
_FLAT_PROBABILITY_MARGIN = 0.05
_FLAT_NUMBER_MARGIN_FRACTION = 0.1
_FLAT_TOLERANCE = 1e-9  # relative to the predictions' magnitude
_INDIVIDUAL_OPACITY = "66"  # in hexadecimal; curves that coincide add up to a darker line
_BAR_BACKGROUND_FRACTION = 0.25


class RowCurve(NamedTuple):
    """The individual curve of the table's `row`."""

    row: int
    predictions: Floats  # shape (grid_size,)

    @property
    def label(self) -> str:
        """The row's name, with its number as the table shows it."""
        return f"Row {self.row + 1:,}"


def create_prediction_axis(model: FittedModel, title: str, predictions: Sequence[Floats]) -> Axis:
    """Return an axis between round values that covers all of `predictions`."""
    low = min(float(values.min()) for values in predictions)
    high = max(float(values.max()) for values in predictions)
    if high - low <= _FLAT_TOLERANCE * max(abs(low), abs(high)):
        margin = _FLAT_PROBABILITY_MARGIN
        if model.is_regression:
            margin = _FLAT_NUMBER_MARGIN_FRACTION * abs(high) or 1.0
        low -= margin
        high += margin
    ticks = compute_round_ticks(low, high)
    if model.is_regression:
        return Axis(title, ticks[0], ticks[-1], partial(_format_number_tick, model))
    return Axis(title, max(0.0, ticks[0]), min(1.0, ticks[-1]), _format_probability_tick)


def draw_column_heading(name: str, max_width: float, theme: Theme) -> Text:
    """Return the column's `name` for the top left corner of a plot."""
    return Text(fonts.elide_text(name, max_width, bold=True), 0, 0, theme.foreground, bold=True)


def get_individual_colour(theme: Theme) -> str:
    """Return the translucent grey of the individual rows."""
    return theme.border + _INDIVIDUAL_OPACITY


def get_distribution_colour(theme: Theme) -> str:
    """Return the grey of the bars that show where the rows lie."""
    return blend_colours(theme.edge, theme.card_fill, _BAR_BACKGROUND_FRACTION)


def _format_number_tick(model: FittedModel, value: float) -> str:
    if model.target.is_duration:
        return format_rounded_value(model.target, value)
    return format_rounded_number(value, _TICK_DIGITS, _MAX_TICK_INTEGER_DIGITS)


def _format_probability_tick(value: float) -> str:
    return f"{format_rounded_number(float(np.round(100 * value, _TICK_DIGITS)), _TICK_DIGITS)}%"
