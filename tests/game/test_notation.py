import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4league.errors import BadPosition, BadRequest
from c4league.game.notation import read_position

EMPTY = [0] * 7
ROWS = [*[EMPTY] * 4, [0, 0, 0, 2, 0, 0, 0], [0, 0, 2, 1, 1, 0, 0]]


def board(*rows):
    return {"board": [*[EMPTY] * (6 - len(rows)), *([int(cell) for cell in row] for row in rows)]}


@pytest.mark.parametrize(
    "fields",
    [
        {"moves": "4453"},
        {"moves": " 4, 4 5;3\r\n"},
        {"moves": "[4, 4, 5, 3]"},
        {"moves": "４４５３"},
        {"moves": 4453},
        {"moves": [4, 4, 5, 3]},
        {"actions": [3, 3, 4, 2]},
        {"actions": (3.0, 3, np.int64(4), 2)},
        {"board": ROWS},
        {"board": np.array(ROWS, float).ravel()},
    ],
)
def test_each_form_gives_the_same_board(fields):
    assert read_position(**fields).rows == ROWS


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"moves": "3042"}, "actions"),
        ({"moves": "448"}, "move 3 is 8"),
        ({"moves": "4-4"}, "move 2"),
        ({"moves": 4.5}, "columns 1 to 7"),
        ({"moves": True}, "columns 1 to 7"),
        ({"moves": "4444444"}, "move 7 drops into column 4, which is full"),
        ({"moves": "12121212"}, "move 8 comes after the end"),
        ({"moves": "4" * 10**6}, "42 at most"),
        ({"actions": [3, 7]}, "0 to 6"),
        ({"actions": [-1]}, "0 to 6"),
        ({"actions": [True]}, "actions"),
        ({"actions": "33"}, "list"),
        ({"board": [0] * 41}, "41 cells"),
        ({"board": np.array(ROWS).T}, "6 rows of 7"),
        ({"board": ROWS[::-1]}, "top row first"),
        (board("0003000"), "column 4, is 3"),
        (board("1100000"), "2 discs"),
        (board("1200000", "1200000", "1200000", "1200000"), "both"),
        (board("2220000", "1111200"), "after player 1"),
        (board("0001000", "0002000"), "no legal order"),
        (board("1000000", "2212000", "1111220"), "no legal order"),
    ],
)
def test_an_impossible_position_is_refused_with_its_cause(fields, cause):
    with pytest.raises(BadPosition, match=cause) as caught:
        read_position(**fields)
    assert caught.value.field == next(iter(fields))


def test_two_forms_at_once_are_refused():
    with pytest.raises(BadRequest, match="only one of"):
        read_position(moves="4", actions=[3])


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("01234567 ,.x\ud800"),
    st.lists,
)


@given(st.sampled_from(["moves", "actions", "board"]), anything)
def test_any_input_is_a_position_or_a_clear_error(field, value):
    with contextlib.suppress(BadPosition):
        assert read_position(**{field: value}).ply <= 42
