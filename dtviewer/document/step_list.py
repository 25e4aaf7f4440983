"""All the preprocessing of a document as one list, in the order in which it applies."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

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
    Step,
    TransformColumn,
)
from dtviewer.document.document import Document

_MIN_GROUP_SIZE = 4  # fewer steps are listed separately


@dataclass(frozen=True)
class AddRows:
    """The rows that are appended to the source table."""

    row_count: int


@dataclass(frozen=True)
class EditCells:
    """The text that was typed into the cells of one column."""

    column_id: ColumnId
    cell_count: int


@dataclass(frozen=True)
class ExcludeRows:
    """The rows that the user has excluded from the fit."""

    row_count: int


# The pipeline's steps, and the edits that belong to one table's rows.
DocumentStep = Step | AddRows | EditCells | ExcludeRows
StepGroup = tuple[DocumentStep, ...]  # one step, or several that differ only in their column

_APPLICATION_ORDER = (
    AddColumn,
    ComputeColumn,
    RemoveColumn,
    RenameColumn,
    SetType,
    AddRows,
    EditCells,
    SetMissingNumbers,
    RecodeValues,
    SetOrder,
    TransformColumn,
    FilterRows,
    ExcludeRows,
)


def list_step_groups(document: Document) -> list[StepGroup]:
    """Return the steps of `document` that have an effect, in order. The same step on many columns is one group."""
    steps = [*_iterate_pipeline_steps(document), *_iterate_row_steps(document)]
    # A computed column and its own steps follow those of its inputs.
    stages = {column_id: stage for stage, column_id in enumerate(document.pipeline.expressions, 1)}

    def get_sort_key(step: DocumentStep) -> tuple[int, int]:
        type_index = _APPLICATION_ORDER.index(type(step))
        if isinstance(step, TransformColumn | FilterRows | ExcludeRows):
            return len(stages) + 1, type_index
        stage = 0 if isinstance(step, AddRows) else stages.get(step.column_id, 0)
        return stage, type_index

    steps.sort(key=get_sort_key)
    steps_by_key: dict[Hashable, list[DocumentStep]] = {}
    for step in steps:
        steps_by_key.setdefault(_get_group_key(step), []).append(step)
    groups: list[StepGroup] = []
    for similar_steps in steps_by_key.values():
        if len(similar_steps) >= _MIN_GROUP_SIZE:
            groups.append(tuple(similar_steps))
        else:
            groups.extend((step,) for step in similar_steps)
    return groups


def list_column_ids(group: StepGroup) -> list[ColumnId]:
    """Return the id of the column of each step of `group`. Steps on whole rows have none."""
    return [step.column_id for step in group if not isinstance(step, AddRows | ExcludeRows)]


def _get_group_key(step: DocumentStep) -> Hashable:
    """Return a key that is equal for the steps that can be listed as one."""
    if isinstance(step, RemoveColumn | SetType | SetMissingNumbers):
        return replace(step, column_id="")
    return step


def _iterate_pipeline_steps(document: Document) -> Iterator[Step]:
    """Yield the pipeline's steps, except those that have no effect or that another step implies."""
    columns = document.table_state.columns
    for step in document.pipeline.steps:
        state = document.pipeline.get_state(step.column_id)
        match step:
            case FilterRows():
                is_listed = True
            case RemoveColumn() | RenameColumn():
                is_listed = not state.is_added
            case SetMissingNumbers():
                is_listed = step.column_id in columns and bool(state.active_missing_numbers)
            case _:
                is_listed = step.column_id in columns
        if is_listed:
            yield step


def _iterate_row_steps(document: Document) -> Iterator[DocumentStep]:
    """Yield the added rows, the cell edits of each column, and the excluded rows."""
    if document.edits.added_row_count:
        yield AddRows(document.edits.added_row_count)
    cell_counts = Counter(column_id for _, column_id in document.edits.cells)
    for column_id, cell_count in cell_counts.items():
        yield EditCells(column_id, cell_count)
    if document.config.excluded_rows:
        yield ExcludeRows(len(document.config.excluded_rows))
