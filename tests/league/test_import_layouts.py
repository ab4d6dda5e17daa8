"""Encodings and heads as people really make them."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import c4league
from c4league.errors import BadRequest
from c4league.exchange.importing.graphs import fit
from c4league.exchange.importing.probes import Probe
from c4league.exchange.importing.tactics import likeliest_layout
from c4league.game.observation import to_boards, to_observations
from c4league.game.rules import USUAL
from c4league.league.checkpoint import read_network
from c4league.nets.encodings import NAMED, read_layout
from c4league.nets.graph import GraphNetwork
from c4league.nets.graph_wrapping import feed_for
from c4league.nets.inputs import layouts
from tests.league.onnx_networks import (
    changed,
    constant,
    linear_network,
    saved,
    signed_tactician,
    weights_for,
)
from tests.league.test_import_onnx import BOARDS, CELLS, MOVER, OTHER, OWN, SPIEL, assert_answers
from tests.support import bundled_league

EVERYWHERE = np.ones_like(CELLS)


def test_the_five_names_mean_what_the_environment_shows():
    for name, encoding in NAMED.items():
        seen = encoding.encode(USUAL, to_observations(USUAL, BOARDS))
        assert (str(encoding), seen.tolist()) == (
            name,
            layouts(USUAL)[name].encode(BOARDS).tolist(),
        )


@pytest.mark.parametrize(
    ("layout", "seen"),
    [
        ("planes=opponent+empty+mover", np.stack([OTHER, CELLS == 0, OWN], axis=1)),
        ("Signed, start=bottom", (1 * OWN - OTHER)[:, ::-1]),
        ("kaggle,order=columns", CELLS.transpose(0, 2, 1).reshape(-1, 42)),
        (
            "planes=numbered-mover+signed-turn",
            np.stack([OWN + 2 * OTHER, (3 - 2 * MOVER) * EVERYWHERE], 1),
        ),
        (  # Its shape shows that the columns come first, and the planes last.
            "planes=second+first+second-to-move+zeros",
            np.stack([CELLS == 2, CELLS == 1, (MOVER - 1) * EVERYWHERE, 0 * CELLS], 3).swapaxes(
                1, 2
            ),
        ),
    ],
)
def test_a_layout_is_fed_by_its_parts(layout, seen):
    fitted = fit(USUAL, linear_network(["B", *seen.shape[1:]]), layout)
    assert_answers(GraphNetwork(USUAL, fitted.graph), seen)


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("petting-zoo", "'petting-zoo' is no layout or plane; give one of open-spiel"),
        ("planes=mover+", "'' is no layout or plane"),
        ("start=top", "'' is no layout or plane"),
        ("signed,start=left", "start is top or bottom, not 'left'"),
        ("signed,rows=top", "'rows' but its parts are"),
        ("signed,planes=mover", "'planes' twice"),
        ("+".join(["ones"] * 33), "at most 32 planes"),
    ],
)
def test_a_layout_that_cannot_be_read_is_refused(layout, cause):
    with pytest.raises(BadRequest) as refusal:
        read_layout(layout)
    assert cause in refusal.value.message


@pytest.mark.parametrize(
    ("batch", "last", "layout", "weights"),
    [
        ("B", "Identity", "open-spiel", (1, 0, -1)),
        (1, "Softmax", "open-spiel,draw=last", (1, -1, 0)),
        ("B", "LogSoftmax", "open-spiel,value=opponent", (-1, 0, 1)),
    ],
)
def test_three_outcomes_may_come_before_log_probabilities(batch, last, layout, weights):
    nodes = [
        constant("three", weights_for(126)[:, :3]),
        ("MatMul", ["row", "three"], "scores"),
        (last, ["scores"], "outcomes"),
        ("LogSoftmax", ["logits"], "policy"),
    ]
    model = linear_network([batch, 126], then=nodes, outputs=["outcomes", "policy"])
    network = GraphNetwork(USUAL, fit(USUAL, model, layout).graph)
    outcomes = softmax(SPIEL.reshape(-1, 126) @ weights_for(126)[:, :3], axis=1)
    assert network(BOARDS)[1] == pytest.approx(outcomes @ weights, abs=1e-4)
    assert_answers(lambda x: (network(x)[0], np.full(len(x), np.nan)), SPIEL, value=False)


def test_a_chosen_move_is_not_taken_for_a_value():
    model = changed(("ArgMax", ["logits"], "new", {"axis": 1}), outputs=["new", "logits", "value"])
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.INT64
    assert_answers(GraphNetwork(USUAL, fit(USUAL, model, "open-spiel").graph), SPIEL)


def in_three_planes():
    """The tactician, behind planes for the opponent, empty and the mover, as [B, 7, 6, 3] from the
    bottom. Its first output is -1 where the mover can win: a value for the opponent."""
    model = signed_tactician()
    signs = np.zeros((7, 6, 3, 42), np.float32)
    for column, row in np.ndindex(7, 6):
        signs[column, row, :, 7 * (5 - row) + column] = (-1, 0, 1)
    graph, node = model.graph, helper.make_node
    before = [node("Flatten", ["planes"], ["flat"]), node("MatMul", ["flat", "signs"], ["board"])]
    after = [
        node("ReduceMax", [graph.output[0].name], ["most"], axes=[1]),
        node("Div", ["most", "scale"], ["value"]),
    ]
    constants = {"signs": signs.reshape(126, 42), "scale": np.float32(-99)}
    whole = helper.make_graph(
        [*before, *graph.node, *after],
        "theirs",
        [helper.make_tensor_value_info("planes", TensorProto.FLOAT, ["B", 7, 6, 3])],
        [helper.make_tensor_value_info("value", TensorProto.FLOAT, None), *graph.output],
        [*graph.initializer, *(numpy_helper.from_array(x, name) for name, x in constants.items())],
    )
    return helper.make_model(whole, opset_imports=model.opset_import)


def test_every_part_is_found_by_trying_and_printed(cli, tmp_path):
    command = ("import", saved(in_three_planes(), tmp_path / "net.onnx"), "--no-bundled", "--id")
    seen = "planes=opponent+empty+mover,channels=last,start=bottom,order=columns"
    assert (
        f"--layout {seen},value=opponent than" in cli(*command, "a", "--layout=open-spiel").refusal
    )
    assert "doesn't tell a won game from a lost one" in cli(*command, "a", "--layout", seen).refusal
    printed = cli(*command, "found").out
    assert f"Its layout is {seen},value=opponent." in printed
    assert "takes 200 of 200 wins in one and makes 200 of 200" in printed
    reply = c4league.load_agent("found").move("121212")
    assert (reply.column, reply.value) == (1, 1)


def behind(layout, values):
    """A bundled member that reads the discs' planes of this layout, and nothing else."""
    network, encoding = read_network(bundled_league().member("starter-v82")), read_layout(layout)
    feed = feed_for(USUAL, layout, [None, 3, 6, 7])

    def answer(seen):
        planes = dict(zip(encoding.planes, seen[:, :, ::-1].swapaxes(0, 1), strict=True))
        one, other = (
            planes.get(x, planes.get(y)) for x, y in [("first", "mover"), ("second", "opponent")]
        )
        discs = np.stack([one, other * (1 - one), 0 * one], axis=1).reshape(-1, 126).clip(0, 1)
        boards, turns = to_boards(USUAL, discs), discs.sum(axis=1).astype(int) % 2
        if "mover" in planes:
            boards[turns == 1, 0] ^= boards[turns == 1, 1]
        logits, own = network(boards)
        return logits, values(own[:, None], turns[:, None])

    return Probe(USUAL, feed.places.shape, answer)


