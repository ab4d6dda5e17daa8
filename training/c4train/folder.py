"""A run's folder: its settings, its metrics and Tune's checkpoints."""

import contextlib
import fcntl
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c4league.errors import BadRequest
from c4league.files import flush_to_disk, write_atomically

FORMAT = 1
_SETTINGS = ("job", "seed", "flags", "given", "earlier_members", "plan")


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

    def stored_settings(self) -> dict[str, Any]:
        try:
            stored = json.loads((self.path / "run.json").read_text(encoding="utf-8"))
            if stored["format"] != FORMAT:
                raise BadRequest(f"{self.path} was made by a later release; upgrade to resume it")
            return {name: stored["settings"][name] for name in _SETTINGS}
        except FileNotFoundError:
            raise BadRequest(f"there is no run to resume in {self.path}") from None
        except (ValueError, KeyError, TypeError) as error:
            raise BadRequest(f"{self.path / 'run.json'} is damaged: {error}") from error

    def store_settings(self, settings: dict[str, Any]) -> None:
        text = json.dumps({"format": FORMAT, "settings": settings}, indent=2)
        write_atomically(self.path / "run.json", text + "\n")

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
        with self.metrics.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line, allow_nan=False) + "\n")

    def keep_metrics(self, iterations: int) -> None:
        """Drop the lines after a checkpoint, whose iterations a resumed run does again."""
        if self.metrics.exists():
            lines = self.metrics.read_text("utf-8", "replace").splitlines(keepends=True)
            write_atomically(self.metrics, "".join(lines[:iterations]))

    def lines(self) -> Iterator[dict[str, Any]]:
        """Of the metrics, up to one that a crash cut short."""
        with (
            contextlib.suppress(FileNotFoundError, ValueError),
            self.metrics.open(encoding="utf-8") as file,
        ):
            yield from map(json.loads, file)

    def latest_checkpoint(self) -> tuple[Path | None, int]:
        """The last one that was written whole, and its iteration."""
        try:
            note = json.loads((self.path / "checkpoint.json").read_text(encoding="utf-8"))
            checkpoint, iteration = self.path / note["path"], int(note["iteration"])
        except FileNotFoundError:
            return None, 0
        except (ValueError, KeyError, TypeError) as error:
            raise BadRequest(f"{self.path / 'checkpoint.json'} is damaged: {error}") from error
        if not checkpoint.is_dir():
            raise BadRequest(
                f"the checkpoint {checkpoint} is gone; go on from the run's last member with --from"
            )
        return checkpoint, iteration

    def minutes_at_checkpoint(self) -> tuple[float, float]:
        """On the clock, and of CPU time."""
        iteration = self.latest_checkpoint()[1]
        line = next((line for line in self.lines() if line["iteration"] == iteration), None)
        return (line["seconds"] / 60, line["cpu_seconds"] / 60) if line else (0, 0)

    def note_checkpoint(self, checkpoint: Path, iteration: int) -> None:
        for path in checkpoint.rglob("*"):
            if path.is_file():
                flush_to_disk(path)
        note = {"path": str(checkpoint.relative_to(self.path)), "iteration": iteration}
        write_atomically(self.path / "checkpoint.json", json.dumps(note) + "\n")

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


def _changed(path: Path) -> int:
    return path.stat().st_mtime_ns


def free_name(runs: Path, stem: str, taken: set[str]) -> str:
    names = (stem if number == 1 else f"{stem}{number}" for number in range(1, 10**6))
    return next(name for name in names if name not in taken and not (runs / name).exists())
