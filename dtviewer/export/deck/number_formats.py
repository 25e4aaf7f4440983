"""Office's number formats, derived from formatted labels so that a chart's labels follow its edited data."""

import math
import re
from typing import NamedTuple

_LABEL_PATTERN = re.compile(r'(?P<prefix>[^\d"]*)(?P<integer>\d[\d,]*)(?:\.(?P<decimals>\d+))?(?P<suffix>[^\d"]*)')
_MAX_THOUSANDS_POWER = 4
_RELATIVE_TOLERANCE = 0.05  # of a label that is rounded to two significant digits


class FormattedNumber(NamedTuple):
    """A number, and the format in which it reads as a label. `number_format` is None if no format gives the label."""

    value: float  # rounded only if the label has fewer digits than a format can show, as 1,113 has in "1,110"
    number_format: str | None


def derive_formatted_number(value: float, label: str) -> FormattedNumber:
    """Return `value` with the number format that shows it as `label`. A duration, for example, has none."""
    match = _LABEL_PATTERN.fullmatch(label.replace("−", "", 1) if value < 0 else label)
    if match is None:
        return FormattedNumber(value, None)
    decimals = match["decimals"] or ""
    displayed_value = float(f"{match['integer'].replace(',', '')}.{decimals}")
    max_rounding_error = 10.0 ** -len(decimals) / 2
    digits = "#,##0" if "," in match["integer"] or displayed_value < 1000 else "0"
    if decimals:
        digits += "." + "0" * len(decimals)
    prefix = _quote_literal(match["prefix"])
    suffix = _quote_literal(match["suffix"])
    scales = {f"{digits}%": 100.0} if match["suffix"] == "%" and not prefix else {}
    for power in range(_MAX_THOUSANDS_POWER + 1):  # each trailing comma divides by a thousand
        scales[f"{prefix}{digits}{',' * power}{suffix}"] = 1000.0**-power
    for code, scale in scales.items():
        error = abs(scale * abs(value) - displayed_value)
        number_format = f'{code};"−"{code}'
        if error < max_rounding_error:
            return FormattedNumber(value, number_format)
        if error <= max(max_rounding_error, _RELATIVE_TOLERANCE * displayed_value):
            return FormattedNumber(math.copysign(displayed_value / scale, value), number_format)
    return FormattedNumber(value, None)


def _quote_literal(text: str) -> str:
    return f'"{text}"' if text else ""
