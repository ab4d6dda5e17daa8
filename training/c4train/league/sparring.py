"""Games that measure a learner's present weights. Nothing learns from them."""

import functools
import itertools
from collections import Counter
from dataclasses import dataclass
from typing import Any

from c4league.agents.kinds import AgentSpec
from c4league.agents.player import load_player, player_of
from c4league.arena.games import play_pairs
from c4league.arena.openings import Openings, Start, starts
from c4league.arena.statistics import PAIR_SCORES, estimate_elo
from c4league.game.rules import Rules
from c4league.league.matches import pair_counts
from c4league.nets.compiled import Network
from c4train.play.pool import Forfeits, is_deleted

OUTSIDE_GAMES = 100
EXPLOIT_GAMES = 2000  # A tenth as many against a member with search.
OUTSIDE_GAMES_WITH_A_BOT = 20  # A bot in plain Python may take seconds for each.


@dataclass(frozen=True)
class _Learner(AgentSpec):
    rules: Rules
    effort: int
    name = "learner"


class Sparring:
    """As in any match, a bot loses the games that it forfeits. `forfeits` counts those."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.forfeits: Forfeits = Counter()

    def score_against(self, opponent: AgentSpec) -> float | None:
        """At @0, from the same openings every time, so that a change is the learner's."""
        games = OUTSIDE_GAMES_WITH_A_BOT if opponent.asked_alone else OUTSIDE_GAMES
        return None if is_deleted(opponent) else _score(self.play(opponent, games))

    def lead_over(self, target: AgentSpec) -> dict[str, Any] | None:
        """The learner's result against one agent, with as much search as the target has."""
        if is_deleted(target):
            return None
        games = EXPLOIT_GAMES // 10 if target.simulations else EXPLOIT_GAMES
        counts = self.play(target, games, 0 if target.asked_alone else target.simulations)
        estimate = estimate_elo(counts)
        elos = {"elo": estimate.elo, "elo_low": estimate.low, "elo_high": estimate.high}
        return {"target": target.name, "games": 2 * sum(counts), "score": _score(counts)} | {
            name: round(elo, 1) for name, elo in elos.items()
        }

    def play(self, opponent: AgentSpec, games: int, simulations: int = 0) -> list[int]:
        learner = player_of(_Learner(opponent.rules, simulations), self._network)
        other = _bot(opponent) if opponent.asked_alone else load_player(opponent)
        kind: Openings = "none" if opponent.needs_empty_board else "random"
        positions, repeats = zip(*_starts(opponent.rules, kind, games // 2), strict=True)
        pairs = play_pairs(learner, other, positions, 0, repeats)
        for fault in (fault for pair in pairs for fault in pair.faults if fault):
            self.forfeits[opponent.name, f"{fault.message}\n{fault.traceback}".rstrip()] += 1
        return pair_counts(set(pairs) if kind == "none" else pairs)  # A repeat is no evidence.


_bot = functools.cache(load_player)  # It keeps its process, and its rest after a hang.


@functools.cache
def _starts(rules: Rules, kind: Openings, count: int) -> list[Start]:
    return list(itertools.islice(starts(rules, 0, kind), count))


def _score(counts: list[int]) -> float:
    return round(float(PAIR_SCORES @ counts) / sum(counts), 4)
