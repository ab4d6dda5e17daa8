"""A client that cycles through sets of rules on every route, while another asks for moves at 7x6.

The service starts with an empty cache of kernels, so all 139 sets take half an hour. Name some to
try only those. `--cached` uses the usual cache.
"""

import os
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cyclopts import run

from benchmarks.support.serving import SERVE, Service, replica_of, running
from c4league.game.rules import Rules, every_set, read_rules
from c4league.league.store import League
from tests.support import publish_untrained

PAUSE_SECONDS = 0.02


def every_route(service: Service, rules: Rules) -> None:
    asked, client = {"rules": rules.name, "moves": "1212"}, service.client
    board: dict = {"state": {"observation": {"board": [0] * rules.cells}}}
    board |= {
        "configuration": {"rows": rules.rows, "columns": rules.columns, "inarow": rules.in_a_row}
    }
    agents = ("random", "negamax-4", "mcts-50", "best@0", "best@100")
    for path, body in (
        ("position", asked),
        *(("move", asked | {"agent": agent}) for agent in agents),
        ("move/batch", {"positions": [asked | {"agent": agent} for agent in agents]}),
        ("connectx/best@0", board),
        ("solve", asked | {"seconds": 0.2}),
        ("analysis", asked | {"agent": "perfect", "seconds": 0.2}),
    ):
        client.post(f"/v1/{path}", json=body, timeout=None).raise_for_status()
    for path in ("members", "members/best", "levels"):
        client.get(f"/v1/{path}", params={"rules": rules.name}).raise_for_status()


def usual_moves(service: Service, stop: threading.Event) -> list[float]:
    times = []
    while not stop.wait(PAUSE_SECONDS):
        reply = service.client.post("/v1/move", json={"moves": "44", "agent": "best@0"})
        times.append(1000 * reply.raise_for_status().elapsed.total_seconds())
    return times


def beside_usual_moves(service: Service, sets: list[Rules]) -> str:
    stop, started = threading.Event(), time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        timing = thread.submit(usual_moves, service, stop)
        try:
            for rules in sets:
                every_route(service, rules)
            time.sleep(0 if sets else 10)
        finally:
            stop.set()
    times = timing.result()
    return (
        f"{time.monotonic() - started:.0f} s; 7x6 moves took {statistics.median(times):.1f} ms, "
        f"and at most {max(times):.0f}; {replica_of(service).memory_info().rss / 1e6:.0f} MB"
    )


def main(*names: str, cached: bool = False) -> None:
    sets, kinds = [*map(read_rules, names)] or every_set(), dict[object, list[Rules]]()
    for rules in sets:
        kinds.setdefault(rules._numba_type_, []).append(rules)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if not cached:
            os.environ["NUMBA_CACHE_DIR"] = str(folder / "kernels")
        with running(SERVE, folder) as ours:
            print(f"alone: {beside_usual_moves(ours, [])}", flush=True)
            for kind in kinds.values():
                for rules in kind:
                    publish_untrained(
                        League.open(folder / "checkpoints"), f"for-{rules}", rules=rules
                    )
                print(f"{len(kind)} like {kind[0]}: {beside_usual_moves(ours, kind)}", flush=True)
            print(f"all again: {beside_usual_moves(ours, sets)}")


if __name__ == "__main__":
    run(main)
