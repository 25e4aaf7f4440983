"""The functions of an expression, each defined in the primitives of a `Backend`."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from dtviewer.data.expressions.backend import Backend, DatePart, MathFunction, TextPosition, Value
from dtviewer.data.expressions.nodes import IS_MISSING, Literal, ValueType

SECONDS_PER_DAY = 86_400.0
MAX_ROUNDING_DIGITS = 15
_SECONDS_PER_HOUR = 3_600.0
_SECONDS_PER_MINUTE = 60.0
_MAX_EXPONENT = 700.0  # beyond about 709, engines report an overflow or an underflow
_EPOCH_WEEKDAY_INDEX = 3.0  # 1970 began on a Thursday, and Monday has index 0


@dataclass(frozen=True)
class Parameter:
    """A parameter of a function. A `value_type` of None accepts any type."""

    name: str
    value_type: ValueType | None
    is_literal: bool = False  # the argument must be a constant, and `Function.compute` gets its Python value
    is_optional: bool = False


@dataclass(frozen=True)
class Function:
    """A function that an expression can call. `compute` takes a backend and the arguments."""

    parameters: tuple[Parameter, ...]
    result_type: ValueType | None  # None: the common type of the arguments
    description: str
    compute: Callable[..., Value]
    is_variadic: bool = False  # the last parameter may be repeated

    def get_parameter(self, index: int) -> Parameter:
        """Return the parameter of the argument at `index`."""
        return self.parameters[min(index, len(self.parameters) - 1)]


def format_signature(name: str) -> str:
    """Return the function `name` with its parameters, as in "round(x, digits)"."""
    function = FUNCTIONS[name]
    parameter_names = [parameter.name for parameter in function.parameters]
    if function.is_variadic:
        parameter_names.append("…")
    return f"{name}({', '.join(parameter_names)})"


def create_number(backend: Backend, number: float) -> Value:
    """Return `number` in every row."""
    return backend.create_constant(Literal(number, ValueType.NUMBER))


def divide_floor(backend: Backend, dividend: Value, divisor: Value) -> Value:
    """Return the quotient, rounded down."""
    return backend.apply_function("floor", dividend / divisor)


def compute_remainder(backend: Backend, dividend: Value, divisor: Value) -> Value:
    """Return the remainder of `divide_floor`, which has the sign of `divisor`."""
    return dividend - divide_floor(backend, dividend, divisor) * divisor


def compute_real_power(backend: Backend, base: Value, exponent: Value) -> Value:
    """Return the power. It is missing for a root of a negative number, and for 0 to a negative power."""
    zero = create_number(backend, 0.0)
    is_integer = backend.compare_numbers("==", exponent, backend.apply_function("floor", exponent))
    has_real_root = backend.combine_conditions("or", [backend.compare_numbers(">=", base, zero), is_integer])
    is_finite = backend.combine_conditions(
        "or", [backend.compare_numbers("!=", base, zero), backend.compare_numbers(">=", exponent, zero)]
    )
    is_defined = backend.combine_conditions("and", [has_real_root, is_finite])
    return backend.compute_power(backend.select_value(is_defined, base), exponent)


def count_days(backend: Backend, start: Value, end: Value) -> Value:
    """Return the days from `start` to `end`, with any fraction."""
    return _count_units(SECONDS_PER_DAY, backend, start, end)


def _apply_function(function: MathFunction, backend: Backend, number: Value) -> Value:
    return backend.apply_function(function, number)


def _apply_in_domain(function: MathFunction, symbol: str, backend: Backend, number: Value) -> Value:
    """Return `function` of `number` where `number symbol 0` holds, and a missing value elsewhere."""
    is_in_domain = backend.compare_numbers(symbol, number, create_number(backend, 0.0))
    return backend.apply_function(function, backend.select_value(is_in_domain, number))


def _compute_exponential(backend: Backend, number: Value) -> Value:
    magnitude = backend.apply_function("abs", number)
    is_in_range = backend.compare_numbers("<=", magnitude, create_number(backend, _MAX_EXPONENT))
    return backend.apply_function("exp", backend.select_value(is_in_range, number))


def _round_up(backend: Backend, number: Value) -> Value:
    return -backend.apply_function("floor", -number)


def _round_number(backend: Backend, number: Value, digit_count: float = 0.0) -> Value:
    """Round halves away from zero. Engines' own ROUND functions disagree on them."""
    magnitude = backend.apply_function("abs", number)
    scale = 10.0 ** abs(digit_count)
    if digit_count >= 0:
        rounded = backend.apply_function("floor", magnitude * scale + 0.5) / scale
    else:
        rounded = backend.apply_function("floor", magnitude / scale + 0.5) * scale
    is_negative = backend.compare_numbers("<", number, create_number(backend, 0.0))
    return rounded * backend.select_value(is_negative, create_number(backend, -1.0), create_number(backend, 1.0))


def _select_extreme(symbol: str, backend: Backend, *numbers: Value) -> Value:
    """Return the first of `numbers` that is `symbol` all the later ones. Engines' LEAST disagree on NULL."""
    extreme = numbers[-1]
    for index in reversed(range(len(numbers) - 1)):
        comparisons = [backend.compare_numbers(symbol, numbers[index], other) for other in numbers[index + 1 :]]
        extreme = backend.select_value(backend.combine_conditions("and", comparisons), numbers[index], extreme)
    return extreme


def _test_missing(backend: Backend, value: Value) -> Value:
    return backend.test_missing(value)


def _select_first_present(backend: Backend, *values: Value) -> Value:
    result = values[-1]
    for value in reversed(values[:-1]):
        result = backend.select_value(backend.negate_condition(backend.test_missing(value)), value, result)
    return result


