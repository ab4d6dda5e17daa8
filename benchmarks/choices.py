"""Print positions to tune on, for `c4league accuracy` or an experiment's `[measure]`.

In each, the outcome depends on the choice among moves that don't lose at once, so a thousand of
them show about as many mistakes as three thousand of the bundled set. The scores are only outcomes.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from cyclopts import run

import c4league
from c4league.agents.base import draw
from c4league.game import bitboard
from c4league.game.bitboard import COLUMNS
from c4league.game.position import Position, as_boards
from c4league.solver import Solver

PLIES = range(5, 37)
RANDOM_PLIES = 3  # Before an agent takes over.
TEMPERATURE = 1.5  # Of its moves, so that its games differ.


def safe_actions(position: Position) -> list[int]:
    """There are none if the mover can win in one."""
    if bitboard.winning_moves(position.mover, position.occupied):
        return []
    safe = bitboard.safe_moves(position.mover, position.occupied)
    return [action for action in range(COLUMNS) if safe & bitboard.column_bits(action)]


def positions(agent: str | None, generator: np.random.Generator) -> Iterator[Position]:
    player = c4league.load_agent(agent) if agent else None
    while True:
        position, plies = Position(), generator.choice(PLIES)
        while (actions := safe_actions(position)) and position.ply < plies:
            seeds, weights = generator.integers(2**63, size=1), np.ones((1, len(actions)))
            if player and position.ply >= RANDOM_PLIES:
                shares = player.decide(as_boards([position]), seeds)[0].probabilities[:, actions]
                weights = shares ** (1 / TEMPERATURE) + 1e-9
            position = position.play(actions[draw(weights, seeds)[0]])
        if len(actions) > 1:
            yield position


def lines(agent: str | None, seed: int) -> Iterator[str]:
    solver, seen = Solver(), set()
    for position in positions(agent, np.random.default_rng(seed)):
        if (board := (position.mover, position.occupied)) in seen:
            continue
        seen.add(board)
        outcomes = solver.column_outcomes(*board)
        if len({outcomes[action] for action in safe_actions(position)}) > 1:
            fields = ("-" if each is None else str(each) for each in outcomes)
            yield "\t".join([position.moves or "", *fields])


def main(count: int, *, agent: str | None = None, seed: int = 0) -> None:
    """From random play that allows no win in one, or from games of AGENT against itself."""
    for line in islice(lines(agent, seed), count):
        print(line)


if __name__ == "__main__":
    run(main)
