"""The `solve` command, and `accuracy` on positions that the solver must label."""

import contextlib
import itertools
import json
import signal

import pytest

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.game.rules import USUAL
from c4league.solver.lending import borrowed_solver

LINES = [line for line in BUNDLED_SET.read_text().splitlines()[2::20] if line.index("\t") > 11]
GAMES = [line.split()[0] for line in LINES]
BEST = [max(int(score) for score in line.split()[1:] if score != "-") for line in LINES]


def games_in(path):
    return [position.moves for position in read_labelled(path).positions()]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "labelled").write_text("\n".join(LINES))
    (tmp_path / "bare").write_text("\n".join(GAMES))
    (tmp_path / "pons").write_text("".join(f"{g} {s}\n" for g, s in zip(GAMES, BEST, strict=True)))
    return tmp_path


def test_the_board_has_each_columns_verdict_under_it(cli):
    *_, numbers, verdicts, _, summary, line = cli("solve", "444444121212").out.splitlines()
    assert numbers.split() == list("1234567")
    assert verdicts.split()[:3] == ["wins", "in", "1"]
    assert verdicts.index("full") == pytest.approx(numbers.index("4"), abs=2)
    assert (summary, line) == ("X to move wins in 1", "Best play: 1")
    assert "score 15" in cli("solve", "444444121212", "--scores").out


@pytest.mark.parametrize("workers", [1, 3])
def test_a_file_is_written_back_with_its_scores_in_order(cli, files, workers):
    assert (
        cli("solve", "--file", "bare", "--scores", "--workers", workers).out.splitlines() == LINES
    )


def test_as_json_each_result_has_its_time(cli, files):
    flags = ("--file", "pons", "--no-columns", "--scores", "--no-book", "--json")
    results = cli("solve", *flags).json["results"]
    assert [(each["moves"], each["score"]) for each in results] == [*zip(GAMES, BEST, strict=True)]
    assert all(each["cpu_seconds"] > 0 and each["columns"] is None for each in results)


def test_a_file_is_solved_on_a_cluster(cli, files, ray_address):
    assert cli("solve", "--file", "bare", "--scores", "--address", ray_address).out.split() == [
        field for line in LINES for field in line.split()
    ]


def test_accuracy_is_the_same_whoever_labels_the_positions(cli, files):
    (files / "outcomes").write_text(cli("solve", "--file", "bare").out)
    (files / "one").write_text(cli("solve", "--file", "bare", "--no-columns").out)
    names = ("labelled", "bare", "pons", "outcomes", "one")
    reply = cli("accuracy", "random", *names, "--mistakes", "wrong.jsonl", "--json").json
    (count,) = {each["mistakes"] for each in reply["sets"]}
    assert count > 10
    assert sum(stage["mistakes"] for stage in reply["stages"]) == reply["mistakes"] == count
    assert (reply["positions"], reply["repeats"]) == (len(LINES), 4 * len(LINES))

    wrong = [json.loads(line) for line in (files / "wrong.jsonl").read_text().splitlines()]
    for name in names:
        cli("accuracy", "random", name, "--mistakes", "alone.jsonl")
        alone = map(json.loads, (files / "alone.jsonl").read_text().splitlines())
        assert list(alone) == [each | {"set": name} for each in wrong]
    for each in wrong:
        scores = LINES[GAMES.index(each["moves"])].split()[1:]
        signs = [-2 if s == "-" else (int(s) > 0) - (int(s) < 0) for s in scores]
        assert each["right"] == [n + 1 for n, sign in enumerate(signs) if sign == max(signs)]
        assert each["played"] not in each["right"]
    assert cli("accuracy", "random", "wrong.jsonl", "--json").json["rate"] == 1


def test_no_mistake_in_n_still_leaves_room_for_some(cli, files):
    reply = cli("accuracy", "perfect", "labelled", "--json").json
    assert (reply["mistakes"], reply["rate_low"]) == (0, 0)
    assert reply["rate_high"] == pytest.approx(1 - 0.025 ** (1 / len(LINES)))


@pytest.mark.parametrize(
    "text",
    [
        "4453\n44\n",
        "moves\r\n4453\r\n\r\n44\r\n",
        "ddec\ndd\n",
        "d1 d2 e1 c1\nd1 d2\n",
        "1. d1 d2 2. e1 c1\n1. d1 d2\n",
        "4 4 5 3\n4 4\n",
        "4,4,5,3\n4,4\n",
        '{"actions": [3, 3, 4, 2]}\n{"moves": "44"}\n',
        "4453\t-2\n44 1\n",
        *(f"{first}\n44\n" for first in ("4453.0", "4453!", "4-4-5-3", "[4, 4, 5, 3]", "4,4,5,3")),
        "1. 4 4 2. 5 3\n1. 4 2. 4\n",
        'd1 d2 e1 c1\t-2\n"4,4",1\n',
        "Moves;Score\n4453;;;;;;;\nMoves;Score\n44;1\n",
        "4 4 5 3\ndd\n",
    ],
)
def test_bare_games_read_however_they_are_written(tmp_path, text):
    (tmp_path / "games").write_text(text)
    assert games_in(tmp_path / "games") == ["4453", "44"]


