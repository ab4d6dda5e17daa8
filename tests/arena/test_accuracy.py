import json

import numpy as np
import pytest

from benchmarks.strength import other_board
from benchmarks.support.bitbully_solver import Solver
from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.game.notation import read_position
from c4league.game.rules import USUAL, Rules

# negamax-1 takes the win in the first; in the second, the scores call that win a draw.
CLEAN = "121212\t18\t-3\t-18\t-18\t-18\t-18\t-18\n444444121212\t0\t5\t0\t-\t0\t0\t0\n"
KAGGLE = "".join(
    json.dumps(
        {
            "board": np.ravel(read_position(USUAL, moves).rows).tolist(),
            "score": 0,
            "move score": [-99 if score == "-" else int(score) for score in scores],
        }
    )
    + "\n"
    for moves, *scores in map(str.split, CLEAN.splitlines())
)


def test_a_mistake_is_a_worse_outcome_not_a_slower_win(cli, tmp_path):
    (tmp_path / "a.tsv").write_text(CLEAN)
    (tmp_path / "b.tsv").write_text("131313 1 18 0 0 0 0 0\n141414 -9 -1 -1 -1 -1 -1 -1\n")
    reply = cli("accuracy", "negamax-1", "a.tsv", "b.tsv", "--json").json
    assert (reply["positions"], reply["mistakes"], reply["rate"]) == (4, 1, 0.25)
    assert [(each["name"], each["mistakes"]) for each in reply["sets"]] == [
        ("a.tsv", 1),
        ("b.tsv", 0),
    ]


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\t", "  ").encode(),
        CLEAN.replace("\t", ", ").encode(),
        CLEAN.replace("\t-\t", "\t\t").replace("\t", ";").replace("\n", ";;\n").encode(),
        ('"' + CLEAN.replace("\t", '","').replace("\n", '"\n"'))[:-1].encode(),
        ("moves,1,2,3,4,5,6,7\n" + CLEAN).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        ("Prüfung 2026\n\nMoves\tc1\tc2\tc3\tc4\tc5\tc6\tc7\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("-", "\u2212").replace("\t5", "\t+5.0").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        *(CLEAN.replace("\t-\t", f"\t{mark}\t").encode() for mark in ("-1000", "-99", "NaN")),
        KAGGLE.encode(),
        f"```json\n{KAGGLE}```\n".encode(),
        KAGGLE.replace("-99", "null").replace("\n", "\r\n").encode("utf-16"),
        pytest.param(CLEAN.replace("\n", "\t" * 5000 + "\r" * 5000).encode(), id="margins"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "clean").write_text(CLEAN)
    (tmp_path / "saved").write_bytes(data)
    clean, saved = read_labelled(tmp_path / "clean"), read_labelled(tmp_path / "saved")
    assert np.array_equal(clean.boards, saved.boards)
    assert np.array_equal(clean.scores, saved.scores)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "\n448 0 0 0 0 0 0 0", "line 4: move 3 is 8"),
        ("4x4 0 0 0 0 0 0 0\n" + CLEAN, "line 1: move 2"),
        ("44x 0 0\n" + CLEAN, "line 1: expected the moves and seven scores"),
        (CLEAN + "44 0 0 0 - 0 0 0", "line 3: column 4 has room"),
        (CLEAN + "444444 0 0 0 0 0 0 0", "line 3: column 4 is full"),
        (CLEAN + "1212121 0 0 0 0 0 0 0", "line 3: the game is over"),
        (CLEAN + "4.44412E+11,0,0,0,0,0,0,0", "line 3: a spreadsheet has rounded"),
        (CLEAN + ",1,2,3,0,0,0,0", "line 3: the moves are missing"),
        (CLEAN + "#VALUE!,1,2,3,0,0,0,0", "line 3: move 1 is '#value'"),
        (CLEAN + "44 0 0 0 -99 0 0 0", "line 3: column 4 has room"),
        pytest.param(KAGGLE[:-20], "line 2: expected one whole JSON object", id="cut"),
        ('{"moves": "4", "move score": [0]}', "line 1: expected a list of seven scores"),
        ('{"move score": [0, 0, 0, 0, 0, 0, 0]}', "line 1: expected the position"),
        ('[\n {"moves": "4"}\n]', "one object on each line"),
        ("\n", "no positions"),
        ("4453²\t0\t0\t0\t0\t0\t0\t0", "line 1: '44532' has two readings"),
        *((f"{typo}\n44\n", "line 1: move") for typo in ("445x3", "x4453", "ddxc", "44xx3")),
        *((f"{noted}\n44\n", "line 1: move") for noted in ("d1 d2 oops", "4-4-5 won", "game ddec")),
        *((f"moves\n{lost}\n44\n", "line 2: move") for lost in ("4453 won", "Game 1: 4453")),
        ("lost 1 2 3 0 0 0 0\n44\n", "line 1: move 1"),
        ("44\nsecond part\n45\n", "line 2: move 1"),
        ("4453 1 2 3\n", "line 1: expected the moves and seven scores"),
        (CLEAN + "121212 0 0 0 0 0 0 0", "line 3 has the position of bad.txt, line 1, but other"),
        ("121212 -4\n" + CLEAN, "line 2 has the position of bad.txt, line 1, but other"),
    ],
)
def test_a_bad_line_is_named(cli, tmp_path, text, cause):
    (tmp_path / "bad.txt").write_text(text)
    assert cause in cli("accuracy", "random", "bad.txt").refusal


