"""Fits blocks to the content area of a slide, at the largest scale at which they are complete."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import PlacedScene, Scene, paginate_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size

COLUMN_SPACING = 24.0
BLOCK_SPACING = 10.0
WIDTH_TOLERANCE = 0.5
MAX_BLOCK_SCALE = 1.7  # at which text is as large as the title
_SCALES = (1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 1.6, MAX_BLOCK_SCALE)
_MAX_COLUMN_SCALE_RATIO = 1.35  # so that the text of two columns does not look unrelated
_MAX_EXTRA_SPACING = 22.0  # between two blocks, where there is unused height
_MIN_COLUMN_WIDTH = 150.0
_TOP_MARGIN_FRACTION = 0.4  # of the unused height
_PAGE_HEIGHT_STEP = 0.95


class Arrangement(NamedTuple):
    """Two columns of blocks, between full-width blocks. The right column has the width that the left one leaves."""

    left: Sequence[Chart] = ()
    right: Sequence[Chart] = ()
    top: Sequence[Chart] = ()
    bottom: Sequence[Chart] = ()


class Stack(NamedTuple):
    """Scenes that go one below another, and their scale."""

    scenes: Sequence[Scene]
    scale: float

    @property
    def width(self) -> float:
        """The scaled width."""
        return self.scale * max((scene.width for scene in self.scenes), default=0.0)

    @property
    def height(self) -> float:
        """The scaled height, with the minimum spacing."""
        return self.scale * (sum(scene.height for scene in self.scenes) + self._spacing_count * BLOCK_SPACING)

    @property
    def _spacing_count(self) -> int:
        return max(0, len(self.scenes) - 1)

    def enlarge(self, available_size: Size, max_scale: float) -> "Stack":
        """Return the stack at the largest scale up to `max_scale` that fits in `available_size`. It never shrinks."""
        factor = min(available_size[0] / max(1.0, self.width), available_size[1] / max(1.0, self.height))
        return self._replace(scale=max(self.scale, min(max_scale, factor * self.scale)))

    def position(self, x: float, y: float, height: float) -> list[PlacedScene]:
        """Return the scenes spread over the `height` below `y`. A paragraph is left-aligned, and the rest centred."""
        unused_height = max(0.0, height - self.height)
        extra_spacing = min(_MAX_EXTRA_SPACING, unused_height / (self._spacing_count + 1))
        y += _TOP_MARGIN_FRACTION * (unused_height - self._spacing_count * extra_spacing)
        placed_scenes = []
        for scene in self.scenes:
            is_paragraph = len(scene.items) == 1
            offset = 0.0 if is_paragraph else (self.width - scene.width * self.scale) / 2
            placed_scenes.append(PlacedScene(scene, x + offset, y, self.scale))
            y += (scene.height + BLOCK_SPACING) * self.scale + extra_spacing
        return placed_scenes


@dataclass(frozen=True)
class BlockFitter:
    """Lays out blocks in a content area of `available_size`."""

    available_size: Size
    theme: Theme

    def fit_arrangements(self, arrangements: Sequence[Arrangement]) -> list[PlacedScene] | None:
        """Return the layout of the first of `arrangements` that fits at the largest scale, or None if none fits."""
        best_layout = None
        larger_scales = list(_SCALES)
        for arrangement in arrangements:
            while larger_scales:
                layout = self._fit(arrangement, larger_scales[0])
                if layout is None:
                    break
                best_layout = layout
                del larger_scales[0]
        return best_layout

    def fit_column(self, blocks: Sequence[Chart], available_size: Size) -> Stack | None:
        """Return `blocks` at the largest scale at which they are complete in `available_size`, or None."""
        stacks = (self.draw_stack(blocks, available_size, scale) for scale in reversed(_SCALES))
        return next(filter(None, stacks), None)

    def draw_stack(self, blocks: Sequence[Chart], available_size: Size, scale: float) -> Stack | None:
        """Return `blocks` at `scale`, or None if they are then not complete in `available_size`."""
        width, height = available_size
        scenes = []
        for block in blocks:
            scene = (block.draw_complete or block.draw)((width / scale, height / scale), self.theme)
            if scene is None:
                return None
            scenes.append(scene)
        stack = Stack(scenes, scale)
        return stack if stack.width <= width + WIDTH_TOLERANCE and stack.height <= height + WIDTH_TOLERANCE else None

    def paginate(self, scenes: Sequence[Scene]) -> list[list[PlacedScene]]:
        """Return `scenes` on as few pages as possible, equally full, and enlarged by one scale."""
        width, height = self.available_size
        pages = paginate_scenes(scenes, height, BLOCK_SPACING)
        page_height = height * _PAGE_HEIGHT_STEP
        max_scene_height = max((scene.height for scene in scenes), default=height)
        while page_height >= max(1.0, max_scene_height):
            lower_pages = paginate_scenes(scenes, page_height, BLOCK_SPACING)
            if len(lower_pages) > len(pages):
                break
            pages = lower_pages
            page_height *= _PAGE_HEIGHT_STEP
        stacks = [Stack([page], 1.0).enlarge(self.available_size, MAX_BLOCK_SCALE) for page in pages]
        scale = min((stack.scale for stack in stacks), default=1.0)
        left = max(0.0, width - scale * max((page.width for page in pages), default=0.0)) / 2
        return [[PlacedScene(page, x=left, scale=scale)] for page in pages]

    def _fit(self, arrangement: Arrangement, scale: float) -> list[PlacedScene] | None:
        """Return the layout of `arrangement` with no block smaller than `scale`, or None if it does not fit."""
        width, height = self.available_size
        top = self.draw_stack(arrangement.top, self.available_size, scale)
        bottom = self.draw_stack(arrangement.bottom, self.available_size, scale)
        if top is None or bottom is None:
            return None
        if not arrangement.left:
            stack = Stack([*top.scenes, *bottom.scenes], scale)
            if stack.height > height + WIDTH_TOLERANCE:
                return None
            return stack.position((width - stack.width) / 2, 0.0, height)

        top_height = top.height + BLOCK_SPACING * scale if top.scenes else 0.0
        bottom_height = bottom.height + BLOCK_SPACING * scale if bottom.scenes else 0.0
        columns = self._fit_columns(arrangement, height - top_height - bottom_height, scale)
        if columns is None:
            return None
        left, right = columns
        margin = (width - left.width - COLUMN_SPACING - right.width) / 3
        right_x = left.width + COLUMN_SPACING + 2 * margin
        column_height = height - top_height - bottom_height
        if top.scenes or bottom.scenes:
            column_height = min(column_height, max(left.height, right.height) + 2 * _MAX_EXTRA_SPACING)
        y = _TOP_MARGIN_FRACTION * (height - top_height - column_height - bottom_height)
        return [
            *top.position((width - top.width) / 2, y, top.height),
            *left.position(margin, y + top_height, column_height),
            *right.position(right_x, y + top_height, column_height),
            *bottom.position((width - bottom.width) / 2, y + top_height + column_height, bottom_height),
        ]

    def _fit_columns(self, arrangement: Arrangement, height: float, scale: float) -> tuple[Stack, Stack] | None:
        """Return the two columns of `arrangement`, each enlarged from `scale` into any unused space, or None."""
        width = self.available_size[0] - COLUMN_SPACING
        if height <= 0:
            return None
        left = self.draw_stack(arrangement.left, (width - _MIN_COLUMN_WIDTH * scale, height), scale)
        if left is None:
            return None
        right = self.draw_stack(arrangement.right, (width - left.width, height), scale)
        if right is None:
            return None
        max_scale = min(MAX_BLOCK_SCALE, _MAX_COLUMN_SCALE_RATIO * scale)
        right = right.enlarge((width - left.width, height), max_scale)
        return left.enlarge((width - right.width, height), max_scale), right
