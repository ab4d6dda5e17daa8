"""Mistakes against perfect play."""

from pydantic import BaseModel, Field

from c4league.game.schemas import Outcome


class MistakeRate(BaseModel):
    positions: int
    repeats: int = Field(0, description="Lines that were left out, as their position came before.")
    mistakes: int
    rate: float
    rate_low: float = Field(0, description="The lower end of its 95% interval.")
    rate_high: float = 1


class AccuracySet(MistakeRate):
    name: str


class AccuracyReply(MistakeRate):
    agent: str
    rules: str
    sets: list[AccuracySet]
    stages: list[AccuracySet] = Field([], description="By thirds of the board that are filled.")
    forfeits: int = Field(0, description="Positions in which a bot gave no legal move in time.")
    unproven: int = Field(0, description="Those left out, as the solver couldn't judge in time.")


class Mistake(BaseModel):
    moves: str
    played: int | None  # None for a forfeit.
    right: list[int]
    outcome: Outcome
    outcome_after: Outcome
    set: str
    rules: str
