"""Matching an imported model's inputs to the columns of a document."""

from contextlib import suppress
from dataclasses import replace

import pandas as pd

from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.inference.missing import BLANK_ONLY, get_missing_markers
from dtviewer.data.matching import HeaderMatcher
from dtviewer.data.preprocessing.steps import SetMissingNumbers, SetType, TransformColumn
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text
from dtviewer.model.importers.imported_model import ImportedColumn, ImportedModel


def create_empty_inputs(model: ImportedModel) -> pd.DataFrame:
    """Return a table with the input columns of `model` and no rows."""
    columns = {
        column.name: pd.Series([], dtype=float if column.categories is None else "category") for column in model.columns
    }
    return pd.DataFrame(columns)


def match_inputs(model: ImportedModel, document: Document, target: str | None) -> ImportedModel:
    """Return `model` with each input named by the id of its column. Raise `Error` if one that it tests has none."""
    if model.has_column_names or not document.row_count:
        names = _match_by_name(model, document)
    else:
        names = _match_by_position(model, document, target)
    columns = []
    for column, name in zip(model.columns, names, strict=True):
        columns.append(replace(column, name=document.pipeline.get_id(name or column.name)))
    return replace(model, columns=tuple(columns))


def _match_by_name(model: ImportedModel, document: Document) -> list[str | None]:
    """Return the name of the document's column for each input, or None for an absent one that no tree tests."""
    matcher = HeaderMatcher(document.columns)
    exact_names = {column.name for column in model.columns}
    names = []
    for column in model.columns:
        name = matcher.find_name(column.name)
        is_other_input = name != column.name and name in exact_names
        names.append(None if is_other_input else name)
    absent_names = [model.columns[index].name for index in model.used_column_indices if names[index] is None]
    if absent_names:
        raise Error(f"{document.table.name} has no column named {format_names(absent_names)}, which the model needs.")
    return names


def _match_by_position(model: ImportedModel, document: Document, target: str | None) -> list[str | None]:
    """Return the document's columns in order, less the target and then the excluded ones if there are too many."""
    names = [name for name in document.columns if name != target]
    included_names = [name for name in names if document.get_role(name) is not Role.IGNORED]
    # A DataFrame's default target is only its last column, and removing an input would shift those before it.
    has_inferred_target = target is None and document.table.source is not None
    if len(names) > len(model.columns) and has_inferred_target and len(included_names) != len(model.columns):
        names = [name for name in names if name != document.config.target]
    if len(names) > len(model.columns):
        names = [name for name in names if name in included_names]
    if len(names) != len(model.columns):
        remark = " besides the target" if target or has_inferred_target else ", and no target was found among them"
        raise Error(
            f"The model's {len(model.columns):,} inputs have no names, so they are matched by position, "
            f"but {document.table.name} has {len(names):,} columns{remark}."
        )
    return list(names)


def adapt_column_types(document: Document, model: ImportedModel) -> tuple[Document, ImportedModel]:
    """Return `document` with the types and missing numbers that `model` reads, and `model` with any names for codes."""
    column_ids = {column.name for column in model.columns}
    pipeline = document.pipeline.drop_steps(column_ids, SetMissingNumbers, TransformColumn)
    document = _keep_marker_categories(document.set_pipeline(pipeline), model)
    table_ids = document.table_state.columns
    columns = []
    for column in model.columns:
        if column.name in table_ids and document.row_count:
            if column.categories == () and document.table_state.get_column_type(column.name) is ColumnType.NUMBER:
                column = replace(column, categories=None)
            if column.categories is None:
                document = set_column_type(document, column.name, ColumnType.NUMBER)
            else:
                series = document.table_state.prepare_column(column.name)
                column = _name_categories(column, series, is_from_frame=document.table.source is None)
                document = set_column_type(document, column.name, ColumnType.VERBATIM_CATEGORY)
        if column.name in table_ids and column.missing_numbers:
            document = document.set_pipeline(
                document.pipeline.set_step(SetMissingNumbers(column.name, column.missing_numbers))
            )
        columns.append(column)
    return document, replace(model, columns=tuple(columns))


def _keep_marker_categories(document: Document, model: ImportedModel) -> Document:
    """Return `document` with a table in which a text such as "?" is not missing, if `model` has it as a category."""
    table = document.table
    markers = get_missing_markers(table.options) - {""}
    labels = {format_label(category).strip() for column in model.columns for category in column.categories or ()}
    if markers.isdisjoint(labels):
        return document
    missing = ",".join(sorted(markers - labels)) or BLANK_ONLY
    column_formats = {name: replace(options, missing=missing) for name, options in table.column_formats.items()}
    table = replace(table, options=replace(table.options, missing=missing), column_formats=column_formats)
    return replace(document, table=table)


def set_column_type(document: Document, column_id: str, column_type: ColumnType) -> Document:
    """Return `document` with the column as `column_type`, unless it already has that type's values."""
    is_respelled = column_type is ColumnType.VERBATIM_CATEGORY and column_id in document.table.verbatim_columns
    if document.table_state.get_column_type(column_id) is column_type.base_type and not is_respelled:
        return document
    return document.set_pipeline(document.pipeline.set_step(SetType(column_id, column_type)))


def _name_categories(column: ImportedColumn, series: pd.Series, *, is_from_frame: bool) -> ImportedColumn:
    """Return `column` with the values of `series` in place of its codes, if it has only codes and `series` has not."""
    if column.has_category_names:
        return column
    codes = column.categories or ()
    # A DataFrame's categorical has the order that gave the codes. A file's order was only inferred.
    has_order = is_from_frame and isinstance(series.dtype, pd.CategoricalDtype)
    values = series.cat.categories.tolist() if has_order else list_sorted_values(series)
    if get_column_type(series) is not ColumnType.CATEGORY and (column.has_category_count or set(values) <= set(codes)):
        return column
    if len(values) < len(codes) or (len(values) > len(codes) and column.has_category_count):
        raise Error(
            f"The model has only codes for the categories of {quote_text(series.name)}, and the table's "
            f"{len(values):,} values do not match its {len(codes):,} codes."
        )
    return replace(column, categories=tuple(values[: len(codes)]), has_category_names=True)


def list_sorted_values(series: pd.Series) -> list[object]:
    """Return the distinct values of `series` in the order that pandas and scikit-learn number them."""
    _, values = factorize_series(series)
    with suppress(ValueError, TypeError):
        return sorted(values, key=float)
    return sorted(values, key=format_label)
