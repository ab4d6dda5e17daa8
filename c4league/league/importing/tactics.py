"""A few easy tactics, which show whether an imported network sees the board as it was taught to."""

import functools
from collections.abc import Mapping

import numpy as np

from c4league.errors import AgentFailed
from c4league.game import bitboard
from c4league.game.bitboard import STRIDE, Boards, Ints
from c4league.game.samples import sample_boards
from c4league.nets.compiled import Network
from c4league.schemas.exchange import Tactics

OF_EACH_KIND = 200
FAR_MORE = 60  # Solved in another layout: over four standard errors of a difference.


def try_tactics(network: Network, other_layouts: Mapping[str, Network]) -> Tactics:
    boards, _ = _positions()
    right = _right(network)
    others = {layout: int(_right(each).sum()) for layout, each in other_layouts.items()}
    better = [name for name in others if others[name] >= right.sum() + FAR_MORE]
    return Tactics(
        positions=len(boards),
        solved=int(right.sum()),
        wins_taken=int(right[:OF_EACH_KIND].sum()),
        threats_blocked=int(right[OF_EACH_KIND:].sum()),
        by_chance=round((1 / bitboard.legal_mask(boards).sum(axis=1)).sum()),
        other_layouts=others,
        better_layout=max(better, key=others.__getitem__, default=None),
    )


def _right(network: Network) -> np.ndarray:
    boards, actions = _positions()
    try:
        return np.asarray(network(boards)[0].argmax(axis=1) == actions)
    except AgentFailed:  # It may give NaN for a layout that it never saw.
        return np.zeros(len(boards), bool)


@functools.cache
def _positions() -> tuple[Boards, Ints]:
    """Each has one right action: first the only wins at once, then the only blocks."""
    wins: list[tuple[int, int, int]] = []
    blocks: list[tuple[int, int, int]] = []
    for mover, occupied in np.random.default_rng(0).permutation(sample_boards(250)).tolist():
        own = bitboard.winning_moves(mover, occupied)
        cell = own or bitboard.winning_moves(mover ^ occupied, occupied)
        if cell.bit_count() == 1:
            (wins if own else blocks).append((mover, occupied, (cell.bit_length() - 1) // STRIDE))
    chosen = np.array(wins[:OF_EACH_KIND] + blocks[:OF_EACH_KIND])
    return chosen[:, :2].copy(), chosen[:, 2]
