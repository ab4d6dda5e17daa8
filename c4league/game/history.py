"""Finding an order of moves that gives a board.

The columns must be merged so that the colours alternate, which is NP-hard. Yet taking from the
tallest column almost never needs a step back, so plain Python tries first, and nothing compiles.
"""

from typing import Any

import numpy as np
from numba import njit

from c4league.errors import BadPosition
from c4league.game.bitboard import Ints, column_bits, has_line
from c4league.game.rules import Rules

# Sets of heights to try from each end of the game. The second takes some 30 ms and 10 MB.
PLAIN_STEPS, COMPILED_STEPS = 300, 200_000
_FOUND, _NONE, _UNKNOWN = range(3)
_ABOVE_ANY = 1 << 10


def find_history(rules: Rules, mover: int, occupied: int) -> Ints:
    """The actions of a legal game that reaches the board; fewer than its discs if none does.

    Trusts that no disc floats, that the sides' counts are right and that the mover has no line.
    """
    last = mover ^ occupied
    first = last if occupied.bit_count() & 1 else mover
    if not has_line(rules, last):
        return np.array(_order(rules, first, occupied) or [], np.int64)
    for action in range(rules.columns):
        top = occupied & ~(occupied >> 1) & column_bits(rules, action)
        ends_the_game = top & last and not has_line(rules, last ^ top)
        if ends_the_game and (before := _order(rules, first & ~top, occupied ^ top)):
            return np.array([*before, action], np.int64)
    return np.array([], np.int64)


def _order(rules: Rules, first: int, occupied: int) -> list[int] | None:
    """For a board with no line. What is hard from one end is mostly easy from the other."""
    discs, marked = occupied.bit_count(), first | occupied + rules.bottom_row
    upward = [marked >> rules.stride * n & (1 << rules.stride) - 1 for n in range(rules.columns)]
    for merge, held_in, steps in (
        (_merge.py_func, list, PLAIN_STEPS),
        (_merge, np.array, COMPILED_STEPS),
    ):
        for way in (1, -1):
            stacks = upward if way == 1 else [int("1" + bin(each)[:2:-1], 2) for each in upward]
            taken = held_in([0] * discs)
            result = merge(held_in(stacks), 1 if way == 1 else discs & 1, taken, steps)
            if result != _UNKNOWN:
                return list(taken[::way]) if result == _FOUND else None
    raise BadPosition(
        "it would take too long to tell whether a legal order of moves gives this board; "
        "give the moves instead"
    )


@njit(cache=True, nogil=True)
def _merge(stacks: Any, colour: int, taken: Any, steps: int) -> int:
    """Fills `taken` with columns whose discs alternate, beginning with `colour`.

    A stack has a bit for each disc, 1 for the first player's, the next one lowest; and then a 1.
    """
    tried, depth, heights, limit = {0}, 0, 0, _ABOVE_ANY
    while depth < len(taken):
        # The largest that is still to try here. Of equal stacks, one stands for all.
        action, largest = -1, 1
        for column, stack in enumerate(stacks):
            if largest < stack < limit and stack & 1 == colour:
                action, largest = column, stack
        if action < 0:
            if depth == 0:
                return _NONE
            depth, colour = depth - 1, 1 - colour
            action = taken[depth]
            stacks[action] = limit = stacks[action] << 1 | colour
            heights -= 1 << 4 * action
        elif heights + (1 << 4 * action) in tried:
            limit = largest
        elif len(tried) > steps:
            return _UNKNOWN
        else:
            heights += 1 << 4 * action
            tried.add(heights)
            stacks[action], taken[depth] = largest >> 1, action
            depth, colour, limit = depth + 1, 1 - colour, _ABOVE_ANY
    return _FOUND
