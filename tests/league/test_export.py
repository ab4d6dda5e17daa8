import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import torch
from scipy.special import softmax

from c4league.errors import BadRequest
from c4league.exchange.exporting.graphs import graph_of
from c4league.exchange.exporting.kaggle import kaggle_bot
from c4league.exchange.importing.graphs import fit
from c4league.game.observation import to_observations
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, read_rules
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import read_network
from c4league.nets.dense import ACTIVATIONS, Layer
from c4league.nets.designs import DenseDesign, ResidualDesign
from c4league.nets.graph import GraphNetwork
from c4league.nets.graph_wrapping import Outputs, feed_for, wrapped
from c4league.nets.inputs import layouts
from c4league.nets.tracing import traced
from tests.league.onnx_networks import changed, constant, linear_network
from tests.support import bundled_league, live_positions, publish_untrained, random_weights

# Early boards are the ones whose balance doesn't say which way they are mirrored.
BOARDS = as_boards([*live_positions(300, plies=range(42)), *live_positions(300, plies=range(9))])
ONLY = """
import sys
class Only:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, *sys.argv[1:]}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Only())
"""
RUN_ONNX = """
import numpy as np, onnxruntime
session = onnxruntime.InferenceSession("net.onnx")
np.savez("out.npz", *session.run(["logits", "value"], {"observation": np.load("in.npy")}))
"""


def assert_same(found, expected):
    assert softmax(found[0], axis=1) == pytest.approx(softmax(expected[0], axis=1), abs=1e-3)
    assert found[1] == pytest.approx(np.nan_to_num(expected[1]), abs=1e-3)


@pytest.mark.parametrize("member", ["starter-v98", "ppo-tf2-v3", "starter-sac-v2"])
def test_a_graph_gives_our_answers_with_only_onnxruntime(cli, tmp_path, member):
    reply = cli("export", member, "--format", "onnx", "--out", "net.onnx", "--json").json
    assert reply["bytes"] == (tmp_path / "net.onnx").stat().st_size
    model = onnx.load("net.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert {node.domain for node in model.graph.node} == {""}

    np.save("in.npy", to_observations(USUAL, BOARDS))
    subprocess.run([sys.executable, "-c", ONLY + RUN_ONNX, "numpy", "onnxruntime"], check=True)
    expected = read_network(bundled_league().member(member))(BOARDS)
    assert_same(list(np.load("out.npz").values()), expected)


def assert_same_as_a_graph(design):
    boards = BOARDS if design.rules == USUAL else sample_boards(design.rules)
    graph = GraphNetwork(design.rules, graph_of(design).SerializeToString())
    assert_same(graph(boards), design.network()(boards))


@pytest.mark.parametrize("rules", map(read_rules, ["4x4", "8x7", "4x4x3", "9x9x6"]), ids=str)
def test_the_features_of_any_board_are_written_as_operators(rules):
    assert_same_as_a_graph(ResidualDesign(rules, random_weights(0, rules=rules)))


@pytest.mark.parametrize("rules", [USUAL, read_rules("5x4")], ids=str)
@pytest.mark.parametrize("layout", layouts(USUAL))
def test_a_dense_member_keeps_its_layout_filter_and_activations(layout, rules):
    generator, size = np.random.default_rng(0), layouts(rules)[layout].size

    def draw(*shape):
        return generator.normal(0, 0.3, shape).astype(np.float32)

    trunk = [Layer(draw(size, size), draw(size), name) for name in ACTIVATIONS]
    policy, value = (
        [*trunk, Layer(draw(n, size) / 9, draw(n), "linear")] for n in (rules.columns, 1)
    )
    assert_same_as_a_graph(DenseDesign(rules, layout, draw(size), draw(size), 0.2, policy, value))


def test_an_export_says_its_rules_and_comes_back_with_them(cli, league):
    member, place = publish_untrained(league, rules=read_rules("5x4")), ("--league", league.folder)
    command = ("export", "best", "--format", "onnx", "--out", "net.onnx", "--json", *place)
    assert cli(*command, "--rules", "5x4").json["rules"] == "5x4"
    command = ("import", "net.onnx", "--id", "back", "--json", *place)
    assert (
        "the network is for 5x4, but --rules is for 5x4x3" in cli(*command, "--rules=5x4x3").refusal
    )
    assert cli(*command).json["rules"] == "5x4"
    boards = sample_boards(member.rules)
    assert_same(read_network(league.member("back"))(boards), read_network(member)(boards))


def test_an_exported_member_with_no_value_comes_back_with_none(cli):
    cli("export", "starter-sac-v2", "--format", "onnx", "--out", "net.onnx")
    assert not GraphNetwork(USUAL, fit(USUAL, onnx.load("net.onnx"), "open-spiel").graph).has_value


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("random --out a", "a member's id"),
        ("starter-v1@100 --out a", "no search"),
        ("starter-v0 --out a", "no member is named"),
        ("starter-v1 --out .", "is a folder"),
    ],
)
def test_what_cannot_be_exported_is_named(cli, tmp_path, words, cause):
    assert cause in cli("export", "--format", "onnx", *words.split()).refusal
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("format", ["onnx", "kaggle"])
def test_only_an_earlier_export_is_replaced_without_force(cli, tmp_path, format):
    file, command = tmp_path / "out", ("--format", format, "--out", "out")
    file.touch()
    for member in ("ppo-v1", "starter-sac-v2"):
        assert cli("export", member, *command).status == 0
    edited = file.read_bytes().replace(b"SECONDS = ", b"SECONDS = 9").replace(b"logits", b"scores")
    for own in (
        b"def agent(o, c): return 3\n",
        linear_network([1, 126]).SerializeToString(),
        edited,
    ):
        file.write_bytes(own)
        assert "add --force" in cli("export", "ppo-v1", *command).refusal
        assert file.read_bytes() == own
    assert cli("export", "ppo-v1", *command, "--force").status == 0
    assert b"ppo-v1, a " in file.read_bytes()


