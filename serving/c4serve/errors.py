"""The errors that only the service gives. `c4league.errors` has the rest."""

from c4league.errors import BadRequest, LeagueError


class KeyNeeded(LeagueError):
    code = "key_needed"
    status = 401


class Forbidden(LeagueError):
    code = "forbidden"
    status = 403


class MethodNotAllowed(LeagueError):
    code = "method_not_allowed"
    status = 405


class TooLarge(BadRequest):
    code = "too_large"
    status = 413


class TooSlow(BadRequest):
    code = "too_slow"
    status = 408


class MatchUnreadable(LeagueError):
    code = "match_unreadable"
    status = 503
