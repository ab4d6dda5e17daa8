import io
import json
import re
from pathlib import Path

import numpy as np
import pytest

from c4league.accuracy.labelled import BUNDLED_SET
from c4league.errors import BadPosition, BadRequest
from c4league.game.notation import read_position, read_unnamed
from c4league.game.rules import USUAL, Rules, read_rules
from tests.notations import LINES, ROWS
from tests.support import ROOT, live_positions

CASES = [
    case
    for case in map(
        json.loads, Path(__file__).with_name("positions.jsonl").read_text().splitlines()
    )
    if "move" not in case["send"]  # A misspelt field is the service's to refuse.
]
CELLS = np.array(ROWS)
SIGNED = np.where(CELLS == 2, -1, CELLS)
PLANES = np.stack([CELLS == 1, CELLS == 2, CELLS == 0])
EMOJI = "\n".join(LINES).translate({ord("."): "⚪\ufe0f", ord("x"): "🔴", ord("o"): "🟡"})


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["case"])
def test_positions_as_people_write_them(case):
    if "code" in case:
        with pytest.raises(BadRequest, match=case["message_names"] or None) as caught:
            read_position(USUAL, **case["send"])
        assert caught.value.code == case["code"]
    else:
        position = read_position(USUAL, **case["send"])
        assert position.rows == read_position(USUAL, case["same_as"]).rows
        assert position.status == case["status"]


@pytest.mark.parametrize(
    ("text", "one", "other"),
    [
        *((f"13712{gap}3", "137123", "13712 and a solver's score of 3") for gap in " \t,;|"),
        ("4453 12", "445312", "4453 and a solver's score of 12"),
        ("4,4,5,3 2", "44532", "4453 and a solver's score of 2"),
        ("44 1 2 3 3 3 2 1", "441233321", "44 and a solver's score"),
        ("445321\r\n2255\r\n", "4453212255", "each line, '445321' and '2255'"),
        ("4 4 5\n2 2 5", "445225", "each line"),
        ("ddec\nbb", "ddecbb", "each line"),
        ("4453;2255", "44532255", "several games, '4453' and '2255'"),
        ("4 4 5; 2 2 5", "445225", "several games"),
        ("4, 12, 3", "4123", "several games, '4' and '12' and '3'"),
        ("4,1 5,1", "4151", "45, with each pair"),
        ("4-1, 4-2", "4142", "44, with each pair"),
        ("6 4\n5 4\n6 5", "645465", "445, with each pair"),
        ("1 - 4\n2 - 4\n3 - 5", "142435", "445, with each pair"),
        ("4453²", "44532", "4453 and a footnote"),
        ("4 4 5 3 ①", "44531", "4453 and a footnote"),
        ("4/4 5/3 1/2", "445312", "4453 and the result 1/2"),
        ("4.5", "45", "4.5 as a number"),
        ("1 4-4 2 5-3", "144253", "4453, numbered"),
        ("(4,1 5,1)", "4151", "45, with each pair"),
        ("1 4\n2 4.", "1424", "44, with each pair"),
        ("1. 4.", "14", "4, numbered"),
        ("d1 A d2 B", "d1 a d2 b", "d1 d2 and players' initials"),
        ("A: d B: d", "adbd", "dd and players' initials"),
    ],
)
def test_text_with_two_readings_is_refused_with_both(text, one, other):
    with pytest.raises(BadPosition, match=f"two readings: the game {one}, or .*{other}"):
        read_position(USUAL, text)


@pytest.mark.parametrize("text", ["3,3,4\n1,1", "3,0; 4,0", "3-3 4-2 0-1", "0   3\n1   3\n2   4"])
def test_actions_with_two_readings_are_refused(text):
    with pytest.raises(BadPosition, match="two readings"):
        read_position(USUAL, actions=text)


def test_moves_that_are_parted_alike_have_one_reading():
    games = [game.moves for game in live_positions(100, plies=range(3, 36))]
    for game in [*games, "12", "21", "61", "14243543", "44532112"]:
        actions = [str(int(column) - 1) for column in game]
        letters = ["abcdefg"[int(action)] for action in actions]
        for gap in (" ", ", ", ",", "-", "\n", "\r\n", "\t", " - ", "/", ":", "; "):
            assert read_position(USUAL, gap.join(game)).moves == game
            assert read_position(USUAL, gap.join(letters)).moves == game
            assert read_position(USUAL, actions=gap.join(actions)).moves == game


def test_spaces_group_digits_that_can_be_no_scores():
    assert read_position(USUAL, "45 65 62 76 17 15 23 23").moves == "4565627617152323"


