"""Running a pipeline's table steps, with the cell edits, on the source table. The source is never modified."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeVar

import pandas as pd

from dtviewer.data.edits import TableEdits, apply_cell_edits, order_typed_labels, resolve_typed_labels
from dtviewer.data.encoding.column import factorize_series, format_label
from dtviewer.data.expressions.array_backend import evaluate_expression
from dtviewer.data.expressions.nodes import ValueType, collect_references
from dtviewer.data.inference.convert import convert_series, convert_table_column, get_input_type
from dtviewer.data.inference.durations import is_duration
from dtviewer.data.inference.numbers import is_digit_code
from dtviewer.data.inference.roles import has_class_codes
from dtviewer.data.inference.sentinels import mask_numbers
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ColumnId, RecodeValues, SetOrder, ValueOrder
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.errors import Error

Value = TypeVar("Value")


class TableState(NamedTuple):
    """Everything that determines the table on screen. Equal states give equal frames, so it serves as a cache key."""

    table: SourceTable
    edits: TableEdits
    pipeline: Pipeline  # its table stage

    @property
    def columns(self) -> dict[ColumnId, str]:
        """The name of each column by id, in order."""
        return self.pipeline.list_columns(self.table.frame.columns.tolist())

    @property
    def row_index(self) -> pd.RangeIndex:
        """The source table's rows, followed by the added rows."""
        return pd.RangeIndex(len(self.table.frame) + self.edits.added_row_count)

    def select_source_columns(self) -> pd.DataFrame:
        """Return the source values with columns added, removed and renamed, but no other step or edit applied.

        Computed columns are still empty.
        """
        frame = self.table.frame
        if not self.pipeline.steps:
            return frame
        columns = self.columns
        added_columns = {column_id: _create_empty_column(len(frame)) for column_id in self.pipeline.added_ids}
        frame = frame.copy(deep=False)
        for column_id, series in added_columns.items():
            frame[column_id] = series
        return frame[list(columns)].set_axis(list(columns.values()), axis="columns")

    def prepare_frame(self) -> pd.DataFrame:
        """Return the table with every table step and edit applied, under the columns' names."""
        frame = self.select_source_columns()
        if not self.pipeline.steps and self.edits == TableEdits():
            return frame
        frame = frame.reindex(self.row_index) if self.edits.added_row_count else frame.copy(deep=False)
        texts_by_column: defaultdict[ColumnId, dict[int, str]] = defaultdict(dict)
        for (row, column_id), text in self.edits.cells.items():
            texts_by_column[column_id][row] = text
        columns = self.columns
        for column_id, name in columns.items():
            state = self.pipeline.states.get(column_id)
            has_steps = state and (state.column_type or state.missing_numbers or state.recoding or state.order)
            if (has_steps or column_id in texts_by_column) and column_id not in self.pipeline.expressions:
                frame[name] = self._prepare_column(column_id, texts_by_column[column_id])
        for column_id, expression in self.pipeline.expressions.items():
            inputs = {input_id: frame[columns[input_id]] for input_id in collect_references(expression)}
            frame[columns[column_id]] = self._compute_column(column_id, inputs)
        return frame

    def prepare_column(self, column_id: ColumnId) -> pd.Series:
        """Return one column of `prepare_frame`, preparing no others but its inputs."""
        expressions = self.pipeline.expressions
        required_ids = {column_id, *self.pipeline.list_inputs([column_id])}
        prepared = {
            required_id: self._prepare_column(required_id, self.edits.get_column_texts(required_id))
            for required_id in required_ids.difference(expressions)
        }
        for computed_id in expressions:
            if computed_id in required_ids:
                prepared[computed_id] = self._compute_column(computed_id, prepared)
        return prepared[column_id].rename(self.pipeline.get_name(column_id))

    def without_recoding(self, column_id: ColumnId) -> "TableState":
        """Return the state in which the column `column_id` has its original labels."""
        if self.pipeline.get_state(column_id).recoding is None:
            return self
        return self._replace(pipeline=self.pipeline.drop_steps([column_id], RecodeValues, SetOrder))

    def has_inferred_type(self, column_id: ColumnId) -> bool:
        """Return whether the column takes its type from its typed cells, as an added one does until it is given one."""
        state = self.pipeline.get_state(column_id)
        return state.is_added and not (state.expression or state.column_type or state.recoding or state.order)

    def get_column_type(self, column_id: ColumnId) -> ColumnType:
        """Return the type of the column `column_id` after the steps. Durations are numbers."""
        input_type = self.get_input_type(column_id)
        return ColumnType.NUMBER if input_type.is_duration else input_type

    def get_input_type(self, column_id: ColumnId) -> ColumnType:
        """Return the type that text for the column `column_id` is parsed as."""
        if self.has_inferred_type(column_id):
            return self._infer_column_type(column_id)
        state = self.pipeline.get_state(column_id)
        if state.expression and state.expression.value_type is ValueType.NUMBER:
            return state.column_type or ColumnType.NUMBER
        if state.is_added:
            return state.column_type or ColumnType.CATEGORY
        if state.column_type and state.column_type is not ColumnType.NUMBER:
            return state.column_type
        source_type = get_input_type(self.table.frame[column_id])
        return source_type if source_type.is_duration else state.column_type or source_type

    def is_retyped(self, column_id: ColumnId) -> bool:
        """Return whether a step sets the type of the column `column_id`, other than how its durations are written."""
        column_type = self.pipeline.get_state(column_id).column_type
        if column_type and column_type.is_duration and column_id in self.table.frame:
            return not get_input_type(self.table.frame[column_id]).is_duration
        return column_type is not None

    def convert_source_column(self, column_id: ColumnId, column_type: ColumnType) -> pd.Series:
        """Return the source values of `column_id` as `column_type`. Raise Error if too few of them convert."""
        if self.pipeline.get_state(column_id).is_added:
            return convert_series(_create_empty_column(len(self.table.frame)), column_type)
        return convert_table_column(self.table, column_id, column_type)

    def _prepare_column(self, column_id: ColumnId, texts: Mapping[int, str]) -> pd.Series:
        """Return the column with its type, the cell edits `texts` and then its value steps applied."""
        state = self.pipeline.get_state(column_id)
        if state.column_type or state.is_added:
            series = self.convert_source_column(column_id, self.get_input_type(column_id))
        else:
            series = self.table.frame[column_id]
        series = series.reindex(self.row_index)
        if texts:
            series = self._apply_typed_texts(column_id, series, texts)
        return self._apply_value_steps(column_id, series)

    def _apply_typed_texts(self, column_id: ColumnId, series: pd.Series, texts: Mapping[int, str]) -> pd.Series:
        """Return `series` with the cell edits `texts`, which are read as a file's cells are."""
        if self.edits.keeps_typed_labels or get_input_type(series) is not ColumnType.CATEGORY:
            return apply_cell_edits(series, texts)
        state = self.pipeline.get_state(column_id)
        column_type = state.column_type or ColumnType.CATEGORY
        labels = resolve_typed_labels(series, texts, column_type, self.table.get_column_format(column_id))
        series = apply_cell_edits(series, labels)
        return order_typed_labels(series) if state.is_added else series

    def _compute_column(self, column_id: ColumnId, inputs: Mapping[ColumnId, pd.Series]) -> pd.Series:
        """Return the computed column from its prepared `inputs`, with its type and then its value steps applied."""
        series = evaluate_expression(self.pipeline.expressions[column_id], inputs, self.row_index)
        column_type = self.get_input_type(column_id)
        if column_type.base_type is ColumnType.CATEGORY and series.dtype.kind in "if":
            series = convert_series(series, column_type)
        return self._apply_value_steps(column_id, series)

    def _apply_value_steps(self, column_id: ColumnId, series: pd.Series) -> pd.Series:
        """Return `series` with the column's missing numbers, recoding and order applied."""
        state = self.pipeline.get_state(column_id)
        if state.missing_numbers:
            series = mask_numbers(series, state.missing_numbers)
        if state.recoding:
            series = state.recoding.recode_series(series)
        return _apply_order(series, state.order) if state.order else series

    def _infer_column_type(self, column_id: ColumnId) -> ColumnType:
        """Return the type that the cells typed into an added column suggest."""
        typed_texts = self.edits.get_column_texts(column_id).values()
        texts = pd.Series([text for text in typed_texts if text.strip()], dtype="str")
        if texts.empty or texts.map(is_digit_code).any():
            return ColumnType.CATEGORY
        if texts.str.strip().map(is_duration).all():
            return ColumnType.DURATION
        typed_ids = [added_id for added_id in self.pipeline.added_ids if added_id not in self.pipeline.expressions]
        is_last_column = column_id == typed_ids[-1]
        for column_type in (ColumnType.NUMBER, ColumnType.DATE):
            with suppress(Error):
                values = convert_series(texts, column_type)
                holds_classes = is_last_column and has_class_codes(values)
                return ColumnType.CATEGORY if holds_classes or set(values) <= {0, 1} else column_type
        return ColumnType.CATEGORY


