import itertools
import shutil
import tempfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import c4league
from c4league import limits
from c4league.errors import AgentFailed
from c4league.exchange.importing.graphs import fit
from c4league.exchange.importing.probation import try_widely
from c4league.exchange.importing.tactics import beats_chance, likeliest_layout, try_tactics
from c4league.game.bitboard import PLAYING, legal_mask, plies, statuses
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.game.rules import USUAL, read_rules
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import load_network, load_policy, read_network
from c4league.nets.graph import GraphNetwork
from c4league.nets.graph_wrapping import Outputs, feed_for, wrapped
from c4league.nets.inputs import PUBLIC_LAYOUTS, layouts
from tests.league.onnx_networks import (
    changed,
    endless_after,
    linear_network,
    nan_with_discs_in,
    saved,
    signed_tactician,
    slow_to_open,
    weights_for,
    with_data_in,
)
from tests.support import bundled_league, live_positions

POSITIONS = live_positions(80, plies=range(42))
BOARDS = as_boards(POSITIONS)
CELLS = np.array([position.rows for position in POSITIONS])  # [B, 6, 7], top row first.
MOVER = np.array([position.to_move for position in POSITIONS])[:, None, None]
OWN, OTHER = CELLS == MOVER, CELLS == 3 - MOVER
SPIEL = np.stack([CELLS == 1, CELLS == 2, CELLS == 0], axis=1)[:, :, ::-1]


def network_of(model, layout="open-spiel"):
    return GraphNetwork(USUAL, fit(USUAL, model, layout).graph)


def untried(rules, model, layout, shape, value=False):
    """Without the checks of `fit`, which take a process."""
    feed = feed_for(rules, layout, [None, *shape])
    return GraphNetwork(rules, wrapped(model, feed, Outputs(value=value)))


