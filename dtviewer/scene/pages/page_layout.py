"""A page's frame: its title, caption and legend, and the space that they leave for content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol, runtime_checkable

import pandas as pd

from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.pages.page_setup import PAGE_SIZES, PageSetup
from dtviewer.scene.shapes import (
    CENTRE,
    Box,
    Drawing,
    PlacedDrawing,
    PlacedScene,
    Rect,
    Scene,
    Text,
    build_paragraph,
    combine_scenes,
    flatten_scene,
    stack_scenes,
)
from dtviewer.scene.theme import THEMES, Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.layout import MAX_SCALE
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.export_caveats import prefix_caveats

_MARGIN = 22.0
_SPACING = 9.0
_TEXT_OUTSET = 4  # the header and the footer extend this far into the margin
_CAPTION_SPACING = 1.0
_LEGEND_SPACING = 30  # from the title beside it; a footnote leaves half of this
_MAX_LEGEND_ROWS = 3
_LEGEND_BASELINE_FRACTION = 0.7  # of the difference in height, which aligns the legend with the title's baseline
_TITLE_FONT_SIZE = 24.0
_DEFINITION_TITLE_FONT_SIZE = 30.0
_DEFINITION_FONT_SIZE = 24.0
_MAX_DEFINITION_LINES = 4
_MIN_TITLE_FONT_SIZE = fonts.DEFAULT_SIZE + 2
_TITLE_SIZE_STEP = 2
_MIN_TITLE_SHRINK_RATIO = 0.8  # a title that would have to shrink more is wrapped
_FIXED_TITLE_WIDTH_FRACTION = 0.45
_MAX_TITLE_LINES = 3
_MAX_MEASURED_LENGTH = 400
_TIGHT_TEXT_WIDTH = 720.0
_TIGHT_CHART_SIZE = (640.0, 420.0)
_CHART_ZOOM = 1.25
_MIN_CONTENT_HEIGHT_FRACTION = 0.48
_TOP_SPACE_FRACTION = 0.4  # of the unused height, which goes above the content
_PAGE_NUMBER_WIDTH = _MARGIN - 2
_FOOTER_TEXT_OFFSET = LINE_HEIGHT + 1  # from the bottom of the page

LegendFactory = Callable[[float, int], Scene]  # takes max_width and max_rows


class Exportable(Protocol):
    """Something that can be exported."""

    @property
    def title(self) -> str:
        """The default page title."""
        ...

    @property
    def caption(self) -> str:
        """The default page caption."""
        ...

    @property
    def needs_multiple_pages(self) -> bool:
        """Whether it requires a format that can hold several pages."""
        ...

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages. `multi_page` says whether the format can hold more than one."""
        ...


@runtime_checkable
class Preparable(Protocol):
    """An exportable whose title is provisional until slow work is done. Its `build_pages` does that work if need be."""

    def prepare(self, progress: Progress) -> Exportable:
        """Return the same content with its final title, and with the results of that work."""
        ...


ExportableFactory = Callable[[Progress], Exportable]  # called off the GUI thread


