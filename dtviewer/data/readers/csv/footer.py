"""Finding where a table ends: above any totals, notes and empty lines."""

import csv
import re
from typing import NamedTuple

from dtviewer.data.inference.missing import DEFAULT_MISSING_MARKERS, PLACEHOLDERS
from dtviewer.data.inference.numbers import is_number, parse_number
from dtviewer.data.readers.csv.header import COMMENT_PREFIXES
from dtviewer.data.readers.csv.records import DelimitedText, Record

_TAIL_BYTES = 1 << 18
_TAIL_LINES = 5000
_MAX_FOOTER_LINES = 30
_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|totale|totaal|sum|summe|gesamt|suma|somme|average|mean|итого|всего|合計|合计|总计|합계)"
    r"(?: \w*\W*\d.*)?:?",
    re.IGNORECASE,
)
_REMARK = re.compile(r"(?:sources?|notes?)\b.*:.*|\(\d+ rows?.*\)", re.IGNORECASE)
_MIN_SENTENCE_WORDS = 4
_COMPANY_NAME = "total"  # the one label that is also an ordinary name


class TableEnd(NamedTuple):
    """The byte offset at which the rows end, and the non-blank records on either side of it."""

    offset: int
    last_rows: list[Record]  # only the last few, and none that spans lines
    footer: list[Record]


def find_table_end(
    text: DelimitedText, start_offset: int, head_records: list[Record], column_count: int, *, keep_footer: bool
) -> TableEnd:
    """Return where the rows that begin at `start_offset` end."""
    tail = _read_tail_records(text, start_offset)
    end = _skip_trailing_blanks(tail, len(tail))
    while not keep_footer and end > 1:
        footer_start = _find_footer_start(tail[:end], head_records, column_count, start_offset)
        if footer_start >= end:
            break
        end = _skip_trailing_blanks(tail, footer_start)
    end_offset = tail[end].start_offset if end < len(tail) else len(text.data)
    last_rows = [record for record in tail[:end] if record.non_empty_cells]
    footer = [record for record in tail[end:] if record.non_empty_cells]
    return TableEnd(end_offset, last_rows, footer)


def _skip_trailing_blanks(records: list[Record], end: int) -> int:
    """Return the length of `records[:end]` without its trailing blank records."""
    while end and not records[end - 1].non_empty_cells:
        end -= 1
    return end


def _read_tail_records(text: DelimitedText, start_offset: int) -> list[Record]:
    """Return the last lines after `start_offset`, as far back as each is a complete record. Line numbers are 0."""
    tail_offset = max(start_offset, len(text.data) - _TAIL_BYTES)
    lines = text.data[tail_offset:].splitlines(keepends=True)
    if tail_offset > start_offset:
        lines = lines[1:]  # the first may be incomplete
    records: list[Record] = []
    offset = len(text.data)
    non_empty_count = 0
    for line in reversed(lines[-_TAIL_LINES:]):
        has_unpaired_quote = line.count(text.dialect.quote.encode()) % 2 == 1
        if has_unpaired_quote or non_empty_count > _MAX_FOOTER_LINES:
            break
        offset -= len(line)
        try:
            cells = next(text.dialect.parse_lines([line.decode()]))
        except csv.Error:
            break
        records.append(Record(line_number=0, start_offset=offset, cells=cells))
        if records[-1].non_empty_cells:
            non_empty_count += 1
    return records[::-1]


def _find_footer_start(tail: list[Record], head: list[Record], column_count: int, start_offset: int) -> int:
    """Return the index in `tail` at which the last block of the footer starts, or `len(tail)` if there is none."""
    if _ends_with_footer_line(tail, head, column_count):
        return len(tail) - 1
    if column_count < 2:
        return len(tail)
    labels_start = len(tail)
    while labels_start and _is_single_label(tail[labels_start - 1], column_count):
        labels_start -= 1
    is_whole_table = labels_start == 0 and tail[0].start_offset == start_offset
    if labels_start == len(tail) or is_whole_table:
        return len(tail)
    if labels_start and not tail[labels_start - 1].non_empty_cells:
        return labels_start
    for index in range(labels_start, len(tail)):
        if _is_remark(tail[index], column_count):
            return index
    return len(tail)


def _ends_with_footer_line(tail: list[Record], head: list[Record], column_count: int) -> bool:
    """Return whether the last record of `tail` is a totals row, a comment, or a single text after a blank line."""
    last_record = tail[-1]
    other_records = [record for record in (*head, *tail) if record.start_offset != last_record.start_offset]
    if _is_totals_row(last_record, other_records):
        return True
    if column_count < 2:
        return False
    is_short = len(last_record.cells) < column_count
    if is_short and last_record.non_empty_cells[0].startswith(COMMENT_PREFIXES):
        return True
    follows_blank_line = len(tail) > 2 and not tail[-2].non_empty_cells
    return follows_blank_line and column_count > 2 and _is_single_text(last_record)


def _is_single_text(record: Record) -> bool:
    """Return whether `record` has one non-empty cell, in any column, and that cell is not a number."""
    return len(record.non_empty_cells) == 1 and not is_number(record.non_empty_cells[0])


def _is_single_label(record: Record, column_count: int) -> bool:
    """Return whether `record` has only a text in its first cell. In a table of two columns, it must also be short."""
    if not _is_single_text(record) or not record.stripped_cells[0]:
        return False
    return column_count > 2 or len(record.cells) < column_count


def _is_remark(record: Record, column_count: int) -> bool:
    """Return whether `record` is a sentence, a source, a note or a row count."""
    is_sentence = len(record.cells) < column_count and len(record.non_empty_cells[0].split()) >= _MIN_SENTENCE_WORDS
    return is_sentence or _REMARK.fullmatch(record.non_empty_cells[0]) is not None


def _is_totals_row(record: Record, other_records: list[Record]) -> bool:
    """Return whether `record` is a label such as Total, which `other_records` lack, followed by numbers."""
    label, *values = record.non_empty_cells
    if not _TOTAL.fullmatch(label):
        return False
    if not all(is_number(text) or text in DEFAULT_MISSING_MARKERS | PLACEHOLDERS for text in values):
        return False
    column_index = record.stripped_cells.index(label)
    if any(other.get_cell(column_index) == label for other in other_records):
        return False
    return label.lower() != _COMPANY_NAME or not _has_ordinary_numbers(record, other_records)


def _has_ordinary_numbers(record: Record, other_records: list[Record]) -> bool:
    """Return whether `record` has no empty cell or percentage, and each number is below another in its column."""
    if len(record.non_empty_cells) < len(record.cells):
        return False
    for column_index, text in enumerate(record.stripped_cells):
        if not is_number(text):
            continue
        number, _, unit = parse_number(text)
        other_numbers = (parse_number(other.get_cell(column_index))[0] for other in other_records)
        if unit == "%" or not any(0 <= number < other_number for other_number in other_numbers):
            return False
    return True