def assert_answers(network, seen, *, value=True):
    products = seen.reshape(len(seen), -1) @ weights_for(seen[0].size)
    logits, values = network(BOARDS)
    expected = softmax(np.where(legal_mask(USUAL, BOARDS), products[:, :7], -np.inf), axis=1)
    assert softmax(logits, axis=1) == pytest.approx(expected, abs=1e-4)
    expected = products[:, 7].clip(-1, 1) if value else np.full(len(seen), np.nan)
    assert values == pytest.approx(expected, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize(
    ("layout", "seen", "batch", "kind"),
    [
        ("open-spiel", SPIEL.reshape(-1, 126), "B", "FLOAT"),
        ("open-spiel", SPIEL, 1, "DOUBLE"),
        ("open-spiel", SPIEL.transpose(0, 2, 3, 1), "B", "BOOL"),
        ("open-spiel-old", np.stack([OTHER, OWN, CELLS == 0], axis=1)[:, :, ::-1], "B", "FLOAT16"),
        ("kaggle", CELLS.reshape(-1, 42), 4, "INT64"),
        ("kaggle", CELLS, "B", "FLOAT"),
        ("kaggle", CELLS[:, None], "B", "UINT8"),
        ("pettingzoo", np.stack([OWN, OTHER], axis=3), "B", "INT8"),
        ("pettingzoo", np.stack([OWN, OTHER], axis=3).reshape(-1, 84), 1, "FLOAT"),
        ("pettingzoo", np.stack([OWN, OTHER], axis=1), "B", "FLOAT"),
        ("signed", 1 * OWN - OTHER, 1, "FLOAT"),
        ("signed", (1 * OWN - OTHER)[..., None], "B", "INT32"),
    ],
)
def test_each_layout_is_fed_in_the_usual_shapes_and_types(layout, seen, batch, kind):
    model = linear_network([batch, *seen.shape[1:]], kind=getattr(TensorProto, kind))
    assert_answers(network_of(model, layout), seen)


@pytest.mark.parametrize("opset", [7, 11, 21, onnx.defs.onnx_opset_version()])
def test_probabilities_with_no_value_are_taken_from_any_operator_set(opset):
    shares = [("Softmax", ["logits"], "shares")]
    model = linear_network([1, 126], then=shares, outputs=["shares"], opset=opset)
    assert_answers(network_of(model), SPIEL, value=False)


def test_a_network_whose_rows_affect_one_another_is_run_for_each_alone():
    mean = [("ReduceMean", ["logits"], "mean", {"axes": [0]}), ("Max", ["logits", "mean"], "mixed")]
    model = linear_network(["B", 126], then=mean, outputs=["mixed", "value"])
    assert_answers(network_of(model), SPIEL)


def test_a_branch_may_use_weights_from_outside_it():
    result = helper.make_tensor_value_info("inner", TensorProto.FLOAT, None)
    branch = helper.make_graph(
        [helper.make_node("MatMul", ["row", "w"], ["inner"])], "b", [], [result]
    )
    nodes = [
        ("Constant", [], "yes", {"value": numpy_helper.from_array(np.array(True))}),
        ("If", ["yes"], "chosen", {"then_branch": branch, "else_branch": branch}),
    ]
    model = linear_network([1, 126], then=nodes, outputs=["chosen", "value"])
    assert_answers(network_of(model), SPIEL)


def test_it_becomes_a_full_member_that_needs_neither_its_file_nor_its_data(cli, tmp_path):
    apart = {"save_as_external_data": True, "location": "net.data", "size_threshold": 100}
    file = saved(linear_network([1, 6, 7]), tmp_path / "theirs" / "net.ONNX", **apart)
    card = cli("import", file, "--id", "mine", "--layout", "signed", "--no-bundled", "--json").json
    shutil.rmtree(file.parent)
    assert card["imported"] == {"framework": "onnx", "layout": "signed"}
    assert card["elo"] is not None
    assert card["tactics"]["better_layout"] is None
    assert list(card["tactics"]["other_layouts"]) == ["kaggle"]

    player = c4league.load_agent("mine")
    assert_answers(player.agent.network, 1 * OWN - OTHER)
    assert_answers(load_network(player.spec.member), 1 * OWN - OTHER)
    policy = load_policy(player.spec.member)
    actions = policy.compute_actions(to_observations(USUAL, BOARDS), explore=False)[0]
    assert actions.tolist() == [reply.action for reply in player.answer(POSITIONS)]
    assert c4league.load_agent("mine@50").move("445").column in (3, 6)


def test_the_layout_is_found_by_trying_and_a_far_worse_one_needs_force(cli, tmp_path):
    command = ("import", saved(signed_tactician(), tmp_path / "net.onnx"), "--no-bundled", "--id")
    refusal = cli(*command, "forced", "--layout", "kaggle").refusal
    assert "--layout signed than as kaggle (it solves 400 of 400" in refusal
    printed = cli(*command, "forced", "--layout", "kaggle", "--force").out
    assert "Its layout is kaggle" in printed
    assert "\nIt does better with --layout signed (it solves 400 of 400" in printed
    found = cli(*command, "found", "--json").json
    assert (found["imported"]["layout"], found["tactics"]["solved"]) == ("signed", 400)
    assert (found["best"], found["new_best"]) == (True, "found")


@pytest.mark.parametrize("layout", PUBLIC_LAYOUTS)
def test_each_layout_is_fed_on_another_board(layout):
    rules = read_rules("8x5")
    boards, seen = sample_boards(rules), layouts(rules)[layout]
    model = linear_network(["B", *seen.shape], columns=8)
    network = untried(rules, model, layout, seen.shape, value=True)
    expected = seen.encode(boards) @ weights_for(seen.size, 8)[:, -1]
    assert network(boards)[1] == pytest.approx(expected.clip(-1, 1), abs=1e-4)


@pytest.mark.parametrize("rules", map(read_rules, ["4x4", "4x4x3", "9x9x6"]), ids=str)
def test_the_trial_tells_skill_from_chance_on_any_board(rules):
    model, shape = signed_tactician(rules), [rules.cells]
    networks = {layout: untried(rules, model, layout, shape) for layout in ("kaggle", "signed")}
    assert likeliest_layout(rules, networks) == "signed"
    assert try_tactics(rules, "signed", networks).solved == 400
    assert try_tactics(rules, "kaggle", networks).better_layout == "signed"
    assert beats_chance(rules, networks["signed"])
    blind = linear_network(["B", rules.cells], columns=rules.columns)
    assert not beats_chance(rules, untried(rules, blind, "signed", shape))


def test_a_network_is_tried_only_on_live_games_even_where_they_end_early():
    rules, seen = read_rules("4x4x3"), []
    try_widely(rules, seen.append)
    assert set(statuses(rules, np.concatenate(seen))) == {PLAYING}


def test_games_tell_the_two_open_spiel_layouts_apart():
    network = read_network(bundled_league().member("starter-v82"))

    def swapped(boards):
        """As a network for one of them plays when it is fed the other."""
        seen, first = boards.copy(), plies(USUAL, boards) % 2 == 0
        seen[first, 0] ^= seen[first, 1]
        return network(seen)

    for right, wrong in itertools.permutations(["open-spiel", "open-spiel-old"]):
        networks = {wrong: swapped, right: network}
        assert likeliest_layout(USUAL, networks) == right
        assert try_tactics(USUAL, wrong, networks).better_layout == right
        assert try_tactics(USUAL, right, networks).better_layout is None


@pytest.mark.parametrize(
    "fault", [KeyboardInterrupt, AgentFailed("a member's ONNX graph gave NaN")]
)
def test_an_import_that_ends_in_its_rating_games_leaves_nothing(cli, tmp_path, monkeypatch, fault):
    file = saved(signed_tactician(), tmp_path / "net.onnx")
    command = ("import", file, "--id", "mine", "--layout", "signed", "--no-bundled")
    answer = GraphNetwork.__call__

    def until_a_match_is_stored(network, boards):
        if list(tmp_path.glob("c4league-import-*/league/matches/*.json")):
            raise fault
        return answer(network, boards)

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr(GraphNetwork, "__call__", until_a_match_is_stored)
        if fault is KeyboardInterrupt:
            with pytest.raises(SystemExit, match="130"):
                cli(*command)
        else:
            assert "gave NaN" in cli(*command).refusal
    assert [*tmp_path.glob("checkpoints"), *tmp_path.glob("c4league-import-*")] == []


def with_nan():
    model = changed(("Relu", ["logits"], "new"))
    model.graph.initializer[0].raw_data = np.full((126, 7), np.nan, np.float32).tobytes()
    return model


def with_two_inputs():
    model = linear_network(["B", 126])
    model.graph.input.append(helper.make_tensor_value_info("mask", TensorProto.FLOAT, ["B", 7]))
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (linear_network(["B", 8, 8]), "shape [B, 8, 8], which no layout fits"),
        (linear_network([1, 6, 7]), "no better than chance on easy tactics in any layout"),
        (linear_network(["B", 7, 8, 2], columns=8), "would fit --rules 8x7. They don't show the"),
        (linear_network(["B", 126], columns=6), "would fit --rules 6x7x4."),
        (nan_with_discs_in([0, 7, 14, 6]), "NaN"),
        (changed(("Expm1", ["logits"], "new"), opset=29), "export it with opset_version=28"),
        (linear_network(["B", 126], kind=TensorProto.STRING), "of type string"),
        (with_two_inputs(), "its inputs are: observation, mask"),
        (
            changed(outputs=["value"]),
            "7 logits or probabilities for a position, but has shape [1, 1]",
        ),
        (changed(outputs=["logits", "row"]), "one value for a position, but has shape [1, 126]"),
        (changed(("Conjure", ["logits"], "new")), "needs the operator Conjure"),
        (changed(("MatMul", ["logits", "w"], "new")), "MatMul"),
        (changed(("Sqrt", ["logits"], "new")), "is NaN in some positions"),
        (changed(("RandomNormalLike", ["logits"], "new")), "different answers to one position"),
        (with_nan(), "tensor 'w' holds NaN"),
        (with_data_in("../outside.bin"), "'../outside.bin', outside its own folder"),
        (with_data_in("link.bin"), "outside its own folder"),
        (with_data_in("gone.bin"), "isn't beside it"),
        (b"<html>", "not an ONNX file"),
        (b"", "not an ONNX file"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_cannot_be_taken_is_named_and_changes_nothing(cli, tmp_path, model, cause):
    file = tmp_path / "theirs" / "net.onnx"
    file.parent.mkdir()
    file.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    (tmp_path / "outside.bin").write_bytes(bytes(126 * 7 * 4))
    (file.parent / "link.bin").symlink_to(tmp_path / "outside.bin")
    assert cause in cli("import", file, "--id", "mine").refusal
    assert not (tmp_path / "checkpoints").exists()


def test_a_network_past_the_limits_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "TRIAL_SECONDS", 1)
    for model in (endless_after(0), slow_to_open()):
        file = saved(model, tmp_path / "net.onnx")
        assert "takes over 1 s" in cli("import", file, "--id", "mine").refusal
    monkeypatch.setattr(limits, "NETWORK_BYTES", 100)
    assert "over the limit of 100" in cli("import", file, "--id", "mine").refusal


def test_a_graph_that_loops_only_late_in_a_game_is_stopped_there(monkeypatch):
    network = untried(USUAL, endless_after(10), "open-spiel", [126])
    assert np.isfinite(network(BOARDS[plies(USUAL, BOARDS) < 10])[0]).all()
    monkeypatch.setattr(limits, "TRIAL_SECONDS", 0.1)
    with pytest.raises(AgentFailed, match=r"ran for over 0\.1 s"):
        network(BOARDS)


def test_a_graph_in_onnxs_default_operator_set_is_converted():
    model = changed(("Gemm", ["row", "w"], "new"), opset=onnx.defs.onnx_opset_version())
    assert_answers(network_of(model), SPIEL, value=False)
