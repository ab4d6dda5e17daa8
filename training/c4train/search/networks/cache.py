"""A table of a network's recent answers, so that one move's search reuses the last one's."""

import numpy as np
from numba import njit

from c4league.game.bitboard import (
    Boards,
    Floats,
    Ints,
    hash_slot,
    read_bits,
    unpack,
    write_bits,
)
from c4league.game.rules import Rules
from c4league.nets.compiled import Network

SLOTS = 1 << 18


class CachedNetwork:
    def __init__(self, rules: Rules, network: Network) -> None:
        self._rules, self._network = rules, network
        self._keys = np.full(SLOTS * rules.words, -1, np.int64)
        self._answers = np.empty((SLOTS, rules.columns + 1), np.float32)

    def __call__(self, boards: Boards, /) -> tuple[Floats, Floats]:
        logits, values, missing = _look_up(self._rules, self._keys, self._answers, boards)
        if len(missing):
            new = boards[missing]
            logits[missing], values[missing] = answers = self._network(new)
            _remember(self._rules, self._keys, self._answers, new, *answers)
        return logits, values


@njit(cache=True)
def _look_up(
    rules: Rules, keys: Ints, answers: Floats, boards: Boards
) -> tuple[Floats, Floats, Ints]:
    logits = np.empty((len(boards), rules.columns), np.float32)
    values = np.empty(len(boards), np.float32)
    found = np.empty(len(boards), np.bool_)
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        slot = hash_slot(rules, mover, occupied, SLOTS)
        found[index] = read_bits(rules, keys, slot * rules.words) == mover + occupied
        if found[index]:
            for action in range(rules.columns):
                logits[index, action] = answers[slot, action]
            values[index] = answers[slot, rules.columns]
    return logits, values, np.flatnonzero(~found)


@njit(cache=True)
def _remember(
    rules: Rules, keys: Ints, answers: Floats, boards: Boards, logits: Floats, values: Floats
) -> None:
    for index in range(len(boards)):
        mover, occupied = unpack(rules, boards[index])
        slot = hash_slot(rules, mover, occupied, SLOTS)
        write_bits(rules, keys, slot * rules.words, mover + occupied)
        for action in range(rules.columns):
            answers[slot, action] = logits[index, action]
        answers[slot, rules.columns] = values[index]
