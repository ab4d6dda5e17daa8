"""Which of an experiment's stored runs count, and that only --redo deletes the others."""

import shutil
from pathlib import Path

import pytest

import c4league
import c4train
from c4league.league.store import League
from c4train.experiment import digests
from tests.experiment.support import (
    FOLDER,
    contents,
    finish_with,
    train_with,
    variants_in,
    write,
)
from tests.support import ROOT, bundled_league, publish_copy

ONE = "seeds = 1\ncpu_minutes = 1\n[measure]\ngames = 16\n[variants.a]\n"
MEMBERS = ("starter-v1", "starter-v98")


def refusal_that_loses_nothing(cli, *flags):
    before = contents(FOLDER)
    refusal = cli("experiment", "e.toml", *flags).refusal
    assert contents(FOLDER) == before
    assert "--redo" in refusal
    return refusal


def redo(cli):
    """Without the training that follows."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("c4train.experiment.conduct._train", lambda *_: {})
        return cli("experiment", "e.toml", "--redo")


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A copy of our source, which stands for it."""
    for package in (c4league, c4train):
        root, others = Path(package.__file__).parent, shutil.ignore_patterns("__pycache__", "*.npz")
        shutil.copytree(root, tmp_path / root.name, ignore=others)
        monkeypatch.setattr(package, "__file__", str(tmp_path / root.name / "__init__.py"))

    def append(name, text):
        with (tmp_path / name).open("a") as file:
            file.write(text)

    return append


@pytest.mark.parametrize("seconds", [20, 60])
@pytest.mark.parametrize(
    ("changed", "cause"),
    [
        (ONE + "width = 48", "width was 32, and is now 48"),
        (ONE, "width was 32"),
        (ONE.replace("minutes = 1", "minutes = 2") + "width = 32", "cpu-minutes was 1.0"),
    ],
)
def test_a_changed_setting_is_refused_whether_or_not_a_run_has_ended(cli, changed, cause, seconds):
    [variant] = variants_in(ONE.replace("seeds = 1", "seeds = 2") + "width = 32")
    train_with(run := variant.runs[1], *MEMBERS, seconds=seconds)
    (notes := variant.folder / "my-notes").mkdir()
    write(changed)
    assert f"variant a, seed 2: {cause}" in refusal_that_loses_nothing(cli)
    assert "Deleting variant a, seed 2" in redo(cli).err
    assert (run.folder.path.exists(), notes.exists()) == (False, True)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-3])


@pytest.mark.parametrize("harm", [cut_short, Path.unlink])
@pytest.mark.parametrize(
    ("finished", "name"),
    [
        (False, "tune/trial/checkpoint_000001/learner.pt"),
        (False, "checkpoint.json"),
        (False, "run.json"),
        (False, "../variant.json"),
        (False, "league/a-s1-v1/policy_state.msgpck"),
        (True, "metrics.jsonl"),
        (True, "league/a-s1-v2/policy_state.msgpck"),
    ],
)
def test_a_damaged_run_is_named_and_redo_deletes_no_other(cli, finished, name, harm):
    a, b = variants_in(ONE + "[variants.b]")
    finish_with(b.runs[0], "starter-v1")
    finish_with(a.runs[0], *MEMBERS) if finished else train_with(a.runs[0], *MEMBERS, seconds=20)
    harm(a.runs[0].folder.path / name)
    refusal = refusal_that_loses_nothing(cli)
    assert "variant a, seed 1: " in refusal
    assert Path(name).name in refusal or "no run to resume" in refusal
    redo(cli)
    assert (a.runs[0].has_work, b.runs[0].finished) == (False, True)


def test_a_run_that_was_killed_after_its_last_line_is_not_trained_again(cli):
    train_with(run := variants_in(ONE)[0].runs[0], *MEMBERS)
    outcome = cli("experiment", "e.toml", "--json")
    assert (outcome.json["variants"][0]["runs"], run.finished) == (1, True)
    assert "Training" not in outcome.err


