"""Games that measure a learner's present weights. Nothing learns from them."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

from c4league.agents.kinds import AgentSpec
from c4league.agents.player import load_player, player_of
from c4league.arena.games import play_pairs
from c4league.arena.openings import openings
from c4league.arena.statistics import PAIR_SCORES, estimate_elo
from c4league.game.position import Position
from c4league.league.matches import pair_counts
from c4league.nets.compiled import CompiledNetwork, Network

OUTSIDE_GAMES = 100
EXPLOIT_GAMES = 2000  # A tenth as many against a member with search.


@dataclass(frozen=True)
class _Learner(AgentSpec):
    effort: int
    name = "learner"


def outside_scores(policy: Any, opponents: tuple[AgentSpec, ...]) -> dict[str, float]:
    """At @0, from the same openings every time, so that a change is the learner's."""
    counts = {spec.name: play(_network(policy), 0, spec, OUTSIDE_GAMES) for spec in opponents}
    return {name: _score(each) for name, each in counts.items()}


def lead_over(policy: Any, target: AgentSpec) -> dict[str, Any]:
    """The learner's result against one agent, with as much search as the target has."""
    games = EXPLOIT_GAMES // 10 if target.simulations else EXPLOIT_GAMES
    counts = play(_network(policy), target.simulations, target, games)
    estimate = estimate_elo(counts)
    elos = {"elo": estimate.elo, "elo_low": estimate.low, "elo_high": estimate.high}
    return {"target": target.name, "games": games, "score": _score(counts)} | {
        name: round(elo, 1) for name, elo in elos.items()
    }


def _network(policy: Any) -> Network:
    return CompiledNetwork(policy.model.residual_weights())


def play(network: Network, simulations: int, opponent: AgentSpec, games: int) -> list[int]:
    learner = player_of(_Learner(simulations), network)
    return pair_counts(play_pairs(learner, load_player(opponent), _openings(games // 2), seed=0))


@functools.cache
def _openings(count: int) -> list[Position]:
    return list(itertools.islice(openings(0), count))


def _score(counts: list[int]) -> float:
    return round(float(PAIR_SCORES @ counts) / sum(counts), 4)
