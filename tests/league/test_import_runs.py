"""Whole experiments, as stock RLlib wrote them, and other leagues' members."""

import copy
import json
import pickle
import shutil
import tarfile

import numpy as np
import pytest

import c4league
from c4league.arena import placing
from c4league.game.bitboard import legal_mask
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.league.card import STATE_FILE
from tests.league.stock_experiments import ARCHIVE
from tests.league.stock_policies import OBSERVATIONS, POSITIONS, stock_policy
from tests.support import bundled_league, publish_copy


@pytest.fixture
def bring_in(cli, league, monkeypatch):
    monkeypatch.setattr(placing, "MATCHES", ((0, 100),))
    return lambda *words: cli("import", *words, "--league", league.folder, "--no-bundled")


def unpacked(stack, folder):
    """Its two trials."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, (x for x in archive if x.name.startswith(stack)))
    return sorted((folder / stack).glob("PPO_*"))


def state_of(trial, checkpoint, policy):
    return next((trial / checkpoint).glob(f"**/{policy}/*_state.pkl"))


def best_moves(state):
    """From the saved arrays of a policy with one hidden layer."""
    saved = pickle.loads(state.read_bytes())
    weights = saved.get("weights", saved)
    first, last = ("encoder.actor_encoder.net.mlp.0", "pi.net.mlp.0")
    if "weights" in saved:
        first, last = "_hidden_layers.0._model.0", "_logits._model.0"
    hidden = np.tanh(OBSERVATIONS @ weights[f"{first}.weight"].T + weights[f"{first}.bias"])
    logits = hidden @ weights[f"{last}.weight"].T + weights[f"{last}.bias"]
    return np.where(legal_mask(USUAL, as_boards(POSITIONS)), logits, -np.inf).argmax(1).tolist()


def origins(members):
    return [tuple(x["settings"][key] for key in ("trial", "checkpoint", "policy")) for x in members]


@pytest.mark.parametrize("stack", ["old", "new"])
def test_an_experiment_becomes_a_rated_run_and_a_repeat_adds_only_what_is_new(
    bring_in, league, tmp_path, stack
):
    one, two = unpacked(stack, tmp_path)
    early, late = "checkpoint_000000", "checkpoint_000001"
    command = (stack, "--id", "theirs", "--all", "--trust", "--json")
    assert "add --all" in bring_in(stack, "--id", "theirs", "--trust").refusal
    assert "add --trust" in bring_in(stack, "--id", "theirs", "--all").refusal
    shutil.rmtree(two / late)
    state_of(two, early, "main_v1").write_bytes(b"\x80\x05torn")
    not_yet = (one / late).rename(tmp_path / "aside")

    reply = bring_in(*command).json
    # main_v2 is a copy of main.
    expected = [(one.name, early, "main_v1"), (one.name, early, "main"), (two.name, early, "main")]
    assert origins(reply["members"]) == expected
    scripted, torn = reply["skipped"]
    assert (scripted["path"].endswith("/random"), scripted["cause"]) == (True, "it has no weights")
    assert torn["path"].startswith(two.name)
    assert "unreadable pickle" in torn["cause"]

    league.prune(league.member("theirs-v1"))
    not_yet.rename(one / late)
    again = bring_in(*command).json
    assert origins(again["members"]) == [(one.name, late, "main_v3"), (one.name, late, "main")]
    assert again["already_in"] == 3
    members = reply["members"] + again["members"]
    assert [x["id"] for x in members] == [f"theirs-v{n}" for n in range(1, 6)]
    assert [x["parent"] for x in members] == [None, "theirs-v1", None, "theirs-v2", "theirs-v4"]
    assert [x["seed"] for x in members] == [1, 1, 2, 1, 1]
    assert {(x["run"], x["elo"] is None, x["cpu_seconds"]) for x in members} == {
        ("theirs", False, 0)
    }
    assert str(tmp_path) not in (league.folder / "theirs-v5" / "member.json").read_text()
    for member, (trial, *place) in zip(members[1:], origins(members[1:]), strict=True):
        player = c4league.load_agent(str(league.folder / member["id"]))
        moves = [each.action for each in player.answer(POSITIONS)]
        assert moves == best_moves(state_of(tmp_path / stack / trial, *place))
    assert "Imported 0 into the run theirs, which had 5" in bring_in(*command[:-1]).out


def test_checkpoints_of_any_name_are_put_in_order_and_a_failure_takes_no_number(
    bring_in, league, tmp_path
):
    policy = stock_policy("ppo", model={"fcnet_hiddens": [4]})
    weights = copy.deepcopy(policy.get_weights())
    for step, factor in ((9, 1), (10, np.nan), (11, 2)):
        policy.set_weights({name: each * factor for name, each in weights.items()})
        policy.export_checkpoint(str(tmp_path / "saves" / f"step-{step}"))
    (tmp_path / "saves" / "checkpoint_000012").mkdir()
    printed = bring_in("saves", "--id", "theirs", "--all", "--trust").out
    assert "Skipped step-10: its weights hold NaN" in printed
    assert "Skipped checkpoint_000012: it holds no policy." in printed
    found = {x.id: x.card.settings["checkpoint"] for x in league.members()}
    assert found == {"theirs-v1": "step-9", "theirs-v2": "step-11"}


def test_the_last_checkpoint_shows_a_wrong_layout_before_any_comes_in(bring_in, league, tmp_path):
    """It has learnt to see three of a side's discs in a column, in the layout `signed`."""
    model = {"fcnet_hiddens": [42], "fcnet_activation": "relu"}
    policy = stock_policy("ppo", shape=(42,), model=model)
    policy.export_checkpoint(str(tmp_path / "trial" / "checkpoint_000000"))
    fours = sum(np.eye(21, 42, 7 * row) for row in range(4))
    learnt = {
        "_hidden_layers.0._model.0.weight": np.vstack([fours, -fours]),
        "_hidden_layers.0._model.0.bias": np.full(42, -2.0),
        "_logits._model.0.weight": np.tile(np.eye(7), 6),
    }
    policy.set_weights(policy.get_weights() | learnt)
    policy.export_checkpoint(str(tmp_path / "trial" / "checkpoint_000001"))
    refusal = bring_in("trial", "--id", "theirs", "--all", "--trust", "--layout", "kaggle").refusal
    assert "far better with --layout signed than as kaggle" in refusal
    assert league.ids() == []


