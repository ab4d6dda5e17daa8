"""Connect Four agents from a league of RLlib checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

from c4league import errors
from c4league.kernel_cache import find_room_for_kernels

if TYPE_CHECKING:
    from c4league.agents.player import Player
    from c4league.schemas import SolveReply

__all__ = ["errors", "load_agent", "solve"]

find_room_for_kernels()


def load_agent(
    agent: str = "best",
    league: str | Path | None = None,
    *,
    bundled: bool = True,
    names_only: bool = False,
) -> "Player":
    """An agent such as "best@200", "negamax-4" or a member's folder. Starts no Ray cluster.

    `league` is a folder of members (./checkpoints by default), which adds to the bundled ones.
    Set `names_only` if `agent` is somebody else's text: it then can't be a folder or an address.
    """
    from c4league.agents.player import load_player
    from c4league.agents.spec import resolve
    from c4league.league.store import League

    spec = resolve(str(agent), League.open(league, bundled), allow_folders=not names_only)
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
    from c4league.agents.verdicts import solve_position
    from c4league.game.notation import read_unnamed

    if seconds is not None and not seconds > 0:
        raise errors.BadRequest(f"seconds must be above 0, not {seconds}", "seconds")
    position = read_unnamed(moves, actions, board)
    return solve_position(position, columns=columns, scores=scores, book=book, seconds=seconds)
