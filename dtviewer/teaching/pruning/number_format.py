"""The format of the numbers that a pruning lecture asks its class to compare."""

import math

from dtviewer.formatting import format_rounded_number

_SIGNIFICANT_DIGITS = 3
_PADDED_RANGE = (0.001, 99.9)
_INTEGER_TOLERANCE = 1e-9


def format_compared_number(value: float) -> str:
    """Return `value` to three significant digits. It keeps trailing zeros, so that only an exact 2 reads "2"."""
    is_integer = math.isclose(value, round(value), rel_tol=_INTEGER_TOLERANCE)
    if is_integer or not _PADDED_RANGE[0] <= abs(value) <= _PADDED_RANGE[1]:
        return format_rounded_number(value, _SIGNIFICANT_DIGITS)
    return f"{value:#.{_SIGNIFICANT_DIGITS}g}".replace("-", "−")
