"""Mistakes against perfect play: moves that turn a win or a draw into something worse."""

from collections.abc import Callable, Sequence

import numpy as np

from c4league.agents.player import Player, seeds_for
from c4league.arena.labelled import LabelledSet
from c4league.schemas import AccuracyReply, AccuracySet

SIMULATIONS_A_BATCH = 50_000


def measure_accuracy(
    player: Player,
    sets: Sequence[LabelledSet],
    seed: int = 0,
    advance: Callable[[int], None] = lambda _: None,
) -> AccuracyReply:
    step = max(1, SIMULATIONS_A_BATCH // (1 + player.spec.simulations))
    results = []
    for labelled in sets:
        mistakes, count = 0, len(labelled.boards)
        for start in range(0, count, step):
            boards = labelled.boards[start : start + step]
            outcomes = np.sign(labelled.scores[start : start + step])
            _, actions = player.decide(boards, seeds_for(boards, seed))
            mistakes += int(
                (outcomes[np.arange(len(boards)), actions] < outcomes.max(axis=1)).sum()
            )
            advance(len(boards))
        results.append(
            AccuracySet(
                name=labelled.name, positions=count, mistakes=mistakes, rate=mistakes / count
            )
        )
    positions, mistakes = sum(r.positions for r in results), sum(r.mistakes for r in results)
    return AccuracyReply(
        agent=player.name,
        positions=positions,
        mistakes=mistakes,
        rate=mistakes / positions,
        sets=results,
    )
