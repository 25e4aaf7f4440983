"""Rows under the header that describe the columns: Orange's types and roles, a survey's questions, or units."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dtviewer.data.readers.csv.header import is_number_or_date, is_units_row
from dtviewer.data.readers.csv.orange import read_orange_header
from dtviewer.data.readers.csv.records import Record
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.formatting import quote_text

_SAMPLE_ROWS = 30
_MIN_QUESTION_LENGTH = 3  # the characters before a question mark; a shorter text may be a missing value marker
_MAX_NAME_WORDS = 2


@dataclass(frozen=True)
class Preamble:
    """The column names, and what the rows under them declare, by column index."""

    names: list[str]
    row_count: int = 0
    description: str = ""  # completes "Skipped line 2, which …"
    column_types: dict[int, ColumnType] = field(default_factory=dict)
    roles: dict[int, Role] = field(default_factory=dict)
    display_names: dict[int, str] = field(default_factory=dict)
    trailing_blank_count: int = 0  # of the blank lines that belong to the header
    is_orange: bool = False


def read_preamble(names: Record, rows: Sequence[Record], *, is_tab_file: bool) -> Preamble:
    """Return what the first of `rows`, the non-blank records under the header `names`, say about the columns."""
    header = names.stripped_cells
    if not rows:
        return Preamble(header)
    if orange := read_orange_header(names, rows, is_tab_file=is_tab_file):
        return Preamble(
            names=orange.names,
            row_count=orange.row_count,
            description="gave the columns' types and roles",
            column_types=orange.column_types,
            roles=orange.roles,
            trailing_blank_count=orange.trailing_blank_count,
            is_orange=True,
        )
    if survey := _read_survey_preamble(header, rows):
        return survey
    if is_units_row(rows[0], rows[1:]):
        first_unit = quote_text(rows[0].non_empty_cells[0])
        return Preamble(header, row_count=1, description=f"looks like units ({first_unit})")
    return Preamble(header)


def _read_survey_preamble(header: list[str], rows: Sequence[Record]) -> Preamble | None:
    """Return the preamble if `header` has short codes and `rows` start with questions, then optionally import ids."""
    has_import_ids = len(rows) > 2 and all("ImportId" in text for text in rows[1].non_empty_cells)
    questions = rows[0]
    if not has_import_ids and not _is_question_row(questions, header, rows[1:]):
        return None
    row_count = 2 if has_import_ids else 1
    display_names = {}
    for index, text in enumerate(questions.stripped_cells):
        if text:
            display_names[index] = " ".join(text.split())
    return Preamble(
        names=header,
        row_count=row_count,
        description="gave the survey's questions; they are now the display names",
        display_names=display_names,
    )


def _is_question_row(record: Record, header: list[str], data_rows: Sequence[Record]) -> bool:
    """Return whether `record` holds survey questions, under the codes in `header` and above the responses."""
    certain_count = 0
    likely_count = 0
    for index, text in enumerate(record.stripped_cells):
        responses = [row.get_cell(index) for row in data_rows if row.get_cell(index)]
        if text and (is_number_or_date(text) or text in responses):
            return False
        has_question_mark = _has_question_mark(text) and not any(map(_has_question_mark, responses))
        is_above_values = bool(responses) and all(map(is_number_or_date, responses[:_SAMPLE_ROWS]))
        word_counts = [len(response.split()) for response in responses]
        is_longest = bool(responses) and len(text.split()) > max(_MAX_NAME_WORDS, *word_counts)
        if has_question_mark or (is_longest and is_above_values):
            certain_count += 1
        if has_question_mark or is_longest or (is_above_values and " " in text):
            likely_count += 1
    are_names_codes = not any(" " in name and name != record.get_cell(index) for index, name in enumerate(header))
    cell_count = len(record.non_empty_cells)
    return certain_count > 0 and are_names_codes and cell_count > 1 and 2 * likely_count >= cell_count


def _has_question_mark(text: str) -> bool:
    """Return whether `text` has a question mark after its first few characters."""
    return "?" in text[_MIN_QUESTION_LENGTH:]
