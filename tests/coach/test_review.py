"""Every word of a review is held to BitBully, and to the rules spelt out on a grid."""

import functools
import io
import json
import random
import re
from collections import Counter
from itertools import combinations, pairwise
from typing import get_args

import numpy as np
import pytest

import c4league
from benchmarks.support.bitbully_solver import Solver as Referee
from c4league.agents.negamax import FULL_COLUMN, action_scores
from c4league.coach.analysis import analyse
from c4league.coach.judging import Choice, Prospect
from c4league.coach.lessons import lesson_for
from c4league.coach.schemas import LessonKind
from c4league.game.notation import read_position
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, Rules
from c4league.runtime.stopping import OutOfTime, within
from tests.support import DRAWN_GAME, live_positions, publish_untrained

REFEREE = Referee()
NAMES = {1: "Red", 2: "Yellow"}


def reviewed(moves, opening=0, rules=USUAL, **options):
    perfect = c4league.load_agent("perfect", rules=rules)
    return analyse(perfect, read_position(rules, moves), opening=opening, **options)


@functools.cache
def scores(position):
    """BitBully knows one board. On others, plain alpha-beta goes to the end."""
    if position.rules == USUAL:
        return REFEREE.scores(position)
    (found,) = action_scores(position.rules, as_boards([position]), position.rules.cells).tolist()
    return [
        None if each == FULL_COLUMN else np.sign(each) * ((abs(each) + 1) // 2) for each in found
    ]


def length(position, score):
    """The winner's moves, by the definition of a score."""
    discs_left = (position.rules.cells - position.ply + (score > 0)) // 2
    return discs_left + 1 - abs(score) if score else None


def after(position, line):
    return read_position(position.rules, position.moves + line)


def games(count, seed, rules=USUAL):
    """From random openings, between players who see a little way ahead and sometimes nothing."""
    generator = random.Random(seed)
    players = [c4league.load_agent(f"negamax-{depth}", rules=rules) for depth in (1, 2, 4, 6, 6, 6)]
    for position in live_positions(count, seed, plies=range(10, 13), rules=rules):
        opening = position.ply
        while position.status == "playing":
            player = generator.choice([*players, c4league.load_agent("random", rules=rules)])
            position = position.play(player.answer([position], seed=seed)[0].action)
        yield position, opening


def place_of(squares):
    """The words for four squares, if they are in a line."""
    points = sorted((ord(square[0]) - 96, int(square[1])) for square in squares)
    steps = {(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(points)}
    places = {(0, 1): f"in column {points[0][0]}", (1, 0): f"in row {points[0][1]}"}
    places |= dict.fromkeys([(1, 1), (1, -1)], "on a diagonal")
    return places.get(steps.pop()) if len(steps) == 1 else None


def check_marks(lesson, board, owner):
    """Each threat completes a four of the owner's marked discs, and no mark is spare."""

    def disc(square):
        return board.rows[-int(square[1])][ord(square[0]) - 97]

    assert {disc(square) for square in lesson.cells} == {owner}
    assert {disc(square) for square in lesson.threats} == {0}
    fours = [(*three, t) for three in combinations(lesson.cells, 3) for t in lesson.threats]
    fours = [four for four in fours if place_of(four)]
    assert {square for four in fours for square in four} == {*lesson.cells, *lesson.threats}
    if said := re.search(r"(?:three|four) (in \w+ \d|on a diagonal)", lesson.reason):
        assert said[1] in map(place_of, fours)


def check_lesson(position, move):
    lesson, kind = move.lesson, move.lesson.kind
    played, better = (scores(position)[c - 1] for c in (move.column, lesson.better_column))
    mover, other = position.to_move, 3 - position.to_move
    assert better > played
    assert (lesson.severity == "mistake") == move.mistake
    now, then = length(position, better), length(position, played)
    claims = {
        rf"{NAMES[mover]} had three .*, and column {lesson.better_column} would have won": (
            better > 0 and now == 1
        ),
        rf"{NAMES[other]} had three .*, and this doesn't block it": played < 0 and then == 1,
        rf"This lets {NAMES[other]} play on top and win, .*": lesson.line == f"{move.column}" * 2,
        rf"Column {lesson.better_column} would have given {NAMES[mover]} \w+ threats at once.*": (
            better > 0 and now == 2
        ),
        rf"This lets {NAMES[other]} play column {lesson.line[1:2]} and make \w+ threats.*": (
            played < 0 and then == 2
        ),
        rf"{NAMES[mover]} could have forced a win in {now} with column {lesson.better_column}": (
            better > 0
        ),
        rf"This lets {NAMES[other]} force a win in {then}, starting in column {lesson.line[1:2]}": (
            played < 0
        ),
        "This gives up the win": better > 0 >= played,
        "This gives up the draw": better == 0 > played,
        "The game was lost already, but this shortens it": better < 0,
        "best play is a draw": played == 0,
        rf"{NAMES[other]} can force a win( in {then})?": played < 0,
        rf"{NAMES[mover]} still wins, but needs {then and then - 1} more moves?": played > 0,
        rf"{NAMES[mover]} still wins, but needs far longer": played > 0 and then >= 8,
        rf"COLUMN (wins in {now}|keeps the win)": better > 0,
        "COLUMN keeps the draw": better == 0,
        rf"COLUMN holds out (for {now} moves|longer)": better < 0,
    }
    text = lesson.reason.replace(f"After column {move.column}, ", "").removesuffix(".")
    text = re.sub(rf"(?<=\. )Column {lesson.better_column}( blocks, and)?", "COLUMN", text)
    for sentence in re.split(r"\. |: ", text):
        assert [true for words, true in claims.items() if re.fullmatch(words, sentence)] == [True]

    missed = kind.startswith("missed") and kind != "missed_block"
    assert int(lesson.line[0]) == (lesson.better_column if missed else move.column)
    winner, moves = (mover, now) if missed else (other, then)
    if lesson.cells or len(lesson.line) > 1:
        assert after(position, lesson.line).status == ("first_wins", "second_wins")[winner - 1]
        assert len(lesson.line) == 2 * moves - missed
    if lesson.cells and kind != "missed_block":
        won = set(after(position, lesson.line).winning_cells)
        assert won <= {*lesson.cells, *lesson.threats}
        assert len(won & set(lesson.threats)) == 1
    assert not re.search(r"  | [.,:]|None|\b1 (more )?moves|[02-9] (more )?move\b", lesson.reason)
    if kind.endswith("double_threat"):
        check_marks(lesson, after(position, lesson.line[:-2]), winner)
        columns = {str(ord(square[0]) - 96) for square in lesson.threats}
        assert set(re.findall(r"\d", lesson.reason.split("at once")[1].split(".")[0])) == columns
        assert len(lesson.threats) > 1
    elif kind == "missed_block":
        check_marks(lesson, position, winner)
        row = position.height(lesson.better_column - 1) + 1
        assert lesson.threats == [f"{chr(96 + lesson.better_column)}{row}"]
    elif lesson.cells:
        check_marks(lesson, after(position, lesson.line[:-1]), winner)


def check_key_moves(game, reply):
    mistakes = [number for number, move in enumerate(reply.moves, start=1) if move.mistake]
    assert reply.turning_move == max(mistakes, default=None)
    if reply.turning_move and game.status != "draw":
        assert reply.turning_move % 2 == game.to_move % 2
    if number := reply.hastening_move:
        position = read_position(game.rules, game.moves[: number - 1])
        best = scores(position)[reply.moves[number - 1].lesson.better_column - 1]
        assert (position.to_move, best < 0) == (game.to_move, True)
        assert number > (reply.turning_move or 0)
        assert length(position, best) > (game.ply - position.ply) // 2


def check_review(game, opening):
    """Returns the kinds of its lessons."""
    reply, flawed = reviewed(game.moves, opening, game.rules), set()
    assert not any(move.estimate for move in reply.moves)
    assert not any(move.lesson or move.mistake for move in reply.moves[:opening])
    for ply, move in list(enumerate(reply.moves))[opening:]:
        position = read_position(game.rules, game.moves[:ply])
        played = scores(position)[move.column - 1]
        best = max(score for score in scores(position) if score is not None)
        assert move.mistake == (np.sign(played) < np.sign(best))
        for told, score in ((move.ends_in_before, best), (move.ends_in_after, played)):
            assert told == length(position, score) or (not told and length(position, score) >= 8)
        if played < best:
            flawed.add(position.to_move)
            at_once = length(position, best if best > 0 else played) == 1
            assert move.lesson or not (move.mistake or at_once)
        if move.lesson:
            check_lesson(position, move)
    if game.status != "draw" and game.to_move in flawed:
        assert reply.moves[reply.deciding_move - 1].lesson
        assert reply.deciding_move % 2 == game.to_move % 2
    check_key_moves(game, reply)
    return [move.lesson.kind for move in reply.moves if move.lesson]


def test_every_reason_is_true_and_each_loser_learns_something():
    kinds = Counter(kind for game in games(30, seed=1) for kind in check_review(*game))
    assert set(kinds) >= set(get_args(LessonKind)) - {"weaker_defence"}


def test_the_move_that_changed_the_result_is_told_from_the_one_that_made_it_quick(cli):
    always_lost, turned = "462324442264266117275511161774363", "65447227524332335755416"
    for game, numbers in [(always_lost, (None, 20)), (turned, (10, 18))]:
        reply = reviewed(game)
        assert (reply.turning_move, reply.hastening_move) == numbers
        out = cli("review", game).out
        assert re.findall(r"Move (\d+).* made the loss quicker", out) == [str(numbers[1])]
        assert re.findall(r"Move (\d+).* decided the game", out) == ["10"] * (game == turned)
    check_lesson(read_position(USUAL, turned[:17]), reply.moves[17])


def test_a_second_player_who_was_always_lost_is_shown_the_missed_block():
    reply = reviewed("4141414")
    lesson = reply.moves[5].lesson
    assert (reply.deciding_move, lesson.kind, lesson.better_column) == (6, "missed_block", 4)
    assert (lesson.cells, lesson.threats, lesson.line) == (["d1", "d2", "d3"], ["d4"], "14")
    assert lesson.reason.startswith("Red had three in column 4")


def test_an_open_three_is_two_threats_and_what_follows_it_is_no_fault():
    reply = reviewed("4455376")
    lesson = reply.moves[3].lesson
    assert (reply.deciding_move, lesson.kind) == (4, "allowed_double_threat")
    assert lesson.better_column in (3, 6)
    assert reply.moves[5].lesson is None


def test_a_draw_is_decided_by_the_last_win_given_up_and_a_live_game_by_nothing():
    reply = reviewed(DRAWN_GAME)
    last = max(number for number, move in enumerate(reply.moves, start=1) if move.mistake)
    assert (reply.deciding_move, reply.turning_move, reply.hastening_move) == (last, last, None)
    assert reply.moves[last - 1].outcome_before == "win"
    assert reviewed("414141").deciding_move is None


def test_the_command_names_x_and_o_and_marks_the_board(cli):
    out = cli("review", "d1", "a1", "d2", "a2", "d3", "a3", "d4").out
    assert "X won after 7 moves." in out
    assert re.search(r"Move 6, O in column 1: a \w+ that made the loss quicker. Column 4", out)
    assert "No move changed the result" in out
    assert "X had three in column 4" in out
    assert (out.count("[X]"), out.count("[.]"), out.count("Red")) == (3, 1, 0)
    assert cli("review", "4141414", "--json").json == reviewed("4141414").model_dump()


def test_the_command_takes_a_line_of_records_and_spares_its_opening(cli, tmp_path, monkeypatch):
    cli("match", "negamax-2", "random", "--games", 2, "--records", "games.jsonl")
    first, second = (tmp_path / "games.jsonl").read_text().splitlines()
    record = json.loads(first)
    reply = cli("review", first, "--json").json
    assert reply == reviewed(record["moves"], record["opening"]).model_dump()
    assert any(move.mistake for move in reviewed(record["moves"]).moves[: record["opening"]])
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{first}\r\n".encode("utf-16"))))
    assert "X is negamax-2, and O is random." in cli("review", "-").out
    assert "several games" in cli("review", f"{first}\n{second}").refusal
    link = f"http://127.0.0.1:8000/?moves={record['moves']}&opening={record['opening']}"
    assert cli("review", link, "--json").json == reply
    assert "opening must be" in cli("review", json.dumps(record | {"opening": 43})).refusal


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((), "no moves to review"),
        (("4444444",), "which is full"),
        (('{"first": "a"',), "not a line of a match's records"),
        (("44", "--agnet"), "not a flag of review"),
        (("\n".join(["." * 7] * 5 + ["...x..."]),), "order of the moves"),
    ],
)
def test_the_command_refuses_what_is_not_a_game(cli, words, cause):
    assert cause in cli("review", *words).refusal


