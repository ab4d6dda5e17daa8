"""A position, and what may become of it."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Status = Literal["playing", "first_wins", "second_wins", "draw"]

Outcome = Literal["win", "draw", "loss"]  # Under perfect play, for the player about to move.

OUTCOMES: dict[int, Outcome] = {1: "win", 0: "draw", -1: "loss"}

Warnings = Annotated[
    list[str], Field(description="Always empty: text with two readings is refused.")
]


class PositionReply(BaseModel):
    board: list[list[int]] = Field(description="Top row first: 0 empty, 1 first player, 2 second.")
    moves: str | None
    rules: str = "7x6"
    to_move: int
    legal_columns: list[int]
    status: Status
    winning_cells: list[str]
    warnings: Warnings = []
