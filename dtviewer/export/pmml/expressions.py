"""The `Backend` that renders a computed column's expression in PMML's built-in functions.

A date is a number of seconds since 1970. Evaluators disagree on what logical functions make of a missing operand, so
none is given one.
"""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.backend import DatePart, MathFunction, TextPosition
from dtviewer.data.expressions.functions import SECONDS_PER_DAY, divide_floor
from dtviewer.data.expressions.nodes import ColumnReference, ValueType
from dtviewer.data.matching import LabelMatcher
from dtviewer.export.pmml.fields import FieldRegistry
from dtviewer.export.pmml.functions import Operand, apply_function, create_constant, create_reference, join_operands
from dtviewer.export.pmml.markup import Element

_EPOCH = datetime(1970, 1, 1)
# A larger expression becomes a derived field, which bounds the nesting and the repetition of operands.
_MAX_ELEMENT_COUNT = 12
_DATA_TYPES = {ValueType.TEXT: "string", ValueType.CONDITION: "boolean"}
_COMPARISONS = {
    "<": "lessThan",
    "<=": "lessOrEqual",
    "==": "equal",
    "!=": "notEqual",
    ">=": "greaterOrEqual",
    ">": "greaterThan",
}
_NUMBER_PATTERN = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
_WHITESPACE_PATTERN = "[\\s\u00a0]+"
_PATTERN_METACHARACTER = re.compile(r"[\\^$.|?*+()\[\]{}]")
# The Gregorian calendar, in years that start in March so that a leap day is the last.
_EPOCH_DAY_NUMBER = 719_468.0  # counted from 1 March of the year 0
_DAYS_PER_400_YEARS = 146_097.0
_DAYS_PER_4_YEARS = 1_461.0
_DAYS_PER_5_MONTHS = 153.0


@dataclass(frozen=True)
class PmmlValue:
    """An expression. The operators of numbers build larger ones."""

    element: Element
    data_type: str
    backend: "PmmlBackend" = field(repr=False)
    known_texts: tuple[str, ...] = ()  # of a string: the values that it can have for the rows of the source table

    def __add__(self, other: "PmmlValue | float") -> "PmmlValue":
        return self.backend.call_function("+", self, other)

    def __sub__(self, other: "PmmlValue | float") -> "PmmlValue":
        return self.backend.call_function("-", self, other)

    def __mul__(self, other: "PmmlValue | float") -> "PmmlValue":
        return self.backend.call_function("*", self, other)

    def __truediv__(self, other: "PmmlValue | float") -> "PmmlValue":
        if isinstance(other, PmmlValue):
            is_nonzero = self.backend.call_function("notEqual", other, 0.0, data_type="boolean")
            other = self.backend.select_value(is_nonzero, other)
        return self.backend.call_function("/", self, other)

    def __neg__(self) -> "PmmlValue":
        return self * -1.0


