"""Blocks that lectures share: a definition, an enlarged chart, a short calculation and a table."""

from dataclasses import replace
from functools import partial

from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Box, PlacedScene, Rect, Scene, Text, build_paragraph, combine_scenes
from dtviewer.scene.tables.grid import TableCells, TableStyle, build_table_chart, compute_column_widths
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.notation import Derivation
from dtviewer.teaching.lectures.slide_deck import require_width

_TERM_FONT_SIZE = 17.0
_DEFINITION_FONT_SIZE = 16.0
_MAX_DEFINITION_LINES = 99
_RULE_WIDTH = 3.0
_DEFINITION_INDENT = 11.0
_CHART_ZOOM = 1.2
_MIN_ZOOMED_WIDTH = 480.0  # a narrower area is on a page whose text is already enlarged
_UNWRAPPED_DERIVATION_WIDTH = 600.0
_HIGHLIGHT_FRACTION = 0.16


def build_definition_block(term: str, definition: str) -> Chart:
    """Return a block with `term` above its `definition`, both larger than the text of other blocks."""

    def draw(available_size: Size, theme: Theme) -> Scene:
        text_width = available_size[0] - _DEFINITION_INDENT
        term_text = fonts.elide_text(term, text_width, _TERM_FONT_SIZE, bold=True)
        heading = Text(term_text, _DEFINITION_INDENT, 0.0, theme.accent, _TERM_FONT_SIZE, bold=True)
        paragraph = build_paragraph(
            definition, text_width, theme.foreground, _DEFINITION_FONT_SIZE, max_lines=_MAX_DEFINITION_LINES
        )
        width = available_size[0]  # a deck centres a narrower block, which would misalign two definitions
        height = heading.rect.height + paragraph.height
        rule = Box(Rect(0.0, 0.0, _RULE_WIDTH, height), fill=theme.accent)
        parts = [
            PlacedScene(Scene.from_shapes([rule, heading], width, height), 0.0, 0.0),
            PlacedScene(paragraph, _DEFINITION_INDENT, heading.rect.height),
        ]
        return combine_scenes(parts, width, height)

    return Chart(term, draw)


def enlarge_chart(chart: Chart) -> Chart:
    """Return a block that draws `chart` smaller than a wide area, so that the deck scales its text up."""

    def draw(available_size: Size, theme: Theme) -> Scene:
        width, height = available_size
        zoom = _CHART_ZOOM if width >= _MIN_ZOOMED_WIDTH else 1.0
        return chart.draw((width / zoom, height / zoom), theme)

    return Chart(chart.title, draw)


def build_compact_derivation_block(derivation: Derivation) -> Chart:
    """Return a block of `derivation` that a narrow column can enlarge for as long as its equations do not wrap."""
    chart = build_derivation_chart(derivation, "")

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        width, height = available_size
        draw = chart.draw_complete or chart.draw
        unwrapped_scene = draw((max(width, _UNWRAPPED_DERIVATION_WIDTH), height), theme)
        if unwrapped_scene and unwrapped_scene.width <= width:
            return unwrapped_scene
        return draw(available_size, theme)

    return replace(chart, draw_complete=draw_complete)


def build_table_block(description: str, cells: TableCells, style: TableStyle) -> Chart:
    """Return a table of `cells` in which the `bold_rows` of `style` are also tinted."""
    get_style = partial(_tint_bold_rows, style, len(cells[0]))
    column_widths = [max(style.min_column_width, width) for width in compute_column_widths(cells, style.max_cell_width)]
    return require_width(build_table_chart(description, "", cells, get_style), sum(column_widths))


def _tint_bold_rows(style: TableStyle, column_count: int, theme: Theme) -> TableStyle:
    colour = blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_FRACTION)
    return style._replace(
        cell_fills={(row, column): colour for row in style.bold_rows for column in range(column_count)}
    )
