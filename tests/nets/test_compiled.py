import numpy as np
import pytest
import torch
from torch.nn import functional

from c4league.game.bitboard import legal_mask, mirrored
from c4league.game.position import as_boards
from c4league.nets.compiled import CompiledNetwork
from c4league.nets.features import FEATURES, feature_bags
from c4league.nets.residual import ResidualNetwork
from tests.support import live_positions, random_weights

BOARDS = as_boards(live_positions(301))


@pytest.mark.parametrize(("width", "blocks"), [(16, 1), (48, 3)])
def test_the_compiled_network_gives_torchs_output(width, blocks):
    weights = random_weights(1, width, blocks)
    network = ResidualNetwork(width, blocks)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    with torch.no_grad():
        logits, raw_values = network(BOARDS)
    fast_logits, fast_values = CompiledNetwork(weights)(BOARDS)
    np.testing.assert_allclose(fast_logits, logits, atol=1e-4)
    np.testing.assert_allclose(fast_values, raw_values.tanh(), atol=1e-4)
    assert np.array_equal(fast_logits > -1e8, legal_mask(BOARDS))


@pytest.mark.parametrize(
    ("width", "dtype"), [(48, torch.float32), (20, torch.float32), (48, torch.float64)]
)
def test_the_tables_gradient_is_torchs_own(width, dtype):
    torch.manual_seed(0)
    network, normalised = ResidualNetwork(width, 1).to(dtype), []
    network.layers[0].register_forward_pre_hook(lambda _, inputs: normalised.extend(inputs))
    network(BOARDS)
    bags = map(torch.from_numpy, feature_bags(BOARDS)[:2])
    normalised.append(functional.layer_norm(network.table(*bags), [width]))
    tilt = torch.randn(len(BOARDS), width, dtype=dtype)
    ours, torchs = (torch.autograd.grad(each, network.table.weight, tilt)[0] for each in normalised)
    assert torchs.abs().max() > 1
    np.testing.assert_allclose(ours, torchs, atol=1e-3)


def test_an_answer_is_the_same_to_the_last_bit_in_any_batch():
    network = CompiledNetwork(random_weights(2, 64, 2))
    together = np.column_stack(network(BOARDS))
    for size in (1, 3, 6, 11, 70):
        parts = [np.column_stack(network(BOARDS[n : n + size])) for n in range(0, 301, size)]
        assert np.array_equal(np.concatenate(parts), together)


def test_a_mirror_image_gets_the_mirrored_answer():
    network = CompiledNetwork(random_weights(3))
    images = np.vectorize(mirrored)(BOARDS)
    lopsided = (images != BOARDS).any(axis=1)
    (logits, values), (image_logits, image_values) = network(BOARDS), network(images)
    assert np.array_equal(logits[lopsided], image_logits[lopsided, ::-1])
    assert np.array_equal(values, image_values)


def test_features_stay_inside_the_table():
    features, _, _ = feature_bags(as_boards(live_positions(2000, plies=range(42))))
    assert 0 <= features.min() <= features.max() < FEATURES


def test_weights_of_another_shape_never_reach_the_kernels():
    weights = random_weights(4)
    weights["table.weight"] = weights["table.weight"][:100]
    with pytest.raises(ValueError, match="shapes"):
        CompiledNetwork(weights)
