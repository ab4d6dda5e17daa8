"""Prove every shipped puzzle again, with BitBully."""

from collections import Counter

from cyclopts import run

from benchmarks.support.bitbully_solver import Solver as Referee
from c4league.coach.puzzles import puzzle, shipped
from c4league.coach.schemas import PuzzleReply
from c4league.game.notation import read_position
from c4league.game.rules import USUAL


def is_true(referee: Referee, reply: PuzzleReply) -> bool:
    """One column wins, in just so many moves, and the line ends with that win."""
    position = read_position(USUAL, reply.moves)
    scores = referee.scores(position)
    wins = {a + 1: score for a, score in enumerate(scores) if score is not None and score > 0}
    ending = read_position(USUAL, reply.moves + reply.line).status
    return (
        wins == {reply.column: 22 - position.ply // 2 - reply.wins_in}
        and ending == ("first_wins", "second_wins")[reply.to_move - 1]
    )


def main(*, start: int = 0, step: int = 1) -> None:
    """START and STEP choose a part of them, by seed."""
    replies = [puzzle(seed) for seed in range(start, sum(map(len, shipped().values())), step)]
    referee = Referee()
    wrong = [reply.seed for reply in replies if not is_true(referee, reply)]
    print(f"{len(replies):,} puzzles; the seeds of those that are wrong: {wrong}")
    for difficulty in shipped():
        print(difficulty, dict(Counter(r.found_by for r in replies if r.difficulty == difficulty)))
    if wrong:
        raise SystemExit(1)


if __name__ == "__main__":
    run(main)
