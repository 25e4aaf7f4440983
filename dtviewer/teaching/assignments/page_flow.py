"""Printed pages that are filled from the top, one block after another."""

from collections.abc import Sequence
from dataclasses import replace

from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import (
    TEXT_BOX_WIDTH_FACTOR,
    Box,
    PlacedScene,
    Rect,
    Scene,
    Text,
    build_paragraph,
    combine_scenes,
    stack_scenes,
)
from dtviewer.scene.tree.cards import LINE_HEIGHT

COLUMN_SPACING = 24.0
LINE_SPACING = 4.0  # between the parts of one block
_BLOCK_SPACING = 12.0
_HEADING_FONT_SIZE = 16.0
_MAX_HEADING_LINES = 3


class PageFlow:
    """Places scenes below one another, and starts a page when one does not fit."""

    def __init__(self, setup: PageSetup, title: str, caption: str) -> None:
        shape = "a4" if setup.shape == "tight" else setup.shape
        self.setup = replace(setup, shape=shape, title=None, caption=None)
        self._layout = PageLayout(
            self.setup,
            setup.title or title,
            (caption if setup.caption is None else setup.caption) or " ",
            has_fixed_content_size=True,
        )
        self.theme = self._layout.theme
        self.width, self.height = self._layout.available_size
        self._page_blocks: list[list[PlacedScene]] = [[]]
        self._top = 0.0  # of the next block
        self._is_last_scene_tile = False

    @property
    def remaining_height(self) -> float:
        """The height that is left on the current page."""
        return self.height - self._top

    def start_page(self) -> None:
        """Continue on a new page, unless the current one is empty."""
        if self._page_blocks[-1]:
            self._page_blocks.append([])
            self._top = 0.0

    def add_block(self, parts: Sequence[Scene]) -> None:
        """Add `parts` on one page if they fit on one, and otherwise break between them."""
        block_height = sum(part.height + LINE_SPACING for part in parts) - LINE_SPACING
        if self.remaining_height < block_height <= self.height:
            self.start_page()
        for part in parts:
            if part.height > self.remaining_height:
                self.start_page()
            self._page_blocks[-1].append(PlacedScene(part, y=self._top))
            self._top += part.height + LINE_SPACING
        self._top += _BLOCK_SPACING - LINE_SPACING
        self._is_last_scene_tile = False

    def add_tile(self, tile: Scene) -> None:
        """Add `tile`, which fits on a page, beside the last scene if there is space, and otherwise as a block."""
        blocks = self._page_blocks[-1]
        if blocks:
            left = blocks[-1].x + blocks[-1].scene.width + COLUMN_SPACING
            top = blocks[-1].y
            if self._is_last_scene_tile and left + tile.width <= self.width and top + tile.height <= self.height:
                blocks.append(PlacedScene(tile, x=left, y=top))
                self._top = max(self._top, top + tile.height + _BLOCK_SPACING)
                return
        self.add_block([tile])
        self._is_last_scene_tile = True

    def draw_heading(self, text: str, *, is_major: bool = True) -> Scene:
        """Return `text` in bold. Unlike a bold paragraph, it is not taken for the page's title in a deck."""
        size = _HEADING_FONT_SIZE if is_major else fonts.DEFAULT_SIZE
        line_height = size * fonts.LINE_HEIGHT_RATIO
        lines = fonts.wrap_text(text, self.width, size, bold=True, max_lines=_MAX_HEADING_LINES)
        texts = [
            Text(line, 0.0, row * line_height, self.theme.foreground, size, bold=True) for row, line in enumerate(lines)
        ]
        height = len(lines) * line_height
        width = max(text.rect.width for text in texts)
        box = Box(Rect(0, 0, min(self.width, TEXT_BOX_WIDTH_FACTOR * width), height), lines=tuple(texts))
        return Scene.from_shapes([box], width, height)

    def draw_paragraphs(self, paragraphs: Sequence[str], max_width: float | None = None) -> list[Scene]:
        """Return each of `paragraphs`, wrapped to `max_width`. None means the page's width."""
        max_lines = int(self.height // LINE_HEIGHT)
        width = max_width or self.width
        return [build_paragraph(text, width, self.theme.foreground, max_lines=max_lines) for text in paragraphs]

    def build_pages(self) -> list[Scene]:
        """Return the pages."""
        contents = [combine_scenes(blocks, self.width, self.height) for blocks in self._page_blocks]
        return [self._layout.compose_page(content, allow_upscaling=False) for content in contents]


def arrange_side_by_side(left: Scene, right_parts: Sequence[Scene], right_x: float) -> Scene:
    """Return `left`, with `right_parts` stacked at `right_x` and aligned with its top."""
    right = stack_scenes(right_parts, LINE_SPACING)
    placed_scenes = [PlacedScene(left), PlacedScene(right, x=right_x)]
    return combine_scenes(placed_scenes, right_x + right.width, max(left.height, right.height))
