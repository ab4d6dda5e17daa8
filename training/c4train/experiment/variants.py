"""An experiment's folder: a folder for each variant, and in it a run for each seed."""

import contextlib
import io
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c4league.bots.files import FileSpec
from c4league.bots.submissions import digest_of
from c4league.errors import BadRequest
from c4league.league.card import Member
from c4league.league.store import League
from c4league.runtime.files import write_atomically
from c4league.runtime.printable import printable
from c4train.experiment import digests
from c4train.experiment.design import Budget
from c4train.experiment.records import UNRECORDED, Provenance, VariantRecord
from c4train.league.job import LeagueRun
from c4train.league.settings import LeagueSettings
from c4train.play.model_file import COPY
from c4train.runs.folder import RunFolder
from c4train.runs.records import Totals

CURVE_POINTS = 10
MODEL = "the model's file"
LEAST_MINUTES = 1e-4  # For a run that has had its time, but has still to publish.


class Variant:
    def __init__(self, name: str, flags: LeagueSettings, budget: Budget, root: Path) -> None:
        """Checks all that `train league` would, and writes nothing."""
        self.name, self.flags, self.budget = name, flags, budget
        self.folder = root / _folder_name(name)
        self.runs = [SeedRun(self, seed) for seed in range(1, budget.seeds + 1)]
        self.example = SeedRun(self, 0).league_run(cpu_minutes=budget.cpu_minutes)
        self.inputs = _inputs_of(self.example)
        settings = {"cpu_minutes": budget.cpu_minutes} | self.example.record.settings
        del settings["name"], settings["seed"]
        record = VariantRecord(given=sorted(flags.given()), settings=settings)
        self._record = VariantRecord.model_validate_json(record.model_dump_json())

    def stored_runs(self) -> list["SeedRun"]:
        """Those that hold any work, whether or not the file still asks for their seeds."""
        ends = (path.name.rpartition("-s")[2] for path in self.folder.glob("*/"))
        seeds = sorted({int(end) for end in ends if end.isdecimal()})
        return [run for seed in seeds if (run := SeedRun(self, seed)).has_work]

    def change(self) -> str | None:
        """How its settings differ from those of the runs in its folder."""
        try:
            return VariantRecord.read(self.folder / "variant.json").change_to(self._record)
        except BadRequest as error:
            return error.message

    def store(self) -> None:
        self._record.write(self.folder / "variant.json")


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

    @property
    def has_work(self) -> bool:
        noted = (self.folder.path / "checkpoint.json").exists()
        return self.finished or self.folder.used or noted or bool(self.league.ids())

    def has_ended(self) -> bool:
        """Whether its metrics end with a member that had all its time."""
        last = [{}, *self.folder.lines()][-1]
        done, budget = Totals(cpu_seconds=last.get("cpu_seconds", 0)), self.variant.budget
        return bool(last.get("published")) and done.has_reached({"cpu_minutes": budget.cpu_minutes})

    def require_whole(self) -> None:
        """It can be measured, or it can go on."""
        if self.finished or self.has_ended():
            for snapshot in self.snapshots():
                snapshot.member.verify()
        # There is a checkpoint after the first iteration. Its members would be a head start.
        elif (
            not self.folder.note() and max(len([*self.folder.lines()]), len(self.league.ids())) > 1
        ):
            raise BadRequest(f"{self.folder.path / 'checkpoint.json'} is missing")
        else:
            self._next_start()
            for member in map(self.league.member, self.league.ids()):
                member.verify()

    def provenance(self) -> Provenance:
        path, copy = self.folder.path / "provenance.json", self.folder.path / COPY
        unknown = Provenance(code={UNRECORDED}, inputs={})
        made = Provenance.read(path) if path.exists() else unknown
        if copy.exists():  # This is what it goes on with.
            made.inputs[MODEL] = digests.of_source(copy.read_text("utf-8", "replace"))
        return made

    def note_code(self) -> None:
        """Whenever its trial starts or ends: the code may change while an experiment goes on."""
        earlier = self.provenance() if self.has_work else Provenance(code=set(), inputs={})
        code, inputs = earlier.code | {digests.training_code()}, self.variant.inputs
        Provenance(code=code, inputs=inputs).write(self.folder.path / "provenance.json")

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
        (run := self._next_start()).begin()
        self.folder.stop_request.unlink(missing_ok=True)
        return run

    def _next_start(self) -> LeagueRun:
        left = self.variant.budget.cpu_minutes - self.folder.totals().cpu_seconds / 60
        with contextlib.redirect_stderr(io.StringIO()):  # The variant's check has said it all.
            return self.league_run(resume=self.has_work, cpu_minutes=max(left, LEAST_MINUTES))

    def snapshots(self) -> list[Snapshot]:
        """Its last member, after a few earlier ones that are spread over its time."""
        if not self.has_ended():
            raise BadRequest(f"{self.folder.metrics} has lost its last line")
        lines = [line for line in self.folder.lines() if line.get("published")]
        step = lines[-1]["cpu_seconds"] / CURVE_POINTS or 1
        latest_in_step = {round(line["cpu_seconds"] / step): line for line in lines}
        if gone := {line["published"] for line in latest_in_step.values()} - {*self.league.ids()}:
            raise BadRequest(f"{self.league.folder / min(gone)} is missing")
        return [
            Snapshot(self.league.member(line["published"]), line["cpu_seconds"] / 60, line["games"])
            for line in latest_in_step.values()
        ]


def in_turn(variants: list[Variant]) -> list[SeedRun]:
    """Every variant's first seed comes before any second, so that stopping early is fair."""
    return [run for runs in zip(*(each.runs for each in variants), strict=True) for run in runs]


def _inputs_of(run: LeagueRun) -> dict[str, str]:
    """What a setting names by its path, where something else may be tomorrow."""
    specs = [*run.opponents, *run.outside]
    members = filter(None, [run.origin, *(spec.member for spec in specs)])
    bots = [spec.path for spec in specs if isinstance(spec, FileSpec)]
    return {
        **({MODEL: digests.of_source(run.model_file.source)} if run.model_file else {}),
        **{printable(str(member.folder)): member.card.fingerprint for member in members},
        **{printable(str(bot)): _digest_of_bot(bot) for bot in bots},
        **({"the openings": digests.of_text(run.openings)} if run.openings else {}),
    }


def _digest_of_bot(path: Path) -> str:
    return digests.of_source(path.read_bytes()) if path.suffix == ".py" else digest_of(path)


def _folder_name(name: str) -> str:
    """It goes into members' ids too, which allow few characters."""
    plain = re.sub("[^a-z0-9_-]+", "-", name.lower()).strip("-_")[:40]
    return name if plain == name else f"{plain or 'variant'}-{zlib.crc32(name.encode()):08x}"
