"""The table of a worked example's rows, whose later columns can appear at a later step of the slide."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.reveal import reveal_scene
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_grid, compute_column_widths
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.boosting.worked_rounds import WorkedExample

_MAX_ROW_HEIGHT = 1.2 * ROW_HEIGHT


class TableColumn(NamedTuple):
    """A heading, with a text and optionally a fill for each row. An empty fill paints nothing."""

    heading: str
    texts: Sequence[str]
    fills: Sequence[str] = ()


def build_row_number_column(example: WorkedExample[Any]) -> TableColumn:
    """Return the numbers that the rows have in the table."""
    return TableColumn("Row", [str(row + 1) for row in example.rows])


def build_attribute_column(example: WorkedExample[Any], attribute: int) -> TableColumn:
    """Return the rows' values of `attribute`."""
    dataset = example.model.training.dataset
    column = dataset.attributes[attribute]
    return TableColumn(
        column.display_name, list(map(column.format_display_value, dataset.values[attribute, example.rows]))
    )


def build_round_table(columns_by_step: dict[int, Sequence[TableColumn]], description: str) -> Chart:
    """Return a block with the columns of each reveal step, from left to right."""
    cells_by_step = {step: _list_cells(columns) for step, columns in columns_by_step.items()}
    natural_widths = {step: sum(compute_column_widths(cells)) for step, cells in cells_by_step.items()}

    def draw(available_size: Size, theme: Theme) -> Scene:
        max_width, max_height = available_size
        width_ratio = max_width / sum(natural_widths.values())
        parts = []
        left = 0.0
        for step, cells in cells_by_step.items():
            row_height = max(ROW_HEIGHT - 2, min(_MAX_ROW_HEIGHT, int(max_height / len(cells))))
            style = TableStyle(_list_fills(columns_by_step[step]), row_height=row_height)
            grid = build_grid(cells, natural_widths[step] * width_ratio, theme, description, style)
            parts.append(PlacedScene(reveal_scene(grid, step), x=left))
            left += grid.width
        return combine_scenes(parts, left, parts[0].scene.height)

    def draw_complete(available_size: Size, theme: Theme) -> Scene | None:
        return draw(available_size, theme) if sum(natural_widths.values()) <= available_size[0] else None

    return Chart("", draw, draw_complete=draw_complete)


def _list_cells(columns: Sequence[TableColumn]) -> list[tuple[str, ...]]:
    return list(zip(*([column.heading, *column.texts] for column in columns), strict=True))


def _list_fills(columns: Sequence[TableColumn]) -> dict[tuple[int, int], str]:
    return {
        (row, column_index): fill
        for column_index, column in enumerate(columns)
        for row, fill in enumerate(column.fills, 1)
        if fill
    }
