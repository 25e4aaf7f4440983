"""Atomic operations on an element of an int64 array, which numba offers only for GPUs.

Interpreted kernels run on one thread, so the Python versions need no lock.
"""

from typing import Any

from dtviewer.data.encoding.column import Ints
from dtviewer.model.kernels.jit import register_intrinsic

_MEMORY_ORDER = "seq_cst"


def fetch_add(array: Ints, index: int, increment: int) -> int:
    """Add `increment` to `array[index]`, and return the previous value."""
    previous_value = int(array[index])
    array[index] += increment
    return previous_value


def compare_and_swap(array: Ints, index: int, expected_value: int, new_value: int) -> int:
    """Set `array[index]` to `new_value` if it is `expected_value`, and return the previous value."""
    previous_value = int(array[index])
    if previous_value == expected_value:
        array[index] = new_value
    return previous_value


@register_intrinsic(fetch_add)
def _generate_fetch_add(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = _get_element_pointer(context, builder, signature, arguments)
    return builder.atomic_rmw("add", pointer, arguments[2], _MEMORY_ORDER)


@register_intrinsic(compare_and_swap)
def _generate_compare_and_swap(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = _get_element_pointer(context, builder, signature, arguments)
    result = builder.cmpxchg(pointer, arguments[2], arguments[3], _MEMORY_ORDER)
    return builder.extract_value(result, 0)


def _get_element_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first_element = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(first_element, [arguments[1]])
