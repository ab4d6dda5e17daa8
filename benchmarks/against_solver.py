"""Games moving first against the solver. The first player wins with perfect play."""

import random
from collections import Counter
from pathlib import Path

from cyclopts import run

import c4league
from benchmarks.solver import Solver
from c4league.game.position import Position

SECOND_BEST_CHANCE = 0.2  # Only while it is losing, so that games differ and it gives nothing away.


def solver_reply(solver: Solver, position: Position, generator: random.Random) -> int:
    scores = solver.scores(position)
    ranked = sorted(position.legal_actions, key=lambda a: (-scores[a], generator.random()))
    varies = scores[ranked[0]] < 0 and len(ranked) > 1 and generator.random() < SECOND_BEST_CHANCE
    return ranked[varies]


def main(agent: str = "best", games: int = 100, seed: int = 0, league: Path | None = None) -> None:
    player, solver, generator = c4league.load_agent(agent, league), Solver(), random.Random(seed)
    finished = []
    for _ in range(games):
        position = Position()
        while position.status == "playing":
            if position.to_move == 1:
                position = position.play(player.answer([position])[0].action)
            else:
                position = position.play(solver_reply(solver, position, generator))
        finished.append(position)
    results = Counter(position.status for position in finished)
    print(
        f"{player.name}: {results['first_wins']} won, {results['draw']} drawn, "
        f"{results['second_wins']} lost; {len(set(finished))} distinct games"
    )


if __name__ == "__main__":
    run(main)
