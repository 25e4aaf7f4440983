"""The table's columns in terms of the database's, which are as they were in the source file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from dtviewer.data.encoding.column import Column
from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.interpreter import interpret_expression
from dtviewer.data.expressions.nodes import ColumnReference, Expression, ValueType
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ColumnId
from dtviewer.data.recoding import Recoding
from dtviewer.data.source_table import ColumnType, SourceTable
from dtviewer.export.scoring.source_columns import (
    CodebookUse,
    find_codebook,
    has_ambiguous_labels,
    list_computed_inputs,
    list_file_spellings,
)
from dtviewer.export.sql.categories import TextCategories
from dtviewer.export.sql.cautions import Hazard
from dtviewer.export.sql.codebooks import render_label, render_valid_number
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.expressions import Precedence, SqlBackend
from dtviewer.export.sql.syntax import join_alternatives, round_to_single


class OperandType(Enum):
    """What the query knows about the values of an operand."""

    UNKNOWN = auto()  # they come from the database, in any type and spelling
    DOUBLE = auto()
    EXACT_LABEL = auto()  # they are the query's own literals


class ColumnOperand(NamedTuple):
    """The SQL for a column as the table shows it, and the spellings of its values in the file if import changed any."""

    text: str
    operand_type: OperandType
    spellings: Iterable[str] = ()


class OperandRenderer:
    """Renders columns with their sentinels, recoding and expression. `references` has the SQL for each header."""

    def __init__(
        self, table: SourceTable | None, pipeline: Pipeline, references: Mapping[str, str], dialect: SqlDialect
    ) -> None:
        self.hazards: defaultdict[str, set[Hazard]] = defaultdict(set)  # by header, of the operands rendered so far
        self._table = table
        self._pipeline = pipeline
        self._references = references
        self._dialect = dialect
        self._operands: dict[ColumnId, ColumnOperand] = {}

    def render_column(self, column_id: ColumnId) -> ColumnOperand:
        """Return the operand for the column `column_id`."""
        if column_id not in self._operands:
            for required_id in [*list_computed_inputs(self._pipeline, column_id), column_id]:
                if required_id not in self._operands:
                    self._operands[required_id] = self._create_operand(required_id)
        return self._operands[column_id]

    def render_input(self, reference: ColumnReference) -> str:
        """Return an expression's input as one operand. It is a double if `reference` is a number."""
        column_id = reference.column_id
        dialect = self._dialect
        operand = self.render_column(column_id)
        if reference.column_type.is_duration:
            self._add_hazards(column_id, {Hazard.DURATION})
        if reference.value_type is ValueType.DATE and dialect.time_zone_requirement:
            self._add_hazards(column_id, {Hazard.TIME_ZONE})
        if reference.value_type is not ValueType.NUMBER or operand.operand_type is OperandType.DOUBLE:
            return operand.text
        if self._may_be_boolean(column_id):
            return dialect.cast_to_double(dialect.cast_flag_to_number(operand.text))
        return dialect.cast_to_double(operand.text)

    def render_label_test(
        self, operand: str, column_id: ColumnId | None, labels: Sequence[str], selected_indices: Sequence[int]
    ) -> str:
        """Return the predicate that `operand` matches one of `labels` at `selected_indices`.

        `column_id` is the column whose values `operand` has, or None if it is no column.
        """
        column = Column("", ColumnType.CATEGORY, tuple(labels))
        categories = TextCategories(column, operand, list_file_spellings(self._table, column_id), self._dialect)
        if column_id is not None:
            self._add_hazards(column_id, categories.find_hazards())
        return join_alternatives(categories.render_predicates(selected_indices))

    def _create_operand(self, column_id: ColumnId) -> ColumnOperand:
        state = self._pipeline.get_state(column_id)
        dialect = self._dialect
        if state.expression:
            operand = self._render_expression(state.expression)
        else:
            reference = self._render_source_column(column_id)
            operand = ColumnOperand(reference, OperandType.UNKNOWN, list_file_spellings(self._table, column_id))
        if state.recoding:
            text = self._render_recoding(operand.text, column_id, state.recoding)
            return operand._replace(text=text, operand_type=OperandType.UNKNOWN)
        for number in state.active_missing_numbers:
            text = f"NULLIF({dialect.cast_to_number(operand.text)}, {dialect.render_number(number)})"
            operand = operand._replace(text=text)
            if round_to_single(number) != number and not state.expression:
                self._add_hazards(column_id, {Hazard.NEEDS_DOUBLE})
        return operand

    def _render_source_column(self, column_id: ColumnId) -> str:
        """Return the database's column, with the labels and the missing codes that the source file declared."""
        reference = self._references[self._pipeline.get_header(column_id)]
        codebook, codebook_use = find_codebook(self._table, self._pipeline, column_id)
        if codebook_use is CodebookUse.NONE:
            return reference
        if codebook_use is CodebookUse.MISSING_NUMBERS:
            return render_valid_number(reference, codebook, self._dialect)
        if has_ambiguous_labels(codebook):
            self._add_hazards(column_id, {Hazard.NEEDS_CODES})
        return render_label(reference, codebook, self._dialect)

    def _render_expression(self, expression: Expression) -> ColumnOperand:
        backend = SqlBackend(self, self._dialect)
        value = interpret_expression(expression, backend)
        if expression.value_type is ValueType.NUMBER:
            return ColumnOperand(value.enclose_below(Precedence.ATOM), OperandType.DOUBLE)
        if expression.value_type is ValueType.CONDITION:
            labels = [backend.create_constant(nodes.Literal(str(flag), ValueType.TEXT)) for flag in (True, False)]
            return ColumnOperand(backend.select_value(value, *labels).text, OperandType.EXACT_LABEL)
        return ColumnOperand(
            value.text, OperandType.EXACT_LABEL if _gives_literals(expression) else OperandType.UNKNOWN
        )

    def _render_recoding(self, operand: str, column_id: ColumnId, recoding: Recoding) -> str:
        """Return a CASE that gives the new label of `operand`, or else its own text."""
        dialect = self._dialect
        matcher = recoding.matcher
        clauses = []
        for new_label, members in recoding.groups.items():
            indices = [matcher.exact_indices[member] for member in members]
            predicate = self.render_label_test(operand, column_id, matcher.names, indices)
            result = "NULL" if new_label is None else dialect.render_string(new_label)
            clauses.append(f"WHEN {predicate} THEN {result}")
        return f"CASE {' '.join(clauses)} ELSE {dialect.cast_to_text(operand, 0)} END"

    def _may_be_boolean(self, column_id: ColumnId) -> bool:
        """Return whether the source column holds only 0 and 1, which a database may store as BOOLEAN or BIT."""
        if self._table is None or column_id not in self._table.frame:
            return False
        series = self._table.frame[column_id]
        return series.dtype.kind in "iuf" and bool(series.dropna().isin((0, 1)).all())

    def _add_hazards(self, column_id: ColumnId, hazards: set[Hazard]) -> None:
        self.hazards[self._pipeline.get_header(column_id)].update(hazards)


def _gives_literals(expression: Expression) -> bool:
    """Return whether every result of `expression` is one of its literals."""
    if isinstance(expression, nodes.Operation) and expression.name == nodes.CONDITIONAL:
        return all(map(_gives_literals, expression.operands[1:]))
    return isinstance(expression, nodes.Literal)
