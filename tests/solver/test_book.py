import random
import runpy
from collections import Counter

import numpy as np
import pytest

from c4league.game import bitboard
from c4league.game.rules import USUAL
from c4league.solver import Solver, book
from tests.support import ROOT


@pytest.fixture(scope="module")
def layers():
    """The live boards of each ply up to the book's last, one of each mirrored pair."""
    found = [np.zeros((1, 2), np.int64)]
    for _ in range(book.PLIES):
        parents, actions = np.nonzero(bitboard.legal_mask(USUAL, found[-1]))
        boards = bitboard.after(USUAL, found[-1][parents], actions)
        boards = boards[bitboard.statuses(USUAL, boards) == bitboard.PLAYING]
        keys = [min(key, image(key)) for key in boards.sum(axis=1).tolist()]
        found.append(boards[np.unique(keys, return_index=True)[1]])
    return found


def image(key):
    return sum((key >> 7 * action & 127) << 7 * (6 - action) for action in range(7))


def test_it_gives_tromps_counts_without_search(layers):
    def is_quiet(mover, occupied):
        return not any(
            bitboard.winning_moves(USUAL, side, occupied) for side in (mover, mover ^ occupied)
        )

    solver = Solver()
    outcomes = solver.outcomes(np.array([each for each in layers[8].tolist() if is_quiet(*each)]))
    assert Counter(outcomes.tolist()) == {1: 44_473, -1: 16_635, 0: 6_449}
    assert solver.nodes == 0


def test_it_holds_every_live_position_and_is_small(layers):
    assert len(book.shipped()) == sum(map(len, layers))
    assert book.PATH.stat().st_size < 1_000_000


def test_only_the_centre_wins_and_its_neighbours_draw():
    assert Solver().column_outcomes(0, 0) == [-1, -1, 0, 1, 0, -1, -1]


def test_a_sample_solved_again_agrees(layers):
    generator = random.Random(0)
    boards = [
        each
        for ply, count in ((7, 10), (8, 100))
        for each in generator.sample(layers[ply].tolist(), count)
    ]
    assert Solver(book=False).outcomes(boards).tolist() == Solver().outcomes(boards).tolist()


def test_it_shortens_the_search_for_an_early_score():
    with_book, without = Solver(), Solver(book=False)
    position = bitboard.replay(b"444444")
    assert with_book.score(*position) == without.score(*position) == 1
    assert with_book.nodes < without.nodes


def test_the_command_finishes_a_partial_book(tmp_path):
    entries, out = book.shipped(), tmp_path / "book.npz"
    line = [bitboard.replay(b"44444433"[:ply]) for ply in range(book.PLIES + 1)]
    missing = [min(sum(each), image(sum(each))) for each in line]
    book.write(out, entries[~np.isin(entries >> 2, missing)])
    assert len(book.read(out)) == len(entries) - 9
    runpy.run_path(str(ROOT / "scripts/make_book.py"))["main"](out=out)
    assert np.array_equal(book.read(out), entries)


def test_a_book_of_another_version_is_refused(tmp_path):
    np.savez(tmp_path / "book.npz", version=2, steps=[])
    with pytest.raises(ValueError, match="version 2"):
        book.read(tmp_path / "book.npz")
