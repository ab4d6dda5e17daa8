"""The ladder that people play against, picked from the agents that the arena has rated."""

import contextlib

from c4league.agents.kinds import AgentSpec
from c4league.agents.spec import resolve
from c4league.errors import LeagueError
from c4league.league.ratings import fit_ratings
from c4league.league.results import stored_results
from c4league.league.store import League
from c4league.schemas import Level, LevelsReply

NAMES = ("Beginner", "Novice", "Casual", "Club", "Strong", "Expert", "Master", "Champion")
MOST_SIMULATIONS = 2000  # More would keep a person waiting.
FEWEST_GAMES = 100  # Fewer would put a level on the wrong rung.


def list_levels(league: League) -> LevelsReply:
    """Members with a temperature, whose games differ; or, if it has none rated, members at @0."""
    retired, rated = league.retired(), dict[AgentSpec, float]()
    for name, rating in fit_ratings(stored_results(league)).items():
        with contextlib.suppress(LeagueError):
            spec = resolve(name, league)
            offered = spec.member and spec.member.id not in retired and rating.games >= FEWEST_GAMES
            if offered and rating.group == 0 and spec.effort <= MOST_SIMULATIONS:
                rated[spec] = rating.elo
    ladder = sorted([spec for spec in rated if spec.temperature] or rated, key=rated.__getitem__)
    while len(ladder) > len(NAMES):  # Drop the rung that leaves the smallest gap.
        inner = range(1, len(ladder) - 1)
        del ladder[min(inner, key=lambda rung: rated[ladder[rung + 1]] - rated[ladder[rung - 1]])]
    return LevelsReply(
        levels=[
            Level(name=NAMES[name], agent=spec.name, elo=round(rated[spec], 1))
            for name, spec in zip(_spread(len(ladder), len(NAMES)), ladder, strict=True)
        ]
    )


def _spread(count: int, size: int) -> list[int]:
    """`count` evenly spaced indexes, from the first to the last."""
    return [round(step * (size - 1) / max(count - 1, 1)) for step in range(count)]
