"""Vectors as numba values, which LLVM maps onto whatever registers the processor has.

`solver.lanes` makes one of integers from this, and `nets.kernels` one of floats. Offsets count
items from the start of a contiguous array, and nothing checks them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_cast, models, register_jitable, register_model
from numpy.typing import NDArray

INDEX = ir.IntType(32)


class Vector(types.Type):
    """A number of its kind stands for a vector that is full of it."""

    def __init__(self, item: Any, width: int) -> None:
        self.item, self.width = item, width
        super().__init__(name=f"c4league_{width}_of_{item}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, type(self.item)) else None


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        item = manager.lookup(vector.item).get_value_type()
        super().__init__(manager, vector, ir.VectorType(item, vector.width))


@lower_cast(types.Number, Vector)
def _repeat(context: Any, builder: Any, kind: Any, vector: Vector, number: Any) -> Any:
    number = context.cast(builder, number, kind, vector.item)
    first = builder.insert_element(context.get_value_type(vector)(ir.Undefined), number, INDEX(0))
    return shuffle(builder, first, first, [0] * vector.width)


# For a kernel's parts. They are compiled into the kernel that calls them, and cached with it.
inlined: Any = register_jitable(forceinline=True, _nrt=False)


def aligned_zeros(size: int, dtype: type = np.int64) -> NDArray[Any]:
    """Starts on a cache line, so that no vector and no bucket straddles two."""
    item = np.dtype(dtype).itemsize
    memory: NDArray[Any] = np.zeros(size + 64 // item, dtype)
    start = -memory.ctypes.data % 64 // item
    return memory[start : start + size]


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(picks))(list(picks)))


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Makes an intrinsic of a function that emits LLVM. An array arrives as its address."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = []
            given = zip(signature.args[0], cgutils.unpack_tuple(builder, packed[0]), strict=True)
            for (kind, value), wanted in zip(given, parameters, strict=True):
                if wanted is types.Array:
                    values.append(context.make_array(kind)(context, builder, value).data)
                else:
                    values.append(context.cast(builder, value, kind, wanted))
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.none else value

        def typed(_context: Any, *arguments: Any) -> Any:
            return result(types.StarArgTuple.from_types(arguments)), generate

        typed.__name__, typed.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typed)

    return decorate


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def pointer(builder: Any, array: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array, [offset]), kind.as_pointer())


def basics(vector: Vector) -> tuple[Any, Any, Any]:
    """`load(array, offset)`, `store(array, offset, vector)` and `spread(number)`."""
    align = vector.item.bitwidth // 8

    @operation(vector, types.Array, types.intp)
    def load(builder: Any, array: Any, offset: Any) -> Any:
        kind = ir.VectorType(array.type.pointee, vector.width)
        return builder.load(pointer(builder, array, offset, kind), align=align)

    @operation(types.none, types.Array, types.intp, vector)
    def store(builder: Any, array: Any, offset: Any, items: Any) -> None:
        builder.store(items, pointer(builder, array, offset, items.type), align=align)

    return load, store, operation(vector, vector)(lambda _builder, items: items)