def _get_date_part(part: DatePart, backend: Backend, date: Value) -> Value:
    return backend.get_date_part(date, part)


def _get_quarter(backend: Backend, date: Value) -> Value:
    return divide_floor(backend, backend.get_date_part(date, "month") + 2.0, 3.0)


def _get_weekday(backend: Backend, date: Value) -> Value:
    day_count = divide_floor(backend, backend.get_epoch_seconds(date), SECONDS_PER_DAY)
    return compute_remainder(backend, day_count + _EPOCH_WEEKDAY_INDEX, 7.0) + 1.0


def _get_time_part(unit_seconds: float, period: float, backend: Backend, date: Value) -> Value:
    """Return the whole units of `unit_seconds` since 1970, modulo `period`."""
    return compute_remainder(backend, divide_floor(backend, backend.get_epoch_seconds(date), unit_seconds), period)


def _count_units(unit_seconds: float, backend: Backend, start: Value, end: Value) -> Value:
    return (backend.get_epoch_seconds(end) - backend.get_epoch_seconds(start)) / unit_seconds


def _count_whole_periods(month_count: float, backend: Backend, start: Value, end: Value) -> Value:
    """Return the completed periods of `month_count` months from `start` to `end`, rounded down."""
    years = backend.get_date_part(end, "year") - backend.get_date_part(start, "year")
    months = years * 12.0 + backend.get_date_part(end, "month") - backend.get_date_part(start, "month")
    is_incomplete = backend.compare_numbers("<", backend.get_date_part(end, "day"), backend.get_date_part(start, "day"))
    return divide_floor(backend, months - backend.convert_to_number(is_incomplete), month_count)


def _search_text(position: TextPosition, backend: Backend, text: Value, fragment: str) -> Value:
    return backend.search_text(text, re.sub(r"\s+", " ", fragment).lower(), position)


def _define_numeric(description: str, compute: Callable[..., Value]) -> Function:
    return Function((Parameter("x", ValueType.NUMBER),), ValueType.NUMBER, description, compute)


def _define_extreme(description: str, symbol: str) -> Function:
    parameters = (Parameter("x", ValueType.NUMBER), Parameter("y", ValueType.NUMBER))
    return Function(parameters, ValueType.NUMBER, description, partial(_select_extreme, symbol), is_variadic=True)


def _define_date_part(description: str, compute: Callable[..., Value]) -> Function:
    return Function((Parameter("date", ValueType.DATE),), ValueType.NUMBER, description, compute)


def _define_interval(description: str, compute: Callable[..., Value]) -> Function:
    parameters = (Parameter("start", ValueType.DATE), Parameter("end", ValueType.DATE))
    return Function(parameters, ValueType.NUMBER, description, compute)


def _define_text_test(description: str, position: TextPosition) -> Function:
    parameters = (Parameter("text", ValueType.TEXT), Parameter('"part"', ValueType.TEXT, is_literal=True))
    return Function(parameters, ValueType.CONDITION, description, partial(_search_text, position))


FUNCTIONS: Mapping[str, Function] = {
    "abs": _define_numeric("Absolute value", partial(_apply_function, "abs")),
    "round": Function(
        (Parameter("x", ValueType.NUMBER), Parameter("digits", ValueType.NUMBER, is_literal=True, is_optional=True)),
        ValueType.NUMBER,
        "Nearest number with so many decimals",
        _round_number,
    ),
    "floor": _define_numeric("Rounded down", partial(_apply_function, "floor")),
    "ceil": _define_numeric("Rounded up", _round_up),
    "sqrt": _define_numeric("Square root", partial(_apply_in_domain, "sqrt", ">=")),
    "log": _define_numeric("Natural logarithm", partial(_apply_in_domain, "log", ">")),
    "exp": _define_numeric("Exponential", _compute_exponential),
    "min": _define_extreme("Smallest value", "<="),
    "max": _define_extreme("Largest value", ">="),
    IS_MISSING: Function((Parameter("x", None),), ValueType.CONDITION, "Whether the value is missing", _test_missing),
    "coalesce": Function(
        (Parameter("x", None), Parameter("y", None)),
        None,
        "First value that is not missing",
        _select_first_present,
        is_variadic=True,
    ),
    "year": _define_date_part("Year", partial(_get_date_part, "year")),
    "quarter": _define_date_part("Quarter, 1 to 4", _get_quarter),
    "month": _define_date_part("Month, 1 to 12", partial(_get_date_part, "month")),
    "day": _define_date_part("Day of the month", partial(_get_date_part, "day")),
    "weekday": _define_date_part("1 for Monday to 7 for Sunday", _get_weekday),
    "hour": _define_date_part("Hour, 0 to 23", partial(_get_time_part, _SECONDS_PER_HOUR, 24.0)),
    "minute": _define_date_part("Minute, 0 to 59", partial(_get_time_part, _SECONDS_PER_MINUTE, 60.0)),
    "years_between": _define_interval("Completed years", partial(_count_whole_periods, 12.0)),
    "months_between": _define_interval("Completed months", partial(_count_whole_periods, 1.0)),
    "days_between": _define_interval("Days, with any fraction", count_days),
    "hours_between": _define_interval("Hours, with any fraction", partial(_count_units, _SECONDS_PER_HOUR)),
    "minutes_between": _define_interval("Minutes, with any fraction", partial(_count_units, _SECONDS_PER_MINUTE)),
    "contains": _define_text_test("Whether the text contains the part", "anywhere"),
    "starts_with": _define_text_test("Whether the text starts with the part", "start"),
    "ends_with": _define_text_test("Whether the text ends with the part", "end"),
}
