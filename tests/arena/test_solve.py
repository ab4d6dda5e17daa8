"""The `solve` command, and `accuracy` on positions that the solver must label."""

import json

import pytest

from c4league.arena.labelled import BUNDLED_SET, read_labelled

LINES = [line for line in BUNDLED_SET.read_text().splitlines()[2::20] if line.index("\t") > 11]
GAMES = [line.split()[0] for line in LINES]
BEST = [max(int(score) for score in line.split()[1:] if score != "-") for line in LINES]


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
    assert sum(stage["mistakes"] for stage in reply["stages"]) == reply["mistakes"] == 5 * count

    wrong = [json.loads(line) for line in (files / "wrong.jsonl").read_text().splitlines()]
    assert [each | {"set": "bare"} for each in wrong[:count]] == wrong[count : 2 * count]
    for each in wrong[:count]:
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
    ],
)
def test_bare_games_read_however_they_are_written(tmp_path, text):
    (tmp_path / "games").write_text(text)
    assert read_labelled(tmp_path / "games").moves == ["4453", "44"]


def test_a_record_that_does_not_give_its_opening_loses_the_longest(tmp_path):
    record = {"first": "a", "second": "b", "moves": "1122335566", "status": "draw"}
    (tmp_path / "games").write_text(json.dumps(record))
    assert read_labelled(tmp_path / "games").moves == ["11223355", "112233556"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("4453\n44 53\n", "line 2: '53' is not a score"),
        ("4453\n4 4\n", "line 2: the score is 4, but 4 is a loss"),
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
    ],
)
def test_bad_input_is_refused(cli, files, words, cause):
    assert cause in cli("solve", *words).refusal