class PageLayout:
    """A page that is laid out at 14 points, and then scaled to the setup's minimum font size."""

    def __init__(
        self,
        setup: PageSetup,
        title: str,
        caption: str,
        legend_factories: Sequence[LegendFactory] = (),
        *,
        has_fixed_content_size: bool = False,
        footnote: str = "",
    ) -> None:
        """Lay out the header and the footer.

        The first of `legend_factories` is drawn, with space for any of them. With `has_fixed_content_size`, the content
        area does not depend on the text, so content keeps its position from page to page.
        """
        self.theme = THEMES[setup.theme]
        self._zoom = setup.min_font / fonts.DEFAULT_SIZE
        self._is_tight = setup.shape == "tight"
        page_width, page_height = PAGE_SIZES[setup.shape]
        self._width = page_width / self._zoom
        self._height = page_height / self._zoom
        text_width = _TIGHT_TEXT_WIDTH if self._is_tight else self._width - 2 * _MARGIN
        title = title if setup.title is None else setup.title
        caption = caption if setup.caption is None else setup.caption
        self._emphasizes_caption = setup.emphasizes_caption
        preferred_title_size = _DEFINITION_TITLE_FONT_SIZE if setup.emphasizes_caption else _TITLE_FONT_SIZE
        title_size = max(_MIN_TITLE_FONT_SIZE, preferred_title_size / max(1, self._zoom))
        if not has_fixed_content_size:
            title_size = _fit_title_size(title, title_size, text_width)
        # The content keeps about half the page. The footer is dropped first, and then lines of the header.
        if has_fixed_content_size:
            attempts = [(1, True)]
        else:
            attempts = [(4, True), (4, False), (3, False), (2, False), (1, False)]
        for max_lines, has_footer in attempts:
            self.has_footer = has_footer
            visible_footnote = footnote if has_footer else ""
            visible_legend_factories = legend_factories if setup.legend and has_footer else ()
            self._lay_out_text(
                title,
                caption,
                visible_footnote,
                visible_legend_factories,
                text_width=text_width,
                title_size=title_size,
                max_lines=max_lines,
                has_fixed_content_size=has_fixed_content_size,
            )
            if self.available_size[1] >= _MIN_CONTENT_HEIGHT_FRACTION * self._height:
                break

    def _lay_out_text(
        self,
        title: str,
        caption: str,
        footnote: str,
        legend_factories: Sequence[LegendFactory],
        *,
        text_width: float,
        title_size: float,
        max_lines: int,
        has_fixed_content_size: bool,
    ) -> None:
        """Build the header, legend and footnote, and set the top and bottom margins that they need."""
        requested_legend_rows = max_lines + 1 if has_fixed_content_size else max_lines
        max_legend_rows = min(_MAX_LEGEND_ROWS, requested_legend_rows)
        legends = [build_legend(text_width, max_legend_rows) for build_legend in legend_factories] or [Scene(0, 0)]
        self._legend = legends[0]
        legend_width = max(candidate.width for candidate in legends)
        legend_height = max(candidate.height for candidate in legends)
        width_beside_legend = text_width - legend_width - _LEGEND_SPACING
        if has_fixed_content_size:
            title_width = _FIXED_TITLE_WIDTH_FRACTION * text_width
        else:
            title_width = fonts.measure_width(title, title_size, bold=True)
        is_one_row = legend_height <= title_size * fonts.LINE_HEIGHT_RATIO
        self._is_legend_in_header = (
            bool(title) and not (self._is_tight or footnote) and is_one_row and title_width <= width_beside_legend
        )
        heading_width = width_beside_legend if self._is_legend_in_header else text_width
        heading = build_paragraph(
            title,
            heading_width,
            self.theme.foreground,
            title_size,
            bold=True,
            max_lines=min(_MAX_TITLE_LINES, max_lines),
        )
        caption_scene = self._build_caption(caption, text_width, max_lines)
        self._legend_offset = _LEGEND_BASELINE_FRACTION * (heading.height - legend_height)
        self._header = stack_scenes([heading, caption_scene], _CAPTION_SPACING) if title else Scene(0, 0)
        self._is_footer_one_row = (
            is_one_row
            and fonts.measure_width(footnote[:_MAX_MEASURED_LENGTH]) <= width_beside_legend
            and not self._is_tight
        )
        footnote_width = width_beside_legend + _LEGEND_SPACING / 2 if self._is_footer_one_row else text_width
        self._footnote = build_paragraph(footnote, footnote_width, self.theme.muted_foreground, max_lines=max_lines)
        footer_legend_height = 0.0 if self._is_legend_in_header else legend_height
        heights = self._footnote.height, footer_legend_height
        footer_height = max(heights) if self._is_footer_one_row else sum(heights)
        header_extent = self._header.height + _SPACING - 1 if title else 0
        footer_extent = footer_height + _SPACING - _TEXT_OUTSET if footer_height else 0
        self._top = _MARGIN + header_extent
        self._bottom = _MARGIN + footer_extent

    def _build_caption(self, caption: str, max_width: float, max_lines: int) -> Scene:
        if not self._emphasizes_caption:
            return build_paragraph(caption, max_width, self.theme.muted_foreground, max_lines=max_lines)
        font_size = max(fonts.DEFAULT_SIZE, _DEFINITION_FONT_SIZE / max(1, self._zoom))
        return build_paragraph(caption, max_width, self.theme.foreground, font_size, max_lines=_MAX_DEFINITION_LINES)

    @property
    def available_size(self) -> Size:
        """The width and height of the content area."""
        return self._width - 2 * _MARGIN, self._height - self._top - self._bottom

    def compose_page(self, content: Scene, speaker_notes: Sequence[str] = (), *, allow_upscaling: bool = True) -> Scene:
        """Return the page with `content` scaled to fit. Small content is enlarged if `allow_upscaling`."""
        if self._is_tight:
            area_width = max(part.width for part in (content, self._header, self._legend, self._footnote))
            area_height = content.height
            scale = 1.0
        else:
            area_width, area_height = self.available_size
            max_scale = MAX_SCALE if allow_upscaling else 1.0
            scale = min(max_scale, area_width / max(1, content.width), area_height / max(1, content.height))
        width = area_width + 2 * _MARGIN
        height = area_height + self._top + self._bottom
        content_left = (width - content.width * scale) / 2
        content_top = self._top
        if allow_upscaling:
            content_top += (area_height - content.height * scale) * _TOP_SPACE_FRACTION
        footer_bottom = height - _MARGIN + _TEXT_OUTSET
        parts = [
            PlacedScene(self._header, x=_MARGIN, y=_MARGIN - _TEXT_OUTSET),
            PlacedScene(content, x=content_left, y=content_top, scale=scale),
            self._position_legend(width, footer_bottom),
            PlacedScene(self._footnote, x=_MARGIN, y=footer_bottom - self._footnote.height),
        ]
        zoomed_page = PlacedScene(combine_scenes(parts, width, height), scale=self._zoom)
        page = combine_scenes([zoomed_page], width * self._zoom, height * self._zoom, self.theme.background)
        return replace(page, speaker_notes=speaker_notes)

    def _position_legend(self, page_width: float, footer_bottom: float) -> PlacedScene:
        """Return the legend beside the title, beside or above the footnote, or else centred in the footer."""
        legend = self._legend
        footnote_height = self._footnote.height
        right_aligned_x = page_width - _MARGIN - legend.width
        if self._is_legend_in_header:
            return PlacedScene(legend, x=right_aligned_x, y=_MARGIN - _TEXT_OUTSET + self._legend_offset)
        if footnote_height and self._is_footer_one_row:
            return PlacedScene(legend, x=right_aligned_x, y=footer_bottom - legend.height)
        x = _MARGIN if footnote_height else (page_width - legend.width) / 2
        return PlacedScene(legend, x=x, y=footer_bottom - legend.height - footnote_height)


