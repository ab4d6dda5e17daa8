import random

import pytest

from benchmarks.solver.puzzles import is_true
from benchmarks.support.bitbully_solver import Solver as Referee
from c4league.coach.puzzles import DIFFICULTIES, puzzle, shipped
from c4league.errors import BadRequest
from c4league.game.notation import read_position
from c4league.game.rules import USUAL

ALL = [puzzle(seed) for seed in range(sum(map(len, shipped().values())))]


def test_there_are_over_two_thousand_and_none_repeats_or_mirrors_another():
    boards = [read_position(USUAL, reply.moves).rows for reply in ALL]
    shapes = {str(min(rows, [row[::-1] for row in rows])) for rows in boards}
    assert len(shapes) == len(ALL) >= 2000


def test_a_sample_is_proven_again_and_a_wrong_one_would_be_caught():
    referee, sample = Referee(), random.Random(0).sample(ALL, 25)
    assert all(is_true(referee, reply) for reply in sample)
    assert not is_true(referee, sample[0].model_copy(update={"wins_in": sample[0].wins_in + 1}))


def test_each_difficulty_is_deeper_than_the_last():
    lengths = [reply.wins_in for reply in sorted(ALL, key=lambda r: (r.difficulty, r.wins_in))]
    assert lengths == sorted(lengths)
    assert {reply.difficulty for reply in ALL} == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("difficulty", [None, *DIFFICULTIES])
def test_the_seed_in_a_reply_gives_it_again_with_or_without_the_difficulty(difficulty):
    for seed in (None, 0, 7, -3, 10**30):
        reply = puzzle(seed, difficulty)
        assert reply == puzzle(reply.seed) == puzzle(reply.seed, reply.difficulty)
        assert difficulty in (None, reply.difficulty)
    assert len({puzzle(seed, difficulty).moves for seed in range(400)}) == 400


@pytest.mark.parametrize("difficulty", [0, 6])
def test_another_difficulty_is_refused(difficulty):
    with pytest.raises(BadRequest, match="from 1 to 5"):
        puzzle(difficulty=difficulty)
