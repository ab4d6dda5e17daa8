"""Real runs' ratings, against fresh matches between all of their members."""

import itertools
import subprocess
import sys
import tempfile
from pathlib import Path

from cyclopts import run

from c4league.agents.kinds import MemberSpec
from c4league.arena.match import MatchPlan, play_match
from c4league.arena.statistics import estimate_elo
from c4league.game.rules import USUAL
from c4league.league.matches import pair_counts
from c4league.league.ratings import fit_groups
from c4league.league.results import stored_results
from c4league.league.store import League

SHARED = "train league --name run --workers 0 --width 64 --min-games 64"
RUNS = {
    "search": "--cpu-minutes 0.5",
    "search, alone": "--cpu-minutes 0.5 --no-bundled",
    "ppo": "--cpu-minutes 1 --learner ppo --win-rate-threshold 0.5",
}
FRESH_GAMES, FRESH_SEED = 2000, 10**9


def check(league: League) -> str:
    specs = [MemberSpec(member) for member in league.members_of("run")]
    (group,) = fit_groups(stored_results(league, USUAL))
    gaps = {spec: group.ratings(zero=spec.name) for spec in specs}
    top = max(specs, key=lambda spec: gaps[specs[0]][spec.name].elo)
    held, margins, errors, losses = [], [], [], []
    for number, (a, b) in enumerate(itertools.combinations(specs, 2)):
        match = play_match(MatchPlan(a, b, FRESH_GAMES, FRESH_SEED + number))
        fresh, rated = estimate_elo(pair_counts(match.pairs)).elo, gaps[b][a.name]
        held.append(rated.low <= fresh <= rated.high)
        margins.append(rated.margin)
        errors.append(abs(fresh - rated.elo))
        if top in (a, b):
            losses.append(fresh if top == b else -fresh)
    return (
        f"{len(specs)} members, {sum(held)} of {len(held)} gaps held, "
        f"mean margin {sum(margins) / len(held):.0f}, mean error {sum(errors) / len(held):.0f}, "
        f"the best result against {top.name} {max(losses):+.0f}"
    )


def main(*seeds: int) -> None:
    for seed, (name, flags) in itertools.product(seeds or (1, 2, 3), RUNS.items()):
        with tempfile.TemporaryDirectory() as scratch:
            words = f"{SHARED} {flags} --seed {seed}".split()
            command = [sys.executable, "-m", "c4league", *words]
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
            league = League.open(Path(scratch, "checkpoints"), "--no-bundled" not in words)
            print(f"{name}, seed {seed}: {check(league)}", flush=True)


if __name__ == "__main__":
    run(main)
