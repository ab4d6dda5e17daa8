"""From somebody's torch computation to a member's graph that is held to it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from c4league.errors import BadRequest
from c4league.exchange.importing.filters import InputFilter
from c4league.exchange.importing.graphs import Fitted, fit
from c4league.exchange.importing.probes import Probe
from c4league.exchange.importing.shapes import checked_feed
from c4league.game.bitboard import Floats, legal_mask, plies
from c4league.game.rules import Rules
from c4league.game.samples import sample_boards
from c4league.league.card import summary_of
from c4league.nets.dense import Layer
from c4league.nets.dense_model import ACTIVATION_MODULES
from c4league.nets.graph import GraphNetwork, agree
from c4league.nets.tracing import traced

Forward = Callable[[torch.Tensor], Sequence[Any]]  # Observations -> logits, and perhaps values.


class Filtered(torch.nn.Module):
    """`forward` behind a filter. `owner` holds the weights that it uses."""

    def __init__(
        self, owner: torch.nn.Module | None, forward: Forward, inputs: InputFilter
    ) -> None:
        super().__init__()
        self.owner, self._forward, self._inputs = owner, forward, inputs

    def filtered(self, seen: torch.Tensor) -> torch.Tensor:
        mean, scale, clip = self._inputs
        if not mean.any() and (scale == 1).all() and not clip:
            return seen
        shift, factor = (torch.from_numpy(each.reshape(seen.shape[1:])) for each in (mean, scale))
        seen = (seen - shift) * factor
        return seen.clamp(-clip, clip) if clip else seen

    def filtered_array(self, seen: Floats) -> Floats:
        return self.filtered(torch.from_numpy(seen)).numpy()

    def forward(self, seen: torch.Tensor) -> tuple[Any, ...]:
        return tuple(self._forward(self.filtered(seen)))


def dense_forward(policy: Sequence[Layer], value: Sequence[Layer] = ()) -> Forward:
    def through(layers: Sequence[Layer], values: torch.Tensor) -> torch.Tensor:
        for weight, bias, activation in layers:
            values = functional.linear(values, torch.from_numpy(weight), torch.from_numpy(bias))
            values = ACTIVATION_MODULES[activation]()(values)
        return values

    towers = [policy, value] if value else [policy]
    return lambda seen: [through(layers, seen.flatten(1)) for layers in towers]


def probe_of(rules: Rules, module: Filtered, shape: tuple[int, ...]) -> Probe:
    def answer(seen: Floats) -> tuple[Floats, Floats]:
        logits, *values = (each.numpy(force=True) for each in module(torch.from_numpy(seen)))
        return logits, values[0] if values else logits[:, :0]

    return Probe(rules, shape, answer)


def fit_module(
    rules: Rules,
    module: torch.nn.Module,
    shape: Sequence[int],
    layout: str,
    original: Forward | None = None,
) -> Fitted:
    """`shape` is one observation's. The graph must answer as `original`, or the module, does."""
    boards = sample_boards(rules)
    feed = checked_feed(rules, (None, *shape), rules.columns, layout)
    seen = torch.from_numpy(np.ascontiguousarray(feed.inputs(boards)))
    try:
        with torch.no_grad():
            logits, *values = map(np.asarray, (original or module.eval())(seen))
        model = traced(module, seen[-1:])  # A size that the trace fixes is then one that works.
    except Exception as error:
        raise BadRequest(f"the network can't be written as ONNX ({summary_of(error)})") from error
    fitted = fit(rules, model, layout, may_be_probabilities=False)
    turns = plies(rules, boards) % 2
    expected = (
        np.where(legal_mask(rules, boards), logits, -np.inf),
        feed.encoding.movers_values(values[0].reshape(-1, 1), turns) if values else None,
    )
    if not agree(GraphNetwork(rules, fitted.graph)(boards), expected):
        raise BadRequest(
            "the network answers differently once it is written as ONNX; it may branch on its "
            "input in Python, or compute outside torch"
        )
    return fitted
