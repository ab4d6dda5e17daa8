"""The ways in which a network may see a board. Checkpoints store these names."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import CELLS, COLUMNS, ROWS, Boards, Floats, Ints
from c4league.game.observation import to_observations, to_planes


class Layout(NamedTuple):
    size: int
    encode: Callable[[Boards], Floats]  # B boards -> [B, size]
    grid: tuple[int, ...] = ()  # Its natural shape, where that isn't flat.
    low: float = 0
    high: float = 1

    @property
    def shape(self) -> tuple[int, ...]:
        return self.grid or (self.size,)

    def observe(self, boards: Boards) -> Floats:
        """B boards -> [B, *shape]."""
        return self.encode(boards).reshape(len(boards), *self.shape)

    def in_bytes(self, boards: Boards) -> np.ndarray:
        """The same, as every layout has small whole numbers."""
        return np.ascontiguousarray(self.observe(boards), np.int8)


def _old_open_spiel(boards: Boards) -> Floats:
    """Opponent, observer, empty; the observer is the player to move."""
    mover, occupied = boards.T
    return to_planes(np.stack([mover ^ occupied, mover, ~occupied], axis=1))


def _kaggle(boards: Boards) -> Floats:
    """Top row first: 0 is empty, 1 the first player, 2 the second."""
    planes = to_observations(boards).reshape(-1, 3, ROWS, COLUMNS)[:, :, ::-1]
    return (planes[:, 0] + 2 * planes[:, 1]).reshape(-1, CELLS)


def _sides_from_top(boards: Boards) -> Floats:
    """[B, 2, 6, 7]: the mover's discs and the opponent's, top row first."""
    mover, occupied = boards.T
    planes = to_planes(np.stack([mover, mover ^ occupied], axis=1))
    return planes.reshape(-1, 2, ROWS, COLUMNS)[:, :, ::-1]


def _pettingzoo(boards: Boards) -> Floats:
    """Top row first; each cell is a pair, for the mover and the opponent."""
    return _sides_from_top(boards).transpose(0, 2, 3, 1).reshape(-1, 2 * CELLS)


def _signed(boards: Boards) -> Floats:
    """Top row first: 1 is the mover, -1 the opponent."""
    sides = _sides_from_top(boards)
    return (sides[:, 0] - sides[:, 1]).reshape(-1, CELLS)


@njit(cache=True)
def _tactical_bits(boards: Boards) -> Ints:
    bits = np.empty((len(boards), 5), np.int64)
    for index in range(len(boards)):
        mover, occupied = boards[index, 0], boards[index, 1]
        bits[index, 0], bits[index, 1] = mover, mover ^ occupied
        bits[index, 2] = bitboard.playable_cells(occupied)
        bits[index, 3] = bitboard.threat_cells(mover, occupied)
        bits[index, 4] = bitboard.threat_cells(mover ^ occupied, occupied)
    return bits


def _tactical(boards: Boards) -> Floats:
    """The mover's discs and the other side's; then, by column, each side's nearest threats."""
    planes = to_planes(_tactical_bits(boards)).reshape(-1, 5, ROWS, COLUMNS)
    playable, threats = planes[:, 2:3], planes[:, 3:]
    at_hand = (threats * playable).sum(axis=2)
    just_above = (threats[:, :, 1:] * playable[:, :, :-1]).sum(axis=2)
    parts = (planes[:, :2], at_hand, just_above)
    return np.concatenate([part.reshape(len(boards), -1) for part in parts], axis=1)


LAYOUTS = {
    "open-spiel": Layout(3 * CELLS, to_observations),
    "open-spiel-old": Layout(3 * CELLS, _old_open_spiel),
    "kaggle": Layout(CELLS, _kaggle, high=2),
    "pettingzoo": Layout(2 * CELLS, _pettingzoo, (ROWS, COLUMNS, 2)),
    "signed": Layout(CELLS, _signed, (ROWS, COLUMNS), low=-1),
    "tactical": Layout(2 * CELLS + 4 * COLUMNS, _tactical),
}
# The ones that users may name. `tactical` is our SAC members' own.
PUBLIC_LAYOUTS = {name: layout for name, layout in LAYOUTS.items() if name != "tactical"}
