"""Evaluating an expression on whole columns, with numpy.

Numbers are float64 arrays, and conditions are too: 1, 0, or NaN for missing. Text is tested once for each label.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import reduce
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, convert_to_floats, factorize_series, format_label
from dtviewer.data.expressions import nodes
from dtviewer.data.expressions.backend import DatePart, MathFunction, TextPosition, Value
from dtviewer.data.expressions.interpreter import interpret_expression
from dtviewer.data.expressions.nodes import ColumnReference, Expression, ValueType
from dtviewer.data.inference.numbers import cast_if_integral
from dtviewer.data.matching import LabelMatcher
from dtviewer.data.source_table import ColumnType
from dtviewer.errors import Error

_EPOCH = datetime(1970, 1, 1)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_MATH_FUNCTIONS = {"abs": np.abs, "floor": np.floor, "sqrt": np.sqrt, "log": np.log, "exp": np.exp}
_TEXT_SEARCHES = {"start": str.startswith, "end": str.endswith, "anywhere": str.__contains__}


class _Texts(NamedTuple):
    """Row `i` holds `labels[codes[i]]`, or is missing if its code is -1. Labels may repeat."""

    codes: NDArray[np.intp]
    labels: list[str]

    def map_labels(self, convert: Callable[[str], float]) -> Floats:
        """Return `convert` of each row's label, or NaN where it is missing."""
        return np.array([*map(convert, self.labels), np.nan], np.float64)[self.codes]


def evaluate_expression(
    expression: Expression, inputs: Mapping[str, pd.Series], index: pd.Index, *, is_strict: bool = False
) -> pd.Series:
    """Return the column that `expression` gives for `inputs`, by column id. A condition gives False and True.

    An input that cannot be read as its type raises Error with `is_strict`, and is otherwise missing.
    """
    with np.errstate(all="ignore"):
        result = interpret_expression(expression, _ArrayBackend(inputs, len(index), is_strict=is_strict))
    if expression.value_type is ValueType.NUMBER:
        return pd.Series(cast_if_integral(result + 0.0), index, copy=False)  # the sum turns -0.0 into 0.0
    if expression.value_type is ValueType.CONDITION:
        codes = np.nan_to_num(result, nan=-1).astype(np.int8)
        return pd.Series(pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype([False, True])), index)
    categories = pd.Index(sorted(set(result.labels)), dtype="str")
    new_codes = np.append(categories.get_indexer(pd.Index(result.labels, dtype="str")), -1)
    return pd.Series(pd.Categorical.from_codes(new_codes[result.codes], categories), index)


def parse_number_label(label: str) -> float:
    """Return the finite number that `label` spells, or NaN."""
    try:
        number = float(label)
    except ValueError:
        return np.nan
    return number if np.isfinite(number) and "_" not in label else np.nan


