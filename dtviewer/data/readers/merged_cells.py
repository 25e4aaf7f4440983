"""Expanding merged cells: vertical ranges are filled, and horizontal ones in a header prefix the names below."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dtviewer.data.readers.csv.header import is_number_or_date

_MAX_HEADER_SEARCH_ROWS = 20


class MergedRange(NamedTuple):
    """A rectangle of merged cells. The indices are 0-based and inclusive."""

    top: int
    left: int
    bottom: int
    right: int


_MergedCell = tuple[MergedRange, str]  # a range and its text


def expand_merged_cells(
    rows: Iterable[list[str]], merged_ranges: Sequence[MergedRange], *, join_header: bool
) -> Iterator[list[str]]:
    """Yield `rows` with the text of each of `merged_ranges` repeated down its first column.

    With `join_header`, a row of group names is yielded blank, and its names prefix those of the next row.
    """
    ranges_by_top: dict[int, list[MergedRange]] = defaultdict(list)
    for merged_range in merged_ranges:
        ranges_by_top[merged_range.top].append(merged_range)
    active_cells: list[_MergedCell] = []
    group_names: list[str] = []
    for row_index, row in enumerate(rows):
        active_cells = [(merged_range, text) for merged_range, text in active_cells if merged_range.bottom >= row_index]
        for merged_range, text in active_cells:
            row[merged_range.left] = text
        for merged_range in ranges_by_top.get(row_index, ()):
            if 0 <= merged_range.left < len(row):
                active_cells.append((merged_range, row[merged_range.left]))
        if group_names:
            row = [_prefix_name(group_name, name) for group_name, name in zip(group_names, row, strict=True)]
            group_names = []
        elif join_header and row_index < _MAX_HEADER_SEARCH_ROWS:
            horizontal_cells = [
                (merged_range, text) for merged_range, text in active_cells if merged_range.right > merged_range.left
            ]
            if _is_group_row(row, horizontal_cells):
                group_names = _fill_horizontally(row, horizontal_cells)
            join_header = not group_names and sum(map(bool, row)) < 2  # the header has not been reached yet
        if group_names:
            yield [""] * len(row)
        else:
            yield row


def _prefix_name(group_name: str, name: str) -> str:
    """Return `name` after `group_name`, or just one of them if the other is empty or the same."""
    if group_name and name and group_name != name:
        return f"{group_name} {name}"
    return group_name or name


def _is_group_row(row: list[str], horizontal_cells: list[_MergedCell]) -> bool:
    """Return whether `row` names groups of columns. A single merged cell in the first column is a title."""
    non_empty_cells = list(filter(None, row))
    is_title = len(non_empty_cells) == 1 and bool(row[0])
    if is_title or not any(text for _, text in horizontal_cells):
        return False
    return not all(map(is_number_or_date, non_empty_cells[: len(horizontal_cells) + 1]))


def _fill_horizontally(row: list[str], horizontal_cells: list[_MergedCell]) -> list[str]:
    """Return a copy of `row` with the text of each of `horizontal_cells` in all of its columns."""
    names = row.copy()
    for merged_range, text in horizontal_cells:
        for column_index in range(merged_range.left, min(merged_range.right + 1, len(row))):
            names[column_index] = text
    return names
