"""A run's folder: its record, its metrics and Tune's checkpoints."""

import contextlib
import fcntl
import json
import logging
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c4league.errors import BadRequest
from c4league.league.card import sha256_of
from c4league.runtime.files import flush_to_disk, read_json, write_atomically
from c4train.runs.records import CheckpointNote, RunRecord, Totals
from c4train.runs.settings_file import as_toml, read_toml

logger = logging.getLogger("c4league.runs")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def metrics(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def stop_request(self) -> Path:
        """Its presence ends the run after this iteration, from any node that shares the folder."""
        return self.path / "stop"

    @property
    def used(self) -> bool:
        return self.metrics.exists()

    def record(self) -> RunRecord:
        if not (path := self.path / "run.json").exists():
            raise BadRequest(f"there is no run to resume in {self.path}")
        with _reading(path) as stored:
            if stored["format"] != 1:
                return RunRecord.model_validate(stored)
            toml = self.path / "settings.toml"
            needed = stored["settings"]["job"] == "central-critic" and toml.exists()
            flags = read_toml(toml) if needed else {}
            return RunRecord.from_format_1(
                stored, {name.replace("-", "_"): value for name, value in flags.items()}
            )

    def store(self, record: RunRecord, flags: dict[str, Any]) -> None:
        write_atomically(self.path / "run.json", record.model_dump_json(indent=2) + "\n")
        write_atomically(self.path / "settings.toml", as_toml(flags))

    @contextlib.contextmanager
    def claim(self) -> Iterator[None]:
        """One process at a time. The lock goes with the process, however that ends."""
        self.path.mkdir(parents=True, exist_ok=True)
        with (self.path / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadRequest(f"the run in {self.path} is still going") from None
            self.stop_request.unlink(missing_ok=True)
            try:
                yield
            finally:
                self.stop_request.unlink(missing_ok=True)

    def add_metrics(self, line: dict[str, Any]) -> None:
        try:
            with self.metrics.open("a", encoding="utf-8") as file:
                file.write(json.dumps(line, allow_nan=False) + "\n")
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.metrics)) from error

    def keep_metrics(self, iterations: int) -> None:
        """Drop damaged lines, and those after a checkpoint, which a resumed run does again."""
        kept = [line for line in self.lines() if line["iteration"] <= iterations]
        if lost := iterations - len(kept):
            logger.warning(f"{self.metrics} is damaged: {lost} of its lines can't be read")
        if self.used:
            write_atomically(self.metrics, "".join(json.dumps(line) + "\n" for line in kept))

    def lines(self) -> Iterator[dict[str, Any]]:
        """The whole lines of the metrics."""
        for text in self.metrics.read_bytes().splitlines() if self.used else ():
            with contextlib.suppress(ValueError):
                if isinstance(line := json.loads(text), dict) and "iteration" in line:
                    yield line

    def note(self) -> CheckpointNote | None:
        """Of the last checkpoint that was written whole."""
        if not (path := self.path / "checkpoint.json").exists():
            return None
        with _reading(path) as stored:
            return CheckpointNote.model_validate(stored)

    def latest_checkpoint(self) -> tuple[Path | None, int]:
        """Its folder and its iteration."""
        return (self.path / note.path, note.iteration) if (note := self.note()) else (None, 0)

    def totals(self) -> Totals:
        """At the latest checkpoint."""
        if (note := self.note()) is None:
            return Totals()
        earlier = (line for line in self.lines() if line["iteration"] <= note.iteration)
        return note.totals or Totals(**{**[{}, *earlier][-1], "iteration": note.iteration})

    def require_whole_checkpoint(self) -> None:
        advice = "go on from the run's last member with --from"
        if (note := self.note()) is None:
            # A crash may come before the first is noted. Beginning again would delete later ones.
            if any(
                int(each.name[-6:]) for each in self.path.glob(f"tune/*/checkpoint_{'[0-9]' * 6}")
            ):
                raise BadRequest(f"{self.path / 'checkpoint.json'} is missing; {advice}")
            return
        checkpoint = self.path / note.path
        if not checkpoint.is_dir():
            raise BadRequest(f"the checkpoint {checkpoint} is gone; {advice}")
        for name in note.files or _files_in(checkpoint):
            if not (path := checkpoint / name).exists():
                raise BadRequest(f"{path} is missing; {advice}")
            if sha256_of(path) != note.files[name] if note.files else _is_cut_short(path):
                raise BadRequest(f"{path} has been cut short or altered; {advice}")

    def note_checkpoint(self, checkpoint: Path, totals: Totals) -> None:
        files = {name: sha256_of(checkpoint / name) for name in _files_in(checkpoint)}
        for name in files:
            flush_to_disk(checkpoint / name)
        path = str(checkpoint.relative_to(self.path))
        note = CheckpointNote(
            format=2, path=path, iteration=totals.iteration, totals=totals, files=files
        )
        write_atomically(self.path / "checkpoint.json", note.model_dump_json(indent=2) + "\n")

    def remove_leftovers(self, checkpoint: Path | None) -> None:
        """Half of a later checkpoint, and Tune's notes on earlier starts."""
        for other in set(self.path.glob("tune/*/checkpoint_*")) - {checkpoint}:
            if checkpoint is None or _changed(other) >= _changed(checkpoint):
                shutil.rmtree(other, ignore_errors=True)
        for note in self.path.glob("tune/*.json"):
            note.unlink()

    def keep_checkpoints(self, count: int, latest: Path) -> None:
        earlier = [
            other
            for other in self.path.glob("tune/*/checkpoint_*")
            if other.parent != latest.parent or other.name < latest.name
        ]
        for other in sorted(earlier, key=_changed, reverse=True)[count - 1 :]:
            shutil.rmtree(other, ignore_errors=True)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        stored = read_json(path)
        if stored.get("format", 1) > 2:
            raise BadRequest(f"{path} was made by a later release; upgrade to resume its run")
        yield stored
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise BadRequest(f"{path} is damaged: {error}") from error


def _files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def _is_cut_short(path: Path) -> bool:
    """For a note of format 1, which has no checksums."""
    import pickletools
    import zipfile

    import numpy as np

    try:
        if path.suffix == ".pkl":
            all(pickletools.genops(path.read_bytes()))
        elif path.suffix == ".npy":
            np.load(path, mmap_mode="r")
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
    except (ValueError, EOFError):
        return True
    return path.suffix == ".pt" and not zipfile.is_zipfile(path)


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns


def free_name(runs: Path, stem: str, taken: set[str]) -> str:
    names = (stem if number == 1 else f"{stem}{number}" for number in range(1, 10**6))
    return next(name for name in names if name not in taken and not (runs / name).exists())
