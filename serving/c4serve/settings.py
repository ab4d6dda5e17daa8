"""What a service is started with."""

import re
from dataclasses import dataclass, field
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
    host: str
    api_key: str | None = field(repr=False)

    @classmethod
    def checked(
        cls,
        league: League,
        *,
        best: str | None,
        replicas: int,
        state: Path,
        host: str = "127.0.0.1",
        api_key: str | None = None,
    ) -> Self:
        if not 1 <= replicas <= MOST_REPLICAS:
            raise BadRequest(f"--replicas must be from 1 to {MOST_REPLICAS}, not {replicas}")
        if api_key is not None and not re.fullmatch("[!-~]+", api_key := api_key.strip()):
            raise BadRequest("the API key must be ASCII letters, digits or marks, with no spaces")
        if best is not None:
            member = league.member(best.strip().lower())
            member.verify()
            best = member.id
            if best in league.retired():
                raise BadRequest(f"{best} is retired, so it can't be best")
        return cls(league, best, replicas, state.expanduser().resolve(), host, api_key)

    def resolve(self, agent: str | None, field: str = "agent") -> AgentSpec:
        """Names only: a route never takes a path."""
        return resolve(agent, self.league, best=self.best, field=field)
