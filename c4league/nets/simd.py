"""Sixteen floats as one numba value, which LLVM maps onto any processor's vector registers.

numba's own vectoriser can't keep a block of sums in registers, and a matrix product needs that.
Offsets count floats from the start of a contiguous array, and nothing checks them.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="c4league_lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [offset])


def _load(_context: Any, array: Any, _offset: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, *args)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return Lanes()(array, types.intp), emit


def _spread(_context: Any, array: Any, _offset: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        number = builder.load(_address(context, builder, array, *args))
        first_lane = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(
            first_lane, first_lane, ir.VectorType(ir.IntType(32), LANES)(None)
        )

    return Lanes()(array, types.intp), emit


def _store(_context: Any, array: Any, _offset: Any, _lanes: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        address = _address(context, builder, array, *args[:2])
        builder.store(args[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, Lanes()), emit


def _add(_context: Any, _a: Any, _b: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.fadd(*args)

    return Lanes()(Lanes(), Lanes()), emit


def _multiply_add(_context: Any, _a: Any, _b: Any, _c: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        name = f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return Lanes()(Lanes(), Lanes(), Lanes()), emit


load: Any = intrinsic(_load)  # load(array, offset): sixteen neighbours
spread: Any = intrinsic(_spread)  # spread(array, offset): one float, sixteen times
store: Any = intrinsic(_store)  # store(array, offset, lanes)
add: Any = intrinsic(_add)  # add(a, b): a + b
multiply_add: Any = intrinsic(_multiply_add)  # multiply_add(a, b, c): a * b + c
