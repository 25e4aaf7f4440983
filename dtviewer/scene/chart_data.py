"""The data of bar and line charts. A scene is drawn from it, and a deck writes it as an editable chart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dtviewer.data.encoding.column import Floats
from dtviewer.scene.theme import Theme


class BarSeries(NamedTuple):
    """One series of a bar chart. `values`, `labels` and `colours` have an element for each category."""

    name: str
    values: Sequence[float]  # NaN has no bar
    labels: Sequence[str]  # the values as text; "" has no label
    colours: Sequence[str]


class BarChartData(NamedTuple):
    """A chart of horizontal bars, with the first category at the top."""

    categories: Sequence[str]
    series: Sequence[BarSeries]
    is_stacked: bool = False
    max_value: float | None = None  # the end of the value axis; None fits the axis to the values
    forces_legend: bool = False  # even for one series, so that its rows line up with those of a chart beside it

    def select_categories(self, rows: slice) -> "BarChartData":
        """Return the chart of only the categories at `rows`."""
        series = [
            BarSeries(name, values[rows], labels[rows], colours[rows]) for name, values, labels, colours in self.series
        ]
        return self._replace(categories=self.categories[rows], series=series)


class LineSeries(NamedTuple):
    """One line of a line chart."""

    name: str
    points: Floats  # in data units, shape (point_count, 2)
    colour: str
    width: float
    dashed: bool


class ValueAxis(NamedTuple):
    """A linear axis, whose first tick is at `low`."""

    title: str
    low: float
    high: float
    tick_labels: Mapping[float, str]  # by value, ascending


class LineChartData(NamedTuple):
    """A chart of lines on two numeric axes."""

    x_axis: ValueAxis
    y_axis: ValueAxis
    series: Sequence[LineSeries]


class NativeChart(NamedTuple):
    """The data that a drawing shows, with the geometry that makes an editable chart look the same."""

    data: BarChartData | LineChartData
    plot_area: tuple[float, float, float, float]  # x, y, width and height, in the drawing's coordinates
    theme: Theme
    bar_fraction: float = 1.0  # of a category's height, which its bars fill
