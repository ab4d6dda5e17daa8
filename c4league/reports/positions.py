"""The positions in which a report counts mistakes."""

import random
from pathlib import Path

from c4league.accuracy.labelled import BUNDLED_SET
from c4league.game.bitboard import column_bits, safe_moves
from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules
from c4league.league.contents import MEASURES
from c4league.league.store import League
from c4league.names.levels import has_perfect
from c4league.runtime.files import write_atomically
from c4league.solver import MAX_SCORE
from c4league.solver.lending import borrowed_solver
from c4league.solver.proofs import Question

COUNT, MOST_DRAWS = 1000, 10_000  # The smallest boards have fewer.
FEWEST_MOVES = 4


def positions_file(league: League, rules: Rules) -> Path:
    return BUNDLED_SET if rules == USUAL else league.folder / MEASURES / f"positions-{rules}.tsv"


def why_none(league: League, rules: Rules) -> str | None:
    if positions_file(league, rules).exists():
        return None
    if has_perfect(rules):
        return f"`c4league report` has yet to label positions for {rules}"
    return f"on {rules} the solver can prove only late positions in time"


def label_positions(league: League, rules: Rules) -> None:
    """Once for a league, and only where every proof is quick."""
    if (path := positions_file(league, rules)).exists() or not has_perfect(rules):
        return
    lines = [f"# Rules: {rules}", "# Random play that allows no win in one, with exact scores."]
    with borrowed_solver(rules) as solver:
        for position in _drawn(rules):
            question, scores = Question(solver, position), ["-"] * rules.columns
            for action in position.legal_actions:
                scores[action] = str(question.column(action, -MAX_SCORE, MAX_SCORE))
            lines.append("\t".join([position.moves or "", *scores]))
    write_atomically(path, "\n".join(lines) + "\n", through_link=False)


def _drawn(rules: Rules) -> list[Position]:
    generator, found = random.Random(0), dict[tuple[int, int], Position]()
    for _ in range(MOST_DRAWS):
        position, game = Position(rules), []
        while position.legal_actions and (
            safe := safe_moves(rules, position.mover, position.occupied)
        ):
            game.append(position)
            actions = [n for n in position.legal_actions if safe & column_bits(rules, n)]
            position = position.play(generator.choice(actions))
        position = generator.choice(game[FEWEST_MOVES:] or game[-1:])
        found.setdefault((position.mover, position.occupied), position)
        if len(found) == COUNT:
            break
    return list(found.values())
