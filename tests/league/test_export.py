import subprocess
import sys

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
from c4league.league.checkpoint import read_network
from c4league.nets.dense import ACTIVATIONS, Layer
from c4league.nets.designs import DenseDesign
from c4league.nets.graph import GraphNetwork
from c4league.nets.inputs import LAYOUTS
from c4league.nets.tracing import traced
from tests.league.onnx_networks import linear_network
from tests.support import bundled_league, live_positions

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

    np.save("in.npy", to_observations(BOARDS))
    subprocess.run([sys.executable, "-c", ONLY + RUN_ONNX, "numpy", "onnxruntime"], check=True)
    expected = read_network(bundled_league().member(member))(BOARDS)
    assert_same(list(np.load("out.npz").values()), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_dense_member_keeps_its_layout_filter_and_activations(layout):
    generator, size = np.random.default_rng(0), LAYOUTS[layout].size

    def draw(*shape):
        return generator.normal(0, 0.3, shape).astype(np.float32)

    trunk = [Layer(draw(size, size), draw(size), name) for name in ACTIVATIONS]
    policy, value = ([*trunk, Layer(draw(n, size) / 9, draw(n), "linear")] for n in (7, 1))
    design = DenseDesign(layout, draw(size), draw(size), 0.2, policy, value)
    assert_same(
        GraphNetwork(graph_of(design).SerializeToString())(BOARDS), design.network()(BOARDS)
    )


def test_an_exported_member_with_no_value_comes_back_with_none(cli):
    cli("export", "starter-sac-v2", "--format", "onnx", "--out", "net.onnx")
    assert not GraphNetwork(fit(onnx.load("net.onnx"), "open-spiel").graph).has_value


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


def column_for(agent, moves):
    position = Position.from_actions([int(digit) - 1 for digit in moves])
    observation = {"board": np.ravel(position.rows).tolist(), "mark": position.to_move}
    return agent(observation, {"rows": 6, "columns": 7, "inarow": 4, "actTimeout": 2}) + 1


def test_a_bot_needs_only_numpy(cli):
    cli("export", "ppo-v1", "--format", "kaggle", "--out", "bot.py")
    play = "names = {}; exec(open('bot.py').read(), names)\n"
    play += "print(names['agent']({'board': [0] * 42, 'mark': 1}, {'actTimeout': 0.1}))"
    assert int(subprocess.check_output([sys.executable, "-c", ONLY + play, "numpy"])) in range(7)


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
def test_a_bot_searches_around_even_a_network_that_knows_nothing(moves, columns):
    fitted = fit(linear_network([1, 126], outputs=["logits"]), "open-spiel")
    source = kaggle_bot("mine", onnx.load_from_string(fitted.graph), GraphNetwork(fitted.graph))
    assert column_for(loaded(source), moves) in columns


def test_a_bot_runs_the_usual_layers_and_names_an_operator_that_it_lacks():
    nn = torch.nn
    layers = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.GELU(), nn.BatchNorm2d(4), nn.ZeroPad2d((0, 1, 1, 0))),
        *(nn.Conv2d(4, 4, 2, groups=2), nn.SiLU(), nn.MaxPool2d(2), nn.Flatten(), nn.LayerNorm(36)),
        *(nn.Linear(36, 7), nn.LeakyReLU(), nn.LogSoftmax(1)),
    )

    def bot():
        graph = fit(traced(layers, torch.zeros(2, 2, 6, 7)), "pettingzoo").graph
        return kaggle_bot("mine", onnx.load_from_string(graph), GraphNetwork(graph))

    assert column_for(loaded(bot()), "4455") in (3, 6)
    layers.append(nn.Hardswish())
    with pytest.raises(BadRequest, match="operators HardSwish"):
        bot()
