"""Layout of a horizontal tree with aligned leaves. Each subtree has its own band, so nothing can overlap."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from dtviewer.scene import fonts
from dtviewer.scene.shapes import Rect
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.summary_strip import LabelLines, NodeSummary, TextRun, measure_line_width, wrap_summary

CONNECTOR_WIDTH = 17.0
PADDING_X = 4.0
PADDING_Y = 1.5
HEIGHT_TOLERANCE = 1e-6  # a layout that fills its height may exceed it by a rounding error
_ROW_SPACING = 4.0
_MAX_ROW_HEIGHT = 56.0
_WRAP_WIDTHS = (240.0, 190.0, 155.0, 130.0, 110.0, 92.0, 76.0, 60.0)  # candidates, widest first
_DEFAULT_WIDTH_INDEX = 3
_MAX_LABEL_WIDTH = 330.0
_MAX_WORD_WIDTH = 200.0
_MAX_LINES = 16
_MAX_NODES_TO_FIT = 150
_BISECTION_STEP_COUNT = 8
_WIDTH_GROWTH_FACTOR = 1.12
_MAX_MEASURED_WORD_LENGTH = 80


class BranchLabel(NamedTuple):
    """The text of one node: the attribute's `name`, the branch's `condition` and any `notes`."""

    name: str
    condition: str
    notes: tuple[str, ...] = ()
    min_lines: int = 1  # the lines that the row's other columns need
    summary: NodeSummary | None = None  # the strip below the text of an expanded node


@dataclass(frozen=True)
class Dendrogram:
    """The box and the wrapped label and summary of each node, and the total size."""

    boxes: list[Rect]
    lines: list[LabelLines]
    summary_lines: list[LabelLines]
    width: float
    height: float

    def fits_within(self, available_width: float, available_height: float) -> bool:
        """Return whether the layout is no larger than the available size."""
        return self.width <= available_width and self.height <= available_height + HEIGHT_TOLERANCE


@lru_cache(maxsize=64)
def compute_dendrogram_layout(
    labels: tuple[BranchLabel, ...], child_counts: tuple[int, ...], available_width: float, available_height: float
) -> Dendrogram:
    """Lay out nodes given in breadth-first order.

    Uses the largest wrap width that fits, or else the one that overflows least.
    """
    child_ranges = [range(first, end) for first, end in pairwise(accumulate(child_counts, initial=1))]
    candidates = []
    wrap_widths = _WRAP_WIDTHS if len(labels) <= _MAX_NODES_TO_FIT else (_WRAP_WIDTHS[_DEFAULT_WIDTH_INDEX],)
    for wrap_width in wrap_widths:
        candidates.append(_compute_layout(labels, child_ranges, wrap_width, available_width, available_height))
        if candidates[-1].fits_within(available_width, available_height):
            return candidates[-1]

    def compute_overflow_ratio(layout: Dendrogram) -> float:
        width_ratio = layout.width / max(1.0, available_width)
        height_ratio = layout.height / max(1.0, available_height)
        return max(width_ratio, height_ratio)

    return min(candidates, key=compute_overflow_ratio)


def _compute_layout(
    labels: Sequence[BranchLabel], child_ranges: Sequence[range], wrap_width: float, width: float, height: float
) -> Dendrogram:
    """Return the layout with the labels of internal nodes wrapped at `wrap_width`."""
    boxes, lines, summary_lines = _lay_out_horizontally(labels, child_ranges, wrap_width, width, height)
    min_band_heights = [
        max(box.height, label.min_lines * LINE_HEIGHT) + _ROW_SPACING for box, label in zip(boxes, labels, strict=True)
    ]
    row_height = _find_max_row_height(min_band_heights, child_ranges, height)
    band_heights = _compute_band_heights(min_band_heights, child_ranges, row_height)
    middles = _compute_middles(boxes, child_ranges, band_heights)
    boxes = [
        Rect(box.x, middle - box.height / 2, box.width, box.height) for box, middle in zip(boxes, middles, strict=True)
    ]
    total_width = max(box.right for box in boxes)
    return Dendrogram(boxes=boxes, lines=lines, summary_lines=summary_lines, width=total_width, height=band_heights[0])


def _lay_out_horizontally(
    labels: Sequence[BranchLabel], child_ranges: Sequence[range], wrap_width: float, width: float, height: float
) -> tuple[list[Rect], list[LabelLines], list[LabelLines]]:
    """Return the box of each node, with y = 0, its wrapped label and its wrapped summary."""
    node_count = len(labels)
    leaf_counts = [1] * node_count
    for node in reversed(range(node_count)):
        leaf_counts[node] = sum(leaf_counts[child] for child in child_ranges[node]) or 1
    row_height = max(LINE_HEIGHT + 2 * PADDING_Y + _ROW_SPACING, height / leaf_counts[0])
    lefts = [0.0] * node_count
    boxes = []
    lines = []
    summary_lines = []
    for node, label in enumerate(labels):
        if child_ranges[node]:
            max_text_height = leaf_counts[node] * row_height - _ROW_SPACING - 2 * PADDING_Y
            label_lines = _wrap_to_line_limit(label, wrap_width, max(2, int(max_text_height // LINE_HEIGHT)))
        else:
            remaining_width = min(2 * _MAX_LABEL_WIDTH, width - lefts[node] - 2 * PADDING_X)
            label_lines = _wrap_label(label, max(_compute_min_width(label), wrap_width / 2, remaining_width))
        text_width = max(map(measure_line_width, label_lines))
        strip_lines = wrap_summary(label.summary, max(wrap_width, text_width), allow_short_detail=True)
        box_width = max([text_width, *map(measure_line_width, strip_lines)]) + 2 * PADDING_X
        box_height = (len(label_lines) + len(strip_lines)) * LINE_HEIGHT + 2 * PADDING_Y
        summary_lines.append(strip_lines)
        boxes.append(Rect(lefts[node], 0.0, box_width, box_height))
        lines.append(label_lines)
        for child in child_ranges[node]:
            lefts[child] = lefts[node] + box_width + CONNECTOR_WIDTH
    return boxes, lines, summary_lines


def _compute_band_heights(
    min_band_heights: Sequence[float], child_ranges: Sequence[range], row_height: float
) -> list[float]:
    """Return the height of each node's subtree, if every leaf takes at least `row_height`."""
    band_heights = [0.0] * len(child_ranges)
    for node in reversed(range(len(child_ranges))):
        children_height = sum(band_heights[child] for child in child_ranges[node])
        band_heights[node] = max(min_band_heights[node], children_height or row_height)
    return band_heights


