"""The book: the outcome of every live position of up to eight plies on the usual board.

In memory it is a sorted array, each entry `key * 4 + outcome + 1`. A key is `mover + occupied`, or
its mirror image if that is smaller. The file is an `.npz` of `version` and `steps`, the entries'
differences. An unfinished book lacks some positions, and is true of the rest.
"""

import functools
import io
from pathlib import Path

import numpy as np

from c4league.game.bitboard import Ints
from c4league.game.rules import USUAL, Rules
from c4league.runtime.files import write_atomically
from c4league.runtime.vectors import inlined
from c4league.solver.lanes import Lanes, actions, lane, larger, where
from c4league.solver.lines import mirror

PLIES = 8
VERSION = 1
PATH = Path(__file__).with_name("book.npz")


def covers(rules: Rules) -> bool:
    return rules == USUAL


def read(path: Path) -> Ints:
    with np.load(path) as stored:
        if stored["version"] != VERSION:
            raise ValueError(f"{path} is a book of version {stored['version']}, not {VERSION}")
        return np.cumsum(stored["steps"], dtype=np.int64)


def write(path: Path, entries: Ints) -> None:
    archive = io.BytesIO()
    np.savez_compressed(archive, version=VERSION, steps=np.diff(np.sort(entries), prepend=0))
    write_atomically(path, archive.getvalue())


@functools.cache
def shipped() -> Ints:
    return read(PATH)


@inlined
def tighten(
    rules: Rules, book: Ints, keys: Lanes, lower: Lanes, upper: Lanes
) -> tuple[Lanes, Lanes]:
    """Bounds on the scores of the positions with these keys, made closer by their outcomes."""
    image = mirror(rules, keys)
    keys = where(image < keys, image, keys)
    for action in range(rules.columns):
        key, start, end = lane(keys, action), 0, len(book)
        while start < end:
            middle = (start + end) >> 1
            start, end = (middle + 1, end) if book[middle] >> 2 < key else (start, middle)
        if start < len(book) and book[start] >> 2 == key:
            outcome, here = (book[start] & 3) - 1, actions(rules) == action
            if outcome >= 0:
                lower = where(here, larger(lower, outcome), lower)
            if outcome <= 0:
                upper = where(here & (outcome < upper), outcome, upper)
    return lower, upper
