"""Hold the solver's rules, and then the whole solver, to plain alpha-beta on late positions."""

import sys
from collections import Counter

import cyclopts
import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import CELLS, COLUMNS, Boards, Ints
from c4league.solver import MAX_SCORE, Solver
from c4league.solver.lanes import lane, spread
from c4league.solver.rules import UNPROVEN, follow_up

CHUNK = 100_000
KINDS = [
    f"the {player} player {result}, {how}"
    for player in ("first", "second")
    for result in ("can't lose", "wins")
    for how in ("by the first plan", "after more stacks or twins")
]


@njit  # numba can't cache a function that calls itself.
def alpha_beta(mover: int, occupied: int, alpha: int, beta: int) -> int:
    """The score, clamped. It has no table, and knows only the rules of the game."""
    ply = bitboard.count_bits(occupied)
    if ply == CELLS:
        return min(max(0, alpha), beta)
    if bitboard.winning_moves(mover, occupied):
        return min(max((CELLS + 1 - ply) // 2, alpha), beta)
    for action in (3, 2, 4, 1, 5, 0, 6):
        cell = bitboard.playable_cells(occupied) & bitboard.column_bits(action)
        if cell:
            alpha = -alpha_beta(mover ^ occupied, occupied | cell, -beta, -alpha)
            if alpha == beta:
                break
    return alpha


@njit
def _random_cell(generator: np.random.Generator, cells: int, favour: np.ndarray) -> int:
    chosen, highest = 0, -1.0
    for action in range(COLUMNS):
        cell, draw = cells & bitboard.column_bits(action), generator.random() * favour[action]
        if cell != 0 and draw > highest:
            chosen, highest = cell, draw
    return chosen


@njit
def late_boards(generator: np.random.Generator, count: int, earliest: int) -> Boards:
    """Random play that allows no win in one. Each game favours some columns, to vary the shapes."""
    boards, found = np.empty((count, 2), np.int64), 0
    while found < count:
        favour = np.array([generator.random() ** 2 + 0.02 for _ in range(COLUMNS)])
        plies = earliest + int(generator.random() * (CELLS - 1 - earliest))
        mover = occupied = 0
        while bitboard.count_bits(occupied) < plies and bitboard.safe_moves(mover, occupied):
            cell = _random_cell(generator, bitboard.safe_moves(mover, occupied), favour)
            mover, occupied = bitboard.drop(mover, occupied, cell)
        boards[found, 0], boards[found, 1] = mover, occupied
        found += bitboard.count_bits(occupied) == plies
    return boards


@njit
def _check_claims(boards: Boards, claims: Ints, faults: Ints) -> None:
    for mover, occupied in boards:
        follower, began = mover ^ occupied, bitboard.count_bits(occupied) % 2 == 1
        threats = bitboard.threat_cells(follower, occupied)
        checked = UNPROVEN
        for target in (0, MAX_SCORE):  # The target decides which rules are tried.
            scores, obstacles = follow_up(
                spread(follower), spread(occupied), spread(threats), began, spread(-1), target
            )
            score = lane(scores, 0)
            if score > checked:
                kind = 4 * (not began) + 2 * (score > 0) + (lane(obstacles, 0) != 0)
                claims[kind] += 1
                faults[kind] += alpha_beta(mover, occupied, -score, 1 - score) > -score
                checked = score


@njit
def plain_scores(boards: Boards) -> Ints:
    return np.array([alpha_beta(board[0], board[1], -MAX_SCORE, MAX_SCORE) for board in boards])


def check_rules(boards: Boards) -> tuple[Counter[str], Counter[str]]:
    """How many claims of each kind the rules make about these boards, and how many are false."""
    claims, faults = np.zeros((2, len(KINDS)), np.int64)
    _check_claims(boards, claims, faults)
    return Counter(dict(zip(KINDS, claims.tolist(), strict=True))), Counter(
        dict(zip(KINDS, faults.tolist(), strict=True))
    )


def main(*, rules: int = 10_000_000, whole: int = 2_000_000, seed: int = 1) -> None:
    """`rules` and `whole` are the numbers of positions for each part."""
    generator = np.random.default_rng(seed)
    claims: Counter[str] = Counter()
    faults: Counter[str] = Counter()
    for _ in range(rules // CHUNK):
        made, false = check_rules(late_boards(generator, CHUNK, 24))
        claims, faults = claims + made, faults + false
    solver = Solver()  # Never cleared, so that positions meet each other's entries.
    for _ in range(whole // CHUNK):
        boards = late_boards(generator, CHUNK, 27)
        claims["exact scores"] += CHUNK
        faults["exact scores"] += int((solver.scores(boards) != plain_scores(boards)).sum())
    for kind in [*KINDS, "exact scores"]:
        print(f"{kind}: {faults[kind]} wrong of {claims[kind]:,}")
    sys.exit(faults.total() > 0)


if __name__ == "__main__":
    cyclopts.run(main)
