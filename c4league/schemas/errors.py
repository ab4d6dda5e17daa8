"""An error, as JSON."""

from typing import Self

from pydantic import BaseModel

from c4league.errors import LeagueError


class ErrorDetail(BaseModel):
    code: str
    message: str
    field: str | None


class ErrorReply(BaseModel):
    error: ErrorDetail

    @classmethod
    def of(cls, error: LeagueError) -> Self:
        return cls(error=ErrorDetail(code=error.code, message=error.message, field=error.field))
