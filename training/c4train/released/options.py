"""`c4train.options`: the flags that every job takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from c4train.runs.settings import JobSettings

S = TypeVar("S", bound=JobSettings)


@dataclass(frozen=True)
class RunOptions:
    name: str | None = None
    iterations: int | None = None
    minutes: float | None = None
    cpu_minutes: float | None = None
    seed: int | None = None
    workers: int | None = None
    gpus: float | None = None
    runs: Path = Path("runs")
    resume: bool = False
    config: Path | None = None
    address: str | None = None

    def with_flags(self, model: type[S], flags: dict[str, Any]) -> S:
        """None stands for a flag that wasn't given."""
        return model(**{name: v for name, v in (vars(self) | flags).items() if v is not None})


DEFAULT_RUN = RunOptions()
