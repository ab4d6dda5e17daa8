"""The settings of `train league`."""

from typing import Annotated, Literal, Self

from cyclopts import Parameter
from pydantic import model_validator

from c4league.errors import BadRequest
from c4train.runs.settings import Agents, JobSettings, between, setting

WIDTH_STEP = 16  # The compiled network works on this many units at once.
LEARNER_DEFAULTS: dict[str, dict[str, float]] = {
    # For the search learner, 192 x 2 and 128 x 4 were level at equal CPU time.
    "search": {"win_rate_threshold": 0.58, "width": 192, "blocks": 2},
    # PPO seldom reaches the usual threshold of 0.95, and its league would never grow.
    "ppo": {"win_rate_threshold": 0.7, "width": 64, "blocks": 1},
}


def _by_learner(name: str) -> str:
    return ", ".join(f"{values[name]:g} for {each}" for each, values in LEARNER_DEFAULTS.items())


class LeagueSettings(JobSettings):
    learner: Literal["search", "ppo"] = setting("search", "Expert iteration, or RLlib's PPO.")
    framework: Literal["torch", "tf2"] = setting("torch", "tf2 is for ppo.")
    win_rate_threshold: float | None = setting(
        None,
        "Publish a snapshot when the learner's score against the pool is above this: "
        f"{_by_learner('win_rate_threshold')}.",
        between(0, 1),
    )
    min_games: int = setting(
        1000, "That score needs this many games since the last snapshot.", between(1)
    )
    opponents: Agents = setting(None, "The agents that the pool starts with; random by default.")
    outside: Agents = setting(
        None, "Agents that progress is measured against; negamax-2 and negamax-6 by default."
    )
    # In benchmarks.matchmaking, pfsp is no better.
    matchmaking: Literal["uniform", "pfsp"] = setting(
        "uniform", "How opponents are drawn. pfsp favours those that the learner fails to beat."
    )
    exploit: str | None = setting(
        None, "Train against this one frozen member, and report how exploitable it is."
    )
    exploiters: int = setting(
        0, "Exploiters to train during the run; those that succeed join the pool.", between(0, 1000)
    )
    start_from: Annotated[str | None, Parameter(name="--from")] = setting(
        None, "Start from this member's weights.", alias="from"
    )
    width: int | None = setting(
        None,
        f"The network's width, a multiple of {WIDTH_STEP}: {_by_learner('width')}.",
        between(WIDTH_STEP, 2048),
    )
    blocks: int | None = setting(
        None, f"The network's residual blocks: {_by_learner('blocks')}.", between(1, 32)
    )
    # Short runs want few: 12 to 24 were best at 75 CPU seconds, and 32 beat 80 at 240.
    simulations: int = setting(24, "For each move in the search learner's games.", between(2, 5000))

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.width and self.width % WIDTH_STEP:
            raise BadRequest(f"--width must be a multiple of {WIDTH_STEP}, not {self.width}")
        if self.exploit and (self.opponents or self.exploiters):
            raise BadRequest(
                "--exploit has one opponent, so it takes no --opponents or --exploiters"
            )
        return self

    @property
    def network(self) -> dict[str, int]:
        return self.model_dump(include={"width", "blocks"}, exclude_none=True)
