"""What a service is started with."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from c4league.agents.kinds import AgentSpec
from c4league.arena.people import DEFAULT_STATE, PeoplesGames
from c4league.errors import BadRequest, quoted
from c4league.game.rules import Rules
from c4league.league.store import League
from c4league.names.resolving import resolve
from c4league.runtime.files import absolute, require_writable
from c4serve import API_KEY_VARIABLE

MOST_REPLICAS = 256
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]+)?")


@dataclass(frozen=True)
class ServiceSettings:
    league: League
    best: str | None  # A member's id or an alias, to pin what "best" means.
    replicas: int
    state: Path  # Where matches started over HTTP are kept, and people's games.
    host: str
    api_key: str | None = field(repr=False)
    cors: tuple[str, ...] = ()  # Other sites whose pages may call the service.
    keep_games: bool = False
    key_follows_environment: bool = False  # Whether a replica's own variable replaces `api_key`.

    @classmethod
    def checked(
        cls,
        league: League,
        *,
        best: str | None,
        replicas: int,
        state: Path | str | None = None,
        host: str = "127.0.0.1",
        api_key: str | None = None,
        cors: Iterable[str] = (),
        keep_games: bool = False,
    ) -> Self:
        if not 1 <= replicas <= MOST_REPLICAS:
            raise BadRequest(f"--replicas must be from 1 to {MOST_REPLICAS}, not {replicas}")
        api_key = None if api_key is None else _checked_key(api_key)
        if best is not None:
            member = league.member(best := best.strip().lower())
            member.verify()
            best = best if best in league.aliases() else member.id
            if best in league.retired():
                raise BadRequest(f"{best} is retired, so it can't be best")
        folder = absolute(state or DEFAULT_STATE)
        if state is not None or keep_games:  # Or else it serves from a read-only place too.
            require_writable(folder, "--state", folder=True)
        origins = tuple(_origin(each) for text in cors for each in text.split(","))
        if keep_games:
            PeoplesGames(folder).create()
        return cls(league, best, replicas, folder, host, api_key, origins, keep_games)

    def with_key_from_here(self) -> Self:
        """For a replica as it starts: a cluster's secret may have changed since the build."""
        key = os.environ.get(API_KEY_VARIABLE) if self.key_follows_environment else None
        return self if key is None else replace(self, api_key=_checked_key(key))

    def resolve(
        self, agent: str | None, rules: Rules | None = None, field: str = "agent"
    ) -> AgentSpec:
        """Names only: a route never takes a path or an address."""
        return resolve(agent, self.league, rules, best=self.best, field=field)


def _checked_key(text: str) -> str:
    if not re.fullmatch("[!-~]+", key := text.strip()):
        raise BadRequest("the API key must be ASCII letters, digits or marks, with no spaces")
    return key


def _origin(text: str) -> str:
    """As a browser sends it."""
    origin = text.strip().lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise BadRequest(f"--cors takes a site such as https://example.com, not {quoted(text)}")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")
