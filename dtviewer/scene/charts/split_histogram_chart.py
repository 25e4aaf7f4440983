"""The split editor's histogram: the rows and the rate or mean of each bin, under those of each branch."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_count, format_weight
from dtviewer.model.inspection.distribution import BinType, DistributionBin
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_histogram import Histogram, list_category_bins
from dtviewer.scene import fonts
from dtviewer.scene.charts.bar_charts import get_rate_colour
from dtviewer.scene.charts.distribution_chart import TargetSummary
from dtviewer.scene.charts.distribution_labels import format_bin_label, format_column_value
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, HitRegion, Line, Markers, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours, get_contrasting_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.weight_text import get_count_noun

_SMALL_SIZE = 12.5
_SMALL_LINE_HEIGHT = _SMALL_SIZE * fonts.LINE_HEIGHT_RATIO
_PADDING = 6.0
_AXIS_WIDTH = 52.0
_SIDE_SLOT_WIDTH = 52.0  # of the bar of missing values, and of the drop target for a new branch
_MIN_CATEGORY_WIDTH = 38.0
_MAX_CATEGORY_WIDTH = 72.0
_MEASURED_CATEGORY_COUNT = 8  # the most frequent ones, whose labels set the width of a bin
_TICK_STRIDES = (1, 2, 5, 10, 20)  # in bins
_MAX_BAR_WIDTH = 56.0
_BAR_WIDTH_FRACTION = 0.84
_BAR_RADIUS = 2.0
_MIN_BAR_HEIGHT = 1.0
_MEAN_PLOT_FRACTION = 0.42  # of the height
_MARKER_RADII = (1.5, 4.0)
_MIN_SCALED_WEIGHT_FRACTION = 0.03  # of the heaviest bin; a lighter bin's mean is too noisy to set the scale
_BAND_TINT_FRACTION = 0.05
_LINE_WIDTH = 1.5
_MAX_HANDLE_WIDTH = 150.0


class _Bar(NamedTuple):
    """One bin as it is drawn."""

    left: float
    right: float
    totals: Floats
    label: str
    codes: tuple[int, ...] = ()  # its categories, if it can be dragged to another branch


class SplitHistogramLayout:
    """The geometry of the histogram of `draft` at one size. `histogram` is None for a draft of groups."""

    def __init__(
        self, summary: TargetSummary, draft: SplitDraft, histogram: Histogram | None, size: Size, theme: Theme
    ) -> None:
        self._summary = summary
        self._draft = draft
        self._histogram = histogram
        self._theme = theme
        self._column = draft.profile.column
        self._class_colours = summary.get_class_colours(theme)
        self._prediction_style = PredictionStyle(summary.model, self._class_colours, theme, is_for_table=True)
        self._count_noun = get_count_noun(summary.model)
        self._width, self._height = size

        right = self._width
        self._missing_left = right - _SIDE_SLOT_WIDTH
        if draft.profile.has_missing:
            right = self._missing_left - _PADDING
        self._new_branch_left = right - _SIDE_SLOT_WIDTH
        if histogram is None:
            right = self._new_branch_left - _PADDING
        top = LINE_HEIGHT + _SMALL_LINE_HEIGHT + 2 * _PADDING
        bottom = self._height - 2 * _SMALL_LINE_HEIGHT - _PADDING
        self.plot = Rect(_AXIS_WIDTH, top, right - _AXIS_WIDTH, bottom - top)
        self._mean_bottom = top if summary.is_stacked else top + _MEAN_PLOT_FRACTION * self.plot.height

        self._bars: list[_Bar] = []
        self.divider_xs: list[float] = []  # between the branches
        if histogram:
            self._add_interval_bars(histogram)
        else:
            self._add_category_bars()
        self._max_weight = max(float(bar.totals[0]) for bar in self._bars)
        if draft.profile.has_missing:
            self._bars.append(_Bar(self._missing_left, self._width, draft.profile.missing_totals, "missing"))
        min_weight = _MIN_SCALED_WEIGHT_FRACTION * self._max_weight
        means = [summary.compute_mean(bar.totals) for bar in self._bars if bar.totals[0] >= min_weight]
        self._mean_range = (min(means), max(means))
        self.handle_rects = self._place_handles(draft.thresholds)

    def to_position(self, x: float) -> float:
        """Return the histogram position at the scene coordinate `x`."""
        assert self._histogram, "histogram is None: groups have no positions"
        return (x - self.plot.x) / self.plot.width * len(self._histogram.totals)

    def to_scene_x(self, threshold: float) -> float:
        """Return the scene coordinate of `threshold`."""
        assert self._histogram, "histogram is None: groups have no thresholds"
        return self.plot.x + self._histogram.to_position(threshold) / len(self._histogram.totals) * self.plot.width

    def find_branch(self, x: float) -> int:
        """Return the branch at the scene coordinate `x`, or the branch count if it is beyond the last."""
        return int(np.searchsorted([*self.divider_xs, self.plot.right], x))

    def build_scene(self) -> Scene:
        """Draw the branches, the bins, the axes and the thresholds. A hit region's key is its bin's categories."""
        shapes = self._build_bands() + self._build_axes()
        regions = []
        for bar in self._bars:
            if bar.totals[0] > 0:
                shapes += self._build_bar(bar)
                rect = Rect(bar.left, self.plot.y, bar.right - bar.left, self._height - self.plot.y)
                regions.append(HitRegion(rect, self._format_tooltip(bar.label, bar.totals), key=bar.codes or None))
        for branch, (left, right) in enumerate(self._list_branch_bounds()):
            totals = self._draft.outcome.branch_totals[branch]
            shapes += self._build_branch_figures(branch, left, right)
            tooltip = self._format_tooltip(f"Branch {branch + 1}", totals)
            regions.append(HitRegion(Rect(left, 0, right - left, self.plot.y), tooltip))
        shapes += self._build_bin_labels()
        for threshold, handle_rect in zip(self._draft.thresholds, self.handle_rects, strict=True):
            shapes += self._build_threshold(threshold, handle_rect, self._theme.accent)
        if self._histogram is None:
            shapes += self._build_group_dividers()
        return Scene.from_shapes(shapes, self._width, self._height, regions)

    def build_threshold_preview(self, threshold: float) -> Scene:
        """Draw the threshold that a click would add."""
        shapes = self._build_threshold(threshold, self._place_handles((threshold,))[0], self._theme.border)
        return Scene.from_shapes(shapes, self._width, self._height)

    def build_drop_preview(self, codes: tuple[int, ...], x: float, y: float) -> Scene:
        """Outline the branch under the pointer at (`x`, `y`), which drags the categories `codes`."""
        bounds = [*pairwise([self.plot.x, *self.divider_xs, self.plot.right])]
        bounds.append((self._new_branch_left, self._new_branch_left + _SIDE_SLOT_WIDTH))
        left, right = bounds[self.find_branch(x)]
        outline = Box(Rect(left, 1, right - left, self.plot.bottom), stroke=self._theme.accent, radius=_BAR_RADIUS)
        text = fonts.elide_text(self._format_categories(codes), _MAX_HANDLE_WIDTH, _SMALL_SIZE, bold=True)
        width = fonts.measure_width(text, _SMALL_SIZE, bold=True) + 2 * _PADDING
        rect = Rect(x - width / 2, y - LINE_HEIGHT - _PADDING, width, _SMALL_LINE_HEIGHT + 2)
        shapes = [outline, self._build_pill(text, rect, self._theme.accent)]
        return Scene.from_shapes(shapes, self._width, self._height)

    def _add_interval_bars(self, histogram: Histogram) -> None:
        bin_width = self.plot.width / len(histogram.totals)
        values = self._draft.profile.values
        bounds = pairwise([-math.inf, *histogram.edges.tolist(), math.inf])
        boundaries = [0, *self._draft.profile.count_lower_values(histogram.edges).tolist(), len(values)]
        for index, (totals, bin_bounds) in enumerate(zip(histogram.totals, bounds, strict=True)):
            value_range = (float(values[boundaries[index]]), float(values[boundaries[index + 1] - 1]))
            bin_type = BinType.VALUE if histogram.is_discrete else BinType.INTERVAL
            value_bin = DistributionBin(bin_type, totals, None, value_range=value_range, bounds=bin_bounds)
            label = format_bin_label(self._column, value_bin, use_plain_language=self._summary.uses_plain_language)
            left = self.plot.x + index * bin_width
            self._bars.append(_Bar(left, left + bin_width, totals, label.text))
        self.divider_xs = [self.to_scene_x(threshold) for threshold in self._draft.thresholds]

    def _add_category_bars(self) -> None:
        frequent_codes = np.argsort(-self._draft.profile.category_totals[:, 0])[:_MEASURED_CATEGORY_COUNT]
        labels = [self._format_categories((code,)) for code in frequent_codes.tolist()]
        word_width = max(fonts.measure_width(label.partition(" ")[0], _SMALL_SIZE) for label in labels)
        min_width = min(max(word_width + _PADDING, _MIN_CATEGORY_WIDTH), _MAX_CATEGORY_WIDTH)
        branch_bins = list_category_bins(self._draft, int(self.plot.width / min_width))
        bin_width = self.plot.width / sum(map(len, branch_bins))
        for bins in branch_bins:
            if self._bars:
                self.divider_xs.append(self._bars[-1].right)
            for codes, totals in bins:
                left = self.plot.x + len(self._bars) * bin_width
                self._bars.append(_Bar(left, left + bin_width, totals, self._format_categories(codes), codes))

    def _place_handles(self, thresholds: tuple[float, ...]) -> list[Rect]:
        """Return the bounds of the label under each of `thresholds`, moved apart as far as the width allows."""
        height = _SMALL_LINE_HEIGHT + 2
        rects = []
        min_left = 0.0
        for threshold in thresholds:
            width = fonts.measure_width(self._format_threshold(threshold), _SMALL_SIZE, bold=True) + 2 * _PADDING
            left = max(min_left, self.to_scene_x(threshold) - width / 2)
            rects.append(Rect(left, self._height - height, width, height))
            min_left = left + width
        max_right = self._width
        for index, rect in reversed(list(enumerate(rects))):
            rects[index] = rect._replace(x=max(0.0, min(rect.x, max_right - rect.width)))
            max_right = rects[index].x
        return rects

    def _list_branch_bounds(self) -> list[tuple[float, float]]:
        """Return the left and right of each branch, including any for missing values alone."""
        bounds = list(pairwise([self.plot.x, *self.divider_xs, self.plot.right]))
        if len(self._draft.outcome.branch_totals) > len(bounds):
            bounds.append((self._missing_left, self._width))
        return bounds

    def _to_mean_y(self, mean: float) -> float:
        top = self.plot.y + _PADDING
        bottom = self._mean_bottom - 2 * _PADDING
        low, high = self._mean_range
        return float(np.interp(mean, (low, high), (bottom, top))) if low < high else (top + bottom) / 2

    def _build_bands(self) -> list[Shape]:
        """Return a tint behind every other branch."""
        fill = blend_colours(self._theme.background, self._theme.accent, _BAND_TINT_FRACTION)
        return [
            Box(Rect(left, 0, right - left, self.plot.bottom), fill=fill)
            for left, right in self._list_branch_bounds()[::2]
        ]

    def _build_axes(self) -> list[Shape]:
        """Return the baseline, and the grid lines and labels of the two vertical scales."""
        theme = self._theme
        count_top = self._mean_bottom + _PADDING
        ticks = [(count_top, format_weight(round(self._max_weight, 1)))]
        titles = [((count_top + self.plot.bottom) / 2, f"{self._count_noun.title()}s")]
        if not self._summary.is_stacked:
            ticks += [(self._to_mean_y(mean), self._summary.format_mean(mean)) for mean in set(self._mean_range)]
            mean_title = "Mean" if self._summary.model.is_regression else "Rate"
            if len(ticks) > 2:
                titles.append(((ticks[1][0] + ticks[2][0]) / 2, mean_title))
        shapes: list[Shape] = [Line([(self.plot.x, y), (self.plot.right, y)], colour=theme.grid) for y, _ in ticks]
        shapes.append(Line([(self.plot.x, self.plot.bottom), (self.plot.right, self.plot.bottom)], colour=theme.edge))
        for y, text in ticks + titles:
            text_size = min(
                _SMALL_SIZE, _SMALL_SIZE * (_AXIS_WIDTH - _PADDING) / fonts.measure_width(text, _SMALL_SIZE)
            )
            text_top = y - text_size * fonts.LINE_HEIGHT_RATIO / 2
            shapes.append(Text(text, self.plot.x - _PADDING, text_top, theme.muted_foreground, text_size, align=RIGHT))
        return shapes

    def _build_bar(self, bar: _Bar) -> list[Shape]:
        """Return the bar of a bin's rows, and the marker of its rate or mean."""
        weight_fraction = min(1.0, float(bar.totals[0]) / self._max_weight)
        height = max(_MIN_BAR_HEIGHT, weight_fraction * (self.plot.bottom - self._mean_bottom - _PADDING))
        width = min(_MAX_BAR_WIDTH, _BAR_WIDTH_FRACTION * (bar.right - bar.left))
        centre = (bar.left + bar.right) / 2
        rect = Rect(centre - width / 2, self.plot.bottom - height, width, height)
        if self._summary.is_stacked:
            shapes: list[Shape] = [Box(rect, fill=self._theme.edge)]  # shows where the other classes are
            top = rect.y
            fractions = self._summary.select_totals(bar.totals)[1:] / bar.totals[0]
            for code, fraction in zip(self._summary.class_codes, fractions.tolist(), strict=True):
                shapes.append(Box(Rect(rect.x, top, width, fraction * height), fill=self._class_colours[code]))
                top += fraction * height
            return shapes
        mean = self._summary.compute_mean(bar.totals)
        colour = get_rate_colour(self._prediction_style, mean, self._theme)
        shapes = [Box(rect, fill=colour, radius=min(_BAR_RADIUS, height / 2, width / 2))]
        if self._mean_range[0] <= mean <= self._mean_range[1]:
            radius = float(np.interp(math.sqrt(weight_fraction), (0, 1), _MARKER_RADII))
            shapes.append(Markers([(centre, self._to_mean_y(mean))], colour, radius))
        return shapes

    def _build_branch_figures(self, branch: int, left: float, right: float) -> list[Shape]:
        """Return the heading of a branch, as much as fits, and a line at its rate or mean."""
        theme = self._theme
        summary = self._summary
        totals = self._draft.outcome.branch_totals[branch]
        count_text = format_count(round(float(totals[0]), 1), self._count_noun)
        shapes: list[Shape] = []
        if summary.is_stacked:
            class_code = int(totals[1:].argmax())
            rate_text = f"{totals[1 + class_code] / totals[0]:.0%}"
            heading_text = f"{rate_text} {summary.model.target.display_labels[class_code]}"
        else:
            mean = summary.compute_mean(totals)
            heading_text = summary.format_mean(mean)
            y = self._to_mean_y(mean)
            shapes.append(Line([(left, y), (right, y)], colour=theme.foreground, width=_LINE_WIDTH))
        centre = (left + right) / 2
        heading = Text(heading_text, centre, _PADDING, theme.foreground, bold=True, align=CENTRE)
        if heading.rect.width <= right - left:
            shapes.append(heading)
        for text in (f"Branch {branch + 1} · {count_text}", count_text, format_weight(round(float(totals[0]), 1))):
            caption = Text(text, centre, _PADDING + LINE_HEIGHT, theme.muted_foreground, _SMALL_SIZE, align=CENTRE)
            if caption.rect.width + _PADDING <= right - left:
                return [*shapes, caption]
        return shapes

    def _build_bin_labels(self) -> list[Shape]:
        """Return the labels under the bins: a category's name, or as many values as fit."""
        histogram = self._histogram
        value_bar_count = len(histogram.totals) if histogram else 0
        top = self.plot.bottom + _PADDING / 2
        colour = self._theme.muted_foreground
        shapes: list[Shape] = []
        for bar in self._bars[value_bar_count:]:
            width = bar.right - bar.left - 2
            if width < _MIN_CATEGORY_WIDTH / 2:
                continue
            first_word, _, remainder = bar.label.partition(" ")
            fits_line = fonts.measure_width(bar.label, _SMALL_SIZE) <= width
            for index, line in enumerate([bar.label] if fits_line else filter(None, (first_word, remainder))):
                text = fonts.elide_text(line, width, _SMALL_SIZE)
                y = top + index * _SMALL_LINE_HEIGHT
                shapes.append(Text(text, (bar.left + bar.right) / 2, y, colour, _SMALL_SIZE, align=CENTRE))
        if histogram is None:
            return shapes

        bars = self._bars[:value_bar_count]
        if histogram.is_discrete:
            ticks = [((bar.left + bar.right) / 2, bar.label) for bar in bars]
        else:
            edge_texts = [format_column_value(self._column, edge) for edge in histogram.edges.tolist()]
            ticks = [(bar.right, text) for bar, text in zip(bars, edge_texts, strict=False)]
        bin_width = self.plot.width / value_bar_count
        max_width = max(bin_width - _PADDING, _MAX_HANDLE_WIDTH / 2)
        labels = [
            Text(fonts.elide_text(text, max_width, _SMALL_SIZE), x, top, colour, _SMALL_SIZE, align=CENTRE)
            for x, text in ticks
        ]
        min_stride = math.ceil((max(label.rect.width for label in labels) + _PADDING) / bin_width)
        stride = next((stride for stride in _TICK_STRIDES if stride >= min_stride), min_stride)
        # Of the evenly spaced subsets, that with the shortest texts has the roundest numbers.
        subsets = [labels[offset::stride] for offset in range(min(stride, len(labels)))]
        labels = min(subsets, key=lambda subset: np.mean([len(label.text.rstrip("0,")) for label in subset]))
        return [*shapes, *(label for label in labels if label.rect.right <= self.plot.right)]

    def _build_threshold(self, threshold: float, handle_rect: Rect, colour: str) -> list[Shape]:
        x = self.to_scene_x(threshold)
        line = Line([(x, 0), (x, self.plot.bottom + _PADDING / 2)], colour=colour, width=_LINE_WIDTH)
        return [line, self._build_pill(self._format_threshold(threshold), handle_rect, colour)]

    def _build_pill(self, text: str, rect: Rect, colour: str) -> Box:
        label = Text(
            text, rect.centre[0], rect.y + 1, get_contrasting_colour(colour), _SMALL_SIZE, bold=True, align=CENTRE
        )
        return Box(rect, fill=colour, stroke=self._theme.background, radius=rect.height / 2, lines=(label,))

    def _build_group_dividers(self) -> list[Shape]:
        """Return the lines between the groups, and the drop target for a new one."""
        theme = self._theme
        shapes: list[Shape] = [
            Line([(x, 0), (x, self.plot.bottom)], colour=theme.accent, width=_LINE_WIDTH) for x in self.divider_xs
        ]
        rect = Rect(self._new_branch_left, 1, _SIDE_SLOT_WIDTH, self.plot.bottom)
        x, y = rect.centre
        lines = (
            Text("New", x, y - _SMALL_LINE_HEIGHT, theme.muted_foreground, _SMALL_SIZE, align=CENTRE),
            Text("branch", x, y, theme.muted_foreground, _SMALL_SIZE, align=CENTRE),
        )
        return [*shapes, Box(rect, stroke=theme.edge, radius=_BAR_RADIUS, dashed=True, lines=lines)]

    def _format_threshold(self, threshold: float) -> str:
        text = f"≤ {format_column_value(self._column, threshold)}"
        return fonts.elide_text(text, _MAX_HANDLE_WIDTH, _SMALL_SIZE, bold=True)

    def _format_categories(self, codes: tuple[int, ...]) -> str:
        return format_column_value(self._column, codes[0]) if len(codes) == 1 else f"{len(codes):,} others"

    def _format_tooltip(self, label: str, totals: Floats) -> str:
        count_text = format_count(float(totals[0]), self._count_noun)
        if self._summary.is_stacked:
            return f"{label}: {count_text}"
        return f"{label}: {self._summary.format_mean(self._summary.compute_mean(totals))} ({count_text})"