def test_what_cannot_become_a_run_is_named_and_changes_nothing(bring_in, league, tmp_path):
    one, two = unpacked("old", tmp_path)
    publish_copy(league, "mine", bundled_league().member("ppo-v1"))
    command = ("--all", "--trust", "--id")
    assert bring_in(one / "checkpoint_000000", *command, "one", "--policy", "main").status == 0
    for words, cause in [
        ((one, *command, "mine"), "already has a run named mine"),
        ((two, *command, "one"), "came from other trials"),
        ((one, *command, "one", "--rules", "5x4"), "the run one is for 7x6"),
        ((two, *command, "two", "--layout", "kaggle"), "needs --layout open-spiel"),
        ((two, *command, "two", "--policy", "red"), "it has: main, main_v1, main_v2"),
        ((two, *command, "Two"), "won't do"),
        ((league.folder / "_ids", *command, "two"), "holds no RLlib policy"),
    ]:
        assert cause in bring_in(*words).refusal
    assert league.ids() == ["mine-v1", "one-v1"]


def test_a_colleagues_member_comes_in_under_any_id_as_a_run_of_its_own(bring_in, league, tmp_path):
    source = bundled_league().member("ppo-v38")
    theirs = shutil.copytree(source.folder, tmp_path / "theirs" / "renamed")
    publish_copy(league, "ppo", source)
    assert "is a league; give one member's" in bring_in(theirs.parent, "--id", "guest").refusal
    assert "takes no --layout" in bring_in(theirs, "--id", "guest", "--layout", "signed").refusal
    assert "is for 7x6" in bring_in(theirs, "--id", "guest", "--rules", "5x4").refusal

    reply = bring_in(theirs, "--id", "ppo", "--json").json
    assert (reply["run"], reply["parent"], reply["elo"] is None) == ("ppo-import", None, False)
    assert reply["settings"] == source.card.settings | {"copy_of": "ppo-v38"}
    for kept in ("games", "cpu_seconds", "seed", "algorithm", "network", "files"):
        assert reply[kept] == getattr(source.card, kept)

    card = json.loads((theirs / "member.json").read_text())
    (theirs / "member.json").write_text(json.dumps(card | {"cpu_seconds": float("nan")}))
    assert "not a valid card (cpu_seconds" in bring_in(theirs, "--id", "guest").refusal
    (theirs / "member.json").write_text(json.dumps(card))
    (theirs / STATE_FILE).write_bytes(b"other")
    assert "has been altered" in bring_in(theirs, "--id", "guest").refusal
    assert "guest" not in league.ids()
