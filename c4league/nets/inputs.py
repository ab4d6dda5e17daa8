"""The ways in which a network may see a board. Checkpoints store these names."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import Boards, Floats, Ints, unpack, write_bits
from c4league.game.observation import sides_of, to_observations, to_planes
from c4league.game.rules import USUAL, Rules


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


def _old_open_spiel(rules: Rules, boards: Boards) -> Floats:
    """Opponent, observer, empty; the observer is the player to move."""
    mover, occupied = sides_of(boards)
    return to_planes(rules, np.hstack([mover ^ occupied, mover, ~occupied]))


def _kaggle(rules: Rules, boards: Boards) -> Floats:
    """Top row first: 0 is empty, 1 the first player, 2 the second."""
    planes = to_observations(rules, boards).reshape(-1, 3, rules.rows, rules.columns)[:, :, ::-1]
    return (planes[:, 0] + 2 * planes[:, 1]).reshape(-1, rules.cells)


def _sides_from_top(rules: Rules, boards: Boards) -> Floats:
    """[B, 2, rows, columns]: the mover's discs and the opponent's, top row first."""
    mover, occupied = sides_of(boards)
    planes = to_planes(rules, np.hstack([mover, mover ^ occupied]))
    return planes.reshape(-1, 2, rules.rows, rules.columns)[:, :, ::-1]


def _pettingzoo(rules: Rules, boards: Boards) -> Floats:
    """Top row first; each cell is a pair, for the mover and the opponent."""
    return _sides_from_top(rules, boards).transpose(0, 2, 3, 1).reshape(-1, 2 * rules.cells)


def _signed(rules: Rules, boards: Boards) -> Floats:
    """Top row first: 1 is the mover, -1 the opponent."""
    sides = _sides_from_top(rules, boards)
    return (sides[:, 0] - sides[:, 1]).reshape(-1, rules.cells)


@njit(cache=True)
def _tactical_bits(rules: Rules, boards: Boards) -> Ints:
    bits = np.empty((len(boards), 5 * rules.words), np.int64)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        other, playable = mover ^ occupied, bitboard.playable_cells(rules, occupied)
        own = bitboard.threat_cells(rules, mover, occupied)
        hostile = bitboard.threat_cells(rules, other, occupied)
        for plane, cells in enumerate((mover, other, playable, own, hostile)):
            write_bits(rules, bits[index], plane * rules.words, cells)
    return bits


def _tactical(rules: Rules, boards: Boards) -> Floats:
    """The mover's discs and the other side's; then, by column, each side's nearest threats."""
    planes = to_planes(rules, _tactical_bits(rules, boards)).reshape(
        -1, 5, rules.rows, rules.columns
    )
    playable, threats = planes[:, 2:3], planes[:, 3:]
    at_hand = (threats * playable).sum(axis=2)
    just_above = (threats[:, :, 1:] * playable[:, :, :-1]).sum(axis=2)
    parts = (planes[:, :2], at_hand, just_above)
    return np.concatenate([part.reshape(len(boards), -1) for part in parts], axis=1)


@functools.cache
def layouts(rules: Rules) -> dict[str, Layout]:
    def of(encode: Callable[[Rules, Boards], Floats]) -> Callable[[Boards], Floats]:
        return functools.partial(encode, rules)

    cells, grid = rules.cells, (rules.rows, rules.columns)
    return {
        "open-spiel": Layout(3 * cells, of(to_observations)),
        "open-spiel-old": Layout(3 * cells, of(_old_open_spiel)),
        "kaggle": Layout(cells, of(_kaggle), high=2),
        "pettingzoo": Layout(2 * cells, of(_pettingzoo), (*grid, 2)),
        "signed": Layout(cells, of(_signed), grid, low=-1),
        "tactical": Layout(2 * cells + 4 * rules.columns, of(_tactical)),
    }


# The names that users may give. `tactical` is our SAC members' own.
PUBLIC_LAYOUTS = tuple(name for name in layouts(USUAL) if name != "tactical")
