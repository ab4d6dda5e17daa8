"""One checked position, and the moves that led to it when they are known."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from c4league.errors import BadPosition, GameOver
from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS, ROWS, STRIDE, Boards

Status = Literal["playing", "first_wins", "second_wins", "draw"]
STATUSES: tuple[Status, ...] = get_args(Status)  # In the order of the kernels' numbers.
COLUMN_LETTERS = "abcdefg"
_ENDINGS = {
    "first_wins": "the first player has won",
    "second_wins": "the second player has won",
    "draw": "the board is full",
}


@dataclass(frozen=True)
class Position:
    mover: int = 0
    occupied: int = 0
    moves: str | None = ""  # Columns 1 to 7; None when only the board is known.

    @classmethod
    def from_actions(cls, actions: Iterable[int]) -> Self:
        position = cls()
        for action in actions:
            position = position.play(action)
        return position

    def play(self, action: int) -> Self:
        number = self.ply + 1
        if not 0 <= action < COLUMNS:
            raise BadPosition(f"move {number} is action {action}, but actions are 0 to 6")
        if self.status != "playing":
            raise BadPosition(f"move {number} comes after the end: {_ENDINGS[self.status]}")
        height = self.height(action)
        if height == ROWS:
            raise BadPosition(f"move {number} drops into column {action + 1}, which is full")
        mover, occupied = bitboard.drop(self.mover, self.occupied, 1 << (STRIDE * action + height))
        return type(self)(
            mover, occupied, None if self.moves is None else f"{self.moves}{action + 1}"
        )

    def after(self, columns: str) -> Self:
        """After more moves, given in digits."""
        position = self
        for column in columns:
            position = position.play(int(column) - 1)
        return position

    def so_far(self) -> list[Self]:
        """Each position of the game, from the empty board to this one. Its moves must be known."""
        assert self.moves is not None
        return list(itertools.accumulate(self.moves, type(self).after, initial=type(self)()))

    def require_playing(self) -> None:
        if self.status != "playing":
            raise GameOver(f"the game is over: {_ENDINGS[self.status]}")

    def height(self, action: int) -> int:
        return (self.occupied >> (STRIDE * action) & (1 << ROWS) - 1).bit_count()

    @property
    def ply(self) -> int:
        return self.occupied.bit_count()

    @property
    def to_move(self) -> int:
        """1 for the first player, 2 for the second."""
        return 1 + self.ply % 2

    @property
    def status(self) -> Status:
        return STATUSES[bitboard.status_of(self.mover, self.occupied)]

    @property
    def legal_actions(self) -> list[int]:
        if self.status != "playing":
            return []
        return [action for action in range(COLUMNS) if self.height(action) < ROWS]

    @property
    def winning_cells(self) -> list[str]:
        cells = bitboard.cells_in_fours(self.mover ^ self.occupied)
        return squares(bit for bit in range(cells.bit_length()) if cells >> bit & 1)

    @property
    def rows(self) -> list[list[int]]:
        """Top row first: 0 is empty, 1 the first player, 2 the second."""

        def owner(bit: int) -> int:
            if not self.occupied >> bit & 1:
                return 0
            return self.to_move if self.mover >> bit & 1 else 3 - self.to_move

        return [
            [owner(STRIDE * action + row) for action in range(COLUMNS)]
            for row in reversed(range(ROWS))
        ]


def squares(bits: Iterable[int]) -> list[str]:
    """From bits' numbers to names such as "d1", with row 1 at the bottom."""
    return [f"{COLUMN_LETTERS[bit // STRIDE]}{bit % STRIDE + 1}" for bit in sorted(bits)]


def as_boards(positions: Sequence[Position]) -> Boards:
    return np.array([(p.mover, p.occupied) for p in positions], np.int64).reshape(-1, 2)
