"""A run's report, which the terminal, the file and the page all show. Members play at @0."""

from typing import Literal

from pydantic import BaseModel, Field

from c4league.arena.schemas import Lead, Pairing
from c4league.coach.schemas import Lesson, LessonKind
from c4league.league.schemas import EloBound, NewBest


class RunMember(BaseModel):
    id: str
    number: int = Field(description="Its place in the run, from 1. Pruned members keep theirs.")
    trial: str | None = Field(default=None, description="In an experiment that was imported.")
    cpu_minutes: float = Field(description="With those of the member that the run began from.")
    elo: float | None = Field(default=None, description="Null if no games link it to random.")
    elo_low: float | None = None
    elo_high: float | None = None
    elo_bound: EloBound = None
    mistake_rate: float | None = Field(default=None, description="As `accuracy` counts it.")
    mistake_rate_low: float | None = None
    mistake_rate_high: float | None = None
    retired: bool = False
    problem: str | None = Field(default=None, description="Why it can't play, if it can't.")


class Trend(Lead):
    """The last member's lead over the one from two thirds of the way."""

    verdict: Literal["improving", "declining", "unclear"]


class Forgetting(BaseModel):
    later: str
    earlier: str
    games: int
    score: float = Field(description="The later member's.")


class KindOfMistake(BaseModel):
    kind: LessonKind
    label: str
    mistakes: int
    moves: str = Field(description="One position in which it made this mistake.")
    played: int = Field(description="Its column there.")
    lesson: Lesson


class Play(BaseModel):
    """How one member plays."""

    id: str
    first_moves: list[float] = Field(description="Each column's probability on the empty board.")
    game_length: float = Field(description="In moves, against itself from a match's openings.")
    mistakes: list[KindOfMistake] = Field(description="The commonest kind first.")


class RunReply(BaseModel):
    name: str
    rules: str
    training: bool = Field(description="Whether it is still going.")
    findings: list[str] = Field(description="What the figures below say, in sentences.")
    strongest: str | None = Field(description="The top-rated one that can play, if any is rated.")
    rivals: list[str] = Field(description="Those that the strongest doesn't clearly lead.")
    lead: Lead | None = Field(description="The strongest member's, over the top-rated other.")
    trend: Trend | None
    members: list[RunMember] = Field(description="In order of training.")
    pruned: list[RunMember] = Field(description="Deleted members, whose games still count.")
    axis: Literal["cpu_minutes", "number"] = Field(description="What its curves are drawn against.")
    compared: list[str] = Field(description="A spread of its members, for the matrix.")
    pairings: list[Pairing] = Field(description="All stored games between its members, by id.")
    cycles: list[list[str]] = Field(description="Each clearly beats the next; the last, the first.")
    forgetting: list[Forgetting] = Field(description="Clear losses to an earlier member.")
    play: list[Play] = Field(description="Of a few members, once `report` has measured them.")
    positions: int = Field(description="How many the mistakes are counted in.")
    no_mistakes_because: str | None
    began_from: str | None = Field(description="The member whose weights it began with.")
    from_scratch: bool = Field(description="Whether it is known to have begun from random weights.")
    settings: dict[str, bool | int | float | str | None] = Field(description="Of its last member.")


class RunsReply(BaseModel):
    runs: list[RunReply]


class ReportReply(RunsReply):
    lead: Lead | None = Field(description="Between the two strongest of different runs.")
    games_played: int = Field(description="New games; the rest were already stored.")
    new_best: NewBest = None
