"""From stored columns to those that type inference takes, as it would from the same table in delimited text."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.cells import Cells, DeclaredCategories, Mask, RawColumn, RawTable, select_column_rows
from dtviewer.data.codebook import Codebook
from dtviewer.data.inference.convert import END_DATE, MIN_DATE, get_input_type
from dtviewer.data.inference.infer_types import format_examples, get_only_column
from dtviewer.data.inference.missing import BLANK_ONLY, get_missing_markers
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.binary import value_labels
from dtviewer.data.readers.binary.stored_table import StoredColumn, StoredTable
from dtviewer.data.readers.csv.header import make_unique_column_names
from dtviewer.data.readers.csv.raw_table import build_empty_notes
from dtviewer.data.source_table import ColumnType, ImportNote, ImportNoteAction
from dtviewer.errors import NoRowsError
from dtviewer.formatting import format_count, format_list, quote_text

_MAX_EXAMPLES = 3
# By topic: the note's template, and whether it is a warning.
_NOTES = {
    "missing codes": ("Codes that the file declares missing are read as missing: {}.", False),
    "missing tags": ("Special missing values are read as missing: {}.", False),
    "labelled numbers": ("Numbers with a label are kept as numbers, and are not missing: {}.", True),
    "unlabelled codes": ("Codes with no label are categories of their own: {}.", False),
    "repeated labels": ("Codes that share a label are kept distinct: {}.", False),
    "invalid dates": ("Dates outside the years 1 to 9999 are read as missing: {}.", True),
}


def build_raw_table(
    table: StoredTable, options: ReadOptions, column_types: Mapping[str, ColumnType] | None
) -> RawTable:
    """Return `table` with its labels and missing codes applied.

    `column_types` is None for a new table, or else the types of the known table that these rows are for.
    """
    known_types = column_types or {}
    names = make_unique_column_names([column.name for column in table.columns], known_types)
    decoder = _ColumnDecoder(options)
    columns = {}
    for name, column in zip(names, table.columns, strict=True):
        columns[name] = decoder.decode_column(name, column, known_types.get(name))
    notes = [*table.notes, *decoder.build_notes()]
    if column_types is None:
        columns, skip_notes = _drop_empty_rows_and_columns(columns)
        notes.extend(skip_notes)
    if not any(len(_compute_present_mask(column)) for column in columns.values()):
        raise NoRowsError(names)
    titles = {name: column.title for name, column in zip(names, table.columns, strict=True) if name in columns}
    categories = {name: declared for name, declared in decoder.categories.items() if name in columns}
    return RawTable(
        columns=columns,
        notes=notes,
        delimiter="",
        column_types=dict.fromkeys(categories, ColumnType.VERBATIM_CATEGORY),
        display_names=_build_display_names(titles),
        categories=categories,
        codebooks={name: codebook for name, codebook in decoder.codebooks.items() if name in columns},
    )


class _ColumnDecoder:
    """Applies each column's declarations, and collects its categories, its codebook and examples for the notes."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self.categories: dict[str, DeclaredCategories] = {}
        self.codebooks: dict[str, Codebook] = {}
        self._examples: dict[str, dict[str, list[str]]] = defaultdict(dict)  # by topic, then by column

    def decode_column(self, name: str, column: StoredColumn, known_type: ColumnType | None) -> RawColumn:
        """Return the values of `column`, called `name`. `known_type` is its type in the training table, if any."""
        values = self._clear_missing_codes(name, column)
        if not isinstance(values, Cells):
            if column.convert_times:
                values = column.convert_times(values)
            if values.dtype.kind in "mM":
                return _adapt_array(self._normalize_times(name, values), known_type)
        may_be_categorical = known_type is None or known_type.base_type is ColumnType.CATEGORY
        used_labels = value_labels.find_used_labels(values, column.labels)
        if may_be_categorical:
            has_labels = value_labels.has_categorical_labels(values, len(used_labels), column.measure)
            if has_labels or column.levels or (known_type and used_labels):
                return self._apply_labels(name, column, values)
        if used_labels and known_type is None:
            self._examples["labelled numbers"][name] = [_describe_code(code, used_labels) for code in used_labels]
        return values if isinstance(values, Cells) else _adapt_array(values, known_type)

    def _clear_missing_codes(self, name: str, column: StoredColumn) -> RawColumn:
        """Return the values of `column` without its missing codes, and without those that the options list."""
        if column.missing_tags:
            self._examples["missing tags"][name] = list(column.missing_tags)
        values = column.values
        if self._options.missing == BLANK_ONLY:
            return values
        if column.missing != Codebook():
            values, cleared_codes = _clear_codes(values, column.missing)
            if cleared_codes:
                self._examples["missing codes"][name] = [_describe_code(code, column.labels) for code in cleared_codes]
            if column.convert_times is None:
                # Another file may spell a missing code as its label, which no range would match.
                codes = np.array([*column.labels, *cleared_codes], object)
                known_codes = codes[column.missing.compute_missing_mask(codes)].tolist()
                missing_codes = tuple(dict.fromkeys([*column.missing.missing_codes, *known_codes]))
                self.codebooks[name] = replace(column.missing, missing_codes=missing_codes)
        if self._options.missing is not None:
            markers = get_missing_markers(self._options)
            marked_codes = [code for code, label in column.labels.items() if label in markers]
            values, _ = _clear_codes(values, Codebook(missing_codes=(*markers, *marked_codes)))
        return values

    def _normalize_times(self, name: str, values: NDArray[Any]) -> NDArray[Any]:
        """Return the dates or durations `values` in microseconds, with NaT for dates that are out of range."""
        if values.dtype.kind == "m":
            return values.astype("timedelta64[us]")
        days = values.astype("datetime64[D]")
        is_invalid = (days < MIN_DATE) | (days >= END_DATE)
        if is_invalid.any():
            self._examples["invalid dates"][name] = [format_count(int(is_invalid.sum()), "row")]
        return np.where(is_invalid, np.datetime64("NaT"), values).astype("datetime64[us]")

    def _apply_labels(self, name: str, column: StoredColumn, values: RawColumn) -> Cells:
        """Return the label of each of `values`, or its code where `column` has none."""
        code_cells = value_labels.convert_to_code_cells(values)
        used_codes = list(filter(None, code_cells.values))
        labels = value_labels.make_labels_distinct(column.labels, used_codes)
        cells = code_cells.with_values([labels.get(code, code) for code in code_cells.values])
        self.categories[name] = value_labels.declare_categories(cells, column)
        if not labels:
            return cells
        self.codebooks[name] = replace(self.codebooks.get(name, Codebook()), labels=labels)
        if unlabelled_codes := [code for code in used_codes if code not in labels]:
            self._examples["unlabelled codes"][name] = unlabelled_codes
        extended_codes = [code for code in used_codes if labels.get(code, "").endswith(f" ({code})")]
        if repeated_labels := [labels[code] for code in extended_codes if labels[code] != column.labels[code]]:
            self._examples["repeated labels"][name] = list(map(quote_text, repeated_labels))
        return cells

    def build_notes(self) -> list[ImportNote]:
        """Return one import note per topic, however many columns it concerns."""
        notes = []
        for topic, (template, is_warning) in _NOTES.items():
            examples = self._examples[topic]
            if not examples:
                continue
            action = None
            if topic == "missing codes":
                action = ImportNoteAction("Keep as values", replace(self._options, missing=BLANK_ONLY))
            texts = {name: format_list(items[:_MAX_EXAMPLES], len(items)) for name, items in examples.items()}
            text = template.format(format_examples(texts))
            notes.append(ImportNote(text, action, get_only_column(texts), is_warning=is_warning))
        return notes


