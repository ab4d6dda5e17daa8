"""One run of a job: its settings in force, where it ends, and how far it has come."""

import contextlib
import importlib
import pkgutil
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, TypeVar

from c4league.errors import BadRequest
from c4league.league.card import require_name
from c4league.runtime import cluster, frameworks
from c4league.runtime.files import absolute, require_writable
from c4train.runs.folder import RunFolder, free_name
from c4train.runs.progress import EPISODE_COLUMNS, Columns, Line
from c4train.runs.records import Limits, RunRecord, Totals
from c4train.runs.settings import JobSettings, Role, flag_of

LONGEST_NAME = 57  # Leaves room in an id for "-v" and a number.

S = TypeVar("S", bound=JobSettings)


class Run(Generic[S]):
    """Each job has a subclass. The learner's process gets it, but RLlib never does."""

    job: ClassVar[str]
    default_limits: ClassVar[Limits]  # They apply only if no limit is given.
    checkpoints_kept: ClassVar[int] = 1
    trainer_name: ClassVar[str] = "c4train.runs.trainer:Trainer"

    def __init__(self, flags: S) -> None:
        """Checks everything that can be checked before Ray starts, and writes nothing."""
        given, runs = flags.given(), absolute(flags.runs)
        require_writable(runs, "--runs", folder=True)
        if flags.resume and flags.name is None:
            raise BadRequest("--resume needs the run's --name")
        name = free_name(runs, self.job, self.names_taken()) if flags.name is None else flags.name
        require_name(name, LONGEST_NAME)
        self.name, self.folder, self.resume = name, RunFolder(runs / name), flags.resume
        self.record = self._resumed_record() if self.resume else self._new_record(flags)
        self.done = self.folder.totals() if self.resume else Totals()

        kept = dict(self.record.settings)
        if self.record.on_cluster != (flags.address is not None):  # Its workers would swamp one.
            kept = {n: value for n, value in kept.items() if n not in flags.named(Role.RESOURCE)}
        # A flag that is typed as it was at first means what it meant then: `best` changes hands.
        first = self.record.given
        new = {n: v for n, v in given.items() if n not in kept or v not in (kept[n], first.get(n))}
        chosen = flags.model_validate(kept | new | {"name": name, "runs": runs})
        self.settings = self.settle(chosen, typed=set(new))
        self._require_no_change(type(flags).named(Role.FIXED) & set(kept) & set(new), kept)
        self.record.settings = self.settings.values(Role.FIXED, Role.KEPT, Role.RESOURCE) | {
            name: kept[name] for name in flags.named(Role.FIXED) & set(kept)
        }
        self.record.limits = dict(self._limits())
        self.record.on_cluster = flags.address is not None
        if flags.address is not None:
            cluster.require_reachable(flags.address)

    def settle(self, settings: S, typed: set[str]) -> S:
        """Fills in the defaults that depend on something else, and looks up what is named.

        `typed` are the settings that come from this start's flags and not from the stored run.
        """
        if settings.workers is None:
            return settings.changed(workers=self.default_workers(settings))
        return settings

    def default_workers(self, settings: S) -> int:
        return 0

    def names_taken(self) -> set[str]:
        return set()

    @property
    def workers(self) -> int:
        return self.settings.workers or 0

    @property
    def learner_cores(self) -> int:
        return 1

    @property
    def framework(self) -> str:
        """The learner's."""
        return str(getattr(self.settings, "framework", "torch"))

    @property
    def tensorflow(self) -> bool:
        return self.framework != "torch"

    def columns(self) -> Columns:
        return EPISODE_COLUMNS

    def remarks(self, line: Line, before: Line | None) -> Iterable[str]:
        """Sentences that stay on the screen below this line of the table."""
        return ()

    def flags(self) -> dict[str, Any]:
        """Those that repeat this start."""
        return self.record.settings | dict(self.done.limits_from(self.record.limits, -1))

    def claim(self) -> contextlib.AbstractContextManager[None]:
        """For as long as it is going."""
        return self.folder.claim()

    def begin(self) -> None:
        """Called once this process has the run's folder to itself."""
        self.folder.store(self.record, self.flags())

    def config(self) -> Any:
        """RLlib's config, from the job's `config` module.

        That is imported late, because RLlib must come in after the choice about TensorFlow.
        """
        frameworks.import_rllib(self.tensorflow)
        module = importlib.import_module("..config", type(self).__module__)
        return module.config_of(self)

    def trainer(self, config: Any = None) -> Any:
        """Builds its algorithm, in this process."""
        workers = self.start_workers()  # First, so that they load while RLlib does.
        config = config or self.config()
        return pkgutil.resolve_name(self.trainer_name)(self, config, workers)

    def start_workers(self) -> list[Any]:
        """Actors to take the place of RLlib's own env runners, if the job has any."""
        return []

    def has_reached_goal(self, line: Line) -> bool:
        return False

    def carry_on(self, most_workers: int) -> None:
        """From the latest checkpoint, after the learner was lost."""
        self.resume, self.done = True, self.folder.totals()
        self.settings = self.settings.changed(workers=min(self.workers, most_workers))

    def _new_record(self, flags: S) -> RunRecord:
        if self.folder.used or self.folder.note():
            raise BadRequest(f"the run {self.name} exists; add --resume, or choose another --name")
        fixed = flags.named(Role.FIXED)
        return RunRecord(job=self.job, given={n: v for n, v in flags.given().items() if n in fixed})

    def _resumed_record(self) -> RunRecord:
        record = self.folder.record()
        if record.job != self.job:
            raise BadRequest(f"the run {self.name} is a `train {record.job}` run")
        self.folder.require_whole_checkpoint()
        return record

    def _require_no_change(self, names: set[str], kept: dict[str, Any]) -> None:
        now = self.settings.values(Role.FIXED)
        for name in sorted(name for name in names if now[name] != kept[name]):
            flag = flag_of(name)
            before = f"without {flag}" if kept[name] is None else f"with {flag} {kept[name]}"
            raise BadRequest(f"the run began {before}, so it can't resume with {now[name]}")

    def _limits(self) -> Limits:
        """Those given; or else the stored ones, unless the run reached them; or the job's."""
        given = {name: value for name, value in self.settings.values(Role.LIMIT).items() if value}
        if not given and self.record.limits and not self.done.has_reached(self.record.limits):
            return self.record.limits
        limits = self.done.limits_from(given or self.default_limits)
        if limits.get("iterations", float("inf")) <= self.done.iteration:
            raise BadRequest(
                f"the run has done {self.done.iteration} iterations, and --iterations is the total"
            )
        return limits
