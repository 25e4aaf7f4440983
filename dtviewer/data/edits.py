"""Edits to single cells, and added rows. Unlike preprocessing steps, they belong to one table's rows."""

from collections import Counter
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from dtviewer.data.cells import Cells, format_cell
from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.inference.categories import merge_spellings
from dtviewer.data.inference.category_order import infer_category_order
from dtviewer.data.inference.convert import convert_series, get_input_type, to_datetime_array, to_float_array
from dtviewer.data.inference.missing import get_category_missing_markers
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error


@dataclass(frozen=True)
class TableEdits:
    """The text typed into cells, and the number of rows appended to the source table."""

    cells: Mapping[tuple[int, ColumnId], str] = field(default_factory=dict)  # by row and column id
    added_row_count: int = 0
    # A project from an earlier release sets this, to give the tree that it was saved with.
    keeps_typed_labels: bool = False  # typed categories are not merged, ordered or read as missing

    def with_cells(self, cells: Mapping[tuple[int, ColumnId], str]) -> Self:
        """Return the edits with `cells`, the typed text by row and column id, added."""
        return replace(self, cells={**self.cells, **cells})

    def get_column_texts(self, column_id: ColumnId) -> dict[int, str]:
        """Return the text typed into the column `column_id`, by row."""
        return {row: text for (row, edited_id), text in self.cells.items() if edited_id == column_id}

    def select_columns(self, column_ids: Container[ColumnId]) -> Self:
        """Return the edits with only the cells of the columns `column_ids`."""
        return replace(self, cells={cell: text for cell, text in self.cells.items() if cell[1] in column_ids})


def normalize_cell_text(text: str, column_type: ColumnType, options: ReadOptions) -> str:
    """Return `text` parsed in the column format `options`, and written in an unambiguous format."""
    if column_type.base_type is ColumnType.CATEGORY:
        return text
    cell = pd.Series([text.strip() or None], dtype="str")
    try:
        return format_cell(convert_series(cell, column_type, options)[0])
    except Error:  # it may be in another format
        default_options = ReadOptions(first_year=options.first_year)
        return format_cell(convert_series(cell, column_type, default_options)[0])


def apply_cell_edits(series: pd.Series, texts: Mapping[int, str]) -> pd.Series:
    """Return `series` with the typed `texts`, by row, parsed into it."""
    column_type = get_input_type(series)
    if column_type is ColumnType.CATEGORY:
        return _apply_category_edits(series, texts)
    if column_type is ColumnType.DATE:
        values = np.array(to_datetime_array(series))
    elif column_type is ColumnType.DURATION:
        values = np.array(series.to_numpy("timedelta64[us]"))
    else:
        values = np.array(to_float_array(series))
    parsed_values = {text: _parse_cell(text, column_type) for text in set(texts.values())}
    values[list(texts)] = [parsed_values[text] for text in texts.values()]
    return pd.Series(values, series.index, copy=False)


def resolve_typed_labels(
    series: pd.Series, texts: Mapping[int, str], column_type: ColumnType, options: ReadOptions
) -> dict[int, str]:
    """Return `texts`, typed by row into the categorical `series`, as a file's cells are read with `options`.

    A missing marker becomes empty. A variant spelling becomes the label that unedited rows have, or else the commonest
    typed one. A text that is exactly such a label is never changed.
    """
    codes, originals = factorize_series(series)
    row_counts = np.bincount(np.delete(codes, list(texts)) + 1, minlength=len(originals) + 1)[1:]
    old_labels = [format_label(originals[code]) for code in np.flatnonzero(row_counts).tolist()]
    old_label_set = set(old_labels)
    typed_counts = Counter(texts[row].strip() for row in sorted(texts))
    new_labels = [label for label, _ in typed_counts.most_common() if label not in old_label_set]
    markers = get_category_missing_markers([*old_labels, *filter(None, new_labels)], options)
    replacements = {label: "" for label in new_labels if label in markers}
    if column_type is not ColumnType.VERBATIM_CATEGORY:
        labels = [*old_labels, *(label for label in new_labels if label not in markers)]  # in order of precedence
        cells = Cells(np.arange(len(labels)), labels)
        for group in merge_spellings(cells, ignore_case=column_type is ColumnType.MERGED_CATEGORY).merged_groups:
            if new_spellings := set(group) - old_label_set:
                replacements |= dict.fromkeys(new_spellings, min(group, key=labels.index))
    return {row: replacements.get(text.strip(), text) for row, text in texts.items()}


def order_typed_labels(series: pd.Series) -> pd.Series:
    """Return the categorical `series` in the order that a file's column would have, such as low, medium, high."""
    order = infer_category_order(series.cat.categories.tolist())
    if order is None:
        return series
    return series.cat.reorder_categories(pd.Index(list(order.values), dtype="str"), order.is_ordered)


def _apply_category_edits(series: pd.Series, texts: Mapping[int, str]) -> pd.Series:
    """Return the categorical `series` with the typed `texts`, by row. New labels become categories."""
    codes, originals = factorize_series(series)
    old_labels = list(map(format_label, originals))
    typed_labels = [text.strip() or None for text in texts.values()]
    is_ordered = isinstance(series.array, pd.Categorical) and bool(series.array.ordered)
    keeps_order = is_ordered or (isinstance(series.array, pd.Categorical) and old_labels != sorted(old_labels))
    sorted_typed_labels = sorted(filter(None, typed_labels))
    labels = list(dict.fromkeys([*old_labels, *sorted_typed_labels]))
    if is_ordered and len(labels) > len(old_labels):  # a label that is not on the scale makes the column unordered
        order = infer_category_order(labels)
        is_ordered = order is not None and order.is_ordered
        if order:
            labels = list(order.values)
    if not keeps_order:
        labels = sorted(labels)
    categories = pd.Index(labels, dtype="str")
    codes = categories.get_indexer(pd.Index([*old_labels, None], dtype="str"))[codes]
    codes[list(texts)] = categories.get_indexer(pd.Index(typed_labels, dtype="str"))
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=is_ordered), series.index)


def _parse_cell(text: str, column_type: ColumnType) -> Any:
    """Return `text` as `column_type`, or None if it does not convert, having been typed for a previous type."""
    try:
        cell = pd.Series([text.strip() or None], dtype="str")
        return convert_series(cell, column_type).to_numpy()[0]
    except Error:
        return None