def _clear_codes(values: RawColumn, codebook: Codebook) -> tuple[RawColumn, list[str]]:
    """Return `values` with the missing codes of `codebook` made missing, and those codes that occurred."""
    if isinstance(values, Cells):
        is_missing = values.match_values(frozenset(codebook.missing_codes) - {""})
        texts = np.array(values.values, object)
        return values.with_values(np.where(is_missing, "", texts).tolist()), texts[is_missing].tolist()
    if values.dtype.kind != "f":
        return values, []
    is_missing = codebook.compute_missing_mask(values)
    return np.where(is_missing, np.nan, values), value_labels.convert_to_code_cells(values[is_missing]).values


def _describe_code(code: str, labels: Mapping[str, str]) -> str:
    """Return `code` with its label, if `labels` has one."""
    return f"{code} ({quote_text(labels[code])})" if code in labels else code


def _adapt_array(values: NDArray[Any], known_type: ColumnType | None) -> RawColumn:
    """Return `values`, or their text if type inference must convert them: to `known_type`, or from 0 and 1."""
    series = pd.Series(values, copy=False)
    if known_type is None:
        needs_text = values.dtype.kind == "f" and bool(((values == 0) | (values == 1) | np.isnan(values)).all())
    elif known_type.is_duration:
        needs_text = values.dtype.kind != "m"
    else:
        needs_text = get_input_type(series) is not known_type
    return Cells.from_series(series) if needs_text else values


def _compute_present_mask(column: RawColumn) -> Mask:
    """Return which rows of `column` have a value."""
    if isinstance(column, Cells):
        return np.asarray(~column.match_values(frozenset({""}))[column.codes])
    return np.asarray(pd.notna(column))


def _drop_empty_rows_and_columns(columns: dict[str, RawColumn]) -> tuple[dict[str, RawColumn], list[ImportNote]]:
    """Return `columns` without the rows and the columns that have no value, and a note on them."""
    kept_columns = {}
    has_value: Any = False
    for name, column in columns.items():
        is_present = _compute_present_mask(column)
        has_value = has_value | is_present
        if is_present.any():
            kept_columns[name] = column
    empty_row_count = int(np.count_nonzero(np.logical_not(has_value)))
    if empty_row_count:
        kept_columns = {name: select_column_rows(column, has_value) for name, column in kept_columns.items()}
    empty_names = [name for name in columns if name not in kept_columns]
    return kept_columns, build_empty_notes(empty_row_count, empty_names)


def _build_display_names(titles: Mapping[str, str]) -> dict[str, str]:
    """Return the `titles` that differ from their column's name. A repeated one is followed by that name."""
    single_spaced = {name: " ".join(title.split()) or name for name, title in titles.items()}
    counts = Counter(single_spaced.values())
    return {
        name: title if counts[title] == 1 else f"{title} ({name})"
        for name, title in single_spaced.items()
        if title != name
    }
