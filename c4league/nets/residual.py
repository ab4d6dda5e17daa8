"""The network in plain torch: summed feature rows, residual blocks, and a head for each side."""

from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from c4league.game.bitboard import Boards, Flags, legal_mask, plies
from c4league.game.rules import Rules
from c4league.nets.compiled import ILLEGAL_LOGIT, NORM_EPSILON
from c4league.nets.features import TABLE_SCALE, feature_bags, feature_count, feature_rows
from c4league.nets.kernels import LANES, add_to_rows


class ResidualNetwork(nn.Module):
    def __init__(self, rules: Rules, width: int, blocks: int) -> None:
        super().__init__()
        self.rules, rows = rules, feature_count(rules)
        self.table = nn.EmbeddingBag(rows, width, mode="sum", include_last_offset=True)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(2 * blocks))
        self.head = nn.Linear(width, 2 * (rules.columns + 1))
        nn.init.normal_(self.table.weight, std=TABLE_SCALE)
        nn.init.zeros_(self.head.weight)  # Start from even odds on every move.
        nn.init.zeros_(self.head.bias)

    def forward(self, boards: Boards) -> tuple[torch.Tensor, torch.Tensor]:
        """-> logits [B, columns], masked; and [B] numbers whose tanh is the value for the mover."""
        features, offsets, *about = (
            torch.from_numpy(array).to(self.head.weight.device)
            for array in (*feature_bags(self.rules, boards), *self._turns_and_moves(boards))
        )
        rows = self.table.weight
        if rows.is_cpu and rows.dtype == torch.float32 and rows.shape[1] % LANES == 0:
            stream = _SumOfRows.apply(rows, features, offsets)
        else:
            stream = self.table(features, offsets)
        return self._judge(stream, *about)

    def inputs(self, boards: Boards) -> tuple[np.ndarray, ...]:
        """For `from_inputs`: arrays with a row of one size for each board."""
        return *feature_rows(self.rules, boards), *self._turns_and_moves(boards)

    def from_inputs(
        self, features: torch.Tensor, *about: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """As `forward`. The rows are summed by a dense product, which suits a GPU."""
        table = functional.pad(self.table.weight, (0, 0, 0, LANES - len(self.table.weight) % LANES))
        active = table.new_zeros(len(features), len(table)).scatter_(1, features.long(), 1)
        return self._judge(active @ table, *about)

    def _judge(
        self,
        stream: torch.Tensor,
        flipped: torch.Tensor,
        second_to_move: torch.Tensor,
        legal: torch.Tensor,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        for inner, outer in zip(self.layers[::2], self.layers[1::2], strict=True):
            hidden = functional.relu(inner(_normalise(stream)), inplace=True)
            # Squaring lets a unit say "this and that". It fits values 7% better than ReLU.
            stream = stream + outer(hidden * hidden)
        as_first, as_second = self.head(_normalise(stream)).chunk(2, dim=1)
        head = torch.where(second_to_move[:, None], as_second, as_first)
        logits = torch.where(flipped[:, None], head[:, :-1].flip(1), head[:, :-1])
        return logits.masked_fill(~legal, ILLEGAL_LOGIT), head[:, -1]

    def _turns_and_moves(self, boards: Boards) -> tuple[Flags, Flags]:
        return plies(self.rules, boards) % 2 == 1, legal_mask(self.rules, boards)


class _SumOfRows(torch.autograd.Function):
    """As `EmbeddingBag`, whose own gradient is slow on a CPU."""

    @staticmethod
    def forward(ctx: Any, table: torch.Tensor, *bags: torch.Tensor) -> torch.Tensor:
        ctx.save_for_backward(*bags)
        ctx.shape = table.shape
        features, offsets = bags
        return functional.embedding_bag(
            features, table.detach(), offsets, mode="sum", include_last_offset=True
        )

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        features, offsets = (each.numpy() for each in ctx.saved_tensors)
        by_board = gradients[0].contiguous()
        by_row = by_board.new_zeros(ctx.shape)  # Unlike NumPy's, it is aligned.
        add_to_rows(by_row.numpy(), features, offsets, by_board.numpy())
        return by_row, None, None


def _normalise(stream: torch.Tensor) -> torch.Tensor:
    return functional.layer_norm(stream, stream.shape[1:], eps=NORM_EPSILON)
