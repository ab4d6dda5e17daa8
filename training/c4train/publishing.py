"""Publishing a policy from inside a run."""

import functools
from typing import Any

from c4league.arena.ladder import rate_newcomer
from c4league.league.card import Member, Training
from c4league.league.checkpoint import write_checkpoint
from c4league.league.listing import describe_member
from c4league.league.store import League
from c4train.settings import RunSettings


def publish_and_rate(
    algorithm: Any, policy: Any, league: League, /, origin: Member | None = None, **card: Any
) -> Member:
    """`card` holds the fields that the run and its totals don't give.

    The training behind `origin`, whose weights the run began with, counts toward the totals.
    """
    games, seconds = (origin.card.games, origin.card.cpu_seconds) if origin else (0, 0)
    run: RunSettings = algorithm.config.env_config["run"]
    training = Training(
        run=run.name,
        framework=policy.config["framework"],
        games=games + algorithm._counters["games"],
        cpu_seconds=round(seconds + algorithm._counters["cpu_seconds"], 1),
        seed=run.seed,
        **card,
    )
    member = league.publish(training, functools.partial(write_checkpoint, policy))
    rate_newcomer(league, member)
    return member


def elo_of(league: League, member: Member) -> float | None:
    return describe_member(league, member.id).elo
