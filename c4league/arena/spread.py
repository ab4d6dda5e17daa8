"""Spreading a match's batches over Ray, when there is enough work to pay for starting it."""

import contextlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from functools import partial

from c4league.arena.match import MatchPlan, Runner, run_here
from c4league.arena.openings import Start
from c4league.league.matches import Pair
from c4league.runtime import cluster
from c4league.runtime.fan_out import on_ray

# About half a minute on one core. Starting Ray and loading the members again costs a third of it.
WORTH_SPREADING = 5_000_000


@contextlib.contextmanager
def runner_for(plans: Sequence[MatchPlan], address: str | None = None) -> Iterator[Runner]:
    """With an address, the games are always played on that cluster."""
    for agent in {agent for plan in plans for agent in (plan.a, plan.b)}:
        agent.require_ready()
    # A sequential test seldom plays more than a few hundred of the games that it may.
    spread = [plan for plan in plans if not plan.has_bot]
    work = sum(p.simulations * (min(1, 400 / p.games) if p.sprt else 1) for p in spread)
    if address is None and (work < WORTH_SPREADING or cluster.cores() < 2):
        yield run_here
    else:
        with cluster.connect(address):
            cluster.require_room([{"CPU": 1}])
            yield run_on_ray


def run_on_ray(
    plan: MatchPlan, batches: Iterable[Sequence[Start]]
) -> Generator[list[Pair], None, None]:
    if plan.has_bot:
        return run_here(plan, batches)
    jobs = (partial(_play_batch, plan, batch) for batch in batches)
    what = f"the games of {plan.a.name} and {plan.b.name}"
    return on_ray(jobs, 2 * max(1, cluster.total_cpus()), what)


def _play_batch(plan: MatchPlan, batch: Sequence[Start]) -> list[Pair]:
    return next(run_here(plan, [batch]))