def test_a_title_is_named_as_it_is_left_out(cli, tmp_path):
    (tmp_path / "a.tsv").write_text("moves,1,2,3,4,5,6,7\n" + CLEAN)
    (tmp_path / "b.tsv").write_text("Spring 2026\n" + CLEAN)
    (said,) = cli("accuracy", "random", "a.tsv", "b.tsv").err.splitlines()
    assert said.endswith("b.tsv: taken as a heading: line 1 ('Spring 2026')")


def test_a_position_counts_once_however_it_is_reached(cli, tmp_path):
    (tmp_path / "once").write_text("4453\n")
    (tmp_path / "often").write_text("4453\n" * 99 + "5344\n")
    once = cli("accuracy", "negamax-1", "once", "--json").json
    reply = cli("accuracy", "negamax-1", "often", "once", "--json").json
    assert reply | {"sets": [], "stages": []} == once | {"sets": [], "stages": [], "repeats": 100}
    assert [(each["positions"], each["repeats"]) for each in reply["sets"]] == [(1, 99), (1, 0)]
    assert "leaves out 99 repeats" in cli("accuracy", "negamax-1", "often").out


def test_a_mirror_image_is_judged_but_does_not_narrow_the_interval(cli, tmp_path):
    (tmp_path / "mirrored").write_text("121212\n767676\n")
    reply = cli("accuracy", "negamax-1", "mirrored", "--json").json
    assert (reply["positions"], reply["mistakes"], reply["repeats"]) == (2, 0, 0)
    assert reply["rate_high"] == pytest.approx(0.975)  # That of one trial.


def test_the_mistakes_never_replace_an_input(cli, tmp_path):
    bot = "def agent(observation, configuration):\n    return 0\n"
    (tmp_path / "mine.csv").write_text(CLEAN)
    (tmp_path / "bot.py").write_text(bot)
    (tmp_path / "soft").symlink_to("mine.csv")
    (tmp_path / "hard").hardlink_to(tmp_path / "mine.csv")
    for out in ("mine.csv", "soft", "hard", "bot.py"):
        assert "would replace" in cli("accuracy", "bot.py", "mine.csv", "--mistakes", out).refusal
    assert [(tmp_path / name).read_text() for name in ("mine.csv", "bot.py")] == [CLEAN, bot]


def test_the_bundled_scores_are_the_solvers():
    solver = Solver()
    for line in BUNDLED_SET.read_text().splitlines()[2::100]:
        moves, *scores = line.split()
        assert solver.scores(read_position(USUAL, moves)) == [
            None if s == "-" else int(s) for s in scores
        ]


def test_the_bundled_set_ranks_agents_as_their_strength_does(cli):
    agents = ("random", "negamax-4", "best@0", "best@50")
    rates = [cli("accuracy", agent, "--json").json["rate"] for agent in agents]
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] < 0.02 < 0.25 < rates[0]


def test_a_file_for_another_board_has_its_columns_and_its_scores(cli, tmp_path):
    heading = "moves,a,b,c,d,e,f,g,h,i\n"
    rows = "9191919191,0,0,0,0,0,0,0,0,36\n1919191919,0,5,0,0,0,0,0,0,0\n"
    (tmp_path / "wide.csv").write_text(heading + rows)
    command = "accuracy", "negamax-1", "wide.csv", "--json"
    reply = cli(*command, "--rules", "9x9x6", "--mistakes", "wrong.jsonl").json
    assert (reply["rules"], reply["positions"], reply["mistakes"]) == ("9x9x6", 2, 1)
    assert read_labelled(tmp_path / "wrong.jsonl").rules == Rules(9, 9, 6)
    assert "seven scores, one or none, but found 10" in cli(*command).refusal
    assert "are for 7x6 only" in cli("accuracy", "random", "--rules", "9x9x6").refusal


def test_records_bring_their_rules(cli):
    cli("match", "random", "negamax-2", "--rules", "5x4", "--games", 4, "--records", "games.jsonl")
    reply = cli("accuracy", "perfect", "games.jsonl", "--json").json
    assert (reply["rules"], reply["mistakes"], reply["unproven"]) == ("5x4", 0, 0)
    refusal = cli("accuracy", "random", "games.jsonl", "--rules", "8x7").refusal
    assert "is for 5x4" in refusal
    assert "is for 8x7" in refusal


def test_what_the_solver_cannot_judge_in_time_is_left_out_and_counted(cli, tmp_path):
    (tmp_path / "early").write_text("45\n")
    (tmp_path / "late").write_text("818181\n")
    flags = "--rules", "8x7", "--seconds", 0.1
    reply = cli("accuracy", "negamax-1", "early", "late", *flags, "--json").json
    assert (reply["positions"], reply["mistakes"], reply["unproven"]) == (1, 0, 1)
    assert "no position was proven" in cli("accuracy", "random", "early", *flags).refusal


def test_the_benchmark_keeps_true_positions_and_counts_those_that_it_drops(tmp_path, capsys):
    options = {"rules": "5x4", "played_by": "random", "from_ply": 4, "nodes": 300}
    for count in (5, 10):  # The second run adds to the first one's file.
        other_board.main("perfect", count=count, file=tmp_path / "kept.tsv", **options)
        assert f"perfect: 0 mistakes in {count}," in capsys.readouterr().out
    assert other_board.DROPPED in (tmp_path / "kept.tsv").read_text()
