"""The slide that compares two models: their scores, and then their trees side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from dtviewer.document.document import DisplayOptions
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import CENTRE, Line, PlacedScene, Scene, Shape, Text, combine_scenes
from dtviewer.scene.tables.grid import TableStyle, build_grid, compute_column_widths
from dtviewer.scene.theme import THEMES, Theme, blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.layout import MAX_SCALE
from dtviewer.scene.tree.shared_layout import TreePair
from dtviewer.scene.tree.tree_scene import TreeScene
from dtviewer.text.model_comparison import ModelComparison

_GUTTER = 24.0
_SPACING = 8.0
_MAX_CONTENT_WIDTH = 1800.0
_MAX_CELL_WIDTH = 230.0
_HIGHLIGHT_FRACTION = 0.15  # of the accent colour, behind a significantly better score


@dataclass(frozen=True)
class TreeComparison:
    """An exportable page for a `comparison` of two models."""

    comparison: ModelComparison
    display_options: DisplayOptions
    needs_multiple_pages: bool = False

    @property
    def title(self) -> str:
        """The names of the models."""
        return self.comparison.title

    @property
    def caption(self) -> str:
        """The conclusion, and the validation method if the models share one."""
        return self.comparison.caption

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return one page. Where space is short, the text above the trees is reduced before they are shrunk."""
        theme = THEMES[setup.theme]
        models = [compared_model.model for compared_model in self.comparison.models]
        tree_pair = TreePair(models, self.display_options, theme, setup.layout_width / 2, progress)
        page, scale = self._compose_page(setup, tree_pair, self.caption)
        if scale < 1:
            page, _ = self._compose_page(setup, tree_pair, "")
        return [page]

    def _compose_page(self, setup: PageSetup, tree_pair: TreePair, caption: str) -> tuple[Scene, float]:
        """Return the page with as much text as leaves the trees their size, and the scale of the trees."""
        theme = THEMES[setup.theme]
        # The legend depends on the direction, so the layout leaves space for either.
        legend_factories = [partial(tree_pair.build_legend, has_bars=has_bars) for has_bars in (False, True)]
        page_layout = PageLayout(setup, self.title, caption, legend_factories)
        available_width, available_height = page_layout.available_size
        width = min(available_width, _MAX_CONTENT_WIDTH)
        side_width = (width - _GUTTER) / 2
        for table, headings in self._list_text_layouts(width, side_width, theme):
            table_extent = table.height + _SPACING if table.items else 0.0
            tree_size = side_width, available_height - table_extent - headings[0].height - _SPACING
            if tree_size[1] <= LINE_HEIGHT and table.items:
                continue
            tree_scenes = tree_pair.build_slide_scenes(tree_size)
            trees = _mark_differences(tree_pair, tree_scenes)
            scale = min(MAX_SCALE, *(min(side_width / tree.width, tree_size[1] / tree.height) for tree in trees))
            if scale >= 1:
                break
        if tree_scenes[0].view.is_horizontal:
            page_layout = PageLayout(setup, self.title, caption, legend_factories[::-1])
        sides = _combine_sides(headings, trees, scale, side_width, theme)
        parts = [PlacedScene(table, x=(width - table.width) / 2), PlacedScene(sides, y=table_extent)]
        return page_layout.compose_page(combine_scenes(parts, width, table_extent + sides.height)), scale

    def _list_text_layouts(self, width: float, side_width: float, theme: Theme) -> list[tuple[Scene, list[Scene]]]:
        """Return the alternatives for the score table and the trees' headings, from the tallest to the shortest."""
        comparison = self.comparison
        side_indices = range(len(comparison.models))

        def build_headings(details: Sequence[str]) -> list[Scene]:
            return [self._build_heading(index, details[index], side_width, theme) for index in side_indices]

        differences = comparison.differences if len(comparison.differences) > 1 else []  # the names state a single one
        settings = [
            " · ".join(f"{difference.title}: {difference.values[index]}" for difference in differences)
            for index in side_indices
        ]
        main_scores = [comparison.format_main_scores(index) or "No validation score" for index in side_indices]
        return [
            (_build_score_table(comparison, width, theme), build_headings(settings)),
            (Scene(0, 0), build_headings(main_scores)),
            (Scene(0, 0), build_headings(["" for _ in side_indices])),
        ]

    def _build_heading(self, side_index: int, details: str, width: float, theme: Theme) -> Scene:
        """Return the label of the model at `side_index`, above a line of `details` unless that is empty."""
        compared_model = self.comparison.models[side_index]
        label = ", ".join(filter(None, (compared_model.label, compared_model.member_text)))
        label = fonts.elide_text(label, width, bold=True)
        shapes: list[Shape] = [Text(label, x=width / 2, y=0, colour=theme.foreground, bold=True, align=CENTRE)]
        if details:
            details = fonts.elide_text(details, width)
            shapes.append(Text(details, x=width / 2, y=LINE_HEIGHT, colour=theme.muted_foreground, align=CENTRE))
        return Scene.from_shapes(shapes, width, len(shapes) * LINE_HEIGHT)


