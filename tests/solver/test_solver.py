import numpy as np
import pytest

from benchmarks.support import bitbully_solver as referee
from c4league.errors import BadPosition, GameOver
from c4league.game import bitboard
from c4league.game.bitboard import legal_mask
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, Rules
from c4league.league.checkpoint import read_weights
from c4league.nets.compiled import ILLEGAL_LOGIT, CompiledNetwork
from c4league.solver import MAX_SCORE, MAX_TABLE_BYTES, Solver, guide, preferences
from c4league.solver.table import ERAS
from tests.support import DRAWN_GAME, bundled_league, live_positions, random_weights

HARD_DRAW = bitboard.replay(b"13333111")


def board(moves):
    return bitboard.replay(moves.encode())


@pytest.fixture
def solver():
    return Solver(book=False, table_bytes=1 << 22)


@pytest.fixture(scope="module")
def labelled():
    """Positions with each column's score, by BitBully."""
    bitbully = referee.Solver()
    positions = live_positions(8, 1, range(12, 14)) + live_positions(300, 2, range(18, 42))
    return [(position, bitbully.scores(position)) for position in positions]


def test_each_columns_outcome_and_score_are_bitbullys(solver, labelled):
    for position, scores in labelled:
        outcomes = [None if score is None else np.sign(score) for score in scores]
        assert solver.column_outcomes(position.mover, position.occupied) == outcomes
        assert solver.column_scores(position.mover, position.occupied) == scores


def test_a_positions_outcome_score_and_bounds_are_bitbullys(solver, labelled):
    for position, scores in labelled:
        score, asked = referee.best_of(scores), (position.mover, position.occupied)
        solver.clear()
        assert solver.at_least(*asked, score)
        assert not solver.at_least(*asked, score + 1)
        assert solver.outcome(*asked) == np.sign(score)
        assert solver.score(*asked) == score
        assert solver.clamped(*asked, 2, 5) == np.clip(score, 2, 5)


@pytest.mark.parametrize("table_bytes", [32, 3000, MAX_TABLE_BYTES])
def test_a_batch_is_right_with_a_table_of_any_size(labelled, table_bytes):
    chosen = [each for each in labelled if table_bytes == MAX_TABLE_BYTES or each[0].ply > 20]
    boards = as_boards([position for position, _ in chosen])
    scores = [referee.best_of(scores) for _, scores in chosen]
    solver = Solver(table_bytes=table_bytes)
    assert solver.outcomes(boards).tolist() == np.sign(scores).tolist()
    assert solver.scores(boards).tolist() == scores
    assert solver.scores(boards[:0]).tolist() == []


@pytest.mark.parametrize(
    ("moves", "score"),
    [
        ("121212", 18),  # The fourth disc wins at once.
        ("44553", -18),  # Both ends of the row are open.
        (DRAWN_GAME[:-1], 0),
        (DRAWN_GAME[:-2], 0),
    ],
)
def test_a_position_that_needs_no_search_takes_no_nodes(solver, moves, score):
    assert solver.within(0, *board(moves), -MAX_SCORE, MAX_SCORE) == score


def test_the_last_cell_draws_and_full_columns_have_no_score(solver):
    assert solver.column_scores(*board(DRAWN_GAME[:-1])) == [None, None, None, 0, None, None, None]


def test_a_budget_is_kept_and_the_same_question_goes_on_where_it_stopped(solver):
    assert solver.outcome(*HARD_DRAW) == 0
    whole = solver.nodes
    solver.clear()
    assert solver.within(whole - 1, *HARD_DRAW, -1, 1) is None
    assert solver.nodes == 2 * whole - 1
    assert solver.within(1, *HARD_DRAW, -1, 1) == 0


def test_a_check_that_raises_ends_a_search_and_spoils_nothing(solver):
    def give_up():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        solver.outcome(0, 0, give_up)
    with pytest.raises(TimeoutError):
        solver.outcomes(np.array([board("4")]), give_up)
    assert solver.nodes < 100_000
    assert solver.outcome(*HARD_DRAW) == 0


def test_the_table_lasts_between_calls_until_it_is_cleared(solver):
    def nodes():
        before = solver.nodes
        solver.outcome(*HARD_DRAW)
        return solver.nodes - before

    first = nodes()
    assert nodes() < first / 100
    for _ in range(ERAS - 1):  # The era comes round to the one that filled the table.
        solver.clear()
    assert nodes() == first


@pytest.mark.parametrize("scale", [1, 1e30, np.nan])
def test_a_wrong_network_costs_time_and_never_truth(solver, labelled, monkeypatch, scale):
    rows, scales = guide.quantised(random_weights(0, guide.WIDTH))
    monkeypatch.setattr(guide, "shipped", lambda: (rows, scales * np.float32(scale)))
    for position, scores in labelled[:8]:
        assert solver.outcome(position.mover, position.occupied) == np.sign(referee.best_of(scores))


def test_the_network_is_the_members_own_to_within_its_rounding():
    boards = as_boards(positions := live_positions(200))
    member = CompiledNetwork(USUAL, read_weights(bundled_league().member("starter-v98")))
    outputs = np.array([preferences(each) for each in positions])
    logits = np.where(legal_mask(USUAL, boards), outputs[:, :7], ILLEGAL_LOGIT)
    values, (exact_logits, exact_values) = np.tanh(outputs[:, 7]), member(boards)
    assert np.abs(logits - exact_logits).mean() < 0.05
    assert np.abs(values - exact_values).mean() < 0.01


@pytest.mark.parametrize(
    ("position", "error"),
    [
        (board("1212121"), GameOver),
        (board(DRAWN_GAME), GameOver),
        ((0, 2), BadPosition),  # A disc in the air.
        ((1, 0), BadPosition),
        ((-1, -1), BadPosition),  # What `replay` gives for an illegal game.
        ((0, 127), BadPosition),
    ],
)
def test_a_finished_or_impossible_position_is_refused(solver, position, error):
    for ask in (solver.score, solver.column_outcomes):
        with pytest.raises(error):
            ask(*position)
    with pytest.raises(error):
        solver.outcomes(np.array([board("121212"), position]))
    assert solver.score(*board("121212")) == 18


def test_with_no_network_the_centre_comes_first():
    assert np.argsort(-preferences(Position(Rules(6, 4))), kind="stable").tolist() == [
        2,
        3,
        1,
        4,
        0,
        5,
    ]


@pytest.mark.parametrize(
    ("rules", "moves", "action", "score"),
    [
        ("5x5", "121212", 0, 10),  # The first player has 13 discs, and the second 12.
        ("5x5", "121212", 4, -9),
        ("9x9x6", "9898989898", 8, 36),
        ("9x9x6", "9898989898", 0, -35),
    ],
)
def test_a_score_is_one_more_than_the_discs_that_the_winner_has_left(rules, moves, action, score):
    position = bitboard.replay(moves.encode(), rules)
    assert Solver(rules=rules).column(*position, action, -MAX_SCORE, MAX_SCORE) == score


def test_a_position_of_another_board_is_refused():
    with pytest.raises(BadPosition, match="at 4x4"):
        Solver(rules="4x4").outcome(*board("7"))
    with pytest.raises(BadPosition, match="at 7x6"):
        Solver().outcome(*bitboard.replay(b"9", "9x9"))


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="a table takes from"):
        Solver(table_bytes=MAX_TABLE_BYTES + 1)
