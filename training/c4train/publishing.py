"""Publishing a policy from inside a run."""

import functools
from typing import Any

from c4league.arena.ladder import rate_newcomer
from c4league.league.card import Member, Training
from c4league.league.checkpoint import write_checkpoint
from c4league.league.store import League
from c4train.settings import RunSettings


def publish_and_rate(algorithm: Any, policy: Any, league: League, /, **card: Any) -> Member:
    """`card` holds the fields that the run and its totals don't give."""
    run: RunSettings = algorithm.config.env_config["run"]
    training = Training(
        run=run.name,
        framework=policy.config["framework"],
        games=algorithm._counters["games"],
        cpu_seconds=round(algorithm._counters["cpu_seconds"], 1),
        seed=run.seed,
        **card,
    )
    member = league.publish(training, functools.partial(write_checkpoint, policy))
    rate_newcomer(league, member)
    return member
