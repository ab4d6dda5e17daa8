"""Seeded openings for matches: all different, and none decided by a short tactic."""

import random
from collections.abc import Iterator

from c4league.agents.negamax import action_scores
from c4league.game.bitboard import COLUMNS, ROWS, mirrored, replay
from c4league.game.position import Position, as_boards

SHORTEST, LONGEST = 4, 8  # Eight moves give enough different openings for the longest match.
TACTIC_DEPTH = 6


def openings(seed: int) -> Iterator[Position]:
    """A longer match with the same seed begins with the same openings."""
    generator = random.Random(f"openings {seed}")
    seen = set()
    while True:
        moves = ""
        # Only `random()` is promised to give the same numbers in every Python.
        for _ in range(SHORTEST + int(generator.random() * (LONGEST - SHORTEST + 1))):
            column = str(1 + int(generator.random() * COLUMNS))
            moves += column * (moves.count(column) < ROWS)
        mover, occupied = replay(moves.encode())
        if occupied < 0 or (position := Position(mover, occupied, moves)).status != "playing":
            continue
        # A mirror image would be played the same way, and counted as new evidence.
        if (key := min(mover + occupied, mirrored(mover) + mirrored(occupied))) not in seen:
            seen.add(key)
            if action_scores(as_boards([position]), TACTIC_DEPTH).max() == 0:
                yield position
