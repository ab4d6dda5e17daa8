import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import c4league
from c4league import limits
from c4league.game.bitboard import legal_mask
from c4league.game.observation import to_observations
from c4league.game.position import as_boards
from c4league.league.checkpoint import load_network, load_policy
from c4league.league.importing.graphs import fit
from c4league.nets.graph import GraphNetwork
from tests.league.onnx_networks import linear_network, saved, signed_tactician, weights_for
from tests.support import live_positions

POSITIONS = live_positions(80, plies=range(42))
BOARDS = as_boards(POSITIONS)
CELLS = np.array([position.rows for position in POSITIONS])  # [B, 6, 7], top row first.
MOVER = np.array([position.to_move for position in POSITIONS])[:, None, None]
OWN, OTHER = CELLS == MOVER, CELLS == 3 - MOVER
SPIEL = np.stack([CELLS == 1, CELLS == 2, CELLS == 0], axis=1)[:, :, ::-1]


def assert_answers(network, seen, *, value=True):
    products = seen.reshape(len(seen), -1) @ weights_for(seen[0].size)
    logits, values = network(BOARDS)
    expected = softmax(np.where(legal_mask(BOARDS), products[:, :7], -np.inf), axis=1)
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
    assert_answers(GraphNetwork(fit(model, layout).graph), seen)


@pytest.mark.parametrize("opset", [7, 11, 21])
def test_probabilities_with_no_value_are_taken_from_any_operator_set(opset):
    shares = [("Softmax", ["logits"], "shares")]
    model = linear_network([1, 126], then=shares, outputs=["shares"], opset=opset)
    assert_answers(GraphNetwork(fit(model, "open-spiel").graph), SPIEL, value=False)


def test_a_network_whose_rows_affect_one_another_is_run_for_each_alone():
    mean = [("ReduceMean", ["logits"], "mean", {"axes": [0]}), ("Max", ["logits", "mean"], "mixed")]
    model = linear_network(["B", 126], then=mean, outputs=["mixed", "value"])
    assert_answers(GraphNetwork(fit(model, "open-spiel").graph), SPIEL)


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
    assert_answers(GraphNetwork(fit(model, "open-spiel").graph), SPIEL)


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
    actions = policy.compute_actions(to_observations(BOARDS), explore=False)[0]
    assert actions.tolist() == [reply.action for reply in player.answer(POSITIONS)]
    assert c4league.load_agent("mine@50").move("445").column in (3, 6)


def test_a_far_better_layout_is_suggested(cli, tmp_path):
    file = saved(signed_tactician(), tmp_path / "net.onnx")
    done = cli("import", file, "--id", "mine", "--layout", "kaggle", "--no-bundled")
    assert "of 200 wins in one" in done.out
    assert "with --layout signed it solves 400 of 400" in done.err


def changed(*then, outputs=("new",)):
    return linear_network(["B", 126], then=then, outputs=outputs)


def with_nan():
    model = changed(("Relu", ["logits"], "new"))
    model.graph.initializer[0].raw_data = np.full((126, 7), np.nan, np.float32).tobytes()
    return model


def with_data_in(location):
    model = linear_network(["B", 126])
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return model


def with_two_inputs():
    model = linear_network(["B", 126])
    model.graph.input.append(helper.make_tensor_value_info("mask", TensorProto.FLOAT, ["B", 7]))
    return model


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (linear_network(["B", 8, 8]), "shape [B, 8, 8], which no layout fits"),
        (linear_network([1, 6, 7]), "needs --layout kaggle or signed"),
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
    n = helper.make_tensor_value_info("n", TensorProto.INT64, [])
    go = helper.make_tensor_value_info("go", TensorProto.BOOL, [])
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    for_ever = helper.make_graph([helper.make_node("Neg", ["x"], ["y"])], "b", [n, go, x], [go, y])
    model = changed(("Loop", ["", "", "logits"], "new", {"body": for_ever}))
    file = saved(model, tmp_path / "net.onnx")
    monkeypatch.setattr(limits, "TRIAL_SECONDS", 0.1)
    assert "takes over 0.1 s" in cli("import", file, "--id", "mine").refusal
    monkeypatch.setattr(limits, "NETWORK_BYTES", 100)
    assert "over the limit of 100" in cli("import", file, "--id", "mine").refusal
