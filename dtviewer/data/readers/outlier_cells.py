"""Cells typed by accident far from a sheet's table. Reading out to them would take minutes and gigabytes."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import pairwise
from string import ascii_uppercase
from typing import NamedTuple

from dtviewer.formatting import format_list

# At least this many rows or columns lie between a table and an outlier cell.
MIN_OUTLIER_ROW_DISTANCE = 10_000
MIN_OUTLIER_COLUMN_DISTANCE = 100
_MAX_OUTLIER_COUNT = 100
_MIN_CELLS_PER_OUTLIER = 3
_MAX_LISTED_ADDRESSES = 3


class CellAddress(NamedTuple):
    """A 1-based row and column."""

    row: int
    column: int

    def is_within(self, last_cell: "CellAddress") -> bool:
        """Return whether the cell is in the rectangle from A1 to `last_cell`."""
        return self.row <= last_cell.row and self.column <= last_cell.column


@dataclass
class CellCounts:
    """The number of non-empty cells in each row and column."""

    by_row: Counter[int] = field(default_factory=Counter)
    by_column: Counter[int] = field(default_factory=Counter)

    @property
    def last_cell(self) -> CellAddress:
        """The last non-empty row and column."""
        return CellAddress(max(self.by_row, default=0), max(self.by_column, default=0))

    @property
    def last_table_cell(self) -> CellAddress:
        """The last non-empty row and column, ignoring outlier cells."""
        return CellAddress(
            _find_last_table_index(self.by_row, MIN_OUTLIER_ROW_DISTANCE),
            _find_last_table_index(self.by_column, MIN_OUTLIER_COLUMN_DISTANCE),
        )


def _find_last_table_index(counts: Counter[int], min_distance: int) -> int:
    """Return the last index in `counts`, ignoring a few cells more than `min_distance` beyond the others."""
    indices = sorted(counts, reverse=True)
    last_index = max(indices, default=0)
    max_outlier_count = min(_MAX_OUTLIER_COUNT, counts.total() // _MIN_CELLS_PER_OUTLIER)
    outlier_count = 0
    for index, previous_index in pairwise(indices):
        outlier_count += counts[index]
        if outlier_count > max_outlier_count:
            break
        if index - previous_index > min_distance:
            last_index = previous_index
    return last_index


def format_cell_addresses(addresses: Collection[CellAddress]) -> str:
    """Return the first few `addresses` in A1 notation, with a count of the rest."""
    labels = [f"{_format_column_letters(column)}{row}" for row, column in sorted(addresses)[:_MAX_LISTED_ADDRESSES]]
    return format_list(labels, len(addresses))


def _format_column_letters(column: int) -> str:
    """Return the letters of the 1-based `column`, such as AA for 27."""
    if not column:
        return ""
    prefix, letter_index = divmod(column - 1, len(ascii_uppercase))
    return _format_column_letters(prefix) + ascii_uppercase[letter_index]
