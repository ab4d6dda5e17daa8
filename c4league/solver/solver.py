"""The solver as Python sees it."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np

from c4league.errors import BadPosition, GameOver
from c4league.game import bitboard
from c4league.game.bitboard import Boards, Ints
from c4league.game.rules import USUAL, Rules, read_rules
from c4league.runtime.vectors import aligned_zeros
from c4league.solver import book as opening_book
from c4league.solver import guide
from c4league.solver.search import advance
from c4league.solver.state import (
    CURSOR,
    ERA,
    FRAME,
    KILLER,
    LOW,
    MOST_CELLS,
    NODES,
    PAUSED,
    REFUSED,
    STATE_SIZE,
)
from c4league.solver.table import ERAS, bucket_bits

Check: TypeAlias = Callable[[], None] | None

MAX_SCORE = MOST_CELLS // 2  # No score is further from 0, on any board.
MAX_TABLE_BYTES = 128 << 20
_UNLIMITED = 1 << 60


class Solver:
    """Perfect play. Use each one from one thread at a time.

    A position is `mover` and `occupied`, as in `bitboard`, and its game must not be over. Answers
    are for the player about to move. An outcome is 1, 0 or -1. A score is Pascal Pons's: 0 for a
    draw, and otherwise 1 more than the discs that the winner has left, negative for a loss. On the
    usual board, that is 22 less those that it has played.

    `check` is called every few milliseconds of a long search, and may raise to end it. No work is
    lost: the table lasts between calls, and the same question again goes on where it stopped.
    """

    def __init__(
        self, book: bool = True, table_bytes: int = MAX_TABLE_BYTES, rules: Rules | str = USUAL
    ) -> None:
        """The table is allocated on first use. Its size is rounded down to a power of two.

        Only the usual board has a book.
        """
        self.rules = read_rules(rules)
        least = 8 << bucket_bits(self.rules)
        if not least <= table_bytes <= MAX_TABLE_BYTES:
            raise ValueError(f"a table takes from {least} to {MAX_TABLE_BYTES} bytes")
        self._words = 1 << (table_bytes // 8).bit_length() - 1
        self._uses_book = book and opening_book.covers(self.rules)
        self._state: Ints = aligned_zeros(STATE_SIZE)
        self._state[ERA] = 1
        self._question = np.zeros(2 + 2 * self.rules.words, np.int64)
        # These are quicker to index than arrays.
        self._registers, self._slots = self._state.data, self._question.data
        self._unfinished: tuple[int, int, int, int] | None = None

    @property
    def nodes(self) -> int:
        """How many it has searched in its life."""
        return self._registers[NODES]

    def clear(self) -> None:
        """Forgets all earlier work, at almost no cost."""
        self._unfinished = None
        self._state.reshape(-1, FRAME)[:, KILLER : KILLER + 2] = 0
        self._registers[ERA] += 1
        if self._registers[ERA] == ERAS:
            self._table[:], self._registers[ERA] = 0, 1

    def take_table(self, other: "Solver") -> None:
        """Before first use: this one gets the other's memory, and the other is not used again."""
        other.clear()
        self._table, self._registers[ERA] = other._table, other._registers[ERA]

    def outcome(self, mover: int, occupied: int, check: Check = None) -> int:
        self._work(mover, occupied, -1, 1, _UNLIMITED, check)
        return self._registers[LOW]

    def score(self, mover: int, occupied: int, check: Check = None) -> int:
        return self.clamped(mover, occupied, -MAX_SCORE, MAX_SCORE, check)

    def at_least(self, mover: int, occupied: int, score: int, check: Check = None) -> bool:
        return self.clamped(mover, occupied, score - 1, score, check) == score

    def clamped(self, mover: int, occupied: int, low: int, high: int, check: Check = None) -> int:
        """The score, or the nearer end of this range. A narrower range is quicker."""
        self._work(mover, occupied, low, high, _UNLIMITED, check)
        return self._registers[LOW]

    def within(
        self, nodes: int, mover: int, occupied: int, low: int, high: int, check: Check = None
    ) -> int | None:
        """`clamped`, or None if this many nodes don't prove it.

        The same calls since `clear` always give the same answers.
        """
        answered = self._work(mover, occupied, low, high, nodes, check)
        return self._registers[LOW] if answered else None

    def column(
        self, mover: int, occupied: int, action: int, low: int, high: int, check: Check = None
    ) -> int | None:
        """`clamped` for the same player after this action; None if its column is full."""
        rules, mover, occupied = self.rules, int(mover), int(occupied)
        self._require_live(mover, occupied)
        if not 0 <= action < rules.columns:
            raise BadPosition(f"actions are 0 to {rules.columns - 1}, not {action}")
        cell = bitboard.playable_cells(rules, occupied) & bitboard.column_bits(rules, int(action))
        if not cell:
            return None
        if bitboard.has_line(rules, mover | cell):
            return min(max((rules.cells + 1 - occupied.bit_count()) // 2, low), high)
        if occupied | cell == rules.full_board:
            return min(max(0, low), high)
        return -self.clamped(mover ^ occupied, occupied | cell, -high, -low, check)

    def column_outcomes(self, mover: int, occupied: int, check: Check = None) -> list[int | None]:
        return self._columns(mover, occupied, 1, check)

    def column_scores(self, mover: int, occupied: int, check: Check = None) -> list[int | None]:
        return self._columns(mover, occupied, MAX_SCORE, check)

    def outcomes(self, boards: Boards, check: Check = None) -> Ints:
        """[B], with no Python between positions."""
        return self._batch(boards, -1, 1, check)

    def scores(self, boards: Boards, check: Check = None) -> Ints:
        """[B], likewise."""
        return self._batch(boards, -MAX_SCORE, MAX_SCORE, check)

    @functools.cached_property
    def _table(self) -> Ints:
        return aligned_zeros(self._words)

    @functools.cached_property
    def _memory(self) -> tuple[Any, ...]:
        book = opening_book.shipped() if self._uses_book else np.zeros(0, np.int64)
        return self.rules, self._state, self._table, book, *guide.network_for(self.rules)

    @functools.cached_property
    def _advance(self) -> Callable[[bool, int], int]:
        """Bound to one compilation: choosing it takes as long as an easy position does."""
        arguments = *self._memory, self._question[None]
        kernel = advance.compile(tuple(map(numba.typeof, (*arguments, False, 0))))
        return functools.partial(kernel, *arguments)

    def _work(
        self, mover: int, occupied: int, low: int, high: int, nodes: int, check: Check
    ) -> bool:
        """Returns whether the question was answered."""
        if low > high:
            raise ValueError(f"the range from {low} to {high} is empty")
        slots, last_node = self._slots, self._registers[NODES] + nodes
        question = low, high, mover, occupied
        if len(slots) == len(question) and not (mover | occupied) >> 63:
            slots[0], slots[1], slots[2], slots[3] = question
        else:
            self._require_live(int(mover), int(occupied))
            board = bitboard.packed(self.rules, [(int(mover), int(occupied))])[0]
            self._question[:] = low, high, *board
        resume, self._unfinished = question == self._unfinished, None
        while (status := self._advance(resume, nodes)) == PAUSED:
            self._unfinished, resume, nodes = question, True, last_node - self.nodes
            if nodes <= 0:
                return False
            if check:
                check()
        self._unfinished = None
        if status == REFUSED:
            self._require_live(int(mover), int(occupied))
        return True

    def _columns(self, mover: int, occupied: int, limit: int, check: Check) -> list[int | None]:
        answers = []
        for action in range(self.rules.columns):
            if check and action:  # Searches that are each too short to check would add up.
                check()
            answers.append(self.column(mover, occupied, action, -limit, limit, check))
        return answers

    def _batch(self, boards: Boards, low: int, high: int, check: Check) -> Ints:
        questions = np.empty((len(boards), len(self._question)), np.int64)
        questions[:, 0], questions[:, 1], questions[:, 2:] = low, high, boards
        self._unfinished, resume = None, False
        while (status := advance(*self._memory, questions, resume, _UNLIMITED)) == PAUSED:
            resume = True
            if check:
                check()
        if status == REFUSED:
            refused = questions[self._registers[CURSOR], 2:]
            self._require_live(*bitboard.unpacked(self.rules, refused)[0])
        return questions[:, 0].copy()

    def _require_live(self, mover: int, occupied: int) -> None:
        """Names the fault of any position that the kernel refuses."""
        rules, full = self.rules, self.rules.full_board
        if mover & ~occupied or occupied & ~full or occupied & (occupied + rules.bottom_row):
            raise BadPosition(f"{mover} and {occupied} are not a position's bitboards at {rules}")
        if bitboard.status_of(rules, mover, occupied) or bitboard.has_line(rules, mover):
            raise GameOver("the game is over, so there is nothing to solve")
