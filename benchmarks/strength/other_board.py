"""A member's mistakes on any board, in positions of our own that our solver has proven.

    python -m benchmarks.strength.other_board best@600 --rules 8x7 --from-ply 18 --count 2000

The positions come from random openings and then a member's varied play. Those are kept in which the
outcome depends on the choice among moves that don't lose at once. A position that isn't proven
within the limit is dropped and counted; such ones are mostly early, and probably the harder.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cyclopts import run

import c4league
from benchmarks.strength.choices import line_of, positions, safe_actions
from c4league.accuracy.labelled import read_labelled
from c4league.accuracy.measuring import measure_accuracy
from c4league.agents.player import Player
from c4league.game.bitboard import mirrored
from c4league.game.position import Position
from c4league.solver import Solver

RANDOM_PLIES = 6
LAST_CELLS = 6  # With fewer empty cells than this, little choice is left.
MOST_MISSES = 20_000  # After so many games in a row that give nothing, a small board has run out.
DROPPED = "# dropped "


def outcomes_within(solver: Solver, position: Position, nodes: int) -> list[int | None] | None:
    """Of each column, or None if these nodes don't prove them all. The mover has no win in one."""
    solver.clear()  # So that no position's fate depends on those before it.
    last_node, safe = solver.nodes + nodes, safe_actions(position)
    outcomes: list[int | None] = [None] * position.rules.columns
    for action in position.legal_actions:
        after, left = position.play(action), max(0, last_node - solver.nodes)
        reply = solver.within(left, after.mover, after.occupied, -1, 1) if action in safe else 1
        if reply is None:
            return None
        outcomes[action] = -reply
    return outcomes


def new_lines(player: Player, plies: range, nodes: int, seed: int, old: list[str]) -> Iterator[str]:
    """A line for each position that is kept, and a comment for each that is dropped."""
    rules, solver = player.rules, Solver(rules=player.rules)

    def key(position: Position) -> int:
        image = mirrored(rules, position.mover) + mirrored(rules, position.occupied)
        return min(position.mover + position.occupied, image)

    seen = {key(Position(rules).after(line.removeprefix(DROPPED).split("\t")[0])) for line in old}
    generator, misses = np.random.default_rng([seed, len(old)]), 0
    for position in positions(rules, [player], generator, plies, RANDOM_PLIES):
        if (misses := misses + 1) > MOST_MISSES:
            return
        if key(position) in seen:
            continue
        seen.add(key(position))
        if (outcomes := outcomes_within(solver, position, nodes)) is None:
            yield f"{DROPPED}{position.moves}"
        elif len({outcomes[action] for action in safe_actions(position)}) > 1:
            misses = 0
            yield line_of(position, outcomes)


def extend(
    path: Path, count: int, player: Player, plies: range, nodes: int, seed: int
) -> list[str]:
    """Returns the file's lines. Each is saved at once, so a run that is stopped can go on."""
    heading = (
        f"# {player.rules}, plies {plies[0]} to {plies[-1]}, played by {player.name}, "
        f"{nodes} nodes, seed {seed}"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists():
        path.write_text(f"{heading}\n")
    first, *lines = path.read_text().splitlines() or [""]
    if first != heading:
        raise SystemExit(f"{path} begins with {first!r}, not {heading!r}; name another --file")
    kept = sum(not line.startswith(DROPPED) for line in lines)
    more = new_lines(player, plies, nodes, seed, list(lines))
    with path.open("a") as file:
        while kept < count and (line := next(more, None)):
            print(line, file=file, flush=True)
            lines.append(line)
            kept += not line.startswith(DROPPED)
    return lines


def main(
    *agents: str,
    rules: str | None = None,
    played_by: str = "best@0",
    count: int = 1000,
    from_ply: int = 18,
    to_ply: int | None = None,
    nodes: int = 20_000_000,
    seed: int = 0,
    file: Path | None = None,
    league: Path | None = None,
) -> None:
    """Measure AGENTS on at least COUNT positions, which FILE keeps for the next run.

    Parameters
    ----------
    rules
        By default, those of the first agent.
    played_by
        Whose games the positions come from.
    nodes
        The most that the solver spends on all the columns of one position.
    """
    agents = agents or ("best@600",)
    board = c4league.load_agent(agents[0], league, rules=rules).rules
    player = c4league.load_agent(played_by, league, rules=board)
    plies = range(from_ply, (board.cells - LAST_CELLS if to_ply is None else to_ply) + 1)
    if not plies:
        raise SystemExit(f"there are no plies from {from_ply} to {plies.stop - 1} at {board}")
    name = re.sub(r"\W+", "-", f"{player.name} {plies[0]} {plies[-1]} {nodes} {seed}")
    path = file or Path("runs", "positions", f"{board}-{name}.tsv")
    lines = extend(path, count, player, plies, nodes, seed)
    dropped = Counter(len(line) - len(DROPPED) for line in lines if line.startswith(DROPPED))
    print(f"{path}: {len(lines) - dropped.total():,} positions, and {dropped.total():,} dropped")
    print(f"dropped, by ply: {dict(sorted(dropped.items()))}")
    labelled = read_labelled(path, board)
    for agent in agents:
        reply = measure_accuracy(c4league.load_agent(agent, league, rules=board), [labelled])
        for label, each in [(reply.agent, reply), *((f"  {s.name}", s) for s in reply.stages)]:
            print(
                f"{label}: {each.mistakes} mistakes in {each.positions:,}, {each.rate:.2%} "
                f"({each.rate_low:.2%} to {each.rate_high:.2%})"
            )


if __name__ == "__main__":
    run(main)
