"""OpenSpiel is the referee."""

import numpy as np
import pyspiel
from hypothesis import given, settings
from hypothesis import strategies as st

from c4league.game import bitboard
from c4league.game.history import find_history
from c4league.game.notation import read_position
from c4league.game.observation import LEGAL_MOVES, to_boards, to_observations
from c4league.game.position import Position, as_boards
from tests.support import DRAWN_GAME

GAME = pyspiel.load_game("connect_four")
choices = st.lists(st.integers(0, 419), min_size=42, max_size=42)


def walk(picks):
    """Each position of a game, beside OpenSpiel's."""
    state, position = GAME.new_initial_state(), Position()
    yield state, position
    for pick in picks:
        if state.is_terminal():
            return
        action = state.legal_actions()[pick % len(state.legal_actions())]
        state, position = state.child(action), position.play(action)
        yield state, position


def status_of(state):
    if not state.is_terminal():
        return "playing"
    return {1: "first_wins", -1: "second_wins", 0: "draw"}[state.returns()[0]]


@settings(max_examples=200)
@given(choices)
def test_moves_results_and_observations_are_open_spiels(picks):
    for state, position in walk(picks):
        boards = as_boards([position])
        observation = to_observations(boards)
        assert position.legal_actions == state.legal_actions()
        assert position.status == status_of(state)
        assert observation[0].tolist() == state.observation_tensor(0) == state.observation_tensor(1)
        assert np.array_equal(to_boards(observation), boards)
        assert np.array_equal(observation[:, LEGAL_MOVES], bitboard.legal_mask(boards))
        assert ["".join(".xo"[cell] for cell in row) for row in position.rows] == str(state).split()


@given(choices)
def test_winning_and_safe_moves_are_what_looking_ahead_finds(picks):
    def wins(state):
        player = state.current_player()
        return [a for a in state.legal_actions() if state.child(a).returns()[player] == 1]

    def actions(cells):
        return [action for action in range(7) if cells & bitboard.column_bits(action)]

    for state, position in walk(picks):
        if not state.is_terminal():
            assert actions(bitboard.winning_moves(position.mover, position.occupied)) == wins(state)
            if not wins(state):
                safe = [a for a in state.legal_actions() if not wins(state.child(a))]
                assert actions(bitboard.safe_moves(position.mover, position.occupied)) == safe


@given(choices)
def test_every_reachable_board_is_accepted_and_has_a_history(picks):
    for _, position in walk(picks):
        read = read_position(board=position.rows)
        replayed = Position.from_actions(find_history(read.mover, read.occupied).tolist())
        assert replayed.rows == read.rows == position.rows


def test_a_full_board_without_a_four_is_a_draw():
    state = GAME.new_initial_state()
    for column in DRAWN_GAME:
        state.apply_action(int(column) - 1)
    assert read_position(DRAWN_GAME).status == status_of(state) == "draw"


def test_winning_cells_hold_every_disc_of_a_long_line():
    assert read_position("112244553").winning_cells == ["a1", "b1", "c1", "d1", "e1"]
    assert read_position("4453").winning_cells == []
