"""A table as a library returns it, before its labels and missing codes are applied."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.cells import RawColumn
from dtviewer.data.codebook import Codebook
from dtviewer.data.limits import check_table_memory, check_table_size
from dtviewer.data.source_table import ImportNote

TimeConverter = Callable[[NDArray[np.float64]], NDArray[Any]]

_BYTES_PER_CELL = 32  # the library's value, the converted one, and a copy in each process


class Measure(Enum):
    """A variable's level of measurement."""

    UNKNOWN = auto()
    NOMINAL = auto()
    ORDINAL = auto()
    SCALE = auto()


@dataclass(frozen=True, eq=False)
class StoredColumn:
    """A column's text cells, or its float64, datetime64 or timedelta64 values, and what the file declares about it."""

    name: str
    values: RawColumn
    title: str = ""
    measure: Measure = Measure.UNKNOWN
    labels: Mapping[str, str] = field(default_factory=dict)  # by code; they may repeat
    missing: Codebook = field(default_factory=Codebook)  # without labels
    missing_tags: tuple[str, ...] = ()  # such as .a; their rows are already NaN
    levels: tuple[str, ...] = ()  # the order of an ordinal column's texts, if it is not that of its codes
    convert_times: TimeConverter | None = None  # from its numbers to dates or durations


@dataclass(frozen=True, eq=False)
class StoredTable:
    """The columns of a file, and notes on what was skipped or converted."""

    columns: list[StoredColumn]
    notes: list[ImportNote]


def check_stored_size(row_count: int, column_count: int) -> None:
    """Raise Error if a table of this size exceeds the limits or the available memory."""
    check_table_size(row_count, column_count)
    check_table_memory(row_count, column_count, _BYTES_PER_CELL)


def widen_singles(numbers: NDArray[Any]) -> NDArray[np.float64]:
    """Return single-precision `numbers` as the doubles that they print as: 0.1, and not 0.10000000149."""
    codes, distinct = pd.factorize(numbers.astype(np.float32), use_na_sentinel=False)
    return np.asarray(distinct.astype(str).astype(np.float64)[codes])
