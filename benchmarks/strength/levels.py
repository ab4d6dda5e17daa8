"""How varied each level's games are, and how often it gets simple tactics right."""

import numpy as np
from cyclopts import run

import c4league
from c4league.agents.negamax import FULL_COLUMN, action_scores
from c4league.agents.player import Player
from c4league.arena.games import play_pairs
from c4league.game.bitboard import Boards, Flags
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL
from c4league.names.levels import STYLES

OPPONENTS = ("starter-v1@0", "starter-v98@0")  # Each always answers a position in the same way.
TACTICS = {"win in 1": 1, "block": 2, "win in 2": 3, "stop a win in 2": 4, "win in 3": 5}


def different_games(level: Player, opponent: Player, games: int = 100) -> tuple[int, int]:
    """From the empty board: as the first player, and as the second."""
    pairs = [play_pairs(level, opponent, [Position(USUAL)], seed)[0] for seed in range(games)]
    return len({pair[0] for pair in pairs}), len({pair[1] for pair in pairs})


def tactics(games: int) -> dict[str, tuple[Boards, Flags]]:
    """Positions of weak baselines' games that take just this many plies, and the right moves."""
    a, b = c4league.load_agent("negamax-1"), c4league.load_agent("negamax-2")
    played = [
        m for seed in range(games // 2) for m in play_pairs(a, b, [Position(USUAL)], seed)[0][:2]
    ]
    starts = sorted({moves[:ply] for moves in played for ply in range(len(moves))})
    boards, found = as_boards([read_position(USUAL, moves) for moves in starts]), {}
    unseen = np.ones(len(boards), np.bool_)
    for name, depth in TACTICS.items():
        scores = action_scores(USUAL, boards, depth)
        right = scores == scores.max(axis=1, keepdims=True)
        if depth % 2:
            wanted = unseen & (scores.max(axis=1) > 0)
        else:
            wanted = unseen & (right != (scores != FULL_COLUMN)).any(axis=1)
        found[name], unseen = (boards[wanted], right[wanted]), unseen & ~wanted
    return found


def success(level: Player, boards: Boards, right: Flags) -> float:
    """The chance of a right move, from the level's own probabilities."""
    evaluation, _ = level.decide(boards, np.arange(len(boards)))
    return float((evaluation.probabilities * right).sum(axis=1).mean())


def main(games: int = 200) -> None:
    """The tactics come from GAMES games."""
    tests = tactics(games)
    print({name: len(boards) for name, (boards, _) in tests.items()})
    for name in STYLES:
        level = c4league.load_agent(f"level:{name}")
        variety = [different_games(level, c4league.load_agent(other)) for other in OPPONENTS]
        rates = [f"{success(level, *test):.1%}" for test in tests.values()]
        print(name, *variety, *rates, flush=True)


if __name__ == "__main__":
    run(main)
