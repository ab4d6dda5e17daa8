import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional

from c4league.game.bitboard import legal_mask
from c4league.game.observation import to_boards, to_observations
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, Rules
from c4league.game.samples import sample_boards
from c4league.nets.compiled import CompiledNetwork
from c4league.nets.features import feature_bags, feature_count, most_active
from c4league.nets.residual import ResidualNetwork
from tests.support import SAMPLE_RULES, live_positions, random_weights

BOARDS = as_boards(live_positions(301))


@pytest.mark.parametrize(
    ("rules", "width", "blocks"), [(USUAL, 48, 3), *((rules, 16, 1) for rules in SAMPLE_RULES)]
)
def test_the_compiled_network_gives_torchs_output(rules, width, blocks):
    weights, boards = random_weights(1, width, blocks, rules), sample_boards(rules)
    network = ResidualNetwork(rules, width, blocks)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    with torch.no_grad():
        logits, raw_values = network(boards)
    fast_logits, fast_values = CompiledNetwork(rules, weights)(boards)
    np.testing.assert_allclose(fast_logits, logits, atol=1e-4)
    np.testing.assert_allclose(fast_values, raw_values.tanh(), atol=1e-4)
    assert np.array_equal(fast_logits > -1e8, legal_mask(rules, boards))


@pytest.mark.parametrize(
    ("width", "dtype"), [(48, torch.float32), (20, torch.float32), (48, torch.float64)]
)
def test_the_tables_gradient_is_torchs_own(width, dtype):
    torch.manual_seed(0)
    network, normalised = ResidualNetwork(USUAL, width, 1).to(dtype), []
    network.layers[0].register_forward_pre_hook(lambda _, inputs: normalised.extend(inputs))
    network(BOARDS)
    bags = map(torch.from_numpy, feature_bags(USUAL, BOARDS)[:2])
    normalised.append(functional.layer_norm(network.table(*bags), [width]))
    tilt = torch.randn(len(BOARDS), width, dtype=dtype)
    ours, torchs = (torch.autograd.grad(each, network.table.weight, tilt)[0] for each in normalised)
    assert torchs.abs().max() > 1
    np.testing.assert_allclose(ours, torchs, atol=1e-3)


def test_an_answer_is_the_same_to_the_last_bit_in_any_batch():
    network = CompiledNetwork(USUAL, random_weights(2, 64, 2))
    together = np.column_stack(network(BOARDS))
    for size in (1, 3, 6, 11, 70):
        parts = [np.column_stack(network(BOARDS[n : n + size])) for n in range(0, 301, size)]
        assert np.array_equal(np.concatenate(parts), together)


@pytest.mark.parametrize("rules", SAMPLE_RULES, ids=str)
def test_a_mirror_image_gets_the_mirrored_answer(rules):
    network, boards = CompiledNetwork(rules, random_weights(3, rules=rules)), sample_boards(rules)
    planes = to_observations(rules, boards).reshape(-1, 3, rules.rows, rules.columns)
    images = to_boards(rules, planes[..., ::-1])
    lopsided = (images != boards).any(axis=1)
    (logits, values), (image_logits, image_values) = network(boards), network(images)
    assert np.array_equal(logits[lopsided], image_logits[lopsided, ::-1])
    assert np.array_equal(values, image_values)


def features_by_hand(position):
    """As `features.py` lists them, for the board as it stands."""
    rules, n = position.rules, position.rules.in_a_row
    cells = list(itertools.product(range(rules.columns), range(rules.rows)))
    grid = position.rows[::-1]
    owners = {(column, row): grid[row][column] for column, row in cells}
    steps = (0, 1), (1, 0), (1, -1), (1, 1)
    lines = [[(c + k * dc, r + k * dr) for k in range(n)] for dc, dr in steps for c, r in cells]
    lines = [line for line in lines if line[-1] in owners]
    found, threats, prospects = set(), 2 * len(lines) * (2**n - 1), [[], []]
    for side, (number, line) in itertools.product(range(2), enumerate(lines)):
        held, empty = ([cell for cell in line if owners[cell] == who] for who in (side + 1, 0))
        if held and len(held) + len(empty) == n:
            pattern = sum(1 << line.index(cell) for cell in held)
            found.add((side * len(lines) + number) * (2**n - 1) + pattern - 1)
            prospects[side] += empty * (len(empty) == 2)
            if len(empty) == 1:
                gap = min(empty[0][1] - position.height(empty[0][0]), 2)
                found.add(threats + 3 * (side * rules.cells + cells.index(empty[0])) + gap)
    for number, cell in enumerate(cells):
        if (gap := cell[1] - position.height(cell[0])) in (0, 1):
            first, second = (min(each.count(cell), 2) for each in prospects)
            found.add(threats + (6 + 9 * gap) * rules.cells + 9 * number + 3 * first + second)
    return sorted({*found, threats + 24 * rules.cells + position.ply})


@pytest.mark.parametrize("rules", [*SAMPLE_RULES, Rules(4, 9, 3), Rules(9, 4, 5)], ids=str)
def test_features_are_the_ones_that_stored_weights_expect(rules):
    positions = live_positions(40, plies=range(rules.cells), rules=rules)
    features, offsets, flipped = feature_bags(rules, as_boards(positions))
    assert features.max() < feature_count(rules)
    assert np.diff(offsets).max() <= most_active(rules)
    for position, bag, flip in zip(
        positions, np.split(features, offsets[1:-1]), flipped, strict=True
    ):
        actions = (rules.columns - int(c) if flip else int(c) - 1 for c in position.moves)
        assert sorted(bag) == features_by_hand(Position.from_actions(rules, actions))


def test_weights_of_another_shape_never_reach_the_kernels():
    weights = random_weights(4)
    weights["table.weight"] = weights["table.weight"][:100]
    with pytest.raises(ValueError, match="shapes"):
        CompiledNetwork(USUAL, weights)
