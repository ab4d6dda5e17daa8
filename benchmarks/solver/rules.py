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

LAST_PLIES = 16
MOST_NODES = 30_000  # With short lines, even the longest games leave much of the board empty.
VERDICTS = "too deep to check", "right", "wrong"
KINDS = [
    f"with an {count} number of empty cells it {result}, {how}"
    for count in ("odd", "even")
    for result in ("can't lose", "wins")
    for how in ("by the first plan", "after more stacks or twins")
]


@njit  # numba can't cache a function that calls itself.
def _alpha_beta(
    rules: Rules, mover: Bits, occupied: Bits, alpha: int, beta: int, budget: Ints
) -> int:
    """The score, clamped, unless the budget runs out. It knows only the rules of the game."""
    left, budget[0] = rules.cells - occupied.bit_count(), budget[0] - 1
    if left == 0 or budget[0] < 0:
        return min(max(0, alpha), beta)
    if bitboard.winning_moves(rules, mover, occupied):
        return min(max((left + 1) // 2, alpha), beta)
    moves, beta = bitboard.playable_cells(rules, occupied), min(beta, (left - 1) // 2)
    while moves and alpha < beta:
        cell, moves = moves & -moves, moves & (moves - 1)
        alpha = -_alpha_beta(rules, mover ^ occupied, occupied | cell, -beta, -alpha, budget)
    return alpha


@njit
def _plain(rules: Rules, boards: Boards, lows: Ints, highs: Ints, budget: Ints) -> None:
    for index in range(len(boards)):
        mover, occupied = bitboard.unpack(rules, boards[index])
        budget[0] = MOST_NODES
        score = _alpha_beta(rules, mover, occupied, lows[index], highs[index], budget)
        lows[index] = score if budget[0] >= 0 else UNPROVEN


def plain_scores(rules: Rules, boards: Boards, lows: Ints | int, highs: Ints | int) -> Ints:
    """Each clamped to its range, or UNPROVEN if that takes too long."""
    scores, highs = np.full(len(boards), lows), np.full(len(boards), highs)
    _plain(rules, boards, scores, highs, np.zeros(1, np.int64))
    return scores


@njit
def _play(rules: Rules, draws: np.ndarray, games: Boards, lengths: Ints) -> None:
    """At each ply, the safe move with the highest draw, until there is none."""
    for game in range(len(games)):
        mover, occupied = bitboard.unpack(rules, games[game, 0])
        for ply in range(rules.cells):
            moves, chosen, highest = bitboard.safe_moves(rules, mover, occupied), 0, -1.0
            if not moves:
                break
            bitboard.pack(rules, games[game, ply], mover, occupied)
            for action in range(rules.columns):
                if (
                    moves & bitboard.column_bits(rules, action)
                    and draws[game, ply, action] > highest
                ):
                    chosen, highest = action, draws[game, ply, action]
            cell, lengths[game] = moves & bitboard.column_bits(rules, chosen), ply + 1
            mover, occupied = bitboard.drop(mover, occupied, cell)


def late_boards(rules: Rules, seed: int, games: int) -> Boards:
    """The last positions of the longest tenth of these random games, which allow no win in one.

    Each game favours some columns, to vary the shapes.
    """
    generator = np.random.default_rng(seed)
    favour = generator.random((games, 1, rules.columns)) ** 2 + 0.02
    draws = favour * generator.random((games, rules.cells, rules.columns))
    boards, lengths = (
        np.zeros((games, rules.cells, 2 * rules.words), np.int64),
        np.zeros(games, np.int64),
    )
    _play(rules, draws, boards, lengths)
    longest = np.argsort(-lengths)[: games // 10]
    return np.concatenate([boards[game, : lengths[game]][-LAST_PLIES:] for game in longest])


@njit
def _claim(rules: Rules, boards: Boards, target: int, scores: Ints, kinds: Ints) -> None:
    for index in range(len(boards)):
        mover, occupied = bitboard.unpack(rules, boards[index])
        follower, is_odd = mover ^ occupied, (rules.cells - occupied.bit_count()) & 1 == 1
        threats = spread(rules, bitboard.threat_cells(rules, follower, occupied))
        discs, filled, asked = spread(rules, follower), spread(rules, occupied), spread(rules, -1)
        assured, obstacles = follow_up(rules, discs, filled, threats, is_odd, asked, target)
        scores[index] = lane(assured, 0)
        kinds[index] = 4 * (not is_odd) + 2 * (scores[index] > 0) + any_lane(obstacles)


def check_rules(rules: Rules, boards: Boards) -> Counter[tuple[str, str]]:
    """How many of the rules' claims about these boards there are, of each kind and verdict."""
    counts, checked = Counter[tuple[str, str]](), np.full(len(boards), UNPROVEN)
    for target in (0, MAX_SCORE):  # The target decides which rules are tried.
        scores, kinds = np.empty((2, len(boards)), np.int64)
        _claim(rules, boards, target, scores, kinds)
        new, checked = scores > checked, scores
        truths = plain_scores(rules, boards[new], -scores[new], 1 - scores[new])
        counts.update(zip(np.take(KINDS, kinds[new]), _verdicts(-scores[new], truths), strict=True))
    return counts


def check_solver(rules: Rules, boards: Boards) -> Counter[tuple[str, str]]:
    """Likewise for exact scores. The table is small, so that positions share its buckets."""
    truths = plain_scores(rules, boards, -MAX_SCORE, MAX_SCORE)
    known, scores = truths != UNPROVEN, truths.copy()
    scores[known] = Solver(False, 1 << 16, rules).scores(boards[known])
    return Counter(("exact scores", verdict) for verdict in _verdicts(scores, truths))


def _verdicts(scores: Ints, truths: Ints) -> list[str]:
    return np.select([truths == UNPROVEN, truths == scores], VERDICTS[:2], "wrong").tolist()


def main(*rules: str, games: int = 20_000, whole: bool = True, seed: int = 1) -> None:
    """For these RULES, or for every set. `whole` compiles the solver for each kind of board."""
    total = Counter[tuple[str, str]]()
    for each in map(read_rules, rules or every_set()):
        boards = late_boards(each, seed, games)
        counts = check_rules(each, boards)
        if whole:
            counts += check_solver(each, boards[: len(boards) // 4])
        sums = (f"{sum(n for key, n in counts.items() if v in key):,} {v}" for v in VERDICTS)
        print(f"{each}: {', '.join(sums)}", flush=True)
        total += counts
    for kind in [*KINDS, "exact scores"]:
        print(f"{kind}: {', '.join(f'{total[kind, v]:,} {v}' for v in VERDICTS)}")
    sys.exit(any(verdict == "wrong" for _, verdict in total))


if __name__ == "__main__":
    cyclopts.run(main)
