"""An error, as JSON."""

from typing import Self

from pydantic import BaseModel, Field

from c4league.errors import LeagueError


class ErrorDetail(BaseModel):
    code: str
    message: str
    field: str | None
    belongs_in: str | None = Field(
        default=None,
        exclude_if=lambda name: name is None,
        description="The field in which the refused value belongs, if it was sent in another.",
    )


class ErrorReply(BaseModel):
    error: ErrorDetail

    @classmethod
    def of(cls, error: LeagueError) -> Self:
        return cls(error=ErrorDetail.model_validate(error, from_attributes=True))
