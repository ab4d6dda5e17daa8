"""The league's loop, for both learners: measure, snapshot, widen the pool."""

import functools
from pathlib import Path
from typing import Any

from c4league.agents.kinds import MemberSpec, RandomSpec
from c4league.league.card import Member
from c4train.league.exploiters import Exploiter, turn_of
from c4train.league.job import LeagueRun
from c4train.league.sparring import Sparring
from c4train.league.standing import Standing
from c4train.league.warm_up import warm_up
from c4train.play.played import PLAYED
from c4train.play.pool import (
    Opponent,
    by_bot,
    by_opponent_and_seat,
    is_deleted,
    is_retired,
    win_rate,
)
from c4train.play.publishing import Published, publish_and_rate, published_fields
from c4train.play.weights import design_of, take_weights
from c4train.runs.pace import Clocks
from c4train.runs.progress import Line
from c4train.runs.trainer import Trainer
from c4train.search.recipe import tuning_of
from c4train.search.snapshot import SnapshotSpec


class LeagueTrainer(Trainer[LeagueRun]):
    def prepare(self) -> None:
        run, algorithm = self.run, self.algorithm
        self.standing = Standing.read(run.folder.path) if run.resume else Standing()
        self.pool = {spec.name: spec for spec in run.opponents}
        self._exploiter: Exploiter | None = None

        # The league folder, not a checkpoint, knows all that was published.
        earlier = [*filter(None, [run.origin]), *run.members()]
        self._parent = run.latest_member() or run.origin
        if earlier:  # A checkpoint, if there is one, is loaded over this.
            take_weights(algorithm.get_policy(), earlier[-1])
            if run.settings.learner == "ppo":
                algorithm.env_runner_group.sync_weights()
        for member in [*earlier, *run.members(run.exploiters_name)]:
            self._add_to_pool(member)
        self._send_pool()
        warm_up(run.rules)  # Here first, so that the runners find the kernels compiled.
        algorithm.env_runner_group.foreach_env_runner(
            functools.partial(warm_up, run.rules), local_env_runner=False
        )

    def restore(self, folder: Path) -> None:
        super().restore(folder)
        if self.run.settings.learner == "search":
            self.algorithm.learner.load(folder)

    def train(self) -> tuple[dict[str, Any], Clocks]:
        self.algorithm.pace = self.pace
        result = self.algorithm.train()
        return result, result[PLAYED].clocks

    def checkpoint_is_due(self, line: Line) -> bool:
        """A crash mustn't lose an exploiter's result."""
        return super().checkpoint_is_due(line) or bool(line["exploitability"])

    def report(self, result: dict[str, Any], is_last: bool) -> Line:
        run, standing, settings = self.run, self.standing, self.run.settings
        games, outcomes, forfeits, seconds, _ = result[PLAYED]
        self.totals.games += games
        standing.add(outcomes, settings.min_games)

        exploiter_due = not is_last and self._exploiter_is_due()
        published = None
        if is_last or exploiter_due or self._snapshot_is_due():
            published = self._snapshot(last=is_last and self.pace.progress() >= 1)
        if published and exploiter_due:
            self._exploiter = Exploiter(run, published.member)
        exploited = self._advance_exploiter(is_last)
        sparring = Sparring(design_of(self.algorithm.get_policy()).network())
        if run.target and is_last:
            exploited = sparring.lead_over(run.target)
        standing.write(run.folder.path)
        self._send_pool()
        return {
            "games": self.totals.games,
            "playing_seconds": round(seconds, 2),
            "win_rate": win_rate(outcomes),
            "league_size": len(self.pool) + 1,
            **published_fields(run, published),
            "outside": {spec.name: sparring.score_against(spec) for spec in run.outside},
            "stalled": not run.target and standing.has_stalled(settings.min_games),
            "against_start": self._against_start(sparring) if is_last and not run.target else None,
            "exploitability": exploited,
            "results": by_opponent_and_seat(outcomes),
            "forfeits": by_bot(forfeits + sparring.forfeits),
        }

    def _snapshot_is_due(self) -> bool:
        """By the win rate, or by the clock."""
        settings = self.run.settings
        if every := settings.snapshot_every:
            origin = self.totals.origin_cpu_seconds
            last = self._parent.card.cpu_seconds - origin if self._parent else 0
            if self.totals.cpu_seconds // (60 * every) > max(last + 0.1, 0) // (60 * every):
                return True
        passed = self.standing.has_passed(settings.win_rate_threshold or 0, settings.min_games)
        return passed and not self.run.target

    def _against_start(self, sparring: Sparring) -> dict[str, Any] | None:
        """A run that began with no member began with a network that plays at random."""
        if self.run.record.settings.get("from") and not self.run.origin:  # Gone before a resume.
            return None
        return sparring.lead_over(
            MemberSpec(self.run.origin) if self.run.origin else RandomSpec(self.run.rules)
        )

    def _snapshot(self, last: bool) -> Published:
        policy = self.algorithm.get_policy()
        published = publish_and_rate(self.run, self.totals, policy, self._parent, last)
        self._parent = published.member
        self._add_to_pool(self._parent)
        self.standing.note_snapshot()
        return published

    def _exploiter_is_due(self) -> bool:
        number, count = self.standing.exploiters_trained, self.run.settings.exploiters
        waiting = self._exploiter is None and number < count
        return waiting and self.pace.progress() >= turn_of(number, count)[0]

    def _advance_exploiter(self, is_last: bool) -> dict[str, Any] | None:
        """Returns its result once its turn is over."""
        if self._exploiter is None:
            return None
        begins, ends = turn_of(self.standing.exploiters_trained, self.run.settings.exploiters)
        progress = self.pace.progress()
        if is_last and progress < ends:  # Stopped by hand. A resumed run gives it its turn again.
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
        if self.run.target:
            return
        if (settings := self.run.settings).learner == "search":
            tuning = tuning_of(settings)
            self.pool[member.id] = SnapshotSpec(member, effort=settings.simulations, tuning=tuning)
        else:
            self.pool[member.id] = MemberSpec(member, temperature=1.0)

    def _send_pool(self) -> None:
        if not self.run.target:
            retired = self.run.league.retired()
            self.pool = {
                name: spec
                for name, spec in self.pool.items()
                if not (is_deleted(spec) or is_retired(spec, retired))
            } or {"random": RandomSpec(self.run.rules)}
        opponents = {
            name: Opponent(spec, self.standing.weight(name, self.run.settings.matchmaking))
            for name, spec in self.pool.items()
        }
        self.algorithm.set_pool(opponents)
