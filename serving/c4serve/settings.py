"""What a service is started with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from c4league.agents.spec import AgentSpec, resolve
from c4league.errors import BadRequest
from c4league.league.store import League

MOST_REPLICAS = 256


@dataclass(frozen=True)
class ServiceSettings:
    league: League
    best: str | None  # A member's id, to pin what "best" means.
    replicas: int
    state: Path  # Where matches started over HTTP are kept.

    @classmethod
    def checked(cls, league: League, *, best: str | None, replicas: int, state: Path) -> Self:
        if not 1 <= replicas <= MOST_REPLICAS:
            raise BadRequest(f"--replicas must be from 1 to {MOST_REPLICAS}, not {replicas}")
        if best is not None:
            member = league.member(best.strip().lower())
            member.verify()
            best = member.id
            if best in league.retired():
                raise BadRequest(f"{best} is retired, so it can't be best")
        return cls(league, best, replicas, state.expanduser().resolve())

    def resolve(self, agent: str | None, field: str = "agent") -> AgentSpec:
        """Names only: a route never takes a path."""
        return resolve(agent, self.league, best=self.best, field=field)
