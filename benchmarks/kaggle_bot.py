"""A member's Kaggle export: its games against `negamax` in Kaggle's runner, and its mistakes."""

import tempfile
import time
import types
from pathlib import Path
from typing import Any

import numpy as np
from cyclopts import App

from c4league.accuracy.labelled import BUNDLED_SET, read_labelled
from c4league.exchange.exporting import exported
from c4league.game.bitboard import unpacked
from c4league.league.checkpoint import read_network
from c4league.league.store import League
from c4league.names.resolving import resolve

app = App(help=__doc__)


@app.command
def games(member: str = "best", count: int = 20, seconds: int = 2) -> None:
    """Seats alternate. A win on time doesn't count.

    SECONDS is the actTimeout. Raise it if `negamax` runs out of time: the bot still keeps to 2.
    """
    import kaggle_environments

    found, results, durations = resolve(member, League.open()).member, [], []
    sizes = {
        "rows": found.rules.rows,
        "columns": found.rules.columns,
        "inarow": found.rules.in_a_row,
    }
    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder) / "submission.py"
        bot.write_bytes(exported(found, "kaggle"))
        for game in range(count):
            env = kaggle_environments.make("connectx", sizes | {"actTimeout": seconds})
            seat = game % 2
            last = env.run([str(bot), "negamax"][:: 1 - 2 * seat])[-1]
            ends = [each.status for each in last]
            results.append(last[seat].reward if ends == ["DONE", "DONE"] else ends)
            durations += [log[seat]["duration"] for log in env.logs if log[seat:] and log[seat]]
            print(
                f"game {game + 1}: {results[-1]}, slowest move {max(durations):.2f} s", flush=True
            )
    late = sum(duration > min(seconds, 2) for duration in durations)
    print(f"won {results.count(1)} of {count}; {late} of {len(durations)} moves took too long")


@app.command
def mistakes(
    *files: Path, member: str = "best", count: int = 1000, seconds: float = 2, seed: int = 0
) -> None:
    """On a seeded sample of labelled positions, in each of which the bot starts afresh.

    SECONDS is its actTimeout. Its clock is made the CPU's, so that other programs don't matter.
    """
    found = resolve(member, League.open()).member
    sets = [read_labelled(path, found.rules) for path in files or [BUNDLED_SET]]
    boards, scores = (np.concatenate([getattr(s, n) for s in sets]) for n in ("boards", "scores"))
    rows = np.random.default_rng(seed).permutation(len(boards))[:count]
    names: dict[str, Any] = {}
    exec(exported(found, "kaggle"), names)
    names["time"] = types.SimpleNamespace(monotonic=time.process_time)

    def choice(mover: int, occupied: int) -> int:
        names["BOT"].nodes.clear()
        deadline = time.process_time() + names["SHARE_OF_TIME"] * seconds
        return names["column_of"](names["BOT"].choose(mover, occupied, deadline))

    outcomes, began = np.sign(scores[rows]), time.process_time()
    by_bot = [choice(*board) for board in unpacked(found.rules, boards[rows])]
    print(f"{found.id}: {(time.process_time() - began) / len(rows):.3f} CPU seconds a move")
    for name, actions in ("bot", by_bot), ("@0", read_network(found)(boards[rows])[0].argmax(1)):
        wrong = outcomes[np.arange(len(rows)), actions] < outcomes.max(axis=1)
        print(f"{name}: {wrong.sum()} mistakes in {len(rows)}")


if __name__ == "__main__":
    app()
