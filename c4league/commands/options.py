"""The flags that several commands share. Light to import, so that `--help` is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from c4league import limits
from c4league.runtime.files import require_writable

if TYPE_CHECKING:
    from c4league.agents.kinds import AgentSpec
    from c4league.league.store import League

Switch = Annotated[bool, Parameter(negative=())]
Json = Annotated[Switch, Parameter(help="Print one JSON object and nothing else.")]
Address = Annotated[str | None, Parameter(help="Join the Ray cluster at HOST:PORT.")]
MoveTime = Annotated[
    float | None, Parameter(help="Seconds that a bot may take for a move; 10 by default.")
]


@Parameter(name="*", group="League")
@dataclass(frozen=True)
class LeagueOptions:
    league: Annotated[
        Path | None, Parameter(help="The league's folder; ./checkpoints by default.")
    ] = None
    no_bundled: Annotated[Switch, Parameter(help="Leave out the bundled members.")] = False

    def open(self) -> "League":
        from c4league.league.store import League

        return League.existing(self.league, bundled=not self.no_bundled)

    def open_for_writing(self) -> "League":
        """Its folder is made when something is first stored."""
        from c4league.league.store import League

        league = League.open(self.league, bundled=not self.no_bundled)
        require_writable(league.folder, "--league", folder=True)
        return league

    def resolve(self, agent: str, move_time: float | None = None) -> "AgentSpec":
        from c4league.league.store import League
        from c4league.names.resolving import resolve

        if move_time is not None:
            limits.require_move_time(move_time, "--move-time")
        spec = resolve(agent, League.open(self.league, not self.no_bundled), allow_folders=True)
        return spec.with_move_time(move_time) if move_time else spec


DEFAULT_LEAGUE = LeagueOptions()
