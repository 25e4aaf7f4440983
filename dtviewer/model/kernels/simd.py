"""The one vector instruction that numba does not generate by itself."""

from typing import Any

from dtviewer.data.encoding.column import Floats
from dtviewer.model.kernels.jit import register_intrinsic


def add_pair(array: Floats, index: int, first: float, second: float) -> None:
    """Add `first` and `second` to the contiguous `array` at `index` and the next. `index` must not be negative."""
    array[index] += first
    array[index + 1] += second


@register_intrinsic(add_pair)
def _generate_add_pair(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit one load, addition and store for both numbers, which makes a histogram about twice as fast."""
    ir: Any = __import__("llvmlite.ir").ir
    array, index, *numbers = arguments
    pair_type = ir.VectorType(ir.DoubleType(), 2)
    pair = ir.Constant(pair_type, None)
    for position, number in enumerate(numbers):
        pair = builder.insert_element(pair, number, ir.IntType(32)(position))
    first_element = context.make_array(signature.args[0])(context, builder, array).data
    pointer = builder.bitcast(builder.gep(first_element, [index]), pair_type.as_pointer())
    builder.store(builder.fadd(builder.load(pointer, align=8), pair), pointer, align=8)
    return context.get_dummy_value()
