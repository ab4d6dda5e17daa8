"""The vector environment beside a loop over single ones. Choosing the actions isn't timed."""

import time
from typing import Any

import gymnasium
import numpy as np
from cyclopts import run

ID = "c4league.envs:ConnectFour-v0"


def seconds_a_step(envs: Any, steps: int) -> float:
    generator, spent = np.random.default_rng(0), 0.0
    _, infos = envs.reset(seed=0)
    for step in range(-10, steps):  # The first ten spread the games over their stages.
        actions = (generator.random((envs.num_envs, 7)) + infos["action_mask"]).argmax(axis=1)
        started = time.process_time()
        infos = envs.step(actions)[-1]
        spent += (time.process_time() - started) * (step >= 0)
    return spent / steps


class Loop:
    """Bare environments, with none of Gymnasium's wrappers and no joining of their results."""

    def __init__(self, count: int, opponent: str) -> None:
        self.num_envs, self._over = count, [False] * count
        self._envs = [gymnasium.make(ID, opponent=opponent).unwrapped for _ in range(count)]
        self._infos = {"action_mask": np.ones((count, 7), np.bool_)}

    def reset(self, seed: int) -> Any:
        for row, env in enumerate(self._envs):
            self._infos["action_mask"][row] = env.reset(seed=seed + row)[1]["action_mask"]
        return None, self._infos

    def step(self, actions: Any) -> Any:
        for row, env in enumerate(self._envs):
            if self._over[row]:
                self._over[row], info = False, env.reset()[1]
            else:
                _, _, self._over[row], _, info = env.step(actions[row])
            self._infos["action_mask"][row] = info["action_mask"]
        return (self._infos,)


def main(*opponents: str, games: int = 256, steps: int = 20) -> None:
    """The opponents are random and starter-v98@0 by default."""
    for opponent in opponents or ("random", "starter-v98@0"):
        vector = seconds_a_step(gymnasium.make_vec(ID, games, opponent=opponent), 20 * steps)
        loop = seconds_a_step(Loop(games, opponent), steps)
        print(
            f"{opponent}: {games / vector:,.0f} steps a CPU second, and {games / loop:,.0f} "
            f"in a loop: {loop / vector:.1f} times"
        )


if __name__ == "__main__":
    run(main)
