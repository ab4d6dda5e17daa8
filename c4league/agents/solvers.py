"""This process's solvers. Each thread borrows one, so their tables are few and stay warm."""

import contextlib
import threading
from collections import defaultdict
from collections.abc import Iterator

from c4league.game.bitboard import replay
from c4league.solver import MAX_TABLE_BYTES, Solver

_idle: dict[bool, list[Solver]] = defaultdict(list)
_lock = threading.Lock()
_table_bytes = MAX_TABLE_BYTES


def limit_tables(size: int) -> None:
    """For a process that has several threads to solve on, and a budget for their memory."""
    global _table_bytes
    _table_bytes = size


@contextlib.contextmanager
def borrowed_solver(book: bool = True) -> Iterator[Solver]:
    with _lock:
        solver = _idle[book].pop() if _idle[book] else None
    if solver is None:
        solver = Solver(book, _table_bytes)
        solver.outcome(*replay(b"121212"))  # Loads the kernels now, outside any caller's clock.
    try:
        yield solver
    finally:
        with _lock:
            _idle[book].append(solver)