def test_every_line_of_a_solver_is_refused_for_its_score():
    for line in BUNDLED_SET.read_text().splitlines()[2::10]:
        moves, *scores = line.split()
        best = max(int(score) for score in scores if score != "-")
        for text in (f"{moves} {best}", line) if len(moves) > 1 else ():
            with pytest.raises(BadPosition, match="score"):
                read_position(USUAL, text)


@pytest.mark.parametrize(
    "board",
    [SIGNED, SIGNED * 1.0, SIGNED.ravel(), PLANES, PLANES[:2].transpose(1, 2, 0) * 1],
    ids=["-1", "-1 as floats", "-1, flat", "plane", "planes last"],
)
def test_a_networks_board_is_refused_for_its_layout(board):
    for form in (board, board.tolist(), str(board), repr(board), json.dumps(board.tolist())):
        for read in (read_unnamed, lambda rules, form: read_position(rules, board=form)):
            with pytest.raises(BadPosition, match="is '?-1" if board.size == 42 else "planes"):
                read(USUAL, form)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        (EMOJI, "⚪"),
        (EMOJI.split(), "⚪"),
        (EMOJI.replace("⚪", ":white_circle:"), ":white_circle:"),
        (CELLS.T, "column by column"),
        (str(CELLS.T), "column by column"),
        (CELLS.T.ravel(), "column by column"),
        (CELLS[::-1].T.ravel(), "column by column"),
        ([[], [], [2], [1, 2], [1], [], []], "column by column"),
    ],
)
def test_another_kind_of_board_is_refused_for_what_it_is(board, cause):
    with pytest.raises(BadPosition, match=cause):
        read_position(USUAL, board=board)


@pytest.mark.parametrize(
    ("rules", "text", "other"),
    [
        ("9x7", "4453 8", "4453 and a solver's score of 8"),
        ("9x7", "44 1 2 3 3 3 2 1 8 9", "44 and a solver's score"),
        ("9x9", "9 8\n8 8\n9 9", "889, with each pair"),
        ("9x7", "hhi\nbb", "each line"),
        ("9x7", "H: d I: d", "dd and players' initials"),
        ("4x4", "1.2.2.1.1.2.2.1.", "a board"),
    ],
)
def test_the_readings_follow_the_board(rules, text, other):
    with pytest.raises(BadPosition, match=f"two readings: .*{other}"):
        read_unnamed(read_rules(rules), text)


def test_what_is_no_move_on_this_board_leaves_one_reading():
    assert read_position(USUAL, "H: d I: d").moves == "44"
    with pytest.raises(BadPosition, match="ends in a solver's score"):
        read_position(Rules(5, 4), "4453 6")


@pytest.mark.parametrize("gap", ["-", " -> ", " --> "])
def test_a_game_with_as_many_marks_as_a_small_board_is_a_game(gap):
    for rules in (Rules(4, 4), Rules(5, 4), USUAL):
        assert read_unnamed(rules, gap.join("11221122") + ".").moves == "11221122"
    assert read_unnamed(Rules(4, 9), "1212" + "2121" + "1212" + "2121").ply == 16


@pytest.mark.parametrize("empty", "._-0")
@pytest.mark.parametrize("gap", ["", " "])
def test_a_small_picture_is_never_read_as_moves(empty, gap):
    picture = "\n".join(gap.join(row.replace(".", empty)) for row in ["...."] * 3 + [".12."])
    assert read_unnamed(Rules(4, 4), picture).rows == read_position(Rules(4, 4), "23").rows
    for rules in (USUAL, Rules(9, 9), Rules(5, 4)):
        with pytest.raises(BadPosition, match=f"rules here are {rules}.* 4x4"):
            read_unnamed(rules, picture)
        with pytest.raises(BadPosition, match="holds a board"):
            read_position(rules, picture)


def test_an_empty_stdin_is_not_taken_for_the_empty_board(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\n")))
    assert "nothing came on stdin" in cli("move", "-", "--agent", "random").refusal


def test_the_command_refuses_two_readings_and_replies_keep_their_warnings(cli):
    assert "two readings" in cli("move", "13712", "3", "--agent", "random").refusal
    assert cli("move", "137123", "--agent", "random", "--json").json["warnings"] == []


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5 matches that wrongly. An atomic group does the same job."""
    sources = [
        path
        for package in ("c4league", "training", "serving")
        for path in (ROOT / package).rglob("*.py")
    ]
    assert sources
    assert [path for path in sources if re.search(r"\)[*+?]\+", path.read_text())] == []
