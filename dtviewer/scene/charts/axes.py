"""Axes for the few kinds of plot that the app draws."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.data.source_table import ColumnType
from dtviewer.formatting import format_rounded_number
from dtviewer.scene import fonts
from dtviewer.scene.charts.line_labels import LineLabel, build_line_key, position_line_labels, stack_end_labels
from dtviewer.scene.matplotlib_settings import isolate_settings
from dtviewer.scene.shapes import (
    CENTRE,
    LEFT,
    RIGHT,
    Line,
    Markers,
    PlacedScene,
    Rect,
    Scene,
    Shape,
    Text,
    combine_scenes,
)
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size

_MIN_LEFT_MARGIN = 36.0
_RIGHT_MARGIN = 12.0
_TOP_MARGIN = 1.5 * LINE_HEIGHT
_MIN_AREA_SIDE = 10.0
_TICK_LENGTH = 3
_MAX_DURATION_TICKS = 6
_DURATION_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_MIN_X_TICK_SPACING = 55
_MIN_Y_TICK_SPACING = 30
_MIN_X_LABEL_SPACING = 10
_Y_LABEL_SPACING = 5  # from the plot area
_MAX_FIRST_LABEL_SHIFT = 6
_LEGEND_SPACING = 2
_REFERENCE_LINE_WIDTH = 1.2
_VERTICAL_LINE_WIDTH = 1.6
_MIN_DECIMATED_POINTS = 2_000
_ISO_DATE_LENGTH = 10
_RING_OUTER_RADIUS = 5.8
_RING_INNER_RADIUS = 3.6


@dataclass(frozen=True)
class Axis:
    """The title, range and tick format of one axis."""

    title: str
    low: float
    high: float
    format_tick: Callable[[float], str] = lambda value: format_rounded_number(value, 9)
    is_integer: bool = False
    is_logarithmic: bool = False
    fixed_ticks: tuple[float, ...] = ()  # if empty, the ticks are chosen automatically

    def normalize_values(self, values: ArrayLike) -> Floats:
        """Map `values` linearly or logarithmically so that `low` is 0 and `high` is 1."""
        low = self.low
        high = self.high
        values = np.asarray(values, float)
        if self.is_logarithmic:
            low = math.log(low)
            high = math.log(high)
            values = np.log(values)
        return np.asarray((values - low) / (high - low)) if high > low else np.full(values.shape, 0.5)

    @isolate_settings()
    def compute_ticks(self, max_count: int) -> list[float]:
        """Return the tick values within the range, aiming at `max_count` intervals."""
        if self.fixed_ticks:
            ticks = list(self.fixed_ticks[:: math.ceil(len(self.fixed_ticks) / max(1, 2 * max_count))])
        elif self.is_logarithmic:
            ticks = [float(first * 10**power) for power in range(10) for first in (1, 3)]
        else:
            locator = MaxNLocator(max(1, max_count), steps=[1, 2, 5, 10], integer=self.is_integer)
            ticks = [self.low]
            if self.high > self.low:
                ticks = np.asarray(locator.tick_values(self.low, self.high)).tolist()
        return [tick for tick in ticks if self.low <= tick <= self.high]


class Plot:
    """Collects the shapes of a plot. The y axis title is above the plot, so that no text is rotated."""

    def __init__(
        self,
        rect: Rect,
        x_axis: Axis,
        y_axis: Axis,
        theme: Theme,
        *,
        show_x_labels: bool = True,
        left_margin: float = 0.0,
    ) -> None:
        self.x_axis = x_axis
        self.y_axis = y_axis
        self.theme = theme
        bottom_margin = 2 * LINE_HEIGHT + _TICK_LENGTH if show_x_labels else LINE_HEIGHT / 2
        height = max(_MIN_AREA_SIDE, rect.height - _TOP_MARGIN - bottom_margin)
        y_ticks = y_axis.compute_ticks(int(height // _MIN_Y_TICK_SPACING))
        if not left_margin:
            tick_labels = [y_axis.format_tick(tick) for tick in [*y_ticks, y_axis.low]]
            label_width = max(fonts.measure_width(label) for label in tick_labels)
            left_margin = max(_MIN_LEFT_MARGIN, label_width + (_Y_LABEL_SPACING + 1))
        width = max(_MIN_AREA_SIDE, rect.width - left_margin - _RIGHT_MARGIN)
        self.area = Rect(rect.x + left_margin, rect.y + _TOP_MARGIN, width, height)
        self.shapes: list[Shape] = []
        self._line_labels: list[LineLabel] = []
        self._add_y_axis(rect, y_ticks)
        if show_x_labels:
            self._add_x_labels(rect)

    def to_scene_x(self, values: ArrayLike) -> Floats:
        """Convert data `values` to scene x coordinates."""
        return self.area.x + self.x_axis.normalize_values(values) * self.area.width

    def to_scene_y(self, values: ArrayLike) -> Floats:
        """Convert data `values` to scene y coordinates, clipped to the plot area."""
        return np.asarray(self.area.bottom - self.y_axis.normalize_values(values).clip(0, 1) * self.area.height)

    def add_line(
        self, x_values: ArrayLike, y_values: ArrayLike, colour: str, width: float = 2.0, *, dashed: bool = False
    ) -> None:
        """Add a polyline through the finite points, or a marker if there are fewer than two."""
        points = np.column_stack([self.to_scene_x(x_values), self.to_scene_y(y_values)])
        points = _decimate_line(points[np.isfinite(points).all(axis=1)])
        if len(points) > 1:
            self.shapes.append(Line(points, colour=colour, width=width, dashed=dashed))
        else:
            self.shapes.append(Markers(points, colour=colour, radius=width))

    def add_reference_line(self, x_values: ArrayLike, y_values: ArrayLike, colour: str) -> None:
        """Add a thin dashed line, such as a baseline."""
        self.add_line(x_values, y_values, colour, _REFERENCE_LINE_WIDTH, dashed=True)

    def add_horizontal_line(self, value: float, colour: str) -> None:
        """Add a reference line across the plot at y = `value`."""
        self.add_reference_line([self.x_axis.low, self.x_axis.high], [value, value], colour)

    def label_last_line(self, text: str, colour: str, anchor_fraction: float = 1.0) -> None:
        """Name the line that was just added, for the labels. See `LineLabel` for the parameters."""
        shape = self.shapes[-1]
        if isinstance(shape, Line):
            self._line_labels.append(LineLabel(text, shape, colour, anchor_fraction))

    def add_line_labels(self) -> None:
        """Add the name of each named line beside it. The line on top, which was added last, chooses first."""
        self.shapes += position_line_labels(self._line_labels[::-1], self.shapes, self.area)

    def add_line_key(self) -> None:
        """Add a key to the named lines in the lower right corner, for lines that run too close to be labelled."""
        self.shapes += build_line_key(self._line_labels, self.area)

    def add_end_labels(self) -> None:
        """Add the name of each named line at its right end. The caller leaves space for them beside the plot."""
        self.shapes += stack_end_labels(self._line_labels, self.area)

    def add_vertical_line(self, value: float, colour: str) -> None:
        """Add a solid line across the plot at x = `value`."""
        self.add_line([value, value], [self.y_axis.low, self.y_axis.high], colour, _VERTICAL_LINE_WIDTH)

    def add_markers(self, x_values: ArrayLike, y_values: ArrayLike, colour: str, radius: float = 3.0) -> None:
        """Add a marker at each point. Markers that would coincide are drawn once."""
        points = np.column_stack([self.to_scene_x(x_values), self.to_scene_y(y_values)])
        _, unique_indices = np.unique((points / radius).astype(np.int64) @ np.array([1 << 20, 1]), return_index=True)
        self.shapes.append(Markers(points[unique_indices], colour=colour, radius=radius))

    def _add_y_axis(self, rect: Rect, ticks: Sequence[float]) -> None:
        """Add the title of the y axis, a label and a grid line for each of `ticks`, and the baseline."""
        area = self.area
        colour = self.theme.muted_foreground
        self.shapes.append(Text(fonts.elide_text(self.y_axis.title, rect.width), x=rect.x, y=rect.y, colour=colour))
        label_right = area.x - _Y_LABEL_SPACING
        for tick, y in zip(ticks, self.to_scene_y(ticks).tolist(), strict=True):
            label = self.y_axis.format_tick(tick)
            self.shapes.append(Line([(area.x, y), (area.right, y)], colour=self.theme.grid))
            self.shapes.append(Text(label, x=label_right, y=y - LINE_HEIGHT / 2, colour=colour, align=RIGHT))
        self.shapes.append(Line([(area.x, area.bottom), (area.right, area.bottom)], colour=self.theme.border))

    def _add_x_labels(self, rect: Rect) -> None:
        """Add the title of the x axis, and the tick labels that fit in `rect` without overlapping."""
        area = self.area
        x_axis = self.x_axis
        tick_bottom = area.bottom + _TICK_LENGTH
        min_label_x = area.x - _Y_LABEL_SPACING
        ticks: Sequence[float] = x_axis.compute_ticks(int(area.width // _MIN_X_TICK_SPACING))
        for tick, x in zip(ticks, self.to_scene_x(ticks).tolist(), strict=True):
            label = Text(x_axis.format_tick(tick), x=x, y=tick_bottom, colour=self.theme.muted_foreground, align=CENTRE)
            if rect.right < label.rect.right <= rect.right + _RIGHT_MARGIN:  # the last one, at the very end
                label = label._replace(x=x - (label.rect.right - rect.right))
            if tick == x_axis.low and 0 < min_label_x - label.rect.x <= _MAX_FIRST_LABEL_SHIFT:
                label = label._replace(x=min_label_x, align=LEFT)
            if min_label_x <= label.rect.x and label.rect.right <= rect.right + 1e-6:
                self.shapes += [label, Line([(x, area.bottom), (x, tick_bottom)], colour=self.theme.border)]
                min_label_x = label.rect.right + _MIN_X_LABEL_SPACING
        title = fonts.elide_text(x_axis.title, area.width)
        self.shapes.append(
            Text(title, x=area.centre[0], y=tick_bottom + LINE_HEIGHT, colour=self.theme.muted_foreground, align=CENTRE)
        )


def build_ring(x: float, y: float, colour: str, theme: Theme) -> list[Shape]:
    """Return a hollow marker at the scene point (`x`, `y`)."""
    return [
        Markers([(x, y)], colour=colour, radius=_RING_OUTER_RADIUS),
        Markers([(x, y)], colour=theme.card_fill, radius=_RING_INNER_RADIUS),
    ]


def format_tick_label(column: Column, value: float) -> str:
    """Format `value` as a date, a duration or a number, according to the type of `column`."""
    if column.column_type is ColumnType.DATE:
        return column.format_value(value)[:_ISO_DATE_LENGTH]
    if column.is_duration and not column.transform:
        return column.format_value(value)
    return format_rounded_number(value, 9).replace(",", "")


def compute_duration_ticks(column: Column, low: float, high: float) -> tuple[float, ...]:
    """Return ticks at round times from `low` to `high` seconds, or none if ordinary ticks suit `column`."""
    if not column.is_duration or column.transform or not high - low >= _MAX_DURATION_TICKS:
        return ()
    min_step = (high - low) / _MAX_DURATION_TICKS
    day = _DURATION_STEPS[-1]
    step = next((step for step in _DURATION_STEPS if step >= min_step), math.ceil(min_step / day) * day)
    return tuple(map(float, range(math.ceil(low / step) * step, math.floor(high) + 1, step)))


def get_plot_rect(available_size: Size, legend_scene: Scene) -> Rect:
    """Return the part of `available_size` that is left for a plot above `legend_scene`."""
    width, height = available_size
    return Rect(0, 0, width, height - legend_scene.height - _LEGEND_SPACING)


def attach_legend(plot_scene: Scene, legend_scene: Scene) -> Scene:
    """Return `plot_scene` with `legend_scene` centred at its bottom, without the legend's hit regions."""
    static_legend = Scene(legend_scene.width, legend_scene.height, legend_scene.items)
    legend_left = (plot_scene.width - legend_scene.width) / 2
    placed_legend = PlacedScene(static_legend, x=legend_left, y=plot_scene.height - legend_scene.height)
    return combine_scenes([PlacedScene(plot_scene), placed_legend], plot_scene.width, plot_scene.height)


def _decimate_line(points: Floats) -> Floats:
    """Reduce a long line to its highest and lowest point in each unit of width."""
    if len(points) < _MIN_DECIMATED_POINTS:
        return points
    starts = np.flatnonzero(np.diff(points[:, 0].astype(int), prepend=-1))
    extremes = [extreme.reduceat(points[:, 1], starts) for extreme in (np.minimum, np.maximum)]
    return np.column_stack([np.repeat(points[starts, 0], 2), np.column_stack(extremes).ravel()])