def test_a_model_counts_by_what_its_file_does(cli):
    net = (ROOT / "examples" / "conv_net.py").read_text()
    Path("net.py").write_text(net)
    finish_with(variants_in(ONE + 'model = "net.py:Net"')[0].runs[0], "starter-v1")

    Path("same.py").write_text(f"# A comment.\n{net}")
    Path("runs").rename("moved")
    write(ONE + 'model = "same.py:Net"')
    assert cli("experiment", "e.toml", "--runs", "moved", "--json").json["variants"][0]["runs"] == 1

    Path("moved").rename("runs")
    Path("same.py").write_text(net.replace("ReLU", "Tanh").replace("relu", "tanh"))
    assert "the model's file has changed" in refusal_that_loses_nothing(cli, "--keep")
    assert "the model's file has changed" in refusal_that_loses_nothing(cli, "--report-only")


def test_another_member_or_bot_at_the_same_path_is_noticed(cli):
    def put(bundled_id):
        shutil.rmtree("checkpoints", ignore_errors=True)
        publish_copy(League.open(), "own", bundled_league().member(bundled_id))

    put("starter-v1")
    Path("bot.py").write_text("def act(observation, configuration):\n    return 3\n")
    text = ONE + 'from = "own-v1"\n[variants.b]\nopponents = "bot.py"'
    for variant in variants_in(text, League.open()):
        finish_with(variant.runs[0], "starter-v1")
    put("starter-v3")
    Path("bot.py").write_text("def act(observation, configuration):\n    return 4\n")
    refusal = refusal_that_loses_nothing(cli)
    assert "own-v1 has changed" in refusal
    assert "bot.py has changed" in refusal


def test_runs_of_other_code_count_only_when_asked_for_and_are_marked(cli, source):
    finish_with(old := variants_in(ONE)[0].runs[0], "starter-v1")
    assert "Measuring" in cli("experiment", "e.toml").err
    source("c4train/search/selfplay.py", "# A comment.\n")
    for idle in ("commands/play.py", "exchange/exporting/kaggle.py", "arena/schemas.py"):
        source(f"c4league/{idle}", "WIDTH = 3\n")
    same = cli("experiment", "e.toml")
    assert (same.status, same.err, "other code" in same.out) == (0, "", False)

    source("c4train/search/selfplay.py", "LEARNING_RATE = 0.1\n")
    finish_with(new := variants_in(ONE + "[variants.b]")[1].runs[0], "starter-v98")
    refusal = refusal_that_loses_nothing(cli)
    assert "variant a, seed 1: the training code" in refusal
    assert "--keep" in refusal
    assert "a (other code)" in cli("experiment", "e.toml", "--report-only").out
    reply = cli("experiment", "e.toml", "--keep", "--json").json
    assert [variant["seeds"][0]["other_code"] for variant in reply["variants"]] == [True, False]
    rows = Path(reply["csv"]).read_text().splitlines()
    assert [row.rpartition(",")[2] for row in rows] == ["other_code", "true", "false"]
    redo(cli)
    assert (old.has_work, new.finished) == (False, True)


@pytest.mark.usefixtures("cli")
def test_a_run_that_went_on_under_other_code_keeps_both(source):
    train_with(run := variants_in(ONE)[0].runs[0], "starter-v1", seconds=20)
    first = digests.training_code()
    source("c4league/nets/residual.py", "WIDTH = 3\n")
    run.note_code()
    assert run.provenance().code == {first, digests.training_code()} != {first}


def test_a_measure_is_made_again_by_other_code_or_if_it_is_damaged(cli, source):
    finish_with(variants_in(ONE)[0].runs[0], *MEMBERS)
    report = ("experiment", "e.toml", "--report-only")
    first = cli(*report)
    assert "Measuring: 3 " in first.err
    next(FOLDER.glob(".measured/*/*.json")).write_text("[7]")
    again = cli(*report)
    assert ("Measuring: 1 " in again.err, again.out) == (True, first.out)
    source("c4league/search/tree.py", "EXPLORATION = 9\n")
    assert "Measuring: 3 " in cli(*report).err


def test_another_board_is_measured_by_elo_alone_and_boards_do_not_mix(cli):
    text = ONE + 'rules = "8x7"\n[variants.b]\n'
    assert "a is for 8x7, but variant b is for 7x6" in cli("experiment", write(text)).refusal
    for variant in variants_in(text + 'from = "starter-8x7-v1"'):
        finish_with(variant.runs[0], "starter-8x7-v1")
    reply = cli("experiment", "e.toml", "--json").json
    assert reply["positions"] == 0
    assert [(each["elo"] is None, each["mistake_rate"]) for each in reply["variants"]] == [
        (False, None)
    ] * 2
