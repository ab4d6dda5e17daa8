"""`perfect`, `solve` and proven analysis, held to BitBully on positions of our own."""

import functools
import json
import threading

import numpy as np
import pytest

import c4league
from benchmarks.support.bitbully_solver import Solver as Referee
from c4league.coach.analysis import analyse
from c4league.errors import BadRequest, GameOver
from c4league.game.notation import read_position
from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules
from c4league.game.schemas import OUTCOMES
from c4league.runtime.stopping import Stopped, stopped_by
from c4league.solver.proofs import MOVES_EXACT_CELLS
from tests.support import DRAWN_GAME, live_positions

POSITIONS = live_positions(120, seed=5, plies=range(10, 40))
REFEREE = Referee()


@functools.cache
def true_scores(position):
    return REFEREE.scores(position)


def best_score(position):
    return max(score for score in true_scores(position) if score is not None)


def outcome(score):
    return None if score is None else OUTCOMES[np.sign(score)]


@pytest.fixture
def perfect(tmp_path):
    return c4league.load_agent("perfect", tmp_path)


def test_each_verdict_and_score_is_true_and_the_line_ends_as_they_say():
    for position in POSITIONS:
        reply = c4league.solve(position.moves, scores=True)
        assert [column.score for column in reply.columns] == true_scores(position)
        assert [column.outcome for column in reply.columns] == [
            *map(outcome, true_scores(position))
        ]
        assert (reply.score, reply.outcome) == (best_score(position), outcome(best_score(position)))
        end = read_position(USUAL, position.moves + reply.line)
        assert (end.status == "draw", end.status != "playing") == (reply.score == 0, True)
        if reply.score:
            assert 22 - (end.ply + 1) // 2 == abs(reply.score)
            assert (len(reply.line) + 1) // 2 == reply.ends_in


