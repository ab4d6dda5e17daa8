"""The solver as Python sees it."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from c4league.errors import BadPosition, GameOver
from c4league.game import bitboard
from c4league.game.bitboard import CELLS, COLUMNS, FULL_BOARD, Boards, Ints
from c4league.runtime.vectors import aligned_zeros
from c4league.solver import book as opening_book
from c4league.solver import guide
from c4league.solver.search import advance
from c4league.solver.state import CURSOR, ERA, FRAME, LOW, NODES, PAUSED, REFUSED, STATE_SIZE
from c4league.solver.table import BUCKET, ERAS

Check: TypeAlias = Callable[[], None] | None

MAX_SCORE = CELLS // 2  # No score is further from 0.
MAX_TABLE_BYTES = 128 << 20
_UNLIMITED = 1 << 60


class Solver:
    """Perfect play. Use each one from one thread at a time.

    A position is `mover` and `occupied`, as in `bitboard`, and its game must not be over. Answers
    are for the player about to move. An outcome is 1, 0 or -1. A score is Pascal Pons's: 0 for a
    draw, and otherwise 22 less the winner's discs at the end, negative for a loss.

    `check` is called every few milliseconds of a long search, and may raise to end it. No work is
    lost: the table lasts between calls, and the same question again goes on where it stopped.
    """

    def __init__(self, book: bool = True, table_bytes: int = MAX_TABLE_BYTES) -> None:
        """The table is allocated on first use. Its size is rounded down to a power of two."""
        if not 8 * BUCKET <= table_bytes <= MAX_TABLE_BYTES:
            raise ValueError(f"a table takes from {8 * BUCKET} to {MAX_TABLE_BYTES} bytes")
        self._words = 1 << (table_bytes // 8).bit_length() - 1
        self._uses_book = book
        self._state: Ints = aligned_zeros(STATE_SIZE)
        self._state[ERA] = 1
        self._question = np.zeros(4, np.int64)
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
        self._state[FRAME:] = 0
        self._registers[ERA] += 1
        if self._registers[ERA] == ERAS:
            self._memory[1][:], self._registers[ERA] = 0, 1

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
        _require_live(mover, occupied)
        if not 0 <= action < COLUMNS:
            raise BadPosition(f"actions are 0 to 6, not {action}")
        cell = bitboard.playable_cells(occupied) & bitboard.column_bits(action)
        if not cell:
            return None
        if cell & bitboard.winning_moves(mover, occupied):
            return min(max((CELLS + 1 - int(occupied).bit_count()) // 2, low), high)
        if occupied | cell == FULL_BOARD:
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
    def _memory(self) -> tuple[Any, ...]:
        book = opening_book.shipped() if self._uses_book else np.zeros(0, np.int64)
        return self._state, aligned_zeros(self._words), book, *guide.shipped(), *guide.workspace()

    @functools.cached_property
    def _advance(self) -> Callable[[bool, int], int]:
        return functools.partial(advance, *self._memory, self._question, 1)

    def _work(
        self, mover: int, occupied: int, low: int, high: int, nodes: int, check: Check
    ) -> bool:
        """Returns whether the question was answered."""
        if low > high:
            raise ValueError(f"the range from {low} to {high} is empty")
        slots, last_node = self._slots, self._registers[NODES] + nodes
        slots[0], slots[1], slots[2], slots[3] = question = mover, occupied, low, high
        resume, self._unfinished = question == self._unfinished, None
        while (status := self._advance(resume, nodes)) == PAUSED:
            self._unfinished, resume, nodes = question, True, last_node - self.nodes
            if nodes <= 0:
                return False
            if check:
                check()
        self._unfinished = None
        if status == REFUSED:
            _require_live(mover, occupied)
        return True

    def _columns(self, mover: int, occupied: int, limit: int, check: Check) -> list[int | None]:
        answers = []
        for action in range(COLUMNS):
            if check and action:  # Seven searches, each too short to check, would add up.
                check()
            answers.append(self.column(mover, occupied, action, -limit, limit, check))
        return answers

    def _batch(self, boards: Boards, low: int, high: int, check: Check) -> Ints:
        questions = np.empty((len(boards), 4), np.int64)
        questions[:, :2], questions[:, 2], questions[:, 3] = boards, low, high
        self._unfinished, resume = None, False
        work = *self._memory, questions.ravel(), len(boards)
        while (status := advance(*work, resume, _UNLIMITED)) == PAUSED:
            resume = True
            if check:
                check()
        if status == REFUSED:
            _require_live(*boards[self._registers[CURSOR]])
        return questions[:, 2].copy()


def _require_live(mover: int, occupied: int) -> None:
    """Names the fault of any position that the kernel refuses."""
    if mover & ~occupied or occupied & ~FULL_BOARD or occupied & (occupied + bitboard.BOTTOM_ROW):
        raise BadPosition(f"{mover} and {occupied} are not a position's bitboards")
    if bitboard.status_of(mover, occupied) != bitboard.PLAYING or bitboard.cells_in_fours(mover):
        raise GameOver("the game is over, so there is nothing to solve")
