"""The columns to the right of a dendrogram: each row's value, bar with confidence interval, and row count."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from dtviewer.formatting import format_weight
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.evaluation.segments import compute_training_segments
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.shapes import (
    CENTRE,
    RIGHT,
    TEXT_BOX_WIDTH_FACTOR,
    Box,
    Drawing,
    Line,
    Rect,
    Shape,
    Text,
)
from dtviewer.scene.theme import blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.prediction_style import PredictionStyle
from dtviewer.scene.tree.tree_scene import VisibleNode

HEADER_HEIGHT = LINE_HEIGHT + 3
VALUE_FONT_SIZE = 15.0
_VALUE_LINE_HEIGHT = VALUE_FONT_SIZE * fonts.LINE_HEIGHT_RATIO
_VALUE_PADDING = 4
_COLUMN_SPACING = 9.0
_MIN_BAR_LENGTH = 84.0
_MAX_BAR_LENGTH = 330.0
_BAR_HEIGHT = 16.0
_BAR_STROKE_WIDTH = 0.6
_BAR_STROKE_FRACTION = 0.2  # of the foreground colour, blended into the fill
_LEADER_SPACING = 2
_LEADER_WIDTH = 0.8
_INTERVAL_LINE_WIDTH = 1.3
_OVERALL_LINE_WIDTH = 0.9
_MAX_COMPARED_LEAVES = 500
_MIN_RELATIVE_SPREAD = 0.3  # of means whose bars start at zero

_Interval = tuple[float, float]


class ColumnLayout(NamedTuple):
    """The value that precedes each row's bar, and the widths of the text columns."""

    value_lines: dict[NodeRef, tuple[str, ...]]
    value_width: float
    count_width: float

    @property
    def min_width(self) -> float:
        """The total width with the shortest bars."""
        return self.value_width + _MIN_BAR_LENGTH + self.count_width + 3 * _COLUMN_SPACING


def measure_columns(
    content_provider: NodeContentProvider, root: NodeRef, value_lines: dict[NodeRef, tuple[str, ...]]
) -> ColumnLayout:
    """Return the column widths that fit `value_lines` and the row counts of the subtree at `root`."""
    max_line_width = max(
        fonts.measure_width(line, VALUE_FONT_SIZE, bold=True) for lines in value_lines.values() for line in lines
    )
    count_texts = _format_count_heading(content_provider), format_weight(content_provider.get_weight(root))
    return ColumnLayout(
        value_lines=value_lines,
        value_width=_VALUE_PADDING + max_line_width,
        count_width=max(map(fonts.measure_width, count_texts)),
    )


