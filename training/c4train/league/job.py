"""A run of `train league`: the agents that its settings name, and what it shows."""

import copy
import functools
import sys
from collections.abc import Iterator
from typing import Any, ClassVar, Self, cast

from c4league.agents.kinds import AgentSpec, MemberSpec
from c4league.bots.files import FileSpec
from c4league.bots.memory import KEEPS_ITS_GAME
from c4league.errors import BadRequest, UnknownAgent
from c4league.league.card import Card, Member, require_name
from c4league.names.resolving import resolve
from c4league.runtime import cluster
from c4league.runtime.files import absolute, write_atomically
from c4train.league import machine, rates
from c4train.league.settings import LEARNER_DEFAULTS, LeagueSettings
from c4train.league.standing import Standing
from c4train.play import given_openings
from c4train.play.model_file import COPY, ModelFile
from c4train.play.run import PublishingRun
from c4train.play.weights import module_weights
from c4train.runs.progress import TIME_COLUMNS, Columns, Line, shown
from c4train.runs.records import Limits
from c4train.runs.run import LONGEST_NAME
from c4train.runs.settings import Role, flag_of
from c4train.search.settings import usual_opening

DEFAULT_AGENTS = {"opponents": ["random"], "outside": ["negamax-2", "negamax-6"]}