class _ArrayBackend:
    """The `Backend` for `row_count` rows of `inputs`. A date is a number of seconds since 1970."""

    def __init__(self, inputs: Mapping[str, pd.Series], row_count: int, *, is_strict: bool) -> None:
        self._inputs = inputs
        self._row_count = row_count
        self._is_strict = is_strict
        self._input_values: dict[ColumnReference, Value] = {}

    def read_column(self, reference: ColumnReference) -> Value:
        if reference not in self._input_values:
            self._input_values[reference] = self._convert_input(self._inputs[reference.column_id], reference)
        return self._input_values[reference]

    def create_constant(self, literal: nodes.Literal) -> Value:
        value = literal.value
        if literal.value_type is ValueType.TEXT:
            code = 0 if value else -1  # an empty text is a missing value, as in a table
            return _Texts(np.broadcast_to(np.intp(code), self._row_count), [str(value)] if value else [])
        if isinstance(value, datetime):
            value = (value - _EPOCH).total_seconds()
        return np.broadcast_to(np.nan if value is None else float(value), self._row_count)

    def discard_non_finite(self, number: Value) -> Value:
        is_infinite = np.isinf(number)
        return np.where(is_infinite, np.nan, number) if is_infinite.any() else number

    def apply_function(self, function: MathFunction, number: Value) -> Value:
        return _MATH_FUNCTIONS[function](number)

    def compute_power(self, base: Value, exponent: Value) -> Value:
        return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent))

    def compare_numbers(self, symbol: str, left: Value, right: Value) -> Value:
        return np.where(np.isnan(left) | np.isnan(right), np.nan, _COMPARISONS[symbol](left, right))

    def combine_conditions(self, keyword: Literal["and", "or"], conditions: Sequence[Value]) -> Value:
        deciding_value = 0.0 if keyword == "and" else 1.0

        def combine_pair(left: Floats, right: Floats) -> Floats:
            is_decided = (left == deciding_value) | (right == deciding_value)
            return np.where(is_decided, deciding_value, np.minimum(left, right))

        return reduce(combine_pair, conditions)

    def negate_condition(self, condition: Value) -> Value:
        return 1.0 - condition

    def test_missing(self, value: Value) -> Value:
        is_missing = value.codes < 0 if isinstance(value, _Texts) else np.isnan(value)
        return is_missing.astype(np.float64)

    def select_value(self, condition: Value, if_true: Value, if_false: Value | None = None) -> Value:
        if isinstance(if_true, _Texts) and isinstance(if_false, _Texts):
            shifted_codes = np.where(if_false.codes < 0, -1, if_false.codes + len(if_true.labels))
            codes = np.select([condition == 1, condition == 0], [if_true.codes, shifted_codes], -1)
            return _Texts(codes, [*if_true.labels, *if_false.labels])
        if if_false is None:
            return np.where(condition == 1, if_true, np.nan)
        return np.select([condition == 1, condition == 0], [if_true, if_false], np.nan)

    def convert_to_number(self, value: Value) -> Value:
        return value.map_labels(parse_number_label) if isinstance(value, _Texts) else value

    def get_epoch_seconds(self, date: Value) -> Value:
        return np.floor(date)

    def get_date_part(self, date: Value, part: DatePart) -> Value:
        timestamps = np.floor(np.nan_to_num(date)).astype(np.int64).view("datetime64[s]")
        months = timestamps.astype("datetime64[M]")
        if part == "year":
            values = months.view(np.int64) // 12 + _EPOCH.year
        elif part == "month":
            values = months.view(np.int64) % 12 + 1
        else:
            values = (timestamps.astype("datetime64[D]") - months).view(np.int64) + 1
        return np.where(np.isnan(date), np.nan, values)

    def match_labels(self, text: Value, labels: Sequence[str], selected_indices: Sequence[int]) -> Value:
        matcher = LabelMatcher(labels)
        selected = set(selected_indices)
        return text.map_labels(lambda label: matcher.find_index(label) in selected)

    def search_text(self, text: Value, fragment: str, position: TextPosition) -> Value:
        search = _TEXT_SEARCHES[position]
        return text.map_labels(lambda label: search(normalize_text(label), fragment))

    def compare_texts(self, left: Value, right: Value) -> Value:
        key_numbers: dict[str, int] = {}

        def get_key_number(label: str) -> int:
            return key_numbers.setdefault(normalize_text(label), len(key_numbers))

        return self.compare_numbers("==", left.map_labels(get_key_number), right.map_labels(get_key_number))

    def _convert_input(self, series: pd.Series, reference: ColumnReference) -> Value:
        """Return `series` as the type of `reference`, which the column may no longer have."""
        if reference.value_type is ValueType.TEXT:
            return _factorize_texts(series)
        try:
            return self.discard_non_finite(convert_to_floats(series, reference.column_type, str(series.name)))
        except Error:
            if self._is_strict:
                raise
        if reference.column_type is ColumnType.NUMBER:
            return _factorize_texts(series).map_labels(parse_number_label)
        return np.full(self._row_count, np.nan)


def _factorize_texts(series: pd.Series) -> _Texts:
    codes, values = factorize_series(series)
    return _Texts(codes, list(map(format_label, values)))


def normalize_text(text: str) -> str:
    """Return `text` in lower case, with single spaces."""
    return " ".join(text.split()).lower()
