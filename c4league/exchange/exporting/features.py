"""Our members' input features as ONNX operators: `nets.features` and the `tactical` layout.

Products with constant matrices stand in for the bit tricks. They only count, so they are exact.
Here cells are numbered as in `nets.features`: column by column, from the bottom.
"""

from typing import NamedTuple

import numpy as np

from c4league.game.bitboard import directions, line_starts
from c4league.game.observation import size_of
from c4league.game.rules import Rules
from c4league.nets.graph import OBSERVATION
from c4league.nets.graph_builder import Builder


class _Facts(NamedTuple):
    occupied: str  # [B, 1, cells]
    open_lines: str  # [B, 2, lines]: 1 where the other side has no disc on the line.
    discs: str  # [B, 2, lines] on each open line.
    threats: str  # [B, 2, cells]
    rise: str  # [B, 1, cells]: 0 at a column's playable cell, 1 just above it, and so on.


def residual_features(build: Builder) -> tuple[str, str]:
    """-> [B, features] of 0 and 1; and [B, 1], whether the board was mirrored for them."""
    rules, places, flipped = build.rules, _places(build.rules), _leans_right(build)
    mirrored, straight = (build.take(OBSERVATION, x.ravel()) for x in (places[:, ::-1], places))
    sides = build("Reshape", build("Where", flipped, mirrored, straight), [0, 2, rules.cells])
    facts, pattern = _facts(build, sides), _pattern(rules)

    def marked(numbers: str, values: np.ndarray, where: str | None = None) -> str:
        """For each of the numbers, a feature for each of the values. -> [B, N]."""
        if where is not None:  # Elsewhere it becomes -1, which is none of them.
            numbers = build("Sub", build("Mul", build("Add", numbers, 1.0), where), 1.0)
        return build("Flatten", _is(build, build("Unsqueeze", numbers, [-1]), values))

    lack_two = _is(build, facts.discs, rules.in_a_row - 2)
    crossings = build("Min", build("MatMul", lack_two, np.sign(pattern).T), 2.0)
    prospects = build("MatMul", [[3.0, 1.0]], crossings)
    held = build("Mul", build("MatMul", sides, pattern), facts.open_lines)
    ply = build("MatMul", facts.occupied, np.ones((rules.cells, 1)))
    groups = (
        marked(held, np.arange(1, 2**rules.in_a_row)),
        marked(build.clipped(facts.rise, 0, 2), np.arange(3), facts.threats),
        marked(prospects, np.arange(9), _is(build, facts.rise, 0)),
        marked(prospects, np.arange(9), _is(build, facts.rise, 1)),
        marked(ply, np.arange(rules.cells + 1)),
    )
    return build("Concat", *groups, axis=1), flipped


def tactical_inputs(build: Builder) -> str:
    rules, sides = build.rules, build.by_turn(_places(build.rules).ravel())
    facts = _facts(build, build("Reshape", sides, [0, 2, rules.cells]))
    near = (build("Mul", facts.threats, _is(build, facts.rise, rise)) for rise in (0, 1))
    by_column = (build("Flatten", build("MatMul", each, _in_column(rules))) for each in near)
    return build("Concat", build.by_turn(np.arange(2 * rules.cells)), *by_column, axis=1)


def _places(rules: Rules) -> np.ndarray:
    """[2, columns, rows]: where each side's cells are in the observation."""
    return np.arange(2 * rules.cells).reshape(2, rules.rows, rules.columns).transpose(0, 2, 1)


def _in_column(rules: Rules) -> np.ndarray:
    """[cells, columns]."""
    return np.eye(rules.columns).repeat(rules.rows, axis=0)


def _pattern(rules: Rules) -> np.ndarray:
    """[cells, lines]: 1, 2, 4 and so on along each line."""
    bits = np.array([bit for bit in range(64 * rules.words) if rules.full_board >> bit & 1])
    lines = [
        sum(2.0**k * (bits == start + k * step) for k in range(rules.in_a_row))
        for step in directions(rules)
        for start in bits.tolist()
        if line_starts(rules, rules.full_board, step) >> start & 1
    ]
    return np.transpose(lines)


def _facts(build: Builder, sides: str) -> _Facts:
    rules, on_line = build.rules, np.sign(_pattern(build.rules))
    occupied = build("MatMul", np.ones((1, 2)), sides)
    counts = build("MatMul", sides, on_line)
    open_lines = _is(build, build.take(counts, [1, 0]), 0)
    discs = build("Mul", counts, open_lines)
    lack_one = build("MatMul", _is(build, discs, rules.in_a_row - 1), on_line.T)
    threats = build("Mul", build("Min", lack_one, 1.0), build("Sub", 1.0, occupied))
    heights = build("MatMul", occupied, _in_column(rules) @ _in_column(rules).T)
    rise = build("Sub", np.arange(rules.cells) % rules.rows * 1.0, heights)
    return _Facts(occupied, open_lines, discs, threats, rise)


def _leans_right(build: Builder) -> str:
    """By the discs' balance; in a tie, by the first side's bitboard, and then the second's.

    No float holds a bitboard, so each is compared with its mirror image a column at a time, from
    the right edge to the middle. Each comparison outweighs all those after it.
    """
    rules, places = build.rules, _places(build.rules)
    half, bits = rules.columns // 2, 2.0 ** np.arange(rules.rows)
    keys = np.zeros((size_of(rules), 1 + 2 * half))
    keys[places, 0] = (2 * np.arange(rules.columns) + 1 - rules.columns)[:, None]
    for key, (side, left) in enumerate(np.ndindex(2, half), start=1):
        keys[places[side, -1 - left], key], keys[places[side, left], key] = bits, -bits
    signs = build("Sign", build("MatMul", OBSERVATION, keys))
    return build(
        "Greater", build("MatMul", signs, 2.0 ** np.arange(2 * half, -1, -1)[:, None]), 0.0
    )


def _is(build: Builder, numbers: str, value: int | np.ndarray) -> str:
    return build.floats(build("Equal", numbers, np.asarray(value, float)))
