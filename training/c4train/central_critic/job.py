"""A run of `train central-critic`, and its verdict."""

from typing import ClassVar

from c4league.errors import RunFailed
from c4train.central_critic.settings import CentralCriticSettings
from c4train.runs.progress import Line, shown
from c4train.runs.records import Limits
from c4train.runs.run import Run


class CentralCriticRun(Run[CentralCriticSettings]):
    job = "central-critic"
    default_limits: ClassVar[Limits] = {"iterations": 100, "stop_timesteps": 100_000}

    def settle(self, settings: CentralCriticSettings, typed: set[str]) -> CentralCriticSettings:
        framework = "tf2" if settings.framework == "tfe" else settings.framework
        return super().settle(settings, typed).changed(framework=framework)


class CriticSettings:
    """Checkpoints of format 1 pickle one."""


def has_reward(mean: float | None, wanted: float) -> bool:
    return mean is not None and mean >= wanted


def require_reward(last: Line, wanted: float) -> None:
    if not has_reward(mean := last["episode_reward_mean"], wanted):
        raise RunFailed(f"the mean reward ended at {shown(mean, '.2f')}, short of {wanted:g}")
