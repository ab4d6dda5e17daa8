"""Connect Four agents from a league of RLlib checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

from c4league import errors
from c4league.kernel_cache import find_room_for_kernels

if TYPE_CHECKING:
    from c4league.agents.player import Player

__all__ = ["errors", "load_agent"]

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
