"""Plain fully connected networks, as SAC and imported members have, on the compiled kernel."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from c4league.game.bitboard import Boards, Floats, legal_mask
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT, whole_vectors
from c4league.nets.kernels import TILE, aligned, dense, panels_of


def _silu(values: Floats) -> Floats:
    from scipy.special import expit  # Slow to import, and few networks need it.

    return values * expit(values)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "linear": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "silu": _silu,
    "elu": lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0))),
}


class Layer(NamedTuple):
    weight: Floats  # [out, in]
    bias: Floats
    activation: str


class DenseNetwork:
    """With no value layers, its values are NaN."""

    def __init__(
        self,
        rules: Rules,
        encode: Callable[[Boards], Floats],
        policy: Sequence[Layer],
        value: Sequence[Layer],
    ) -> None:
        self._rules, self._encode = rules, encode
        self._policy, self._value = ([*map(_packed, tower)] for tower in (policy, value))

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        inputs = self._encode(boards)
        logits = _run(self._policy, inputs)[:, : self._rules.columns]
        values = np.full(len(boards), np.nan, np.float32)
        if self._value:
            values = np.clip(_run(self._value, inputs)[:, 0], -1, 1)
        return np.where(legal_mask(self._rules, boards), logits, np.float32(ILLEGAL_LOGIT)), values


def _packed(layer: Layer) -> Layer:
    weight, bias = whole_vectors(layer.weight), whole_vectors(layer.bias)
    return Layer(aligned(panels_of(weight)), aligned(bias), layer.activation)


def _run(layers: Sequence[Layer], inputs: Floats) -> Floats:
    rows = len(inputs)
    values = np.pad(inputs, [(0, -rows % TILE), (0, 0)])
    for panels, bias, activation in layers:
        outputs = np.empty((len(values), len(bias)), np.float32)
        unpadded = np.ascontiguousarray(values[:, : panels.shape[1]], np.float32)
        dense(unpadded, rows, panels, bias, outputs)
        values = ACTIVATIONS[activation](outputs)
    return values[:rows]
