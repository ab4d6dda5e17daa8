"""Members and levels, with their ratings."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

EloBound = Annotated[
    Literal["lower", "upper", "neither"] | None,
    Field(description="Where only sweeps link the two agents: the end that the games fix."),
]

NewBest = Annotated[str | None, Field(description="The member that this made best, if any.")]


class EntrantReply(BaseModel):
    """Its record is over all of its stored games."""

    name: str
    version: int
    latest: bool = Field(description="Whether it is its name's last version that isn't retired.")
    wins: int = 0
    draws: int = 0
    losses: int = 0
    forfeits: int = Field(default=0, description="Those of its losses that a fault caused.")
    empty_board: bool = Field(description="Whether its games start there, as it keeps its own.")
    warnings: list[str] = Field(description="Of what would crash on Kaggle.")


class MemberReply(BaseModel):
    id: str
    name: str = Field(description="What it answers to as an agent: nearly always its id.")
    rules: str
    elo: float | None = Field(
        None, description="At @0, with random at 0; null if not linked to it."
    )
    elo_low: float | None = None
    elo_high: float | None = None
    elo_bound: EloBound = None
    elo_from_best: float | None = Field(
        None, description="Its Elo less that of best; null if not linked to it."
    )
    elo_from_best_low: float | None = None
    elo_from_best_high: float | None = None
    elo_from_best_bound: EloBound = None
    rated_games: int = 0
    best: bool
    retired: bool
    aliases: list[str] = []
    problem: str | None = Field(None, description="Which of its files is gone, if one is.")
    entrant: EntrantReply | None = Field(None, description="Set for a bot that somebody entered.")
    algorithm: str
    framework: str
    network: dict[str, int]
    run: str
    parent: str | None
    games: int = Field(description="Games of training.")
    cpu_seconds: float
    seed: int
    settings: dict[str, bool | int | float | str | None] = Field({}, description="Its learner's.")
    imported: dict[str, str] | None = Field(description="Its framework and layout before import.")
    exploits: str | None = Field(description="The one agent that an exploiter was trained to beat.")
    published: str
    observation: str
    format: int
    versions: dict[str, str]
    files: dict[str, str]


class MembersReply(BaseModel):
    members: list[MemberReply]


class RetireReply(BaseModel):
    ids: list[str]
    retired: bool = Field(description="False after an undo.")
    new_best: NewBest = None


class RulesEntry(BaseModel):
    name: str
    columns: int
    rows: int
    in_a_row: int
    members: int = Field(description="How many aren't retired.")


class RulesReply(BaseModel):
    rules: list[RulesEntry]
    keeps_games: bool = Field(
        default=False, description="Whether the service takes people's games."
    )


class Level(BaseModel):
    name: str
    agent: str
    elo: float | None = Field(default=None, description="Null on a board other than 7x6.")
    elo_low: float | None = Field(default=None, description="The lower end of its 95% interval.")
    elo_high: float | None = Field(default=None, description="The upper end.")
    description: str = Field(default="", description="How it plays, in a sentence.")


class LevelsReply(BaseModel):
    levels: list[Level]
