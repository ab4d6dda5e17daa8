import contextlib
import tracemalloc

from c4league.game.bitboard import replay
from c4league.game.rules import USUAL, Rules
from c4league.solver import Solver
from c4league.solver.lending import KEPT_BYTES, SPARE_TABLE_BYTES, borrowed_solver, more_tables

SLACK = 16 << 20


def solve_at_once(count):
    with contextlib.ExitStack() as loans:
        solvers = [
            loans.enter_context(borrowed_solver(USUAL, book=n % 2 == 0)) for n in range(count)
        ]
        assert len(set(solvers)) == count
        assert {solver.outcome(*replay(b"121212")) for solver in solvers} == {1}


def test_many_solves_at_once_leave_few_tables():
    solve_at_once(1)
    tracemalloc.start()
    try:
        solve_at_once(16)
        kept, peak = tracemalloc.get_traced_memory()
        with more_tables(6):
            solve_at_once(8)
        kept_after_a_file, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert max(kept, kept_after_a_file) < KEPT_BYTES + SLACK
    assert peak < KEPT_BYTES + 14 * SPARE_TABLE_BYTES + SLACK


def test_other_rules_take_over_a_table_and_none_of_its_answers():
    def outcome(rules):
        with borrowed_solver(rules) as solver:
            return solver.outcome(0, 0)

    boards = [Rules(columns, 4) for columns in (4, 5, 6, 7)]  # Their keys are alike.
    alone = [Solver(rules=rules).outcome(0, 0) for rules in boards]
    assert [*map(outcome, boards)] == alone != [0] * 4
    tracemalloc.start()
    try:
        assert [*map(outcome, boards)] == alone
        assert tracemalloc.get_traced_memory()[1] < SLACK
    finally:
        tracemalloc.stop()


def test_a_solver_is_lent_again_with_its_table():
    with borrowed_solver(USUAL) as first:
        pass
    with borrowed_solver(USUAL, book=False) as other, borrowed_solver(USUAL) as second:
        assert first is second is not other
