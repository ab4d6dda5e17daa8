"""Many games, played in lockstep."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from c4league.game import bitboard
from c4league.game.bitboard import DRAW, FIRST_WINS, SECOND_WINS, Boards, Flags, Ints
from c4league.game.position import Position, as_boards
from c4league.game.rules import Rules


class Games:
    """`rows` picks some of them. `is_first` [B] says where one player has the first seat."""

    def __init__(self, rules: Rules, boards: Boards) -> None:
        """From live positions."""
        self.rules, self.boards = rules, boards.copy()
        self.over = np.zeros(len(boards), np.bool_)
        self._statuses = np.full(len(boards), bitboard.PLAYING)
        self._columns = np.zeros((len(boards), self.rules.cells), np.uint8)

    @classmethod
    def after(cls, openings: Sequence[Position]) -> Self:
        games = cls(openings[0].rules, as_boards(openings))
        games._columns.view(f"S{games.rules.cells}")[:, 0] = [each.moves for each in openings]
        return games

    def play(self, rows: Ints, actions: Ints) -> None:
        """The actions must be legal."""
        boards = self.boards[rows]
        self._columns[rows, bitboard.plies(self.rules, boards)] = actions + ord("1")
        self.boards[rows] = boards = bitboard.after(self.rules, boards, actions)
        self._statuses[rows] = statuses = bitboard.statuses(self.rules, boards)
        self.over[rows] = statuses != bitboard.PLAYING

    def forfeit(self, rows: Ints) -> None:
        """The player to move loses."""
        second_to_move = bitboard.plies(self.rules, self.boards[rows]) % 2
        self._statuses[rows] = np.where(second_to_move, FIRST_WINS, SECOND_WINS)
        self.over[rows] = True

    def restart(self, rows: Ints) -> None:
        self.boards[rows], self._columns[rows], self.over[rows] = 0, 0, False

    def play_out(self, *players: tuple[Flags, Callable[[Ints], None]]) -> None:
        """Each is an `is_first`, and a function that plays or forfeits the rows that it gets."""
        while not self.over.all():
            for is_first, take_turn in players:
                if len(rows := np.flatnonzero(self.has_turn(is_first) & ~self.over)):
                    take_turn(rows)

    def has_turn(self, is_first: Flags) -> Flags:
        return (bitboard.plies(self.rules, self.boards) % 2 == 0) == is_first

    def half_points(self, is_first: Flags) -> Ints:
        """2, 1 or 0 for a player who won, drew or lost each game that has ended."""
        return np.where(self._statuses == DRAW, 1, 2 * ((self._statuses == FIRST_WINS) == is_first))

    def moves(self, rows: Ints) -> list[str]:
        """In digits, for games that began with an opening or an empty board."""
        return [
            text.decode() for text in self._columns.view(f"S{self.rules.cells}")[rows, 0].tolist()
        ]
