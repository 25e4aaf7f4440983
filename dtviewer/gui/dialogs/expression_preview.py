"""What the form of a computed column shows of an expression: sample rows, and a summary of all of them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.cells import format_cell
from dtviewer.data.expressions.array_backend import evaluate_expression
from dtviewer.data.expressions.nodes import ValueType, collect_references
from dtviewer.data.expressions.parser import parse_expression
from dtviewer.data.preprocessing.scope import TableScope
from dtviewer.document.document import Document
from dtviewer.formatting import elide_middle, format_count, format_list, format_rounded_number, quote_text

_MAX_ROWS = 50
_MAX_INPUTS = 4
_MAX_LISTED_VALUES = 4
_MAX_LABEL_LENGTH = 20
_SIGNIFICANT_DIGITS = 6
_DECIMAL_COUNT = 4


class ExpressionPreview(NamedTuple):
    """The first rows as text: each has its number, a cell for each of `input_names`, and the result."""

    input_names: list[str]
    rows: list[list[str]]
    summary: str
    uses_target: bool


def build_preview(document: Document, scope: TableScope, text: str) -> ExpressionPreview:
    """Return the preview of the expression `text` on the whole table. Raise ExpressionError if it is wrong."""
    pipeline = document.pipeline
    expression = parse_expression(text, scope)
    inputs = {column_id: scope.get_column(column_id) for column_id in collect_references(expression)}
    result = evaluate_expression(expression, inputs, document.table_state.row_index)
    shown_ids = list(inputs)[:_MAX_INPUTS]
    columns = [
        [f"{row + 1:,}" for row in range(min(len(result), _MAX_ROWS))],
        *(list(map(format_cell, inputs[column_id].iloc[:_MAX_ROWS])) for column_id in shown_ids),
        list(map(_format_result, result.iloc[:_MAX_ROWS])),
    ]
    input_names = set(map(pipeline.get_name, [*inputs, *pipeline.list_inputs(inputs)]))
    return ExpressionPreview(
        input_names=list(map(pipeline.get_name, shown_ids)),
        rows=[list(cells) for cells in zip(*columns, strict=True)],
        summary=_summarize_values(result, expression.value_type),
        uses_target=not input_names.isdisjoint([document.config.target, *document.leaking_columns]),
    )


def round_computed_number(number: float) -> float:
    """Return `number` for display, without the many digits that a division leaves."""
    return float(f"{number:.{_SIGNIFICANT_DIGITS}g}") if abs(number) < 1 else round(number, _DECIMAL_COUNT)


def _format_result(value: object) -> str:
    if isinstance(value, float) and np.isfinite(value):
        return format_cell(round_computed_number(value))
    return format_cell(value) or "missing"


def _summarize_values(series: pd.Series, value_type: ValueType) -> str:
    """Return the range of the numbers in `series`, or the counts of its commonest values, and how many are missing."""
    present = series.dropna()
    if present.empty:
        return "The value is missing in every row."
    if value_type is ValueType.NUMBER:
        low, high = (format_rounded_number(float(bound), 4) for bound in (present.min(), present.max()))
        summary = f"Numbers from {low} to {high}."
    else:
        row_counts = present.value_counts()
        row_counts = row_counts[row_counts > 0]
        descriptions = [
            f"{quote_text(elide_middle(str(label), _MAX_LABEL_LENGTH))} in {format_count(row_count, 'row')}"
            for label, row_count in row_counts.head(_MAX_LISTED_VALUES).items()
        ]
        summary = f"{format_list(descriptions, len(row_counts))}."
    if missing_count := len(series) - len(present):
        summary += f" Missing in {format_count(missing_count, 'row')}."
    return summary
