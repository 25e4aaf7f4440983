"""The answers of a whole class, a row for each variant: as a CSV table, and as a printed page."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pandas as pd

from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.teaching.assignments.page_flow import PageFlow
from dtviewer.teaching.assignments.records import Assignment, SummaryCell, TextTable
from dtviewer.teaching.assignments.text_tables import ROW_PADDING, draw_text_table, measure_column_widths
from dtviewer.teaching.assignments.worksheet import format_assignment_title

ONE_PAGE_VARIANT_COUNT = 40
_FONT_SIZES = (12, 11, 10, 9, 8)  # the first at which the table fits is used


def build_answer_frame(assignments: Sequence[Assignment]) -> pd.DataFrame:
    """Return the content of `answers.csv`."""
    rows = [_list_cells(assignment) for assignment in assignments]
    # A dict would drop one of two attributes with the same display name.
    return pd.DataFrame(
        [[cell.csv_text for cell in row] for row in rows], columns=[cell.csv_heading for cell in rows[0]]
    )


def build_answer_pages(assignments: Sequence[Assignment], setup: PageSetup) -> list[Scene]:
    """Return A4 pages with at least `ONE_PAGE_VARIANT_COUNT` rows each, unless the answers are so long that they wrap.

    The attributes' scores are omitted if they do not fit at any font size.
    """
    model = assignments[0].model
    title = f"{setup.title or format_assignment_title(model.tree.target.display_name)}: answers"
    row_count = min(len(assignments), ONE_PAGE_VARIANT_COUNT) + 1
    tables = {has_scores: _build_table(assignments, has_scores=has_scores) for has_scores in (True, False)}
    for has_scores, font_size in product(tables, _FONT_SIZES):
        caption = "Each later split follows the branches that lead to it"
        if has_scores:
            caption = f"Under each attribute is its {model.criterion.inline_label} at the root. {caption}"
        flow = PageFlow(replace(setup, shape="a4", min_font=font_size, title=None, caption=None), title, caption)
        table = tables[has_scores]
        if sum(measure_column_widths(table)) <= flow.width and row_count * (LINE_HEIGHT + ROW_PADDING) <= flow.height:
            break
    for table_part in draw_text_table(table, (flow.width, flow.height), flow.theme, fills_width=True):
        flow.add_block([table_part])
    return flow.build_pages()


def _list_cells(assignment: Assignment) -> list[SummaryCell]:
    """Return the variant's number, followed by its answers."""
    number = str(assignment.variant_number or "")
    answers = [cell for exercise in assignment.exercises for cell in exercise.summary]
    return [SummaryCell("variant", number, "Variant", number or "All"), *answers]


def _build_table(assignments: Sequence[Assignment], *, has_scores: bool) -> TextTable:
    rows = [
        [cell for cell in _list_cells(assignment) if has_scores or not cell.is_optional] for assignment in assignments
    ]
    return TextTable([[cell.heading for cell in rows[0]], *([cell.text for cell in row] for row in rows)])
