"""Seeded openings for matches: all different, and none decided by a short tactic."""

import random
from collections.abc import Iterator

from c4league.agents.negamax import action_scores
from c4league.game.bitboard import mirrored, replay
from c4league.game.position import Position, as_boards
from c4league.game.rules import Rules

SHORTEST, LONGEST = 4, 8  # On the usual board, eight moves give enough for the longest match.
TACTIC_DEPTH = 6
TACTIC_DEPTH_WITH_THREES = 2  # A deeper look would find nearly every opening decided.
MOST_MISSES = 2000  # After so many draws in a row with nothing new, the board has run out.


def openings(rules: Rules, seed: int) -> Iterator[Position]:
    """A longer match with the same seed begins with the same openings."""
    generator = random.Random(f"openings {seed}")
    depth = TACTIC_DEPTH if rules.in_a_row > 3 else TACTIC_DEPTH_WITH_THREES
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
            if action_scores(rules, as_boards([position]), depth).max() == 0:
                misses = 0
                yield position
