"""A computed column's record: its expression as text over column ids, and what that assumes about each input."""

from collections.abc import Mapping

from dtviewer.data.expressions.formatter import format_expression
from dtviewer.data.expressions.nodes import ColumnReference, ExpressionError, collect_references
from dtviewer.data.expressions.parser import parse_expression
from dtviewer.data.preprocessing.steps import ComputeColumn
from dtviewer.data.source_table import ColumnType
from dtviewer.storage import schema


def encode_computed_column(step: ComputeColumn) -> schema.ComputeRecord:
    """Return the record of `step`."""
    inputs = {
        column_id: schema.InputRecord(
            kind=reference.column_type.value,
            labels=list(reference.anchor_labels),
            has_numeric_labels=reference.has_numeric_labels,
        )
        for column_id, reference in collect_references(step.expression).items()
    }
    return schema.ComputeRecord(
        column=step.column_id, expression=format_expression(step.expression, str), inputs=inputs
    )


def decode_computed_column(record: schema.ComputeRecord) -> ComputeColumn:
    """Return the step of `record`. Raise ValueError or KeyError if its expression is invalid."""
    try:
        return ComputeColumn(record.column, parse_expression(record.expression, _RecordScope(record.inputs)))
    except ExpressionError as error:
        raise ValueError(f"the expression of {record.column!r} is invalid: {error}") from error


class _RecordScope:
    """The `Scope` of a stored expression."""

    def __init__(self, inputs: Mapping[str, schema.InputRecord]) -> None:
        self._inputs = inputs

    def resolve_column(self, name: str) -> ColumnReference:
        record = self._inputs[name]
        return ColumnReference(name, ColumnType(record.kind), tuple(record.labels), record.has_numeric_labels)

    def check_label(self, reference: ColumnReference, label: str) -> None:
        """Accept any label, as the rows may have changed since the expression was written."""
