"""A run's metrics as TensorBoard's event files."""

import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from c4train.runs.progress import Line

_LEFT_OUT = ("iteration", "results")  # The step, and six curves for each opponent.


@contextlib.contextmanager
def tensorboard_curves(folder: Path, iterations_kept: int) -> Iterator[Callable[[Line], None]]:
    """Written at once, not by the usual background thread, which a full disk would hang."""
    writer = EventsWriter(str(folder / "events"), f".{time.time_ns()}")

    def write(step: int, **content: Any) -> None:
        writer.write_event(Event(wall_time=time.time(), step=step, **content))
        writer.flush()

    def add(line: Line) -> None:
        numbers = _numbers({name: line[name] for name in line if name not in _LEFT_OUT})
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in numbers]
        write(line["iteration"], summary=Summary(value=values))

    try:
        # This has TensorBoard forget the iterations that a resumed run does again.
        write(iterations_kept + 1, session_log=SessionLog(status=SessionLog.START))
        yield add
    finally:
        with contextlib.suppress(OSError):
            writer.close()


def _numbers(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, float]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _numbers(value, f"{prefix}{name}/")
        elif isinstance(value, int | float):
            yield prefix + name, float(value)
