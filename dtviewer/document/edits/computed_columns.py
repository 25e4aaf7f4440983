"""Defining computed columns, and keeping their expressions valid when their inputs change."""

from collections.abc import Collection

from dtviewer.data.expressions.formatter import format_expression
from dtviewer.data.expressions.nodes import Expression, ExpressionError
from dtviewer.data.expressions.parser import parse_expression
from dtviewer.data.preprocessing.scope import TableScope
from dtviewer.data.preprocessing.steps import (
    ColumnId,
    ComputeColumn,
    RecodeValues,
    SetMissingNumbers,
    SetOrder,
    SetType,
)
from dtviewer.document.document import Document
from dtviewer.errors import Error
from dtviewer.formatting import format_names, quote_text


def format_column_expression(document: Document, name: str) -> str:
    """Return the expression of the column `name` with the current names of its inputs, or "" if it is not computed."""
    pipeline = document.pipeline
    expression = pipeline.expressions.get(pipeline.get_id(name))
    return format_expression(expression, pipeline.get_name) if expression else ""


def replace_expression(document: Document, name: str, text: str) -> Document:
    """Return `document` with the computed column `name` defined by `text`. A pinned tree keeps its own expression."""
    column_id = document.pipeline.get_id(name)
    expression = parse_expression(text, TableScope(document.table_state, column_id))
    changed = _set_expression(document, column_id, expression)
    return rebind_dependents(changed, [column_id]).drop_incompatible_settings()


def rebind_dependents(document: Document, column_ids: Collection[ColumnId]) -> Document:
    """Return `document` with each column that is computed from `column_ids` checked against their current types.

    Raise Error if an expression no longer suits its inputs.
    """
    for dependent_id in document.pipeline.list_dependents(column_ids):
        try:
            document = rebind_expression(document, dependent_id)
        except ExpressionError as error:
            name = document.pipeline.get_name(dependent_id)
            text = quote_text(format_column_expression(document, name))
            raise Error(
                f"{quote_text(name)} could no longer be computed as {text}. Edit or remove that column first."
            ) from error
    return document


def rebind_expression(document: Document, column_id: ColumnId) -> Document:
    """Return `document` with the expression of `column_id` parsed again. Raise ExpressionError if that fails."""
    text = format_column_expression(document, document.pipeline.get_name(column_id))
    expression = parse_expression(text, TableScope(document.table_state, column_id, checks_labels=False))
    return _set_expression(document, column_id, expression)


def check_no_dependents(document: Document, column_ids: Collection[ColumnId]) -> None:
    """Raise Error if a column outside `column_ids` is computed from one of them, also in the pinned tree."""
    pinned = document.get_pinned_document()
    for tree_document in filter(None, (document, pinned)):
        pipeline = tree_document.pipeline
        for dependent_id in pipeline.list_dependents(column_ids):
            if dependent_id in column_ids:
                continue
            name = quote_text(pipeline.get_name(dependent_id))
            input_ids = [input_id for input_id in pipeline.list_inputs([dependent_id]) if input_id in column_ids]
            inputs = format_names(list(map(pipeline.get_name, input_ids)))
            if tree_document is pinned:
                raise Error(f"In the pinned tree, {name} is computed from {inputs}. Unpin that tree first.")
            raise Error(f"{name} is computed from {inputs}. Remove {name} first, or exclude {inputs} instead.")


def _set_expression(document: Document, column_id: ColumnId, expression: Expression) -> Document:
    """Return `document` with `expression`. If its type is a new one, the steps for the old type are dropped."""
    pipeline = document.pipeline
    if expression.value_type is not pipeline.expressions[column_id].value_type:
        pipeline = pipeline.drop_steps([column_id], SetType, SetMissingNumbers, RecodeValues, SetOrder)
    return document.set_pipeline(pipeline.set_step(ComputeColumn(column_id, expression)))
