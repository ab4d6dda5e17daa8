"""Perfect play, from the optional `solver` extra (BitBully, which is AGPL)."""

from pathlib import Path

import bitbully

from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.game.rules import USUAL


class Solver:
    def __init__(self) -> None:
        self._solver = bitbully.BitBully()

    def score(self, position: Position) -> int:
        """For the player to move: above 0 wins, 0 draws. The larger, the sooner it ends."""
        return int(self._solver.mtdf(_board(position)))

    def scores(self, position: Position) -> list[int | None]:
        """The same for each column; None for a full one."""
        scores = self._solver.score_all_moves(_board(position))
        return [scores.get(action) for action in range(USUAL.columns)]

    def moves_left(self, position: Position) -> int:
        score = self.score(position)
        if score == 0:
            return USUAL.cells - position.ply
        winner_began = (score > 0) == (position.to_move == 1)
        return 2 * (USUAL.cells // 2 + 1 - abs(score)) - winner_began - position.ply


def _board(position: Position) -> bitbully.Board:
    return bitbully.Board([int(column) - 1 for column in position.moves or ""])


def labelled(file: Path) -> list[tuple[Position, list[int | None]]]:
    """A file as `accuracy` reads it: on each line the moves, and each column's score or `-`."""
    rows = [
        line.split()
        for line in file.read_text("utf-8-sig").splitlines()
        if not line.startswith("#")
    ]
    return [
        (read_position(USUAL, moves), [None if score == "-" else int(score) for score in scores])
        for moves, *scores in filter(None, rows)
    ]


def best_of(scores: list[int | None]) -> int:
    return max(score for score in scores if score is not None)
