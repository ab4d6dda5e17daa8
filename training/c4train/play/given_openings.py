"""The positions of `--openings`, from which some of a run's games start."""

import functools
from pathlib import Path

import numpy as np

from c4league.game.rules import Rules

COPY = "openings.txt"  # In the run's folder, where its workers read it: each position's moves.
MOST_SHARE = 0.5  # The other games keep the usual openings, or it would forget the rest.
GAMES_A_VISIT = 1000  # A position starts at most one in so many, so a short file has less share.


def read_openings(path: Path, rules: Rules) -> str:
    """The copy's text. A finished game gives each position in which a player had to choose."""
    from c4league.accuracy.labelled import read_labelled

    labelled = read_labelled(path, rules, as_starts=True)
    return "".join(dict.fromkeys(f"{position.moves}\n" for position in labelled.positions()))


def draw_openings(copy: str | None, games: int, generator: np.random.Generator) -> list[str]:
    """The moves that begin some of so many games."""
    if copy is None:
        return []
    lines = _lines(copy, Path(copy).stat().st_mtime_ns)
    count = generator.binomial(games, min(MOST_SHARE, len(lines) / GAMES_A_VISIT))
    return [lines[index] for index in generator.integers(len(lines), size=count)]


@functools.lru_cache(1)
def _lines(copy: str, _changed: int) -> list[str]:
    return Path(copy).read_text("ascii").splitlines()
