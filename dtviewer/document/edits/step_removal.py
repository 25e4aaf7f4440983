"""Removing preprocessing steps from a document, whichever steps were made after them."""

from dataclasses import replace
from typing import assert_never

from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.inference.identifiers import find_identifier_columns
from dtviewer.data.preprocessing.initial_steps import infer_pipeline
from dtviewer.data.preprocessing.steps import (
    AddColumn,
    ColumnId,
    ComputeColumn,
    FilterRows,
    RecodeValues,
    RemoveColumn,
    RenameColumn,
    SetMissingNumbers,
    SetOrder,
    SetType,
    TransformColumn,
)
from dtviewer.data.source_table import ColumnType, Role
from dtviewer.document.document import Document
from dtviewer.document.edits.column_edits import remove_columns, rename_column
from dtviewer.document.edits.computed_columns import rebind_dependents
from dtviewer.document.edits.label_references import match_label_references
from dtviewer.document.edits.recoding import apply_recoding
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.document.step_list import AddRows, EditCells, ExcludeRows, StepGroup, list_column_ids
from dtviewer.errors import Error
from dtviewer.formatting import format_names


def remove_steps(document: Document, group: StepGroup) -> Document:
    """Return `document` without the steps of `group`. Raise Error, with the reason, if they cannot be removed."""
    pipeline = document.pipeline
    column_ids = list_column_ids(group)
    names = [pipeline.get_name(column_id) for column_id in column_ids]
    step = group[0]
    match step:
        case AddColumn() | ComputeColumn():
            return remove_columns(document, names)
        case RemoveColumn():
            return _restore_columns(document, column_ids)
        case RenameColumn():
            return rename_column(document, step.name, step.column_id)
        case SetType():
            return _restore_types(document, set(column_ids))
        case AddRows():
            return _remove_added_rows(document)
        case EditCells():
            other_ids = document.table_state.columns.keys() - column_ids
            return replace(document, edits=document.edits.select_columns(other_ids)).drop_incompatible_settings()
        case SetMissingNumbers():
            # An empty list records the decision, so that the same numbers are not proposed as codes again.
            other_steps = pipeline.drop_steps(set(column_ids), SetMissingNumbers).steps
            empty_steps = [SetMissingNumbers(column_id, ()) for column_id in column_ids]
            return document.set_pipeline(replace(pipeline, steps=(*other_steps, *empty_steps)))
        case RecodeValues():
            return apply_recoding(document, names[0], {})
        case SetOrder():
            return document.set_pipeline(pipeline.drop_steps(column_ids, SetOrder)).drop_incompatible_settings()
        case TransformColumn():
            return apply_transform(document, names[0], None)
        case FilterRows():
            condition = replace(step.condition, column=names[0])
            return document.set_filters(other for other in pipeline.filters if other != condition)
        case ExcludeRows():
            return document.with_settings(excluded_rows=frozenset())
        case _:
            assert_never(step)


def _restore_columns(document: Document, column_ids: list[ColumnId]) -> Document:
    """Return `document` with the removed columns `column_ids` as they would be in a newly opened table."""
    table = document.table
    if absent_ids := [column_id for column_id in column_ids if column_id not in table.frame]:
        raise Error(
            f"The project does not hold the values of {format_names(absent_ids)}, because removed columns are not "
            "saved. Open the original file to use them."
        )
    restored_ids = set(column_ids)
    if taken_names := sorted(restored_ids.intersection(document.columns)):
        raise Error(f"Another column is now named {format_names(taken_names)}. Rename that column first.")
    initial_steps = [step for step in infer_pipeline(table).steps if step.column_id in restored_ids]

    def restore_in_tree(tree_document: Document) -> Document:
        pipeline = tree_document.pipeline.drop_steps(restored_ids, RemoveColumn)
        return tree_document.set_pipeline(replace(pipeline, steps=(*pipeline.steps, *initial_steps)))

    restored = restore_in_tree(document)
    if pinned := document.get_pinned_document():  # it shares the columns, but its tree must not change
        restored = restored.pin_tree(restore_in_tree(pinned).with_role(column_ids, Role.IGNORED))
    display_names = {
        column_id: DisplayNames(table.display_names.get(column_id, ""), unit=table.units.get(column_id, ""))
        for column_id in column_ids
        if column_id in table.display_names or column_id in table.units
    }
    restored = restored.with_settings(display_names={**restored.config.display_names, **display_names})
    identifier_names = find_identifier_columns(restored.table_state.select_source_columns(), restored.config.target)
    ignored_names = {*identifier_names, *table.declared_roles.ignored_columns}
    return restored.with_role([name for name in column_ids if name in ignored_names], Role.IGNORED)


def _restore_types(document: Document, column_ids: set[ColumnId]) -> Document:
    """Return `document` with the columns `column_ids` as the types that they were read as."""
    pipeline = document.pipeline.drop_steps(column_ids, SetType)
    table_state = document.table_state._replace(pipeline=pipeline.table_stage)
    non_category_ids = {
        column_id for column_id in column_ids if table_state.get_column_type(column_id) is not ColumnType.CATEGORY
    }
    names = {pipeline.get_name(column_id) for column_id in column_ids}
    restored = document.set_pipeline(pipeline.drop_steps(non_category_ids, RecodeValues, SetOrder))
    restored = replace(restored, auto_retyped_columns=restored.auto_retyped_columns - names)
    restored = match_label_references(document, restored.drop_incompatible_settings(), names=names, has_same_rows=True)
    return rebind_dependents(restored, column_ids)


def _remove_added_rows(document: Document) -> Document:
    """Return `document` without its added rows, and without their cell edits and exclusions."""
    source_row_count = len(document.table.frame)
    if not source_row_count:
        raise Error("The added rows cannot be removed, because the table has no other rows.")
    cells = {
        (row, column_id): text for (row, column_id), text in document.edits.cells.items() if row < source_row_count
    }
    excluded_rows = frozenset(row for row in document.config.excluded_rows if row < source_row_count)
    return replace(document, edits=replace(document.edits, cells=cells, added_row_count=0)).with_settings(
        excluded_rows=excluded_rows
    )
