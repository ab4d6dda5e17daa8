import contextlib
import io
import itertools
import re

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from c4league.errors import BadPosition, BadRequest
from c4league.game import history
from c4league.game.bitboard import has_line
from c4league.game.notation import read_position, read_unnamed
from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules, every_set, read_rules
from tests.notations import BOARDS, FORMS, PICTURE, ROWS
from tests.support import SAMPLE_RULES, live_positions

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
    assert read_position(USUAL, **fields).rows == ROWS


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
        read_position(USUAL, **fields)
    assert caught.value.field == next(iter(fields))


def test_two_forms_at_once_are_refused():
    with pytest.raises(BadRequest, match="only one of"):
        read_position(USUAL, moves="4", actions=[3])


@pytest.mark.parametrize(
    "position", [PICTURE, ROWS, np.array(ROWS), "4453", torch.tensor([4, 4, 5, 3]), *BOARDS]
)
def test_a_first_argument_may_be_moves_or_plainly_a_board(position):
    assert read_unnamed(USUAL, position).rows == ROWS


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


GAMES = live_positions(100) + [
    game for rules in SAMPLE_RULES for game in live_positions(30, 0, range(rules.cells), rules)
]
NUMBERED_AS_FLOATS = re.compile("1.(2|$)|2.(3|$)")  # As in "[1. 4. 2. 5.]", which has two readings.


@given(
    st.sampled_from([game for game in GAMES if not NUMBERED_AS_FLOATS.match(game.moves)]),
    st.sampled_from(["", " ", ", ", "-", "\t", " | ", ";", "\r\n", " -> "]),
    st.sampled_from([str.lower, str.upper]),
)
def test_any_game_reads_the_same_in_every_notation(game, between, case):
    rules = game.rules
    letters = ["abcdefghi"[int(column) - 1] for column in game.moves]
    squares = [f"{letter}{letters[: n + 1].count(letter)}" for n, letter in enumerate(letters)]
    for moves in (list(game.moves), letters, squares):
        turns = [" ".join(moves[n : n + 2]) for n in range(0, len(moves), 2)]
        numbered = " ".join(f"{n}. {turn}" for n, turn in enumerate(turns, start=1))
        for text in (between.join(moves), numbered, str(moves)):
            assert read_position(rules, case(text)) == game
    columns = np.array(list(game.moves), float)
    for show in (str, repr):
        assert (
            read_position(rules, show(columns))
            == read_position(rules, actions=show(columns - 1))
            == game
        )
        for cells in (np.array(game.rows), np.ravel(game.rows), np.ravel(game.rows) * 1.0):
            assert read_position(rules, board=show(cells)).rows == game.rows


def test_each_size_of_board_is_read_as_numbers_and_as_pictures():
    for rules in (rules for rules in every_set() if rules.in_a_row == 4):
        (game,) = live_positions(1, rules.cells, range(rules.cells), rules)
        lines = ["".join(".xo"[cell] for cell in row) for row in game.rows]
        labelled = [f"{rules.rows - n} |{'|'.join(line)}|" for n, line in enumerate(lines)]
        dashed = [line.replace(".", "-") for line in lines]
        for form in (
            *(game.rows, np.ravel(game.rows), lines, "".join(lines), "/".join(dashed)),
            "\n".join([*labelled, " ".join("abcdefghi"[: rules.columns])]),
            "\n".join(["123456789"[: rules.columns], *dashed, "-" * rules.columns]),
            " ".join(f"{cell:.18e}" for cell in np.ravel(game.rows)),
        ):
            assert read_unnamed(rules, form).rows == game.rows


@pytest.mark.parametrize(
    ("rules", "fields", "cause"),
    [
        ("7x6", {"moves": "448"}, "1 to 7, or a to g. The rules here are 7x6"),
        ("8x7", {"moves": "hi"}, "move 2 is 'i', .* a to h. The rules here are 8x7"),
        ("5x4", {"moves": "d1 d2 d3 d4 d5"}, "which is full. The rules here are 5x4"),
        ("5x4", {"actions": [5]}, "0 to 4. The rules here are 5x4"),
        ("7x6", {"board": [[0] * 8] * 7}, "7 rows. The rules here are 7x6.* 8x7"),
        ("8x7", {"board": PICTURE}, "56 cells or 7 rows of 8.* 7x6"),
        ("8x7", {"board": [0] * 42}, "42 cells. The rules here are 8x7"),
        ("6x7x4", {"board": ROWS}, "column by column. The rules here are 6x7x4.* 7x6"),
        ("4x4", {"board": "..../..../.../...."}, "row 3 from the top has 3$"),
        ("4x4x3", {"board": "..../xo../xo../xo.."}, "both players have three in a row"),
        ("4x4x3", {"moves": "121212"}, "move 6 comes after the end"),
        ("9x9", {"moves": "4" * 10**6}, "81 at most"),
    ],
)
def test_a_refusal_names_the_boards_own_limits(rules, fields, cause):
    with pytest.raises(BadPosition, match=cause):
        read_position(read_rules(rules), **fields)


def test_a_links_rules_must_be_those_asked_for():
    link = "http://127.0.0.1:8000/?rules=8x7x4&moves=88"
    assert read_position(Rules(8, 7), link).moves == "88"
    with pytest.raises(BadRequest, match="link is for 8x7, but the request is for 9x7"):
        read_position(Rules(9, 7), link)


def test_a_board_has_a_history_exactly_if_a_game_reaches_it():
    rules = Rules(4, 4, 3)
    reached = {(0, 0): Position(rules)}
    for _ in range(6):
        later = (game.play(action) for game in reached.values() for action in game.legal_actions)
        reached = {(game.mover, game.occupied): game for game in later}
    for occupied in {occupied for _, occupied in reached}:
        discs = [1 << bit for bit in range(20) if occupied >> bit & 1]
        for mover in map(sum, itertools.combinations(discs, 3)):
            if not has_line(rules, mover):
                actions = history.find_history(rules, mover, occupied).tolist()
                found = Position.from_actions(rules, actions)
                assert (found.mover == mover) == ((mover, occupied) in reached)


def test_a_large_board_is_decided_or_refused_as_too_hard(monkeypatch):
    rules = Rules(9, 9, 6)
    (game,) = live_positions(1, plies=[76], rules=rules)
    monkeypatch.setattr(history, "PLAIN_STEPS", 5)  # The compiled search takes over.
    assert read_position(rules, board=game.rows).rows == game.rows
    monkeypatch.setattr(history, "COMPILED_STEPS", 50)
    with pytest.raises(BadPosition, match=r"too long to tell.*give the moves"):
        read_position(rules, board=game.rows)


anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text()
    | st.text("0123456789 ,.-xodi[]():?=/\n\ud800²٣"),
    st.lists,
)


@settings(max_examples=300)
@given(st.sampled_from(SAMPLE_RULES), st.sampled_from(["moves", "actions", "board"]), anything)
def test_any_input_is_a_position_or_a_clear_error(rules, field, value):
    with contextlib.suppress(BadPosition):
        assert read_position(rules, **{field: value}).ply <= rules.cells
