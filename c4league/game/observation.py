"""OpenSpiel's observation: planes for the first player, the second and empty, bottom row first."""

import numpy as np

from c4league.game.bitboard import CELLS, COLUMNS, ROWS, STRIDE, Boards, Floats, Ints, plies

SIZE = 3 * CELLS
LEGAL_MOVES = slice(SIZE - COLUMNS, SIZE)  # A column has room while its top cell is empty.

_CELL_BITS = np.array([1 << (STRIDE * a + row) for row in range(ROWS) for a in range(COLUMNS)])


def to_observations(boards: Boards) -> Floats:
    """[B, 2] -> [B, 126]."""
    mover, occupied = boards.T
    first = np.where(plies(boards) % 2 == 0, mover, mover ^ occupied)
    return to_planes(np.stack([first, first ^ occupied, ~occupied], axis=1))


def to_planes(bits: Ints) -> Floats:
    """[B, N] bitboards -> [B, N * 42] of 0 and 1."""
    planes = bits[:, :, None] & _CELL_BITS != 0
    return planes.reshape(len(bits), bits.shape[1] * CELLS).astype(np.float32)


def to_boards(observations: Floats) -> Boards:
    """[B, 126] -> [B, 2]."""
    discs = np.asarray(observations).reshape(-1, 3, CELLS)[:, :2] > 0.5
    first, second = (discs @ _CELL_BITS).T
    first_to_move = discs.sum(axis=(1, 2)) % 2 == 0
    return np.stack([np.where(first_to_move, first, second), first | second], axis=1)
