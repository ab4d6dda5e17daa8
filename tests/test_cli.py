import json
import os
import socket
import subprocess
import sys

import pytest

from tests.support import publish_copy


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


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["move", "448"], "move 3"),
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
