"""Find puzzles in games between the levels, and write those that ship.

    python scripts/make_puzzles.py [--each 501] [--seed 0] [--out FILE]

A game gives at most one puzzle, so that no two are steps of the same win.
"""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cyclopts import run

import c4league
from c4league.agents.player import Player
from c4league.arena.games import play_pairs
from c4league.arena.openings import openings
from c4league.coach import puzzles
from c4league.coach.puzzles import DIFFICULTIES, Puzzle
from c4league.coach.review import best_play
from c4league.game.bitboard import mirrored, safe_moves
from c4league.game.notation import read_position
from c4league.game.position import Position, as_boards
from c4league.game.rules import USUAL
from c4league.names.levels import STYLES
from c4league.solver import Solver
from c4league.solver.proofs import Question

PLAYERS = ("casual", "club", "strong", "expert", "master")
PLIES = range(12, 33)  # Earlier positions are slow to prove, and later ones leave little choice.
PAIRS_AT_ONCE = 50
FEWEST_SAFE_MOVES = 3  # Or the answer could be found just by not losing at once.
USUALLY = 0.5
# Each difficulty's moves to the win, and the levels from which on the move is usually found.
GRADES = {
    1: (range(2, 3), ("Beginner", "Novice", "Casual", "Club")),
    2: (range(3, 4), ("Club", "Strong", "Expert")),
    3: (range(4, 6), ("Strong", "Expert", "Master", "Champion")),
    4: (range(6, 8), ("Master", "Champion", "Perfect")),
    5: (range(8, 12), ("Champion", "Perfect")),
}


def games(seed: int) -> Iterator[str]:
    pairings = itertools.combinations_with_replacement(map(c4league.load_agent, PLAYERS), 2)
    starts = openings(USUAL, seed)
    for a, b in itertools.cycle(pairings):
        for pair in play_pairs(a, b, list(itertools.islice(starts, PAIRS_AT_ONCE)), seed):
            yield from pair[:2]


def only_win(solver: Solver, position: Position, most_moves: int) -> str | None:
    """The winning line, if it takes at most so many moves and no other column wins."""
    question = Question(solver, position)
    if safe_moves(USUAL, position.mover, position.occupied).bit_count() < FEWEST_SAFE_MOVES:
        return None
    slowest = max(1, USUAL.cells // 2 + 1 - position.ply // 2 - most_moves)  # As a score.
    if not solver.at_least(position.mover, position.occupied, slowest):
        return None
    wins = (action for action in position.legal_actions if question.column(action, 0, 1))
    if len(list(itertools.islice(wins, 2))) > 1:
        return None
    return best_play(solver, position, 1, most_moves)


def found_by(levels: dict[str, Player], position: Position, action: int) -> str:
    """The lowest level that usually plays it, and above which all do."""
    lowest = "Perfect"
    for name, level in reversed(levels.items()):
        evaluation, _ = level.decide(as_boards([position]), np.zeros(1, np.int64))
        if evaluation.probabilities[0, action] < USUALLY:
            break
        lowest = name
    return lowest


def key_of(position: Position) -> int:
    """The same for a position and its mirror image."""
    image = mirrored(USUAL, position.mover) + mirrored(USUAL, position.occupied)
    return min(position.mover + position.occupied, image)


def main(*, each: int = 501, seed: int = 0, out: Path = puzzles.PATH) -> None:
    """EACH is the number of each difficulty."""
    if each < 1 or each % len(DIFFICULTIES) == 0:
        raise SystemExit("--each must be above 0, and no multiple of 5")
    levels = {name: c4league.load_agent(name) for name, style in STYLES.items() if style}
    solver, generator, seen = Solver(), random.Random(seed), set[int]()
    found: dict[int, list[Puzzle]] = {difficulty: [] for difficulty in DIFFICULTIES}
    for count, game in enumerate(games(seed), start=1):
        offers = []
        wanted = [GRADES[grade][0] for grade, kind in found.items() if len(kind) < each]
        most_moves = max(map(max, wanted))
        for ply in reversed(PLIES[: max(0, len(game) - PLIES.start)]):
            position = read_position(USUAL, game[:ply])
            if key_of(position) in seen or not (line := only_win(solver, position, most_moves)):
                continue
            level = found_by(levels, position, int(line[0]) - 1)
            offers += [
                Puzzle(difficulty, game[:ply], line, level)
                for difficulty, (lengths, finders) in GRADES.items()
                if (len(line) + 1) // 2 in lengths and level in finders
            ]
        generator.shuffle(offers)
        rarest = min(offers, key=lambda offer: len(found[offer.difficulty]), default=None)
        if rarest and len(found[rarest.difficulty]) < each:
            found[rarest.difficulty].append(rarest)
            steps = (rarest.moves + rarest.line[:ply] for ply in range(0, len(rarest.line), 2))
            seen.update(key_of(read_position(USUAL, moves)) for moves in steps)
        if count % 1000 == 0:
            print(f"{count:,} games:", *map(len, found.values()), flush=True)
        if all(len(kind) == each for kind in found.values()):
            print(f"{len(found) * each:,} puzzles from {count:,} games")
            break
    puzzles.write(out, itertools.chain(*found.values()))


if __name__ == "__main__":
    run(main)
