"""Vectorised counting of zero-padded numbers such as 00501, which is faster than inspecting each cell."""

import numpy as np
from numpy.typing import NDArray

from dtviewer.data.cells import Cells

_BLOCK_BYTES = 1 << 17
_DIGIT_COUNT = 10
_MAX_SEPARATOR_BYTE = ord("+")  # white space, quotes and a few signs come before it; a comma may be a decimal mark


def count_zero_padded_in_bytes(data: bytes, separators: str) -> int:
    """Count the tokens that start with a zero and a digit. White space, punctuation and `separators` end tokens."""
    return len(_find_zero_padded_offsets(np.frombuffer(data, np.uint8), separators))


def count_zero_padded_in_cells(cells: Cells, separators: str) -> int:
    """Return what `count_zero_padded_in_bytes` gives for the text that `cells` were parsed from."""
    data = np.frombuffer("\0".join(["", *cells.values]).encode(), np.uint8)
    offsets = _find_zero_padded_offsets(data, separators)
    if not len(offsets):
        return 0
    value_offsets = np.flatnonzero(data == 0)  # of the NUL before each value
    value_indices = np.searchsorted(value_offsets, offsets, side="right") - 1
    return int(cells.value_counts[value_indices].sum())


def _find_zero_padded_offsets(data: NDArray[np.uint8], separators: str) -> NDArray[np.intp]:
    """Return the offset in `data` of the separator before each zero-padded token."""
    offsets = [np.empty(0, np.intp)]
    extra_separators = [byte for byte in separators.encode() if byte > _MAX_SEPARATOR_BYTE]
    for start in range(0, len(data), _BLOCK_BYTES):
        block = data[start : start + _BLOCK_BYTES + 2]
        previous_bytes = block[:-2]
        is_match = previous_bytes <= _MAX_SEPARATOR_BYTE
        for separator in extra_separators:
            is_match |= previous_bytes == separator
        is_match &= block[1:-1] == ord("0")
        is_match &= (block[2:] - ord("0")) < _DIGIT_COUNT  # a byte below "0" wraps around
        offsets.append(np.flatnonzero(is_match) + start)
    return np.concatenate(offsets)
