"""A member's network, which orders the moves of the opening, where a poor order costs most.

It only orders moves and questions, so a wrong network costs time and never truth.
"""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from c4league.game.bitboard import COLUMNS, Boards, Floats, Ints
from c4league.nets.compiled import CompiledNetwork, _forward
from c4league.solver.search import RESUME, advance
from c4league.solver.state import (
    CURSOR,
    DONE,
    HOPEFUL,
    LOW,
    MOVER,
    NO_MOVE,
    NODES,
    PAUSED,
    PLY,
    RANKS,
    REFUSED,
    ROOT,
    STATUS,
    WANTS_GUESS,
    frame_of,
)

VERSION = 1
PATH = Path(__file__).with_name("guide.npz")
_NETWORK_NODES = 200  # One run of the network takes about as long as this many nodes.


class Guide(CompiledNetwork):
    @property
    def arrays(self) -> tuple[Floats, ...]:
        return self._table, self._layers, self._biases, self._head, self._head_bias


def write(path: Path, weights: dict[str, Floats]) -> None:
    """Each weight is one byte, to be multiplied by its row's scale."""
    stored: dict[str, Any] = {"version": VERSION}
    for name, array in weights.items():
        scale = np.abs(array).max(axis=-1, keepdims=True).clip(1e-9) / 127
        stored |= {name: np.rint(array / scale).astype(np.int8), f"{name}.scale": scale}
    np.savez_compressed(path, **stored)


def read(path: Path) -> dict[str, Floats]:
    with np.load(path) as stored:
        if stored["version"] != VERSION:
            raise ValueError(f"{path} is a guide of version {stored['version']}, not {VERSION}")
        names = [name for name in stored if f"{name}.scale" in stored]
        return {name: stored[name] * stored[f"{name}.scale"] for name in names}


@functools.cache
def shipped() -> Guide:
    return Guide(read(PATH))


@njit(cache=True)
def _advise(state: Ints, network: Any) -> None:
    guessing = state[STATUS] == WANTS_GUESS
    at = frame_of(state[ROOT] if guessing else state[PLY])
    logits, values = _forward(state[at + MOVER : at + MOVER + 2].reshape(1, 2), *network)
    if guessing:
        state[HOPEFUL] = values[0] > 0
        return
    for action in range(COLUMNS):
        if state[at + RANKS + action] != NO_MOVE:
            logit = logits[0, action]
            priority = int(logit * 4096) if abs(logit) < 1e6 else 0  # Even NaN must give a rank.
            state[at + RANKS + action] = priority * 8 + action


@njit(cache=True, nogil=True)
def proceed(
    state: Ints,
    entries: Ints,
    opening: Ints,
    network: Any,
    boards: Boards,
    answers: Ints,
    low: int,
    high: int,
    nodes: int,
) -> int:
    """Goes on with the question in hand, and then with the boards from CURSOR on.

    Returns DONE, REFUSED, or PAUSED after at most this many nodes, or about as much time.
    """
    stop = state[NODES] + nodes
    while state[STATUS] != REFUSED:
        mover, occupied = RESUME, 0
        if state[STATUS] == DONE:
            if state[CURSOR]:
                answers[state[CURSOR] - 1] = state[LOW]
            if state[CURSOR] == len(boards):
                return DONE
        if state[NODES] >= stop:
            return PAUSED
        if state[STATUS] == DONE:
            mover, occupied = boards[state[CURSOR], 0], boards[state[CURSOR], 1]
            state[CURSOR] += 1
            stop -= 1
        elif state[STATUS] != PAUSED:
            _advise(state, network)
            stop -= _NETWORK_NODES
        advance(state, entries, opening, mover, occupied, low, high, max(stop - state[NODES], 0))
    return REFUSED
