"""The target's rate, mean or class shares at one node, by the values of one attribute."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dtviewer.data.encoding.column import Column, Floats
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_percent, format_weight
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.distribution import BinType, Distribution, DistributionBin, compute_distribution
from dtviewer.model.inspection.split_draft import SplitDraft
from dtviewer.model.inspection.split_scores import NodeSplitScores
from dtviewer.scene import fonts
from dtviewer.scene.charts.bar_charts import get_rate_colour
from dtviewer.scene.charts.distribution_labels import BinLabel, format_bin_label, format_distribution_title
from dtviewer.scene.legend import build_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, HitRegion, Line, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, get_class_colours, get_contrasting_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.rate_name import format_model_mean, get_event_class, is_own_class_reported
from dtviewer.text.node_text import sort_classes
from dtviewer.text.weight_text import (
    format_table_weight,
    get_table_weight_plural,
)

_MAX_STACKED_CLASSES = 6
_MIN_ROW_HEIGHT = LINE_HEIGHT + 4
_MAX_ROW_HEIGHT = 44.0
_BAR_HEIGHT_FRACTION = 0.62  # of the row height
_BAR_RADIUS = 3.0
_MIN_BAR_LENGTH = 1.5
_SEGMENT_SPACING = 1.0
_SEGMENT_LABEL_PADDING = 6.0
_GUTTER = 12.0
_HEADING_SPACING = 4.0
_MAX_LABEL_WIDTH_FRACTION = 0.4
_MAX_BRANCH_LABEL_WIDTH_FRACTION = 0.55
_MAX_MEASURED_LABEL_LENGTH = 80
_LABELLED_DIVIDER_HEIGHT = LINE_HEIGHT
_DIVIDER_HEIGHT = 6.0
_LINE_WIDTH = 1.2
_MIN_RELATIVE_MEAN_RANGE = 0.15  # of the largest mean; bars from zero would hide a smaller range
_MAX_LOW_RATE = 0.1  # the rates at a node with a lower one have a decimal
_MIN_OTHER_FRACTION = 1e-9  # a smaller remainder is rounding error


class TargetSummary:
    """How the target of `model` is summarised at `node`: as a mean, as a rate, or as the shares of some classes."""

    def __init__(self, model: FittedModel, node: int, display_options: DisplayOptions) -> None:
        self.model = model
        self.class_codes = _list_class_codes(model, node)
        self.overall_label = "node" if node else "overall"
        self.uses_plain_language = not model.uses_lesson_presentation
        self.is_stacked = is_own_class_reported(model)
        self._display_options = display_options
        # The weight, followed by the target's sum or by the weights of `class_codes`.
        self._total_indices = [0, 1] if model.is_regression else [0, *(code + 1 for code in self.class_codes)]
        class_weights = _get_class_weights(model, node)
        self._is_rate_low = class_weights[self.class_codes[:1]].sum() < _MAX_LOW_RATE * class_weights.sum()

    def get_class_colours(self, theme: Theme) -> list[str]:
        """Return the colour of each class, by code."""
        return get_class_colours(self.model.target, self.model.positive_class, self._display_options.colours, theme)

    def select_totals(self, totals: Floats) -> Floats:
        """Return the part of `totals`, whose last axis covers every class, that a `Distribution` would hold."""
        return totals[..., self._total_indices]

    def compute_mean(self, totals: Floats) -> float:
        """Return the mean or the rate of the first of `class_codes`, from `totals` that cover every class."""
        return float(totals[self._total_indices[1]] / totals[0])

    def format_mean(self, mean: float) -> str:
        """Format `mean` as a mean of the target or as a rate."""
        if self.model.is_regression:
            return format_model_mean(self.model, mean)
        needs_decimal = self._is_rate_low and 0.005 <= mean < 0.99
        return f"{mean:.1%}" if needs_decimal else format_percent(mean)


@dataclass(frozen=True)
class _ChartContent:
    """What the chart shows at any size."""

    summary: TargetSummary
    column: Column
    distribution: Distribution
    split_label: str = ""
    labelled_bins: Sequence[tuple[DistributionBin, str]] = ()  # if any, these replace the bins of `distribution`


def build_distribution_chart(
    split_scores: NodeSplitScores, candidate_index: int, display_options: DisplayOptions, caption: str
) -> Chart:
    """Return the chart of the attribute of the candidate at `candidate_index`, with that candidate's split marked."""
    model = split_scores.model
    scores = split_scores.scores
    candidate = scores.candidates[candidate_index]
    split = candidate.splits.get(scores.resolved_config.criterion)
    attribute = split.attribute if split else candidate_index
    summary = TargetSummary(model, split_scores.node, display_options)
    content = _ChartContent(
        summary=summary,
        column=candidate.column,
        distribution=compute_distribution(scores, attribute, split, summary.class_codes),
        split_label="split" if candidate_index == split_scores.chosen_index else "candidate split",
    )

    def draw(available_size: Size, theme: Theme) -> Scene:
        return _DistributionLayout(content, available_size, theme).build_scene()

    return Chart(format_distribution_title(model, candidate.column), draw, caption=caption)


