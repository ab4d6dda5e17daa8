"""The league's loop, for both learners: measure, snapshot, widen the pool."""

from collections import Counter
from typing import Any

from ray.rllib.utils.metrics import SAMPLE_TIMER

from c4league.agents.kinds import AgentSpec, MemberSpec, RandomSpec
from c4league.league.card import Member
from c4league.league.checkpoint import read_weights
from c4train.league import sparring
from c4train.league.exploiters import Exploiter, turn_of
from c4train.league.standing import Standing
from c4train.pool import Opponent, Outcomes, by_opponent_and_seat, win_rate
from c4train.publishing import count_training_of, elo_of, publish_and_rate, published_before
from c4train.run_callback import RunCallback, losses_of, on_playing_runners
from c4train.settings import LeagueSettings, exploiters_run


class LeagueCallback(RunCallback):
    def on_algorithm_init(self, *, algorithm: Any, **_: Any) -> None:
        run = algorithm.config.env_config["run"]
        self.settings: LeagueSettings = algorithm.config.env_config["league"]
        self.standing = Standing.read(run.folder) if run.resume else Standing()
        self.pool = {spec.name: spec for spec in self.settings.opponents}
        self._exploiter: Exploiter | None = None

        # The league folder, not a checkpoint, knows all that was published.
        league, start = self.settings.league, self.settings.start_from
        earlier = [*filter(None, [start]), *published_before(league, run)]
        if start is not None:
            count_training_of(start, algorithm)
        self._parent = earlier[-1] if earlier else None
        if self._parent is not None:  # A checkpoint, if there is one, is loaded over this.
            algorithm.get_policy().model.set_residual_weights(read_weights(self._parent))
            algorithm.env_runner_group.sync_weights()
        if run.resume and self.settings.exploiters:
            earlier += [m for m in league.members_of(exploiters_run(run.name)) if m.card.exploits]
        for member in earlier:
            self._add_to_pool(member)
        self._send_pool(algorithm)
        super().on_algorithm_init(algorithm=algorithm)

    def on_env_runners_recreated(self, *, algorithm: Any, **_: Any) -> None:
        self._send_pool(algorithm)

    def report(self, algorithm: Any, result: dict[str, Any], done: bool) -> dict[str, Any]:
        settings, standing, policy = self.settings, self.standing, algorithm.get_policy()
        taken = on_playing_runners(algorithm, lambda runner: runner.env.pool.take_outcomes())
        outcomes: Outcomes = sum(taken, Counter())
        algorithm._counters["games"] += outcomes.total()
        standing.add(outcomes, settings.min_games)

        passed = standing.has_passed(settings.win_rate_threshold, settings.min_games)
        exploiter_due = not done and self._exploiter_is_due(algorithm)
        published = None
        if done or exploiter_due or (passed and not settings.exploit):
            published = self._snapshot(algorithm)
        if published and exploiter_due:
            from c4train.league.config import build_config

            self._exploiter = Exploiter(build_config, self.run, settings, published)
        exploited = self._advance_exploiter(algorithm, done)
        if settings.exploit and done:
            exploited = sparring.exploitability(policy, settings.exploit)
        result["should_checkpoint"] = bool(exploited)  # Or a crash would lose its result.
        standing.write(self.run.folder)
        self._send_pool(algorithm)
        return {
            "games": algorithm._counters["games"],
            "playing_seconds": self._playing_seconds(algorithm),
            "win_rate": win_rate(outcomes),
            "league_size": len(self.pool) + 1,
            "published": published and published.id,
            "elo": published and elo_of(settings.league, published),
            "outside": sparring.outside_scores(policy, settings.outside),
            "stalled": not settings.exploit and standing.has_stalled(settings.min_games),
            "exploitability": exploited,
            "results": by_opponent_and_seat(outcomes),
            "losses": losses_of(result),
        }

    def _playing_seconds(self, algorithm: Any) -> float:
        """Of this iteration. The rest of its time is the learner's."""
        timer = algorithm._timers.pop(SAMPLE_TIMER, None)
        return round(timer._total_time, 2) if timer else 0.0

    def _snapshot(self, algorithm: Any) -> Member:
        settings = self.settings
        self._parent = publish_and_rate(
            algorithm,
            algorithm.get_policy(),
            settings.league,
            parent=self._parent and self._parent.id,
            algorithm=settings.learner,
            network=settings.network,
            exploits=settings.exploit and settings.exploit.name,
        )
        self._add_to_pool(self._parent)
        self.standing.note_snapshot()
        return self._parent

    def _exploiter_is_due(self, algorithm: Any) -> bool:
        number, count = self.standing.exploiters_trained, self.settings.exploiters
        waiting = self._exploiter is None and number < count
        return waiting and self.progress(algorithm) >= turn_of(number, count)[0]

    def _advance_exploiter(self, algorithm: Any, done: bool) -> dict[str, Any] | None:
        """Returns its result once its turn is over."""
        if self._exploiter is None:
            return None
        begins, ends = turn_of(self.standing.exploiters_trained, self.settings.exploiters)
        progress = self.progress(algorithm)
        if done and progress < ends:  # Stopped by hand. A resumed run gives it its turn again.
            self._exploiter.stop()
            return None
        self._exploiter.train((progress - begins) / (ends - begins))
        if progress < ends:
            return None
        result, member = self._exploiter.finish()
        self._exploiter = None
        self.standing.exploiters_trained += 1
        if member:
            self._add_to_pool(member)
        return result

    def _add_to_pool(self, member: Member) -> None:
        """A snapshot plays as the learner does, so that an even score means equal strength."""
        if not self.settings.exploit:
            self.pool[member.id] = (
                MemberSpec(member, effort=self.settings.simulations)
                if self.settings.learner == "search"
                else MemberSpec(member, temperature=1.0)
            )

    def _send_pool(self, algorithm: Any) -> None:
        """All of it, each time: Ray may replace a runner without RLlib's noticing."""
        if not self.settings.exploit:
            retired = self.settings.league.retired()
            self.pool = {
                name: spec for name, spec in self.pool.items() if _is_available(spec, retired)
            } or {"random": RandomSpec()}
        opponents = {
            name: Opponent(spec, self.standing.weight(name, self.settings.matchmaking))
            for name, spec in self.pool.items()
        }
        on_playing_runners(algorithm, lambda runner: runner.env.pool.update(opponents))


def _is_available(spec: AgentSpec, retired: set[str]) -> bool:
    if spec.member is None:
        return True
    return spec.member.folder.exists() and not (spec.in_league and spec.member.id in retired)