def test_a_defence_that_is_faultless_within_sight_is_searched_further_back():
    game = "4444466666215333234332222767715117555"
    reply = reviewed(game)
    ((ply, move),) = [(ply, move) for ply, move in enumerate(reply.moves) if move.lesson]
    assert (reply.deciding_move, move.lesson.severity) == (ply + 1, "inaccuracy")
    assert move.ends_in_after is None
    check_lesson(read_position(USUAL, game[:ply]), move)


def test_every_reason_is_true_on_a_board_with_an_odd_number_of_cells():
    kinds = {kind for game in games(12, 1, Rules(5, 5)) for kind in check_review(*game)}
    assert len(kinds) >= 5


def test_with_no_time_for_proofs_whatever_is_not_marked_as_an_estimate_is_true():
    lessons = 0
    for game, opening in games(12, seed=1):
        hurried, proven = reviewed(game.moves, opening, seconds=1e-9), reviewed(game.moves, opening)
        assert hurried.estimates == sum(move.estimate for move in hurried.moves) > 0
        assert hurried.turning_move in (None, proven.turning_move)
        for position, quick, sure in zip(game.so_far(), hurried.moves, proven.moves, strict=False):
            for field in ("outcome_before", "outcome_after", "ends_in_before", "ends_in_after"):
                assert getattr(quick, field) in (None, getattr(sure, field))
            assert quick.mistake == (sure.mistake and not quick.estimate)
            assert quick.estimate == (None in (quick.outcome_before, quick.outcome_after))
            if quick.lesson:
                lessons += 1
                columns = (quick.lesson.better_column, quick.column)
                better, played = (scores(position)[column - 1] for column in columns)
                assert better > played
    assert lessons >= 12


