"""An agent's move."""

from pydantic import BaseModel, Field

from c4league.game.schemas import Outcome, Status, Warnings


class ColumnReply(BaseModel):
    column: int
    legal: bool
    probability: float
    value: float | None = Field(description="For the player to move; null where no search went.")
    visits: int = Field(0, description="The simulations that began with this move.")


class MoveReply(BaseModel):
    agent: str = Field(description="The agent that answered, resolved.")
    rules: str = Field("7x6", description="The board that it answered for.")
    column: int = Field(description="From 1, at the left.")
    action: int = Field(description="The same move, counted from 0.")
    value: float | None = Field(description="-1 to 1, for the player to move in the position sent.")
    columns: list[ColumnReply]
    moves: str | None = Field(description="The game after this move; null if a board was sent.")
    status: Status
    winning_cells: list[str]
    simulations: int = Field(0, description="How many ran. A search stops once it has a proof.")
    line: str = Field("", description="The expected play from here, beginning with this move.")
    proven: Outcome | None = Field(None, description="The outcome of the position sent, if proven.")
    warnings: Warnings = []
