"""Every error that a caller is meant to handle.

LeagueError
├── BadRequest          a wrong field, flag or file
│   ├── BadPosition     not a Connect Four position
│   └── OverLimit       more work than a stated limit allows
├── GameOver            a move was asked for in a finished game
├── NotFound
│   └── UnknownAgent
├── Overloaded          try again later
├── MemberUnloadable    a member's files are missing, altered or unreadable
├── AgentFailed         an agent broke down in mid-game
│   └── Forfeit         a bot gave no legal move in time
├── NotSaved            the work is done, but a file couldn't be written
└── RunFailed           Ray, a training run or the service broke down
"""

import difflib
from collections.abc import Iterable


class LeagueError(Exception):
    """`code` and `status` make the HTTP reply; `exit_code` ends the command."""

    code = "internal"
    status = 500
    exit_code = 2
    traceback = ""  # Of somebody else's code, where that was the cause.
    belongs_in: str | None = None  # The field in which the refused value would have been read.

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


class BadRequest(LeagueError):
    code = "bad_request"
    status = 422


class BadPosition(BadRequest):
    code = "bad_position"


class OverLimit(BadRequest):
    code = "over_limit"


class GameOver(LeagueError):
    code = "game_over"
    status = 409


class NotFound(LeagueError):
    code = "not_found"
    status = 404


class UnknownAgent(NotFound):
    code = "unknown_agent"


class Overloaded(LeagueError):
    code = "overloaded"
    status = 503


class MemberUnloadable(LeagueError):
    code = "member_unloadable"
    status = 503


class AgentFailed(LeagueError):
    code = "agent_failed"
    exit_code = 1


class Forfeit(AgentFailed):
    """In a match it loses that game; anywhere else it is an error."""

    def __init__(self, message: str, field: str | None = None, cause: str = "error") -> None:
        super().__init__(message, field)
        self.cause = cause

    @property
    def in_full(self) -> str:
        """The message, and any traceback on the lines below."""
        return f"{self.message}\n{self.traceback}".rstrip()


class NotSaved(LeagueError):
    exit_code = 1


class RunFailed(LeagueError):
    exit_code = 1


def quoted(value: object, limit: int = 40) -> str:
    """A user's value for a message: one short line that any encoding can carry."""
    text = repr(value[: limit + 1] if isinstance(value, str | list) else value)
    return text if len(text) <= limit else text[:limit] + "..."


def nearest(name: str, known: Iterable[str]) -> list[str]:
    """Up to three of the known names, the most alike first."""
    return difflib.get_close_matches(name[:100], list(known), n=3, cutoff=0)
