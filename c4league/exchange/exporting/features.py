"""Our members' input features as ONNX operators: `nets.features` and the `tactical` layout.

Products with constant matrices stand in for the bit tricks. They only count, so they are exact.
Here cells are numbered as in `nets.features`: column by column, from the bottom.
"""

from typing import NamedTuple

import numpy as np

from c4league.game.bitboard import CELLS, COLUMNS, DIRECTIONS, ROWS, STRIDE
from c4league.nets.features import _LINES
from c4league.nets.graph import OBSERVATION
from c4league.nets.graph_builder import Builder

_ACTION, _ROW = np.divmod(np.arange(CELLS), ROWS)
_PLANES = CELLS * np.arange(2)[:, None]
# [2, 42]: where each side's cells are in the observation, as they are and mirrored.
_STRAIGHT = _PLANES + _ROW * COLUMNS + _ACTION
_MIRRORED = _PLANES + _ROW * COLUMNS + COLUMNS - 1 - _ACTION
_IN_COLUMN = (_ACTION[:, None] == np.arange(COLUMNS)) * 1.0  # [42, 7]
# [42, 69]: 1, 2, 4 and 8 along each line.
_PATTERN = np.array(
    [
        sum(2.0**k * (start + k * DIRECTIONS[way] == STRIDE * _ACTION + _ROW) for k in range(4))
        for way, start in _LINES
    ]
).T
_ON_LINE = np.sign(_PATTERN)


class _Facts(NamedTuple):
    occupied: str  # [B, 1, 42]
    open_lines: str  # [B, 2, 69]: 1 where the other side has no disc on the line.
    discs: str  # [B, 2, 69] on each open line.
    threats: str  # [B, 2, 42]
    rise: str  # [B, 1, 42]: 0 at a column's playable cell, 1 just above it, and so on.


def residual_features(build: Builder) -> tuple[str, str]:
    """-> [B, FEATURES] of 0 and 1; and [B, 1], whether the board was mirrored for them."""
    flipped = _leans_right(build)
    mirrored, straight = (build.take(OBSERVATION, each.ravel()) for each in (_MIRRORED, _STRAIGHT))
    sides = build("Reshape", build("Where", flipped, mirrored, straight), [0, 2, CELLS])
    facts = _facts(build, sides)

    def marked(numbers: str, values: np.ndarray, where: str | None = None) -> str:
        """For each of the numbers, a feature for each of the values. -> [B, N]."""
        if where is not None:  # Elsewhere it becomes -1, which is none of them.
            numbers = build("Sub", build("Mul", build("Add", numbers, 1.0), where), 1.0)
        return build("Flatten", _is(build, build("Unsqueeze", numbers, [-1]), values))

    pairs = build("Min", build("MatMul", _is(build, facts.discs, 2), _ON_LINE.T), 2.0)
    prospects = build("MatMul", [[3.0, 1.0]], pairs)
    groups = (
        marked(build("Mul", build("MatMul", sides, _PATTERN), facts.open_lines), np.arange(1, 16)),
        marked(build.clipped(facts.rise, 0, 2), np.arange(3), facts.threats),
        marked(prospects, np.arange(9), _is(build, facts.rise, 0)),
        marked(prospects, np.arange(9), _is(build, facts.rise, 1)),
        marked(build("MatMul", facts.occupied, np.ones((CELLS, 1))), np.arange(CELLS + 1)),
    )
    return build("Concat", *groups, axis=1), flipped


def tactical_inputs(build: Builder) -> str:
    facts = _facts(build, build("Reshape", build.by_turn(_STRAIGHT.ravel()), [0, 2, CELLS]))
    near = (build("Mul", facts.threats, _is(build, facts.rise, rise)) for rise in (0, 1))
    by_column = (build("Flatten", build("MatMul", each, _IN_COLUMN)) for each in near)
    return build("Concat", build.by_turn(np.arange(2 * CELLS)), *by_column, axis=1)


def _facts(build: Builder, sides: str) -> _Facts:
    occupied = build("MatMul", np.ones((1, 2)), sides)
    counts = build("MatMul", sides, _ON_LINE)
    open_lines = _is(build, build.take(counts, [1, 0]), 0)
    discs = build("Mul", counts, open_lines)
    on_threes = build("Min", build("MatMul", _is(build, discs, 3), _ON_LINE.T), 1.0)
    threats = build("Mul", on_threes, build("Sub", 1.0, occupied))
    rise = build("Sub", _ROW * 1.0, build("MatMul", occupied, _IN_COLUMN @ _IN_COLUMN.T))
    return _Facts(occupied, open_lines, discs, threats, rise)


def _leans_right(build: Builder) -> str:
    """By the discs' balance; in a tie, by the first side's bitboard, and then the second's.

    A bitboard and its mirror image differ in the three right columns if they differ at all, and
    those 18 bits fit in a float.
    """
    keys = np.zeros((3 * CELLS, 3))
    keys[_STRAIGHT, 0] = _ACTION - COLUMNS // 2
    right = np.arange(CELLS - 3 * ROWS, CELLS)
    for side in range(2):
        keys[_STRAIGHT[side, right], 1 + side] = 2.0 ** np.arange(len(right))
        keys[_MIRRORED[side, right], 1 + side] = -(2.0 ** np.arange(len(right)))
    signs = build("Sign", build("MatMul", OBSERVATION, keys))
    return build("Greater", build("MatMul", signs, [[4.0], [2.0], [1.0]]), 0.0)


def _is(build: Builder, numbers: str, value: int | np.ndarray) -> str:
    return build.floats(build("Equal", numbers, np.asarray(value, float)))
