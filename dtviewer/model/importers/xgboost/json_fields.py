"""Typed access to the fields of a JSON or UBJSON document, which may hold anything."""

import json
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.model.importers.limits import MAX_NODES, DamagedModelError, check_limit
from dtviewer.model.importers.xgboost.ubjson import MAX_VALUES

_Value = TypeVar("_Value")
_FIELDS_PER_NODE = 10


class JsonObject:
    """An object whose getters raise `Error` if a field is missing or has another type."""

    def __init__(self, fields: object) -> None:
        if not isinstance(fields, dict):
            raise DamagedModelError("a value that must be an object is not one")
        self.fields: dict[str, Any] = fields

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def get_value(self, key: str, value_type: type[_Value], default: _Value | None = None) -> _Value:
        """Return the field `key`. A `default` of None means that it is required."""
        value = self.fields.get(key, default)
        if not isinstance(value, value_type):
            raise _create_field_error(key)
        return value

    def get_object(self, key: str) -> "JsonObject":
        """Return the object `key`."""
        return JsonObject(self.get_value(key, dict))

    def get_strings(self, key: str) -> list[str]:
        """Return the array of strings `key`, which is empty if the field is missing."""
        strings = self.get_value(key, list, [])
        if not set(map(type, strings)) <= {str}:
            raise _create_field_error(key)
        return strings

    def get_count(self, key: str, default: int | None = None) -> int:
        """Return the integer that the string `key` holds. A `default` of None means that it is required."""
        text = self.get_value(key, str, None if default is None else str(default))
        if not (text.isascii() and text.isdigit() and len(text) <= 10):
            raise _create_field_error(key)
        return int(text)

    def get_integers(self, key: str, count: int | None = None) -> Ints:
        """Return the array of integers or booleans `key`. A `count` of None allows any length."""
        return self._get_array(key, "biu", count).astype(np.int64)

    def get_floats(self, key: str, count: int) -> Floats:
        """Return the `count` numbers of `key`, rounded to float32 as XGBoost holds them."""
        return self._get_array(key, "iuf", count).astype(np.float32).astype(np.float64)

    def _get_array(self, key: str, dtype_kinds: str, count: int | None) -> NDArray[Any]:
        values = self.fields.get(key)
        # An array of strings would take the memory of the longest for each.
        if isinstance(values, list) and set(map(type, values)) <= {bool, int, float}:
            values = np.array(values)
        if not isinstance(values, np.ndarray) or (len(values) and values.dtype.kind not in dtype_kinds):
            raise _create_field_error(key)
        if count is not None and len(values) != count:
            raise DamagedModelError(f"the field {key} has {len(values):,} values in place of {count:,}")
        return values


def _create_field_error(key: str) -> DamagedModelError:
    return DamagedModelError(f"the field {key} is missing or invalid")


def decode_json(data: bytes) -> Any:
    """Return the value in `data`. Raise `Error` if it is invalid or has too many values."""
    check_limit(data.count(b"[") + data.count(b"{"), MAX_VALUES, "fields")
    check_limit(data.count(b","), _FIELDS_PER_NODE * MAX_NODES, "values")
    try:
        return json.loads(data)
    except RecursionError:
        raise DamagedModelError("its JSON is nested too deeply") from None
    except ValueError:
        raise DamagedModelError("its JSON is truncated or invalid") from None
