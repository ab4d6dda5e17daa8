"""This process's solvers. Each thread borrows one, so their tables are few and stay warm."""

import contextlib
import threading
from collections.abc import Iterator

from c4league.game.rules import Rules
from c4league.solver import MAX_TABLE_BYTES, Solver

KEPT_BYTES = 256 << 20  # Of all the tables that outlast a loan.
# For a thread that finds those all lent. malloc returns a block this large to the system at once.
SPARE_TABLE_BYTES = 32 << 20

_lock = threading.Lock()
_idle: list[tuple[tuple[Rules, bool], Solver]] = []  # The longest unused is first.
_lent = 0
_table_bytes = MAX_TABLE_BYTES
_kept = KEPT_BYTES // _table_bytes


def limit_tables(size: int) -> None:
    """For a process that has several threads to solve on: smaller tables, and more of them."""
    global _table_bytes, _kept
    _table_bytes, _kept = size, KEPT_BYTES // size


@contextlib.contextmanager
def more_tables(count: int) -> Iterator[None]:
    """Inside, this many more are kept, for threads that solve one position after another."""
    _change_kept(count)
    try:
        yield
    finally:
        _change_kept(-count)


@contextlib.contextmanager
def borrowed_solver(rules: Rules, book: bool = True) -> Iterator[Solver]:
    global _lent
    kind = rules, book
    with _lock:
        is_kept = _lent < _kept
        _lent += is_kept
        entry = next((each for each in reversed(_idle) if each[0] == kind), None)
        if entry:
            _idle.remove(entry)
        dropped = _drop_surplus()
    try:
        size = _table_bytes if is_kept else min(_table_bytes, SPARE_TABLE_BYTES)
        entry = entry or (kind, _new_solver(rules, book, size, dropped))
        yield entry[1]
    finally:
        with _lock:
            _lent -= is_kept
            if entry and is_kept:
                _idle.append(entry)
            _drop_surplus()


def _new_solver(rules: Rules, book: bool, table_bytes: int, dropped: Solver | None) -> Solver:
    solver = Solver(book, table_bytes, rules)
    if dropped:
        solver.take_table(dropped)
    solver.clamped(0, 0, 0, 0)  # Loads the kernels now, outside any caller's clock.
    return solver


def _change_kept(change: int) -> None:
    global _kept
    with _lock:
        _kept += change
        _drop_surplus()


def _drop_surplus() -> Solver | None:
    """Returns one of those dropped."""
    dropped = None
    while _idle and len(_idle) + _lent > _kept:
        _, dropped = _idle.pop(0)
    return dropped
