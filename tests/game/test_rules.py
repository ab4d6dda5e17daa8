"""OpenSpiel is the referee."""

import pickle
import random

import numpy as np
import pyspiel
import pytest

from c4league.errors import BadRequest
from c4league.game import bitboard
from c4league.game.games import Games
from c4league.game.notation import read_position
from c4league.game.observation import legal_moves, to_boards, to_observations
from c4league.game.position import Position, as_boards, as_positions
from c4league.game.rules import USUAL, Rules, every_set, one_set, read_rules
from tests.support import DRAWN_GAME, SAMPLE_RULES


def walks(rules, games):
    """Each position of some random games, beside OpenSpiel's."""
    generator, game = random.Random(rules.name), pyspiel.load_game(rules.open_spiel)
    for _ in range(games):
        state, position = game.new_initial_state(), Position(rules)
        yield state, position
        while not state.is_terminal():
            action = generator.choice(state.legal_actions())
            state, position = state.child(action), position.play(action)
            yield state, position


def status_of(state):
    if not state.is_terminal():
        return "playing"
    return {1: "first_wins", -1: "second_wins", 0: "draw"}[state.returns()[0]]


def test_positions_are_open_spiels_under_every_set_of_rules():
    assert len(every_set()) == 139
    for rules in every_set():
        for state, position in walks(rules, 2):
            assert position.legal_actions == state.legal_actions()
            assert position.status == status_of(state)
            drawn = ["".join(".xo"[cell] for cell in row) for row in position.rows]
            assert drawn == str(state).split()
            board = position.mover, position.occupied
            assert bitboard.replay(position.moves.encode(), rules.name) == board
            if state.is_terminal():
                assert bitboard.replay(position.moves.encode() + b"1", rules) == (-1, -1)


@pytest.mark.parametrize("rules", [*SAMPLE_RULES, Rules(4, 9), Rules(7, 8), Rules(4, 4)], ids=str)
def test_batches_and_observations_are_open_spiels(rules):
    states, positions = zip(*walks(rules, 60), strict=True)
    boards = as_boards(positions)
    observations = to_observations(rules, boards)
    for seat in range(2):
        assert observations.tolist() == [state.observation_tensor(seat) for state in states]
    assert np.array_equal(to_boards(rules, observations), boards)
    assert np.array_equal(observations[:, legal_moves(rules)], bitboard.legal_mask(rules, boards))
    assert [each.rows for each in as_positions(rules, boards)] == [each.rows for each in positions]

    steps = [(n, p) for n, p in enumerate(positions) if p.moves]
    games = Games.after([positions[n - 1] for n, _ in steps])
    games.play(rows := np.arange(len(steps)), np.array([int(p.moves[-1]) - 1 for _, p in steps]))
    assert np.array_equal(games.boards, boards[[n for n, _ in steps]])
    assert games.moves(rows) == [p.moves for _, p in steps]
    assert games.over.tolist() == [states[n].is_terminal() for n, _ in steps]
    returns = [state.returns()[0] for state in states if state.is_terminal()]
    assert (games.half_points(rows >= 0)[games.over] - 1).tolist() == returns


@pytest.mark.parametrize("rules", [*SAMPLE_RULES, Rules(4, 9, 6), Rules(9, 4, 5)], ids=str)
def test_winning_and_safe_moves_are_what_looking_ahead_finds(rules):
    def wins(state):
        player = state.current_player()
        return [a for a in state.legal_actions() if state.child(a).returns()[player] == 1]

    def actions(moves, position):
        cells = moves(rules, position.mover, position.occupied)
        return [a for a in range(rules.columns) if cells & bitboard.column_bits(rules, a)]

    for state, position in walks(rules, 30):
        if not state.is_terminal():
            assert actions(bitboard.winning_moves, position) == wins(state)
            if not wins(state):
                safe = [a for a in state.legal_actions() if not wins(state.child(a))]
                assert actions(bitboard.safe_moves, position) == safe


@pytest.mark.parametrize("rules", [USUAL, Rules(4, 4, 3), Rules(9, 9, 6)], ids=str)
def test_every_reachable_board_is_accepted(rules):
    for _, position in walks(rules, 40 if rules == USUAL else 5):
        assert read_position(rules, board=position.rows).rows == position.rows


def test_a_full_board_without_a_four_is_a_draw():
    state = pyspiel.load_game("connect_four").new_initial_state()
    for column in DRAWN_GAME:
        state.apply_action(int(column) - 1)
    assert read_position(USUAL, DRAWN_GAME).status == status_of(state) == "draw"


def test_winning_cells_hold_every_disc_of_a_long_line():
    assert read_position(USUAL, "112244553").winning_cells == ["a1", "b1", "c1", "d1", "e1"]
    assert read_position(USUAL, "4453").winning_cells == []
    assert read_position(Rules(9, 9, 3), "77889").winning_cells == ["g1", "h1", "i1"]


@pytest.mark.parametrize("moves", [b"1111111", b"8", b"40", b"4a"])
def test_an_illegal_game_is_not_replayed(moves):
    assert bitboard.replay(moves) == (-1, -1)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("7x6x4", "7x6"),
        (" 8 X 7\n", "8x7"),
        ("９×６×５", "9x6x5"),
        ("6x7x4", "6x7x4"),
        ("6x7x5", "6x7x5"),
        ("columns=6,rows=7,x_in_row=4", "6x7x4"),
        ("connect_four(x_in_row=5, columns=9)", "9x6x5"),
    ],
)
def test_rules_are_read_as_people_write_them(text, name):
    assert read_rules(text).name == name
    assert read_rules(name) == read_rules(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("6x7", "write 7x6; .* columns=6,rows=7,x_in_row=4"),
        ("10x7", "4 to 9 columns, not 10"),
        ("7x3", "4 to 9 rows, not 3"),
        ("7x6x2", "3 to 6 discs in a line, not 2"),
        ("5x4x6", "a line of 6 doesn't fit"),
        *((text, "not a set of rules") for text in ("", "7", "7x6x4x1", "rows=6,rows=7", 76)),
    ],
)
def test_bad_rules_are_refused_with_their_cause(text, cause):
    with pytest.raises(BadRequest, match=cause):
        read_rules(text)


def test_two_sets_of_rules_are_an_error_that_names_both():
    assert one_set({"a": None}) == USUAL
    with pytest.raises(BadRequest, match="b is for 8x7, but c is for 7x6"):
        one_set({"a": None, "b": Rules(8, 7), "c": USUAL})


def test_rules_that_a_kernel_has_used_carry_no_address_to_another_process():
    rules = Rules(5, 4)
    before = pickle.dumps(rules)
    assert bitboard.legal_mask(rules, bitboard.empty_boards(rules, 1)).shape == (1, 5)
    assert pickle.dumps(rules) == before
