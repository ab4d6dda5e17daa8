"""One checked position, and the moves that led to it when they are known."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

from c4league.errors import BadPosition, GameOver
from c4league.game import bitboard
from c4league.game.bitboard import Boards
from c4league.game.rules import Rules

Status = Literal["playing", "first_wins", "second_wins", "draw"]
STATUSES: tuple[Status, ...] = get_args(Status)  # In the order of the kernels' numbers.
COLUMN_LETTERS = "abcdefghi"
_ENDINGS = {
    "first_wins": "the first player has won",
    "second_wins": "the second player has won",
    "draw": "the board is full",
}


@dataclass(frozen=True)
class Position:
    rules: Rules
    mover: int = 0
    occupied: int = 0
    moves: str | None = ""  # Columns, from 1; None when only the board is known.

    @classmethod
    def from_actions(cls, rules: Rules, actions: Iterable[int]) -> Self:
        position = cls(rules)
        for action in actions:
            position = position.play(action)
        return position

    def play(self, action: int) -> Self:
        rules, number = self.rules, self.ply + 1
        if not 0 <= action < rules.columns:
            last = rules.columns - 1
            raise BadPosition(f"move {number} is action {action}, but actions are 0 to {last}")
        if self.status != "playing":
            raise BadPosition(f"move {number} comes after the end: {_ENDINGS[self.status]}")
        height = self.height(action)
        if height == rules.rows:
            raise BadPosition(f"move {number} drops into column {action + 1}, which is full")
        cell = 1 << (rules.stride * int(action) + height)
        moves = None if self.moves is None else f"{self.moves}{action + 1}"
        return type(self)(rules, self.mover ^ self.occupied, self.occupied | cell, moves)

    def after(self, columns: str) -> Self:
        """After more moves, given in digits."""
        position = self
        for column in columns:
            position = position.play(int(column) - 1)
        return position

    def so_far(self) -> list[Self]:
        """Each position of the game, from the empty board to this one. Its moves must be known."""
        assert self.moves is not None
        return list(
            itertools.accumulate(self.moves, type(self).after, initial=type(self)(self.rules))
        )

    def require_playing(self) -> None:
        if self.status != "playing":
            raise GameOver(f"the game is over: {_ENDINGS[self.status]}")

    def height(self, action: int) -> int:
        return (self.occupied & bitboard.column_bits(self.rules, int(action))).bit_count()

    @property
    def ply(self) -> int:
        return self.occupied.bit_count()

    @property
    def to_move(self) -> int:
        """1 for the first player, 2 for the second."""
        return 1 + self.ply % 2

    @property
    def status(self) -> Status:
        return STATUSES[bitboard.status_of(self.rules, self.mover, self.occupied)]

    @property
    def legal_actions(self) -> list[int]:
        if self.status != "playing":
            return []
        return [
            action for action in range(self.rules.columns) if self.height(action) < self.rules.rows
        ]

    @property
    def winning_cells(self) -> list[str]:
        cells = bitboard.cells_in_lines(self.rules, self.mover ^ self.occupied)
        return squares(self.rules, (bit for bit in range(cells.bit_length()) if cells >> bit & 1))

    @property
    def rows(self) -> list[list[int]]:
        """Top row first: 0 is empty, 1 the first player, 2 the second."""

        def owner(bit: int) -> int:
            if not self.occupied >> bit & 1:
                return 0
            return self.to_move if self.mover >> bit & 1 else 3 - self.to_move

        return [
            [owner(self.rules.stride * action + row) for action in range(self.rules.columns)]
            for row in reversed(range(self.rules.rows))
        ]


def squares(rules: Rules, bits: Iterable[int]) -> list[str]:
    """From bits' numbers to names such as "d1", with row 1 at the bottom."""
    return [
        f"{COLUMN_LETTERS[bit // rules.stride]}{bit % rules.stride + 1}" for bit in sorted(bits)
    ]


def as_boards(positions: Sequence[Position]) -> Boards:
    """One or more, all of one set of rules."""
    return bitboard.packed(positions[0].rules, ((p.mover, p.occupied) for p in positions))


def as_positions(rules: Rules, boards: Boards) -> list[Position]:
    """Their moves are unknown."""
    return [Position(rules, *board, None) for board in bitboard.unpacked(rules, boards)]