def list_labels(series: pd.Series) -> list[str]:
    """Return the distinct labels that the categorical `series` holds."""
    return [format_label(value) for value in factorize_series(series)[1]]


def drop_source_columns(table: SourceTable, column_ids: Collection[ColumnId]) -> SourceTable:
    """Return `table` without the columns `column_ids`, and without the notes and roles that refer to them."""

    def drop_keys(mapping: Mapping[ColumnId, Value]) -> dict[ColumnId, Value]:
        return {column_id: value for column_id, value in mapping.items() if column_id not in column_ids}

    notes = []
    for note in table.import_notes:
        noted_ids = {note.column, *note.action.column_types} if note.action else {note.column}
        if noted_ids.isdisjoint(column_ids):
            notes.append(note)
    return replace(
        table,
        frame=table.frame.drop(columns=list(column_ids)),
        verbatim_columns=drop_keys(table.verbatim_columns),
        import_notes=tuple(notes),
        column_formats=drop_keys(table.column_formats),
        codebooks=drop_keys(table.codebooks),
        declared_roles=table.declared_roles.rename_columns(lambda name: None if name in column_ids else name),
        display_names=drop_keys(table.display_names),
        units=drop_keys(table.units),
    )


def _create_empty_column(row_count: int) -> pd.Series:
    """Return a categorical column of `row_count` missing values."""
    return pd.Series(pd.Categorical([None] * row_count, pd.Index([], dtype="str")))


def _apply_order(series: pd.Series, order: ValueOrder) -> pd.Series:
    """Return the categorical `series` with its categories in `order`, followed by any others."""
    codes, values = factorize_series(series)
    labels = [format_label(value) for value in values]
    ordered_labels = dict.fromkeys([*order.values, *sorted(labels)])
    categories = pd.Index(list(ordered_labels), dtype="str")
    new_codes = categories.get_indexer(pd.Index([*labels, None], dtype="str"))[codes]
    return pd.Series(pd.Categorical.from_codes(new_codes, categories, ordered=order.is_ordered), series.index)
