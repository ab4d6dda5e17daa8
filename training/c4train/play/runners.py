"""What a league run needs of the processes that play its games."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ray.rllib.utils.metrics import SAMPLE_TIMER

from c4train.play.pool import Opponent, Outcomes
from c4train.runs.callback import Clocks, on_playing_runners, read_clocks


class Runners:
    """For a learner that takes turns with them, so that they are idle whenever they are asked."""

    def __init__(self, algorithm: Any) -> None:
        self._algorithm = algorithm

    def send_pool(self, opponents: Mapping[str, Opponent]) -> None:
        """All of it, each time: Ray may replace a runner without RLlib's noticing."""
        on_playing_runners(self._algorithm, lambda runner: runner.env.pool.update(opponents))

    def take_outcomes(self) -> Outcomes:
        taken = on_playing_runners(self._algorithm, lambda runner: runner.env.pool.take_outcomes())
        return sum(taken, Counter())

    def take_playing_seconds(self) -> float:
        timer = self._algorithm._timers.pop(SAMPLE_TIMER, None)
        return float(timer._total_time) if timer else 0.0

    def clocks(self) -> Clocks:
        return read_clocks(self._algorithm)
