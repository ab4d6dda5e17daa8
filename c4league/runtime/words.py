"""An integer of 64 or 128 bits with no sign, as a numba value.

Code that uses Python's operators and `bit_count` on it also runs on Python's own integers. An
ordinary integer turns into one where they meet, and `int` gives its lowest 64 bits.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    overload_method,
    register_model,
    type_callable,
)

_INT = ir.IntType(64)


class Word(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(name=f"c4league_word_of_{bits}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if isinstance(other, types.Integer) else None

    def unify(self, _context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None


@register_model(Word)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, word: Word) -> None:
        super().__init__(manager, word, ir.IntType(word.bits))


@lower_cast(types.Integer, Word)
def _widen(context: Any, builder: Any, kind: Any, word: Word, number: Any) -> Any:
    return builder.sext(context.cast(builder, number, kind, types.int64), ir.IntType(word.bits))


def _binary(emit: Callable[..., Any], *operators: Any, result: Any = None) -> None:
    def signature(left: Any, right: Any) -> Any:
        word, other = (left, right) if isinstance(left, Word) else (right, left)
        if isinstance(word, Word) and (other == word or isinstance(other, types.Integer)):
            return (result or word)(word, word)
        return None

    for each in operators:
        type_callable(each)(lambda _context: signature)
        lower_builtin(each, Word, Word)(lambda _c, builder, _s, args: emit(builder, *args))


def _unary(emit: Callable[..., Any], function: Any, result: Any = None) -> None:
    type_callable(function)(lambda _c: lambda x: (result or x) if isinstance(x, Word) else None)
    lower_builtin(function, Word)(lambda _c, builder, _s, args: emit(builder, args[0]))


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, left, right=None: builder.icmp_unsigned(
        sign, left, left.type(0) if right is None else right
    )


_binary(ir.IRBuilder.and_, operator.and_, operator.iand)
_binary(ir.IRBuilder.or_, operator.or_, operator.ior)
_binary(ir.IRBuilder.xor, operator.xor, operator.ixor)
_binary(ir.IRBuilder.add, operator.add, operator.iadd)
_binary(ir.IRBuilder.sub, operator.sub, operator.isub)
_binary(ir.IRBuilder.shl, operator.lshift)
_binary(ir.IRBuilder.lshr, operator.rshift)
_binary(_comparison("=="), operator.eq, result=types.boolean)
_binary(_comparison("!="), operator.ne, result=types.boolean)
_binary(_comparison("<"), operator.lt, result=types.boolean)
_unary(ir.IRBuilder.not_, operator.invert)
_unary(ir.IRBuilder.neg, operator.neg)
_unary(_comparison("!="), bool, types.boolean)
_unary(_comparison("=="), operator.not_, types.boolean)
_unary(lambda builder, word: builder.trunc(word, _INT), int, types.int64)


@intrinsic
def _count(_context: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, b, _s, args: b.trunc(b.ctpop(args[0]), _INT)


# If numba itself inlines this, it drops the caller's last writes to arrays from a tuple.
@overload_method(Word, "bit_count", jit_options={"forceinline": True, "_nrt": False})
def _bit_count(word):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
    return lambda word: _count(word)  # numba wants the two signatures alike, annotations too.
