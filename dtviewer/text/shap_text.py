"""The text of SHAP charts: what is explained, its numbers, and a row's values as the table has them."""

import math
from dataclasses import dataclass, replace

from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import invert_logarithm
from dtviewer.formatting import elide_middle, format_rounded_number
from dtviewer.model.explanation.shap_model import OutputScale
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.plain_language import (
    format_exact_quantity,
    format_rounded_quantity,
    format_rounded_value,
    format_with_unit,
)

_MAX_EXACT_LENGTH = 10  # in characters; a longer number is rounded
_VALUE_DIGITS = 4
_CONTRIBUTION_DIGITS = 3  # of the largest one
_PLAIN_DECIMAL_COUNTS = range(-3, 7)  # beyond these, a number takes a word such as "million", or a power of ten
_MAX_OUTPUT_DIGITS = 12
_TICK_DIGITS = 9
_MAX_TICK_INTEGER_DIGITS = 6
_OUTPUT_NAMES = {
    OutputScale.PROBABILITY: "probability of {outcome}",
    OutputScale.LOG_ODDS: "log odds of {outcome}",
    OutputScale.SOFTMAX_SCORE: "log-odds score of {outcome}",
}


@dataclass(frozen=True)
class OutputFormatter:
    """Formats the explained output of a model, and contributions to it.

    Attributes:
        class_code: The explained class of `target`, or None for regression.
        largest_contribution: The largest magnitude that is shown, which sets the precision of the others.
    """

    target: Column
    class_code: int | None
    scale: OutputScale
    largest_contribution: float

    @property
    def output_name(self) -> str:
        """The output as a noun phrase, such as "probability of churn" or "predicted price"."""
        if self.scale is OutputScale.LOG_VALUE:
            return f"log of predicted {elide_middle(self.target.display_name)}"
        if self.class_code is None:
            return f"predicted {elide_middle(self.target.display_name)}"
        return _OUTPUT_NAMES[self.scale].format(outcome=self.outcome_name)

    @property
    def outcome_name(self) -> str:
        """The name of the explained class. The target must be categorical."""
        assert self.class_code is not None, "class_code is None"
        return elide_middle(format_outcome_name(self.target, self.class_code))

    @property
    def contribution_axis_title(self) -> str:
        """The title of an axis of SHAP values, with their unit."""
        if self.scale is OutputScale.PROBABILITY:
            return "SHAP value (percentage points)"
        return f"SHAP value ({self.output_name})" if self.class_code is None else "SHAP value (log odds)"

    def format_output(self, value: float) -> str:
        """Return a base value or a prediction, precisely enough to show the contributions between them."""
        if self.scale is OutputScale.PROBABILITY:
            return self._format_decimal(100 * value) + "%"
        if self.scale is OutputScale.VALUE:
            return self._format_quantity(self.target, value)
        return self._format_decimal(value)

    def format_magnitude(self, value: float) -> str:
        """Return the absolute `value` of a contribution. For a probability it is in percentage points."""
        if self.scale is OutputScale.PROBABILITY:
            return self._format_decimal(100 * abs(value)) + "\xa0pp"
        if self.scale is OutputScale.VALUE:
            return self._format_quantity(self._difference_column, abs(value))
        return self._format_decimal(abs(value))

    def format_contribution(self, value: float) -> str:
        """Return the contribution `value` with its sign."""
        return ("−" if value < 0 else "+") + self.format_magnitude(value)

    def format_output_tick(self, value: float) -> str:
        """Return the label of a tick on an axis of outputs."""
        if self.scale is OutputScale.PROBABILITY:
            return f"{format_rounded_number(100 * value, _TICK_DIGITS)}%"
        is_in_target_units = self.scale is OutputScale.VALUE
        if is_in_target_units and self.target.is_duration:
            return format_rounded_value(self.target, value)
        text = format_rounded_number(value, _TICK_DIGITS, _MAX_TICK_INTEGER_DIGITS)
        return text.replace(",", "") if is_in_target_units and self.target.holds_years else text

    def format_contribution_tick(self, value: float) -> str:
        """Return the label of a tick on an axis of contributions."""
        if not value:
            return "0"
        return ("−" if value < 0 else "+") + self.format_output_tick(abs(value)).removesuffix("%")

    def _format_decimal(self, value: float) -> str:
        """Return `value` to `_decimal_count` decimals, or as an integer if that is negative."""
        return f"{value:z,.{max(0, self._decimal_count)}f}".replace("-", "−")

    def _format_quantity(self, column: Column, value: float) -> str:
        """Return `value` in the unit of `column`. Ordinary numbers all have the same decimals, so that they align."""
        if not self.largest_contribution:
            return format_rounded_quantity(column, value)
        if self._decimal_count in _PLAIN_DECIMAL_COUNTS and not column.is_duration and not column.holds_years:
            return format_with_unit(column, self._format_decimal(value))
        rounded_value = round(value, self._decimal_count)
        digit_count = _get_exponent(rounded_value) + 1 + self._decimal_count
        return format_rounded_quantity(column, rounded_value, min(_MAX_OUTPUT_DIGITS, max(1, digit_count)))

    @property
    def _difference_column(self) -> Column:
        """The target, without the range that makes its numbers print as years."""
        return replace(self.target, integer_range=None)

    @property
    def _decimal_count(self) -> int:
        """The decimals of the printed numbers. For a numeric target it may be negative."""
        if self.scale is OutputScale.VALUE:
            return _CONTRIBUTION_DIGITS - 1 - _get_exponent(self.largest_contribution)
        if self.scale is OutputScale.PROBABILITY:
            return max(1, 1 - _get_exponent(100 * self.largest_contribution))
        return max(2, 1 - _get_exponent(self.largest_contribution))


def format_attribute_name(column: Column) -> str:
    """Return the name of `column` without any logarithm, which changes no SHAP value."""
    return _remove_logarithm(column).display_name


def format_attribute_value(column: Column, value: float, typed_text: str = "") -> str:
    """Return the encoded `value` as the table has it. `typed_text` names a category that training did not see."""
    if math.isnan(value):
        return "(missing)" if "missing" in column.labels else "missing"
    if column.is_categorical:
        return column.display_labels[int(value)] if value >= 0 else typed_text or "unseen value"
    if column.transform:
        if value == -math.inf:
            return "0 or less"
        return format_attribute_value(_remove_logarithm(column), invert_logarithm(value))
    if column.column_type is ColumnType.DATE:
        return column.format_value(value)
    if math.isinf(value):
        return format_rounded_number(value)
    exact_text = format_exact_quantity(column, value)
    if len(column.format_threshold(value)) <= _MAX_EXACT_LENGTH or value.is_integer():
        return exact_text
    return format_rounded_quantity(column, value, max(_VALUE_DIGITS, _get_exponent(value) + 1))


def _remove_logarithm(column: Column) -> Column:
    if column.transform and not column.transform.is_binning:
        return replace(column, transform=None, decimal_count=None, integer_range=None)
    return column


def _get_exponent(value: float) -> int:
    """Return the power of ten of the first digit of `value`, or 0 for zero."""
    return math.floor(math.log10(abs(value))) if value else 0
