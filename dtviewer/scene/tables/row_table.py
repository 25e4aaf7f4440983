"""The rows at a node, with each class in its colour."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from dtviewer.data.encoding.column import Column, Floats, Ints
from dtviewer.data.encoding.dataset import Dataset
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_rounded_number, format_weight
from dtviewer.model.ensembles.boosters import RESIDUAL_COLUMN
from dtviewer.model.tree.tree import Tree
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import Scene, build_paragraph, stack_scenes
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle, build_grid, compute_column_widths
from dtviewer.scene.theme import Theme, blend_colours, get_class_colours
from dtviewer.scene.tree.tree_scene import Size

_MAX_ROWS = 60
_MAX_COLUMNS = 24
_SHORT_TABLE_ROWS = 20
_SAMPLED_ROWS = 8
_MIN_PARTIAL_WIDTH = 360.0
_FOOTER_SPACING = 1.0
_CLASS_TINT_FRACTION = 0.3
_HIGHLIGHT_TINT_FRACTION = 0.1


def _format_value(column: Column, value: float) -> str:
    if np.isnan(value):
        return "?"
    return format_rounded_number(value) if column is RESIDUAL_COLUMN else column.format_display_value(value)


@dataclass(frozen=True)
class RowTable:
    """A table of the rows of `dataset` that have a nonzero weight."""

    dataset: Dataset
    weights: Floats  # of every row; those with none are not shown
    display_options: DisplayOptions
    highlighted_attribute: int | None = None  # if set, the rows are sorted by its values
    numbered_rows: Ints | None = None  # ascending indices to number from 1; None numbers rows as the source table does
    weight_title: str = "Weight"
    format_weight: Callable[[float], str] = format_weight
    positive_class: int | None = field(kw_only=True)  # a class code, which decides the class colours
    shown_attributes: Sequence[int] | None = field(default=None, kw_only=True)  # None shows them all
    stump: Tree | None = field(default=None, kw_only=True)  # of the highlighted attribute; its branches group the rows

    @property
    def is_short(self) -> bool:
        """Whether there are few enough rows to show them all at once."""
        return bool(np.count_nonzero(self.weights) <= _SHORT_TABLE_ROWS)

    def build_chart(self, caption: str) -> Chart:
        """Return the table as an exportable chart with `caption`."""
        is_small = self.is_short and len(self._list_columns()) <= _MAX_COLUMNS
        draw_complete = self.draw_complete if is_small else None
        return Chart("The rows", self.draw, caption=caption, draw_pages=self.draw_pages, draw_complete=draw_complete)

    def build_lesson_block(self, *, include_all_rows: bool) -> Chart:
        """Return the table for a lesson page: every row if `include_all_rows`, else as many as fit."""
        if include_all_rows:
            return Chart("The rows", self.draw, draw_pages=self.draw_pages, draw_complete=self.draw_complete)
        return Chart("The rows", self.draw, draw_complete=self._draw_if_wide_enough)

    def build_excerpt_block(self, max_rows: int, max_width: float) -> Chart:
        """Return `max_rows` evenly spaced rows, with the columns that fit in `max_width` and a count of the rest."""
        rows, omitted_row_count = self._sample_rows(max_rows)

        @cache
        def draw_excerpt(theme: Theme) -> Scene:
            return self._draw_truncated(rows, omitted_row_count, (max_width, math.inf), theme)

        return Chart("The rows", lambda _, theme: draw_excerpt(theme))

    def build_attribute_block(self, attribute: int) -> Chart:
        """Return the rows with only `attribute` and the target, sorted by `attribute`. Many rows are sampled."""
        is_short = np.count_nonzero(self.weights) <= _SHORT_TABLE_ROWS
        rows, omitted_row_count = self._sample_rows(_SHORT_TABLE_ROWS if is_short else _SAMPLED_ROWS)
        rows = np.take(rows, np.argsort(self.dataset.values[attribute, rows], kind="stable")).tolist()
        table = replace(self, highlighted_attribute=attribute)

        @cache
        def draw_rows(theme: Theme) -> Scene:
            grid = table._build_grid(rows, [attribute], math.inf, theme)
            if not omitted_row_count:
                return grid
            footer = build_paragraph(format_count(omitted_row_count, "more row"), grid.width, theme.muted_foreground)
            return stack_scenes([grid, footer], _FOOTER_SPACING)

        return Chart("The rows", lambda _, theme: draw_rows(theme))

    def _sample_rows(self, max_rows: int) -> tuple[list[int], int]:
        """Return the indices of up to `max_rows` evenly spaced rows, and the number of other rows."""
        rows = np.flatnonzero(self.weights)
        positions = np.linspace(0, len(rows) - 1, min(max_rows, len(rows))).round().astype(int)
        return rows[positions].tolist(), len(rows) - len(positions)

    def _draw_if_wide_enough(self, available_size: Size, theme: Theme) -> Scene | None:
        return self.draw(available_size, theme) if available_size[0] >= _MIN_PARTIAL_WIDTH else None

    def draw_complete(self, available_size: Size, theme: Theme) -> Scene | None:
        """Draw every row and column, or return None if they do not fit in `available_size`."""
        rows = self._list_rows()
        columns = self._list_columns()
        if len(rows) > _MAX_ROWS or len(columns) > _MAX_COLUMNS or (len(rows) + 1) * ROW_HEIGHT > available_size[1]:
            return None
        fits = sum(compute_column_widths(self._format_cells(rows, columns))) <= available_size[0]
        return self._build_grid(rows, columns, available_size[0], theme) if fits else None

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Draw as many rows and columns as fit, with a count of the rest."""
        rows = self._list_rows()
        max_rows = min(_MAX_ROWS, max(1, int(available_size[1] // ROW_HEIGHT) - 2))
        return self.draw_complete(available_size, theme) or self._draw_truncated(
            rows[:max_rows], len(rows[max_rows:]), available_size, theme
        )

    def draw_pages(self, available_size: Size, theme: Theme) -> list[Scene]:
        """Draw the table on as many pages as needed, or truncated if it exceeds the row or column limit."""
        rows = self._list_rows()
        max_rows = max(1, int(available_size[1] // ROW_HEIGHT) - 2)
        complete_scene = self.draw_complete(available_size, theme)
        if complete_scene:
            return [complete_scene]
        if len(rows) > _MAX_ROWS or len(self.dataset.attributes) > _MAX_COLUMNS:
            return [self.draw(available_size, theme)]
        row_groups = [rows[start : start + max_rows] for start in range(0, len(rows), max_rows)]
        return [
            self._build_grid(row_group, columns, available_size[0], theme)
            for columns in self._group_columns(rows, available_size[0])
            for row_group in row_groups
        ]

    def _group_columns(self, rows: list[int], max_width: float) -> list[list[int]]:
        """Partition the attributes into consecutive groups that each fit in `max_width`."""
        groups: list[list[int]] = [[]]
        for column in range(min(len(self.dataset.attributes), _MAX_COLUMNS)):
            if groups[-1] and sum(compute_column_widths(self._format_cells(rows, [*groups[-1], column]))) > max_width:
                groups.append([])
            groups[-1].append(column)
        return groups

    def _list_rows(self) -> list[int]:
        """Return the indices of the rows, in display order."""
        rows = np.flatnonzero(self.weights)
        if self.highlighted_attribute is not None and len(rows) <= _MAX_ROWS:
            rows = rows[np.argsort(self.dataset.values[self.highlighted_attribute, rows], kind="stable")]
        row_list = list(rows.tolist())
        return sorted(row_list, key=self._get_branch) if self.stump else row_list

    def _list_columns(self) -> Sequence[int]:
        """Return the indices of the attributes to show."""
        return range(len(self.dataset.attributes)) if self.shown_attributes is None else self.shown_attributes

    def _get_branch(self, row: int) -> int:
        """Return the branch of `stump` that `row` takes, or 0 if there is none. A row with no single branch is last."""
        if not self.stump or self.highlighted_attribute is None:
            return 0
        branch = self.stump.select_branch(0, self.dataset.values[self.highlighted_attribute, row])
        return branch if branch >= 0 else len(self.stump) - 1

    def _draw_truncated(self, rows: list[int], omitted_row_count: int, available_size: Size, theme: Theme) -> Scene:
        """Draw `rows` with the columns that fit, above a count of the omitted rows and columns."""
        attribute_count = len(self._list_columns())
        columns = sorted(self._list_columns(), key=lambda column: column != self.highlighted_attribute)[:_MAX_COLUMNS]
        while len(columns) > 1 and sum(compute_column_widths(self._format_cells(rows, columns))) > available_size[0]:
            columns.pop()
        omitted_counts = (omitted_row_count, "more row"), (attribute_count - len(columns), "more column")
        footer = " and ".join(format_count(number, noun) for number, noun in omitted_counts if number)
        table = self._build_grid(rows, sorted(columns), available_size[0], theme)
        footer_scene = build_paragraph(footer, available_size[0], theme.muted_foreground, max_lines=1)
        return stack_scenes([table, footer_scene], _FOOTER_SPACING)

    def _format_cells(self, rows: Sequence[int], columns: Sequence[int]) -> list[list[str]]:
        """Return the headings and the text of each of `rows`, for the attributes `columns` and the target."""
        dataset = self.dataset
        series = [
            *((dataset.attributes[attribute], dataset.values[attribute]) for attribute in columns),
            (dataset.target, dataset.y),
        ]
        is_weighted = any(self.weights[row] != 1 for row in rows)
        cells = [["#", *(column.display_name for column, _ in series)]]
        if is_weighted:
            cells[0].append(self.weight_title)
        for row in rows:
            row_cells = [str(self._get_row_number(row))]
            for column, values in series:
                row_cells.append(_format_value(column, values[row]))
            if is_weighted:
                row_cells.append(self.format_weight(self.weights[row]))
            cells.append(row_cells)
        return cells

    def _get_row_number(self, row: int) -> int:
        """Return the number that is printed beside the row with index `row`."""
        if self.numbered_rows is None:
            return row + 1
        return int(np.searchsorted(self.numbered_rows, row)) + 1

    def _build_grid(self, rows: Sequence[int], columns: Sequence[int], max_width: float, theme: Theme) -> Scene:
        """Draw the cells, with the target and the highlighted attribute filled."""
        colours = get_class_colours(self.dataset.target, self.positive_class, self.display_options.colours, theme)
        highlight_fill = blend_colours(theme.card_fill, theme.accent, _HIGHLIGHT_TINT_FRACTION)
        fills = {}
        branches = list(map(self._get_branch, rows))
        shaded_branches = sorted(set(branches))[::2]  # alternate ones, so that each group stands apart
        for index, (row, branch) in enumerate(zip(rows, branches, strict=True), 1):
            if colours:
                class_colour = colours[int(self.dataset.y[row])]
                fills[index, len(columns) + 1] = blend_colours(theme.card_fill, class_colour, _CLASS_TINT_FRACTION)
            is_shaded = branch in shaded_branches
            if is_shaded and self.highlighted_attribute is not None and self.highlighted_attribute in columns:
                fills[index, columns.index(self.highlighted_attribute) + 1] = highlight_fill
        cells = self._format_cells(rows, columns)
        scene = build_grid(cells, max_width, theme, "The rows at this node", TableStyle(cell_fills=fills))
        return replace(scene, hit_regions=())
