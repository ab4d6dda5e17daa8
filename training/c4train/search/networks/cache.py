"""A table of a network's recent answers, so that one move's search reuses the last one's."""

import numpy as np
from numba import njit

from c4league.game.bitboard import COLUMNS, Boards, Floats, Ints, hash_slot
from c4league.nets.compiled import Network

SLOTS = 1 << 18


class CachedNetwork:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._keys = np.full(SLOTS, -1, np.int64)
        self._answers = np.empty((SLOTS, COLUMNS + 1), np.float32)

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        logits, values, missing = _look_up(self._keys, self._answers, boards)
        if len(missing):
            new = boards[missing]
            logits[missing], values[missing] = answers = self._network(new)
            _remember(self._keys, self._answers, new, *answers)
        return logits, values


@njit(cache=True)
def _look_up(keys: Ints, answers: Floats, boards: Boards) -> tuple[Floats, Floats, Ints]:
    logits = np.empty((len(boards), COLUMNS), np.float32)
    values = np.empty(len(boards), np.float32)
    found = np.empty(len(boards), np.bool_)
    for index in range(len(boards)):
        mover, occupied = boards[index, 0], boards[index, 1]
        slot = hash_slot(mover, occupied, SLOTS)
        found[index] = keys[slot] == mover + occupied
        if found[index]:
            for action in range(COLUMNS):
                logits[index, action] = answers[slot, action]
            values[index] = answers[slot, COLUMNS]
    return logits, values, np.flatnonzero(~found)


@njit(cache=True)
def _remember(keys: Ints, answers: Floats, boards: Boards, logits: Floats, values: Floats) -> None:
    for index in range(len(boards)):
        mover, occupied = boards[index, 0], boards[index, 1]
        slot = hash_slot(mover, occupied, SLOTS)
        keys[slot] = mover + occupied
        for action in range(COLUMNS):
            answers[slot, action] = logits[index, action]
        answers[slot, COLUMNS] = values[index]
