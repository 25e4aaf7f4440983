"""Reading a second table for a fitted model: with the training table's column types, and under its column names."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dtviewer.data.code_matching import match_codes
from dtviewer.data.expressions.nodes import collect_references
from dtviewer.data.inference.categories import fold_text
from dtviewer.data.inference.dates import DATE_ORDER_LABELS
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import read_file
from dtviewer.data.source_table import ColumnType, ImportNote, SourceTable
from dtviewer.document.edits.model_target import encode_classes, find_target_column, name_classes, select_sample
from dtviewer.errors import AmbiguousFormatError, Error
from dtviewer.formatting import quote_text
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.external_test_set import evaluate_test_frame
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress


class NewRows(NamedTuple):
    """A second table's columns that the training table has too, under the training table's names."""

    frame: pd.DataFrame
    units: dict[str, str]


def select_new_rows(model: FittedModel, table: SourceTable) -> NewRows:
    """Return the columns of the second `table` that `model` knows."""
    names = model.preprocessor.match_columns(table.frame.columns.tolist())
    units = {names[header]: unit for header, unit in table.units.items() if header in names}
    return NewRows(model.preprocessor.select_columns(table.frame), units)


def evaluate_on_table(model: FittedModel, table: SourceTable, progress: Progress) -> Evaluation:
    """Return the scores of `model` on the second `table`."""
    rows = select_new_rows(model, table)
    frame = rows.frame
    if model.model_import and model.training_context is None and model.target.name not in frame:
        frame = frame.assign(**{model.target.name: _find_target_values(model, table, frame, progress)})
    return evaluate_test_frame(model, frame, table.name, progress, rows.units)


def _find_target_values(model: FittedModel, table: SourceTable, inputs: pd.DataFrame, progress: Progress) -> pd.Series:
    """Return the column of `table` that the imported `model` predicts from `inputs`, with the model's own classes."""
    assert model.model_import, "model.model_import is None"
    source = model.model_import.source
    known_headers = model.preprocessor.match_columns(table.frame.columns.tolist())
    estimates = model.predict_estimates(select_sample(inputs), progress)
    name = find_target_column(table.frame.drop(columns=list(known_headers)), estimates, source)
    if name is None:
        raise Error(
            f"{table.name} has no column named {quote_text(model.target.name)}, "
            "and no other that agrees with the model's predictions."
        )
    series = table.frame[name]
    if not source.classes:
        return series
    codes = encode_classes(series, name_classes(source, series, lambda: estimates).classes)
    return pd.Series(codes, series.index).map(dict(enumerate(source.classes)))


def read_new_rows(
    model: FittedModel, training_table: SourceTable | None, path: Path, options: ReadOptions, progress: Progress
) -> SourceTable:
    """Read the file at `path`, giving each column the type that `model` expects.

    `training_table`, if `model` has one, supplies the century of two-digit years, the missing value markers, the
    labels of codes, and the date order where the file's own dates do not show it.
    """
    if training_table is None:
        return _read_with_model_types(model, path, options, progress)
    table = _read_with_training_options(model, training_table, path, options, progress)
    names = model.preprocessor.match_columns(table.frame.columns.tolist())
    column_ids = {header: model.preprocessor.pipeline.get_id(name) for header, name in names.items()}
    return match_codes(table, training_table, column_ids)


def _read_with_training_options(
    model: FittedModel, training_table: SourceTable, path: Path, options: ReadOptions, progress: Progress
) -> SourceTable:
    """Read the file at `path`, with the options of `training_table` where `options` has none."""
    # Unlike a date order, the wrong century or markers would give no error.
    first_year = options.first_year or training_table.options.first_year
    missing = training_table.options.missing if options.missing is None else options.missing
    options = replace(options, first_year=first_year, missing=missing)
    try:
        return _read_with_model_types(model, path, options, progress)
    except AmbiguousFormatError as error:
        formats = (training_table.options, *training_table.column_formats.values())
        date_orders = {column_format.date_order for column_format in formats if column_format.date_order}
        if error.option != "date_order" or len(date_orders) != 1:
            raise
    date_order = date_orders.pop()
    table = _read_with_model_types(model, path, replace(options, date_order=date_order), progress)
    note = ImportNote(f"Dates are read {DATE_ORDER_LABELS[date_order]}, as in the training table.")
    return replace(table, import_notes=(*table.import_notes, note))


def _read_with_model_types(model: FittedModel, path: Path, options: ReadOptions, progress: Progress) -> SourceTable:
    """Read the file at `path` with exactly `options`, giving each column the type that `model` expects."""
    column_types = list_header_types(model)
    table = read_file(path, options, progress, column_types=column_types)
    # A header that can stand for two columns was read as text. Now that all headers are known, so is its type.
    types_by_name = _get_types_by_name(model)
    names = model.preprocessor.match_columns(table.frame.columns.tolist())
    matched_types = {header: types_by_name[name] for header, name in names.items() if name in types_by_name}
    if all(column_types.get(header, column_type) is column_type for header, column_type in matched_types.items()):
        return table
    return read_file(path, options, progress, column_types=column_types | matched_types)


def list_header_types(model: FittedModel) -> dict[str, ColumnType]:
    """Return the type to read each known header as. Text that is kept as typed never fails to read."""
    types_by_name = _get_types_by_name(model)
    candidates: defaultdict[str, set[ColumnType | None]] = defaultdict(set)
    for header, name in model.preprocessor.list_known_headers():
        column_type = None if name is None else types_by_name.get(name)
        candidates[header].add(column_type)
    needed_keys = {fold_text(header) for header, column_types in candidates.items() if any(column_types)}
    # An unused header is listed if it resembles a needed one, so that the reader does not take it for that one.
    return {
        header: _choose_column_type(column_types)
        for header, column_types in candidates.items()
        if fold_text(header) in needed_keys
    }


def _choose_column_type(candidates: set[ColumnType | None]) -> ColumnType:
    """Return the one type that all `candidates` have, or else text."""
    column_type = next(iter(candidates))
    return column_type if column_type and len(candidates) == 1 else ColumnType.VERBATIM_CATEGORY


def _get_types_by_name(model: FittedModel) -> Mapping[str, ColumnType]:
    """Return the type of each column that `model` reads, by name. Categories are matched after they are read."""
    filter_columns = [fitted.column for fitted in model.preprocessor.filters if fitted.column.is_categorical]
    pipeline = model.preprocessor.pipeline
    columns = (*filter_columns, *model.attributes, model.target)
    input_types = {
        pipeline.get_name(column_id): reference.column_type
        for expression in pipeline.expressions.values()
        for column_id, reference in collect_references(expression).items()
    }
    # An input is read only for the sake of a column that the model reads.
    required_names = {name for column in columns for name in pipeline.list_source_inputs(column.name)}
    input_types = {name: column_type for name, column_type in input_types.items() if name in required_names}
    input_types |= {column.name: column.input_type for column in columns}
    column_types = {}
    for name, column_type in input_types.items():
        if column_type is ColumnType.CATEGORY:
            column_type = ColumnType.VERBATIM_CATEGORY
        elif pipeline.get_state(pipeline.get_id(name)).column_type is ColumnType.MINUTE_DURATION:
            column_type = ColumnType.MINUTE_DURATION
        column_types[name] = column_type
    return column_types
