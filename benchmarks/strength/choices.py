"""Print positions to tune on, for `c4league accuracy` or an experiment's `[measure]`.

In each, the outcome depends on the choice among moves that don't lose at once, so a member
makes over twice as many mistakes as on the bundled set. The scores are only outcomes.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from cyclopts import run

import c4league
from c4league.agents.player import Player
from c4league.game import bitboard
from c4league.game.drawing import draw
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL, Rules
from c4league.solver import Solver

PLIES = range(4, 37)
RANDOM_PLIES = 3  # Before the agents take over.
TEMPERATURE = 1.5  # Of their moves, so that their games differ.


def safe_actions(position: Position) -> list[int]:
    """There are none if the mover can win in one."""
    rules = position.rules
    if bitboard.winning_moves(rules, position.mover, position.occupied):
        return []
    safe = bitboard.safe_moves(rules, position.mover, position.occupied)
    return [each for each in range(rules.columns) if safe & bitboard.column_bits(rules, each)]


def positions(
    rules: Rules,
    everyone: Sequence[Player],
    generator: np.random.Generator,
    lengths: range = PLIES,
    random_plies: int = RANDOM_PLIES,
) -> Iterator[Position]:
    """One from each game, with more than one safe move. They may repeat."""
    while True:
        position, plies = Position(rules), generator.choice(lengths)
        players = [everyone[n] for n in generator.permutation(len(everyone))[:2]]
        while (actions := safe_actions(position)) and position.ply < plies:
            seeds, weights = generator.integers(2**63, size=1), np.ones((1, len(actions)))
            if players and position.ply >= random_plies:
                player = players[position.ply % len(players)]
                shares = player.decide(as_boards([position]), seeds)[0].probabilities[:, actions]
                weights = shares ** (1 / TEMPERATURE) + 1e-9
            position = position.play(actions[draw(weights, seeds)[0]])
        if len(actions) > 1:
            yield position


def lines(agents: Sequence[str], seed: int) -> Iterator[str]:
    solver, seen = Solver(), set()
    players = [c4league.load_agent(agent) for agent in agents]
    for position in positions(USUAL, players, np.random.default_rng(seed)):
        if (board := (position.mover, position.occupied)) in seen:
            continue
        seen.add(board)
        outcomes = solver.column_outcomes(*board)
        if len({outcomes[action] for action in safe_actions(position)}) > 1:
            yield line_of(position, outcomes)


def line_of(position: Position, outcomes: Sequence[int | None]) -> str:
    fields = ("-" if each is None else str(each) for each in outcomes)
    return "\t".join([position.moves or "", *fields])


def main(count: int, *agents: str, seed: int = 0) -> None:
    """From random play that allows no win in one, or from games among AGENTS.

    Those may be levels, or a member and its exploiter.
    """
    for line in islice(lines(agents, seed), count):
        print(line)


if __name__ == "__main__":
    run(main)