class BarColumns:
    """Draws the columns beside a tree of `tree_width`. The bars are lengthened by up to `extra_width`."""

    def __init__(
        self,
        content_provider: NodeContentProvider,
        prediction_style: PredictionStyle,
        columns: ColumnLayout,
        *,
        tree_width: float,
        extra_width: float,
    ) -> None:
        self._content_provider = content_provider
        self._prediction_style = prediction_style
        self._theme = content_provider.theme
        self._columns = columns
        self._bar_length = min(_MAX_BAR_LENGTH, _MIN_BAR_LENGTH + extra_width)
        self._bar_left = tree_width + columns.value_width + 2 * _COLUMN_SPACING
        self.right = self._bar_left + self._bar_length + _COLUMN_SPACING + columns.count_width
        self._intervals = _compute_intervals(content_provider.model, prediction_style)
        if content_provider.comparison_tree:
            values, interval_ends = self._list_compared_values(content_provider.comparison_tree)
        else:
            values, interval_ends = self._list_row_values(columns.value_lines)
        self._baseline, self._value_range = _compute_scale(
            values, interval_ends, prediction_style.overall_value, is_regression=content_provider.tree.is_regression
        )

    def build_row(self, node_ref: NodeRef, node: VisibleNode, body: Rect, middle: float) -> list[Shape]:
        """Return the shapes of the row of `node_ref`, centred on y = `middle`, with x relative to its label `body`."""
        shapes = self._build_value(node_ref, body, middle)
        count_text = format_weight(node.weight) if self._content_provider.has_weights else ""
        count_top = middle - LINE_HEIGHT / 2
        shapes.append(
            Text(count_text, x=self.right - body.x, y=count_top, colour=self._theme.muted_foreground, align=RIGHT)
        )
        if not node_ref.overflow_start and not node_ref.category_codes:
            shapes += self._build_bars(node_ref, node, body.x, middle)
        return shapes

    def build_header(self, height: float) -> Drawing:
        """Return the column headings and, with a colour scale, the line at the overall value."""
        colour = self._theme.muted_foreground
        prediction_style = self._prediction_style
        shapes: list[Shape] = [
            Text(_format_count_heading(self._content_provider), x=self.right, y=0, colour=colour, align=RIGHT)
        ]
        if not prediction_style.has_colour_scale:
            heading = "Classes" if prediction_style.shows_class_distribution else "Proportion"
            shapes.append(Text(heading, x=self._bar_left, y=0, colour=colour))
            return Drawing(shapes, self.right, height, description="Headings")
        if not self._content_provider.has_weights:  # the overall value is unknown
            return Drawing(shapes, self.right, height, description="Headings")
        x = self._to_scene_x(prediction_style.overall_value)
        overall_text = prediction_style.format_value(prediction_style.overall_value)
        heading = fonts.elide_text(f"overall {overall_text}", self._bar_left)
        max_centre = self.right - self._columns.count_width - _COLUMN_SPACING - fonts.measure_width(heading) / 2
        shapes.append(Text(heading, x=min(x, max_centre), y=0, colour=colour, align=CENTRE))
        shapes.append(Line([(x, LINE_HEIGHT), (x, height)], colour=colour, width=_OVERALL_LINE_WIDTH, dashed=True))
        return Drawing(shapes, self.right, height, description=f"A line marks the {heading}")

    def _list_row_values(self, node_refs: Collection[NodeRef]) -> tuple[list[float], list[float]]:
        """Return the values of `node_refs`, and the ends of their confidence intervals."""
        values = [
            self._prediction_style.get_node_value(self._content_provider.get_tree(node_ref), node_ref.node)
            for node_ref in node_refs
        ]
        interval_ends = [end for node_ref in node_refs for end in self._intervals.get(node_ref, ())]
        return values, interval_ends

    def _list_compared_values(self, comparison_tree: Tree) -> tuple[list[float], list[float]]:
        """Return the leaf values of both trees, and margins in place of their intervals, so that they share a scale."""
        values = [
            self._prediction_style.get_node_value(tree, leaf)
            for tree in (self._content_provider.tree, comparison_tree)
            for leaf in np.flatnonzero(tree.is_leaf)[:_MAX_COMPARED_LEAVES].tolist()
        ]
        margin = (max(values) - min(values)) / 5
        if comparison_tree.is_regression:
            return values, [min(values) - margin, max(values) + margin]
        return values, [min(1.0, max(values) + margin)]

    def _to_scene_x(self, value: float) -> float:
        low, high = self._value_range if self._prediction_style.has_colour_scale else (0.0, 1.0)
        return self._bar_left + self._bar_length * min(1.0, max(0.0, (value - low) / (high - low or 1.0)))

    def _build_value(self, node_ref: NodeRef, body: Rect, middle: float) -> list[Shape]:
        """Return the value of `node_ref`, and the leader line that joins it to the label `body`."""
        theme = self._theme
        lines = self._columns.value_lines[node_ref]
        right = self._bar_left - _COLUMN_SPACING - body.x
        height = len(lines) * _VALUE_LINE_HEIGHT
        top = middle - height / 2
        texts = tuple(
            Text(
                line,
                x=right,
                y=top + row * _VALUE_LINE_HEIGHT,
                colour=theme.foreground,
                size=VALUE_FONT_SIZE,
                bold=True,
                align=RIGHT,
            )
            for row, line in enumerate(lines)
        )
        width = min(self._columns.value_width, TEXT_BOX_WIDTH_FACTOR * max(text.rect.width for text in texts))
        shapes: list[Shape] = []
        if any(lines):
            shapes.append(Box(Rect(right - width, top, width, height), lines=texts))
        leader_end = right - width - _LEADER_SPACING
        if leader_end > body.width:
            shapes.append(Line([(body.width, middle), (leader_end, middle)], colour=theme.edge, width=_LEADER_WIDTH))
        return shapes

    def _build_bars(self, node_ref: NodeRef, node: VisibleNode, origin_x: float, middle: float) -> list[Shape]:
        """Return the class distribution of `node`, or else the bar of its value with any confidence interval."""
        theme = self._theme

        def build_bar(start: float, end: float, fill: str, stroke: str) -> Box:
            left, right = sorted((self._to_scene_x(start) - origin_x, self._to_scene_x(end) - origin_x))
            rect = Rect(left, middle - _BAR_HEIGHT / 2, max(1.0, right - left), _BAR_HEIGHT)
            return Box(rect, fill=fill, stroke=stroke, stroke_width=_BAR_STROKE_WIDTH)

        if self._prediction_style.shows_class_distribution:
            return [build_bar(start, end, colour, theme.card_fill) for start, end, colour in node.content.bar_segments]
        tree = self._content_provider.get_tree(node_ref)
        value = self._prediction_style.get_node_value(tree, node_ref.node)
        fill = self._prediction_style.get_fill_colour(tree, node_ref.node)
        stroke = blend_colours(fill, theme.foreground, _BAR_STROKE_FRACTION)
        shapes: list[Shape] = [build_bar(self._baseline, value, fill, stroke)]
        if node_ref in self._intervals:
            points = [(self._to_scene_x(end) - origin_x, middle) for end in self._intervals[node_ref]]
            shapes.append(Line(points, colour=theme.foreground, width=_INTERVAL_LINE_WIDTH))
        return shapes


