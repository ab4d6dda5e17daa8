"""What the measurements show: a figure for each variant, and sentences on what is clear."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from c4train.experiment.design import Design
from c4train.experiment.digests import training_code
from c4train.experiment.measuring import Measurements
from c4train.experiment.statistics import Estimate, clear_among, difference, mean
from c4train.experiment.variants import SeedRun

UNEQUAL_TIME = 1.05


class RunFinding(BaseModel):
    seed: int
    member: str  # Its folder, which works as an agent.
    cpu_minutes: float
    elo: float
    mistake_rate: float | None  # None with no positions to count them in.
    other_code: bool = False  # Whether code other than today's trained any of it.


class VariantFinding(BaseModel):
    """A figure is None with no finished run, and an interval with fewer than two."""

    name: str
    runs: int
    cpu_minutes: float | None = None
    elo: float | None = None
    elo_low: float | None = None
    elo_high: float | None = None
    elo_clear: bool = False
    mistake_rate: float | None = None
    mistake_rate_low: float | None = None
    mistake_rate_high: float | None = None
    mistake_difference: float | None = None
    mistake_difference_low: float | None = None
    mistake_difference_high: float | None = None
    mistake_difference_clear: bool = False
    seeds: list[RunFinding] = []

    @property
    def label(self) -> str:
        if not (count := sum(run.other_code for run in self.seeds)):
            return self.name
        return f"{self.name} (other code{'' if count == self.runs else f' in {count}'})"


class Failure(BaseModel):
    variant: str
    seed: int
    cause: str


class ExperimentReply(BaseModel):
    variants: list[VariantFinding]
    conclusions: list[str]
    failed: list[Failure]
    positions: int
    simulations: int
    elo_simulations: int
    csv: str
    curves: str


def reply_of(
    design: Design, measured: Measurements, failed: Mapping[SeedRun, str], folder: Path
) -> ExperimentReply:
    runs: dict[str, list[RunFinding]] = {name: [] for name in design.variants}
    code = training_code()
    for run, (*_, last) in measured.curves.items():
        finding = RunFinding(
            seed=run.seed,
            member=str(last.snapshot.member.folder),
            cpu_minutes=last.snapshot.cpu_minutes,
            elo=last.elo,
            mistake_rate=last.mistakes / measured.positions if measured.positions else None,
            other_code=run.provenance().code != {code},
        )
        runs[run.variant.name].append(finding)
    compared = compare(runs, measured.elo_noise, measured.positions)
    return ExperimentReply(
        variants=compared,
        conclusions=list(conclusions(compared, design.budget.seeds)),
        failed=[Failure(variant=r.variant.name, seed=r.seed, cause=c) for r, c in failed.items()],
        positions=measured.positions,
        simulations=design.measure.simulations,
        elo_simulations=design.measure.elo_simulations,
        csv=str(folder / "results.csv"),
        curves=str(folder / "curves.png"),
    )


def compare(
    variants: Mapping[str, list[RunFinding]], elo_noise: float, positions: int
) -> list[VariantFinding]:
    """Each with the first, which needs a run. All comparisons share one chance of a false claim."""
    (first, base), one_mistake = next(iter(variants.items())), 1 / max(positions, 1)
    measures = {"elo": ("elo", elo_noise)}
    if positions:
        measures["mistake_difference"] = "mistake_rate", one_mistake
    differences = {}
    for name, runs in variants.items():
        for field, (own, noise) in measures.items():
            values, firsts = ([getattr(run, own) for run in each] for each in (runs, base))
            if name == first:
                differences[name, field] = Estimate(0, 0, 0) if base[1:] else Estimate(0)
            elif runs:
                differences[name, field] = difference(values, firsts, noise)
    clear = clear_among(differences)

    def figures(name: str, runs: list[RunFinding]) -> dict[str, Any]:
        fields: dict[str, Any] = {"cpu_minutes": float(np.mean([run.cpu_minutes for run in runs]))}
        if rates := [run.mistake_rate for run in runs if run.mistake_rate is not None]:
            fields["mistake_rate"] = (rate := mean(rates, one_mistake)).value
            fields["mistake_rate_low"] = rate.low and max(rate.low, 0)
            fields["mistake_rate_high"] = rate.high and min(rate.high, 1)
        for field in measures:
            each = differences[name, field]
            fields |= {field: each.value, f"{field}_low": each.low, f"{field}_high": each.high}
            fields[f"{field}_clear"] = (name, field) in clear
        return fields

    return [
        VariantFinding(name=name, runs=len(runs), seeds=runs, **figures(name, runs) if runs else {})
        for name, runs in variants.items()
    ]


def conclusions(variants: list[VariantFinding], seeds: int) -> Iterator[str]:
    first, *others = variants
    compared = [each for each in others if each.elo_low is not None]
    if not others:
        yield "There is one variant, so there is nothing to compare."
    elif not compared:
        yield (
            "Nothing can be told: with one seed, a difference may be that seed's luck. "
            "It takes two finished runs of each variant, and five are better."
        )
    elif not any(each.elo_clear or each.mistake_difference_clear for each in compared):
        yield (
            f"Nothing is clear: no variant differs from {first.name} by more than luck with seeds "
            "could explain. That doesn't show that they are equal; more seeds narrow the intervals."
        )
    else:
        yield from (_verdict(each, first.name) for each in compared)
    if compared:
        yield from _cautions(others, (1 + (first.mistake_rate is not None)) * len(compared))
    if short := [f"{each.name} has {each.runs}" for each in variants if each.runs < seeds]:
        yield f"Of {seeds} runs each, {', '.join(short)}. Only finished runs count here."
    times = {each.name: each.cpu_minutes for each in variants if each.cpu_minutes}
    order = sorted(times, key=times.__getitem__)
    if order and (ratio := times[order[-1]] / times[order[0]]) > UNEQUAL_TIME:
        yield (
            f"{order[-1]} had {ratio - 1:.0%} more CPU time than {order[0]}, because a run ends "
            "only between its steps. A larger cpu_minutes evens that out."
        )


def _verdict(variant: VariantFinding, first: str) -> str:
    claims = []
    if variant.elo_clear:
        claims.append(f"is clearly {'stronger' if (variant.elo or 0) > 0 else 'weaker'}")
    if variant.mistake_difference_clear:
        more = (variant.mistake_difference or 0) > 0
        claims.append(f"makes clearly {'more' if more else 'fewer'} mistakes")
    if not claims:
        return f"{variant.name} is not clearly different from {first}."
    return f"{variant.name} {' and '.join(claims)} than {first}."


def _cautions(others: list[VariantFinding], comparisons: int) -> Iterator[str]:
    for each in others:
        intervals = {
            "Elo": (each.elo_low, each.elo_high, each.elo_clear),
            "mistakes": (
                *(each.mistake_difference_low, each.mistake_difference_high),
                each.mistake_difference_clear,
            ),
        }
        if each.elo_low is None:
            yield f"Nothing can be told of {each.name} until it has two finished runs."
        elif near := [
            measure
            for measure, (low, high, clear) in intervals.items()
            if (low or 0) * (high or 0) > 0 and not clear
        ]:
            yield (
                f"For the {' and the '.join(near)} of {each.name}, the interval leaves out 0, but "
                f"among {comparisons} comparisons luck does that too often to call it clear."
            )
