"""Where a match's games start. Random openings all differ, and no short tactic decides one."""

import functools
import itertools
import random
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from c4league.agents.negamax import action_scores
from c4league.game.bitboard import mirrored, replay
from c4league.game.position import Position, as_boards
from c4league.game.rules import Rules

SHORTEST, LONGEST = 4, 8  # On the usual board, eight moves give enough for the longest match.
TACTIC_DEPTH = 6
TACTIC_DEPTH_WITH_THREES = 2  # A deeper look would find nearly every opening decided.
MOST_MISSES = 2000  # After so many draws in a row with nothing new, the board has run out.


Openings: TypeAlias = Literal["random", "none"] | tuple[str, ...]  # Or a file's, as their moves.


class Start(NamedTuple):
    position: Position
    repeat: int = 0  # How often the match has started there before.


def starts(rules: Rules, seed: int, kind: Openings) -> Iterator[Start]:
    """For each pair of games. A file's are used again when they run out."""
    if kind == "random":
        return map(Start, openings(rules, seed))
    empty, given = Position(rules), ("",) if kind == "none" else kind
    return (Start(empty.after(moves), repeat) for repeat in itertools.count() for moves in given)


def openings(rules: Rules, seed: int) -> Iterator[Position]:
    """A longer match with the same seed begins with the same openings."""
    generator = random.Random(f"openings {seed}")
    seen, misses = set(), 0
    while (misses := misses + 1) <= MOST_MISSES:
        moves = ""
        # Only `random()` is promised to give the same numbers in every Python.
        for _ in range(SHORTEST + int(generator.random() * (LONGEST - SHORTEST + 1))):
            column = str(1 + int(generator.random() * rules.columns))
            moves += column * (moves.count(column) < rules.rows)
        mover, occupied = replay(moves.encode(), rules)
        if (
            occupied < 0
            or (position := Position(rules, mover, occupied, moves)).status != "playing"
        ):
            continue
        # A mirror image would be played the same way, and counted as new evidence.
        key = min(mover + occupied, mirrored(rules, mover) + mirrored(rules, occupied))
        if key not in seen:
            seen.add(key)
            if _is_undecided(position):
                misses = 0
                yield position


@functools.lru_cache(4096)  # A tournament's matches share their openings.
def _is_undecided(position: Position) -> bool:
    depth = TACTIC_DEPTH if position.rules.in_a_row > 3 else TACTIC_DEPTH_WITH_THREES
    return bool(action_scores(position.rules, as_boards([position]), depth).max() == 0)
