import json
import os
import socket
import subprocess
import sys

import pytest

from c4league.game.rules import Rules
from tests.support import publish_copy, publish_untrained


def modules_after(arguments, cwd):
    script = f"import sys, c4league.cli as c; c.main({arguments}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, cwd=cwd)
    return set(done.stdout.decode().splitlines()[-1].split())


@pytest.mark.parametrize("command", [[], ["train", "league"], ["serve"], ["match"]])
def test_help_imports_nothing_heavy(command, tmp_path):
    assert not {"ray", "torch", "numba", "numpy"} & modules_after([*command, "--help"], tmp_path)


@pytest.mark.parametrize("command", [["train", "league", "--width", "1"], ["serve", "--best", "x"]])
def test_bad_input_is_refused_before_ray_is_imported(command, tmp_path):
    assert "ray" not in modules_after(command, tmp_path)


def test_a_move_starts_no_cluster_and_no_tensorflow(tmp_path):
    script = """
import os, sys, c4league.cli, psutil
os.environ.pop("RLLIB_TEST_NO_TF_IMPORT", None)
assert c4league.cli.main(["move", "121212"]) == 0
import ray
assert not ray.is_initialized() and not psutil.Process().children()
assert "tensorflow" not in sys.modules and "RLLIB_TEST_NO_TF_IMPORT" not in os.environ
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "plays column 1 and wins" in done.stdout


def test_a_position_may_be_typed_with_spaces_or_left_out(cli):
    assert cli("move", 4, 4, 5, 3, "--json").json == cli("move", "4453", "--json").json
    assert cli("move", "--json").json["column"] == 4


def test_members_shows_the_best_first(cli, champion):
    assert cli("members").out.splitlines()[2].startswith(f"{champion.id} (best)")
    assert cli("members", "--no-bundled", "--json").json == {"members": []}


def test_commands_take_rules_from_the_flag_a_member_or_a_link(cli, league, champion):
    def run(*words):
        return cli(*words, "--league", league.folder, "--no-bundled")

    publish_copy(league, "usual", champion)
    publish_untrained(league, "wide", rules=Rules(8, 7))
    for words in (
        ["88", "--agent", "wide-v1"],
        ["h1 h2", "--rules", "8x7"],
        ["http://127.0.0.1:8000/?rules=8x7&moves=88"],
    ):
        reply = run("move", *words, "--json").json
        assert (reply["rules"], len(reply["columns"]), reply["agent"][:4]) == ("8x7", 8, "wide")
    assert run("match", "random", "wide-v1", "--games", 2, "--json").json["rules"] == "8x7"
    assert "8x7, but usual-v1 is for 7x6" in run("match", "wide-v1", "usual-v1").refusal
    ratings = run("tournament", "--rules", "8x7", "--games", 2, "--json").json["ratings"]
    assert {each["agent"] for each in ratings} == {"random", "wide-v1@0"}
    usual, wide = run("members").out, run("members", "--rules", "8x7").out
    assert ("wide-v1" in usual, "wide-v1 (best)" in wide) == (False, True)
    assert usual.endswith("There are members for 8x7: `--rules 8x7` lists them.\n")
    assert "no members for 5x4" in run("members", "--rules", "5x4").out
    assert run("levels", "--rules", "8x7").out.splitlines()[1].split()[1] == "-"
    assert "wide-v1 is retired" in run("retire", "wide-v1").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["move", "448"], "move 3"),
        (["move", "--rules", "6x7"], "6x7x4"),
        (["move", "--rules", "5x4"], "no members for 5x4"),
        (
            ["match", "starter-v1", "random", "--rules", "5x4"],
            "is for 5x4, but starter-v1 is for 7x6",
        ),
        (["members", "--rules", ""], "not a set of rules"),
        (["move", "1212121"], "game is over"),
        (["move", "4", "--agent", "nobody"], "nobody"),
        (["move", "4", "--no-bundled"], "no members"),
        (["move", "4", "--temperature", "-1"], "temperature"),
        (["move", "4", "--agnet", "best"], "--agnet"),
        (["mvoe"], "mvoe"),
        (["members", "--league", __file__], "not a folder"),
        (["retire", "nobody"], "nobody"),
        (["accuracy", "random", "nothing.tsv"], "nothing.tsv"),
        (["serve", "--port", "70000"], "--port"),
        (["serve", "--replicas", "0"], "--replicas"),
    ],
)
def test_bad_input_is_one_line_and_status_2(cli, arguments, cause):
    assert cause in cli(*arguments).refusal


def test_a_taken_port_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in cli("serve", "--port", taken.getsockname()[1]).refusal


def test_users_text_never_acts_on_the_terminal_or_breaks_json(cli, tmp_path, league, champion):
    name = os.fsdecode(b"caf\xe9\x1b[2J\xc2\x9b.tsv")
    (tmp_path / name).write_text("Title \x1b[2J\n4453 0 0 0 0 0 0 0\n")
    card = publish_copy(league, "toy", champion).folder / "member.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"algorithm": "\x1b[2J\x9b"}))
    (league.folder / "matches").mkdir()
    (league.folder / "matches" / f"{name}.json").write_text("{")
    for command in (
        ["accuracy", "random", name],
        ["accuracy", "random", f"no-{name}"],
        ["members", "--league", league.folder],
    ):
        for done in (cli(*command), cli(*command, "--json")):
            shown = done.out + done.err
            assert ("[2J" in shown, shown.replace("\n", "").isprintable()) == (True, True)
    reply = cli("accuracy", "random", name, "--json").json
    assert reply["sets"][0]["name"] == "caf\\xe9\x1b[2J\x9b.tsv"
