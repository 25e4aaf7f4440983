"""Short labels for an imported model's thresholds, which are exact boundaries such as 2.4499999284744263."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import lru_cache

from dtviewer.data.condition import Operator
from dtviewer.data.encoding.column import Column

_SIGNIFICANT_DIGITS = 6
_MIN_DECIMALS = 2
_MAX_EXTRA_DECIMALS = 4  # beyond those of the table's values
_MAX_ERROR_STEPS = 2  # in units of the source's precision
_ZERO_TOLERANCE = 1e-30  # LightGBM writes zero as 1e-35
_MAX_FLOAT_DIGITS = 17
_EXACT_CONTEXT = Context(prec=400)  # more digits than any float64 has before its point
_STRICT_OPERATORS = {Operator.LESS_EQUAL: Operator.LESS, Operator.GREATER: Operator.GREATER_EQUAL}


def round_bound(operator: Operator, threshold: float, column: Column | None) -> tuple[Operator, float]:
    """Return the operator and the number that a label shows for a branch's bound. Only an imported one changes.

    A row with exactly the shown number is still described truly: if that is above `threshold`, ≤ becomes <.
    """
    if column is None or column.threshold_precision is None or operator not in _STRICT_OPERATORS:
        return operator, threshold
    rounded = _round_threshold(threshold, column.threshold_precision, column.decimal_count)
    return (_STRICT_OPERATORS[operator] if rounded > threshold else operator), rounded


@lru_cache(maxsize=4096)  # a layout measures each label many times
def _round_threshold(threshold: float, precision: float, decimal_count: int | None) -> float:
    """Return the shortest number that only a value with implausibly many digits could tell from `threshold`."""
    if abs(threshold) < _ZERO_TOLERANCE:
        return 0.0
    decimals = max(_SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(threshold))), _MIN_DECIMALS)
    if decimal_count is not None:
        decimals = min(max(decimals, decimal_count), decimal_count + _MAX_EXTRA_DECIMALS)
    step = Decimal(1).scaleb(-decimals)
    exact = Decimal(repr(threshold))
    candidates = [float(exact.quantize(step, rounding, _EXACT_CONTEXT)) for rounding in (ROUND_FLOOR, ROUND_CEILING)]
    tolerance = _MAX_ERROR_STEPS * precision * abs(threshold)
    roundings = (float(f"{threshold:.{digits}g}") for digits in range(1, _MAX_FLOAT_DIGITS + 1))
    candidates.append(next(number for number in roundings if abs(number - threshold) <= min(tolerance, 0.5)))
    shortest = min(candidates, key=lambda number: (_count_digits(number), number > threshold, abs(number - threshold)))
    return shortest + 0.0  # without the sign of a negative zero


def _count_digits(number: float) -> int:
    return len(Decimal(repr(number)).normalize().as_tuple().digits) if number else 0
