"""The Elo and the mistakes of finished runs. Each match and each count is made once, and kept."""

import contextlib
import hashlib
import json
import math
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import networkx
import numpy as np
from pydantic import TypeAdapter

from c4league.accuracy.labelled import LabelledSet
from c4league.accuracy.measuring import measure_accuracy
from c4league.agents.kinds import MemberSpec
from c4league.agents.player import load_player
from c4league.arena.match import MatchPlan, play_match
from c4league.arena.spread import WORTH_SPREADING
from c4league.arena.statistics import estimate_elo
from c4league.league.matches import pair_counts
from c4league.league.ratings import Z_95, fit_ratings
from c4league.runtime import cluster
from c4league.runtime.fan_out import on_ray
from c4league.runtime.files import write_atomically
from c4train.experiment.design import Design
from c4train.experiment.variants import SeedRun, Snapshot

FORMAT = 2
OPPONENTS = 12  # For each last member, so that the games grow no faster than the runs.
PAIR_RESULTS = 5  # Two games give 0 to 4 half points.
CURVE_SHARE = 1 / 8  # Of a last member's games, for each earlier one.
Work = Callable[[], list[int]]
_COUNTS = TypeAdapter(list[int])


class Point(NamedTuple):
    snapshot: Snapshot
    elo: float  # From the mean of the first variant's last members.
    mistakes: int


@dataclass(frozen=True)
class Measurements:
    curves: dict[SeedRun, list[Point]]  # Each ends with the run's last member.
    positions: int
    elo_noise: float  # The standard error that the games leave in one last member's Elo.


@dataclass(frozen=True)
class _Task:
    key: str  # All that its result depends on.
    simulations: int
    size: int  # Of its result.
    work: Work


def measure(
    runs: list[SeedRun], design: Design, folder: Path, address: str | None, parallel: int | None
) -> Measurements:
    """The last members play one another, and an earlier member plays its own run's last.

    `folder` keeps the results, and must be another for other code.
    """
    settings, snapshots = design.measure, {run: run.snapshots() for run in runs}
    last = {run: snapshots[run][-1] for run in runs}
    opponents = min(OPPONENTS, len(runs) - 1)
    pairings = networkx.complete_graph(len(runs))
    if opponents < len(runs) - 1:
        pairings = networkx.random_regular_graph(opponents, len(runs), seed=0)

    def match(a: Snapshot, b: Snapshot, games: float) -> _Task:
        sides = (MemberSpec(each.member, settings.elo_simulations) for each in (a, b))
        # Openings of its own, so that luck with one set isn't shared by all the seeds.
        seed = zlib.crc32(f"{a.member.id} {b.member.id}".encode())
        plan = MatchPlan(next(sides), next(sides), 2 * math.ceil(games / 2), seed)
        key = f"{plan.a.side} {plan.b.side} {plan.games}"
        return _Task(key, plan.simulations, PAIR_RESULTS, partial(_pair_counts, plan))

    positions = sum(len(each.boards) for each in design.sets)
    digest = hashlib.sha256(b"".join(s.boards.tobytes() + s.scores.tobytes() for s in design.sets))
    tasks: dict[tuple[str, ...], _Task] = {}  # By the ids of a match's members, or of one member.
    for pairing in pairings.edges:
        a, b = sorted((last[runs[number]] for number in pairing), key=lambda each: each.member.id)
        tasks[a.member.id, b.member.id] = match(a, b, settings.games / opponents)
    among_last = list(tasks)
    for run in runs:
        for each in snapshots[run]:
            spec = MemberSpec(each.member, settings.simulations)
            key, work = f"{spec.side} {digest.hexdigest()}", partial(_mistakes, spec, design.sets)
            tasks[each.member.id,] = _Task(key, positions * spec.simulations, 2, work)
            if each is not last[run]:
                games = settings.games * CURVE_SHARE
                tasks[each.member.id, last[run].member.id] = match(each, last[run], games)
    done = dict(zip(tasks, _results([*tasks.values()], folder, address, parallel), strict=True))

    ratings = fit_ratings({(a, b): done[a, b] for a, b in among_last}) if among_last else {}
    elos = {run: ratings[last[run].member.id].elo if ratings else 0.0 for run in runs}
    zero = float(np.mean([elos[run] for run in runs if run.variant is runs[0].variant]))

    def point(run: SeedRun, snapshot: Snapshot) -> Point:
        counts = done.get((snapshot.member.id, last[run].member.id))
        lead = estimate_elo(counts).elo if counts else 0
        return Point(snapshot, elos[run] - zero + lead, done[snapshot.member.id,][0])

    noise = float(np.mean([each.margin / Z_95 for each in ratings.values()] or [0]))
    curves = {run: [point(run, each) for each in snapshots[run]] for run in runs}
    return Measurements(curves, done[last[runs[0]].member.id,][1], max(noise, 1))


def _pair_counts(plan: MatchPlan) -> list[int]:
    return pair_counts(play_match(plan).pairs)


def _mistakes(spec: MemberSpec, sets: Sequence[LabelledSet]) -> list[int]:
    if not sets:
        return [0, 0]
    found = measure_accuracy(load_player(spec), sets)
    return [found.mistakes, found.positions]


def _results(
    tasks: list[_Task], folder: Path, address: str | None, parallel: int | None
) -> list[list[int]]:
    names = (hashlib.sha256(f"{FORMAT} {task.key}".encode()).hexdigest()[:24] for task in tasks)
    paths = {task: folder / f"{name}.json" for task, name in zip(tasks, names, strict=True)}
    results = {}
    for task, path in paths.items():
        with contextlib.suppress(FileNotFoundError, ValueError):
            if len(counts := _COUNTS.validate_json(path.read_bytes())) == task.size:
                results[task] = counts
    if new := [task for task in tasks if task not in results]:
        print(f"Measuring: {len(new):,} matches and counts of mistakes.", file=sys.stderr)
        much = sum(task.simulations for task in new) >= WORTH_SPREADING
        spread = address is not None or (much and min(cluster.cores(), parallel or 2) > 1)
        jobs = [partial(_kept, task.work, paths[task]) for task in new]
        found = _on_ray(jobs, address, parallel) if spread else [job() for job in jobs]
        results |= zip(new, found, strict=True)
    return [results[task] for task in tasks]


def _kept(work: Work, path: Path) -> list[int]:
    """Where it was made, so that a stop loses none that has ended."""
    write_atomically(path, json.dumps(result := work()))
    return result


def _on_ray(jobs: Sequence[Work], address: str | None, parallel: int | None) -> list[list[int]]:
    with cluster.connect(address, shielded=True):
        cluster.require_room([{"CPU": 1}])
        return list(on_ray(jobs, parallel or cluster.total_cpus(), "measuring"))
