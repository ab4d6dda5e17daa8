"""Runs of real members, and stored games with the results that a test asks for."""

from c4league.agents.kinds import MemberSpec
from c4league.game.rules import USUAL
from c4league.league.matches import Match, Pair, Side, store_match
from tests.support import bundled_league, publish_copy

LEARNING = ("ppo-v1", "starter-v1", "starter-v3", "starter-v110")  # Each far above the one before.


def publish_run(league, sources=LEARNING, name="mine"):
    return [
        publish_copy(league, name, bundled_league().member(source), cpu_seconds=60 * number)
        for number, source in enumerate(sources, 1)
    ]


def store_score(league, a, b, won, pairs=100):
    """A wins both games in `won` pairs, and loses the rest. `None` stands for random."""
    sides = [MemberSpec(each).side if each else Side(name="random") for each in (a, b)]
    played = [Pair(f"{n}a", f"{n}b", *[2 * (n < won)] * 2) for n in range(pairs)]
    store_match(league, Match(rules=USUAL, a=sides[0], b=sides[1], seed=0, pairs=played))


def own(league):
    return "--league", league.folder, "--no-bundled"
