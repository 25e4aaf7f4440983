"""The columns of a prepared table, as an expression sees them."""

from math import isnan

import pandas as pd

from dtviewer.data.column_names import resolve_column_name, resolve_name
from dtviewer.data.expressions.array_backend import parse_number_label
from dtviewer.data.expressions.nodes import ColumnReference
from dtviewer.data.matching import LabelMatcher, list_anchor_labels
from dtviewer.data.preprocessing.preparation import TableState, list_labels
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error
from dtviewer.formatting import quote_text

_MAX_SUGGESTED_LABELS = 5_000  # searching more for a near one would take seconds


class TableScope:
    """Resolves names to the columns of `table_state`, and caches their values.

    `defined_id` is the existing column that the expression defines, if any. Neither it nor a column that is computed
    from it may be an input. Without `checks_labels`, a column may be compared with a label that no row has.
    """

    def __init__(
        self, table_state: TableState, defined_id: ColumnId | None = None, *, checks_labels: bool = True
    ) -> None:
        self._table_state = table_state
        self._checks_labels = checks_labels
        self._ids_by_name = {name: column_id for column_id, name in table_state.columns.items()}
        self._circular_ids = {defined_id, *table_state.pipeline.list_dependents([defined_id])} if defined_id else set()
        self._columns: dict[ColumnId, pd.Series] = {}
        self._references: dict[ColumnId, ColumnReference] = {}
        self._matchers: dict[ColumnId, LabelMatcher] = {}

    @property
    def input_names(self) -> list[str]:
        """The names of the columns that the expression may use."""
        return [name for name, column_id in self._ids_by_name.items() if column_id not in self._circular_ids]

    def get_column(self, column_id: ColumnId) -> pd.Series:
        """Return the prepared values of the column `column_id`."""
        if column_id not in self._columns:
            self._columns[column_id] = self._table_state.prepare_column(column_id)
        return self._columns[column_id]

    def resolve_column(self, name: str) -> ColumnReference:
        """Return the column that `name` stands for. Raise Error if there is none, or if it would be circular."""
        name = resolve_column_name(name, self._ids_by_name)
        column_id = self._ids_by_name[name]
        if column_id in self._circular_ids:
            raise Error(f"A column cannot be computed from itself, and {quote_text(name)} would be.")
        if column_id not in self._references:
            self._references[column_id] = self._create_reference(column_id)
        return self._references[column_id]

    def check_label(self, reference: ColumnReference, label: str) -> None:
        """Raise Error, with the nearest labels, if no row of the column matches `label`."""
        matcher = self._matchers[reference.column_id]
        if self._checks_labels and matcher.names and matcher.find_index(label) is None:
            name = self._table_state.pipeline.get_name(reference.column_id)
            candidates = matcher.names if len(matcher.names) <= _MAX_SUGGESTED_LABELS else ()
            resolve_name(label, candidates, f"{quote_text(name)} has no value")
            raise Error(f"{quote_text(name)} has no value that is spelled {quote_text(label)}.")

    def _create_reference(self, column_id: ColumnId) -> ColumnReference:
        column_type = self._table_state.get_input_type(column_id)
        if column_type.base_type is not ColumnType.CATEGORY:
            return ColumnReference(column_id, column_type)
        labels = list_labels(self.get_column(column_id))
        self._matchers[column_id] = LabelMatcher(labels)
        has_numeric_labels = not any(isnan(parse_number_label(label)) for label in labels)
        return ColumnReference(column_id, ColumnType.CATEGORY, list_anchor_labels(labels), has_numeric_labels)