@pytest.mark.parametrize("rules", [Rules(5, 5), Rules(6, 5), Rules(5, 4, 3)], ids=str)
def test_on_other_boards_the_line_ends_as_the_verdict_says_and_it_plays_as_well(rules, tmp_path):
    positions = live_positions(30, plies=range(4, rules.cells), rules=rules)
    moves = c4league.load_agent("perfect", tmp_path, rules=rules).answer(positions)
    for position, move in zip(positions, moves, strict=True):
        reply = c4league.solve(position.moves, rules=rules, scores=True)
        assert (reply.rules, len(reply.columns)) == (rules.name, rules.columns)
        assert reply.columns[move.action].score == reply.score
        winner = {"win": position.to_move, "loss": 3 - position.to_move, "draw": 0}[reply.outcome]
        assert position.after(reply.line).status == ("draw", "first_wins", "second_wins")[winner]
        assert reply.ends_in == ((len(reply.line) + 1) // 2 if winner else None)


def test_what_was_not_asked_for_is_none_and_the_line_keeps_the_outcome():
    for position in POSITIONS[:40]:
        reply = c4league.solve(position.moves, columns=False)
        assert (reply.score, reply.columns) == (None, None)
        winner = {"win": position.to_move, "loss": 3 - position.to_move, "draw": 0}[reply.outcome]
        end = read_position(USUAL, position.moves + reply.line)
        assert end.status == ("draw", "first_wins", "second_wins")[winner]


def test_only_the_middle_column_wins_the_empty_board():
    outcomes = [column.outcome for column in c4league.solve().columns]
    assert outcomes == ["loss", "loss", "draw", "win", "draw", "loss", "loss"]


def test_what_is_not_proven_in_time_is_none():
    reply = c4league.solve("1", book=False, seconds=0.001)
    assert {reply.outcome, reply.line, *(column.outcome for column in reply.columns)} == {None}
    reply = c4league.solve("4", scores=True, seconds=0.2)
    assert (reply.outcome, None in [column.score for column in reply.columns]) == ("loss", True)


def test_a_solve_stops_when_nobody_wants_it():
    stop = threading.Event()
    threading.Timer(0.05, stop.set).start()
    with stopped_by(stop), pytest.raises(Stopped):
        c4league.solve(book=False, scores=True)


def test_a_finished_game_and_a_bad_time_are_refused():
    with pytest.raises(GameOver):
        c4league.solve(DRAWN_GAME)
    with pytest.raises(BadRequest, match="above 0"):
        c4league.solve(seconds=0)


def test_it_keeps_the_outcome_and_late_in_a_game_wins_soonest_and_loses_latest(perfect):
    for position, reply in zip(POSITIONS, perfect.answer(POSITIONS), strict=True):
        played, best = true_scores(position)[reply.action], best_score(position)
        assert reply.value == np.sign(played) == np.sign(best)
        ends_soon = 2 * (22 - abs(best)) - position.ply <= 10
        assert played == best or not (ends_soon or 42 - position.ply <= MOVES_EXACT_CELLS)
        for column, score in zip(reply.columns, true_scores(position), strict=True):
            assert column.value is None or column.value == np.sign(score)


def test_it_keeps_the_draw_that_a_long_search_lost(perfect):
    reply = perfect.move("13333111")
    assert (reply.proven, c4league.solve(reply.moves).outcome) == ("draw", "draw")


def test_with_a_temperature_it_draws_every_move_that_keeps_the_outcome(perfect):
    position = read_position(USUAL, "3")  # A draw, which four columns keep.
    drawn = {perfect.move("3", temperature=1, seed=seed).column for seed in range(60)}
    keeping = {c.column for c in c4league.solve(position.moves).columns if c.outcome == "draw"}
    assert drawn == keeping == {3, 4, 5, 6}
    assert {perfect.move("121212", temperature=9, seed=seed).column for seed in range(9)} == {1}


@pytest.mark.parametrize("opponent", ["perfect~1", "best@0~1", "random"])
def test_moving_first_it_always_wins(perfect, tmp_path, opponent):
    other = c4league.load_agent(opponent, tmp_path)
    for seed in range(2):
        position = Position(USUAL)
        while position.status == "playing":
            player = perfect if position.to_move == 1 else other
            position = position.play(player.answer([position], seed=seed)[0].action)
        assert position.status == "first_wins"


def test_its_analysis_names_each_move_that_changed_the_outcome(perfect):
    moves = analyse(perfect, read_position(USUAL, "3141414")).moves
    assert [move.outcome_before for move in moves[:2]] == ["win", "draw"]
    assert (moves[0].outcome_after, moves[0].keeping_columns) == ("draw", [4])
    assert (moves[1].outcome_after, moves[1].keeping_columns) == ("loss", [3, 4, 5, 6])
    for move in moves:
        assert move.mistake == (move.column not in move.keeping_columns)
        assert move.best_column in move.keeping_columns


def test_it_takes_a_temperature_but_no_simulations():
    assert c4league.load_agent(" Perfect~0.5").name == "perfect~0.5"
    with pytest.raises(BadRequest, match="no @"):
        c4league.load_agent("perfect@5")


def test_its_matches_are_stored_and_it_makes_no_mistake_in_their_positions(cli, tmp_path):
    cli("match", "perfect", "random", "--games", 4, "--records", "games.jsonl")
    assert len(list((tmp_path / "checkpoints" / "matches").iterdir())) == 1
    games = [json.loads(line) for line in (tmp_path / "games.jsonl").read_text().splitlines()]
    chosen = {g["moves"][:ply] for g in games for ply in range(g["opening"], len(g["moves"]))}
    boards = {(p.mover, p.occupied) for p in map(Position(USUAL).after, chosen)}
    reply = cli("accuracy", "perfect", "games.jsonl", "--json").json
    assert (reply["positions"], reply["mistakes"]) == (len(boards), 0)
    assert all(4 <= game["opening"] <= 8 for game in games)


def test_a_near_end_is_proven_however_large_the_rest_of_the_game():
    reply = c4league.solve("818281", rules="8x7", scores=True, seconds=0.5)
    assert (reply.outcome, reply.ends_in, reply.line) == ("win", 1, "8")
    assert reply.columns[7].outcome == "win"
    for name in ("perfect", "perfect~1"):
        player = c4league.load_agent(name, rules="8x7")
        won, forked, lost = player.move_many(["818281", "4455", "44553"], seed=0)
        assert (won.column, won.proven) == (8, "win")
        assert forked.column in (3, 6)
        assert (lost.proven, {column.value for column in lost.columns}) == ("loss", {-1})
