"""Eight integers as one numba value, so that a node treats all of its columns at once.

Lane i is action i, and the last lane is spare. Python's operators work lane by lane, and an
ordinary integer stands for eight of itself. A comparison gives -1 where it holds and 0 elsewhere,
and `>>` shifts zeros in. LLVM maps all this onto whatever vector registers the processor has.
Offsets count integers from the start of a contiguous array, and nothing checks them.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_jitable,
    register_model,
    type_callable,
)
from numpy.typing import NDArray

Lanes: TypeAlias = Any
WIDTH = 8
_INT, _INDEX = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_INT, WIDTH)

# For a kernel's parts. They are compiled into the kernel that calls them, and cached with it.
inlined: Any = register_jitable(forceinline=True, _nrt=False)


def aligned_zeros(size: int, dtype: type = np.int64) -> NDArray[Any]:
    """Starts on a cache line, so that no vector and no bucket straddles two."""
    item = np.dtype(dtype).itemsize
    memory: NDArray[Any] = np.zeros(size + 64 // item, dtype)
    start = -memory.ctypes.data % 64 // item
    return memory[start : start + size]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="c4league_integer_lanes")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def shuffle(builder: Any, first: Any, second: Any, picks: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(picks))(list(picks)))


@lower_cast(types.Integer, _LanesType)
def _repeat(context: Any, builder: Any, kind: Any, _lanes: Any, number: Any) -> Any:
    number = context.cast(builder, number, kind, types.int64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INDEX(0))
    return shuffle(builder, first, first, [0] * WIDTH)


def _define(emit: Callable[..., Any], *operators: Any) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _LANES(_LANES, _LANES) if _LANES in (left, right) else None

    for each in operators:
        type_callable(each)(lambda _context: result_type)
        lower_builtin(each, _LANES, _LANES)(lambda _c, builder, _s, args: emit(builder, *args))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.sext(
        builder.icmp_signed(sign, left, right), _VECTOR
    )


_define(ir.IRBuilder.and_, operator.and_, operator.iand)
_define(ir.IRBuilder.or_, operator.or_, operator.ior)
_define(ir.IRBuilder.xor, operator.xor, operator.ixor)
_define(ir.IRBuilder.add, operator.add, operator.iadd)
_define(ir.IRBuilder.sub, operator.sub, operator.isub)
_define(ir.IRBuilder.mul, operator.mul)
_define(ir.IRBuilder.shl, operator.lshift)
_define(ir.IRBuilder.lshr, operator.rshift)
_define(_comparison("=="), operator.eq)
_define(_comparison("!="), operator.ne)
_define(_comparison("<"), operator.lt)
type_callable(operator.invert)(lambda _c: lambda lanes: _LANES if lanes == _LANES else None)
lower_builtin(operator.invert, _LANES)(lambda _c, builder, _s, args: builder.not_(args[0]))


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


def _nonzero(builder: Any, lanes: Any) -> Any:
    return builder.icmp_signed("!=", lanes, _VECTOR(None))


@operation(_LANES)
def actions(_builder: Any) -> Any:
    """0 to 7."""
    return _VECTOR(list(range(WIDTH)))


@operation(_LANES, _LANES)
def spread(_builder: Any, number: Any) -> Any:
    return number


@operation(_LANES, types.Array, types.intp)
def load(builder: Any, array: Any, offset: Any) -> Any:
    return builder.load(pointer(builder, array, offset, _VECTOR), align=8)


@operation(types.none, types.Array, types.intp, _LANES)
def store(builder: Any, array: Any, offset: Any, lanes: Any) -> None:
    builder.store(lanes, pointer(builder, array, offset, _VECTOR), align=8)


@operation(types.int64, _LANES, types.intp)
def lane(builder: Any, lanes: Any, action: Any) -> Any:
    return builder.extract_element(lanes, action)


@operation(_LANES, _LANES, _LANES, _LANES)
def where(builder: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where the condition isn't 0."""
    return builder.select(_nonzero(builder, condition), chosen, otherwise)


@operation(types.boolean, _LANES)
def any_lane(builder: Any, lanes: Any) -> Any:
    flags = builder.bitcast(_nonzero(builder, lanes), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@operation(types.int64, _LANES)
def largest(builder: Any, lanes: Any) -> Any:
    return call(builder, f"llvm.vector.reduce.smax.v{WIDTH}i64", _INT, lanes)


@operation(_LANES, _LANES, _LANES)
def larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(">", left, right), left, right)


@operation(_LANES, _LANES)
def bit_counts(builder: Any, lanes: Any) -> Any:
    return call(builder, f"llvm.ctpop.v{WIDTH}i64", _VECTOR, lanes)


@operation(types.none, types.Array, types.intp)
def prefetch(builder: Any, array: Any, offset: Any) -> None:
    """Starts to bring a cache line in, and doesn't wait for it."""
    address = pointer(builder, array, offset, ir.IntType(8))
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _INDEX(0), _INDEX(3), _INDEX(1))


@operation(types.UniTuple(_LANES, 4), types.Array, _LANES)
def gather_fours(builder: Any, array: Any, offsets: Any) -> Any:
    """Four neighbours from each lane's offset: all the firsts, all the seconds, and so on."""
    four = ir.VectorType(_INT, 4)
    parts = [
        builder.load(
            pointer(builder, array, builder.extract_element(offsets, _INDEX(i)), four), align=8
        )
        for i in range(WIDTH)
    ]
    while len(parts) > 2:
        both = range(2 * parts[0].type.count)
        parts = [shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    columns = [shuffle(builder, parts[0], parts[1], range(k, 4 * WIDTH, 4)) for k in range(4)]
    return cgutils.pack_array(builder, columns)


@operation(types.int64, types.int64)
def bit_length(builder: Any, number: Any) -> Any:
    return builder.sub(_INT(64), builder.ctlz(number, ir.IntType(1)(0)))