def test_each_line_of_a_mixed_file_is_read_by_its_own_form(tmp_path):
    games = {
        "1 2 3 4 5 6 7": "1234567",
        "4 -4 -2 -2 -1 -2 -2 -4": "4",
        "4453": "4453",
        "4 4 5 3 2 1 1 2": "44532112",
        "44 1": "44",
        "1. 4 4 2. 5 3 3. 2": "44532",
    }
    (tmp_path / "games").write_text("\n".join(games))
    assert games_in(tmp_path / "games") == list(games.values())


def test_solved_first_moves_read_back_as_first_moves(cli, tmp_path):
    for games in (["1", "2"], ["1", "2", "3"], ["1", "44"]):
        (tmp_path / "games").write_text("\n".join(games))
        (tmp_path / "solved").write_text(cli("solve", "--file", "games", "--no-columns").out)
        assert games_in(tmp_path / "solved") == games


def test_solve_does_not_take_a_move_for_a_score(cli, tmp_path):
    (tmp_path / "games").write_text("445 3\n444 3\n4 4\n")
    done = cli("solve", "--file", "games", "--no-columns")
    assert (done.status, "If that number is a move" in done.err) == (2, True)


def test_only_json_proves_a_line_and_it_is_in_the_time(cli, tmp_path):
    (tmp_path / "games").write_text("13333111\n")
    flags = ("solve", "--file", "games", "--no-columns")
    with borrowed_solver(USUAL) as solver:
        nodes = solver.nodes
    assert cli(*flags).out.endswith("13333111\t0\n")
    (quick,) = cli(*flags, "--json", "--no-line").json["results"]
    assert solver.nodes - nodes < 10  # The book's answer.
    (whole,) = cli(*flags, "--json").json["results"]
    assert (quick["line"], len(whole["line"])) == (None, 42 - 8)
    assert solver.nodes - nodes > 1000
    assert whole["cpu_seconds"] > quick["cpu_seconds"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_keeps_the_results_so_far(cli, files, monkeypatch, capsys, stop):
    @contextlib.contextmanager
    def interrupting_bar(unit, total):
        done = itertools.count(1)
        yield lambda _: next(done) == 3 and signal.raise_signal(stop)

    monkeypatch.setattr("c4league.commands.solving.progress_bar", interrupting_bar)
    with pytest.raises(SystemExit, match="130"):
        cli("solve", "--file", "bare", "--json")
    reply = json.loads(capsys.readouterr().out)
    assert reply["unsolved"] == len(GAMES) - 3
    assert [each["moves"] for each in reply["results"]] == GAMES[:3]


def test_another_board_is_solved_alone_and_from_a_file(cli, tmp_path):
    assert "X to move wins in 2" in cli("solve", "2233", "--rules", "5x5").out
    (tmp_path / "games").write_text("121212\n")
    flags = ("solve", "--rules", "5x5", "--file", "games", "--scores")
    assert cli(*flags).out == "# Rules: 5x5\n121212\t10\t0\t-9\t-9\t-9\n"
    (tmp_path / "solved").write_text(cli(*flags, "--json").out)
    assert json.loads((tmp_path / "solved").read_text())["results"][0]["rules"] == "5x5"


def test_a_long_proof_shows_what_is_proven_until_ctrl_c(cli, monkeypatch, capsys):
    def check():
        if "win; columns win ? loss" in capsys.readouterr().err:
            signal.raise_signal(signal.SIGINT)
        assert next(calls) < 1000

    calls = itertools.count()
    monkeypatch.setattr("c4league.commands.solve.QUIET_SECONDS", 0)
    monkeypatch.setattr("c4league.solver.verdicts.check_stop", check)
    with pytest.raises(SystemExit, match="130"):
        cli("solve", "121212", "--rules", "8x7")


def test_a_record_that_does_not_give_its_opening_loses_the_longest(tmp_path):
    record = {"first": "a", "second": "b", "moves": "1122335566", "status": "draw"}
    (tmp_path / "games").write_text(json.dumps(record))
    assert games_in(tmp_path / "games") == ["11223355", "112233556"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4453\n44 53\n", "line 2: '53' is not a score"),
        ("4453\n4 4\n", "line 2: '4 4' has two readings: the game 44, or the game 4 and a score"),
        ("4453 -2\n4 4 5\n1 2\n", "line 3: '1 2' has two readings"),
        ("4453 -2\n4 4\n", "line 2: the score is 4, but 4 is a loss"),
        ("4453\n1212121\n", "line 2: the game is over"),
    ],
)
def test_a_number_that_is_no_score_is_refused(cli, tmp_path, text, cause):
    (tmp_path / "games").write_text(text)
    assert cause in cli("accuracy", "random", "games").refusal


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["44", "--file", "bare"], "not both"),
        (["--file", "missing"], "can't read missing"),
        (["--file", "bare", "--workers", 0], "--workers"),
        (["44", "--score"], "--score"),
        (["1212121"], "the game is over"),
        (["--rules", "6x7"], "write 7x6"),
        (["5", "--rules", "4x4"], "1 to 4"),
    ],
)
def test_bad_input_is_refused(cli, files, words, cause):
    assert cause in cli("solve", *words).refusal