class LeagueRun(PublishingRun[LeagueSettings]):
    job = "league"
    trainer_name = "c4train.league.trainer:LeagueTrainer"
    default_limits: ClassVar[Limits] = {"minutes": 10}

    opponents: tuple[AgentSpec, ...]  # The pool's first.
    outside: tuple[AgentSpec, ...]  # Measured against.
    target: AgentSpec | None  # An exploiter's only opponent.
    model_file: ModelFile | None = None  # With --model.
    openings: str | None = None  # With --openings: its positions' moves, one on each line.
    _model_shapes: dict[str, tuple[int, ...]]

    def default_workers(self, settings: LeagueSettings) -> int:
        return machine.default_workers(settings)

    def settle(self, settings: LeagueSettings, typed: set[str]) -> LeagueSettings:
        if settings.learner == "search" and settings.framework != "torch":
            raise BadRequest("the search learner runs in torch; for tf2, add --learner ppo")
        for name in sorted(typed & settings.unused()):
            _say(f"{flag_of(name)} has no effect with --learner {settings.learner}.")
        if settings.exploiters:
            require_name(self.name, LONGEST_NAME - len("-x"))
        if self.resume:
            Standing.read(self.folder.path)  # A damaged one is refused before Ray starts.
        settings = self.settle_rules(settings, settings.agents_named)
        self.target = None if settings.exploit is None else self._target(settings.exploit)
        if self.target:
            self.require_usable(self.target, "--exploit")
            if self.target.needs_empty_board and settings.learner == "search":
                raise BadRequest(
                    f"{self.target.name} {KEEPS_ITS_GAME}, and --exploit would ask it about lines "
                    "that it hasn't played; use --opponents, or --learner ppo"
                )
        self.opponents = (
            (self.target,) if self.target else self._agents(settings, "opponents", typed)
        )
        self.outside = outside = self._agents(settings, "outside", typed)
        if not self.target:
            self.outside = tuple(spec for spec in outside if spec not in self.opponents)
            for spec in set(outside) & set(self.opponents):
                _say(f"{spec.name} is in the pool, so it is left out of the outside scores.")
        settings = self._settle_model(self._settle_openings(settings, typed))
        start = self._start(settings, typed)
        self.origin = start.member if start else None
        settings = super().settle(settings, typed)
        usual: dict[str, Any] = dict(LEARNER_DEFAULTS[settings.learner])
        if settings.learner == "search":
            usual["longest_opening"] = usual_opening(self.rules)
        if start is not None:
            card, own = start.member.card, settings.of_learner()
            usual |= card.network | {"learning_rate": self._rate_after(card, settings)}
            if card.algorithm == settings.learner and not self.resume:
                usual |= {name: value for name, value in card.settings.items() if name in own}
        if not self.resume:  # Its steps count in its batch, which format 1 doesn't store.
            usual |= machine.scaled_defaults(settings, usual["batch_size"])
        self._waiting = machine.WaitingWatch(settings)
        given = {*settings.given(), *(("width", "blocks") if self.model_file else ())}
        return settings.changed(
            **{name: value for name, value in usual.items() if name not in given}
            | {
                "opponents": None if self.target else [s.reference for s in self.opponents],
                "outside": [spec.reference for spec in outside],
                "exploit": self.target and self.target.reference,
                "from": start and MemberSpec(start.member, in_league=start.in_league).reference,
            }
        )

    def _settle_model(self, settings: LeagueSettings) -> LeagueSettings:
        """A resumed run uses its own copy of the file, whatever has become of the original."""
        if settings.model is None:
            return settings
        began_with, copy = self.record.settings.get("model"), self.folder.path / COPY
        if self.resume and not began_with:
            raise BadRequest("the run began without --model, so it can't resume with one")
        file = ModelFile.read(settings.model, instead=copy if self.resume else None)
        if began_with and not began_with.endswith(f":{file.name}"):
            raise BadRequest(
                f"the run began with --model {began_with}, so it can't resume with {file.name}"
            )
        if self.resume:
            _say(f"The run goes on with its own copy of the network, {copy}.")
        from c4train.play.own_network import checked  # It imports torch.

        self.model_file, self._model_shapes = checked(self.rules, file)
        return settings.changed(model=began_with or f"{copy}:{file.name}")

    def _settle_openings(self, settings: LeagueSettings, typed: set[str]) -> LeagueSettings:
        """The file is read at each start, since it may have grown."""
        if settings.openings is None:
            return settings
        path, copy = absolute(settings.openings), self.folder.path / given_openings.COPY
        if "openings" not in typed and not path.exists() and copy.exists():
            _say(f"{path} is gone, so the run goes on with its own copy of the openings.")
            self.openings = copy.read_text("ascii")
        else:
            self.openings = given_openings.read_openings(path, self.rules)
        return settings.changed(openings=str(path))

    @property
    def openings_copy(self) -> str | None:
        return str(self.folder.path / given_openings.COPY) if self.openings else None

    def begin(self) -> None:
        if self.openings:
            write_atomically(self.folder.path / given_openings.COPY, self.openings)
        if self.model_file and not self.resume:
            write_atomically(self.folder.path / COPY, self.model_file.source)
        super().begin()

    def opponents_and_origin(self) -> list[Member | None]:
        return [self.origin, *(spec.member for spec in (*self.opponents, *self.outside))]

    def start_workers(self) -> list[Any]:
        from c4train.search.runner import start_runners  # It imports Ray.

        return start_runners(self.rules, self.workers) if self.settings.learner == "search" else []

    def _rate_after(self, card: Card, settings: LeagueSettings) -> float:
        if self.target:
            return rates.exploiting_rate(card, settings.learner)
        limits = {name: limit for name, limit in settings.values(Role.LIMIT).items() if limit}
        return rates.carrying_on_rate(card, settings, limits or self.default_limits)

    def card_fields(self) -> dict[str, Any]:
        return {
            "algorithm": self.settings.learner,
            "network": self.settings.network,
            "settings": self.card_settings(),
            "exploits": self.target and self.target.name,
        }

    def card_settings(self) -> dict[str, Any]:
        origin, learner = self.origin, self.settings.learner
        first = rates.first_rate(origin.card, learner) if origin else self.learning_rate
        given = {"given_openings": self.openings.count("\n")} if self.openings else {}
        return self.settings.for_card() | {rates.FIRST_RATE: first} | given

    @property
    def exploiters_name(self) -> str:
        """The name under which its exploiters are published."""
        return f"{self.name}-x"

    @property
    def learning_rate(self) -> float:
        return cast(float, self.settings.learning_rate)  # `settle` leaves neither of these unset.

    @property
    def batch_size(self) -> int:
        return cast(int, self.settings.batch_size)

    @property
    def learner_cores(self) -> int:
        """With no workers it keeps to one, so that a seed repeats the run exactly."""
        shares_machine = self.settings.learner == "search" and not self.settings.address
        wants_more = shares_machine and self.workers and not self.settings.gpus
        spare = cluster.cores() - self.workers if wants_more else 1
        return self.settings.learner_cores or max(1, spare)

    def exploiter_of(self, member: Member) -> Self:
        """A run inside this one, which starts from the member's weights and plays it alone."""
        run, target = copy.copy(self), MemberSpec(member)
        rate = rates.exploiting_rate(member.card, self.settings.learner)
        run.name = self.exploiters_name
        run.settings = self.settings.changed(workers=0, learning_rate=rate)
        run.settings = run.settings.changed(
            **machine.scaled_defaults(run.settings, self.batch_size)
        )
        run.opponents, run.target, run.origin, run.openings = (target,), target, member, None
        return run

    def columns(self) -> Columns:
        def score(name: str, line: Line) -> str:
            return shown(line["outside"][name], ".0%")

        return {
            **TIME_COLUMNS,
            "games": lambda line: f"{line['games']:,}",
            "win rate": lambda line: shown(line["win_rate"], ".1%"),
            **{spec.name: functools.partial(score, spec.name) for spec in self.outside},
            "league": lambda line: str(line["league_size"]),
            "published": lambda line: line["published"] or ("(stalled)" if line["stalled"] else ""),
        }

    def remarks(self, line: Line, before: Line | None) -> Iterator[str]:
        if before is None and self.origin and not self.target:
            yield from self._about_origin(self.origin)
        yield from super().remarks(line, before)
        yield from self._waiting.remarks(line, before)
        if line["stalled"] and not (before and before["stalled"]):
            yield (
                "The run has stalled: its win rate is staying at or below --win-rate-threshold "
                f"{self.settings.win_rate_threshold:g}, so the league isn't growing."
            )
        for name, fault in line.get("forfeits", {}).items():
            if name not in (before or {}).get("forfeits", {}):
                yield (
                    f"{name} forfeited {fault['moves']:,} moves. In training, a random move takes "
                    f"the place of each; in a measure, it loses that game. {fault['message']}"
                )
        if result := line.get("against_start"):
            verdict = "stronger" if result["elo_low"] > 0 else "weaker"
            if result["elo_low"] <= 0 <= result["elo_high"]:
                verdict = "not clearly different"
            yield (
                f"Against {result['target']}, where it began, {line['published']} is {verdict}: "
                f"it {_described(result)}"
            )
        if result := line["exploitability"]:
            kept = (
                f" It joins the pool as {result['published']}." if result.get("published") else ""
            )
            yield f"Exploitability of {result['target']}: the exploiter {_described(result)}{kept}"

    def _about_origin(self, origin: Member) -> Iterator[str]:
        learner, given = self.settings.learner, self.record.given
        if origin.card.algorithm != learner and "learner" not in given and not self.resume:
            yield (
                f"{origin.id} was trained with --learner {origin.card.algorithm}, "
                f"and this run goes on with {learner}."
            )
        if "learning_rate" not in given:
            yield (
                f"The learning rate is {self.learning_rate:g}, to suit the length that this run "
                "began with. To go on for much longer, start a new run with --from."
            )

    def _agents(
        self, settings: LeagueSettings, name: str, typed: set[str]
    ) -> tuple[AgentSpec, ...]:
        texts = getattr(settings, name) or DEFAULT_AGENTS[name]
        names = [each for text in texts for each in text.split(",") if each.strip()]
        if not names:
            raise BadRequest(f"--{name} needs at least one agent")
        if name not in typed:
            names = list(filter(self._is_still_there, names)) or DEFAULT_AGENTS[name]
        specs = tuple(dict.fromkeys(map(self._resolved, names)))
        for spec in specs:
            self.require_usable(spec, f"--{name}")
        return specs

    def _start(self, settings: LeagueSettings, typed: set[str]) -> MemberSpec | None:
        """The member that gives the first weights: `--from`, or else an exploiter's target."""
        if (text := settings.start_from) is None:
            if isinstance(self.target, MemberSpec) and self._fits(self.target.member, settings):
                return self.target
            return None
        if "from" not in typed and self.done.iteration and not self._is_still_there(text):
            return None
        start = self._member(text, "from")
        if not self._fits(start.member, settings):
            raise self._misfit(start.member)
        start.require_ready()
        return start

    def _misfit(self, member: Member) -> BadRequest:
        if self.model_file or module_weights(member):
            return BadRequest(
                f"to start from {member.id}, give the --model that it was trained with, "
                "or none if it had none"
            )
        if not member.card.network:
            return BadRequest(f"--from needs a member that `train league` made, not {member.id}")
        size = " ".join(f"--{flag} {size}" for flag, size in member.card.network.items())
        return BadRequest(f"to start from {member.id}, the network must be {size}")

    def _resolved(self, text: str) -> AgentSpec:
        return resolve(text, self.league, self.rules, allow_folders=True).for_training()

    def _target(self, text: str) -> AgentSpec:
        spec = self._resolved(text)
        return spec if isinstance(spec, FileSpec) else self._member(text, "exploit")

    def _fits(self, member: Member, settings: LeagueSettings) -> bool:
        """Whether the learner's network can take the member's weights."""
        if self.model_file:
            return {n: w.shape for n, w in module_weights(member).items()} == self._model_shapes
        return bool(member.card.network) and settings.network.items() <= member.card.network.items()

    def _member(self, text: str, name: str) -> MemberSpec:
        """Here a bare `best` is its policy, like any other member's id."""
        text = "best@0" if text.strip().lower() == "best" else text
        if not isinstance(
            spec := resolve(text, self.league, self.rules, allow_folders=True), MemberSpec
        ):
            wanted = "a member or a bot's file" if name == "exploit" else "a member"
            raise BadRequest(
                f"--{name} takes {wanted}, not a baseline or an outside bot such as {spec.name}"
            )
        return spec

    def _is_still_there(self, name: str) -> bool:
        try:
            return bool(resolve(name, self.league, self.rules, allow_folders=True))
        except UnknownAgent:
            _say(f"{name} is gone, so the run goes on without it.")
            return False


def _described(result: dict[str, Any]) -> str:
    low, high = result["elo_low"], result["elo_high"]
    elo = f"{result['elo']:+.0f} Elo (95%: {low:.0f} to {high:.0f})"
    if result["score"] in (0, 1):
        elo = f"at least {low:+.0f} Elo" if result["score"] else f"at most {high:+.0f} Elo"
    return f"scores {result['score']:.1%} in {result['games']:,} games, or {elo}."


def _say(sentence: str) -> None:
    print(sentence, file=sys.stderr)
