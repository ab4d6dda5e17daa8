"""Hold the solver's rules, and then the whole solver, to plain alpha-beta on late positions."""

import sys
from collections import Counter

import cyclopts
import numpy as np
from numba import njit

from c4league.game import bitboard
from c4league.game.bitboard import Bits, Boards, Ints
from c4league.game.rules import Rules, every_set, read_rules
from c4league.solver import MAX_SCORE, Solver
from c4league.solver.lanes import any_lane, lane, spread
from c4league.solver.rules import UNPROVEN, follow_up

KINDS = [
    f"with an {count} number of empty cells it {result}, {how}"
    for count in ("odd", "even")
    for result in ("can't lose", "wins")
    for how in ("by the first plan", "after more stacks or twins")
]


@njit  # numba can't cache a function that calls itself.
def alpha_beta(rules: Rules, mover: Bits, occupied: Bits, alpha: int, beta: int) -> int:
    """The score, clamped. It has no table, and knows only the rules of the game."""
    left = rules.cells - occupied.bit_count()
    if left == 0:
        return min(max(0, alpha), beta)
    if bitboard.winning_moves(rules, mover, occupied):
        return min(max((left + 1) // 2, alpha), beta)
    moves = bitboard.playable_cells(rules, occupied)
    while moves and alpha < beta:
        cell, moves = moves & -moves, moves & (moves - 1)
        alpha = -alpha_beta(rules, mover ^ occupied, occupied | cell, -beta, -alpha)
    return alpha


@njit
def _play_on(rules: Rules, board: Ints, draws: np.ndarray) -> bool:
    """For each row of draws, the safe move with the highest. False if there comes to be none."""
    mover, occupied = bitboard.unpack(rules, board)
    for row in draws:
        moves, chosen = bitboard.safe_moves(rules, mover, occupied), -1
        for action in range(rules.columns):
            if moves & bitboard.column_bits(rules, action) and (
                chosen < 0 or row[action] > row[chosen]
            ):
                chosen = action
        if chosen < 0:
            return False
        mover, occupied = mover ^ occupied, occupied | moves & bitboard.column_bits(rules, chosen)
    bitboard.pack(rules, board, mover, occupied)
    return True


def random_boards(rules: Rules, seed: int, count: int, empty: range) -> Boards:
    """Random play that allows no win in one. Each game favours some columns, to vary the shapes."""
    generator, boards, found = np.random.default_rng(seed), bitboard.empty_boards(rules, count), 0
    while found < count:
        plies = rules.cells - empty[generator.integers(len(empty))]
        draws = generator.random((plies + 1, rules.columns))
        found += _play_on(rules, boards[found], draws[1:] * (draws[0] ** 2 + 0.02))
    return boards


@njit
def _check_claims(rules: Rules, boards: Boards, claims: Ints, faults: Ints) -> None:
    for board in boards:
        mover, occupied = bitboard.unpack(rules, board)
        follower, is_odd = mover ^ occupied, (rules.cells - occupied.bit_count()) & 1 == 1
        threats = spread(rules, bitboard.threat_cells(rules, follower, occupied))
        discs, filled, asked = spread(rules, follower), spread(rules, occupied), spread(rules, -1)
        checked = UNPROVEN
        for target in (0, MAX_SCORE):  # The target decides which rules are tried.
            scores, obstacles = follow_up(rules, discs, filled, threats, is_odd, asked, target)
            score = lane(scores, 0)
            if score > checked:
                kind = 4 * (not is_odd) + 2 * (score > 0) + any_lane(obstacles)
                claims[kind] += 1
                faults[kind] += alpha_beta(rules, mover, occupied, -score, 1 - score) > -score
                checked = score


@njit
def plain_scores(rules: Rules, boards: Boards, limit: int = MAX_SCORE) -> Ints:
    scores = np.empty(len(boards), np.int64)
    for index in range(len(boards)):
        mover, occupied = bitboard.unpack(rules, boards[index])
        scores[index] = alpha_beta(rules, mover, occupied, -limit, limit + 0)
    return scores


def check_rules(rules: Rules, boards: Boards) -> tuple[Counter[str], Counter[str]]:
    """How many claims of each kind the rules make about these boards, and how many are false."""
    counts = np.zeros((2, len(KINDS)), np.int64)
    _check_claims(rules, boards, counts[0], counts[1])
    claims, faults = (Counter(dict(zip(KINDS, row, strict=True))) for row in counts.tolist())
    return claims, faults


def main(*rules: str, claims: int = 100_000, whole: int = 20_000, empty: int = 14) -> None:
    """For these RULES, or for every set.

    `claims` and `whole` are the numbers of positions for each part, with up to `empty` cells left.
    """
    made, faults = Counter[str](), Counter[str]()
    for each in map(read_rules, rules or every_set()):
        left = range(2, min(empty, each.cells) + 1)
        its_claims, its_faults = check_rules(each, random_boards(each, 1, claims, left))
        if whole:  # In one table, so that positions meet each other's entries.
            boards = random_boards(each, 2, whole, left)
            wrong = Solver(rules=each).scores(boards) != plain_scores(each, boards)
            its_claims["exact scores"], its_faults["exact scores"] = whole, int(wrong.sum())
        print(f"{each}: {its_faults.total()} wrong of {its_claims.total():,}", flush=True)
        made, faults = made + its_claims, faults + its_faults
    for kind in [*KINDS, "exact scores"]:
        print(f"{kind}: {faults[kind]} wrong of {made[kind]:,}")
    sys.exit(faults.total() > 0)


if __name__ == "__main__":
    cyclopts.run(main)
