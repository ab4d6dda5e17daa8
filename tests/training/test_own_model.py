import numpy as np
import pytest
import torch

import c4league
from c4league.errors import BadRequest
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, read_rules
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import load_network
from c4train.play.model_file import ModelFile
from c4train.play.own_network import OwnNetwork, checked
from c4train.play.weights import module_weights
from tests.support import ROOT, live_positions
from tests.training.support import TINY, league_run, restored_run, resumed_from

BOARDS = as_boards(live_positions(40, plies=range(42)))
QUICK = {"win_rate_threshold": 0, "min_games": 1, "outside": ["negamax-1"], "iterations": 9}


def assert_plays_as(network, own):
    with torch.no_grad():
        expected = own.eval().judge(BOARDS)
    for found, wanted in zip(network(BOARDS), expected, strict=True):
        np.testing.assert_allclose(found, wanted.numpy(), atol=1e-4)


@pytest.mark.usefixtures("ray_address")
@pytest.mark.parametrize(
    "flags",
    [
        {"learner": "search", "simulations": 2, "workers": 1},
        {"learner": "ppo", "ppo_steps": 1024, "workers": 0},
    ],
    ids=["search", "ppo"],
)
def test_it_trains_publishes_and_resumes_without_its_file(league, tmp_path, flags):
    (file := tmp_path / "net.py").write_text(TINY)
    run = league_run(league, model=f"{file}:Net", **QUICK | flags)
    run.begin()
    file.unlink()
    trainer = run.trainer()
    own = trainer.algorithm.get_policy().model.network
    before = own.module.layers[0].weight.clone()
    line = trainer.step().line
    assert (line["published"], list(line["outside"])) == ("mine-v1", ["negamax-1"])
    assert not torch.equal(before, own.module.layers[0].weight)
    member = league.member("mine-v1")
    assert b"class Net" not in (member.folder / "policy_state.msgpck").read_bytes()
    assert_plays_as(load_network(member), own)
    assert c4league.load_agent("mine-v1@20", league.folder).move("121212").status == "first_wins"

    with resumed_from(trainer) as resumed:
        trainer.algorithm.stop()
        assert_plays_as(load_network(member), resumed.algorithm.get_policy().model.network)
        assert "mine-v1" in resumed.step().line["results"]

    file.write_text("changed, and no longer Python")
    for typed in ({}, {"model": f"{file}:Net"}, {"model": "moved.py:Net"}):
        assert league_run(league, resume=True, **typed).model_file.source == TINY
    with pytest.raises(BadRequest, match="began with --model"):
        league_run(league, resume=True, model=f"{file}:Other")

    copy = f"{run.folder.path}/model.py:Net"
    assert league_run(league, name="on", model=copy, start_from="mine-v1").origin == member
    assert league_run(league, name="x", exploit="mine-v1").origin is None
    assert "layers.0.weight" in module_weights(member)
    with pytest.raises(BadRequest, match="give the --model that it was trained with"):
        league_run(league, name="on", start_from="mine-v1")

    if flags["learner"] == "ppo":  # Its members are ONNX graphs, which RLlib can play against too.
        duel = restored_run(league, name="duel", opponent="mine-v1", workers=0).trainer().algorithm
        assert_plays_as(duel.get_policy("opponent").model.compiled(), own)
        assert duel.env_runner.sample().count > 0
        duel.stop()


@pytest.mark.parametrize("rules", [USUAL, read_rules("8x5")], ids=str)
def test_the_example_passes_the_checks_and_learns_from_mirrored_boards_too(rules):
    file, _ = checked(rules, ModelFile.read(f"{ROOT}/examples/conv_net.py:Net"))
    assert file.any_batch
    network, boards = OwnNetwork(rules, file), sample_boards(rules)
    assert torch.equal(network(boards)[0] < -1e8, network.judge(boards)[0] < -1e8)


def test_a_constructor_is_given_the_sizes_that_it_names():
    file = ModelFile("def sizes(in_a_row, rows=6, width=1): return in_a_row, rows, width", "sizes")
    assert file.build(read_rules("9x7x5")) == (5, 7, 1)


def test_a_network_for_the_usual_board_alone_is_told_how_to_fit_another(cli, tmp_path):
    (tmp_path / "net.py").write_text(TINY)
    refusal = cli("train", "league", "--model", "net.py:Net", "--rules", "8x7").refusal
    assert "It works on 7x6, but the rules are 8x7" in refusal


def test_a_network_that_fixes_its_batch_is_run_one_position_at_a_time(capsys):
    file, _ = checked(USUAL, ModelFile(TINY.replace("flatten(1)", "reshape(len(x), 42)"), "Net"))
    assert not file.any_batch
    assert "x.shape[0]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("first_lines", "encoding"),
    [
        ("# coding: koi8-r", "koi8-r"),
        ("#!python\r\n# -*- coding: cp1251 -*-", "cp1251"),
        ("", "utf-8-sig"),
    ],
)
def test_the_file_is_decoded_as_python_would_and_so_is_its_copy(tmp_path, first_lines, encoding):
    file, copy = tmp_path / "net.py", tmp_path / "copy.py"
    file.write_bytes(f"{first_lines}\ndef word():\n    return 'ход'\n".encode(encoding))
    copy.write_bytes(ModelFile.read(f"{file}:word").source.encode())
    for path, instead in ((file, None), (file, copy), (copy, None)):
        assert ModelFile.read(f"{path}:word", instead).build(USUAL) == "ход"


def test_a_released_runs_copy_is_utf_8_whatever_its_coding_line_says(tmp_path):
    (copy := tmp_path / "model.py").write_bytes("# coding: latin-1\nword = lambda: 'é'".encode())
    assert ModelFile.read("gone.py:word", instead=copy).build(USUAL) == "é"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import torch", "import torch +", "not Python"),
        ("import torch", "# coding: klingon\nimport torch", "unknown encoding: klingon"),
        ("import torch", "import torch, absent", "at line 2 (ModuleNotFoundError"),
        ("import torch", "import torch, beside", "imports beside from beside it"),
        ("class Net", "class Other", "has no Net; it has: Other"),
        ("__init__(self)", "__init__(self, size)", "Net() can't be built"),
        ('"signed"', '"mine"', "must be one of open-spiel"),
        ("Linear(42", "Linear(126", "fails on observations of shape [5, 6, 7] at line 9"),
        (", y[:, 7].tanh()", "", "logits [5, 7] and values [5], not [5, 7]"),
        ("y[:, :7],", "y[:, :7].softmax(1),", "leave out its last softmax"),
        ("y[:, :7],", "y[:, :7].sqrt(),", "gives NaN"),
        ("x.flatten(1))", "x.flatten(1)).detach()", "can't be trained"),
        ("y[:, :7],", "y[:, :7] + torch.rand_like(y[:, :7]),", "different answers"),
    ],
)
def test_a_faulty_network_is_refused_before_ray_starts(cli, tmp_path, old, new, cause):
    (tmp_path / "net.py").write_text(TINY.replace(old, new))
    (tmp_path / "beside.py").touch()
    assert cause in cli("train", "league", "--model", "net.py:Net").refusal
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [("net.py", "FILE.py:CLASS"), ("net.py:Net", "no file"), ("a.py:A --width 32", "no --width")],
)
def test_a_faulty_flag_is_named(cli, words, cause):
    assert cause in cli("train", "league", "--model", *words.split()).refusal
