"""Make the positions that `c4league accuracy` uses by default."""

import random
from collections import Counter

from cyclopts import App

from benchmarks.support.bitbully_solver import Solver
from c4league.game import bitboard
from c4league.game.position import Position
from c4league.game.rules import USUAL

STAGE = 14  # Moves. Positions are sorted by the stages played, and the stages left in perfect play.
KINDS = [(played, left) for played in range(3) for left in range(3 - played)]

app = App()


@app.command
def generate(*, each: int = 500, seed: int = 1) -> None:
    """Print `each` positions of six kinds: opening, middle or end, with a near or a far result."""
    generator, solver = random.Random(seed), Solver()
    found: Counter[tuple[int, int]] = Counter()
    seen = set()
    print(f"# python -m benchmarks.strength.positions generate --each {each} --seed {seed}")
    print("# Random play that allows no win in one. Scores by the BitBully solver.")
    while wanted := [kind for kind in KINDS if found[kind] < each]:
        played = generator.choice(wanted)[0]
        position = _random_position(generator, STAGE * played + generator.randrange(1, STAGE))
        if position is None or (position.mover, position.occupied) in seen:
            continue
        seen.add((position.mover, position.occupied))
        kind = (played, (solver.moves_left(position) - 1) // STAGE)
        if kind in wanted:
            found[kind] += 1
            print(_line(solver, position))


def _random_position(generator: random.Random, plies: int) -> Position | None:
    position = Position(USUAL)
    while safe := bitboard.safe_moves(USUAL, position.mover, position.occupied):
        if position.ply == plies:
            return position
        actions = [
            action
            for action in position.legal_actions
            if safe & bitboard.column_bits(USUAL, action)
        ]
        position = position.play(generator.choice(actions))
    return None


def _line(solver: Solver, position: Position) -> str:
    scores = ("-" if score is None else str(score) for score in solver.scores(position))
    return "\t".join([position.moves or "", *scores])


if __name__ == "__main__":
    app()
