"""The pages of a lesson, which share one layout so that a diagram keeps its position from page to page."""

from collections.abc import Sequence
from dataclasses import replace

from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart, Exportable, LegendFactory, PageLayout
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.reveal import clear_reveal_steps, reveal_scene
from dtviewer.scene.shapes import PlacedScene, Scene, build_paragraph, combine_scenes
from dtviewer.scene.theme import THEMES, Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.layout import MAX_SCALE
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.lectures.block_layout import COLUMN_SPACING, Arrangement, BlockFitter


def build_text_blocks(*paragraphs: str) -> list[Chart]:
    """Return a block for each of `paragraphs` that is not empty."""
    return [_build_text_block(text) for text in paragraphs if text]


def _build_text_block(text: str) -> Chart:
    def draw_truncated(available_size: Size, theme: Theme) -> Scene:
        width, height = available_size
        return build_paragraph(text, width, theme.foreground, max_lines=max(1, int(height // LINE_HEIGHT)))

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        width, height = available_size
        scene = build_paragraph(text, width, theme.foreground, max_lines=99)
        return scene if scene.height <= height else None

    return Chart("", draw_truncated, draw_complete=draw_complete)


def build_static_block(scene: Scene) -> Chart:
    """Return a block that always draws `scene`, which is already laid out for the available size."""
    return Chart("", lambda *_: scene)


def require_width(block: Chart, min_width: float) -> Chart:
    """Return `block` as one that is never complete in less than `min_width`."""

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        if available_size[0] < min_width:
            return None
        return (block.draw_complete or block.draw)(available_size, theme)

    return replace(block, draw_complete=draw_complete)


def reveal_block(block: Chart, step: int) -> Chart:
    """Return `block` set to appear at `step`, counted from 1. Its space is reserved from the start."""

    def draw(available_size: Size, theme: Theme) -> Scene:
        return reveal_scene(block.draw(available_size, theme), step)

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        scene = (block.draw_complete or block.draw)(available_size, theme)
        return reveal_scene(scene, step) if scene else None

    def draw_pages(available_size: Size, theme: Theme) -> list[Scene]:
        return [reveal_scene(scene, step) for scene in _draw_block_pages(block, available_size, theme)]

    return replace(block, draw=draw, draw_complete=draw_complete, draw_pages=draw_pages)


def _draw_block_pages(block: Chart, available_size: Size, theme: Theme) -> list[Scene]:
    if block.draw_pages:
        return block.draw_pages(available_size, theme)
    return [block.draw(available_size, theme)]


class SlideDeck:
    """Lays out blocks on slides, and accumulates the slides in `pages`."""

    def __init__(
        self,
        setup: PageSetup,
        progress: Progress,
        legend_factories: Sequence[LegendFactory] = (),
        *,
        longest_caption: str = "Caption",
    ) -> None:
        self.setup = replace(setup, title=None, caption=None)
        if setup.shape == "tight":
            self.setup = replace(self.setup, shape="16:9")
        self.theme = THEMES[setup.theme]
        self.progress = progress
        self._legend_factories = legend_factories
        self.available_size = self._create_page_layout("Title", longest_caption).available_size
        self._fitter = BlockFitter(self.available_size, self.theme)
        self.pages: list[Scene] = []

    def get_left_column_size(self, width_fraction: float) -> Size:
        """Return the size of a column that takes `width_fraction` of the available width."""
        return self.available_size[0] * width_fraction, self.available_size[1]

    def add_exportable(
        self, exportable: Exportable, title: str | None = None, caption: str | None = None, *, multi_page: bool = True
    ) -> None:
        """Add the pages of `exportable`, in its own layout. None keeps its own title or caption."""
        self.pages += exportable.build_pages(
            replace(self.setup, title=title, caption=caption), multi_page=multi_page, progress=self.progress
        )

    def try_add_arrangement(
        self, title: str, caption: str, arrangements: Sequence[Arrangement], speaker_notes: Sequence[str] = ()
    ) -> bool:
        """Add one slide with whichever of `arrangements` can be shown largest. Return False if none fits."""
        placed_scenes = self._fitter.fit_arrangements(arrangements)
        if placed_scenes:
            self._add_page(title, caption, placed_scenes, speaker_notes)
        return bool(placed_scenes)

    def add_stacked_blocks(
        self, title: str, caption: str, blocks: Sequence[Chart], speaker_notes: Sequence[str] = ()
    ) -> None:
        """Add `blocks` one below another or, if they are too high, in two columns or on several equally full pages."""
        if self.try_add_arrangement(title, caption, [Arrangement(top=blocks)], speaker_notes):
            return
        columns = [Arrangement(blocks[:count], blocks[count:]) for count in range(1, len(blocks))]
        if self.try_add_arrangement(title, caption, columns, speaker_notes):
            return
        scenes = [scene for block in blocks for scene in _draw_block_pages(block, self.available_size, self.theme)]
        for index, placed_scenes in enumerate(self._fitter.paginate(scenes)):
            page_title = f"{title}, continued" if index else title
            self._add_page(page_title, caption, placed_scenes, speaker_notes)

    def add_side_by_side(
        self,
        title: str,
        caption: str,
        left_block: Chart,
        right_blocks: Sequence[Chart],
        *,
        left_fraction: float,
        speaker_notes: Sequence[str] = (),
    ) -> None:
        """Add `left_block`, in `left_fraction` of the width, beside `right_blocks`.

        If they do not fit so, they are rearranged, and only then continued on further pages.
        """
        width, height = self.available_size
        left_size = self.get_left_column_size(left_fraction)
        right_x = left_size[0] + COLUMN_SPACING
        left = self._fitter.draw_stack([left_block], left_size, 1.0)
        right = self._fitter.fit_column(right_blocks, (width - right_x, height))
        if left and right:
            left = left.enlarge(left_size, MAX_SCALE)
            placed_scenes = [
                *left.position((left_size[0] - left.width) / 2, 0.0, height),
                *right.position((right_x + width - right.width) / 2, 0.0, height),
            ]
            self._add_page(title, caption, placed_scenes, speaker_notes)
            return
        arrangements = []
        for count in range(len(right_blocks), 0, -1):
            arrangements.append(Arrangement([left_block], right_blocks[:count], bottom=right_blocks[count:]))
        if not self.try_add_arrangement(title, caption, arrangements, speaker_notes):
            self.add_stacked_blocks(title, caption, [left_block, *right_blocks], speaker_notes)

    def _add_page(
        self, title: str, caption: str, placed_scenes: list[PlacedScene], speaker_notes: Sequence[str]
    ) -> None:
        self.progress.check_cancelled()
        page_layout = self._create_page_layout(title, caption)
        content = combine_scenes(placed_scenes, *self.available_size)
        if not self.setup.build_up:
            content = clear_reveal_steps(content)
        self.pages.append(page_layout.compose_page(content, [caption, *speaker_notes]))

    def _create_page_layout(self, title: str, caption: str) -> PageLayout:
        return PageLayout(self.setup, title, caption or " ", self._legend_factories, has_fixed_content_size=True)
