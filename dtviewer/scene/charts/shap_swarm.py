"""The layout of one attribute's row of a beeswarm: its points, their shades, and the labels of its categories."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.scene import fonts
from dtviewer.text.shap_text import format_attribute_value

SHADE_COUNT = 6
CATEGORY_SHADE = -1  # of a category that has no order
MISSING_SHADE = -2
_BIN_WIDTH_FACTOR = 1.7  # this and the next are multiples of the radius, so neighbours overlap a little
_LEVEL_HEIGHT_FACTOR = 1.4
_MAX_CANDIDATE_CATEGORIES = 12
_MAX_LABEL_COUNT = 5
_LABEL_SPACING = 10.0
_MAX_LABEL_WIDTH_FRACTION = 0.5  # of the plot
_MAX_LABEL_WIDTH = 180.0


class Swarm(NamedTuple):
    """The points that are drawn."""

    indices: Ints  # into the x coordinates that were laid out
    offsets: Floats  # vertical, from the centre of the row


class CategoryLabel(NamedTuple):
    """The name of a category, beside the mean SHAP value of its rows."""

    text: str
    anchor_x: float
    left: float = 0.0

    @property
    def width(self) -> float:
        """The width of `text`."""
        return fonts.measure_width(self.text)


def lay_out_swarm(scene_xs: Floats, radius: float, height: float) -> Swarm:
    """Stack the points at `scene_xs`, which are in random order, within `height`.

    If the tallest stack does not fit, each keeps its first points, in proportion to the square root of its count.
    """
    level_height = _LEVEL_HEIGHT_FACTOR * radius
    max_level = max(0, int((height / 2 - radius) // level_height))
    capacity = 2 * max_level + 1
    bins = np.floor(scene_xs / (_BIN_WIDTH_FACTOR * radius)).astype(np.int64)
    order = np.argsort(bins, kind="stable")
    _, starts, counts = np.unique(bins[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(starts, counts)
    kept_counts = counts
    if counts.max() > capacity:
        kept_counts = np.ceil(capacity * np.sqrt(counts / counts.max()))
    is_kept = ranks < np.repeat(kept_counts, counts)
    ranks = ranks[is_kept]
    # Alternate bins start in opposite directions, so that the swarm does not lean to one side.
    directions = np.where((ranks + bins[order][is_kept]) % 2, 1.0, -1.0)
    levels = (ranks + 1) // 2
    return Swarm(order[is_kept], np.asarray(directions * levels * level_height, np.float64))


def compute_shades(column: Column, values: Floats) -> Ints:
    """Return the shade of each of the encoded `values`: from 0 up by its rank, or one of the negative shades."""
    if column.is_categorical and not column.is_ordered:
        return np.full(len(values), CATEGORY_SHADE)
    shades = np.full(len(values), MISSING_SHADE)
    is_present = ~np.isnan(values)
    if is_present.any():
        _, value_indices, counts = np.unique(values[is_present], return_inverse=True, return_counts=True)
        # Ranks keep outliers from using up the scale. They are stretched, so that two values get its two ends.
        middle_ranks = np.cumsum(counts) - counts / 2
        fractions = (middle_ranks - middle_ranks[0]) / max(1.0, np.ptp(middle_ranks))
        shades[is_present] = np.minimum(SHADE_COUNT - 1, SHADE_COUNT * fractions).astype(np.int64)[value_indices]
    return shades


def list_category_means(column: Column, values: Floats, shap_values: Floats, weights: Floats) -> dict[str, float]:
    """Return the mean SHAP value by label, for the categories that contribute most in total, in that order."""
    codes, code_indices = np.unique(values, return_inverse=True)
    totals = np.bincount(code_indices, weights * shap_values)
    means = totals / np.bincount(code_indices, weights)
    order = np.argsort(-np.abs(totals), kind="stable")[:_MAX_CANDIDATE_CATEGORIES]
    return {format_attribute_value(column, float(codes[index])): float(means[index]) for index in order}


def position_category_labels(anchor_xs: dict[str, float], left: float, right: float) -> list[CategoryLabel]:
    """Return the labels that fit on one line from `left` to `right`. Earlier keys of `anchor_xs` take precedence."""
    max_width = min(_MAX_LABEL_WIDTH, _MAX_LABEL_WIDTH_FRACTION * (right - left - _LABEL_SPACING))
    labels: list[CategoryLabel] = []
    for text, anchor_x in anchor_xs.items():
        candidates = [*labels, CategoryLabel(fonts.elide_text(text, max_width), anchor_x)]
        labels = _spread_labels(sorted(candidates, key=lambda label: label.anchor_x), left, right) or labels
        if len(labels) == _MAX_LABEL_COUNT:
            break
    return labels


def _spread_labels(labels: Sequence[CategoryLabel], left: float, right: float) -> list[CategoryLabel]:
    """Return the ascending `labels`, each over its anchor and clear of the others, or none if that is impossible."""
    slack = _LABEL_SPACING / 2
    max_lefts: list[float] = []
    max_right = right
    for label in reversed(labels):
        max_lefts.append(min(label.anchor_x + slack, max_right - label.width))
        max_right = max_lefts[-1] - _LABEL_SPACING
    min_lefts: list[float] = []
    min_left = left
    for label in labels:
        min_lefts.append(max(label.anchor_x - slack - label.width, min_left))
        min_left = min_lefts[-1] + label.width + _LABEL_SPACING
    if any(low > high for low, high in zip(min_lefts, reversed(max_lefts), strict=True)):
        return []

    # Pushing from the left and from the right are both valid, and their mean shares the displacement.
    rightward_lefts: list[float] = []
    min_left = left
    for label, low, high in zip(labels, min_lefts, reversed(max_lefts), strict=True):
        rightward_lefts.append(min(high, max(low, min_left, label.anchor_x - label.width / 2)))
        min_left = rightward_lefts[-1] + label.width + _LABEL_SPACING
    leftward_lefts: list[float] = []
    max_right = right
    for label, low, high in zip(reversed(labels), reversed(min_lefts), max_lefts, strict=True):
        leftward_lefts.append(max(low, min(high, max_right - label.width, label.anchor_x - label.width / 2)))
        max_right = leftward_lefts[-1] - _LABEL_SPACING
    return [
        label._replace(left=(rightward_left + leftward_left) / 2)
        for label, rightward_left, leftward_left in zip(labels, rightward_lefts, reversed(leftward_lefts), strict=True)
    ]
