"""The job's settings."""

from dataclasses import asdict, dataclass
from typing import Any

from c4train.launch import Job, flags_in_force
from c4train.options import RunOptions
from c4train.progress import EPISODE_COLUMNS
from c4train.settings import require_between


@dataclass(frozen=True)
class SharedSettings:
    framework: str = "torch"
    num_agents: int = 4
    num_policies: int = 2
    simple: bool = False

    def __post_init__(self) -> None:
        require_between("--num-agents", self.num_agents, 1, 1000)
        require_between("--num-policies", self.num_policies, 1, 1000)


def shared_weights_job(options: RunOptions, flags: dict[str, Any]) -> Job:
    run = options.settings("shared-weights", workers=0, iterations=20)
    settings = SharedSettings(**flags_in_force(run, flags))
    return Job(
        run=run,
        flags=asdict(settings),
        module="c4train.shared_weights.config",
        settings=settings,
        columns=EPISODE_COLUMNS,
        tensorflow=settings.framework == "tf2",
    )
