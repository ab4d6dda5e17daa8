"""Encodings and heads as people really make them."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.special import softmax

import c4league
from c4league.errors import BadRequest
from c4league.exchange.importing.convert import convert
from c4league.exchange.importing.graphs import fit
from c4league.exchange.importing.probes import Probe
from c4league.exchange.importing.tactics import likeliest_layout
from c4league.exchange.importing.verdict import checked_layout
from c4league.game.bitboard import legal_mask
from c4league.game.observation import to_boards, to_observations
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, read_rules
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import read_network
from c4league.nets.encodings import NAMED, read_layout
from c4league.nets.graph import GraphNetwork
from c4league.nets.graph_wrapping import feed_for
from c4league.nets.inputs import PUBLIC_LAYOUTS, layouts
from c4league.nets.sessions import open_session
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
    assert tuple(NAMED) == PUBLIC_LAYOUTS
    for rules in (USUAL, read_rules("5x4")):
        boards = sample_boards(rules)
        for name, encoding in NAMED.items():
            seen, shown = (
                encoding.encode(rules, to_observations(rules, boards)),
                layouts(rules)[name],
            )
            assert (str(encoding), seen.tolist()) == (name, shown.encode(boards).tolist())
            assert shown.shape in encoding.shapes(rules)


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
    refusal = cli(*command, "a", "--layout", seen).refusal
    assert f"moves suit {seen}, but its value needs --layout {seen},value=opponent" in refusal
    assert "doesn't tell a won game from a lost one" in refusal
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


@pytest.fixture(scope="module")
def tactician():
    session = open_session(fit(USUAL, signed_tactician(), "signed").model.SerializeToString())
    return lambda signed: session.run(None, {"board": signed.reshape(-1, 42)})[0]


@pytest.mark.parametrize(
    "layout",
    [
        "planes=first-to-move+empty+first+second",
        "planes=second+signed-turn+first+empty",
        "planes=first+second-to-move+second",
    ],
)
def test_planes_are_found_in_any_order(tactician, layout):
    planes = read_layout(layout).planes
    turn = next(name for name in planes if name.endswith(("move", "turn")))

    def answer(seen):
        """It needs every plane."""
        named = dict(zip(planes, seen.swapaxes(0, 1), strict=True))
        mark = named[turn].mean(axis=(1, 2), keepdims=True)
        sign = {"first-to-move": 2 * mark - 1, "second-to-move": 1 - 2 * mark}.get(turn, mark)
        discs = named["first"] - named["second"]
        logits = tactician(discs * np.where(abs(sign) == 1, sign, 1))
        logits[:, 3] += 500 * (abs(sign) != 1).ravel() * (discs[:, 5, 0] == 0)
        if "empty" in named:
            logits[:, 0] += 500 * (named["empty"][:, 5, 6] == abs(discs[:, 5, 6]))
        return logits, logits[:, :0]

    probe = Probe(USUAL, (len(planes), 6, 7), answer)
    found = probe.candidates()[likeliest_layout(USUAL, probe.candidates())]
    right = answer(feed_for(USUAL, layout, [None, *probe.shape]).inputs(BOARDS))[0]
    assert (found(BOARDS)[0] == np.where(legal_mask(USUAL, BOARDS), right, -np.inf)).all()


def with_values(tmp_path, *outputs):
    """The tactician's file. `value` is 1 where it can win, and -1 where it can't block all."""
    model, node = signed_tactician(), helper.make_node
    graph, numbers = model.graph, {"half": 0.5, "one": 1, "fifty": 50}
    graph.initializer.extend(numpy_helper.from_array(np.float32(x), k) for k, x in numbers.items())
    graph.initializer.append(numpy_helper.from_array(np.ones((7, 1), np.float32), "each"))
    logits = graph.output[0].name
    steps = [
        *(("Sub", [logits, "fifty"], "over"), ("Relu", ["over"], "wins")),
        *(("MatMul", ["wins", "each"], "all_wins"), ("Sign", ["all_wins"], "won")),
        *(("Sign", [logits], "urgent"), ("MatMul", ["urgent", "each"], "count")),
        *(("Sub", ["count", "one"], "more"), ("Relu", ["more"], "many")),
        *(("Sign", ["many"], "forked"), ("Sub", ["one", "won"], "not_won")),
        *(("Mul", ["forked", "not_won"], "lost"), ("Sub", ["won", "lost"], "value")),
        *(("Mul", ["value", "fifty"], "logit"), ("Sigmoid", ["logit"], "chance")),
        *(("Sub", ["fifty", "value"], "moves_left"), ("Max", ["value", "half"], "hopeful")),
    ]
    graph.node.extend(node(kind, takes, [gives]) for kind, takes, gives in steps)
    graph.output.extend(helper.make_tensor_value_info(x, TensorProto.FLOAT, None) for x in outputs)
    return saved(model, tmp_path / "net.onnx")


def checked(file, layout=None, force=False):
    """-> its layout, its values in a won position and a lost one, and the doubts."""
    newcomer = convert(None, file, layout)
    used = newcomer.training.imported.layout
    network = GraphNetwork(USUAL, fit(USUAL, onnx.load(file), used).graph)
    positions = [Position.from_actions(USUAL, x) for x in ([0, 1] * 3, [3, 3, 4, 4, 2])]
    values = network(as_boards(positions))[1].round(3).tolist()
    return used, values, checked_layout(newcomer, network, force)[1]


def test_a_value_from_0_to_1_is_found_and_asked_for(tmp_path):
    file = with_values(tmp_path, "chance")
    assert checked(file) == ("signed,range=0..1", [1, -1], [])
    with pytest.raises(BadRequest, match=r"needs --layout signed,range=0\.\.1 \(it runs from 0 to"):
        checked(file, "signed")
    assert checked(file, "signed,range=0..1") == checked(file)
    (doubt,) = checked(file, "signed,value=opponent", force=True)[2]
    assert "doesn't tell a won game from a lost one as given" in doubt


def test_a_value_that_never_expects_to_lose_keeps_its_range(tmp_path):
    assert checked(with_values(tmp_path, "hopeful"), "signed")[:2] == ("signed", [1, 0.5])


@pytest.mark.parametrize("layout", [None, "signed"])
def test_the_value_is_the_output_that_puts_won_above_lost(tmp_path, layout):
    assert checked(with_values(tmp_path, "moves_left", "value"), layout) == ("signed", [1, -1], [])


def test_a_value_that_no_reading_fits_is_remarked_on(tmp_path):
    (doubt,) = checked(with_values(tmp_path, "moves_left"))[2]
    assert "doesn't tell a won game from a lost one in any reading" in doubt


def test_a_layout_in_doubt_is_asked_for_or_remarked_on(tmp_path):
    file = saved(signed_tactician(), tmp_path / "net.onnx")
    found = convert(None, file, None)
    network = found.probe.networks()["signed"]

    def doubts(newcomer, layout, is_blind):
        def play(boards):
            logits, values = network(boards)
            blind = is_blind(boards, logits)
            return np.where(blind[:, None], legal_mask(USUAL, boards), logits), values

        source = found.training.imported.model_copy(update={"layout": layout})
        return checked_layout(newcomer.with_card(imported=source), play, force=False)[1]

    def to_wins(_boards, logits):
        return logits.max(axis=1) > 50

    def to_some(boards, _logits):
        return boards[:, 1] % 13 == 0

    alone = replace(found, probe=replace(found.probe, holds=lambda x: not x.name))
    with pytest.raises(BadRequest, match=r"no layout that was tried suits .* with --layout"):
        doubts(alone, "planes=signed-opponent", to_wins)
    assert "only the best of those tried" in doubts(found, "signed", to_wins)[0]
    (doubt,) = doubts(replace(found, by_trial=False), "kaggle", to_some)
    assert doubt.startswith("It does better with --layout signed (it solves 400 of 400")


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
