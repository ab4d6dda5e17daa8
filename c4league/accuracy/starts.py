"""What `--openings` says of where a match's games start."""

import os
from pathlib import Path

from c4league.accuracy.labelled import read_labelled
from c4league.arena.openings import Openings
from c4league.errors import BadRequest, quoted
from c4league.game.rules import Rules


def read_openings(given: str | os.PathLike[str] | None, rules: Rules) -> Openings | None:
    """A finished game gives each position in which a player had to choose."""
    if given is None:
        return None
    if isinstance(given, str) and given.lower() in ("random", "none"):
        return "random" if given.lower() == "random" else "none"
    if not (path := Path(given).expanduser()).exists():
        raise BadRequest(
            f"openings are random, none or a file, and there is no file {quoted(str(given), 200)}"
        )
    positions = read_labelled(path, rules, as_starts=True).positions()
    return tuple({(p.mover, p.occupied): p.moves or "" for p in positions}.values())
