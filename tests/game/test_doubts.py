import io
import json
from pathlib import Path

import numpy as np
import pytest

import c4league
from c4league.agents.analysis import analyse
from c4league.arena.labelled import BUNDLED_SET
from c4league.errors import BadPosition, BadRequest, GameOver
from c4league.game.notation import read_position, read_unnamed
from tests.notations import FORMS, LINES, ROWS
from tests.support import live_positions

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
        with pytest.raises(BadRequest, match=case["message_names"]) as caught:
            read_position(**case["send"])
        assert caught.value.code == case["code"]
    elif "doubt_names" in case:
        assert case["doubt_names"] in " ".join(read_position(**case["send"]).warnings)
    else:
        position = read_position(**case["send"])
        assert position.rows == read_position(case["same_as"]).rows
        assert (position.status, position.warnings) == (case["status"], ())


@pytest.mark.parametrize(
    ("fields", "moves", "word"),
    [
        *(({"moves": f"13712{gap}3"}, "137123", "score") for gap in (" ", "\t", ",", "; ", " | ")),
        ({"moves": "4453 12"}, "445312", "score"),
        ({"moves": "4,4,5,3 2"}, "44532", "score"),
        ({"moves": "44 1 2 3 3 3 2 1"}, "441233321", "score"),
        ({"moves": "445321\r\n2255\r\n"}, "4453212255", "line"),
        ({"moves": "4 4 5\n2 2 5"}, "445225", "line"),
        ({"moves": "ddec\nbb"}, "445322", "line"),
        ({"actions": "3,3,4\n1,1"}, "44522", "line"),
        ({"moves": "4453;2255"}, "44532255", "several"),
        ({"moves": "4,1 5,1"}, "4151", "pair"),
        ({"moves": "4-1, 4-2"}, "4142", "pair"),
        ({"moves": "6 4\n5 4\n6 5"}, "645465", "pair"),
        ({"actions": "3,0; 4,0"}, "4151", "pair"),
        ({"moves": "4453²"}, "44532", "footnote"),
        ({"moves": "4 4 5 3 ①"}, "44531", "footnote"),
        ({"moves": "4/4 5/3 1/2"}, "4453", "result"),
        ({"actions": "3-3 4-2 0-1"}, "4453", "result"),
        ({"moves": "1 4 2 4 3 5 4 3"}, "14243543", "number"),
        ({"moves": "d1 A d2 B"}, "4142", "initial"),
        ({"moves": "A: d B: d"}, "1424", "initial"),
    ],
)
def test_doubtful_text_keeps_its_reading_and_gains_one_warning(fields, moves, word):
    position = read_position(**fields)
    assert (position, hash(position)) == (read_position(moves), hash(read_position(moves)))
    assert [word in warning for warning in position.warnings] == [True]


def test_ordinary_text_has_no_warning():
    assert [form for form in FORMS if read_position(**form).warnings] == []
    for game in live_positions(100, plies=range(3, 36)):
        actions = [str(int(column) - 1) for column in game.moves]
        for gap in (" ", ", ", ",", "-", "\n", "\r\n", "\t", " - "):
            assert read_position(gap.join(game.moves)).warnings == ()
            assert read_position(actions=gap.join(actions)).warnings == ()


def test_every_line_of_a_solver_is_warned_of_or_refused_for_its_score():
    for line in BUNDLED_SET.read_text().splitlines()[2::10]:
        moves, *scores = line.split()
        best = max(int(score) for score in scores if score != "-")
        for text in (f"{moves} {best}", line)[: 1 + (len(moves) > 1)]:
            try:
                position = read_position(text)
                position.require_playing()
                said = " ".join(position.warnings)
            except (BadPosition, GameOver) as error:
                said = error.message
            assert "score" in said, text


@pytest.mark.parametrize(
    "board",
    [SIGNED, SIGNED * 1.0, SIGNED.ravel(), PLANES, PLANES[:2].transpose(1, 2, 0) * 1],
    ids=["-1", "-1 as floats", "-1, flat", "plane", "planes last"],
)
def test_a_networks_board_is_refused_for_its_layout(board):
    for form in (board, board.tolist(), str(board), repr(board), json.dumps(board.tolist())):
        for read in (read_unnamed, lambda form: read_position(board=form)):
            with pytest.raises(BadPosition, match="holds -1" if board.size == 42 else "planes"):
                read(form)


@pytest.mark.parametrize(
    ("board", "cause"),
    [
        (EMOJI, "'⚪', '🟡', '🔴'"),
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
        read_position(board=board)


def test_replies_carry_the_warnings_and_the_command_prints_them(cli, monkeypatch):
    done = cli("move", "13712", "3", "--agent", "random", "--json")
    (warning,) = done.json["warnings"]
    assert done.err == f"c4league: warning: {warning}\n"
    player = c4league.load_agent("negamax-1")
    assert analyse(player, read_position("13712 3")).warnings == [warning]
    assert player.move("137123").warnings == []
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"\n")))
    done = cli("move", "-", "--agent", "random", "--json")
    assert ("stdin" in done.err, len(done.json["warnings"])) == (True, 1)
