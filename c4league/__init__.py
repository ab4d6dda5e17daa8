"""Connect Four agents from a league of RLlib checkpoints."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from c4league.agents.player import Player

__all__ = ["load_agent"]


def load_agent(
    agent: str = "best", league: str | Path | None = None, *, bundled: bool = True
) -> "Player":
    """An agent such as "best@200", "negamax-4" or a member's folder. Starts no Ray cluster.

    `league` is a folder of members (./checkpoints by default), which adds to the bundled ones.
    """
    from c4league.agents.player import load_player
    from c4league.agents.spec import resolve
    from c4league.league.store import League

    return load_player(resolve(str(agent), League.open(league, bundled), allow_folders=True))
