"""Solving many positions, on this machine's cores or on a Ray cluster. Results come in order."""

import contextlib
import itertools
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from c4league.accuracy.labelled import read_labelled
from c4league.commands.output import progress_bar
from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules
from c4league.game.schemas import OUTCOMES
from c4league.runtime import cluster
from c4league.runtime.fan_out import on_ray
from c4league.runtime.printable import as_json
from c4league.runtime.stopping import stopped_by
from c4league.solver.lending import more_tables
from c4league.solver.schemas import SolvedFile, SolveReply, Verdict
from c4league.solver.verdicts import solve_position

POSITIONS_A_TASK = 16  # A Ray task costs about as much as one easy position.
POSITIONS_QUEUED = 4096  # So that one hard position leaves no thread idle.
_NUMBERS = {outcome: number for number, outcome in OUTCOMES.items()}

Solve = Callable[[Position], SolveReply]


def solve_file(
    path: Path,
    rules: Rules | None,
    workers: int | None,
    address: str | None,
    json: bool,
    wanted: dict[str, bool],
) -> None:
    """Whatever stops it, the results so far are written."""
    labelled, replies = read_labelled(path, rules), []
    positions = labelled.positions()
    signed = all(position.ply == 1 for position in positions)  # Or "1 2" would read as two moves.
    if not json and labelled.rules != USUAL:  # A file that names none is read as the usual.
        print(f"# Rules: {labelled.rules}")
    if not json and not wanted["scores"]:
        print("# Outcomes for the player to move: 1 wins, 0 draws, -1 loses.")
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with (
            progress_bar("positions", len(positions)) as advance,
            contextlib.closing(solve_all(positions, workers, address, **wanted)) as solved,
        ):
            for source, reply in zip(labelled.sources, solved, strict=True):
                if (source.score or 0) > 0:  # It may have been meant as more moves.
                    source.require_outcome(_NUMBERS[reply.outcome or "draw"])
                if json:
                    replies.append(reply)
                else:
                    print(_as_line(reply, signed), flush=True)
                advance(1)
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
        if replies:
            print(as_json(SolvedFile(results=replies, unsolved=len(positions) - len(replies))))


def _as_line(reply: SolveReply, signed: bool) -> str:
    def number(verdict: Verdict) -> str:
        if verdict.outcome is None:
            return "-"
        return str(_NUMBERS[verdict.outcome] if verdict.score is None else verdict.score)

    if reply.columns:
        return "\t".join([reply.moves or "", *map(number, reply.columns)])
    if not reply.moves:  # Alone on its line, its number would be a move.
        return f'{{"moves": "", "score": {number(reply)}}}'
    return f"{reply.moves}\t{'+' * (signed and reply.outcome == 'win')}{number(reply)}"


def solve_all(
    positions: Sequence[Position], workers: int | None, address: str | None, **wanted: Any
) -> Generator[SolveReply, None, None]:
    """`wanted` are `solve_position`'s choices. By default every core works."""
    solve = partial(solve_position, **wanted)
    if address is None:
        yield from _on_threads(solve, positions, min(workers or cluster.cores(), len(positions)))
        return
    with cluster.connect(address):
        cluster.require_room([{"CPU": 1}])
        at_once = workers or 2 * max(1, cluster.total_cpus())
        size = max(1, min(POSITIONS_A_TASK, len(positions) // (8 * at_once)))
        parts = (positions[n : n + size] for n in range(0, len(positions), size))
        jobs = (partial(_solve_some, solve, part) for part in parts)
        with contextlib.closing(on_ray(jobs, at_once, "solving on the cluster")) as solved:
            yield from itertools.chain.from_iterable(solved)


def _solve_some(solve: Solve, positions: Sequence[Position]) -> list[SolveReply]:
    return list(map(solve, positions))


def _on_threads(solve: Solve, positions: Sequence[Position], workers: int) -> Iterator[SolveReply]:
    """The solver's kernels release Python's lock."""
    stop = threading.Event()

    def stoppable(position: Position) -> SolveReply:
        with stopped_by(stop):
            return solve(position)

    with more_tables(workers), ThreadPoolExecutor(workers) as threads:
        try:
            for start in range(0, len(positions), POSITIONS_QUEUED):
                yield from threads.map(stoppable, positions[start : start + POSITIONS_QUEUED])
        finally:
            stop.set()
