"""The settings of `train central-critic`."""

from typing import Literal

from c4league.commands.options import Switch
from c4train.runs.settings import JobSettings, Range, Role, setting


class CentralCriticSettings(JobSettings):
    other_name_for_iterations = "stop_iters"

    framework: Literal["torch", "tf2", "tfe", "tf"] = setting(
        "torch", "tf is graph mode, and tfe means tf2."
    )
    stop_iters: int | None = setting(None, "Another name for --iterations.", role=Role.ONCE)
    stop_timesteps: int | None = setting(
        None, "Stop after this many steps in all, across resumes.", Range(1), Role.LIMIT
    )
    stop_reward: float = setting(
        7.99,
        "Stop when the mean reward of an episode reaches this; 8 is the most.",
        Range(-1000, 1000),
        Role.KEPT,
    )
    as_test: Switch = setting(
        False, "Exit with status 1 if that reward isn't reached.", role=Role.ONCE
    )
