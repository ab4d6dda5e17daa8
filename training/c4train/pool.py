"""The opponents that one runner plays, and its count of the results."""

from collections import Counter
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from c4league.agents.player import Player, load_player
from c4league.agents.spec import AgentSpec

# (opponent, the learner's seat, the learner's half points) -> games
Outcomes: TypeAlias = Counter[tuple[str, str, int]]
SEATS = ("first", "second")


class Pool:
    """Snapshots are loaded from their published files, so none can drift with the learner."""

    def __init__(self) -> None:
        self.players: dict[str, Player] = {}
        self._outcomes: Outcomes = Counter()

    def widen(self, opponents: Mapping[str, AgentSpec]) -> None:
        for name, spec in opponents.items():
            if name not in self.players:
                self.players[name] = load_player(spec)

    def draw(self, generator: np.random.Generator) -> str:
        return list(self.players)[generator.integers(len(self.players))]

    def record(self, opponent: str, learner_first: bool, half_points: int) -> None:
        self._outcomes[opponent, SEATS[not learner_first], half_points] += 1

    def take_outcomes(self) -> Outcomes:
        outcomes, self._outcomes = self._outcomes, Counter()
        return outcomes


def win_rate(outcomes: Outcomes) -> float | None:
    """A draw counts half."""
    points = sum(half_points * games for (_, _, half_points), games in outcomes.items())
    return points / 2 / outcomes.total() if outcomes else None


def by_opponent_and_seat(outcomes: Outcomes) -> dict[str, dict[str, dict[str, int]]]:
    return {
        opponent: {
            seat: {
                result: outcomes[opponent, seat, half_points]
                for result, half_points in (("wins", 2), ("draws", 1), ("losses", 0))
            }
            for seat in SEATS
        }
        for opponent in sorted({opponent for opponent, _, _ in outcomes})
    }
