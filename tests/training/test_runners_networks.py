"""The fast forms of the learner's network answer as the network itself does."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from c4league.errors import RunFailed
from c4league.game.drawing import softmax
from c4league.game.rules import USUAL
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import read_weights
from c4league.nets.compiled import CompiledNetwork, weight_shapes
from c4train.play.model_file import ModelFile
from c4train.play.own_network import OwnNetwork
from c4train.search.networks import byte_products
from c4train.search.networks.gpu_server import MOST_ROWS, GpuServer
from c4train.search.networks.narrow import NarrowDesign
from tests.support import bundled_league
from tests.training.support import DEVICE, TINY

BOARDS = sample_boards(USUAL, 60)


@pytest.mark.parametrize("name", ["starter-v3", "starter-v82", "best"])
def test_bytes_give_nearly_the_answers_of_floats_in_any_batch(name, champion):
    weights = read_weights(champion if name == "best" else bundled_league().member(name))
    narrow = NarrowDesign(USUAL, weights).network()
    (logits, values), (true_logits, true_values) = (
        narrow(BOARDS),
        CompiledNetwork(USUAL, weights)(BOARDS),
    )
    assert np.abs(values - true_values).mean() < 0.01
    assert np.abs(softmax(logits) - softmax(true_logits)).sum(axis=1).mean() < 0.04
    np.testing.assert_array_equal(logits < -1e8, true_logits < -1e8)
    np.testing.assert_array_equal(narrow(BOARDS[5:8])[0], logits[5:8])


def test_a_network_of_zeros_gives_even_odds():
    weights = {
        name: np.zeros(shape, np.float32) for name, shape in weight_shapes(USUAL, 48, 1).items()
    }
    logits, values = NarrowDesign(USUAL, weights).network()(BOARDS[:1])
    assert not logits.any()
    assert not values.any()


def test_the_products_are_exact_even_at_their_largest():
    generator = np.random.default_rng(0)
    inputs, weights = (
        generator.integers(0, 128, (8, 48)),
        generator.integers(-127, 128, (1, 48, 48)),
    )
    inputs[0], weights[0, 0], weights[0, 1] = 127, 127, -127
    panels = byte_products.panels_of(weights).astype(np.int8, order="C")[0]
    terms, outputs = np.float32([[1], [2], [3]]).repeat(48, 1), np.zeros((8, 48), np.float32)
    byte_products.dense(
        inputs.astype(np.int8), np.full(8, 2, np.float32), 7, panels, terms, outputs
    )
    np.testing.assert_array_equal(outputs, (inputs @ weights[0].T + 2) * 2 + 3)


def test_a_processor_with_no_instruction_for_bytes_plays_in_floats(champion, monkeypatch):
    monkeypatch.setattr(byte_products, "FEATURE", "")
    weights = read_weights(champion)
    np.testing.assert_equal(
        NarrowDesign(USUAL, weights).network()(BOARDS), CompiledNetwork(USUAL, weights)(BOARDS)
    )


@pytest.fixture
def own():
    return OwnNetwork(USUAL, ModelFile(TINY, "Net")).to(DEVICE)


@pytest.fixture
def shared(own):
    network = GpuServer(own)
    yield network
    network.close()


def test_runners_that_share_a_network_each_get_their_own_answers_from_the_latest_weights(
    own, shared
):
    batches = [BOARDS[:0], BOARDS[:1], BOARDS[100:300], np.resize(BOARDS, (MOST_ROWS + 1, 2))] * 4
    for _ in range(2):
        design = shared.refreshed()
        with torch.no_grad():
            expected = [own.eval().judge(boards) for boards in batches]
            own.module.layers[0].weight += 0.1
        with ThreadPoolExecutor(4) as threads:
            answers = threads.map(lambda boards, design=design: design.network()(boards), batches)
        for found, wanted in zip(answers, expected, strict=True):
            for ours, theirs in zip(found, wanted, strict=True):
                np.testing.assert_allclose(ours, theirs.cpu(), atol=5e-3)


def test_a_shared_networks_fault_reaches_the_runner(own, shared):
    own.module.layers[0].weight.data[:] = torch.nan
    with pytest.raises(RunFailed, match="gave NaN"):
        shared.refreshed().network()(BOARDS)
    shared._module.layers[0] = torch.nn.Linear(1, 1)
    with pytest.raises(RunFailed, match="failed on the GPU: RuntimeError"):
        shared._design.network()(BOARDS)
