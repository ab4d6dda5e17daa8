"""Publishing a policy from inside a run."""

import functools
from typing import Any, NamedTuple

from c4league.arena.ladder import play_off, rate_newcomer
from c4league.league.card import Member, Training
from c4league.league.listing import describe_member
from c4train.play.run import PublishingRun
from c4train.play.weights import write_member
from c4train.runs.records import Totals


class Published(NamedTuple):
    member: Member
    new_best: str | None


def publish_and_rate(
    run: PublishingRun[Any], totals: Totals, policy: Any, parent: Member | None, last: bool = False
) -> Published:
    """`last` is for a run that has reached its limit. One told to stop shouldn't linger."""
    training = Training(
        run=run.name,
        rules=run.rules,
        run_id=run.record.id,
        parent=parent.id if parent else None,
        framework=policy.config["framework"],
        games=totals.origin_games + totals.games,
        cpu_seconds=round(totals.origin_cpu_seconds + totals.cpu_seconds, 1),
        seed=run.settings.seed,
        **run.card_fields(),
    )
    member = run.league.publish(training, functools.partial(write_member, policy))
    new_best = rate_newcomer(run.league, member)
    if last and not training.exploits:
        retired = run.league.retired()
        active = [each for each in run.members() if each.id not in retired]
        new_best = play_off(run.league, run.rules, active) or new_best
    return Published(member, new_best)


def published_fields(run: PublishingRun[Any], published: Published | None) -> dict[str, Any]:
    """For the line of metrics."""
    return {
        "published": published and published.member.id,
        "elo": published and describe_member(run.league, published.member.id).elo,
        "new_best": published and published.new_best,
    }
