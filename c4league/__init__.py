"""Connect Four agents from a league of RLlib checkpoints."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from c4league import errors
from c4league.runtime.kernel_cache import find_room_for_kernels

if TYPE_CHECKING:
    from c4league.library import (
        Game,
        MatchResult,
        Player,
        analyse,
        levels,
        match,
        members,
        position,
    )
    from c4league.names.given import AgentLike
    from c4league.solver.schemas import SolveReply
else:

    def __getattr__(name: str) -> object:
        """The library loads when it is first used, which keeps `import c4league` quick."""
        if name in __all__:
            return getattr(importlib.import_module("c4league.library"), name)
        raise AttributeError(f"module 'c4league' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "Game",
    "MatchResult",
    "Player",
    "analyse",
    "errors",
    "levels",
    "load_agent",
    "match",
    "members",
    "position",
    "solve",
]

find_room_for_kernels()


def load_agent(
    agent: "AgentLike" = "best",
    league: str | Path | None = None,
    *,
    bundled: bool = True,
    names_only: bool = False,
    move_time: float | None = None,
) -> "Player":
    """An agent such as "best@200", "negamax-4", a member's folder or "bot.py". Starts no Ray.

    `league` is a folder of members (./checkpoints by default), which adds to the bundled ones.
    Set `names_only` if `agent` is somebody else's text: it then can't be a path or an address.
    `move_time` is the seconds that a bot may take for a move, 10 by default.
    """
    from c4league.agents.player import load_player
    from c4league.league.store import League
    from c4league.names.given import spec_of

    spec = spec_of(agent, League.existing(league, bundled), move_time, names_only=names_only)
    return load_player(spec)


def solve(
    moves: object = None,
    *,
    actions: object = None,
    board: object = None,
    columns: bool = True,
    scores: bool = False,
    book: bool = True,
    seconds: float | None = None,
) -> "SolveReply":
    """Perfect play: the outcome of a position and of each column, and a line of best play.

    `scores` adds the exact scores. With `seconds`, what isn't proven in that time is None.
    """
    from c4league.game.public import position_of
    from c4league.solver.verdicts import solve_position

    if seconds is not None and not seconds > 0:
        raise errors.BadRequest(f"seconds must be above 0, not {seconds}", "seconds")
    game = position_of(moves, actions, board)
    return solve_position(game, columns=columns, scores=scores, book=book, seconds=seconds)