def test_a_large_board_gets_its_quick_proofs_and_its_best_members_estimates(cli, league):
    league.folder.mkdir()
    flags = "--seconds", 0.02, "--league", league.folder, "--no-bundled"
    out = cli("review", "8181818", "--rules", "8x7", *flags).out
    assert "8x7 has no member to estimate it" in " ".join(out.split())
    assert "Move 6, O in column 1: a blunder or worse. Column 8 was better." in out
    assert "forced win" not in out
    reply = cli("review", "8181818", "--rules", "8x7", *flags, "--json").json
    assert (reply["rules"], reply["estimates"], reply["estimated_by"]) == ("8x7", 6, None)
    assert (reply["moves"][0]["value"], reply["moves"][0]["best_column"]) == (None, None)

    publish_untrained(league, rules=Rules(8, 7))
    record = {"first": "a", "second": "b", "moves": "8181818", "status": "first_wins"}
    line = json.dumps(record | {"rules": "8x7"})
    reply = cli("review", line, *flags, "--json").json
    assert (reply["estimated_by"], reply["deciding_move"]) == ("toy-v1@400", 6)
    assert all(-1 <= move["value"] <= 1 and move["best_column"] for move in reply["moves"])
    assert "is an estimate by toy-v1@400" in " ".join(cli("review", line, *flags).out.split())
    assert "is for 8x7, but --rules is for 9x7" in cli("review", line, "--rules", "9x7").refusal
    assert "above 0" in cli("review", line, "--seconds", 0).refusal


def test_a_callers_own_deadline_ends_the_review():
    with pytest.raises(OutOfTime), within(0.01):
        reviewed("4545", rules=Rules(8, 7))


@pytest.mark.parametrize(
    ("rules", "moves", "said"),
    [(Rules(4, 4, 3), "414", "two in column 4"), (Rules(9, 9, 6), "556677889", "five in row 1")],
)
def test_a_lesson_names_the_length_of_the_line(rules, moves, said):
    position, unknown = read_position(rules, moves), Prospect(None, None, 6)
    lesson = lesson_for(Choice(position, 0, Prospect(-1, 1), 3, unknown), lambda *_: "4")
    assert lesson.reason.startswith(f"Red had {said}, and this doesn't block it.")
    assert len(lesson.cells) == rules.in_a_row - 1
