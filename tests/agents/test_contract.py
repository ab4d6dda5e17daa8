"""What every kind of agent keeps true."""

import functools

import numpy as np
import pytest

import c4league
from benchmarks.support.bitbully_solver import Solver
from c4league.errors import GameOver
from c4league.game.bitboard import legal_mask
from c4league.game.notation import read_position
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.game.schemas import OUTCOMES
from tests.support import DRAWN_GAME, live_positions

POSITIONS = live_positions(60, plies=range(42))
BOARDS = as_boards(POSITIONS)
SEEDS = np.arange(len(BOARDS))
KINDS = ["random", "negamax-1", "negamax-5", "mcts-1", "mcts-60", "best@0", "best@0~1", "best@1"]


REFEREE = Solver()


@functools.cache
def outcome(position):
    return np.sign(REFEREE.score(position))


@pytest.fixture(
    params=[*KINDS, "best@100", "best@30~0.5", "perfect", "perfect~1", "novice", "master"]
)
def player(request, tmp_path):
    return c4league.load_agent(request.param, tmp_path)


def test_probabilities_cover_the_legal_moves_and_sum_to_one(player):
    evaluation = player.agent.evaluate(BOARDS, SEEDS)
    assert (evaluation.probabilities >= 0).all()
    assert not evaluation.probabilities[~legal_mask(USUAL, BOARDS)].any()
    np.testing.assert_allclose(evaluation.probabilities.sum(axis=1), 1, atol=1e-6)
    assert np.array_equal(
        evaluation.probabilities[SEEDS, evaluation.best], evaluation.probabilities.max(axis=1)
    )


def test_values_lie_between_a_loss_and_a_win(player):
    evaluation = player.agent.evaluate(BOARDS, SEEDS)
    if player.name == "random":
        assert np.isnan(evaluation.values).all()
    else:
        assert (np.abs(evaluation.values) <= 1).all()
    assert not (np.abs(evaluation.action_values) > 1).any()
    assert np.isnan(evaluation.action_values[~legal_mask(USUAL, BOARDS)]).all()


def test_a_seeded_reply_is_the_same_alone_and_in_a_batch(player):
    assert player.answer(POSITIONS, seed=7) == [player.answer([p], seed=7)[0] for p in POSITIONS]


def test_a_line_is_legal_and_begins_with_the_move(player):
    for position, reply in zip(POSITIONS, player.answer(POSITIONS, 1, seed=3), strict=True):
        assert reply.line[0] == str(reply.column)
        read_position(USUAL, position.moves + reply.line)
        assert sum(column.visits for column in reply.columns) <= reply.simulations


def test_what_is_called_proven_is_true(player):
    for position, reply in zip(POSITIONS, player.answer(POSITIONS, seed=3), strict=True):
        if reply.proven:
            assert (reply.proven, reply.value) == (OUTCOMES[outcome(position)], outcome(position))


def test_a_board_gets_the_move_that_its_moves_get(player):
    from_moves = player.move("44533", seed=1)
    from_board = player.move(board=read_position(USUAL, "44533").rows, seed=1)
    assert from_board == from_moves.model_copy(update={"moves": None})


@pytest.mark.parametrize("temperature", [1e-300, 1, 1e300])
def test_no_temperature_gives_an_illegal_move(player, temperature):
    replies = player.answer(POSITIONS, temperature, seed=0)
    assert all(r.action in p.legal_actions for r, p in zip(replies, POSITIONS, strict=True))


def test_the_last_cell_is_played_and_then_the_game_is_over(player):
    assert player.move(DRAWN_GAME[:-1]).status == "draw"
    with pytest.raises(GameOver):
        player.move(DRAWN_GAME)
