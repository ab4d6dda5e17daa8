"""The list of the levels that people play against."""

from c4league.agents.levels import ladder
from c4league.agents.spec import resolve
from c4league.league.store import League
from c4league.schemas.members import LevelsReply


def list_levels(league: League) -> LevelsReply:
    """Easiest first."""
    return LevelsReply(levels=[rung.level for rung in ladder(league, resolve)])
