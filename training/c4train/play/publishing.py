"""Publishing a policy from inside a run."""

import functools
from typing import Any

from c4league.arena.ladder import rate_newcomer
from c4league.league.card import Member, Training
from c4league.league.listing import describe_member
from c4train.play.run import PublishingRun
from c4train.play.weights import write_member
from c4train.runs.records import Totals


def publish_and_rate(run: PublishingRun[Any], totals: Totals, policy: Any, **card: Any) -> Member:
    """`card` holds the fields that the run and its totals don't give."""
    training = Training(
        run=run.name,
        run_id=run.record.id,
        framework=policy.config["framework"],
        games=totals.origin_games + totals.games,
        cpu_seconds=round(totals.origin_cpu_seconds + totals.cpu_seconds, 1),
        seed=run.settings.seed,
        **card,
    )
    member = run.league.publish(training, functools.partial(write_member, policy))
    rate_newcomer(run.league, member)
    return member


def published_fields(run: PublishingRun[Any], member: Member | None) -> dict[str, Any]:
    """For the line of metrics."""
    return {
        "published": member and member.id,
        "elo": member and describe_member(run.league, member.id).elo,
    }