def _format_count_heading(content_provider: NodeContentProvider) -> str:
    return content_provider.weight_plural.title()


def has_confidence_intervals(model: FittedModel, prediction_style: PredictionStyle) -> bool:
    """Return whether the leaves have intervals. They need one value each, and rows that boosting has not altered."""
    has_original_rows = has_training_rows(model) and get_boosted_ensemble(model) is None
    return has_original_rows and not prediction_style.shows_class_distribution


def _compute_intervals(model: FittedModel, prediction_style: PredictionStyle) -> dict[NodeRef, _Interval]:
    """Return the confidence interval of each leaf that has one."""
    if not has_confidence_intervals(model, prediction_style):
        return {}
    segments = compute_training_segments(model, Progress())
    bounds = zip(segments.nodes.tolist(), segments.lower_bounds.tolist(), segments.upper_bounds.tolist(), strict=True)
    return {NodeRef(node): (low, high) for node, low, high in bounds if not math.isnan(low)}


def _compute_scale(
    values: list[float], interval_ends: list[float], overall_value: float, *, is_regression: bool
) -> tuple[float, _Interval]:
    """Return the value at which bars start, and the range of values that the bar column spans."""
    low = min(*values, overall_value)
    high = max(*values, overall_value)
    # Bars start at zero, unless all would look alike, as years would. Then they start at the overall mean.
    has_small_spread = is_regression and high - low < _MIN_RELATIVE_SPREAD * min(abs(low), abs(high))
    baseline = overall_value if has_small_spread else 0.0
    low = min(low, baseline)
    high = max(high, baseline)
    max_overhang = (high - low) / 3  # one very wide interval must not shrink every bar
    lower_limit = low - max_overhang if low < 0 or baseline != 0 else low
    range_start = max(lower_limit, min([low, *interval_ends]))
    range_end = min(high + max_overhang, max([high, *interval_ends]))
    return baseline, (range_start, range_end)
