"""Solve every position after eight plies, and write the solver's book.

    python scripts/make_book.py [--out FILE]

It saves its work every half minute, and goes on from whatever FILE already holds.
"""

import time
from pathlib import Path

import cyclopts
import numpy as np

from c4league.game import bitboard
from c4league.game.rules import USUAL
from c4league.solver import Solver, book

SAVE_SECONDS = 30


def main(*, out: Path = book.PATH) -> None:
    known = (
        {int(entry) >> 2: (int(entry) & 3) - 1 for entry in book.read(out)} if out.exists() else {}
    )
    solver, saved = Solver(book=False), time.monotonic()

    def save() -> None:
        book.write(out, np.array([key * 4 + value + 1 for key, value in known.items()], np.int64))
        print(f"{len(known):,} positions, {time.process_time():,.0f} CPU seconds", flush=True)

    def outcome(mover: int, occupied: int) -> int:
        """Depth first, so that neighbours find each other's work in the table."""
        nonlocal saved
        if bitboard.has_line(USUAL, mover ^ occupied):
            return -1
        image = bitboard.mirrored(USUAL, mover) + bitboard.mirrored(USUAL, occupied)
        key = min(mover + occupied, image)
        if key not in known:
            if occupied.bit_count() == book.PLIES:
                known[key] = solver.outcome(mover, occupied)
            else:
                playable = bitboard.playable_cells(USUAL, occupied)
                cells = [playable & bitboard.column_bits(USUAL, a) for a in range(USUAL.columns)]
                known[key] = max(-outcome(mover ^ occupied, occupied | c) for c in cells if c)
            if time.monotonic() > saved + SAVE_SECONDS:
                save()
                saved = time.monotonic()
        return known[key]

    try:
        outcome(0, 0)
    finally:
        save()


if __name__ == "__main__":
    cyclopts.run(main)
