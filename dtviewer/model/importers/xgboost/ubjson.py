"""Decoding Universal Binary JSON, which is XGBoost's default format, within bounds on depth and size."""

import struct
from typing import Any

import numpy as np

from dtviewer.model.importers.limits import MAX_TREES, DamagedModelError, check_limit

MAX_VALUES = 40 * MAX_TREES  # a typed array counts as one
_MAX_DEPTH = 32
_INTEGER_FORMATS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q"}
_NUMBER_FORMATS = {**_INTEGER_FORMATS, b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decode_ubjson(data: bytes) -> Any:
    """Return the value in `data`, with each typed array as a NumPy array. Raise `Error` if it is invalid."""
    return _Decoder(data).read_value(depth=0)


class _Decoder:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._offset = 0
        self._value_count = 0

    def read_value(self, depth: int) -> Any:
        """Return the next value, which is inside `depth` containers."""
        self._value_count += 1
        check_limit(self._value_count, MAX_VALUES, "or more fields")
        if depth > _MAX_DEPTH:
            raise DamagedModelError("its UBJSON is nested too deeply")
        marker = self._read_bytes(1)
        if marker == b"[":
            return self._read_array(depth)
        if marker == b"{":
            return self._read_object(depth)
        if marker == b"S":
            return self._read_string()
        if marker in _NUMBER_FORMATS:
            return self._read_number(_NUMBER_FORMATS[marker])
        if marker in _CONSTANTS:
            return _CONSTANTS[marker]
        raise self._create_syntax_error()

    def _read_array(self, depth: int) -> Any:
        if self._skip_marker(b"$"):
            number_format = _NUMBER_FORMATS.get(self._read_bytes(1))
            if number_format is None or not self._skip_marker(b"#"):
                raise self._create_syntax_error()
            byte_count = self._read_length() * struct.calcsize(number_format)
            return np.frombuffer(self._read_bytes(byte_count), number_format)
        if self._skip_marker(b"#"):
            length = self._read_length()
            check_limit(length, MAX_VALUES, "fields")
            return [self.read_value(depth + 1) for _ in range(length)]
        values = []
        while not self._skip_marker(b"]"):
            values.append(self.read_value(depth + 1))
        return values

    def _read_object(self, depth: int) -> dict[str, Any]:
        fields = {}
        while not self._skip_marker(b"}"):
            key = self._read_string()
            fields[key] = self.read_value(depth + 1)
        return fields

    def _read_string(self) -> str:
        try:
            return self._read_bytes(self._read_length()).decode()
        except UnicodeDecodeError:
            raise self._create_syntax_error() from None

    def _read_length(self) -> int:
        integer_format = _INTEGER_FORMATS.get(self._read_bytes(1))
        length = self._read_number(integer_format) if integer_format else -1
        if length < 0:
            raise self._create_syntax_error()
        return int(length)

    def _read_number(self, number_format: str) -> Any:
        return struct.unpack(number_format, self._read_bytes(struct.calcsize(number_format)))[0]

    def _read_bytes(self, count: int) -> bytes:
        start = self._offset
        self._offset += count
        if self._offset > len(self._data):
            raise DamagedModelError("its UBJSON is truncated")
        return self._data[start : self._offset]

    def _skip_marker(self, marker: bytes) -> bool:
        """Return whether `marker` is next, and move past it if so."""
        is_next = self._data.startswith(marker, self._offset)
        if is_next:
            self._offset += 1
        return is_next

    def _create_syntax_error(self) -> DamagedModelError:
        return DamagedModelError(f"its UBJSON is invalid before byte {self._offset:,}")