def _fit_title_size(title: str, preferred_size: float, max_width: float) -> float:
    """Return `preferred_size` if `title` then fits on one line of `max_width`, and otherwise a smaller font size."""
    title_width = fonts.measure_width(title[:_MAX_MEASURED_LENGTH], preferred_size, bold=True)
    fitting_size = preferred_size * max_width / max(1.0, title_width)
    if fitting_size >= preferred_size:
        return preferred_size
    size = preferred_size - _TITLE_SIZE_STEP
    if fitting_size >= _MIN_TITLE_SHRINK_RATIO * preferred_size:
        size = min(size, int(fitting_size))
    return max(_MIN_TITLE_FONT_SIZE, size)


def add_page_number(page: Scene, page_number: int, setup: PageSetup) -> Scene:
    """Return `page` with `page_number` in its bottom right corner."""
    return _add_footer_text(page, str(page_number), setup, width=_PAGE_NUMBER_WIDTH, right_offset=1, role="number")


def add_footer_label(page: Scene, label: str, setup: PageSetup) -> Scene:
    """Return `page` with `label` beside its page number."""
    label = fonts.elide_text(label, setup.layout_width - 2 * (_MARGIN + _SPACING))
    return _add_footer_text(
        page, label, setup, width=fonts.measure_width(label) + _SPACING, right_offset=_MARGIN + _SPACING, role=""
    )


