"""A tidy layout for nodes of any size, in linear time and without recursion.

It is computed top-down; a horizontal tree swaps the axes. Each subtree keeps its left and right contours, one
level at a time, and moves up to its neighbour until the contours touch.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import sub
from typing import NamedTuple

_SIBLING_SPACING = 9.0
_SUBTREE_SPACING = 13.0
_MIN_LEVEL_SPACING = 20.0
_NOMINAL_LEVEL_SPACING = 32.0
_PREFERRED_LEVEL_SPACING = 46.0
_MAX_LEVEL_SPACING = 220.0
_SNAP_DISTANCE = 14.0
_MAX_STRETCH = 1.6
_SPACING_PER_OFFSET = 0.07  # edges that reach far sideways need more spacing between levels to stay apart
MAX_SCALE = 1.5  # at which a small tree is shown


class NodeExtent(NamedTuple):
    """A node's size: across the levels' direction, and along it before and after the top of its card."""

    breadth: float
    label_length: float
    card_length: float


class LevelBounds(NamedTuple):
    """The positions of one level along the depth axis."""

    start: float  # of its tallest label
    card_start: float
    end: float


@dataclass(frozen=True)
class TreeLayout:
    """The centre and depth of each node, the bounds of each level, and the total breadth."""

    centres: list[float]
    depths: list[int]
    levels: list[LevelBounds]
    breadth: float

    @property
    def length(self) -> float:
        """The total size along the depth axis."""
        return self.levels[-1].end


@dataclass(slots=True)
class _Contour:
    """One side of a subtree: its extent at each level, deepest first, relative to `shift`."""

    extents: list[float]
    shift: float = 0.0

    def merge_behind(self, nearer: "_Contour") -> "_Contour":
        """Return this contour with its top levels replaced by those of `nearer`. May modify it in place."""
        if len(nearer.extents) >= len(self.extents):
            return nearer
        self.extents[-len(nearer.extents) :] = [extent + nearer.shift - self.shift for extent in nearer.extents]
        return self


def compute_tidy_layout(
    extents: Sequence[NodeExtent], child_counts: Sequence[int], available_size: tuple[float, float] = (0.0, 0.0)
) -> TreeLayout:
    """Lay out nodes given in breadth-first order, with their `extents` and `child_counts`.

    The tree is stretched into any unused part of `available_size`.
    """
    child_ranges = [range(first, end) for first, end in pairwise(accumulate(child_counts, initial=1))]
    offsets, left, right = _compute_offsets(extents, child_ranges)
    centres = [-min(left.extents) - left.shift]
    depths = [0]
    for node, children in enumerate(child_ranges):
        for child in children:
            centres.append(centres[node] + offsets[child])
            depths.append(depths[node] + 1)
    level_starts = [bisect_left(depths, depth) for depth in range(depths[-1] + 2)]
    level_ranges = list(pairwise(level_starts))
    widths, label_lengths, card_lengths = zip(*extents, strict=True)
    max_label_lengths = [max(label_lengths[first:end]) for first, end in level_ranges]
    max_card_lengths = [max(card_lengths[first:end]) for first, end in level_ranges]
    max_offsets = [max(map(abs, offsets[first:end])) for first, end in level_ranges]
    breadth = centres[0] + max(right.extents) + right.shift
    length = sum(max_label_lengths) + sum(max_card_lengths) + _NOMINAL_LEVEL_SPACING * depths[-1]
    scale = max(1.0, min(MAX_SCALE, available_size[0] / breadth, available_size[1] / length))
    stretch = min(_MAX_STRETCH, available_size[0] / scale / breadth)
    if stretch > 1:
        start = min(centre * stretch - width / 2 for centre, width in zip(centres, widths, strict=True))
        centres = [centre * stretch - start for centre in centres]
        breadth = max(centre + width / 2 for centre, width in zip(centres, widths, strict=True))
    levels = _compute_level_bounds(max_label_lengths, max_card_lengths, max_offsets, available_size[1] / scale)
    return TreeLayout(centres=centres, depths=depths, levels=levels, breadth=breadth)


def _compute_offsets(
    extents: Sequence[NodeExtent], child_ranges: Sequence[range]
) -> tuple[list[float], _Contour, _Contour]:
    """Return each node's offset from its parent, and the left and right contours of the whole tree."""
    offsets = [0.0] * len(extents)
    contours: dict[int, tuple[_Contour, _Contour]] = {}
    for node in reversed(range(len(extents))):
        if child_ranges[node]:
            left, right = _merge_child_contours(child_ranges[node], contours, extents, offsets)
        else:
            left = _Contour([])
            right = _Contour([])
        half_breadth = extents[node].breadth / 2
        left.extents.append(-half_breadth - left.shift)
        right.extents.append(half_breadth - right.shift)
        contours[node] = left, right
    left, right = contours[0]
    return offsets, left, right


def _merge_child_contours(
    children: range, contours: dict[int, tuple[_Contour, _Contour]], extents: Sequence[NodeExtent], offsets: list[float]
) -> tuple[_Contour, _Contour]:
    """Write the `offsets` of `children` from their parent, and return their merged left and right contours."""
    subtree_indices = [index for index, child in enumerate(children) if len(contours[child][0].extents) > 1]
    left, right = contours.pop(children[0])
    positions = [0.0]
    for child in children[1:]:
        child_left, child_right = contours.pop(child)
        overlaps = list(map(sub, reversed(right.extents), reversed(child_left.extents)))
        overlaps[0] -= _SUBTREE_SPACING - _SIBLING_SPACING
        position = max(overlaps) + right.shift - child_left.shift + _SUBTREE_SPACING
        child_left.shift += position
        child_right.shift += position
        left = child_left.merge_behind(left)
        right = right.merge_behind(child_right)
        positions.append(position)
    for first, last in pairwise(subtree_indices):  # leaves between two subtrees share the space that those leave
        slack = positions[last] - positions[last - 1] - _SIBLING_SPACING
        slack -= (extents[children[last]].breadth + extents[children[last - 1]].breadth) / 2
        for index in range(first + 1, last):
            positions[index] += slack * (index - first) / (last - first)
    middle = positions[-1] / 2
    if len(positions) > 2:  # a child that is nearly below its parent looks better exactly so
        nearest = min(positions, key=lambda position: abs(position - middle))
        middle = nearest if abs(nearest - middle) < _SNAP_DISTANCE else middle
    offsets[children.start : children.stop] = [position - middle for position in positions]
    left.shift -= middle
    right.shift -= middle
    return left, right


def _compute_level_bounds(
    max_label_lengths: list[float], max_card_lengths: list[float], max_offsets: list[float], available_length: float
) -> list[LevelBounds]:
    """Return the bounds of each level, spaced out to use `available_length`."""
    spacings = [
        min(_MAX_LEVEL_SPACING, max(_MIN_LEVEL_SPACING, _SPACING_PER_OFFSET * offset)) for offset in max_offsets[1:]
    ]
    unused_length = max(0.0, available_length - sum(max_label_lengths) - sum(max_card_lengths) - sum(spacings))
    extra_spacing = unused_length / max(1, len(spacings))
    levels = []
    start = 0.0
    for depth, spacing in enumerate([*spacings, 0.0]):
        card_start = start + max_label_lengths[depth]
        end = card_start + max_card_lengths[depth]
        levels.append(LevelBounds(start=start, card_start=card_start, end=end))
        start = end + max(spacing, min(_PREFERRED_LEVEL_SPACING, spacing + extra_spacing))
    return levels