def loaded(source):
    """As Kaggle loads it: with no `__file__`, and by its last callable."""
    names = {}
    exec(source, names)
    return [each for each in names.values() if callable(each)][-1]


def bot_of(rules, model, layout):
    graph = fit(rules, model, layout).graph
    return loaded(
        kaggle_bot(rules, "mine", onnx.load_from_string(graph), GraphNetwork(rules, graph))
    )


def column_for(agent, moves, rules=USUAL):
    position = Position.from_actions(rules, [int(digit) - 1 for digit in moves])
    observation = {"board": np.ravel(position.rows).tolist(), "mark": position.to_move}
    sizes = {"rows": rules.rows, "columns": rules.columns, "inarow": rules.in_a_row}
    return agent(observation, sizes | {"actTimeout": 2}) + 1


def test_a_bot_needs_only_numpy(cli):
    cli("export", "ppo-v1", "--format", "kaggle", "--out", "bot.py")
    play = "names = {}; exec(open('bot.py').read(), names)\n"
    play += "print(names['agent']({'board': [0] * 42, 'mark': 1}, {'actTimeout': 0.1}))"
    assert int(subprocess.check_output([sys.executable, "-c", ONLY + play, "numpy"])) in range(7)


@pytest.fixture(scope="module")
def ignorant_bot():
    return bot_of(USUAL, linear_network([1, 126], outputs=["logits"]), "open-spiel")


@pytest.mark.parametrize(
    ("moves", "columns"),
    [
        ("121212", {1}),  # A win in one comes before a block.
        ("12121", {1}),
        ("4455", {3, 6}),  # Three with both ends open.
        ("44553", {2, 6}),  # Lost, but it blocks one end.
        ("54712566226127126621574377157631535333444", {4}),  # The last cell.
    ],
)
def test_a_bot_searches_around_even_a_network_that_knows_nothing(ignorant_bot, moves, columns):
    assert column_for(ignorant_bot, moves) in columns


@pytest.mark.parametrize(
    ("text", "answers"),
    [("4x4x3", {"1212": {1}, "121": {1}}), ("9x9x6", {"989898989": {9}, "4455667788": {3, 9}})],
)
def test_a_bot_plays_its_members_rules_and_no_others(cli, league, tmp_path, text, answers):
    rules = read_rules(text)
    member = publish_untrained(league, rules=rules)
    assert cli("export", member.folder, "--format", "kaggle", "--out", "bot.py").status == 0
    bot = loaded((tmp_path / "bot.py").read_text())
    for moves, columns in answers.items():
        assert column_for(bot, moves, rules) in columns
    with pytest.raises(ValueError, match=f"plays {rules.line_name} in a row on {rules.rows} rows"):
        column_for(bot, "1", replace(rules, in_a_row=4))

    names, position = bot.__globals__, live_positions(1, plies=[3], rules=rules)[0]
    node = names["Node"](position.mover, position.occupied, safe=names["BOTTOM"])
    names["BOT"].evaluate([node])
    assert node.value == pytest.approx(read_network(member)(as_boards([position]))[1][0], abs=1e-3)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([constant("axis", 1), ("CumSum", ["logits", "axis"], "new", {"reverse": 1})], "reverse=1"),
        ([("Cos", ["logits"], "wave"), ("Tan", ["wave"], "new")], "operators Cos, Tan"),
    ],
)
def test_what_a_bot_cannot_do_is_refused_by_name(nodes, cause):
    graph = wrapped(
        changed(*nodes), feed_for(USUAL, "open-spiel", [None, 126]), Outputs(value=False)
    )
    with pytest.raises(BadRequest, match=cause):
        kaggle_bot(USUAL, "mine", onnx.load_from_string(graph), GraphNetwork(USUAL, graph))


def test_a_bot_runs_the_usual_layers_and_names_an_operator_that_it_lacks():
    nn = torch.nn
    layers = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.GELU(), nn.BatchNorm2d(4), nn.ZeroPad2d((0, 1, 1, 0))),
        *(nn.Conv2d(4, 4, 2, groups=2), nn.SiLU(), nn.MaxPool2d(2), nn.Flatten(), nn.LayerNorm(36)),
        *(nn.Linear(36, 7), nn.LeakyReLU(), nn.LogSoftmax(1)),
    )

    def bot():
        return bot_of(USUAL, traced(layers, torch.zeros(2, 2, 6, 7)), "pettingzoo")

    assert column_for(bot(), "4455") in (3, 6)
    layers.register_forward_hook(lambda _layers, _seen, logits: logits.sin())
    with pytest.raises(BadRequest, match="operators Sin"):
        bot()
