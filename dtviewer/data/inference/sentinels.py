"""Detecting numbers, such as -999 among ages, that stand for a missing value."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.data.inference.convert import to_float_array
from dtviewer.data.source_table import SourceTable

_LARGE_SENTINELS = frozenset({10.0**digit_count - 1 for digit_count in range(3, 11)} | {999.9, 9999.9})
_NEGATIVE_SENTINELS = frozenset({-number for number in _LARGE_SENTINELS} | {-99.0, -99.9, -99.99, -999.25, -999.99})
_SMALL_NEGATIVE_SENTINELS = frozenset({-1.0, -9.0})
_SMALL_POSITIVE_SENTINEL = 99.0
_SENTINELS = _LARGE_SENTINELS | _NEGATIVE_SENTINELS | _SMALL_NEGATIVE_SENTINELS | {_SMALL_POSITIVE_SENTINEL}
_MAX_SAMPLED_ROWS = 10_000
_MIN_OTHER_ROWS = 3
# Thresholds on the distance from a sentinel to the nearest other value, as a multiple of the other values' range.
_CERTAIN_DISTANCE = 2
_CERTAIN_SINGLE_ROW_DISTANCE = 8
_POSSIBLE_DISTANCE = 0.5
# For -1 and -9, which are near any small number.
_MIN_DISTINCT_VALUES = 5
_CERTAIN_MINIMUM = 10
_MIN_ROWS_PER_ZERO = 3
_MAX_PRICE_FRACTION = 0.5  # of values that end in 9, like 999 itself
# For several related codes, such as 997, 998 and 999.
_SMALL_NEGATIVE_CODES = frozenset(map(float, range(-9, 0)))
_MAX_CONSECUTIVE_CODES = 5
_MIN_FAMILY_GAP = 5
_MIN_ROWS_PER_CODE = 2
_POSSIBLE_FAMILY_DISTANCE = 0.1  # for 98 and 99, which are near any age

_Family = dict[float, int]  # the row count of each code


def _build_related_codes() -> dict[float, frozenset[float]]:
    """Return, for each code, the codes that surveys use with it: 995 to 999, 777 and 888 for 999."""
    related_codes = dict.fromkeys(_SMALL_NEGATIVE_CODES, _SMALL_NEGATIVE_CODES)
    for digit_count in range(2, 11):
        magnitudes = [10**digit_count - 1 - offset for offset in range(_MAX_CONSECUTIVE_CODES)]
        magnitudes += [int(digit * digit_count) for digit in "78"]
        for sign in (-1.0, 1.0):
            codes = frozenset(sign * magnitude for magnitude in magnitudes)
            related_codes |= dict.fromkeys(codes, codes)
    return related_codes


_RELATED_CODES = _build_related_codes()


class Sentinel(NamedTuple):
    """A number that `row_count` rows of a column hold. Unless `is_certain`, it may be a real value."""

    number: float
    row_count: int
    is_certain: bool


_sentinels_by_table: WeakKeyDictionary[SourceTable, dict[str, list[Sentinel]]] = WeakKeyDictionary()


def find_table_sentinels(table: SourceTable) -> dict[str, list[Sentinel]]:
    """Return the sentinels of each column of `table` that has any. The result is cached, as notes need it often."""
    if table not in _sentinels_by_table:
        sentinels = {str(name): find_sentinels(series) for name, series in table.frame.items()}
        _sentinels_by_table[table] = {name: column for name, column in sentinels.items() if column}
    return _sentinels_by_table[table]


def find_sentinels(series: pd.Series) -> list[Sentinel]:
    """Return the customary codes for a missing value that are extremes of `series`, and apart from its other values."""
    if series.dtype.kind not in "iuf" or not len(series):
        return []
    values = series.to_numpy() if isinstance(series.dtype, np.dtype) else to_float_array(series)
    families = []
    while len(values):
        family = _find_outermost_family(values)
        if not family:
            break
        families.append(family)
        values = values[~np.isin(values, list(family))]
    if not families:
        return []
    values = values[np.isfinite(values)].astype(np.float64)
    if len(values) < _MIN_OTHER_ROWS or values.min() == values.max():
        return []
    return sorted(sentinel for family in families for sentinel in _assess_family(family, values))


def _find_outermost_family(values: NDArray[Any]) -> _Family:
    """Return the codes at one end of `values`: several related ones, a single sentinel, or none."""
    extremes = [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
    for extreme in sorted(extremes, key=abs, reverse=True):
        if family := _find_related_codes(values, extreme):
            return family
        if extreme in _SENTINELS:
            return {extreme: int(np.count_nonzero(values == extreme))}
    return {}


def _find_related_codes(values: NDArray[Any], extreme: float) -> _Family:
    """Return two or more related codes, from `extreme` inwards, that are apart from the other `values`, or none."""
    related_codes = _RELATED_CODES.get(extreme)
    if related_codes is None:
        return {}
    sign = np.sign(extreme)
    magnitudes, row_counts = np.unique(sign * values[sign * values > 0], return_counts=True)
    if len(magnitudes) < 2 or magnitudes[-1] != abs(extreme):
        return {}
    candidates: _Family = {}
    family: _Family = {}
    for index in reversed(range(len(magnitudes))):
        number = float(sign * magnitudes[index])
        if number not in related_codes:
            break
        candidates[number] = int(row_counts[index])
        next_magnitude = magnitudes[index - 1] if index else 0
        if magnitudes[index] - next_magnitude >= _MIN_FAMILY_GAP:
            family = dict(candidates)
    if related_codes is _SMALL_NEGATIVE_CODES:
        if len(candidates) < len(magnitudes):  # other values are negative too
            return {}
        # A gap shows that the negative numbers are no scale, so -1 and -2 are codes like -8 and -9.
        has_small_values = ((values >= 0) & (values < _CERTAIN_MINIMUM)).any()
        if family or not has_small_values:
            family = candidates
    return family if len(family) > 1 and _has_plausible_counts(family, len(values)) else {}


def _has_plausible_counts(family: _Family, total_row_count: int) -> bool:
    """Return whether the row counts of `family`, out of `total_row_count`, are those of codes."""
    outermost_code = max(family, key=abs)
    row_count = sum(family.values())
    if 0 < outermost_code <= _SMALL_POSITIVE_SENTINEL and 2 * row_count >= total_row_count:  # percentages near 100
        return False
    if outermost_code not in _SENTINELS:
        return min(family.values()) >= _MIN_ROWS_PER_CODE
    return abs(outermost_code) > _SMALL_POSITIVE_SENTINEL or row_count >= _MIN_ROWS_PER_CODE * len(family)


def _assess_family(family: _Family, other_values: NDArray[np.float64]) -> list[Sentinel]:
    """Return the codes of `family` as sentinels of equal certainty, or none if they fit among `other_values`."""
    innermost_code = min(family, key=abs)
    row_count = sum(family.values())
    if len(family) == 1:
        sentinel = _assess_number(innermost_code, row_count, other_values)
    elif innermost_code in _SMALL_NEGATIVE_CODES:
        is_apart = other_values.min() >= _CERTAIN_MINIMUM or innermost_code <= -_MIN_FAMILY_GAP
        sentinel = Sentinel(innermost_code, row_count, is_certain=bool(is_apart))
    elif 0 < innermost_code < _SMALL_POSITIVE_SENTINEL:
        sentinel = _assess_two_digit_codes(innermost_code, row_count, other_values)
    else:
        sentinel = _assess_number(innermost_code, row_count, other_values)
    if sentinel is None:
        return []
    return [Sentinel(number, count, sentinel.is_certain) for number, count in family.items()]


def _assess_two_digit_codes(number: float, row_count: int, other_values: NDArray[np.float64]) -> Sentinel | None:
    """Return `number`, the smallest of codes such as 98 and 99 in `row_count` rows, or None if they may be real."""
    distance = (number - other_values.max()) / np.ptp(other_values)
    if distance < _POSSIBLE_FAMILY_DISTANCE:
        return None
    return Sentinel(number, row_count, is_certain=bool(distance > _CERTAIN_DISTANCE))


def mask_numbers(series: pd.Series, numbers: Sequence[float]) -> pd.Series:
    """Return `series` with `numbers` as missing values. A series that is not numeric is returned unchanged."""
    if series.dtype.kind not in "iuf":
        return series
    values = to_float_array(series)
    return pd.Series(np.where(np.isin(values, numbers), np.nan, values), series.index, name=series.name, copy=False)


def _assess_number(number: float, row_count: int, other_values: NDArray[np.float64]) -> Sentinel | None:
    """Return `number` as a sentinel, or None if it fits among `other_values`."""
    minimum = other_values.min()
    maximum = other_values.max()
    if number in _SMALL_NEGATIVE_SENTINELS and minimum >= 0:
        return _assess_small_negative(number, row_count, other_values)
    if number < 0 <= minimum:
        return Sentinel(number, row_count, is_certain=True)
    if number in _SMALL_NEGATIVE_SENTINELS or (number > 0) != (number > maximum):
        return None
    distance = max(minimum - number, number - maximum) / (maximum - minimum)
    is_repeated = row_count > 1
    if number == _SMALL_POSITIVE_SENTINEL:
        return Sentinel(number, row_count, is_certain=False) if is_repeated and distance > _CERTAIN_DISTANCE else None
    if distance < (_POSSIBLE_DISTANCE if is_repeated else _CERTAIN_DISTANCE):
        return None
    are_prices = number > 0 and np.mean(other_values[:_MAX_SAMPLED_ROWS] % 10 == 9) > _MAX_PRICE_FRACTION
    if are_prices:
        return None
    certain_distance = _CERTAIN_DISTANCE if is_repeated else _CERTAIN_SINGLE_ROW_DISTANCE
    return Sentinel(number, row_count, is_certain=bool(distance >= certain_distance))


def _assess_small_negative(number: float, row_count: int, other_values: NDArray[np.float64]) -> Sentinel | None:
    """Return `number` as a sentinel, or None if it may be the end of a scale. No `other_values` are negative."""
    minimum = other_values.min()
    if minimum >= _CERTAIN_MINIMUM:
        return Sentinel(number, row_count, is_certain=True)
    distinct_count = len(np.unique(other_values[:_MAX_SAMPLED_ROWS]))
    if row_count < 2 or (number == -1 and distinct_count < _MIN_DISTINCT_VALUES):
        return None
    # A scale that runs through zero has about as many rows there as at -1.
    if number == -1 and row_count < _MIN_ROWS_PER_ZERO * np.count_nonzero(other_values < 1):
        return None
    return Sentinel(number, row_count, is_certain=False)
