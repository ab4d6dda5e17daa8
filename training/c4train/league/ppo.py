"""RLlib's PPO, with what a league run gives a learner and wants back."""

from collections.abc import Mapping
from typing import Any

from ray.rllib.algorithms.ppo import PPO
from ray.rllib.utils.metrics import SAMPLE_TIMER

from c4train.play.played import PLAYED, in_all, take_played
from c4train.play.pool import Opponent
from c4train.runs.algorithms import on_playing_runners


class LeaguePPO(PPO):
    _pool: Mapping[str, Opponent] | None = None

    def set_pool(self, opponents: Mapping[str, Opponent]) -> None:
        self._pool = opponents

    def training_step(self) -> Any:
        """All of the pool goes out each time: Ray may replace a runner without RLlib's noticing."""
        if pool := self._pool:
            on_playing_runners(self, lambda runner: runner.env.pool.update(pool))
        return super().training_step()

    def step(self) -> dict[str, Any]:
        result = super().step()
        played = in_all(self, on_playing_runners(self, take_played))
        timer = self._timers.pop(SAMPLE_TIMER, None)
        return {**result, PLAYED: played._replace(seconds=timer._total_time if timer else 0)}
