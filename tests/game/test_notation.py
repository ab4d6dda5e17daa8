import contextlib
import io

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from c4league.errors import BadPosition, BadRequest
from c4league.game.notation import read_position, read_unnamed
from tests.notations import BOARDS, FORMS, PICTURE, ROWS
from tests.support import live_positions

EMPTY = [0] * 7


def board(*rows):
    return {"board": [*[EMPTY] * (6 - len(rows)), *([int(cell) for cell in row] for row in rows)]}


@pytest.mark.parametrize(
    "fields",
    [
        *FORMS,
        {"moves": np.array([4, 4, 5, 3], np.int8)},
        {"moves": np.int64(4453)},
        {"actions": (3.0, 3, np.int64(4), 2)},
        {"board": np.array(ROWS, float).ravel()},
        {"board": list(np.array(ROWS))},
    ],
)
def test_each_form_gives_the_same_board(fields):
    assert read_position(**fields).rows == ROWS


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"moves": "3042"}, "If these are actions, counted from 0, the game is 4153"),
        ({"moves": "448"}, "move 3 is 8"),
        ({"moves": "4 -4"}, "move 2 is '-4'"),
        ({"moves": "445x3"}, "move 4 is 'x3'"),
        ({"moves": "[44, 53]"}, "move 1 is 44"),
        ({"moves": "d1 d3"}, "move 2 is d3, but a disc there comes to rest on d2"),
        ({"actions": "10, 2"}, "move 1 is 10"),
        ({"moves": "[1.4, 2.5]"}, "1.4 as a number"),
        ({"moves": "[(1, 4), (2, 4)]"}, "one flat list"),
        ({"moves": "(4,1) (4,2)"}, "one flat list"),
        ({"moves": "(4) [4, 4, 5, 3]"}, "one flat list"),
        ({"moves": "[1] 4 4 5 3"}, "one flat list"),
        ({"moves": "[4 4 5 ... 3 2 1]"}, "all its moves"),
        ({"moves": "#1 4 #2 4"}, "move 1"),
        ({"moves": "4453 +3"}, "score"),
        ({"moves": "d 4"}, "mixes"),
        ({"moves": "dh"}, "move 2"),
        ({"moves": "hello"}, "move 1 is 'hello'"),
        ({"moves": "1. d1 d2 3. e1"}, "3 where 2 should"),
        ({"moves": "2. e1 c1"}, "2 where 1 should"),
        ({"moves": "1. d1 d2 2. e1 3. c1"}, "unlike 2"),
        ({"moves": "https://example.com/44"}, "link"),
        ({"moves": "https://example.com/?pos=44&moves=45"}, "one game"),
        ({"moves": PICTURE}, "holds a board"),
        ({"board": PICTURE.replace(".", "0")}, "mixes"),
        ({"board": PICTURE[:-8]}, "5 rows"),
        ({"board": PICTURE.replace("..oxx..", "..oxx.")}, "row 6 from the top has 6"),
        ({"board": PICTURE.replace("x", "r")}, "column 4, is 'r'"),
        ({"board": "\n".join(PICTURE.split()[::-1])}, "top row first"),
        ({"moves": 4.5}, "columns 1 to 7"),
        ({"moves": True}, "columns 1 to 7"),
        ({"moves": "4444444"}, "move 7 drops into column 4, which is full"),
        ({"moves": "12121212"}, "move 8 comes after the end"),
        ({"moves": "4" * 10**6}, "42 at most"),
        ({"actions": [3, 7]}, "0 to 6"),
        ({"actions": [-1]}, "0 to 6"),
        ({"actions": [True]}, "actions"),
        ({"actions": 33}, "list"),
        ({"actions": "d"}, "0 to 6"),
        ({"board": [0] * 41}, "41 cells"),
        ({"board": np.array(ROWS).T}, "6 rows of 7"),
        ({"board": ROWS[::-1]}, "top row first"),
        (board("0003000"), "column 4, is 3"),
        (board("1100000"), "2 against 0"),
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


@pytest.mark.parametrize(
    "position", [PICTURE, ROWS, np.array(ROWS), "4453", torch.tensor([4, 4, 5, 3]), *BOARDS]
)
def test_a_first_argument_may_be_moves_or_plainly_a_board(position):
    assert read_unnamed(position).rows == ROWS


def test_the_command_takes_each_form(cli, monkeypatch):
    def column(*arguments):
        return cli("move", *arguments, "--agent", "best@0", "--json").json["columns"]

    expected = column("4453")
    for arguments in (
        ["1.", "d1", "d2", "2.", "e1", "c1"],
        ["--actions", 3, 3, 4, 2],
        ["--actions", "[3, 3, 4, 2]"],
        ["--board", ROWS],
        [PICTURE],
    ):
        assert column(*arguments) == expected
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(PICTURE.encode("utf-16"))))
    assert column("-") == expected
    assert "only one of" in cli("move", "4", "--actions", "3").refusal


@given(
    st.sampled_from(live_positions(200)),
    st.sampled_from(["", " ", ", ", "-", "\t", " | ", ";", "\r\n", " -> "]),
    st.sampled_from([str.lower, str.upper]),
)
def test_any_game_reads_the_same_in_every_notation(game, between, case):
    letters = ["abcdefg"[int(column) - 1] for column in game.moves]
    squares = [f"{letter}{letters[: n + 1].count(letter)}" for n, letter in enumerate(letters)]
    for moves in (list(game.moves), letters, squares):
        turns = [" ".join(moves[n : n + 2]) for n in range(0, len(moves), 2)]
        numbered = " ".join(f"{n}. {turn}" for n, turn in enumerate(turns, start=1))
        for text in (between.join(moves), numbered, str(moves)):
            assert read_position(case(text)) == game
    columns = np.array(list(game.moves), float)
    for show in (str, repr):
        assert read_position(show(columns)) == read_position(actions=show(columns - 1)) == game
        for cells in (np.array(game.rows), np.ravel(game.rows), np.ravel(game.rows) * 1.0):
            assert read_position(board=show(cells)).rows == game.rows


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.text("01234567 ,.-xod[]():?=/\n\ud800²٣"),
    st.lists,
)


@settings(max_examples=300)
@given(st.sampled_from(["moves", "actions", "board"]), anything)
def test_any_input_is_a_position_or_a_clear_error(field, value):
    with contextlib.suppress(BadPosition):
        assert read_position(**{field: value}).ply <= 42