def _find_max_row_height(
    min_band_heights: Sequence[float], child_ranges: Sequence[range], available_height: float
) -> float:
    """Bisect for the largest row height that fits in `available_height`. Return 0 for a large tree."""
    if len(child_ranges) > _MAX_NODES_TO_FIT:
        return 0.0
    low = 0.0
    high = _MAX_ROW_HEIGHT
    for _ in range(_BISECTION_STEP_COUNT):
        row_height = (low + high) / 2
        if _compute_band_heights(min_band_heights, child_ranges, row_height)[0] <= available_height:
            low = row_height
        else:
            high = row_height
    return low


def _compute_middles(boxes: Sequence[Rect], child_ranges: Sequence[range], band_heights: list[float]) -> list[float]:
    """Return the y of each box's centre. Enlarges `band_heights` in place, so that children fill their parent's."""
    tops = [0.0] * len(boxes)
    for node, children in enumerate(child_ranges):
        unused_height = band_heights[node] - sum(band_heights[child] for child in children)
        top = tops[node]
        for child in children:
            band_heights[child] += unused_height / len(children)
            tops[child] = top
            top += band_heights[child]
    middles = [0.0] * len(boxes)
    for node in reversed(range(len(boxes))):
        children = child_ranges[node]
        band_middle = tops[node] + band_heights[node] / 2
        middle = (middles[children[0]] + middles[children[-1]]) / 2 if children else band_middle
        half_height = (boxes[node].height + _ROW_SPACING) / 2
        middles[node] = min(max(middle, tops[node] + half_height), tops[node] + band_heights[node] - half_height)
    return middles


@lru_cache(maxsize=50_000)
def _wrap_to_line_limit(label: BranchLabel, max_width: float, max_lines: int) -> LabelLines:
    """Wrap `label`, increasing `max_width` until it takes at most `max_lines` lines."""
    max_width = max(max_width, _compute_min_width(label))
    lines = _wrap_label(label, max_width)
    while len(lines) > min(max_lines, _MAX_LINES - 1) and max_width < _MAX_LABEL_WIDTH:
        max_width *= _WIDTH_GROWTH_FACTOR
        lines = _wrap_label(label, max_width)
    return lines


@lru_cache(maxsize=50_000)
def _compute_min_width(label: BranchLabel) -> float:
    """Return the smallest width at which the words of `label` break only at underscores."""
    texts = (label.name, True), (label.condition, False)
    widths = (
        fonts.measure_width(word[:_MAX_MEASURED_WORD_LENGTH], bold=bold)
        for text, bold in texts
        for word in re.findall("[^ _]*_|[^ _]+", text)
    )
    return min(_MAX_WORD_WIDTH, max(widths, default=0.0) + fonts.WRAP_TOLERANCE)


@lru_cache(maxsize=50_000)
def _wrap_label(label: BranchLabel, max_width: float) -> LabelLines:
    """Wrap the bold name, the condition and the notes of `label` to `max_width`."""
    name_lines = fonts.wrap_text(label.name, max_width, bold=True) if label.name else ()
    condition_lines: tuple[str, ...] = ()
    if label.condition:
        condition_lines = fonts.wrap_text(label.condition, max_width, max_lines=_MAX_LINES, is_list=True)
    lines: list[tuple[TextRun, ...]] = [
        *(((name, True),) for name in name_lines),
        *(((line, False),) for line in condition_lines),
    ]
    if name_lines and condition_lines:
        inline_lines = _wrap_inline(name_lines[-1], label.condition, max_width)
        if inline_lines and len(inline_lines) <= len(condition_lines):
            lines[len(name_lines) - 1 :] = inline_lines
    notes = (
        line
        for note in label.notes
        for line in fonts.wrap_text(note, max(max_width, _WRAP_WIDTHS[_DEFAULT_WIDTH_INDEX]))
    )
    return (*lines, *(((line, False),) for line in notes))


def _wrap_inline(name: str, condition: str, max_width: float) -> LabelLines:
    """Wrap `condition` starting on the line of `name`. Return () if that would break a word."""
    full_text = f"{name} {condition}"
    bold_extra_width = fonts.measure_width(name, bold=True) - fonts.measure_width(name)
    first_line, *other_lines = fonts.wrap_text(
        full_text, max_width - max(0.0, bold_extra_width), max_lines=_MAX_LINES, is_list=True
    )
    if " ".join([first_line, *other_lines]) != full_text or len(first_line) <= len(name):
        return ()
    return ((f"{name} ", True), (first_line[len(name) + 1 :], False)), *(((line, False),) for line in other_lines)
