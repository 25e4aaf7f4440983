"""An ordered list of preprocessing steps, and the state of each column that results from it."""

from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Self

from dtviewer.data.condition import Filter
from dtviewer.data.expressions.nodes import Expression, collect_references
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
    TableStep,
    TransformColumn,
    ValueOrder,
)
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform

VALUE_STEPS = (SetType, RecodeValues, SetOrder, TransformColumn)  # they end when their column leaves the table


@dataclass(frozen=True)
class ColumnState:
    """What the steps have done to one column."""

    name: str
    is_added: bool = False  # it is not in the source file
    expression: Expression | None = None  # of a computed column, which is also an added one
    is_removed: bool = False
    column_type: ColumnType | None = None  # None keeps the type that it was read as
    missing_numbers: tuple[float, ...] | None = None  # None if nothing has been decided
    recoding: Recoding | None = None
    order: ValueOrder | None = None
    transform: Transform | None = None

    @property
    def active_missing_numbers(self) -> tuple[float, ...]:
        """The numbers that are read as missing. There are none while the column has another type than number."""
        if self.column_type not in (None, ColumnType.NUMBER):
            return ()
        return self.missing_numbers or ()


@dataclass(frozen=True)
class Pipeline:
    """Preprocessing steps, in the order that they were made.

    A column that no step mentions passes through with its id as its name, so the empty pipeline changes nothing.
    """

    steps: tuple[Step, ...] = ()
    # The header in the latest file, by column id, where replacing the data brought a header other than the id.
    headers: Mapping[ColumnId, str] = field(default_factory=dict)

    @cached_property
    def states(self) -> dict[ColumnId, ColumnState]:
        """The state of each column that a step mentions."""
        states: dict[ColumnId, ColumnState] = {}
        for step in self.steps:
            state = states.get(step.column_id, ColumnState(step.column_id))
            states[step.column_id] = _apply_step(state, step)
        return states

    @cached_property
    def added_ids(self) -> list[ColumnId]:
        """The ids of the added columns that have not been removed."""
        return [column_id for column_id, state in self.states.items() if state.is_added and not state.is_removed]

    @cached_property
    def removed_ids(self) -> list[ColumnId]:
        """The ids of the removed columns."""
        return [column_id for column_id, state in self.states.items() if state.is_removed]

    @cached_property
    def expressions(self) -> dict[ColumnId, Expression]:
        """The expression of each computed column by id, inputs first. Raises CycleError if there is no such order."""
        expressions = {
            column_id: state.expression
            for column_id, state in self.states.items()
            if state.expression and not state.is_removed
        }
        graph = {column_id: collect_references(expression) for column_id, expression in expressions.items()}
        sorted_ids = TopologicalSorter(graph).static_order()
        return {column_id: expressions[column_id] for column_id in sorted_ids if column_id in expressions}

    @cached_property
    def _direct_inputs(self) -> dict[ColumnId, list[ColumnId]]:
        """The ids that each computed column's expression names, in the order of `expressions`."""
        return {column_id: list(collect_references(expression)) for column_id, expression in self.expressions.items()}

    @cached_property
    def transforms(self) -> dict[str, Transform]:
        """The bins or logarithm of each transformed column, by name."""
        return {state.name: state.transform for state in self.states.values() if state.transform}

    @cached_property
    def filters(self) -> tuple[Filter, ...]:
        """The row filters, with column names in place of ids."""
        conditions = []
        for step in self.steps:
            if isinstance(step, FilterRows):
                name = self.get_name(step.column_id)
                conditions.append(replace(step.condition, column=name))
        return tuple(conditions)

    @cached_property
    def table_stage(self) -> "Pipeline":
        """The steps that change what the table shows."""
        table_steps = tuple(step for step in self.steps if isinstance(step, TableStep))
        return Pipeline(table_steps)

    @cached_property
    def _ids_by_assigned_name(self) -> dict[str, ColumnId]:
        """The ids of the columns that are still there and were renamed or added, by name."""
        return {
            state.name: column_id
            for column_id, state in self.states.items()
            if not state.is_removed and (state.is_added or state.name != column_id)
        }

    @cached_property
    def _ids_by_name(self) -> dict[str, ColumnId]:
        """The ids of the columns that a step mentions, by name."""
        return {self.get_name(column_id): column_id for column_id in self.states} | self._ids_by_assigned_name

    def get_state(self, column_id: ColumnId) -> ColumnState:
        """Return the state of the column `column_id` after every step."""
        return self.states.get(column_id) or ColumnState(column_id)

    def get_name(self, column_id: ColumnId) -> str:
        """Return the name of the column `column_id`.

        A column that is gone gets a suffix once another takes its name, so that references to it stay detached.
        """
        name = self.get_state(column_id).name
        is_taken = self._ids_by_assigned_name.get(name, column_id) != column_id
        return f"{name} (removed)" if is_taken else name

    def get_id(self, name: str) -> ColumnId:
        """Return the id of the column called `name`. A name that no column has gets an id that no column has."""
        if name in self._ids_by_name:
            return self._ids_by_name[name]
        return make_unique_name(name, self.states)

    def get_header(self, column_id: ColumnId) -> str:
        """Return the header that the column `column_id` has in the source file.

        An added column is not in the file, so it goes by its name, unless that is the header of another column.
        """
        state = self.get_state(column_id)
        if not state.is_added:
            return self.headers.get(column_id, column_id)
        is_other_header = state.name in self.states or state.name in self.headers.values()
        return column_id if is_other_header else state.name

    def list_columns(self, source_ids: Iterable[ColumnId]) -> dict[ColumnId, str]:
        """Return the name of each output column by id, in table order, for a source table with `source_ids`."""
        names = {column_id: column_id for column_id in (*source_ids, *self.added_ids)}
        for column_id, state in self.states.items():
            if state.is_removed:
                names.pop(column_id, None)
            elif column_id in names:
                names[column_id] = state.name
        return names

    def list_inputs(self, column_ids: Iterable[ColumnId]) -> list[ColumnId]:
        """Return the ids of the columns that `column_ids` are computed from, directly or through others."""
        requested_ids = set(column_ids)
        input_ids: dict[ColumnId, None] = {}
        for column_id, direct_ids in reversed(self._direct_inputs.items()):
            if column_id in requested_ids or column_id in input_ids:
                input_ids.update(dict.fromkeys(direct_ids))
        return list(input_ids)

    def list_dependents(self, column_ids: Iterable[ColumnId]) -> list[ColumnId]:
        """Return the ids of the columns that are computed from `column_ids`, directly or not, inputs first."""
        reached_ids = set(column_ids)
        dependent_ids = []
        for column_id, direct_ids in self._direct_inputs.items():
            if not reached_ids.isdisjoint(direct_ids):
                reached_ids.add(column_id)
                dependent_ids.append(column_id)
        return dependent_ids

    def list_source_inputs(self, name: str) -> list[str]:
        """Return the names of the columns, none of them computed, that determine the column `name`."""
        column_id = self.get_id(name)
        if column_id not in self.expressions:
            return [name]
        return [self.get_name(other) for other in self.list_inputs([column_id]) if other not in self.expressions]

    def map_computed_inputs(self) -> dict[str, list[str]]:
        """Return the names of all the direct and indirect inputs of each computed column, by its name."""
        return {
            self.get_name(column_id): list(map(self.get_name, self.list_inputs([column_id])))
            for column_id in self.expressions
        }

    def list_leaking_columns(self, target: str) -> list[str]:
        """Return the names of the columns that would leak `target`, and so are never attributes.

        They are the columns that it is computed from, and all that are computed from it or from those.
        """
        if not self.expressions:
            return []
        target_id = self.get_id(target)
        input_ids = self.list_inputs([target_id])
        leaking_ids = dict.fromkeys([*input_ids, *self.list_dependents([target_id, *input_ids])])
        return [self.get_name(column_id) for column_id in leaking_ids if column_id != target_id]

    def set_step(self, step: Step) -> Self:
        """Return the pipeline with `step` replacing the step of the same type on the same column, or else appended."""
        return self.set_steps([step])

    def set_steps(self, new_steps: Iterable[Step]) -> Self:
        """Return the pipeline with `set_step` applied to each of `new_steps`, in one pass over the existing steps."""
        steps_by_key = {(type(step), step.column_id): step for step in new_steps}
        steps = [steps_by_key.pop((type(step), step.column_id), step) for step in self.steps]
        return replace(self, steps=(*steps, *steps_by_key.values()))

    def drop_steps(self, column_ids: Container[ColumnId], *step_types: type[Step]) -> Self:
        """Return the pipeline without the steps of `step_types` on the columns `column_ids`."""
        steps = (step for step in self.steps if not (isinstance(step, step_types) and step.column_id in column_ids))
        return replace(self, steps=tuple(steps))

    def add_column(self, column_id: ColumnId, name: str, expression: Expression | None = None) -> Self:
        """Return the pipeline with a column called `name`, which is empty unless `expression` computes it.

        No column may have `column_id` yet.
        """
        step = ComputeColumn(column_id, expression) if expression else AddColumn(column_id)
        return self.set_step(step).rename_column(column_id, name)

    def rename_column(self, column_id: ColumnId, name: str) -> Self:
        """Return the pipeline with the column `column_id` called `name`."""
        if name == column_id:
            return self.drop_steps([column_id], RenameColumn)
        return self.set_step(RenameColumn(column_id, name))

    def remove_columns(self, column_ids: Collection[ColumnId]) -> Self:
        """Return the pipeline without the columns `column_ids`. Their filters stay, so that they can be reported."""
        removed_ids = set(column_ids)
        pipeline = self.drop_steps(removed_ids, RenameColumn, SetMissingNumbers, *VALUE_STEPS)
        # The id stays taken, but the expression goes, as its inputs may be removed next.
        steps = [
            AddColumn(step.column_id) if isinstance(step, ComputeColumn) and step.column_id in removed_ids else step
            for step in pipeline.steps
        ]
        return replace(pipeline, steps=(*steps, *map(RemoveColumn, column_ids)))

    def set_transform(self, column_id: ColumnId, transform: Transform | None) -> Self:
        """Return the pipeline with `transform` on the column `column_id`; None restores the plain numbers."""
        if transform is None:
            return self.drop_steps([column_id], TransformColumn)
        return self.set_step(TransformColumn(column_id, transform))

    def set_filters(self, filters: Iterable[Filter]) -> Self:
        """Return the pipeline with exactly `filters`, which refer to columns by name."""
        filter_steps = []
        for condition in filters:
            column_id = self.get_id(condition.column)
            filter_steps.append(FilterRows(replace(condition, column=column_id)))
        kept_steps = [step for step in self.steps if not isinstance(step, FilterRows) or step in filter_steps]
        new_steps = [step for step in dict.fromkeys(filter_steps) if step not in kept_steps]
        return replace(self, steps=(*kept_steps, *new_steps))


def make_unique_name(name: str, existing_names: Container[str]) -> str:
    """Return `name`, with a number appended if it is in `existing_names`."""
    candidate = name
    number = 1
    while candidate in existing_names:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def _apply_step(state: ColumnState, step: Step) -> ColumnState:
    """Return a column's state after `step`."""
    match step:
        case AddColumn():
            return replace(state, is_added=True)
        case ComputeColumn():
            return replace(state, is_added=True, expression=step.expression)
        case RenameColumn():
            return replace(state, name=step.name)
        case RemoveColumn():
            return replace(state, is_removed=True)
        case SetType():
            return replace(state, column_type=step.column_type)
        case SetMissingNumbers():
            return replace(state, missing_numbers=step.numbers)
        case RecodeValues():
            return replace(state, recoding=step.recoding)
        case SetOrder():
            return replace(state, order=step.order)
        case TransformColumn():
            return replace(state, transform=step.transform)
        case FilterRows():
            return state
