"""The shipped puzzles: positions in which exactly one column wins.

The file has a line of its format, a line of headings, and then a puzzle on each line. Every
difficulty has the same number, which is no multiple of five. So the remainders of one seed choose
a difficulty and a place in it, and each puzzle has a seed that gives it with or without the first.
"""

import functools
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from c4league.coach.schemas import PuzzleReply
from c4league.errors import BadRequest
from c4league.runtime.files import write_atomically

PATH = Path(__file__).with_name("puzzles.tsv")
FORMAT = "# format 1"
DIFFICULTIES = range(1, 6)


class Puzzle(NamedTuple):
    difficulty: int
    moves: str
    line: str  # The quickest win against the longest defence.
    found_by: str


def puzzle(seed: int | None = None, difficulty: int | None = None) -> PuzzleReply:
    """With no seed, any one."""
    if difficulty is not None and difficulty not in DIFFICULTIES:
        raise BadRequest(f"difficulty must be from 1 to {len(DIFFICULTIES)}", "difficulty")
    seed = secrets.randbits(62) if seed is None else seed
    difficulty = difficulty or DIFFICULTIES[seed % len(DIFFICULTIES)]
    puzzles = shipped()[difficulty]
    chosen = puzzles[place := seed % len(puzzles)]
    seeds = range(place, len(DIFFICULTIES) * len(puzzles), len(puzzles))
    return PuzzleReply(
        seed=next(s for s in seeds if DIFFICULTIES[s % len(DIFFICULTIES)] == difficulty),
        difficulty=difficulty,
        moves=chosen.moves,
        to_move=1 + len(chosen.moves) % 2,
        column=int(chosen.line[0]),
        action=int(chosen.line[0]) - 1,
        wins_in=(len(chosen.line) + 1) // 2,
        line=chosen.line,
        found_by=chosen.found_by,
    )


@functools.cache
def shipped() -> dict[int, list[Puzzle]]:
    """By difficulty."""
    version, _, *lines = PATH.read_text("utf-8").splitlines()
    if version != FORMAT:
        raise ValueError(f"{PATH} begins with {version!r}, not {FORMAT!r}")
    puzzles = [Puzzle(int(first), *rest) for first, *rest in map(str.split, lines)]
    return {each: [p for p in puzzles if p.difficulty == each] for each in DIFFICULTIES}


def write(path: Path, puzzles: Iterable[Puzzle]) -> None:
    rows = ("\t".join(map(str, row)) for row in (Puzzle._fields, *puzzles))
    write_atomically(path, "\n".join([FORMAT, *rows, ""]))
