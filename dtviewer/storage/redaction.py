"""Removing from a document what the table no longer shows, so that a saved project does not disclose it.

That is every removed column, and every value that a cell edit has overwritten. The trees do not change.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import format_label
from dtviewer.data.inference.convert import get_column_type
from dtviewer.data.preprocessing.preparation import drop_source_columns, list_labels
from dtviewer.data.preprocessing.steps import ColumnId, RecodeValues, SetOrder, SetType, ValueOrder
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType, Role, SourceTable
from dtviewer.document.document import Document
from dtviewer.errors import Error

Value = TypeVar("Value")


def redact_document(document: Document) -> Document:
    """Return `document` without the source data that it hides. A value that the pinned tree needs is kept."""
    removed_ids = set(document.table.frame.columns).intersection(document.pipeline.removed_ids)
    source_row_count = len(document.table.frame)
    edited_ids = {column_id for row, column_id in document.edits.cells if row < source_row_count}
    edited_ids.intersection_update(document.table.frame.columns)
    if not removed_ids and not edited_ids:
        return document
    table = drop_source_columns(document.table, removed_ids)
    # A note may quote cells, so only those about one untouched column are safe.
    unsafe_column_ids = {None, *removed_ids, *edited_ids}
    notes = tuple(note for note in table.import_notes if note.column not in unsafe_column_ids)
    document = replace(document, table=replace(table, import_notes=notes))
    for column_id in sorted(edited_ids):
        document = _redact_column(document, column_id)
    return document


def _redact_column(document: Document, column_id: ColumnId) -> Document:
    """Return `document` without the source values that cell edits overwrite in the column `column_id`."""
    rows = set(document.edits.get_column_texts(column_id))
    pinned = document.get_pinned_document()
    needs_separate_values = pinned is not None and _needs_separate_values(pinned, document, column_id)
    if pinned and needs_separate_values:
        rows.intersection_update(pinned.edits.get_column_texts(column_id))
    source_rows = [row for row in rows if row < len(document.table.frame)]
    redacted = replace(document, table=_erase_cells(document.table, column_id, source_rows))

    # The erased values may have decided how the others convert, by settling a date order for example.
    if needs_separate_values:
        is_unchanged = _has_same_column(document, redacted, column_id)
        is_pinned_unchanged = _has_same_column(pinned, redacted.get_pinned_document(), column_id)
        return redacted if is_unchanged and is_pinned_unchanged else document
    if not _has_same_column(document, redacted, column_id):
        redacted = _store_prepared_column(document, column_id)
    erased_labels = _list_erased_labels(document, column_id, source_rows)
    redacted = _drop_label_references(redacted, column_id, erased_labels)
    if pinned:
        pinned = _drop_label_references(_copy_column(redacted, pinned, column_id), column_id, erased_labels)
        redacted = redacted.pin_tree(pinned)
    return redacted


def _needs_separate_values(pinned: Document, document: Document, column_id: ColumnId) -> bool:
    """Return whether the `pinned` tree uses the column `column_id`, and has other values in it than `document`."""
    pipeline = pinned.pipeline
    names = {pipeline.get_name(other_id) for other_id in (column_id, *pipeline.list_dependents([column_id]))}
    is_filtered = any(condition.column in names for condition in pinned.config.filters)
    is_used = is_filtered or any(pinned.get_role(name) is not Role.IGNORED for name in names)
    return is_used and not _has_same_column(pinned, document, column_id)


def _has_same_column(first: Document | None, second: Document | None, column_id: ColumnId) -> bool:
    """Return whether the column `column_id` has the same values, in the same order, in both documents."""
    if first is None or second is None:
        return first is second
    try:
        first_series = first.table_state.prepare_column(column_id)
        second_series = second.table_state.prepare_column(column_id)
    except Error:
        return False
    if (
        get_column_type(first_series) is not ColumnType.CATEGORY
        or get_column_type(second_series) is not ColumnType.CATEGORY
    ):
        return first_series.equals(second_series)
    has_same_order = _get_order(first_series) == _get_order(second_series)
    return has_same_order and first_series.astype(object).equals(second_series.astype(object))


def _get_order(series: pd.Series) -> ValueOrder:
    """Return the order of the values that the categorical `series` holds."""
    return ValueOrder(tuple(list_labels(series)), is_ordered=bool(getattr(series.dtype, "ordered", False)))


def _erase_cells(table: SourceTable, column_id: ColumnId, rows: list[int]) -> SourceTable:
    """Return `table` with `rows` of the column `column_id` missing, in its values and in their spellings."""
    is_erased = np.zeros(len(table.frame), bool)
    is_erased[rows] = True
    frame = table.frame.copy(deep=False)
    frame[column_id] = _drop_unused_categories(frame[column_id].mask(is_erased))
    verbatim_columns = dict(table.verbatim_columns)
    if column_id in verbatim_columns:
        verbatim_columns[column_id] = _drop_unused_categories(verbatim_columns[column_id].mask(is_erased))
    return replace(table, frame=frame, verbatim_columns=verbatim_columns)


def _drop_unused_categories(series: pd.Series) -> pd.Series:
    return series.cat.remove_unused_categories() if isinstance(series.dtype, pd.CategoricalDtype) else series


def _store_prepared_column(document: Document, column_id: ColumnId) -> Document:
    """Return `document` with the column's prepared values as its source values, and steps that leave them alone.

    A recoding stays a step, because new rows need it.
    """
    series = document.table_state.without_recoding(column_id).prepare_column(column_id)
    frame = document.table.frame.copy(deep=False)
    frame[column_id] = _drop_unused_categories(series.iloc[: len(frame)])
    table = replace(
        document.table, frame=frame, verbatim_columns=_drop_keys(document.table.verbatim_columns, [column_id])
    )
    pipeline = document.pipeline
    if get_column_type(series) is ColumnType.CATEGORY:
        order = _get_order(document.table_state.prepare_column(column_id))
        pipeline = pipeline.drop_steps([column_id], SetType).set_step(SetOrder(column_id, order))
    return replace(document, table=table).set_pipeline(pipeline)


def _copy_column(source: Document, destination: Document, column_id: ColumnId) -> Document:
    """Return `destination` with the table of `source`, and its steps and cell edits for one column."""
    pipeline = destination.pipeline.drop_steps([column_id], SetType, RecodeValues, SetOrder)
    for step in source.pipeline.steps:
        if isinstance(step, SetType | RecodeValues | SetOrder) and step.column_id == column_id:
            pipeline = pipeline.set_step(step)
    cells = {cell: text for cell, text in destination.edits.cells.items() if cell[1] != column_id}
    for row, text in source.edits.get_column_texts(column_id).items():
        if row < destination.row_count:
            cells[row, column_id] = text
    destination = replace(destination, table=source.table, edits=replace(destination.edits, cells=cells))
    return destination.set_pipeline(pipeline).drop_incompatible_settings()


def _list_erased_labels(document: Document, column_id: ColumnId, rows: list[int]) -> set[str]:
    """Return the labels that the column had in `rows` before they were edited, and now has nowhere."""
    if document.table_state.get_column_type(column_id).base_type is not ColumnType.CATEGORY:
        return set()
    table = document.table
    labels = {format_label(value) for value in table.frame[column_id].iloc[rows].dropna()}
    if column_id in table.verbatim_columns:
        labels.update(table.verbatim_columns[column_id].iloc[rows].dropna())
    try:
        for table_state in (document.table_state, document.table_state.without_recoding(column_id)):
            labels = labels.difference(list_labels(table_state.prepare_column(column_id)))
        return labels
    except Error:
        return labels


def _drop_label_references(document: Document, column_id: ColumnId, labels: set[str]) -> Document:
    """Return `document` without `labels` in the codebook, recoding, value order, display names, colours and paths."""
    name = document.pipeline.get_name(column_id)
    pipeline = document.pipeline
    if recoding := pipeline.get_state(column_id).recoding:
        pairs = tuple((old_label, new_label) for old_label, new_label in recoding.pairs if old_label not in labels)
        pipeline = pipeline.set_step(RecodeValues(column_id, Recoding(pairs)))
        if not Recoding(pairs).groups:
            pipeline = pipeline.drop_steps([column_id], RecodeValues)
    if order := pipeline.get_state(column_id).order:
        values = tuple(value for value in order.values if value not in labels)
        pipeline = pipeline.set_step(SetOrder(column_id, replace(order, values=values)))
    display_names = dict(document.config.display_names)
    if name in display_names:
        value_names = _drop_keys(display_names[name].values, labels)
        display_names[name] = replace(display_names[name], values=value_names)

    table = document.table
    if codebook := table.codebooks.get(column_id):
        kept_labels = {code: label for code, label in codebook.labels.items() if label not in labels}
        table = replace(table, codebooks={**table.codebooks, column_id: replace(codebook, labels=kept_labels)})

    display_options = document.display_options
    paths = [*display_options.visible_branch_counts, display_options.focus]
    stale_paths = [path for path in paths if any(edge.column == name and edge.values & labels for edge in path)]
    colours = display_options.colours
    if name == document.config.target:
        colours = _drop_keys(colours, labels)
    branch_counts = {
        path: count for path, count in display_options.visible_branch_counts.items() if path not in stale_paths
    }
    focus = () if display_options.focus in stale_paths else display_options.focus
    display_options = replace(display_options, colours=colours, visible_branch_counts=branch_counts, focus=focus)
    return replace(
        document,
        table=table,
        config=replace(document.config, pipeline=pipeline, display_names=display_names),
        display_options=display_options,
    )


def _drop_keys(mapping: Mapping[str, Value], keys: Collection[str]) -> dict[str, Value]:
    return {key: value for key, value in mapping.items() if key not in keys}
