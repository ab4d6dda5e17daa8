"""Publishing a policy from inside a run."""

import functools
from typing import Any

from c4league.arena.ladder import rate_newcomer
from c4league.league.card import Member, Training
from c4league.league.checkpoint import write_checkpoint
from c4league.league.listing import describe_member
from c4league.league.store import League
from c4train.folder import RunFolder
from c4train.settings import RunSettings


def count_training_of(origin: Member, algorithm: Any) -> None:
    """A run that began with a member's weights adds that member's totals to its cards."""
    algorithm._counters["origin_games"] = origin.card.games
    algorithm._counters["origin_cpu_seconds"] = origin.card.cpu_seconds


def publish_and_rate(algorithm: Any, policy: Any, league: League, /, **card: Any) -> Member:
    """`card` holds the fields that the run and its totals don't give."""
    totals = algorithm._counters
    run: RunSettings = algorithm.config.env_config["run"]
    training = Training(
        run=run.name,
        framework=policy.config["framework"],
        games=totals["origin_games"] + totals["games"],
        cpu_seconds=round(totals["origin_cpu_seconds"] + totals["cpu_seconds"], 1),
        seed=run.seed,
        **card,
    )
    member = league.publish(training, functools.partial(write_checkpoint, policy))
    rate_newcomer(league, member)
    return member


def published_before(league: League, run: RunSettings) -> list[Member]:
    """By this run, before it was resumed."""
    if not run.resume:
        return []
    others = set(RunFolder(run.folder).stored_settings()["earlier_members"])
    return [member for member in league.members_of(run.name) if member.id not in others]


def finish_rating(league: League, run: RunSettings) -> None:
    """A crash can come between a member's publishing and the end of its rating games."""
    reported = {line.get("published") for line in RunFolder(run.folder).lines()}
    for member in published_before(league, run)[-1:]:
        if member.id not in reported | league.retired():
            rate_newcomer(league, member)


def elo_of(league: League, member: Member) -> float | None:
    return describe_member(league, member.id).elo
