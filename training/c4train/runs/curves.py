"""A run's metrics as TensorBoard's event files."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from c4train.runs.progress import Line

_LEFT_OUT = ("iteration", "results")  # The step, and six curves for each opponent.


class Curves:
    """Written at once, not by the usual background thread, which a full disk would hang."""

    def __init__(self, folder: Path, iterations_kept: int) -> None:
        # It imports torch, which only the learner's process has.
        from tensorboardX.event_file_writer import EventsWriter, event_pb2

        folder.mkdir(parents=True, exist_ok=True)
        self._writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")
        self._event = event_pb2.Event
        # This has TensorBoard forget the iterations that a resumed run does again.
        self._write(iterations_kept + 1, session_log={"status": event_pb2.SessionLog.START})

    def add(self, line: Line) -> None:
        numbers = _numbers({name: line[name] for name in line if name not in _LEFT_OUT})
        values = [{"tag": tag, "simple_value": value} for tag, value in numbers]
        self._write(line["iteration"], summary={"value": values})

    def _write(self, step: int, **content: Any) -> None:
        self._writer.write_event(self._event(wall_time=time.time(), step=step, **content))
        self._writer.flush()


def _numbers(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}/")
        elif isinstance(value, int | float):
            yield prefix + name, float(value)
