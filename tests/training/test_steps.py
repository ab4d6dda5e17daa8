"""Each way of taking the search learner's steps, against plain torch.

The GPU's way runs on a GPU if there is one, and otherwise on the CPU, without its recording.
"""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from c4league.game.bitboard import legal_mask
from c4league.game.drawing import softmax
from c4league.game.rules import USUAL, Rules
from c4league.game.samples import sample_boards
from c4league.league.checkpoint import read_weights
from c4league.nets.residual import ResidualNetwork
from c4train.play.model_file import ModelFile
from c4train.play.own_network import OwnNetwork
from c4train.search import recipe
from c4train.search.learning.learner import Learner
from c4train.search.learning.objective import Step
from c4train.search.learning.on_cores import ModuleSteps
from c4train.search.learning.on_gpu import GpuSteps
from c4train.search.learning.replay import new_samples
from c4train.search.settings import SearchSettings
from tests.training.support import DEVICE, TINY

SETTINGS = SearchSettings(buffer_positions=1000, samples_a_position=1)  # The ring wraps round.
RATE, BATCH = 1e-2, 256
BOARDS = sample_boards(USUAL, 40)
# It waits for the GPU; and it has a frozen weight, and one that is unused.
AWKWARD = TINY.replace("y[:, :7],", "y[:, :7] + 0 * y[y > 0].sum(),").replace(
    "    def forward",
    "        self.layers[0].bias.requires_grad = False\n"
    "        self.unused = torch.nn.Parameter(torch.ones(1))\n    def forward",
)
NETWORKS = {
    "ours": lambda: ResidualNetwork(USUAL, 80, 2),
    "own": lambda: OwnNetwork(USUAL, ModelFile(TINY.replace("42, 8", "42, 8, bias=False"), "Net")),
    "awkward": lambda: OwnNetwork(USUAL, ModelFile(AWKWARD, "Net")),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def samples_of(seed):
    generator, samples = np.random.default_rng(seed), new_samples(USUAL, len(BOARDS))
    logits = np.where(
        legal_mask(USUAL, BOARDS), generator.normal(np.arange(7), size=(len(BOARDS), 7)), -1e9
    )
    samples["board"], samples["policy"] = BOARDS, softmax(logits)
    samples["value"] = generator.uniform(0, 1, len(BOARDS))
    return samples


def on_cpu(network, cores=1, batch=BATCH):
    return Learner(copy.deepcopy(network), SETTINGS, RATE, batch, cores)


def on_gpu(network):
    learner = Learner(copy.deepcopy(network).to(DEVICE), SETTINGS, RATE, BATCH)
    learner.stepper = GpuSteps(learner.objective, learner.buffer, BATCH)
    torch.set_float32_matmul_precision("highest")
    return learner


def learn(learner, *seeds):
    return [learner.learn(samples_of(n), n / 4, np.random.default_rng(n)) for n in seeds]


def assert_answer_alike(network, other):
    with torch.no_grad():
        for ours, theirs in zip(network(BOARDS), other(BOARDS), strict=True):
            np.testing.assert_allclose(ours.cpu(), theirs.cpu(), atol=2e-3)


def test_a_step_is_adamw_on_the_two_losses():
    network = NETWORKS["ours"]()
    learner, samples = on_cpu(network, batch=len(BOARDS)), samples_of(0)
    table, *rest = network.parameters()
    groups = [{"params": [table], "lr": RATE * recipe.TABLE_RATE_FACTOR}, {"params": rest}]
    optimiser = torch.optim.AdamW(groups, RATE, (0.9, 0.99), weight_decay=SETTINGS.weight_decay)
    policies, values = (torch.tensor(samples[name].copy()) for name in ("policy", "value"))
    for _ in range(5):
        logits, raw = network(BOARDS)
        value_loss = functional.binary_cross_entropy((raw.tanh() + 1) / 2, (values + 1) / 2)
        optimiser.zero_grad()
        (functional.cross_entropy(logits, policies) + SETTINGS.value_weight * value_loss).backward()
        optimiser.step()
    learner.buffer.add(samples)
    learner.stepper.take(iter([Step(np.arange(len(samples)), RATE)] * 5))
    assert_answer_alike(learner.network, network)


def test_the_compiled_gradient_is_torchs_for_a_trained_network(champion):
    network = ResidualNetwork(USUAL, **champion.card.network)
    network.load_state_dict({name: torch.tensor(w) for name, w in read_weights(champion).items()})
    assert_same_gradients(network, samples_of(0))


def assert_same_gradients(network, samples):
    compiled, plain = (on_cpu(network, batch=len(samples)) for _ in range(2))
    plain.stepper, losses = ModuleSteps(plain.objective, plain.buffer, cores=1), []
    for learner in (compiled, plain):
        learner.buffer.add(samples)
        losses.append(learner.stepper.take(iter([Step(np.arange(len(samples)), RATE)])))
    np.testing.assert_allclose(*losses, rtol=1e-4)
    for ours, theirs in zip(compiled.network.parameters(), plain.network.parameters(), strict=True):
        assert (ours.grad - theirs.grad).norm() < 1e-4 * theirs.grad.norm()


@pytest.mark.parametrize("kind", NETWORKS)
def test_the_gpus_steps_are_the_cpus(kind):
    network = NETWORKS[kind]()
    cpu, gpu = on_cpu(network), on_gpu(network)
    for ours, theirs in zip(learn(gpu, 0, 1, 2), learn(cpu, 0, 1, 2), strict=True):
        assert ours == pytest.approx(theirs, rel=1e-3)
    assert_answer_alike(gpu.network, cpu.network)
    assert not torch.allclose(cpu.network(BOARDS)[1], network(BOARDS)[1], atol=0.01)


@pytest.mark.parametrize(("first", "then"), [(on_cpu, on_gpu), (on_gpu, on_cpu)])
def test_a_learner_moves_between_a_cpu_and_a_gpu(tmp_path, first, then):
    before = first(NETWORKS["ours"]())
    learn(before, 0, 1)
    before.save(tmp_path)
    after = then(copy.deepcopy(before.network).cpu())
    after.load(tmp_path)
    for learner in (before, after):
        learn(learner, 2, 3)
    assert_answer_alike(after.network, before.network)


def test_threads_take_the_steps_that_one_core_does():
    network, batch = NETWORKS["ours"](), 3 * recipe.SMALLEST_SHARE + 1
    torch.nn.init.normal_(network.head.weight, std=0.1)
    one, three = (on_cpu(network, cores, batch) for cores in (1, 3))
    step, losses = Step(np.arange(batch) % len(BOARDS), RATE / 10), []
    for learner in (one, three):
        learner.buffer.add(samples_of(0))
        losses.append(learner.stepper.take(iter([step])))
    np.testing.assert_allclose(*losses, rtol=1e-3)
    for ours, theirs in zip(one.network.parameters(), three.network.parameters(), strict=True):
        np.testing.assert_allclose(ours.grad, theirs.grad, atol=2e-3)

    for learner in (one, three):
        learner.stepper.take(iter([step] * 20))
    last_one, last_three = (learner.stepper.take(iter([step])) for learner in (one, three))
    assert (last_three < 0.9 * losses[0]).all()
    np.testing.assert_allclose(last_three, last_one, rtol=1e-3)


def test_the_compiled_gradient_is_torchs_with_a_head_of_two_vectors():
    rules = Rules(8, 7)
    network, samples = (
        ResidualNetwork(rules, 32, 1),
        new_samples(rules, len(boards := sample_boards(rules))),
    )
    torch.nn.init.normal_(network.head.weight, std=0.1)
    samples["board"], samples["value"] = boards, 0.5
    samples["policy"] = softmax(np.where(legal_mask(rules, boards), np.arange(8), -1e9))
    assert_same_gradients(network, samples)
