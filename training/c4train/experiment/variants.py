"""An experiment's folder: a folder for each variant, and in it a run for each seed."""

import contextlib
import io
import re
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from c4league.errors import BadRequest, LeagueError
from c4league.files import read_text, write_atomically
from c4league.league.card import Member
from c4league.league.store import League
from c4train.experiment.design import Budget
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings
from c4train.runs.folder import RunFolder
from c4train.runs.settings import flag_of

CURVE_POINTS = 10


class VariantRecord(BaseModel):
    """`variant.json`: what all the runs beside it were trained with."""

    format: Literal[1] = 1
    given: list[str]
    settings: dict[str, Any]  # In force, so that a default that has changed shows too.

    def change_to(self, new: "VariantRecord") -> str | None:
        """A setting that only one of them knows is no change, unless it was given."""
        for name in self.settings | new.settings:
            before, now = self.settings.get(name), new.settings.get(name)
            in_both = name in self.settings and name in new.settings
            if before != now and (in_both or name in self.given or name in new.given):
                before, now = ("unset" if each is None else each for each in (before, now))
                return f"{flag_of(name)[2:]} was {before}, and is now {now}"
        return None


class Variant:
    def __init__(self, name: str, flags: LeagueSettings, budget: Budget, root: Path) -> None:
        """Checks all that `train league` would, and writes nothing."""
        self.name, self.flags, self.budget = name, flags, budget
        self.folder = root / _folder_name(name)
        self.runs = [SeedRun(self, seed) for seed in range(1, budget.seeds + 1)]
        self.example = SeedRun(self, 0).league_run(cpu_minutes=budget.cpu_minutes)
        settings = {"cpu_minutes": budget.cpu_minutes} | self.example.record.settings
        del settings["name"], settings["seed"]
        record = VariantRecord(given=sorted(flags.given()), settings=settings)
        self._record = VariantRecord.model_validate_json(record.model_dump_json())

    def change(self) -> str | None:
        """How its settings differ from those of the runs in its folder."""
        if not (path := self.folder / "variant.json").exists():
            return f"{path} is missing" if self.has_finished_runs() else None
        try:
            return VariantRecord.model_validate_json(read_text(path)).change_to(self._record)
        except ValidationError:
            return f"{path} is damaged, or from a later release"

    def has_finished_runs(self) -> bool:
        return any(self.folder.glob("*/finished"))

    def store(self) -> None:
        """Deletes its runs if they had other settings."""
        if self.change():
            for mark in self.folder.glob("*/finished"):  # First, in case this is cut short.
                mark.unlink()
            for run in self.folder.glob("*/"):
                shutil.rmtree(run)
        write_atomically(
            self.folder / "variant.json", self._record.model_dump_json(indent=2) + "\n"
        )


@dataclass(frozen=True)
class Snapshot:
    member: Member
    cpu_minutes: float
    games: int


@dataclass(frozen=True)
class SeedRun:
    variant: Variant
    seed: int

    def __str__(self) -> str:
        return f"{self.variant.name}, seed {self.seed}"

    @property
    def folder(self) -> RunFolder:
        return RunFolder(self.variant.folder / f"{self.variant.folder.name}-s{self.seed}")

    @property
    def league(self) -> League:
        """Its own, so that it spends none of its time on games against other runs' members."""
        return League(self.folder.path / "league", bundled=False)

    @property
    def finished(self) -> bool:
        return (self.folder.path / "finished").exists()

    def finish(self) -> None:
        """Its checkpoint is large, and of no more use."""
        write_atomically(self.folder.path / "finished", "")
        self.folder.remove_leftovers(None)
        (self.folder.path / "checkpoint.json").unlink(missing_ok=True)

    def league_run(self, **flags: Any) -> LeagueRun:
        path = self.folder.path
        own = {"name": path.name, "runs": path.parent, "seed": self.seed}
        return LeagueRun(self.variant.flags.changed(**own, **flags), self.league)

    def begin(self) -> LeagueRun:
        """From its last checkpoint, or from nothing if it has no whole one."""
        run, budget = None, self.variant.budget.cpu_minutes
        with contextlib.redirect_stderr(io.StringIO()):  # The variant's check has said it all.
            with contextlib.suppress(LeagueError):
                done = self.folder.totals()
                if done.iteration and not done.has_reached({"cpu_minutes": budget}):
                    run = self.league_run(resume=True, cpu_minutes=budget - done.cpu_seconds / 60)
            if run is None:
                shutil.rmtree(self.folder.path, ignore_errors=True)
                run = self.league_run(cpu_minutes=budget)
        run.begin()
        return run

    def snapshots(self) -> list[Snapshot]:
        """Its last member, after a few earlier ones that are spread over its time."""
        lines = [line for line in self.folder.lines() if line.get("published")]
        if not lines or not self.league.folder.exists():
            raise BadRequest(f"{self.folder.path} is damaged; delete it to train {self} again")
        step = lines[-1]["cpu_seconds"] / CURVE_POINTS or 1
        latest_in_step = {round(line["cpu_seconds"] / step): line for line in lines}
        return [
            Snapshot(self.league.member(line["published"]), line["cpu_seconds"] / 60, line["games"])
            for line in latest_in_step.values()
        ]


def in_turn(variants: list[Variant]) -> list[SeedRun]:
    """Every variant's first seed comes before any second, so that stopping early is fair."""
    return [run for runs in zip(*(each.runs for each in variants), strict=True) for run in runs]


def _folder_name(name: str) -> str:
    """It goes into members' ids too, which allow few characters."""
    plain = re.sub("[^a-z0-9_-]+", "-", name.lower()).strip("-_")[:40]
    return name if plain == name else f"{plain or 'variant'}-{zlib.crc32(name.encode()):08x}"
