import numpy as np

from c4league.game.notation import read_unnamed
from c4league.game.position import as_boards
from c4league.game.rules import USUAL
from c4league.nets.inputs import layouts

BOARDS = as_boards([read_unnamed(USUAL, "445", None, None)])  # The second player is to move.


def test_signed_has_the_mover_as_1_and_the_top_row_first():
    (seen,) = layouts(USUAL)["signed"].observe(BOARDS)
    assert seen.tolist() == [[0] * 7] * 4 + [[0, 0, 0, 1, 0, 0, 0], [0, 0, 0, -1, -1, 0, 0]]


def test_pettingzoo_has_the_movers_plane_first_on_the_last_axis():
    (seen,) = layouts(USUAL)["pettingzoo"].observe(BOARDS)
    assert seen.shape == (6, 7, 2)
    assert np.argwhere(seen).tolist() == [[4, 3, 0], [5, 3, 1], [5, 4, 1]]
