"""Pages of paragraphs, in the largest type that fits."""

import math
from collections.abc import Sequence
from dataclasses import replace

from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.shapes import Scene, build_paragraph, paginate_scenes, stack_scenes
from dtviewer.scene.tree.tree_scene import Size

_FONT_SIZES = (20.0, 18.0, 16.0, fonts.DEFAULT_SIZE)
_SPACING_RATIO = 0.7  # between paragraphs, in font sizes
_MAX_SPACING_RATIO = 1.7


def fit_paragraphs(lines: Sequence[str], available_size: Size, colour: str) -> Scene | None:
    """Return a paragraph for each of `lines`, or None if they do not fit in `available_size` at any font size."""
    for font_size in _FONT_SIZES:
        paragraphs = _build_paragraphs(lines, available_size, colour, font_size)
        unused_height = available_size[1] - sum(paragraph.height for paragraph in paragraphs)
        spacing = min(_MAX_SPACING_RATIO * font_size, unused_height / len(paragraphs))
        if spacing >= _SPACING_RATIO * font_size:
            return stack_scenes(paragraphs, spacing)
    return None


def build_text_pages(page_layout: PageLayout, lines: Sequence[str]) -> list[Scene]:
    """Return pages with a paragraph for each of `lines`. Several pages are filled about equally."""
    available_size = page_layout.available_size
    colour = page_layout.theme.foreground
    if scene := fit_paragraphs(lines, available_size, colour):
        scenes = [scene]
    else:
        paragraphs = _build_paragraphs(lines, available_size, colour, fonts.DEFAULT_SIZE)
        scenes = _paginate_evenly(paragraphs, available_size[1], _SPACING_RATIO * fonts.DEFAULT_SIZE)
    return [
        page_layout.compose_page(replace(scene, width=available_size[0]), lines, allow_upscaling=False)
        for scene in scenes
    ]


def _paginate_evenly(paragraphs: Sequence[Scene], page_height: float, spacing: float) -> list[Scene]:
    """Return as few pages of `paragraphs` as possible, at the least height that needs no more of them."""
    pages = paginate_scenes(paragraphs, page_height, spacing)
    min_height = sum(page.height for page in pages) / len(pages)
    for height in range(math.ceil(min_height), math.floor(page_height), math.ceil(spacing)):
        shorter_pages = paginate_scenes(paragraphs, height, spacing)
        if len(shorter_pages) == len(pages):
            return shorter_pages
    return pages


def _build_paragraphs(lines: Sequence[str], available_size: Size, colour: str, font_size: float) -> list[Scene]:
    width, height = available_size
    max_lines = int(height // (fonts.LINE_HEIGHT_RATIO * font_size))
    return [build_paragraph(line, width, colour, font_size, max_lines=max_lines) for line in lines]
