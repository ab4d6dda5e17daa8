"""OpenSpiel's observation: planes for the first player, the second and empty, bottom row first."""

import functools

import numpy as np

from c4league.game.bitboard import Boards, Floats, Ints, plies
from c4league.game.rules import Rules


def size_of(rules: Rules) -> int:
    return 3 * rules.cells


def legal_moves(rules: Rules) -> slice:
    """Its part that is the mask: a column has room while its top cell is empty."""
    return slice(size_of(rules) - rules.columns, size_of(rules))


def sides_of(boards: Boards) -> tuple[Ints, Ints]:
    """`mover` and `occupied`, each [B, words]."""
    words = boards.shape[1] // 2
    return boards[:, :words], boards[:, words:]


def to_observations(rules: Rules, boards: Boards) -> Floats:
    """B boards -> [B, 3 * cells]."""
    mover, occupied = sides_of(boards)
    first = np.where(plies(rules, boards)[:, None] % 2 == 0, mover, mover ^ occupied)
    return to_planes(rules, np.hstack([first, first ^ occupied, ~occupied]))


def to_planes(rules: Rules, words: Ints) -> Floats:
    """[B, N * words], a row of N bitboards -> [B, N * cells] of 0 and 1."""
    bits = np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, bitorder="little")
    return bits.take(_places(rules, words.shape[1] // rules.words), axis=1).astype(np.float32)


def to_boards(rules: Rules, observations: Floats) -> Boards:
    """[B, 3 * cells] -> B boards."""
    discs = np.asarray(observations).reshape(-1, size_of(rules))[:, : 2 * rules.cells] > 0.5
    bits = np.zeros((len(discs), 128 * rules.words), np.bool_)
    bits[:, _places(rules, 2)] = discs
    first, second = sides_of(np.packbits(bits, axis=1, bitorder="little").view(np.int64))
    first_to_move = discs.sum(axis=1, keepdims=True) % 2 == 0
    return np.hstack([np.where(first_to_move, first, second), first | second])


@functools.cache
def _places(rules: Rules, planes: int) -> Ints:
    """Where each cell of each plane is, among the bits of that many bitboards."""
    plane, row, action = np.indices((planes, rules.rows, rules.columns))
    return (64 * rules.words * plane + rules.stride * action + row).ravel()
