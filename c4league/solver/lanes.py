"""An integer or a bitboard for each column as one numba value, so a node treats them all at once.

Lane i is action i, and any lanes beyond the last column are spare. Python's operators work lane by
lane, and an integer or a `Word` stands for lanes that are full of it. A comparison gives -1 where
it holds and 0 elsewhere, and `int` gives each lane's lowest 64 bits. A shift is by less than 64,
and brings zeros in.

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
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

from c4league.game.rules import SIDES
from c4league.runtime.vectors import INDEX, call, operation, pointer, shuffle
from c4league.runtime.words import Word

Lanes: TypeAlias = Any
Words: TypeAlias = list[Any]  # LLVM's vectors, the lowest word first.
_INT = ir.IntType(64)


class _Lanes(types.Type):
    def __init__(self, width: int, words: int = 1) -> None:
        self.width, self.words, self.vector = width, words, ir.VectorType(_INT, width)
        super().__init__(name=f"c4league_{width}_lanes_of_{words}")

    def can_convert_from(self, _context: Any, other: Any) -> Any:
        return Conversion.safe if _common(self, other) == self else None

    def unify(self, _context: Any, other: Any) -> Any:
        return _common(self, other)


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.ArrayType(lanes.vector, lanes.words))


def _words_in(kind: Any) -> int:
    return kind.bits // 64 if isinstance(kind, Word) else getattr(kind, "words", 1)


def _common(*kinds: Any) -> Any:
    """The lanes that can hold each of these, if one of them is lanes."""
    widths = [kind.width for kind in kinds if isinstance(kind, _Lanes)]
    if widths and all(isinstance(kind, _Lanes | Word | types.Integer) for kind in kinds):
        return _Lanes(widths[0], max(map(_words_in, kinds)))
    return None


def _numbers(*kinds: Any) -> Any:
    return _Lanes(_common(*kinds).width)


def _split(builder: Any, word: Any) -> Words:
    shifts = range(0, word.type.width, 64)
    return [builder.trunc(builder.lshr(word, word.type(shift)), _INT) for shift in shifts]


@lower_cast(types.Integer, _Lanes)
@lower_cast(Word, _Lanes)
def _repeat(context: Any, builder: Any, kind: Any, lanes: _Lanes, number: Any) -> Any:
    word = context.cast(builder, number, kind, Word(64 * lanes.words))
    firsts = [
        builder.insert_element(lanes.vector(None), w, INDEX(0)) for w in _split(builder, word)
    ]
    return cgutils.pack_array(builder, [shuffle(builder, v, v, [0] * lanes.width) for v in firsts])


@lower_cast(_Lanes, _Lanes)
def _widen(_context: Any, builder: Any, _kind: Any, lanes: _Lanes, narrow: Any) -> Any:
    low = builder.extract_value(narrow, 0)
    return cgutils.pack_array(builder, [low, builder.ashr(low, lanes.vector([63] * lanes.width))])


def _emitted(emit: Callable[..., Any], context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """`emit` takes and gives lanes as `Words`, and takes an array as its address."""

    def opened(kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return cgutils.unpack_tuple(builder, value) if isinstance(kind, _Lanes) else value

    result = emit(builder, *map(opened, kinds, values))
    return cgutils.pack_array(builder, result) if isinstance(result, list) else result


def _function(signature: Callable[..., Any], *names: Any) -> Callable[[Callable[..., Any]], Any]:
    """Lets kernels call a function that emits LLVM, or use it for these operators."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def typed(*kinds: Any) -> Any:
            return signature(*kinds) if not names or _common(*kinds) else None

        def lower(context: Any, builder: Any, chosen: Any, values: Any) -> Any:
            result = _emitted(emit, context, builder, chosen.args, values)
            return context.get_dummy_value() if result is None else result

        count = signature.__code__.co_argcount
        typer = (lambda a: typed(a), lambda a, b: typed(a, b), lambda a, b, c: typed(a, b, c))
        for name in names or [emit]:
            type_callable(name)(lambda _context: typer[count - 1])
            lower_builtin(name, *[_Lanes if names else types.Any] * count)(lower)
        return emit

    return decorate