def _build_score_table(comparison: ModelComparison, max_width: float, theme: Theme) -> Scene:
    """Return a row for each model and one for the difference, with as many of the figures as fit in `max_width`.

    The window has a column for each model, which on a slide would leave no height for the trees.
    """
    score_rows = comparison.score_rows
    cells = [["Model", *(row.title for row in score_rows)]]
    for model_index, compared_model in enumerate(comparison.models):
        cells.append([compared_model.label, *(row.cells[model_index].text for row in score_rows)])
    if any(row.difference for row in score_rows):
        cells.append(["Difference", *(row.difference for row in score_rows)])
    column_widths = compute_column_widths(cells, _MAX_CELL_WIDTH)
    column_count = len(column_widths)
    while column_count > 2 and sum(column_widths[:column_count]) > max_width:
        column_count -= 1
    highlight_colour = blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_FRACTION)
    cell_fills = {
        (row_index, column_index): highlight_colour
        for column_index, score_row in enumerate(score_rows[: column_count - 1], 1)
        for row_index, cell in enumerate(score_row.cells, 1)
        if cell.is_better
    }
    style = TableStyle(cell_fills=cell_fills, muted_rows=[len(comparison.models) + 1], max_cell_width=_MAX_CELL_WIDTH)
    return build_grid([row[:column_count] for row in cells], max_width, theme, "Scores", style)


def _mark_differences(tree_pair: TreePair, tree_scenes: Sequence[TreeScene]) -> list[Scene]:
    """Return the `tree_scenes` of `tree_pair`, each with a halo on the nodes at which it differs from the other."""
    scenes = []
    for tree_index, tree_scene in enumerate(tree_scenes):
        scene = tree_scene.scene
        overlay = tree_scene.build_overlay(halo_nodes=tree_pair.list_marked_nodes(tree_index))
        scenes.append(combine_scenes([PlacedScene(scene), PlacedScene(overlay)], scene.width, scene.height))
    return scenes


def _combine_sides(headings: list[Scene], trees: list[Scene], scale: float, side_width: float, theme: Theme) -> Scene:
    """Return each of `trees` at `scale` below its heading, with a divider between the sides."""
    height = headings[0].height + _SPACING + scale * max(tree.height for tree in trees)
    divider_x = side_width + _GUTTER / 2
    divider = Line([(divider_x, 0), (divider_x, height)], colour=theme.grid)
    parts = [PlacedScene(Scene.from_shapes([divider], 2 * side_width, height))]
    for side_index, (heading, tree) in enumerate(zip(headings, trees, strict=True)):
        left = side_index * (side_width + _GUTTER)
        tree_left = left + (side_width - tree.width * scale) / 2
        parts.append(PlacedScene(heading, x=left))
        parts.append(PlacedScene(tree, x=tree_left, y=heading.height + _SPACING, scale=scale))
    return combine_scenes(parts, 2 * side_width + _GUTTER, height)
