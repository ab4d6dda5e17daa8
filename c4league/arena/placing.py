"""Whom a new member plays for its rating: mostly agents near its own strength."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from c4league.arena.statistics import estimate_elo

# Each match's distance from the newcomer in Elo, and its games. Wide gaps measure narrow, so the
# near matches place it. The far ones keep small errors from adding up, and show the fit its misfit.
MATCHES = ((0, 400), (0, 400), (0, 400), (0, 400), (-150, 200), (150, 200), (-400, 200))
KIN_BONUS = 50  # In Elo. A run's members are compared most with one another.
# Within this, any will do. The very nearest would often be one whose rating had the same luck.
NEAR_ENOUGH = 40

Agent = TypeVar("Agent")


def place(
    rated: Mapping[Agent, float],
    kin: set[Agent],
    guess: float,
    play: Callable[[Agent, int], Sequence[int] | None],
    generator: np.random.Generator,
    matches: Sequence[tuple[int, int]] = MATCHES,
) -> float:
    """Returns its rating, roughly. `play` gives a match's `pair_counts`, or None if it failed."""
    unmet, elos, weights = list(rated), [], []
    generator.shuffle(unmet)
    for distance, games in matches[: len(rated)]:
        aim = guess + distance
        other = min(
            unmet, key=lambda a: max(abs(rated[a] - aim), NEAR_ENOUGH) - KIN_BONUS * (a in kin)
        )
        if counts := play(other, games):
            lead = estimate_elo(counts)
            elos.append(rated[other] + lead.elo)
            weights.append(1 / ((lead.high - lead.low) ** 2 + lead.elo**2))
            guess = float(np.average(elos, weights=weights))
        unmet.remove(other)
    return guess