def _alike(left: Any, right: Any) -> Any:
    both = _common(left, right)
    return both(both, both)


def _compared(left: Any, right: Any) -> Any:
    return _numbers(left, right)(*_alike(left, right).args)


def _each_word(emit: Callable[..., Any]) -> Callable[..., Words]:
    return lambda builder, *lanes: [emit(builder, *words) for words in zip(*lanes, strict=True)]


_function(_alike, operator.and_, operator.iand)(_each_word(ir.IRBuilder.and_))
_function(_alike, operator.or_, operator.ior)(_each_word(ir.IRBuilder.or_))
_function(_alike, operator.xor, operator.ixor)(_each_word(ir.IRBuilder.xor))
_function(_alike, operator.mul)(_each_word(ir.IRBuilder.mul))  # Of single words only.
_function(lambda lanes: lanes(lanes), operator.invert)(_each_word(ir.IRBuilder.not_))
_function(lambda lanes: _numbers(lanes)(lanes), int)(lambda _builder, lanes: lanes[:1])


@_function(_alike, operator.add, operator.iadd)
def _add(builder: Any, left: Words, right: Words) -> Words:
    low, *rest = map(builder.add, left, right)
    carry = builder.zext(builder.icmp_unsigned("<", low, left[0]), low.type)
    return [low, *(builder.add(high, carry) for high in rest)]


@_function(_alike, operator.sub)
def _subtract(builder: Any, left: Words, right: Words) -> Words:
    low, *rest = map(builder.sub, left, right)
    borrow = builder.zext(builder.icmp_unsigned("<", left[0], right[0]), low.type)
    return [low, *(builder.sub(high, borrow) for high in rest)]


def _funnel(builder: Any, side: str, lanes: Words, by: Any) -> Words:
    name = f"llvm.fsh{side}.v{by.type.count}i64"
    return [call(builder, name, by.type, high, lanes[0], by) for high in lanes[1:]]


@_function(_alike, operator.lshift)
def _shift_up(builder: Any, lanes: Words, by: Words) -> Words:
    return [builder.shl(lanes[0], by[0]), *_funnel(builder, "l", lanes, by[0])]


@_function(_alike, operator.rshift)
def _shift_down(builder: Any, lanes: Words, by: Words) -> Words:
    return [*_funnel(builder, "r", lanes, by[0]), builder.lshr(lanes[-1], by[0])]


def _nonzero(builder: Any, lanes: Words) -> Any:
    return builder.icmp_signed("!=", functools.reduce(builder.or_, lanes), lanes[0].type(None))


@_function(_compared, operator.ne)
def _differ(builder: Any, left: Words, right: Words) -> Words:
    return [builder.sext(_nonzero(builder, [*map(builder.xor, left, right)]), left[0].type)]


@_function(_compared, operator.eq)
def _equal(builder: Any, left: Words, right: Words) -> Words:
    return [builder.not_(_differ(builder, left, right)[0])]


@_function(_compared, operator.lt)
def _less(builder: Any, left: Words, right: Words) -> Words:
    less = builder.icmp_signed("<", left[-1], right[-1])
    if len(left) > 1:
        tied = builder.icmp_signed("==", left[1], right[1])
        less = builder.select(tied, builder.icmp_unsigned("<", left[0], right[0]), less)
    return [builder.sext(less, left[0].type)]


@_function(
    lambda test, a, b: _common(_numbers(test), a, b)(test, *[_common(_numbers(test), a, b)] * 2)
)
def where(builder: Any, condition: Words, chosen: Words, otherwise: Words) -> Words:
    """`chosen` in the lanes where the condition isn't 0."""
    return [
        *map(functools.partial(builder.select, _nonzero(builder, condition)), chosen, otherwise)
    ]


@_function(lambda lanes: types.boolean(lanes))
def any_lane(builder: Any, lanes: Words) -> Any:
    flags = builder.bitcast(_nonzero(builder, lanes), ir.IntType(lanes[0].type.count))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@_function(lambda lanes, _action: types.int64(lanes, types.intp))
def lane(builder: Any, numbers: Words, action: Any) -> Any:
    return builder.extract_element(numbers[0], action)


