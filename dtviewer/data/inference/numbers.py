"""Parsing formatted numbers, with either decimal mark, thousands separators, currency signs and units."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from math import inf, isfinite, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_EXACT_INTEGER = 1e15  # a float would round a longer whole number
UNIT_SYMBOLS = frozenset({"%", "‰", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₫", "฿", "₱", "₴", "¢", "R$", "US$"})

_UNIT_SYMBOL = "|".join(map(re.escape, sorted(UNIT_SYMBOLS)))
_FORMATTED_NUMBER = re.compile(
    rf"(?P<minus>[-+]?) ?(?P<before>{_UNIT_SYMBOL})? ?(?P<late_minus>-?)"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][-+]?\d+)?"
    rf" ?(?P<after>{_UNIT_SYMBOL}|°?[^\W\d_]{{1,10}}[23]?(?:/[^\W\d_]{{1,5}}[23]?)?|°)?"
)
# The groups of two are India's: 12,34,567.
_DIGIT_PATTERNS = {
    mark: re.compile(
        rf"(?:\d*|[1-9]\d{{0,2}}([{thousands_mark}' ])\d{{3}}(?:\1\d{{3}})*"
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}}(?=\.|$))(?:[{mark}]\d*)?"
    )
    for mark, thousands_mark in (".,", ",.")
}
_SEPARATOR_TRANSLATIONS = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_ASCII_TRANSLATION = str.maketrans("−–’", "--'")
_UNAMBIGUOUS_NUMBER = re.compile(r"-?\d+(\.(?:\d\d?|\d{4,}))?")
_SHORT_DECIMAL = re.compile(r"-?\d{1,99}(?:\.\d+)?")
_DIGIT_CODE = re.compile(r"0\d+|\d{16,}")
_INFINITY = re.compile(r"[-+]?(?:inf|infinity|∞)", re.IGNORECASE)
_NO_NUMBER = (nan, nan, "")
_SAMPLE_VALUE_COUNT = 20
_MIN_UNIT_AGREEMENT_FRACTION = 0.9


def parse_number(text: str) -> tuple[float, float, str]:
    """Return the value of `text` with a decimal point, its value with a decimal comma, and its unit.

    A value is NaN if `text` is not a number with that decimal mark.
    """
    if plain_match := _UNAMBIGUOUS_NUMBER.fullmatch(text):
        point_value = float(text)
        comma_value = nan if plain_match[1] else point_value
        return point_value, comma_value, ""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_ASCII_TRANSLATION)
    if _INFINITY.fullmatch(text):
        return (-inf, -inf, "") if text.startswith("-") else (inf, inf, "")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]  # accounting notation for a negative number
    parts = _FORMATTED_NUMBER.fullmatch(text)
    if not parts or (parts["minus"] and parts["late_minus"]):
        return _NO_NUMBER
    sign = parts["minus"] + parts["late_minus"]
    exponent = parts["exponent"] or ""
    point_value = _parse_digits(sign, parts["digits"], exponent, ".")
    comma_value = _parse_digits(sign, parts["digits"], exponent, ",")
    unit = (parts["before"] or "") + (parts["after"] or "")
    return point_value, comma_value, unit


def _parse_digits(sign: str, digits: str, exponent: str, decimal_mark: str) -> float:
    """Return the number that the parts spell, or NaN if `digits` is not valid with `decimal_mark`."""
    if decimal_mark == "," and "." in digits and exponent:
        return nan
    if digits.count(decimal_mark) > 1 or not _DIGIT_PATTERNS[decimal_mark].fullmatch(digits):
        return nan
    return float(sign + digits.translate(_SEPARATOR_TRANSLATIONS[decimal_mark]) + exponent)


def is_number(text: str) -> bool:
    """Return whether `text` is a finite number, with no unit other than one of `UNIT_SYMBOLS`."""
    if _SHORT_DECIMAL.fullmatch(text):
        return True
    with_point, with_comma, unit = parse_number(text)
    return (isfinite(with_point) or isfinite(with_comma)) and (not unit or unit in UNIT_SYMBOLS)


def is_digit_code(text: str) -> bool:
    """Return whether `text` is digits that conversion to a number would alter: a leading zero, or too many."""
    return _DIGIT_CODE.fullmatch(text) is not None


def cast_if_integral(numbers: NDArray[Any]) -> NDArray[Any]:
    """Return `numbers` as int64 if all are integers, whether written 12 or 12.0, and otherwise unchanged."""
    may_be_integral = numbers.dtype.kind == "f" and all(map(float.is_integer, numbers[:_SAMPLE_VALUE_COUNT].tolist()))
    if may_be_integral and are_integers(numbers):
        return numbers.astype(np.int64)
    return numbers


def are_integers(numbers: NDArray[Any]) -> bool:
    """Return whether all `numbers` are integers with a magnitude below `MAX_EXACT_INTEGER`."""
    return bool(((numbers == np.floor(numbers)) & (np.abs(numbers) < MAX_EXACT_INTEGER)).all())


@dataclass(frozen=True, eq=False)
class NumberCandidates:
    """A column's distinct values parsed with each decimal mark. NaN marks a value that is not a number."""

    values_by_decimal_mark: dict[str, NDArray[np.float64]]
    unit: str

    @staticmethod
    def from_texts(values: list[str]) -> "NumberCandidates":
        """Parse the distinct `values` of a column, and infer their common unit."""
        parsed = list(map(parse_number, values))
        with_point = np.fromiter((item[0] for item in parsed), float, len(parsed))
        with_comma = np.fromiter((item[1] for item in parsed), float, len(parsed))
        unit_counts = Counter(item[2] for item in parsed)
        invalid_count = int((np.isnan(with_point) & np.isnan(with_comma)).sum())
        unitless_count = unit_counts.pop("", 0) - invalid_count
        unit = max(unit_counts, key=unit_counts.__getitem__, default="")
        # Letters are a unit only if the column agrees on them, unlike those of 1st, 2nd and 3rd.
        is_common = unit_counts[unit] > max(unitless_count, 1)
        is_consistent = unit_counts[unit] >= _MIN_UNIT_AGREEMENT_FRACTION * unit_counts.total()
        if unit not in UNIT_SYMBOLS and not (is_common and is_consistent):
            unit = ""
        # Dollars among euros, or grams among kilograms, are not on the same scale.
        rejected_mask = np.fromiter((item[2] not in ("", unit) for item in parsed), bool, len(parsed))
        if all(value.startswith("(") for value, item in zip(values, parsed, strict=True) if item is not _NO_NUMBER):
            rejected_mask[:] = True  # (1), (2) and (3) are labels, not negative numbers
        for numbers in (with_point, with_comma):
            numbers[rejected_mask] = nan
        return NumberCandidates({".": with_point, ",": with_comma}, unit)

    @property
    def detected_decimal_mark(self) -> str | None:
        """The decimal mark with which more of the values are numbers, or None for a tie."""
        point_count = int(np.isfinite(self.values_by_decimal_mark["."]).sum())
        comma_count = int(np.isfinite(self.values_by_decimal_mark[","]).sum())
        if point_count == comma_count:
            return None
        return "." if point_count > comma_count else ","

    @property
    def ambiguous_mask(self) -> NDArray[np.bool_]:
        """The values, such as 1.250, that are a different number under each mark."""
        with_point = self.values_by_decimal_mark["."]
        with_comma = self.values_by_decimal_mark[","]
        return np.asarray((with_point < with_comma) | (with_point > with_comma))
