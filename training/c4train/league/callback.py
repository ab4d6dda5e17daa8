"""The league's loop, for both learners: measure, snapshot, widen the pool."""

from collections import Counter, deque
from typing import Any

from c4league.agents.spec import AgentSpec
from c4league.league.card import Member
from c4league.league.checkpoint import load_weights
from c4train.pool import Outcomes, by_opponent_and_seat, win_rate
from c4train.publishing import publish_and_rate
from c4train.run_callback import RunCallback, on_playing_runners
from c4train.settings import LeagueSettings


class LeagueCallback(RunCallback):
    def on_algorithm_init(self, *, algorithm: Any, **_: Any) -> None:
        self.settings: LeagueSettings = algorithm.config.env_config["league"]
        self.pool = {spec.name: spec for spec in self.settings.opponents}
        self._parent = self.settings.start_from
        self._recent: deque[Outcomes] = deque()
        if self._parent is not None:
            algorithm.get_policy().model.set_residual_weights(load_weights(self._parent))
            algorithm.env_runner_group.sync_weights()
            self._add_to_pool(self._parent)
        run = algorithm.config.env_config["run"]
        if run.resume:  # The league folder, not a checkpoint, knows all that was published.
            for member in self.settings.league.members():
                if member.card.run == run.name:
                    self._add_to_pool(member)
        self._send_pool(algorithm)
        super().on_algorithm_init(algorithm=algorithm)

    def on_env_runners_recreated(self, *, algorithm: Any, **_: Any) -> None:
        self._send_pool(algorithm)

    def report(self, algorithm: Any, result: dict[str, Any], done: bool) -> dict[str, Any]:
        taken = on_playing_runners(algorithm, lambda runner: runner.env.pool.take_outcomes())
        outcomes: Outcomes = sum(taken, Counter())
        algorithm._counters["games"] += outcomes.total()
        published = self._snapshot(algorithm) if self._has_passed(outcomes) or done else None
        stats = result["info"]["learner"].get("default_policy", {}).get("learner_stats", {})
        return {
            "games": algorithm._counters["games"],
            "win_rate": win_rate(outcomes),
            "league_size": len(self.pool) + 1,
            "published": published and published.id,
            "results": by_opponent_and_seat(outcomes),
            "losses": {k: float(stats[k]) for k in ("policy_loss", "vf_loss") if k in stats},
        }

    def _has_passed(self, outcomes: Outcomes) -> bool:
        """In this iteration, and over the latest `min_games` or more since the last snapshot."""
        self._recent.append(outcomes)
        window: Outcomes = sum(self._recent, Counter())
        while window.total() - self._recent[0].total() >= self.settings.min_games:
            window -= self._recent.popleft()
        return window.total() >= self.settings.min_games and all(
            (win_rate(games) or 0) > self.settings.win_rate_threshold
            for games in (outcomes, window)
        )

    def _snapshot(self, algorithm: Any) -> Member:
        member = publish_and_rate(
            algorithm,
            algorithm.get_policy(),
            self.settings.league,
            parent=self._parent and self._parent.id,
            algorithm=self.settings.learner,
            network=self.settings.network,
        )
        self._add_to_pool(member)
        self._send_pool(algorithm)
        self._recent.clear()
        return member

    def _add_to_pool(self, member: Member) -> None:
        """A snapshot plays as the learner does, so that an even score means equal strength."""
        self._parent = member
        self.pool[member.id] = (
            AgentSpec(member, effort=self.settings.simulations)
            if self.settings.learner == "search"
            else AgentSpec(member, temperature=1.0)
        )

    def _send_pool(self, algorithm: Any) -> None:
        """Returns only when every runner has loaded every opponent."""
        pool = self.pool
        on_playing_runners(algorithm, lambda runner: runner.env.pool.widen(pool))
