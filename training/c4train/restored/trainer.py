"""Adding the frozen opponent to SAC, and publishing `main`."""

from collections import Counter
from pathlib import Path
from typing import Any

from c4league.league.checkpoint import load_policy
from c4train.play.pool import Outcomes, by_opponent_and_seat, win_rate
from c4train.play.publishing import publish_and_rate, published_fields
from c4train.restored.env import MAIN, OPPONENT, DuelEnv
from c4train.restored.job import RestoredRun
from c4train.runs.algorithms import on_playing_runners
from c4train.runs.progress import Line
from c4train.runs.trainer import Trainer

CHECKPOINT_EVERY = 10  # Iterations. Each checkpoint's weights are published too.


class RestoredTrainer(Trainer[RestoredRun]):
    def prepare(self) -> None:
        opponent = load_policy(self.run.opponent)
        # DQN's outputs are values, not logits: drawing from them would be close to random play.
        opponent.config["explore"] = self.run.opponent.card.algorithm != "dqn"
        self.algorithm.add_policy(OPPONENT, policy=opponent)

    def restore(self, folder: Path) -> None:
        """RLlib doesn't save the target network, which would be left nearly untrained."""
        super().restore(folder)
        self.algorithm.get_policy(MAIN).update_target(tau=1.0)

    def checkpoint_is_due(self, line: Line) -> bool:
        return bool(line["published"])

    def report(self, result: dict[str, Any], is_last: bool) -> Line:
        taken = on_playing_runners(
            self.algorithm, lambda runner: runner.foreach_env(DuelEnv.take_outcomes)
        )
        outcomes: Outcomes = sum((each for runner in taken for each in runner), Counter())
        totals, rate, published = self.totals, win_rate(outcomes), None
        totals.games = totals.episodes = totals.episodes + outcomes.total()
        if is_last or totals.iteration % CHECKPOINT_EVERY == 0:
            parent = self.run.latest_member()
            policy, last = self.algorithm.get_policy(MAIN), is_last and self.pace.progress() >= 1
            published = publish_and_rate(self.run, totals, policy, parent, last)
        return {
            "episodes": totals.episodes,
            "main_reward": None if rate is None else 2 * rate - 1,
            "win_rate": rate,
            "league_size": 2,
            **published_fields(self.run, published),
            "results": by_opponent_and_seat(outcomes),
        }
