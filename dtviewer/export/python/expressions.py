"""The `Backend` that renders a computed column's expression as Python, in the functions of `runtime`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.backend import DatePart, MathFunction, TextPosition
from dtviewer.data.expressions.nodes import ColumnReference, ValueType
from dtviewer.export.python.literals import INDENT, render_float, render_string, render_tuple
from dtviewer.export.python.runtime import EPOCH

# A longer fragment is assigned to a variable, which bounds the nesting and the repetition of operands.
_MAX_FRAGMENT_LENGTH = 60
_FUNCTION_NAMES = {"abs": "abs", "floor": "round_down", "sqrt": "math.sqrt", "log": "math.log", "exp": "math.exp"}


@dataclass(frozen=True)
class PythonValue:
    """A fragment of Python that can be an operand. The operators of numbers build larger ones."""

    text: str
    backend: "PythonBackend" = field(repr=False)
    is_number: bool = True  # so its missing value is NaN, and not None

    def __add__(self, other: "PythonValue | float") -> "PythonValue":
        return self._combine("({} + {})", other)

    def __sub__(self, other: "PythonValue | float") -> "PythonValue":
        return self._combine("({} - {})", other)

    def __mul__(self, other: "PythonValue | float") -> "PythonValue":
        return self._combine("({} * {})", other)

    def __truediv__(self, other: "PythonValue | float") -> "PythonValue":
        return self._combine("divide_numbers({}, {})", other)

    def __neg__(self) -> "PythonValue":
        return self.backend.create_value(f"(-{self.text})")

    def _combine(self, template: str, other: "PythonValue | float") -> "PythonValue":
        right_text = other.text if isinstance(other, PythonValue) else render_float(other)
        return self.backend.create_value(template.format(self.text, right_text))


class PythonBackend:
    """See `Backend` for the meaning of each method."""

    def __init__(self, render_input: Callable[[ColumnReference], str], statements: list[str]) -> None:
        """`render_input` returns the variable of a column. Assignments to temporaries are added to `statements`."""
        self._render_input = render_input
        self._statements = statements

    def create_value(self, text: str, *, is_number: bool = True) -> PythonValue:
        """Return the value of the expression `text`."""
        if len(text) > _MAX_FRAGMENT_LENGTH:
            name = f"term_{len(self._statements) + 1}"
            self._statements.append(f"{name} = {text}")
            text = name
        return PythonValue(text, self, is_number)

    def read_column(self, reference: ColumnReference) -> PythonValue:
        """Return the variable of an input column."""
        value = PythonValue(self._render_input(reference), self, reference.value_type is not ValueType.TEXT)
        return self.discard_non_finite(value) if reference.value_type is ValueType.NUMBER else value

    def create_constant(self, literal: nodes.Literal) -> PythonValue:
        """Return a literal."""
        value = literal.value
        if literal.value_type is ValueType.CONDITION:
            return self.create_value(repr(value), is_number=False)
        if literal.value_type is ValueType.TEXT:
            return self.create_value(render_string(str(value) if value else None), is_number=False)
        if isinstance(value, datetime):
            value = (value - EPOCH).total_seconds()
        return self.create_value("math.nan" if value is None else render_float(float(value)))

    def discard_non_finite(self, number: PythonValue) -> PythonValue:
        """Return the call of `keep_finite`."""
        return self.create_value(f"keep_finite({number.text})")

    def apply_function(self, function: MathFunction, number: PythonValue) -> PythonValue:
        """Return the call."""
        return self.create_value(f"{_FUNCTION_NAMES[function]}({number.text})")

    def compute_power(self, base: PythonValue, exponent: PythonValue) -> PythonValue:
        """Return the call of `compute_power`."""
        return self.create_value(f"compute_power({base.text}, {exponent.text})")

    def compare_numbers(self, symbol: str, left: PythonValue, right: PythonValue) -> PythonValue:
        """Return the call of `compare_values`."""
        return self._create_condition(f'compare_values({left.text}, "{symbol}", {right.text})')

    def combine_conditions(self, keyword: Literal["and", "or"], conditions: Sequence[PythonValue]) -> PythonValue:
        """Return the call of `combine_conditions`."""
        operands = ", ".join(condition.text for condition in conditions)
        return self._create_condition(f'combine_conditions("{keyword}", {operands})')

    def negate_condition(self, condition: PythonValue) -> PythonValue:
        """Return the selection of the opposite."""
        return self._create_condition(f"select_value({condition.text}, False, True)")

    def test_missing(self, value: PythonValue) -> PythonValue:
        """Return the call of `is_missing`."""
        return self._create_condition(f"is_missing({value.text})")

    def select_value(
        self, condition: PythonValue, if_true: PythonValue, if_false: PythonValue | None = None
    ) -> PythonValue:
        """Return the call of `select_value`."""
        arguments = [condition.text, if_true.text, if_false.text if if_false else "math.nan"]
        if if_true.is_number:
            arguments.append("math.nan")
        return self.create_value(f"select_value({', '.join(arguments)})", is_number=if_true.is_number)

    def convert_to_number(self, value: PythonValue) -> PythonValue:
        """Return the call of `convert_to_number`."""
        return self.create_value(f"convert_to_number({value.text})")

    def get_epoch_seconds(self, date: PythonValue) -> PythonValue:
        """Return `date`, which is in seconds, rounded down."""
        return self.apply_function("floor", date)

    def get_date_part(self, date: PythonValue, part: DatePart) -> PythonValue:
        """Return the call of `get_date_part`."""
        return self.create_value(f'get_date_part({date.text}, "{part}")')

    def match_labels(self, text: PythonValue, labels: Sequence[str], selected_indices: Sequence[int]) -> PythonValue:
        """Return the call of `is_among_labels`."""
        selected_labels = render_tuple((render_string(labels[index]) for index in selected_indices), INDENT)
        all_labels = render_tuple(map(render_string, labels), INDENT)
        return self._create_condition(f"is_among_labels({text.text}, {selected_labels}, {all_labels})")

    def search_text(self, text: PythonValue, fragment: str, position: TextPosition) -> PythonValue:
        """Return the call of `search_text`."""
        return self._create_condition(f'search_text({text.text}, {render_string(fragment)}, "{position}")')

    def compare_texts(self, left: PythonValue, right: PythonValue) -> PythonValue:
        """Return the equality of both texts' keys."""
        return self._create_condition(f'compare_values(get_text_key({left.text}), "==", get_text_key({right.text}))')

    def _create_condition(self, text: str) -> PythonValue:
        return self.create_value(text, is_number=False)
