"""Category values that JSON lacks, such as intervals and dates, as a type's name and the arguments that remake them."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

JSON_SCALAR_TYPES = (str, bool, int, float)


def _get_text_arguments(value: object) -> list[str]:
    return [str(value)]


def _parse_timestamp(text: str, zone: str) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(zone) if zone else pd.Timestamp(text)


# By name: the class, its arguments, and what takes them. A subclass comes before its base.
_TYPES: dict[str, tuple[type, Callable[[Any], list[Any]], Callable[..., object]]] = {
    "interval": (pd.Interval, lambda value: [value.left, value.right, value.closed], pd.Interval),
    "period": (pd.Period, lambda value: [str(value.start_time), value.freqstr], pd.Period),
    "timestamp": (pd.Timestamp, lambda value: [str(value), getattr(value.tz, "key", "")], _parse_timestamp),
    "datetime": (datetime, _get_text_arguments, datetime.fromisoformat),
    "date": (date, _get_text_arguments, date.fromisoformat),
    "time": (time, _get_text_arguments, time.fromisoformat),
    "duration": (pd.Timedelta, _get_text_arguments, pd.Timedelta),
    "timedelta": (timedelta, lambda value: [value.days, value.seconds, value.microseconds], timedelta),
    "decimal": (Decimal, _get_text_arguments, Decimal),
    "fraction": (Fraction, lambda value: [value.numerator, value.denominator], Fraction),
    "complex": (complex, lambda value: [value.real, value.imag], complex),
    "uuid": (UUID, _get_text_arguments, UUID),
    "bytes": (bytes, lambda value: [value.hex()], bytes.fromhex),
    "tuple": (tuple, list, lambda *parts: parts),
}


def serialize_value(value: object) -> object:
    """Return `value` in a form that JSON can hold. A value of an unsupported type becomes its text."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if value is None or isinstance(value, JSON_SCALAR_TYPES):
        return value
    for name, (value_type, get_arguments, _) in _TYPES.items():
        if isinstance(value, value_type):
            return [name, *map(serialize_value, get_arguments(value))]
    return str(value)


def deserialize_value(data: object) -> object:
    """Return the value that `serialize_value` converted to `data`."""
    if not isinstance(data, list):
        return data
    _, _, constructor = _TYPES[data[0]]
    return constructor(*map(deserialize_value, data[1:]))


def can_round_trip(value: object) -> bool:
    """Return whether `value` is unchanged by serialization and deserialization."""
    return bool(deserialize_value(serialize_value(value)) == value)
