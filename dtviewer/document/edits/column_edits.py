"""Adding, renaming, removing and retyping columns."""

from collections.abc import Callable, Collection, Mapping, Sequence

import pandas as pd

from dtviewer.data.edits import TableEdits
from dtviewer.data.expressions.nodes import ValueType
from dtviewer.data.expressions.parser import parse_expression
from dtviewer.data.inference.roles import infer_target
from dtviewer.data.limits import check_table_size
from dtviewer.data.preprocessing.pipeline import Pipeline, make_unique_name
from dtviewer.data.preprocessing.preparation import TableState
from dtviewer.data.preprocessing.scope import TableScope
from dtviewer.data.source_table import ColumnType, Role, SourceTable
from dtviewer.document.document import Document
from dtviewer.document.edits.computed_columns import check_no_dependents, rebind_dependents
from dtviewer.document.edits.label_references import match_label_references
from dtviewer.errors import Error
from dtviewer.model.config import ModelConfig

_MIN_COLUMN_COUNT = 2
_TOO_FEW_COLUMNS = "A table needs at least two columns: one to predict, and one to predict it from."


def create_document(names: Sequence[str]) -> Document:
    """Return a document with empty columns called `names`, and one row to type in."""
    pipeline = Pipeline()
    for name in names:
        checked_name = _check_new_name(name, pipeline.added_ids)
        pipeline = pipeline.add_column(checked_name, checked_name)
    if len(names) < _MIN_COLUMN_COUNT:
        raise Error(_TOO_FEW_COLUMNS)
    table = SourceTable("New table", pd.DataFrame())
    table_state = TableState(table, TableEdits(), pipeline)
    target = infer_target(table_state.prepare_frame())
    return Document(table, ModelConfig(target, pipeline=pipeline), TableEdits(added_row_count=1))


def add_column(document: Document, name: str, expression_text: str | None = None) -> Document:
    """Return `document` with a column called `name`, which is empty unless `expression_text` computes it."""
    expression = None
    if expression_text is not None:
        expression = parse_expression(expression_text, TableScope(document.table_state))
    name = _check_new_name(name, document.columns)
    check_table_size(document.row_count, len(document.columns) + 1)
    taken_ids = {*document.table.frame.columns, *document.pipeline.states}
    if document.pinned:
        taken_ids.update(document.pinned.config.pipeline.states)
    column_id = make_unique_name(name, taken_ids)
    changed = _edit_columns(document, lambda pipeline: pipeline.add_column(column_id, name, expression))
    pinned = changed.get_pinned_document()
    if pinned and expression:  # it shares the columns, but its tree must not change
        return changed.pin_tree(pinned.with_role([name], Role.IGNORED))
    return changed


def rename_column(document: Document, name: str, new_name: str) -> Document:
    """Return `document` with the column `name` called `new_name`."""
    new_name = _check_new_name(new_name, [column for column in document.columns if column != name])
    column_id = document.pipeline.get_id(name)
    return _edit_columns(document, lambda pipeline: pipeline.rename_column(column_id, new_name))


def remove_columns(document: Document, names: Collection[str]) -> Document:
    """Return `document` without the columns `names`."""
    if document.config.target in names:
        raise Error(f"“{document.config.target}” is the target. Choose another before removing it.")
    if len(document.columns) - len(names) < _MIN_COLUMN_COUNT:
        raise Error(_TOO_FEW_COLUMNS)
    column_ids = [document.pipeline.get_id(name) for name in names]
    check_no_dependents(document, column_ids)
    return _edit_columns(document, lambda pipeline: pipeline.remove_columns(column_ids))


def retype_columns(document: Document, column_types: Mapping[str, ColumnType]) -> Document:
    """Return `document` with `column_types` by name. References follow labels that are merged or split."""
    for name, column_type in column_types.items():
        if not can_retype_column(document, name, column_type):
            raise Error(f"“{name}” is computed, and its expression does not give a {column_type}.")
        document.table_state.convert_source_column(document.pipeline.get_id(name), column_type)
    retyped = match_label_references(
        document, document.with_column_types(column_types), names=column_types, has_same_rows=True
    )
    return rebind_dependents(retyped, [document.pipeline.get_id(name) for name in column_types])


def can_retype_column(document: Document, name: str, column_type: ColumnType) -> bool:
    """Return whether the column `name` may be given `column_type`. A computed one can only become a category."""
    expression = document.pipeline.expressions.get(document.pipeline.get_id(name))
    if expression is None or column_type.base_type is ColumnType.CATEGORY:
        return True
    return column_type is ColumnType.NUMBER and expression.value_type is ValueType.NUMBER


def _edit_columns(document: Document, edit_pipeline: Callable[[Pipeline], Pipeline]) -> Document:
    """Apply `edit_pipeline` to the pipelines of `document` and its pinned tree, which share one set of columns."""
    changed = document.set_pipeline(edit_pipeline(document.pipeline)).drop_absent_columns()
    if pinned := document.get_pinned_document():
        pinned = pinned.set_pipeline(edit_pipeline(pinned.pipeline))
        changed = changed.pin_tree(pinned.drop_absent_columns(fallback_target=changed.config.target))
    return changed


def _check_new_name(name: str, taken_names: Collection[str]) -> str:
    """Return `name` with its spacing normalised. Raise Error if it is empty or in `taken_names`."""
    name = " ".join(name.split())
    if not name:
        raise Error("A column needs a name.")
    if name in taken_names:
        raise Error(f"There is already a column named “{name}”.")
    return name
