"""A sentence for each preprocessing step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from dtviewer.data.preprocessing.steps import (
    AddColumn,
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
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType
from dtviewer.document.document import Document
from dtviewer.document.edits.computed_columns import format_column_expression
from dtviewer.document.step_list import AddRows, EditCells, ExcludeRows, StepGroup, list_column_ids
from dtviewer.formatting import (
    elide_middle,
    format_count,
    format_display_number,
    format_duration,
    format_list,
    format_names,
    join_truncated,
    quote_text,
)
from dtviewer.text.labels.condition_text import format_filter

_MAX_EXPRESSION_LENGTH = 160
_MAX_LISTED_GROUPS = 4
# For one column and for several: the target's inputs, its dependents, and the other dependents of its inputs.
_LEAKAGE_SENTENCES = (
    (
        "{columns} is excluded, because the target {target} is computed from it.",
        "{columns} are excluded, because the target {target} is computed from them.",
    ),
    (
        "{columns} is excluded, because it is computed from the target {target}.",
        "{columns} are excluded, because they are computed from the target {target}.",
    ),
    (
        "{columns} is excluded, because it shares an input with the target {target}.",
        "{columns} are excluded, because they share an input with the target {target}.",
    ),
)
_TYPE_SENTENCES = {
    ColumnType.NUMBER: "Read {columns} as numbers.",
    ColumnType.DATE: "Read {columns} as dates.",
    ColumnType.CATEGORY: "Read {columns} as categories.",
    ColumnType.VERBATIM_CATEGORY: "Keep every spelling in {columns} as a separate category.",
    ColumnType.MERGED_CATEGORY: "Merge the values of {columns} that differ only in case or spacing.",
    ColumnType.DURATION: "Read {columns} as durations in hours and minutes.",
    ColumnType.MINUTE_DURATION: "Read {columns} as durations in minutes and seconds.",
}


def describe_steps(document: Document, group: StepGroup) -> str:
    """Return one sentence that says what the steps of `group` do to the table of `document`."""
    names = [document.pipeline.get_name(column_id) for column_id in list_column_ids(group)]
    columns = format_names(names) if names else ""
    step = group[0]
    match step:
        case AddColumn():
            return f"Add the column {columns}."
        case ComputeColumn():
            expression = elide_middle(format_column_expression(document, names[0]), _MAX_EXPRESSION_LENGTH)
            return f"Compute {columns} as {expression}."
        case RemoveColumn():
            columns = format_names(list_column_ids(group))  # another column may have taken the name
            return f"Remove the column {columns}." if len(group) == 1 else f"Remove the columns {columns}."
        case RenameColumn():
            return f"Rename {quote_text(document.pipeline.get_header(step.column_id))} to {columns}."
        case SetType():
            return _TYPE_SENTENCES[step.column_type].format(columns=columns)
        case AddRows():
            return f"Add {format_count(step.row_count, 'row')}."
        case EditCells():
            return _describe_cell_edits(document, step, columns)
        case SetMissingNumbers():
            codes = format_list(list(map(format_display_number, step.numbers)))
            return f"Read {codes} as missing in {columns}."
        case RecodeValues():
            return f"Recode {columns}: {format_recoding(step.recoding)}."
        case SetOrder():
            verb = "Order" if step.order.is_ordered else "List"
            return f"{verb} the values of {columns} as {format_names(step.order.values)}."
        case TransformColumn():
            return _describe_transform(document, step, columns)
        case FilterRows():
            return _describe_filter(document, step)
        case ExcludeRows():
            return f"Exclude {_format_rows(sorted(document.config.excluded_rows))}."
        case _:
            assert_never(step)


def format_recoding(recoding: Recoding) -> str:
    """Return the members and the new label of the first few groups of `recoding`."""
    clauses = [
        f"{format_names(members)} as {'missing' if label is None else quote_text(label)}"
        for label, members in recoding.groups.items()
    ]
    return join_truncated(clauses, _MAX_LISTED_GROUPS, "; ")


def describe_leakage(document: Document, names: Sequence[str]) -> Iterator[str]:
    """Yield a sentence for each reason why some of `names`, which are leaking columns of `document`, are excluded."""
    pipeline = document.pipeline
    target_id = pipeline.get_id(document.config.target)
    target = quote_text(document.config.target)
    input_names = set(map(pipeline.get_name, pipeline.list_inputs([target_id])))
    dependent_names = set(map(pipeline.get_name, pipeline.list_dependents([target_id])))
    sibling_names = set(names) - input_names - dependent_names
    for members, (singular, plural) in zip(
        (input_names, dependent_names, sibling_names), _LEAKAGE_SENTENCES, strict=True
    ):
        if listed_names := [name for name in names if name in members]:
            template = singular if len(listed_names) == 1 else plural
            yield template.format(columns=format_names(listed_names), target=target)


def _format_rows(rows: list[int]) -> str:
    """Return the number of the only one of `rows`, or else their count."""
    return f"row {rows[0] + 1:,}" if len(rows) == 1 else format_count(len(rows), "row")


def _describe_cell_edits(document: Document, step: EditCells, column: str) -> str:
    """Return the sentence for `step`, which says so if there is no earlier value to go back to."""
    rows = list(document.edits.get_column_texts(step.column_id))
    source_frame = document.table.frame
    source_rows = [row for row in rows if row < len(source_frame)]
    # A saved project no longer has the values that its edits overwrote.
    has_source_values = step.column_id in source_frame and source_frame[step.column_id].iloc[source_rows].notna().any()
    verb = "Edit" if has_source_values else "Fill in"
    return f"{verb} {column} in {_format_rows(rows)}."


def _describe_transform(document: Document, step: TransformColumn, column: str) -> str:
    if not step.transform.is_binning:
        return f"Take the logarithm of {column}."
    is_duration = document.table_state.get_input_type(step.column_id).is_duration
    format_threshold = format_duration if is_duration else format_display_number
    return f"Bin {column} at {format_list(list(map(format_threshold, step.transform.thresholds)))}."


def _describe_filter(document: Document, step: FilterRows) -> str:
    table_state = document.table_state
    has_column = step.column_id in table_state.columns
    is_duration = has_column and table_state.get_input_type(step.column_id).is_duration
    name = quote_text(document.pipeline.get_name(step.column_id))
    clause = format_filter(replace(step.condition, column=name, is_duration=is_duration))
    if has_column:
        return f"Keep the rows where {clause}."
    return f"The filter {clause} does not apply, because its column is not in the table."
