"""Direct labels for the lines of a plot, positioned clear of every line and of each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.scene import fonts
from dtviewer.scene.shapes import Line, Rect, Shape, Text
from dtviewer.scene.tree.cards import LINE_HEIGHT

END_LABEL_SPACING = 8.0
_MAX_END_LABEL_OVERHANG = 3.0  # below the plot area, above the tick labels
_SAMPLE_COUNT = 200  # points on each line
_ANCHOR_STRIDE = 5  # in sampled points
_LABEL_SPACING = 3.0
_COLLISION_PENALTY = 10.0  # for each point under a label; it exceeds any distance from the preferred anchor
_AMBIGUITY_PENALTY = 1.5  # for a label that is nearer to another line than to its own
_KEY_LINE_LENGTH = 18.0
_ALIGNMENTS = (1.0, 0.0)


class LineLabel(NamedTuple):
    """The name of a line, to be drawn beside it."""

    text: str
    line: Line
    colour: str
    anchor_fraction: float = 1.0  # the preferred position, as a fraction of the line's length


def position_line_labels(labels: Sequence[LineLabel], shapes: Sequence[Shape], area: Rect) -> list[Text]:
    """Return a text inside `area` beside the line of each of `labels`, clear of the texts among `shapes`.

    Earlier labels choose first. A label with no free position is omitted.
    """
    sampled_lines = [_sample_line(label.line) for label in labels]
    occupied_rects = [shape.rect for shape in shapes if isinstance(shape, Text)]
    texts = []
    for index, label in enumerate(labels):
        other_lines = sampled_lines[:index] + sampled_lines[index + 1 :]
        other_points = np.vstack([np.empty((0, 2)), *other_lines])
        text = _position_label(label, sampled_lines[index], other_points, occupied_rects, area)
        if text:
            texts.append(text)
            occupied_rects.append(text.rect.with_margin(_LABEL_SPACING))
    return texts


def stack_end_labels(labels: Sequence[LineLabel], area: Rect) -> list[Text]:
    """Return each of `labels` to the right of `area`, as level with its line's right end as the others allow."""
    end_ys = [float(_sample_line(label.line)[-1, 1]) for label in labels]
    order = np.argsort(end_ys, kind="stable")
    offsets = LINE_HEIGHT * np.arange(len(labels))
    # Without their offsets, the tops must not decrease. Averaging both directions centres each cluster.
    reduced_tops = np.array(end_ys)[order] - LINE_HEIGHT / 2 - offsets
    pushed_down = np.maximum.accumulate(reduced_tops)
    pushed_up = np.minimum.accumulate(reduced_tops[::-1])[::-1]
    max_reduced_top = area.bottom - len(labels) * LINE_HEIGHT + _MAX_END_LABEL_OVERHANG
    tops = ((pushed_down + pushed_up) / 2).clip(area.y - LINE_HEIGHT / 2, max_reduced_top) + offsets
    return [
        Text(labels[index].text, x=area.right + END_LABEL_SPACING, y=top, colour=labels[index].colour)
        for index, top in zip(order.tolist(), tops.tolist(), strict=True)
    ]


def build_line_key(labels: Sequence[LineLabel], area: Rect) -> list[Shape]:
    """Return a row for each of `labels`, with a piece of its line, in the lower right corner of `area`."""
    left = area.right - max(fonts.measure_width(label.text) for label in labels)
    top = area.bottom - _LABEL_SPACING - len(labels) * LINE_HEIGHT
    shapes: list[Shape] = []
    for row, label in enumerate(labels):
        y = top + (row + 0.5) * LINE_HEIGHT
        line_end = left - 2 * _LABEL_SPACING
        shapes.append(label.line._replace(points=[(line_end - _KEY_LINE_LENGTH, y), (line_end, y)]))
        shapes.append(Text(label.text, x=left, y=y - LINE_HEIGHT / 2, colour=label.colour))
    return shapes


def _sample_line(line: Line) -> Floats:
    """Return evenly spaced points on `line`, from left to right, shape (_SAMPLE_COUNT, 2)."""
    points = np.asarray(line.points, float)
    if points[0, 0] > points[-1, 0]:
        points = points[::-1]
    distances = np.append(0.0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    sample_distances = np.linspace(0, distances[-1], _SAMPLE_COUNT)
    return np.column_stack([np.interp(sample_distances, distances, coordinates) for coordinates in points.T])


def _position_label(
    label: LineLabel, points: Floats, other_points: Floats, occupied_rects: Sequence[Rect], area: Rect
) -> Text | None:
    """Return the text of `label` at its best position beside `points`, or None if no position is free."""
    text = Text(label.text, x=0, y=0, colour=label.colour)
    _, _, width, height = text.rect
    anchor_indices = np.arange(_SAMPLE_COUNT - 1, -1, -_ANCHOR_STRIDE)
    offsets = [
        (-alignment * width + (1 - 2 * alignment) * _LABEL_SPACING, y_offset)
        for y_offset in (_LABEL_SPACING, -height - _LABEL_SPACING)
        for alignment in _ALIGNMENTS
    ]
    corners = (points[anchor_indices, np.newaxis] + np.array(offsets)).reshape(-1, 2)
    centres = corners + np.array([width, height]) / 2

    def compute_distances(line_points: Floats) -> Floats:
        """Return the distance from each candidate's box to each of `line_points`; 0 inside the box."""
        separations = np.abs(line_points - centres[:, np.newaxis]) - np.array([width, height]) / 2
        return np.asarray(np.linalg.norm(separations.clip(0), axis=2))

    own_distances = compute_distances(points)
    other_distances = compute_distances(other_points)
    collision_counts = (own_distances < 1).sum(axis=1) + (other_distances < 1).sum(axis=1)
    is_ambiguous = other_distances.min(axis=1, initial=np.inf) < own_distances.min(axis=1) + _LABEL_SPACING
    costs = np.repeat(np.abs(anchor_indices / _SAMPLE_COUNT - label.anchor_fraction), len(offsets))
    costs += _COLLISION_PENALTY * collision_counts + np.where(is_ambiguous, _AMBIGUITY_PENALTY, 0.0)
    for x, y in corners[np.argsort(costs, kind="stable")].tolist():
        rect = Rect(x, y, width, height)
        is_inside = area.contains(rect.x, rect.y) and area.contains(rect.right, rect.bottom)
        if is_inside and not any(map(rect.intersects, occupied_rects)):
            return text._replace(x=x, y=y)
    return None
