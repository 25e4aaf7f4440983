"""The primitives in which every operator and function is defined, once for arrays and for SQL."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from dtviewer.data.expressions import nodes

# A backend's own representation of a value for each row. Numbers support +, -, * and /, also with a Python float.
Value = Any
DatePart = Literal["year", "month", "day"]
MathFunction = Literal["abs", "floor", "sqrt", "log", "exp"]
TextPosition = Literal["start", "end", "anywhere"]


class Backend(Protocol):
    """Computes values. A missing operand gives a missing result, except where a method says otherwise."""

    def read_column(self, reference: nodes.ColumnReference) -> Value:
        """Return the values of an input column."""

    def create_constant(self, literal: nodes.Literal) -> Value:
        """Return the value of `literal` in every row."""

    def discard_non_finite(self, number: Value) -> Value:
        """Return `number`, missing where a division by zero or an overflow has left no finite value."""

    def apply_function(self, function: MathFunction, number: Value) -> Value:
        """Return `function` of `number`, which is in its domain or missing."""

    def compute_power(self, base: Value, exponent: Value) -> Value:
        """Return `base` to the power `exponent`, which is a real number or missing."""

    def compare_numbers(self, symbol: str, left: Value, right: Value) -> Value:
        """Return the condition `left symbol right`, where `symbol` is Python's."""

    def combine_conditions(self, keyword: Literal["and", "or"], conditions: Sequence[Value]) -> Value:
        """Return the conjunction or disjunction. It is missing only if the missing conditions could change it."""

    def negate_condition(self, condition: Value) -> Value:
        """Return the opposite of `condition`."""

    def test_missing(self, value: Value) -> Value:
        """Return the condition that `value` is missing, which itself never is."""

    def select_value(self, condition: Value, if_true: Value, if_false: Value | None = None) -> Value:
        """Return `if_true` or `if_false` by `condition`. None for `if_false` is the missing number."""

    def convert_to_number(self, value: Value) -> Value:
        """Return a condition as 1 or 0, or the number that a text spells."""

    def get_epoch_seconds(self, date: Value) -> Value:
        """Return the whole seconds from the start of 1970 to `date`, in UTC."""

    def get_date_part(self, date: Value, part: DatePart) -> Value:
        """Return `part` of `date`, in UTC."""

    def match_labels(self, text: Value, labels: Sequence[str], selected_indices: Sequence[int]) -> Value:
        """Return the condition that a `LabelMatcher` of `labels` matches `text` to one of `selected_indices`."""

    def search_text(self, text: Value, fragment: str, position: TextPosition) -> Value:
        """Return the condition that `text` has the lowercase `fragment` at `position`, in any case and spacing."""

    def compare_texts(self, left: Value, right: Value) -> Value:
        """Return the condition that two texts are equal, in any letter case and spacing."""
