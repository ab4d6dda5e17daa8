"""Eight integers as one numba value, so that a node treats all of its columns at once.

Lane i is action i, and the last lane is spare. Python's operators work lane by lane, and an
ordinary integer stands for eight of itself. A comparison gives -1 where it holds and 0 elsewhere,
and `>>` shifts zeros in.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from c4league.runtime.vectors import INDEX, Vector, basics, call, operation, pointer, shuffle

Lanes: TypeAlias = Any
WIDTH = 8
_LANES = Vector(types.int64, WIDTH)
_INT = ir.IntType(64)
_VECTOR = ir.VectorType(_INT, WIDTH)

load, store, spread = basics(_LANES)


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


def _nonzero(builder: Any, lanes: Any) -> Any:
    return builder.icmp_signed("!=", lanes, _VECTOR(None))


@operation(_LANES)
def actions(_builder: Any) -> Any:
    """0 to 7."""
    return _VECTOR(list(range(WIDTH)))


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


@operation(types.UniTuple(_LANES, 4), types.Array, _LANES)
def gather_fours(builder: Any, array: Any, offsets: Any) -> Any:
    """Four neighbours from each lane's offset: all the firsts, all the seconds, and so on."""
    four = ir.VectorType(_INT, 4)
    parts = [
        builder.load(
            pointer(builder, array, builder.extract_element(offsets, INDEX(i)), four), align=8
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