def outcomes_of(value, _turns):
    return np.hstack([value.clip(0), (-value).clip(0), 1 - abs(value)])


@pytest.mark.parametrize(
    ("layout", "values"),
    [
        ("planes=first+empty+second,value=first", lambda value, turns: value * (1 - 2 * turns)),
        ("planes=empty+opponent+mover,draw=last", outcomes_of),
    ],
)
def test_play_shows_whose_the_marks_are_and_decided_games_whose_the_value_is(layout, values):
    probe = behind(layout, values)
    found = probe.with_its_value(likeliest_layout(USUAL, probe.networks()))
    assert read_layout(found) == read_layout(layout)


def test_an_untrained_network_suits_none_of_hundreds_of_layouts():
    for seed in range(4):
        weights = np.random.default_rng(seed).normal(size=(126, 8))
        probe = Probe(USUAL, (126,), lambda x, w=weights: np.split(x @ w, [7], axis=1))
        assert len(probe.networks()) > 400
        assert probe.with_its_value(likeliest_layout(USUAL, probe.networks())) == "open-spiel"


def test_a_network_with_more_planes_than_are_tried_is_told_how_to_name_them(cli, tmp_path):
    onnx.save(linear_network(["B", 5, 6, 7]), tmp_path / "net.onnx")
    refusal = cli("import", "net.onnx", "--id", "mine").refusal
    assert "5 planes, such as planes=mover+opponent+zeros+zeros+zeros" in refusal
