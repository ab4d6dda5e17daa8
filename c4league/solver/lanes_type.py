"""`Lanes` as a numba type, with Python's operators.

They work lane by lane, and an integer or a `Word` stands for lanes that are full of it. A
comparison gives -1 where it holds and 0 elsewhere, and `int` gives each lane's lowest 64 bits. A
shift is by less than 64, and brings zeros in.

LLVM would take a vector of 128-bit integers apart, so there is a vector for each word.
"""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from c4league.runtime.vectors import INDEX, call, shuffle
from c4league.runtime.words import Word

Words: TypeAlias = list[Any]  # LLVM's vectors, the lowest word first.
_INT = ir.IntType(64)


class LanesType(types.Type):
    def __init__(self, width: int, words: int = 1) -> None:
        self.width, self.words, self.vector = width, words, ir.VectorType(_INT, width)
        super().__init__(name=f"c4league_{width}_lanes_of_{words}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if common(self, other) == self else None

    def unify(self, _context: Any, other: Any) -> Any:
        return common(self, other)


@register_model(LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.vector, lanes.words))


def word_count(kind: Any) -> int:
    return kind.bits // 64 if isinstance(kind, Word) else getattr(kind, "words", 1)


def common(*kinds: Any) -> Any:
    """The lanes that can hold each of these, if one of them is lanes."""
    widths = [kind.width for kind in kinds if isinstance(kind, LanesType)]
    if widths and all(isinstance(kind, LanesType | Word | types.Integer) for kind in kinds):
        return LanesType(widths[0], max(map(word_count, kinds)))
    return None


def numbers_like(*kinds: Any) -> Any:
    return LanesType(common(*kinds).width)


def words_of(builder: Any, word: Any) -> Words:
    shifts = range(0, word.type.width, 64)
    return [builder.trunc(builder.lshr(word, word.type(shift)), _INT) for shift in shifts]


@lower_cast(types.Integer, LanesType)
@lower_cast(Word, LanesType)
def _repeat(context: Any, builder: Any, kind: Any, lanes: LanesType, number: Any) -> Any:
    word = context.cast(builder, number, kind, Word(64 * lanes.words))
    blank = lanes.vector(None)
    firsts = [builder.insert_element(blank, part, INDEX(0)) for part in words_of(builder, word)]
    return cgutils.pack_array(builder, [shuffle(builder, v, v, [0] * lanes.width) for v in firsts])


@lower_cast(LanesType, LanesType)
def _widen(_context: Any, builder: Any, _kind: Any, lanes: LanesType, narrow: Any) -> Any:
    low = builder.extract_value(narrow, 0)
    return cgutils.pack_array(builder, [low, builder.ashr(low, lanes.vector([63] * lanes.width))])


def emitted(emit: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """`emit` takes and gives lanes as `Words`, and takes an array as its address."""

    def opened(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return cgutils.unpack_tuple(builder, value) if isinstance(kind, LanesType) else value

    result = emit(builder, *map(opened, kinds, values))
    return cgutils.pack_array(builder, result) if isinstance(result, list) else result


def function(signature: Callable[..., Any], *names: Any) -> Callable[[Callable[..., Any]], Any]:
    """Lets kernels call a function that emits LLVM, or use it for these operators."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            return signature(*kinds) if not names or common(*kinds) else None

        def lower(context: Any, builder: Any, chosen: Any, values: Any) -> Any:
            result = emitted(emit, context, builder, chosen.args, values)
            return context.get_dummy_value() if result is None else result

        count = signature.__code__.co_argcount
        typer = (lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
        for name in names or [emit]:
            type_callable(name)(lambda _context: typer[count - 1])
            lower_builtin(name, *[LanesType if names else types.Any] * count)(lower)
        return emit

    return decorate


def alike(left: Any, right: Any) -> Any:
    both = common(left, right)
    return both(both, both)


def _compared(left: Any, right: Any) -> Any:
    return numbers_like(left, right)(*alike(left, right).args)


def _each_word(emit: Callable[..., Any]) -> Callable[..., Words]:
    return lambda builder, *lanes: [emit(builder, *words) for words in zip(*lanes, strict=True)]


function(alike, operator.and_, operator.iand)(_each_word(ir.IRBuilder.and_))
function(alike, operator.or_, operator.ior)(_each_word(ir.IRBuilder.or_))
function(alike, operator.xor, operator.ixor)(_each_word(ir.IRBuilder.xor))
function(alike, operator.mul)(_each_word(ir.IRBuilder.mul))  # Of single words only.
function(lambda lanes: lanes(lanes), operator.invert)(_each_word(ir.IRBuilder.not_))
function(lambda lanes: numbers_like(lanes)(lanes), int)(lambda _builder, lanes: lanes[:1])


@function(alike, operator.add, operator.iadd)
def _add(builder: Any, left: Words, right: Words) -> Words:
    low, *rest = map(builder.add, left, right)
    carry = builder.zext(builder.icmp_unsigned("<", low, left[0]), low.type)
    return [low, *(builder.add(high, carry) for high in rest)]


@function(alike, operator.sub)
def _subtract(builder: Any, left: Words, right: Words) -> Words:
    low, *rest = map(builder.sub, left, right)
    borrow = builder.zext(builder.icmp_unsigned("<", left[0], right[0]), low.type)
    return [low, *(builder.sub(high, borrow) for high in rest)]


def _funnel(builder: Any, side: str, lanes: Words, by: Any) -> Words:
    name = f"llvm.fsh{side}.v{by.type.count}i64"
    return [call(builder, name, by.type, high, lanes[0], by) for high in lanes[1:]]


@function(alike, operator.lshift)
def _shift_up(builder: Any, lanes: Words, by: Words) -> Words:
    return [builder.shl(lanes[0], by[0]), *_funnel(builder, "l", lanes, by[0])]


@function(alike, operator.rshift)
def _shift_down(builder: Any, lanes: Words, by: Words) -> Words:
    return [*_funnel(builder, "r", lanes, by[0]), builder.lshr(lanes[-1], by[0])]


def nonzero(builder: Any, lanes: Words) -> Any:
    return builder.icmp_signed("!=", functools.reduce(builder.or_, lanes), lanes[0].type(None))


@function(_compared, operator.ne)
def _differ(builder: Any, left: Words, right: Words) -> Words:
    return [builder.sext(nonzero(builder, [*map(builder.xor, left, right)]), left[0].type)]


@function(_compared, operator.eq)
def _equal(builder: Any, left: Words, right: Words) -> Words:
    return [builder.not_(_differ(builder, left, right)[0])]


@function(_compared, operator.lt)
def _less(builder: Any, left: Words, right: Words) -> Words:
    less = builder.icmp_signed("<", left[-1], right[-1])
    if len(left) > 1:
        tied = builder.icmp_signed("==", left[1], right[1])
        less = builder.select(tied, builder.icmp_unsigned("<", left[0], right[0]), less)
    return [builder.sext(less, left[0].type)]
