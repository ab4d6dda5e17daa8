"""Checking an agent that a job is told to play against."""

from c4league.agents.kinds import AgentSpec
from c4league.errors import BadRequest
from c4league.league.store import League
from c4train.settings import RunSettings


def require_usable(spec: AgentSpec, flag: str, league: League, run: RunSettings) -> None:
    """One that was retired since the run began doesn't stop it from resuming."""
    if spec.address:
        raise BadRequest(f"{flag} takes members and baselines, not an address")
    if spec.member:
        if spec.in_league and spec.member.id in league.retired() and not run.resume:
            raise BadRequest(f"{flag}: {spec.member.id} is retired")
        spec.member.verify()