def build_branch_chart(summary: TargetSummary, draft: SplitDraft, labels: Sequence[str]) -> Chart:
    """Return the chart with a row for each of the first branches of `draft`, which have `labels`."""
    branch_totals = summary.select_totals(draft.outcome.branch_totals[: len(labels)])
    bins = [DistributionBin(BinType.VALUE, totals, branch=None) for totals in branch_totals]
    content = _ChartContent(
        summary=summary,
        column=draft.profile.column,
        distribution=Distribution(summary.select_totals(draft.profile.totals), missing_bin=None, binner=None),
        labelled_bins=list(zip(bins, labels, strict=True)),
    )

    def draw(available_size: Size, theme: Theme) -> Scene:
        height = LINE_HEIGHT + _HEADING_SPACING + len(bins) * _MIN_ROW_HEIGHT
        return _DistributionLayout(content, (available_size[0], height), theme).build_scene()

    rows = (f"{label}: {format_weight(value_bin.weight)}" for value_bin, label in content.labelled_bins)
    return Chart("Branches", draw, caption="; ".join(rows))


def _list_class_codes(model: FittedModel, node: int) -> list[int]:
    """Return the positive class, or else the most frequent classes at `node` in display order."""
    if model.is_regression:
        return []
    event_class = get_event_class(model)
    if event_class is not None:
        return [event_class]
    class_weights = _get_class_weights(model, node)
    class_count = int(np.count_nonzero(class_weights))
    if class_count > _MAX_STACKED_CLASSES + 1:  # a single remaining class takes no more space than "other"
        class_count = _MAX_STACKED_CLASSES
    frequent_codes = np.argsort(-class_weights, kind="stable")[:class_count]
    return sort_classes(model.target, _get_class_weights(model, 0), frequent_codes.tolist())


def _get_class_weights(model: FittedModel, node: int) -> Floats:
    """Return the class weights at `node`. For a whole boosted model, they are the table's class fractions."""
    if model.tree_model is model:
        return model.tree.get_class_weights(node)
    return model.training.dataset.baseline_prediction


