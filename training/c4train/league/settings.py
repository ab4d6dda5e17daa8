"""The settings of `train league`."""

from typing import Annotated, Any, Literal, Self

from cyclopts import Parameter
from pydantic import model_validator

from c4league.errors import BadRequest
from c4train.play.settings import BoardSettings
from c4train.runs.settings import POSITIVE, Agents, JobSettings, Range, Role, setting
from c4train.search.settings import BATCH_SIZE, LEARNING_RATE, SearchSettings

WIDTH_STEP = 16  # The compiled network works on this many units at once.
LEARNER_DEFAULTS: dict[str, dict[str, float]] = {
    # For the search learner, 192 x 2 and 128 x 4 were level at equal CPU time.
    "search": {
        "win_rate_threshold": 0.58,
        "width": 192,
        "blocks": 2,
        "learning_rate": LEARNING_RATE,
        "batch_size": BATCH_SIZE,
    },
    # PPO seldom reaches the usual threshold of 0.95, and its league would never grow.
    "ppo": {
        "win_rate_threshold": 0.7,
        "width": 64,
        "blocks": 1,
        "learning_rate": 2e-3,
        "batch_size": 512,
    },
}


def _by_learner(name: str) -> str:
    return ", ".join(f"{values[name]:g} for {each}" for each, values in LEARNER_DEFAULTS.items())


class PpoSettings(JobSettings):
    """The usual values for a short game with one reward. None of them was tuned."""

    ppo_steps: int = setting(4096, "ppo: moves in each iteration.", Range(64, 10**7))
    ppo_epochs: int = setting(4, "ppo: passes over them.", Range(1, 1000))
    gamma: float = setting(0.99, "ppo: the discount.", Range(0, 1))
    gae_lambda: float = setting(0.8, "ppo: for its advantages.", Range(0, 1))
    clip: float = setting(0.2, "ppo: how far an update may move a probability.", Range(0, 10))
    entropy: float = setting(0.01, "ppo: the weight of its entropy bonus.", Range(0, 10))
    ppo_value_weight: float = setting(0.5, "ppo: of the value's loss.", Range(0, 1000))


class LeagueSettings(PpoSettings, SearchSettings, BoardSettings):
    learner: Literal["search", "ppo"] = setting("search", "Expert iteration, or RLlib's PPO.")
    framework: Literal["torch", "tf2"] = setting("torch", "tf2 is for ppo.")
    win_rate_threshold: float | None = setting(
        None,
        "Publish a snapshot when the learner's score against the pool is above this: "
        f"{_by_learner('win_rate_threshold')}.",
        Range(0, 1),
    )
    min_games: int = setting(
        1000,
        "That score needs this many games since the last snapshot; more with 4 workers or more.",
        Range(1),
    )
    opponents: Agents = setting(None, "The agents that the pool starts with; random by default.")
    outside: Agents = setting(
        None, "Agents that progress is measured against; negamax-2 and negamax-6 by default."
    )
    # In short runs pfsp was no better: the search learner plays few games against the pool.
    matchmaking: Literal["uniform", "pfsp"] = setting(
        "uniform", "How opponents are drawn. pfsp favours those that the learner fails to beat."
    )
    exploit: str | None = setting(
        None, "Train against this one frozen member or bot, and report how exploitable it is."
    )
    exploiters: int = setting(
        0, "Exploiters to train during the run; those that succeed join the pool.", Range(0, 1000)
    )
    start_from: Annotated[str | None, Parameter(name="--from")] = setting(
        None, "Start from this member's weights.", alias="from"
    )
    openings: str | None = setting(
        None,
        "Start up to half of the games from this file's positions, or from within its games.",
        role=Role.KEPT,
    )
    model: str | None = setting(
        None, "Train your own torch module, given as FILE.py:CLASS, in place of our network."
    )
    width: int | None = setting(
        None,
        f"The network's width, a multiple of {WIDTH_STEP}: {_by_learner('width')}.",
        Range(WIDTH_STEP, 2048),
    )
    blocks: int | None = setting(
        None, f"The network's residual blocks: {_by_learner('blocks')}.", Range(1, 32)
    )
    snapshot_every: float | None = setting(
        None, "Also publish a snapshot after each so many CPU minutes.", POSITIVE, Role.KEPT
    )
    learning_rate: float | None = setting(
        None,
        f"At its peak: {_by_learner('learning_rate')}. A run that starts from a member takes less.",
        Range(0, 1, closed=False),
    )
    batch_size: int | None = setting(
        None,
        f"Positions in each update: {_by_learner('batch_size')}; more with 4 workers or more.",
        Range(16, 65_536),
    )

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.width and self.width % WIDTH_STEP:
            raise BadRequest(f"--width must be a multiple of {WIDTH_STEP}, not {self.width}")
        if self.model is not None and (self.width or self.blocks or self.framework != "torch"):
            raise BadRequest(
                "--model is a torch module with a size of its own, so it takes no --width, "
                "--blocks or --framework tf2"
            )
        if self.exploit and (self.opponents or self.exploiters or self.openings):
            raise BadRequest(
                "--exploit has one opponent, so it takes no --opponents or --exploiters, "
                "and no --openings"
            )
        return self

    @property
    def network(self) -> dict[str, int]:
        return self.model_dump(include={"width", "blocks"}, exclude_none=True)

    @property
    def agents_named(self) -> list[str]:
        lists = ",".join([*(self.opponents or ()), *(self.outside or ())]).split(",")
        return [name for name in (self.start_from, self.exploit, *lists) if name]

    def of_learner(self) -> dict[str, Any]:
        """The fixed settings that only this run's learner has."""
        model = SearchSettings if self.learner == "search" else PpoSettings
        names = {"batch_size", *model.named(Role.FIXED)} - JobSettings.named(Role.FIXED)
        return self.model_dump(include=names)

    def unused(self) -> set[str]:
        """The other learner's settings that aren't at their defaults."""
        other = PpoSettings if self.learner == "search" else SearchSettings
        names = other.named(Role.FIXED) - JobSettings.named(Role.FIXED)
        return {name for name in names if getattr(self, name) != other.model_fields[name].default}

    def for_card(self) -> dict[str, Any]:
        """What made a member, without the names of other members, which may be folders."""
        shared = {"learning_rate", "matchmaking", "win_rate_threshold", "min_games", "exploiters"}
        return self.of_learner() | self.model_dump(include=shared)
