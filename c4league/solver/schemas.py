"""What the solver has proven."""

from pydantic import BaseModel, Field

from c4league.game.schemas import Outcome, Warnings


class Verdict(BaseModel):
    """For the player to move. What wasn't asked for, or wasn't proven in time, is null."""

    outcome: Outcome | None = None
    score: int | None = Field(
        default=None,
        description="1 more than the discs that the winner has left; negative for a loss.",
    )
    ends_in: int | None = Field(
        default=None, description="With a score: the moves that the winner needs."
    )


class SolvedColumn(Verdict):
    column: int
    legal: bool


class SolveReply(Verdict):
    rules: str
    moves: str | None = Field(description="The position that was sent; null for a board.")
    line: str | None = Field(default=None, description="Best play from here, in digits.")
    line_is_exact: bool = Field(
        default=False, description="Whether it keeps the score at each move too."
    )
    columns: list[SolvedColumn] | None = None
    cpu_seconds: float = Field(default=0, description="What all of the reply took to prove.")
    warnings: Warnings = []


class SolvedFile(BaseModel):
    results: list[SolveReply]
    unsolved: int = Field(default=0, description="The positions left, if the work was stopped.")
