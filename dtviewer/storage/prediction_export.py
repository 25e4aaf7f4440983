"""Saving a second file with the predictions added."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtviewer import memory
from dtviewer.data.cells import Cells
from dtviewer.data.encoding.column import DisplayNames, Floats, Ints
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.csv.records import NO_DELIMITER
from dtviewer.data.readers.formula_escape import escape_formula
from dtviewer.data.readers.reading import read_cells
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error
from dtviewer.formatting import format_count, format_exact_number
from dtviewer.model.evaluation.drift import detect_drift
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.storage.atomic_write import check_not_source_file
from dtviewer.storage.csv_writing import write_csv
from dtviewer.storage.new_rows import list_header_types, read_new_rows, select_new_rows
from dtviewer.text.diagnostics.drift_text import describe_drift

_PROBABILITY_DECIMALS = 6
_BYTES_PER_PROBABILITY = 16


def predict_file(
    model: FittedModel,
    training_table: SourceTable | None,
    source: Path,
    options: ReadOptions,
    destination: Path,
    *,
    progress: Progress,
    include_details: bool = False,
) -> tuple[int, list[str]]:
    """Write `source` to `destination` with predictions added. Return the row count and the import notes.

    With `include_details`, each class's probability and the row's node follow the prediction. `training_table` is
    None for a model that has none.
    """
    training_path = training_table.path if training_table else None
    check_not_source_file(destination, source, training_path)
    table = _read_all_rows(model, training_table, source, options, progress)
    rows, units = select_new_rows(model, table)
    notes = [note.text for note in table.import_notes]
    values, row_indices = model.encode_frame(rows, progress)
    notes += map(describe_drift, detect_drift(model, rows, values, units))
    delimiter, decimal_mark = _choose_separators(table, training_table)
    added_columns = _build_prediction_columns(
        model, values, row_indices, decimal_mark, progress, include_details=include_details
    )
    with suppress(Error):  # a filter's column that the model does not use may hold anything
        is_filtered_out = ~model.preprocessor.compute_filter_mask(rows)
        if filtered_count := int(is_filtered_out.sum()):
            notes.append(
                f"The filter would drop {format_count(filtered_count, 'row')}. The model was not trained on such rows."
            )

    # Appending to the file's own lines is many times faster than writing each cell again.
    line_prefixes = _get_reusable_lines(table, delimiter)
    source_columns = []
    if len(line_prefixes) != len(rows):
        line_prefixes = []
        text_frame = read_cells(source, table.options, progress, column_types=list_header_types(model))
        for _, series in text_frame.items():
            source_columns.append(Cells(np.asarray(series.cat.codes), series.cat.categories.tolist()))
    names = list(table.frame.columns)
    for name in added_columns:
        while name in names:
            name += " (new)"
        names.append(name)
    columns = [*source_columns, *added_columns.values()]
    write_csv(names, columns, destination, progress, delimiter=delimiter, line_prefixes=line_prefixes)
    return len(rows), [f"{source.name}: {note}" for note in notes]


def _build_prediction_columns(
    model: FittedModel,
    values: Floats,
    row_indices: Ints,
    decimal_mark: str,
    progress: Progress,
    *,
    include_details: bool,
) -> dict[str, Cells]:
    """Return the columns to add, by header. `values` and `row_indices` come from `model.encode_frame`."""

    def format_number(value: float) -> str:
        return format_exact_number(value).replace(".", decimal_mark)

    target = model.target
    target_name = replace(target, display_names=DisplayNames()).exact_name
    predictions = model.predictor.predict(values, row_indices, progress, thread_count=None)
    format_prediction = target.format_value if target.is_categorical or target.is_duration else format_number
    columns = {f"predicted {target_name}": _format_cells(predictions, format_prediction)}
    if include_details and target.is_categorical:
        row_count = len(predictions)
        memory.require_available(
            _BYTES_PER_PROBABILITY * row_count * len(target.labels),
            "Every class's probability",
            memory.create_advice_formatter(row_count, "rows"),
        )
        probabilities_by_class = model.predictor.predict_estimates(values, row_indices, progress).T
        for label, probabilities in zip(target.output_labels, probabilities_by_class, strict=True):
            rounded_probabilities = probabilities.round(_PROBABILITY_DECIMALS)
            columns[f"probability of {label}"] = _format_cells(rounded_probabilities, format_number)
    if include_details and not model.ensemble:
        nodes = model.tree.predictor.find_terminal_nodes(values, row_indices, progress)
        columns["node"] = _format_cells(nodes, format_exact_number)
    return columns


def _get_reusable_lines(table: SourceTable, delimiter: str) -> list[bytes]:
    """Return the source lines of `table` if they have `delimiter` and no formula to escape, or else an empty list."""
    raw_lines = table.raw_lines
    if not raw_lines or delimiter != table.delimiter:
        return []
    if any(escape_formula(text) != text for text in raw_lines.texts):
        return []
    return raw_lines.data.tobytes().splitlines()


def _choose_separators(table: SourceTable, training_table: SourceTable | None) -> tuple[str, str]:
    """Return the delimiter and the decimal mark to write. If `table` shows no mark, the delimiter implies one."""
    delimiter = table.delimiter.strip(" " + NO_DELIMITER) or ","
    if table.delimiter and table.decimal_mark:
        return delimiter, table.decimal_mark
    if delimiter == ",":
        return delimiter, "."
    if training_table and training_table.decimal_mark:
        return delimiter, training_table.decimal_mark
    if delimiter == ";":
        return delimiter, ","
    return delimiter, "."


def _format_cells(values: NDArray[Any], format_value: Callable[[float], str]) -> Cells:
    """Return `values` as text, calling `format_value` once per distinct value."""
    distinct_values, codes = np.unique(values, return_inverse=True)
    texts = list(map(format_value, distinct_values.tolist()))
    return Cells(codes, texts)


def _read_all_rows(
    model: FittedModel, training_table: SourceTable | None, source: Path, options: ReadOptions, progress: Progress
) -> SourceTable:
    """Read `source`, skipping a footer only if it cannot be parsed, so that a row resembling totals is kept."""
    if options.footer is None:
        with suppress(Error):
            return read_new_rows(model, training_table, source, replace(options, footer="keep"), progress)
    return read_new_rows(model, training_table, source, options, progress)
