"""Which dictionary columns of a Parquet file are ordered, a flag that arro3 drops.

The writer stores it in the footer, in an Arrow schema. That is a FlatBuffer, laid out by Arrow's Message.fbs.
"""

import base64
import io
import re
import struct
from pathlib import Path

_TRAILER_BYTES = 8  # the footer's length, and the signature
_OFFSET_BYTES = 4
# A key of the footer, the length of its value, and that value in Base64.
_STORED_SCHEMA = re.compile(rb"ARROW:schema\x18[\x80-\xff]*[\x00-\x7f]([A-Za-z0-9+/]+=*)")
_CONTINUATION_MARKER = b"\xff\xff\xff\xff"
# The indices of members in their FlatBuffer tables.
_MESSAGE_HEADER = 2
_SCHEMA_FIELDS = 1
_FIELD_DICTIONARY = 4
_DICTIONARY_IS_ORDERED = 2


def list_ordered_columns(path: Path) -> list[int]:
    """Return the index of each column of the Parquet file at `path` that is an ordered dictionary."""
    message = _read_schema_message(path)
    if not message:
        return []
    schema = _follow_offset(message, _find_member(message, _follow_offset(message, 0), _MESSAGE_HEADER))
    fields = _follow_offset(message, _find_member(message, schema, _SCHEMA_FIELDS))
    [field_count] = struct.unpack_from("<I", message, fields)
    indices = []
    for index in range(field_count):
        field = _follow_offset(message, fields + _OFFSET_BYTES * (index + 1))
        if dictionary_member := _find_member(message, field, _FIELD_DICTIONARY):
            flag_member = _find_member(message, _follow_offset(message, dictionary_member), _DICTIONARY_IS_ORDERED)
            if flag_member and message[flag_member]:
                indices.append(index)
    return indices


def _read_schema_message(path: Path) -> bytes:
    """Return the FlatBuffer of the Arrow schema in the footer of `path`, or no bytes if there is none."""
    with path.open("rb") as file:
        file.seek(-_TRAILER_BYTES, io.SEEK_END)
        footer_length = int.from_bytes(file.read(_OFFSET_BYTES), "little")
        file.seek(-_TRAILER_BYTES - footer_length, io.SEEK_END)
        match = _STORED_SCHEMA.search(file.read(footer_length))
    if match is None:
        return b""
    return base64.b64decode(match[1]).removeprefix(_CONTINUATION_MARKER)[_OFFSET_BYTES:]


def _follow_offset(message: bytes, position: int) -> int:
    """Return the position that the relative offset at `position` points to."""
    [offset] = struct.unpack_from("<I", message, position)
    return position + int(offset)


def _find_member(message: bytes, table_position: int, member_index: int) -> int:
    """Return the position of a member of the table at `table_position`, or 0 if it is absent."""
    [vtable_offset] = struct.unpack_from("<i", message, table_position)
    vtable_position = table_position - vtable_offset
    [vtable_length] = struct.unpack_from("<H", message, vtable_position)
    entry_offset = 2 * (member_index + 2)  # 16-bit entries follow two 16-bit lengths
    if entry_offset >= vtable_length:
        return 0
    [member_offset] = struct.unpack_from("<H", message, vtable_position + entry_offset)
    return table_position + int(member_offset) if member_offset else 0
