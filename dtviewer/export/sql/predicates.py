"""Chooses how each column is compared, and renders each distinct predicate once."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from dtviewer.data.encoding.column import UNSEEN_CODE, Column, Floats
from dtviewer.data.source_table import ColumnType
from dtviewer.export.sql.categories import ExactCategories, NumberCategories, TextCategories, needs_numeric_comparison
from dtviewer.export.sql.cautions import Hazard
from dtviewer.export.sql.dialects.base import SqlDialect
from dtviewer.export.sql.source import ColumnOperand, OperandType
from dtviewer.export.sql.stages import QueryInput
from dtviewer.export.sql.syntax import join_alternatives, join_membership
from dtviewer.export.sql.thresholds import DateThresholds, NumberThresholds

# These stand for NULL in a join. They are arbitrary, so that no table holds them, even as its own missing value.
_NULL_NUMBER = -9.876543210987e307
_NULL_INSTANT = datetime(1811, 3, 17, 4, 5, 6)
_NULL_CODE = int(UNSEEN_CODE) - 1


class ColumnPredicates:
    """The predicates on one column. Each is NULL only for a missing value, and can be an operand of AND."""

    def __init__(
        self, column: Column, operand: ColumnOperand, training_values: Floats | None, dialect: SqlDialect
    ) -> None:
        self.is_missing = f"{operand.text} IS NULL"
        self._column = column
        self._operand = operand
        self._training_values = training_values
        self._dialect = dialect
        self._comparisons: dict[tuple[float, bool], str] = {}
        self._memberships: dict[tuple[int, ...], str] = {}

    def render_interval(self, thresholds: Sequence[float], index: int) -> str:
        """Return the predicate that exactly `index` of the ascending `thresholds` are below the value."""
        bounds = []
        if index > 0:
            bounds.append(self._render_comparison(thresholds[index - 1], is_above=True))
        if index < len(thresholds):
            bounds.append(self._render_comparison(thresholds[index], is_above=False))
        return " AND ".join(bounds)

    def _render_comparison(self, threshold: float, *, is_above: bool) -> str:
        """Return the predicate that the value is at most `threshold`, or above it."""
        key = (threshold, is_above)
        if key not in self._comparisons:
            self._comparisons[key] = self._thresholds.render_comparison(threshold, is_above=is_above)
        return self._comparisons[key]

    def render_membership(self, codes: tuple[int, ...]) -> str:
        """Return the predicate that the value is one of the categories `codes`."""
        if codes not in self._memberships:
            self._memberships[codes] = join_alternatives(self._categories.render_predicates(codes))
        return self._memberships[codes]

    def find_hazards(self) -> set[Hazard]:
        """Return the ways in which the column's type could change the predicates rendered so far."""
        hazards: set[Hazard] = set()
        if self._comparisons:
            hazards.update(self._thresholds.find_hazards())
        if self._memberships:
            hazards.update(self._categories.find_hazards())
        return hazards

    @cached_property
    def _thresholds(self) -> NumberThresholds | DateThresholds:
        """The renderer of comparisons."""
        if self._column.column_type is ColumnType.DATE:
            return DateThresholds(self._operand.text, self._dialect)
        return self._create_number_thresholds()

    @cached_property
    def _categories(self) -> NumberThresholds | NumberCategories | TextCategories | ExactCategories:
        """The renderer of memberships."""
        column = self._column
        dialect = self._dialect
        operand = self._operand
        if column.transform:
            return self._create_number_thresholds()
        if operand.operand_type is OperandType.DOUBLE:
            literals = [dialect.render_double(float(label)) for label in column.labels]
            return ExactCategories(operand.text, literals, dialect)
        if operand.operand_type is OperandType.EXACT_LABEL:
            text = dialect.make_comparison_exact(dialect.cast_to_text(operand.text, max(map(len, column.labels))))
            return ExactCategories(text, list(map(dialect.render_string, column.labels)), dialect)
        if needs_numeric_comparison(column):
            return NumberCategories(column, operand.text, dialect)
        return TextCategories(column, operand.text, operand.spellings, dialect)

    def _create_number_thresholds(self) -> NumberThresholds:
        is_double = self._operand.operand_type is OperandType.DOUBLE
        return NumberThresholds(
            self._column, self._operand.text, self._training_values, self._dialect, is_double=is_double
        )


class InputPredicates(ColumnPredicates):
    """The predicates on a column that an earlier stage of the query has normalized, as `input_name`.

    The input is a double, a date, or a category's code.
    """

    def __init__(
        self,
        column: Column,
        operand: ColumnOperand,
        training_values: Floats | None,
        dialect: SqlDialect,
        input_name: str,
    ) -> None:
        super().__init__(column, operand, training_values, dialect)
        self.is_missing = f"{input_name} IS NULL"
        self._input_name = input_name
        if not column.is_categorical:
            self._normalized_operand = self._thresholds.operand
            self._thresholds.operand = input_name

    def render_membership(self, codes: tuple[int, ...]) -> str:
        """Return the predicate that the input is one of `codes`."""
        if codes not in self._memberships:
            self._memberships[codes] = join_membership(self._input_name, list(map(str, codes)))
        return self._memberships[codes]

    def create_input(self) -> QueryInput:
        """Return the input that the predicates rendered so far need. Categories that none lists count as unseen."""
        dialect = self._dialect
        if self._column.is_categorical:
            return QueryInput(self._input_name, self._render_code(), str(_NULL_CODE))
        if self._column.column_type is ColumnType.DATE:
            null_key = dialect.render_date_operands(self._input_name, _NULL_INSTANT).instant
            return QueryInput(self._input_name, self._normalized_operand, null_key)
        # Adding zero turns -0 into 0, which DISTINCT may tell apart although the join does not.
        number = f"{dialect.cast_to_double(self._normalized_operand)} + 0"
        return QueryInput(self._input_name, number, dialect.render_double(_NULL_NUMBER))

    def _render_code(self) -> str:
        """Return the expression for the category's code, which is NULL only for a missing value."""
        unseen_code = f"CASE WHEN {self._operand.text} IS NOT NULL THEN {int(UNSEEN_CODE)} END"
        codes = sorted({code for listed_codes in self._memberships for code in listed_codes})
        if not codes:
            return unseen_code
        return f"COALESCE({', '.join(self._categories.render_lookups(codes))}, {unseen_code})"