class PmmlBackend:
    """See `Backend` for the meaning of each method."""

    def __init__(self, read_input: Callable[[ColumnReference], PmmlValue], fields: FieldRegistry) -> None:
        self._read_input = read_input
        self._fields = fields

    def create_value(self, element: Element, data_type: str = "double") -> PmmlValue:
        """Return the value of `element`."""
        value = PmmlValue(element, data_type, self)
        return self.store_value(value, "term") if _count_elements(element) > _MAX_ELEMENT_COUNT else value

    def store_value(self, value: PmmlValue, name: str) -> PmmlValue:
        """Return `value` as a reference to a new derived field, which is called after `name`."""
        field_name = self._fields.add_derived_field(name, value.data_type, value.element)
        return replace(value, element=create_reference(field_name))

    def call_function(self, name: str, *operands: PmmlValue | Operand, data_type: str = "double") -> PmmlValue:
        """Return the call of the built-in function `name`, whose result has `data_type`."""
        arguments = [operand.element if isinstance(operand, PmmlValue) else operand for operand in operands]
        return self.create_value(apply_function(name, *arguments), data_type)

    def read_column(self, reference: ColumnReference) -> PmmlValue:
        """Return the field of an input column."""
        return self._read_input(reference)

    def create_constant(self, literal: nodes.Literal) -> PmmlValue:
        """Return a constant."""
        value = literal.value
        data_type = _DATA_TYPES.get(literal.value_type, "double")
        if value is None or value == "":
            return self.create_value(Element("Constant", {"dataType": data_type, "missing": "true"}), data_type)
        if isinstance(value, datetime):
            value = (value - _EPOCH).total_seconds()
        return PmmlValue(create_constant(value), data_type, self, (value,) if isinstance(value, str) else ())

    def discard_non_finite(self, number: PmmlValue) -> PmmlValue:
        """Return `number` itself, as each division guards against zero, and each power against an overflow."""
        return number

    def apply_function(self, function: MathFunction, number: PmmlValue) -> PmmlValue:
        """Return the call. PMML's own "floor" gives an integer, which may have only 32 bits."""
        if function != "floor":
            return self.call_function("ln" if function == "log" else function, number)
        nearest = self.call_function("rint", number)
        return nearest - self.convert_to_number(self.compare_numbers(">", nearest, number))

    def compute_power(self, base: PmmlValue, exponent: PmmlValue) -> PmmlValue:
        """Return the power, where it is finite."""
        power = self.call_function("pow", base, exponent)
        magnitude = self.apply_function("abs", power)
        return self.select_value(self._create_condition("lessOrEqual", magnitude, sys.float_info.max), power)

    def compare_numbers(self, symbol: str, left: PmmlValue, right: PmmlValue) -> PmmlValue:
        """Return the comparison."""
        return self._create_condition(_COMPARISONS[symbol], left, right)

    def combine_conditions(self, keyword: Literal["and", "or"], conditions: Sequence[PmmlValue]) -> PmmlValue:
        """Return the deciding value if a condition has it, and else its opposite if no condition is missing."""
        deciding_value = keyword == "or"
        presence_tests = [apply_function("isNotMissing", condition.element) for condition in conditions]
        decisions = [
            apply_function("if", is_present, apply_function("equal", condition.element, deciding_value), False)
            for is_present, condition in zip(presence_tests, conditions, strict=True)
        ]
        undecided_value = apply_function("if", join_operands("and", presence_tests), not deciding_value)
        return self._create_condition("if", join_operands("or", decisions), deciding_value, undecided_value)

    def negate_condition(self, condition: PmmlValue) -> PmmlValue:
        """Return the opposite, where `condition` is present."""
        return self._require_present(condition, self._create_condition("not", condition))

    def test_missing(self, value: PmmlValue) -> PmmlValue:
        """Return the call of "isMissing"."""
        return self._create_condition("isMissing", value)

    def select_value(self, condition: PmmlValue, if_true: PmmlValue, if_false: PmmlValue | None = None) -> PmmlValue:
        """Return the call of "if"."""
        results = [if_true, if_false] if if_false else [if_true]
        value = self.call_function("if", condition, *results, data_type=if_true.data_type)
        known_texts = dict.fromkeys(text for result in results for text in result.known_texts)
        return replace(value, known_texts=tuple(known_texts))

    def convert_to_number(self, value: PmmlValue) -> PmmlValue:
        """Return a condition as 1 or 0, or a field of type double for a string that is a number."""
        if value.data_type == "boolean":
            return self.call_function("if", value, 1.0, 0.0)
        text = self.call_function("trimBlanks", value, data_type="string")
        number_text = self.select_value(self._create_condition("matches", text, _NUMBER_PATTERN), text)
        return self.store_value(PmmlValue(number_text.element, "double", self), "term")

    def get_epoch_seconds(self, date: PmmlValue) -> PmmlValue:
        """Return `date`, which is in whole seconds."""
        return date

    def get_date_part(self, date: PmmlValue, part: DatePart) -> PmmlValue:
        """Return `part` by arithmetic, as PMML has no function for it."""
        day_number = divide_floor(self, date, SECONDS_PER_DAY) + _EPOCH_DAY_NUMBER
        century = divide_floor(self, day_number * 4.0 + 3.0, _DAYS_PER_400_YEARS)
        day_of_century = day_number - divide_floor(self, century * _DAYS_PER_400_YEARS, 4.0)
        year_of_century = divide_floor(self, day_of_century * 4.0 + 3.0, _DAYS_PER_4_YEARS)
        day_of_year = day_of_century - divide_floor(self, year_of_century * _DAYS_PER_4_YEARS, 4.0)
        months_since_march = divide_floor(self, day_of_year * 5.0 + 2.0, _DAYS_PER_5_MONTHS)
        result: PmmlValue
        if part == "day":
            result = day_of_year - divide_floor(self, months_since_march * _DAYS_PER_5_MONTHS + 2.0, 5.0) + 1.0
            return result
        year_carry = divide_floor(self, months_since_march + 2.0, 12.0)
        if part == "month":
            result = months_since_march + 3.0 - year_carry * 12.0
        else:
            result = century * 100.0 + year_of_century + year_carry
        return result

    def match_labels(self, text: PmmlValue, labels: Sequence[str], selected_indices: Sequence[int]) -> PmmlValue:
        """Return the test for those of `labels`, and of the known spellings of `text`, that are selected."""
        matcher = LabelMatcher(labels)
        spellings = dict.fromkeys([*labels, *text.known_texts])
        selected_spellings = [spelling for spelling in spellings if matcher.find_index(spelling) in selected_indices]
        return self._require_present(text, self._create_condition("isIn", text, *selected_spellings))

    def search_text(self, text: PmmlValue, fragment: str, position: TextPosition) -> PmmlValue:
        """Return the match of a regular expression on the whole text, in which `fragment` has no metacharacters."""
        prefix = "^" if position == "start" else "^.*"
        suffix = "$" if position == "end" else ".*$"
        pattern = prefix + _PATTERN_METACHARACTER.sub(r"\\\g<0>", fragment) + suffix
        return self._require_present(text, self._create_condition("matches", self._normalize_text(text), pattern))

    def compare_texts(self, left: PmmlValue, right: PmmlValue) -> PmmlValue:
        """Return the equality of both texts in lower case."""
        return self._create_condition("equal", self._normalize_text(left), self._normalize_text(right))

    def _normalize_text(self, text: PmmlValue) -> PmmlValue:
        spaced_text = apply_function("replace", text.element, _WHITESPACE_PATTERN, " ")
        return self.call_function("lowercase", apply_function("trimBlanks", spaced_text), data_type="string")

    def _create_condition(self, function_name: str, *operands: PmmlValue | Operand) -> PmmlValue:
        return self.call_function(function_name, *operands, data_type="boolean")

    def _require_present(self, value: PmmlValue, condition: PmmlValue) -> PmmlValue:
        """Return `condition`, or a missing value if `value` is missing."""
        return self.select_value(self._create_condition("isNotMissing", value), condition)


def _count_elements(element: Element) -> int:
    return 1 + sum(map(_count_elements, element.children))