@_function(lambda lanes: types.int64(lanes))
def largest(builder: Any, numbers: Words) -> Any:
    return call(builder, f"llvm.vector.reduce.smax.v{numbers[0].type.count}i64", _INT, *numbers)


@_function(_alike)
def larger(builder: Any, left: Words, right: Words) -> Words:
    return [builder.select(builder.icmp_signed(">", *left, *right), *left, *right)]


@_function(lambda lanes: _numbers(lanes)(lanes))
def bit_counts(builder: Any, lanes: Words) -> Words:
    counts = [call(builder, f"llvm.ctpop.v{v.type.count}i64", v.type, v) for v in lanes]
    return [functools.reduce(builder.add, counts)]


@_function(lambda array, _offset, lanes: types.none(array, types.intp, lanes))
def store(builder: Any, array: Any, offset: Any, lanes: Words) -> None:
    """Lane after lane, each as `read_bits` takes it."""
    width = lanes[0].type.count
    picks = [word * width + action for action in range(width) for word in range(len(lanes))]
    items = shuffle(builder, lanes[0], lanes[-1], picks)
    builder.store(items, pointer(builder, array, offset, items.type), align=8)


@_function(lambda array, offsets: types.UniTuple(offsets, 4)(array, offsets))
def gather_fours(builder: Any, array: Any, offsets: Words) -> Any:
    """Four neighbours from each lane's offset: all the firsts, all the seconds, and so on."""
    four, width = ir.VectorType(_INT, 4), offsets[0].type.count
    places = [builder.extract_element(offsets[0], INDEX(i)) for i in range(min(width, SIDES[-1]))]
    parts = [builder.load(pointer(builder, array, place, four), align=8) for place in places]
    parts += [four(None)] * (width - len(parts))
    while len(parts) > 2:
        both = range(2 * parts[0].type.count)
        parts = [shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    columns = [shuffle(builder, parts[0], parts[1], range(k, 4 * width, 4)) for k in range(4)]
    return cgutils.pack_array(builder, [cgutils.pack_array(builder, [each]) for each in columns])


def _made(lanes: _Lanes, signature: Any, emit: Callable[..., Words]) -> Any:
    """For the functions below, which have only the rules to tell them how many lanes there are."""
    return lanes(*signature), lambda context, builder, _signature, values: _emitted(
        emit, context, builder, signature[1:], values[1:]
    )


@intrinsic
def actions(_context: Any, rules: Any) -> Any:
    """0, 1, 2 and so on."""
    lanes = _Lanes(rules.lanes)
    return _made(lanes, [rules], lambda _builder: [lanes.vector(list(range(lanes.width)))])


@intrinsic
def spread(_context: Any, rules: Any, number: Any) -> Any:
    lanes = _Lanes(rules.lanes, _words_in(number))
    return _made(lanes, [rules, lanes], lambda _builder, words: words)


@intrinsic
def load(_context: Any, rules: Any, array: Any, offset: Any) -> Any:
    """Numbers, not bitboards."""
    lanes = _Lanes(rules.lanes)

    def emit(builder: Any, address: Any, start: Any) -> Words:
        return [builder.load(pointer(builder, address, start, lanes.vector), align=8)]

    return _made(lanes, [rules, array, types.intp], emit)


@intrinsic
def staggered(_context: Any, rules: Any, bits: Any, step: Any) -> Any:
    """A bitboard, moved up by one more step in each lane."""
    lanes = _Lanes(rules.lanes, rules.words)

    def emit(builder: Any, word: Any, by: Any) -> Words:
        result = [lanes.vector(None)] * lanes.words
        for action in range(min(lanes.width, SIDES[-1])):
            parts = zip(result, _split(builder, word), strict=True)
            result = [builder.insert_element(each, part, INDEX(action)) for each, part in parts]
            word = builder.shl(word, by)
        return result

    return _made(lanes, [rules, bits, bits], emit)


@operation(types.int64, types.int64)
def bit_length(builder: Any, number: Any) -> Any:
    return builder.sub(_INT(64), builder.ctlz(number, ir.IntType(1)(0)))
