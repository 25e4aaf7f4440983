"""Saving cells as CSV that a spreadsheet opens safely."""

import csv
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import add
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.cells import Cells
from dtviewer.data.readers.formula_escape import escape_formula
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import write_atomically

_CHUNK_CELLS = 100_000


def save_table(frame: pd.DataFrame, path: Path, progress: Progress) -> None:
    """Write `frame` to `path` as CSV, without the rows in which every value is missing."""
    frame = frame.dropna(how="all")
    columns = []
    for _, series in frame.items():
        progress.check_cancelled()
        columns.append(Cells.from_series(series))
    write_csv(list(frame.columns), columns, path, progress)


def write_csv(
    names: Sequence[str],
    columns: Sequence[Cells],
    path: Path,
    progress: Progress,
    *,
    delimiter: str = ",",
    line_prefixes: Sequence[bytes] = (),
) -> None:
    """Write the header `names` and the rows of `columns` to `path` atomically, with formulas escaped.

    `line_prefixes`, unless empty, holds each row's leading cells as encoded CSV. They are written unchanged, and
    `columns` follow them.
    """
    escaped_values = [_escape_values(cells) for cells in columns]
    row_count = len(columns[0].codes)
    rows_per_chunk = _CHUNK_CELLS // len(names)
    with write_atomically(path) as stream:
        # Without the byte order mark, Excel reads UTF-8 as a legacy code page.
        stream.write(BOM_UTF8)
        stream.writelines(_encode_rows([map(escape_formula, names)], delimiter))
        for start in range(0, row_count, rows_per_chunk):
            progress.report(f"Writing {path.name}", start / row_count)
            rows = slice(start, start + rows_per_chunk)
            chunk_columns = [
                values[cells.codes[rows]].tolist() for values, cells in zip(escaped_values, columns, strict=True)
            ]
            if line_prefixes:
                # An empty first cell puts a delimiter after the prefix.
                line_suffixes = _encode_rows(zip(repeat(""), *chunk_columns), delimiter)
                stream.write(b"".join(map(add, line_prefixes[rows], line_suffixes)))
            else:
                stream.writelines(_encode_rows(zip(*chunk_columns, strict=True), delimiter))


def _escape_values(cells: Cells) -> NDArray[np.object_]:
    """Return the distinct values of `cells`, with formulas escaped."""
    texts = list(map(escape_formula, cells.values))
    return np.array(texts, object)


def _encode_rows(rows: Iterable[Iterable[str]], delimiter: str) -> Iterable[bytes]:
    """Return each of `rows` as a CSV line in UTF-8, with its line end."""
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter)
    writer.writerows(rows)
    return map(str.encode, lines)