def _add_footer_text(
    page: Scene, text: str, setup: PageSetup, *, width: float, right_offset: float, role: Literal["", "number"]
) -> Scene:
    line = Text(text, x=width / 2, y=0, colour=THEMES[setup.theme].muted_foreground, align=CENTRE)
    zoom = setup.min_font / fonts.DEFAULT_SIZE
    drawing = Drawing([Box(Rect(0, 0, width, LINE_HEIGHT), lines=(line,), role=role)], width, LINE_HEIGHT)
    placed = PlacedDrawing(
        drawing, x=page.width - zoom * (width + right_offset), y=page.height - zoom * _FOOTER_TEXT_OFFSET, scale=zoom
    )
    return replace(page, items=[*page.items, placed])


@dataclass(frozen=True)
class Chart:
    """An exportable plot that draws itself at any size. A list, such as a derivation, may use less height."""

    title: str
    draw: Callable[[Size, Theme], Scene]
    caption: str = ""
    draw_pages: Callable[[Size, Theme], list[Scene]] | None = None  # for content that may need several pages
    draw_complete: Callable[[Size, Theme], Scene | None] | None = None  # untruncated; None if it does not fit
    needs_multiple_pages: bool = False
    build_frame: Callable[[Progress], pd.DataFrame] | None = None  # its numbers; None if it is not a table of them
    screen_variant: "Chart | None" = None  # what a window shows instead, if that is laid out differently

    def draw_on_slide(self, available_size: Size, theme: Theme) -> Scene:
        """Return the chart's only page at `available_size`, or as much as fits if it needs several."""
        pages = self.draw_pages(available_size, theme) if self.draw_pages else []
        return pages[0] if len(pages) == 1 else self.draw(available_size, theme)

    def with_caveats(self, caveats: Sequence[str]) -> "Chart":
        """Return the chart with `caveats` at the start of its caption."""
        return replace(self, caption=prefix_caveats(self.caption, caveats))

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the chart's pages, enlarged if it then still fits on one."""
        page_layout = PageLayout(setup, self.title, self.caption)
        available_size = _TIGHT_CHART_SIZE if setup.shape == "tight" else page_layout.available_size
        # The alt text and the notes must not keep a caption that the user has replaced or left off.
        caption = self.caption if setup.caption is None else setup.caption
        if setup.title == "":
            caption = ""
        alt_text = f"{setup.title or self.title}. {caption}"

        def draw_at_zoom(zoom: float) -> list[Scene]:
            zoomed_size = available_size[0] / zoom, available_size[1] / zoom
            if self.draw_pages:
                return self.draw_pages(zoomed_size, page_layout.theme)
            return [self.draw(zoomed_size, page_layout.theme)]

        scenes = draw_at_zoom(_CHART_ZOOM) if setup.min_font <= fonts.DEFAULT_SIZE else []
        if (
            len(scenes) != 1
            or scenes[0].height > available_size[1] / _CHART_ZOOM
            or scenes[0].width > available_size[0] / _CHART_ZOOM
        ):
            scenes = draw_at_zoom(1.0)
        if len(scenes) > 1 and not multi_page:
            scenes = [self.draw(available_size, page_layout.theme)]
        return [
            page_layout.compose_page(flatten_scene(scene, alt_text), [caption], allow_upscaling=len(scenes) == 1)
            for scene in scenes
        ]
