"""What a large league costs beside a small one: in sampling, in `members`, and at start-up."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from benchmarks.support.copies import copies_of
from benchmarks.support.serving import SERVE, running
from benchmarks.support.timing import rate
from c4league.agents.kinds import MemberSpec, RandomSpec
from c4league.arena.ladder import TITLE_GAMES
from c4league.arena.match import MatchPlan, play_match
from c4league.arena.placing import MATCHES
from c4league.game.rules import USUAL
from c4league.league.card import Member
from c4league.league.matches import store_match
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.runtime import cluster, frameworks
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings
from c4train.play.pool import Opponent

POOLS, FOLDER = (10, 300), 1000
SECONDS, REPEATS = 5, 3


def sampling(learner: str, league: League, members: list[Member]) -> None:
    """The pool is sent again before each batch, as a run does after each iteration."""
    frameworks.import_rllib()
    from ray.rllib.env.env_runner_group import EnvRunnerGroup

    from c4train.search.networks.source import WeightSource
    from c4train.search.runner import play_round

    settings = LeagueSettings(learner=learner, workers=0, runs=league.folder.parent)
    config = LeagueRun(settings, league).config()
    policy_class = config.algo_class.get_default_policy_class(config)
    runner = EnvRunnerGroup(
        env_creator=config.env, default_policy_class=policy_class, config=config
    )
    runner, seeds = runner.local_env_runner, iter(range(10**9))
    weights = WeightSource(runner.get_policy(), on_one_machine=True).latest()
    how = {"effort": settings.simulations} if learner == "search" else {"temperature": 1.0}

    def steps_a_second(size: int) -> float:
        pool = {member.id: Opponent(MemberSpec(member, **how)) for member in members[:size]}

        def sample() -> int:
            runner.env.pool.update(pool)
            return len(
                play_round(config.env_config, [next(seeds)], weights, runner)[0]
                if learner == "search"
                else runner.sample()
            )

        return rate(sample, SECONDS)

    steps_a_second(1)
    rates, memory = [], []
    for _ in range(REPEATS):
        rates.append([steps_a_second(size) for size in POOLS])
        memory.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    small, large = np.mean(rates, axis=0)
    print(
        f"{learner}: {large / small:.0%} of the speed with 10; MB after each: {', '.join(memory)}"
    )


def store_rating_matches(league: League, members: list[Member]) -> None:
    """As many files, of as many games, as publishing would have left."""
    played = play_match(MatchPlan(MemberSpec(members[0]), MemberSpec(members[1]), TITLE_GAMES))
    sides, generator = [MemberSpec(each).side for each in members], np.random.default_rng(0)
    sizes = [TITLE_GAMES, *(games for _, games in MATCHES)]
    for number, side in enumerate(sides):
        earlier = [sides[n] for n in generator.permutation(number)]  # Any may be the nearest.
        for other, games in zip([RandomSpec(USUAL).side, *earlier], sizes, strict=False):
            pairs = played.pairs[: games // 2]
            store_match(league, played.model_copy(update={"a": side, "b": other, "pairs": pairs}))


def waits(folder: Path) -> tuple[float, float]:
    listing, starting = [], []
    for _ in range(REPEATS):
        started, command = time.monotonic(), [sys.executable, "-m", "c4league", "members"]
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        listing.append(time.monotonic() - started)
        with running(SERVE, folder) as service:
            starting.append(service.start_seconds)
    return statistics.median(listing), statistics.median(starting)


def main(folder: Path) -> None:
    league = League.open(folder / "checkpoints")
    before = waits(folder)
    members = copies_of(best_member(league, USUAL), league.folder, FOLDER)
    store_rating_matches(league, members)
    for name, small, large in zip(("members", "start-up"), before, waits(folder), strict=True):
        print(f"{name}: {small:.1f} s, and {large:.1f} s with {FOLDER:,} more members")
    with cluster.connect():  # Or RLlib would start a bare Ray of its own.
        for learner in ("search", "ppo"):
            sampling(learner, league, members)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
