"""Sorting packed entries in place."""

import numpy as np

from dtviewer.data.encoding.column import Ints
from dtviewer.model.kernels.arrays import Keys
from dtviewer.model.kernels.jit import register_inline_kernel, register_overload

_MAX_DIGIT_BITS = 11
RADIX_BUCKET_COUNT = 1 << _MAX_DIGIT_BITS
_INDEX_BITS = 7
MAX_SMALL_SORT_SIZE = 1 << _INDEX_BITS
_MAX_KEY = (1 << 31) - 1


def sort_entries(entries: Ints, shift: int, temp_entries: Ints, radix_counts: Ints, keys: Keys) -> None:
    """Sort `entries` in place by their bits from `shift` up. Lower bits must already ascend, or not matter.

    `temp_entries`, `radix_counts` and `keys` are scratch space for the compiled version.
    """
    entries[:] = entries[np.argsort(entries >> shift, kind="stable")]


@register_overload(sort_entries)
def _sort_entries(entries: Ints, shift: int, temp_entries: Ints, radix_counts: Ints, keys: Keys) -> None:
    """The compiled `sort_entries`: a comparison counting sort for short arrays, and otherwise an LSD radix sort."""
    count = len(entries)
    low = entries[0]
    high = entries[0]
    for i in range(count):
        low = min(low, entries[i])
        high = max(high, entries[i])
    low = (low >> shift) << shift
    if count <= MAX_SMALL_SORT_SIZE and ((high - low) >> shift) < (_MAX_KEY >> _INDEX_BITS):
        for i in range(count):
            entry = entries[i]
            keys[i] = (((entry - low) >> shift) << _INDEX_BITS) | i
            temp_entries[i] = entry
        # A constant width lets the compiler keep the keys in vector registers.
        if count <= 8:
            _sort_by_counting(entries, temp_entries, keys, 8)
        elif count <= 32:
            _sort_by_counting(entries, temp_entries, keys, 32)
        elif count <= 64:
            _sort_by_counting(entries, temp_entries, keys, 64)
        else:
            _sort_by_counting(entries, temp_entries, keys, MAX_SMALL_SORT_SIZE)
        return

    key_bits = compute_bit_length((high - low) >> shift)
    max_digit_bits = min(_MAX_DIGIT_BITS, compute_bit_length(count) + 1)
    pass_count = (key_bits + max_digit_bits - 1) // max_digit_bits
    if pass_count == 0:
        return
    digit_bits = (key_bits + pass_count - 1) // pass_count
    mask = ((1 << digit_bits) - 1) & (RADIX_BUCKET_COUNT - 1)

    source = entries
    target = temp_entries[:count]
    for _ in range(pass_count):
        for digit in range(mask + 1):
            radix_counts[digit] = 0
        for i in range(count):
            radix_counts[((source[i] - low) >> shift) & mask] += 1
        total = 0
        for digit in range(mask + 1):
            digit_count = radix_counts[digit]
            radix_counts[digit] = total
            total += digit_count
        for i in range(count):
            entry = source[i]
            digit = ((entry - low) >> shift) & mask
            position = radix_counts[digit] & 0xFFFFFFFF  # the mask tells the compiler that it is not negative
            radix_counts[digit] = position + 1
            target[position] = entry
        source, target = target, source
        shift += digit_bits
    if pass_count % 2:
        for i in range(count):
            entries[i] = source[i]


@register_inline_kernel
def _sort_by_counting(entries: Ints, unsorted: Ints, keys: Keys, width: int) -> None:
    """Write `unsorted` to `entries` in key order. Counting the smaller keys has no branch to mispredict.

    `keys` holds the distinct keys, padded here to `width`, and from MAX_SMALL_SORT_SIZE on, their counts.
    """
    for i in range(len(entries), width):
        keys[i] = _MAX_KEY
    for i in range(width):
        keys[MAX_SMALL_SORT_SIZE + i] = 0
    for j in range(0, len(entries), 4):
        key_0 = keys[j & (MAX_SMALL_SORT_SIZE - 1)]
        key_1 = keys[(j + 1) & (MAX_SMALL_SORT_SIZE - 1)]
        key_2 = keys[(j + 2) & (MAX_SMALL_SORT_SIZE - 1)]
        key_3 = keys[(j + 3) & (MAX_SMALL_SORT_SIZE - 1)]
        for i in range(width):
            key = keys[i]
            keys[MAX_SMALL_SORT_SIZE + i] += (key_0 < key) + (key_1 < key) + (key_2 < key) + (key_3 < key)
    for i in range(len(entries)):
        entries[keys[MAX_SMALL_SORT_SIZE + i] & (MAX_SMALL_SORT_SIZE - 1)] = unsorted[i]


@register_inline_kernel
def compute_bit_length(number: int) -> int:
    """Return `number.bit_length()`, which numba lacks, for a non-negative `number`."""
    bits = 0
    while number >> bits:
        bits += 1
    return bits
