"""Decoding a skops file, which is a zip archive of `schema.json` and arrays, into plain values and views.

Nothing that the file names is imported or called. skops writes a shared object in full wherever it occurs, so the
identifiers in the schema are not followed, and the result has no cycles.
"""

import io
import json
import math
import tokenize
import warnings
import zipfile
import zlib
from typing import Any

import numpy as np

from dtviewer.errors import Error
from dtviewer.model.importers.limits import MAX_FILE_BYTES, MAX_NODES, DamagedModelError, check_limit
from dtviewer.model.importers.scikit_learn.object_view import ObjectView, is_library_module, report_invalid_attributes

_SCHEMA_NAME = "schema.json"
_MAX_SCHEMA_VALUES = 20_000_000  # a parsed value takes up to about a hundred bytes, however short its text
_MAX_NESTING_DEPTH = 100
# `zipfile` cannot bound what one block of bzip2 or LZMA expands to.
_COMPRESSION_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)
_HEADER_READERS = {(1, 0): np.lib.format.read_array_header_1_0, (2, 0): np.lib.format.read_array_header_2_0}


def decode_archive(data: bytes) -> object:
    """Return the object in the skops file `data`, with an `ObjectView` for each instance, class and function."""
    members = _extract_members(data)
    if _SCHEMA_NAME not in members:
        raise Error(f"The archive has no {_SCHEMA_NAME}, so it is not a skops file.")
    schema = members[_SCHEMA_NAME]
    check_limit(sum(map(schema.count, (b",", b"[", b"{"))), _MAX_SCHEMA_VALUES, f"values in {_SCHEMA_NAME}")
    with report_invalid_attributes():
        try:
            root = json.loads(schema)
        except ValueError as error:
            raise DamagedModelError(f"{_SCHEMA_NAME} is not JSON") from error
        return _SchemaDecoder(members).decode_node(root, 0)


def _extract_members(data: bytes) -> dict[str, bytes]:
    """Return the contents of each file in the archive `data`, by name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            check_limit(sum(entry.file_size for entry in entries), MAX_FILE_BYTES, "bytes when it is decompressed")
            members = {}
            for entry in entries:
                if entry.compress_type not in _COMPRESSION_METHODS:
                    raise Error("The archive is not compressed with deflate. Save it with zipfile.ZIP_DEFLATED.")
                with archive.open(entry) as file:
                    members[entry.filename] = file.read(entry.file_size)  # the size bounds a false directory's effect
            return members
    except _ARCHIVE_ERRORS as error:
        raise DamagedModelError("its zip archive cannot be read") from error


def _parse_array(data: bytes) -> Any:
    """Return the array in the .npy file `data`, as a view of it, so that its header allocates nothing."""
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):  # numpy warns of headers that it has to repair
            shape, is_fortran_order, dtype = _HEADER_READERS[np.lib.format.read_magic(file)](file)
    except (KeyError, ValueError, SyntaxError, tokenize.TokenError) as error:
        raise DamagedModelError("an array has no valid header") from error
    if dtype.hasobject:
        raise DamagedModelError("an array holds pickled objects")
    # An empty array's other dimensions are bounded too, as iterating over it takes time.
    has_valid_shape = math.prod(max(length, 1) for length in shape) <= MAX_FILE_BYTES and min(shape, default=0) >= 0
    if not has_valid_shape or not dtype.itemsize or math.prod(shape) * dtype.itemsize != len(data) - file.tell():
        raise DamagedModelError("an array's size does not match its header")
    check_limit(max(shape, default=0), MAX_NODES, "items along one axis of an array")
    array = np.frombuffer(data, dtype, math.prod(shape), file.tell())
    return array.reshape(shape, order="F" if is_fortran_order else "C")


class _SchemaDecoder:
    """Decodes the nodes of a schema, whose arrays and bytes are in `members`."""

    def __init__(self, members: dict[str, bytes]) -> None:
        self._members = members

    def decode_node(self, node: dict[str, Any], depth: int) -> Any:
        """Return the value of `node`, which is inside `depth` others."""
        if depth > _MAX_NESTING_DEPTH:
            raise DamagedModelError("its objects are nested too deeply")
        content: Any = node.get("content")
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(content)
            case "DictNode":
                return {key: self.decode_node(child, depth + 1) for key, child in content.items()}
            case "ListNode" | "TupleNode" | "SetNode":
                return [self.decode_node(child, depth + 1) for child in content]
            case "SliceNode":
                return slice(content["start"], content["stop"], content["step"])
            case "BytesNode" | "BytearrayNode":
                return self._get_member(node["file"])
            case "DTypeNode":
                return self.decode_node(content, depth + 1).dtype
            case "NdArrayNode":
                return self._decode_array(node, depth)
        return self._decode_object(node, depth)

    def _get_member(self, name: str) -> bytes:
        if name not in self._members:
            raise DamagedModelError("its archive lacks an array")
        return self._members[name]

    def _decode_array(self, node: dict[str, Any], depth: int) -> Any:
        if node["type"] == "numpy":
            array = _parse_array(self._get_member(node["file"]))
            return array if array.ndim else array[()]
        # An array of objects is stored as nested lists.
        shape = self.decode_node(node["shape"], depth + 1)
        items = [self.decode_node(child, depth + 1) for child in node["content"]]
        for _ in shape[1:]:
            if not all(isinstance(row, list) for row in items):
                raise DamagedModelError("an array's size does not match its header")
            items = [item for row in items for item in row]
        return np.fromiter(items, object, len(items)).reshape(shape)

    def _decode_object(self, node: dict[str, Any], depth: int) -> ObjectView:
        module = str(node["__module__"])
        class_name = str(node["__class__"])
        if node["__loader__"] not in ("ObjectNode", "TreeNode") or "content" not in node:
            return ObjectView(module, class_name)
        state = self.decode_node(node["content"], depth + 1)
        library_class = class_name if is_library_module(module) else ""
        return ObjectView(module, class_name, library_class, state if isinstance(state, dict) else {})