class _DistributionLayout:
    """A row for each bin, with its label, its bar, its rate or mean, and its row count."""

    def __init__(self, content: _ChartContent, available_size: Size, theme: Theme) -> None:
        self._content = content
        self._theme = theme
        self._width, available_height = available_size
        self._class_colours = content.summary.get_class_colours(theme)
        self._count_heading = get_table_weight_plural(content.summary.model).title()
        self._legend = self._build_legend() if content.summary.is_stacked else None
        heading_height = self._legend.height if self._legend else LINE_HEIGHT
        self._top = heading_height + _HEADING_SPACING

        rows_height = available_height - self._top
        self._bins = [value_bin for value_bin, _ in content.labelled_bins] or self._fit_bins(rows_height)
        self._divider_heights = _compute_divider_heights(self._bins)
        row_height = (rows_height - sum(self._divider_heights)) / len(self._bins)
        self._row_height = max(LINE_HEIGHT, min(_MAX_ROW_HEIGHT, row_height))
        self._bottom = self._top + sum(self._divider_heights) + len(self._bins) * self._row_height

        use_plain_language = content.summary.uses_plain_language
        self._labels = [BinLabel(label, short_text=label) for _, label in content.labelled_bins] or [
            format_bin_label(content.column, value_bin, use_plain_language=use_plain_language)
            for value_bin in self._bins
        ]
        width_fraction = _MAX_BRANCH_LABEL_WIDTH_FRACTION if content.labelled_bins else _MAX_LABEL_WIDTH_FRACTION
        self._label_texts = _fit_labels(self._labels, width_fraction * self._width)
        self._bar_left = max(map(fonts.measure_width, self._label_texts)) + _GUTTER
        count_texts = [self._count_heading, *(format_weight(value_bin.weight) for value_bin in self._bins)]
        self._mean_right = self._width - max(map(fonts.measure_width, count_texts)) - _GUTTER
        self._bar_right = self._mean_right
        if not content.summary.is_stacked:
            mean_texts = [content.summary.format_mean(value_bin.means[0]) for value_bin in self._bins]
            self._bar_right -= max(fonts.measure_width(text, bold=True) for text in mean_texts) + _GUTTER
        self._bar_right = max(self._bar_right, self._bar_left + _MIN_BAR_LENGTH)
        self._origin, self._mean_range = self._choose_scale()

    def build_scene(self) -> Scene:
        """Draw the headings, the rows, the dividers between branches and any line at the node's mean."""
        theme = self._theme
        heading_top = self._top - _HEADING_SPACING - LINE_HEIGHT
        shapes: list[Shape] = [
            Text(self._count_heading, x=self._width, y=heading_top, colour=theme.muted_foreground, align=RIGHT)
        ]
        regions = []
        y = self._top
        for index, divider_height in enumerate(self._divider_heights):
            if divider_height:
                shapes += self._build_divider(index, Rect(0, y, self._width, divider_height))
            row_rect = Rect(0, y + divider_height, self._width, self._row_height)
            shapes += self._build_row(index, row_rect)
            regions.append(HitRegion(row_rect, tooltip=self._format_tooltip(index)))
            y = row_rect.bottom
        if self._legend:
            shapes += self._legend.items[0].drawing.shapes
        else:
            shapes += self._build_overall_line()
        return Scene.from_shapes(shapes, self._width, self._bottom, regions)

    def _fit_bins(self, rows_height: float) -> list[DistributionBin]:
        """Return the most bins that fit in `rows_height` together with their dividers."""
        distribution = self._content.distribution
        bins = distribution.list_bins(int(rows_height // _MIN_ROW_HEIGHT))
        dividers_height = sum(_compute_divider_heights(bins))
        return distribution.list_bins(int((rows_height - dividers_height) // _MIN_ROW_HEIGHT))

    def _choose_scale(self) -> tuple[float, tuple[float, float]]:
        """Return the value at which bars start, and the values at the two ends of their track."""
        means = [float(value_bin.means[0]) for value_bin in self._bins]
        low = min(means)
        high = max(means)
        is_narrow_range = 0 < high - low < _MIN_RELATIVE_MEAN_RANGE * max(abs(low), abs(high))
        if self._content.summary.model.is_regression and is_narrow_range:
            return float(self._content.distribution.means[0]), (low, high)
        low = min(0.0, low)
        high = max(0.0, high)
        return 0.0, (low, high if high > low else 1.0)

    def _to_scene_x(self, mean: float) -> float:
        return float(np.interp(mean, self._mean_range, (self._bar_left, self._bar_right)))

    def _list_class_entries(self) -> list[tuple[str, str]]:
        """Return the name and the colour of each stacked class, followed by those of the rest if there are any."""
        content = self._content
        labels = content.summary.model.target.display_labels
        entries = [(labels[code], self._class_colours[code]) for code in content.summary.class_codes]
        if 1 - content.distribution.means.sum() > _MIN_OTHER_FRACTION:
            entries.append(("other", self._theme.edge))
        return entries

    def _list_class_fractions(self, value_bin: DistributionBin) -> list[tuple[str, str, float]]:
        """Return the name, the colour and the fraction of each class entry that occurs in `value_bin`."""
        fractions = [*value_bin.means.tolist(), 1 - float(value_bin.means.sum())]
        return [
            (name, colour, fraction)
            for (name, colour), fraction in zip(self._list_class_entries(), fractions, strict=False)
            if fraction > _MIN_OTHER_FRACTION
        ]

    def _build_legend(self) -> Scene:
        count_text = format_weight(self._content.distribution.totals[0])
        count_width = max(fonts.measure_width(self._count_heading), fonts.measure_width(count_text))
        return build_legend(self._list_class_entries(), self._width - count_width - _GUTTER, self._theme)

    def _build_row(self, index: int, rect: Rect) -> list[Shape]:
        """Return the label, the bar and the figures of the bin at `index`."""
        theme = self._theme
        value_bin = self._bins[index]
        text_top = rect.centre[1] - LINE_HEIGHT / 2
        is_value = value_bin.bin_type in (BinType.VALUE, BinType.INTERVAL)
        label_colour = theme.foreground if is_value else theme.muted_foreground
        shapes: list[Shape] = [
            Text(self._label_texts[index], x=0, y=text_top, colour=label_colour),
            Text(format_weight(value_bin.weight), x=rect.right, y=text_top, colour=theme.muted_foreground, align=RIGHT),
        ]
        bar_height = _BAR_HEIGHT_FRACTION * rect.height
        if self._content.summary.is_stacked:
            bar_height = max(bar_height, min(LINE_HEIGHT, rect.height - _SEGMENT_SPACING))
        track = Rect(self._bar_left, rect.centre[1] - bar_height / 2, self._bar_right - self._bar_left, bar_height)
        if self._content.summary.is_stacked:
            return shapes + self._build_stacked_bar(value_bin, track)
        mean = float(value_bin.means[0])
        mean_text = self._content.summary.format_mean(mean)
        shapes.append(Text(mean_text, x=self._mean_right, y=text_top, colour=theme.foreground, bold=True, align=RIGHT))
        return shapes + self._build_mean_bar(mean, track)

    def _build_mean_bar(self, mean: float, track: Rect) -> list[Shape]:
        """Return a leader line along `track`, and the bar of `mean` in the hue of a leaf with that mean."""
        theme = self._theme
        y = track.centre[1]
        shapes: list[Shape] = [Line([(track.x, y), (track.right, y)], colour=theme.grid)]
        if mean == self._origin:
            return shapes
        prediction_style = PredictionStyle(self._content.summary.model, self._class_colours, theme, is_for_table=True)
        left, right = sorted([self._to_scene_x(self._origin), self._to_scene_x(mean)])
        bar_rect = Rect(left, track.y, max(_MIN_BAR_LENGTH, right - left), track.height)
        fill = get_rate_colour(prediction_style, mean, theme)
        return [*shapes, Box(bar_rect, fill=fill, radius=min(_BAR_RADIUS, bar_rect.width / 2))]

    def _build_stacked_bar(self, value_bin: DistributionBin, track: Rect) -> list[Shape]:
        """Return a segment for each class of `value_bin`, labelled with its share if that fits."""
        shapes: list[Shape] = []
        left = track.x
        for _, colour, fraction in self._list_class_fractions(value_bin):
            width = fraction * track.width
            rect = Rect(left, track.y, max(width / 2, width - _SEGMENT_SPACING), track.height)
            x, y = rect.centre
            text_colour = get_contrasting_colour(colour)
            label = Text(format_percent(fraction), x=x, y=y - LINE_HEIGHT / 2, colour=text_colour, align=CENTRE)
            lines = (label,) if label.rect.width + _SEGMENT_LABEL_PADDING <= rect.width else ()
            shapes.append(Box(rect, fill=colour, radius=min(_BAR_RADIUS, rect.width / 2), lines=lines))
            left += width
        return shapes

    def _build_divider(self, index: int, rect: Rect) -> list[Shape]:
        """Return the line above the bin at `index`. That above rows which take no single branch is not a split."""
        theme = self._theme
        y = rect.centre[1]
        if self._bins[index].branch is None:
            return [Line([(0, y), (rect.right, y)], colour=theme.grid)]
        if rect.height < _LABELLED_DIVIDER_HEIGHT:
            return [Line([(0, y), (rect.right, y)], colour=theme.accent, width=_LINE_WIDTH)]
        label = Text(self._content.split_label, x=0, y=rect.y, colour=theme.accent)
        points = [(label.rect.right + _GUTTER / 2, y), (rect.right, y)]
        return [label, Line(points, colour=theme.accent, width=_LINE_WIDTH)]

    def _build_overall_line(self) -> list[Shape]:
        """Return a dashed line at the node's rate or mean, and its label in the heading."""
        content = self._content
        colour = self._theme.muted_foreground
        mean = float(content.distribution.means[0])
        x = self._to_scene_x(mean)
        text = fonts.elide_text(
            f"{content.summary.overall_label} {content.summary.format_mean(mean)}", self._mean_right
        )
        half_width = fonts.measure_width(text) / 2
        label_x = max(half_width, min(x, self._mean_right - half_width))
        line = Line([(x, LINE_HEIGHT), (x, self._bottom)], colour=colour, width=_LINE_WIDTH, dashed=True)
        return [line, Text(text, x=label_x, y=0, colour=colour, align=CENTRE)]

    def _format_tooltip(self, index: int) -> str:
        value_bin = self._bins[index]
        if self._content.summary.is_stacked:
            class_fractions = self._list_class_fractions(value_bin)
            summary = ", ".join(f"{format_percent(fraction)} {name}" for name, _, fraction in class_fractions)
        else:
            summary = self._content.summary.format_mean(value_bin.means[0])
        weight_text = format_table_weight(self._content.summary.model, value_bin.weight)
        return f"{self._labels[index].text}: {summary} ({weight_text})"


def _compute_divider_heights(bins: list[DistributionBin]) -> list[float]:
    """Return the height of the divider above each of `bins`; 0 within a branch. Only the first split has a label."""
    heights = [0.0]
    for previous_bin, value_bin in pairwise(bins):
        if value_bin.branch == previous_bin.branch:
            heights.append(0.0)
        elif value_bin.branch is None or _LABELLED_DIVIDER_HEIGHT in heights:
            heights.append(_DIVIDER_HEIGHT)
        else:
            heights.append(_LABELLED_DIVIDER_HEIGHT)
    return heights


def _fit_labels(labels: list[BinLabel], max_width: float) -> list[str]:
    """Return the text of each of `labels` if all fit in `max_width`, and otherwise the elided short texts."""
    if all(fonts.measure_width(label.text[:_MAX_MEASURED_LABEL_LENGTH]) <= max_width for label in labels):
        return [label.text for label in labels]
    return [fonts.elide_text(label.short_text, max_width) for label in labels]
