"""The job's settings and its verdict."""

import math
from dataclasses import dataclass

from c4league.errors import RunFailed
from c4train.launch import Job, flags_in_force
from c4train.options import RunOptions
from c4train.progress import EPISODE_COLUMNS, Line, shown
from c4train.settings import require_between

DEFAULT_ITERATIONS, DEFAULT_STEPS = 100, 100_000


@dataclass(frozen=True)
class CriticSettings:
    framework: str
    stop_steps: float
    stop_reward: float


def central_critic_job(
    options: RunOptions, framework: str | None, steps: int | None, reward: float
) -> Job:
    require_between("--stop-timesteps", steps, 1)
    require_between("--stop-reward", reward, -1000, 1000)
    iterations = DEFAULT_ITERATIONS if steps is None else None
    run = options.settings("central-critic", workers=0, iterations=iterations)
    flags = {"framework": "torch"} | flags_in_force(run, {"framework": framework})
    stop_steps = steps or (math.inf if options.limited else DEFAULT_STEPS)
    return Job(
        run=run,
        flags=flags,
        module="c4train.central_critic.config",
        settings=CriticSettings(flags["framework"], stop_steps, reward),
        limits={
            "stop_timesteps": stop_steps if stop_steps < math.inf else None,
            "stop_reward": reward,
        },
        columns=EPISODE_COLUMNS,
        tensorflow=flags["framework"] != "torch",
    )


def has_reward(mean: float | None, wanted: float) -> bool:
    return mean is not None and mean >= wanted


def require_reward(last: Line, wanted: float) -> None:
    if not has_reward(mean := last["episode_reward_mean"], wanted):
        raise RunFailed(f"the mean reward ended at {shown(mean, '.2f')}, short of {wanted:g}")
