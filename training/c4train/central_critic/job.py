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

    def has_reached_goal(self, line: Line) -> bool:
        mean = line["episode_reward_mean"]
        return mean is not None and mean >= self.settings.stop_reward

    def require_goal(self, last: Line) -> None:
        if not self.has_reached_goal(last):
            mean, wanted = shown(last["episode_reward_mean"], ".2f"), self.settings.stop_reward
            raise RunFailed(f"the mean reward ended at {mean}, short of {wanted:g}")
