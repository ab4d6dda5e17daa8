"""An integer or a bitboard for each column as one value, so that a node treats them all at once.

Lane i is action i, and any lanes beyond the last column are spare. `lanes_type` has the operators.
A kernel passes the functions here no `builder` or `_context`.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from c4league.game.rules import SIDES
from c4league.runtime.vectors import INDEX, call, operation, pointer, shuffle
from c4league.solver.lanes_type import (
    LanesType,
    Words,
    alike,
    common,
    emitted,
    function,
    nonzero,
    numbers_like,
    word_count,
    words_of,
)

Lanes: TypeAlias = Any
_INT = ir.IntType(64)


def _choice(condition: Any, chosen: Any, otherwise: Any) -> Any:
    both = common(numbers_like(condition), chosen, otherwise)
    return both(condition, both, both)


@function(_choice)
def where(builder: Any, condition: Words, chosen: Words, otherwise: Words) -> Words:
    """`chosen` in the lanes where the condition isn't 0."""
    return [*map(functools.partial(builder.select, nonzero(builder, condition)), chosen, otherwise)]


@function(lambda lanes: types.boolean(lanes))
def any_lane(builder: Any, lanes: Words) -> Any:
    flags = builder.bitcast(nonzero(builder, lanes), ir.IntType(lanes[0].type.count))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


@function(lambda lanes, _action: types.int64(lanes, types.intp))
def lane(builder: Any, numbers: Words, action: Any) -> Any:
    return builder.extract_element(numbers[0], action)


@function(lambda lanes: types.int64(lanes))
def largest(builder: Any, numbers: Words) -> Any:
    return call(builder, f"llvm.vector.reduce.smax.v{numbers[0].type.count}i64", _INT, *numbers)


@function(alike)
def larger(builder: Any, left: Words, right: Words) -> Words:
    return [builder.select(builder.icmp_signed(">", *left, *right), *left, *right)]


@function(lambda lanes: numbers_like(lanes)(lanes))
def bit_counts(builder: Any, lanes: Words) -> Words:
    counts = [call(builder, f"llvm.ctpop.v{v.type.count}i64", v.type, v) for v in lanes]
    return [functools.reduce(builder.add, counts)]


@function(lambda array, _offset, lanes: types.none(array, types.intp, lanes))
def store(builder: Any, array: Any, offset: Any, lanes: Words) -> None:
    """Lane after lane, each as `read_bits` takes it."""
    width = lanes[0].type.count
    picks = [word * width + action for action in range(width) for word in range(len(lanes))]
    items = shuffle(builder, lanes[0], lanes[-1], picks)
    builder.store(items, pointer(builder, array, offset, items.type), align=8)


@function(lambda array, offsets: types.UniTuple(offsets, 4)(array, offsets))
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


def _made(lanes: LanesType, signature: Any, emit: Callable[..., Words]) -> Any:
    """For the functions below, which have only the rules to tell them how many lanes there are."""
    return lanes(*signature), lambda context, builder, _signature, values: emitted(
        emit, context, builder, signature[1:], values[1:]
    )


@intrinsic
def actions(_context: Any, rules: Any) -> Any:
    """0, 1, 2 and so on."""
    lanes = LanesType(rules.lanes)
    return _made(lanes, [rules], lambda _builder: [lanes.vector(list(range(lanes.width)))])


@intrinsic
def spread(_context: Any, rules: Any, number: Any) -> Any:
    lanes = LanesType(rules.lanes, word_count(number))
    return _made(lanes, [rules, lanes], lambda _builder, words: words)


@intrinsic
def load(_context: Any, rules: Any, array: Any, offset: Any) -> Any:
    """Numbers, not bitboards."""
    lanes = LanesType(rules.lanes)

    def emit(builder: Any, address: Any, start: Any) -> Words:
        return [builder.load(pointer(builder, address, start, lanes.vector), align=8)]

    return _made(lanes, [rules, array, types.intp], emit)


@intrinsic
def staggered(_context: Any, rules: Any, bits: Any, step: Any) -> Any:
    """A bitboard, moved up by one more step in each lane."""
    lanes = LanesType(rules.lanes, rules.words)

    def emit(builder: Any, word: Any, by: Any) -> Words:
        result = [lanes.vector(None)] * lanes.words
        for action in range(min(lanes.width, SIDES[-1])):
            parts = zip(result, words_of(builder, word), strict=True)
            result = [builder.insert_element(each, part, INDEX(action)) for each, part in parts]
            word = builder.shl(word, by)
        return result

    return _made(lanes, [rules, bits, bits], emit)


@operation(types.int64, types.int64)
def bit_length(builder: Any, number: Any) -> Any:
    return builder.sub(_INT(64), builder.ctlz(number, ir.IntType(1)(0)))
