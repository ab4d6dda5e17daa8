"""The service with no flags, beside a naive Serve deployment of the same member. Needs wrk.

Give it `memory` to measure a replica's memory instead, or `stalls` for costly requests and
`kill -9`.
"""

import contextlib
import itertools
import json
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.copies import copies_of
from benchmarks.support.serving import SERVE, Service, load, replica_of, running
from c4league import limits
from c4league.game.position import Position
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4league.league.titles import best_member

SECONDS = 10
MEMBERS, REQUESTS = 200, 100_000


def varied_games(count: int) -> list[str]:
    """Different ones, of up to 30 moves. The service keeps no answers."""
    generator, games = random.Random(0), dict[str, None]()
    while len(games) < count:
        position = Position(USUAL)
        for _ in range(generator.randrange(31)):
            if position.legal_actions:
                position = position.play(generator.choice(position.legal_actions))
        if position.legal_actions:
            games[position.moves or ""] = None
    return list(games)


@contextlib.contextmanager
def in_flight(service: Service, bodies: list[dict]) -> Iterator[None]:
    """Batch requests that are hung up on at the end."""
    with contextlib.ExitStack() as stack:
        for body in map(json.dumps, bodies):
            address = ("127.0.0.1", service.client.base_url.port)
            head = f"POST /v1/move/batch HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
            stack.enter_context(socket.create_connection(address)).sendall((head + body).encode())
        yield


def slowest_move(service: Service, games: list[str]) -> float:
    times, until = [], time.monotonic() + SECONDS
    for moves in itertools.takewhile(lambda _: time.monotonic() < until, itertools.cycle(games)):
        response = service.client.post("/v1/move", json={"moves": moves, "agent": "best@0"})
        times.append(response.raise_for_status().elapsed.total_seconds())
    return max(times)


def stalls(folder: Path) -> None:
    """A search of 1,000 simulations, alone and beside requests that are costly to read or fit."""

    def median_ms() -> float:
        replies = (ours.client.get("/v1/move?moves=44").raise_for_status() for _ in range(9))
        return 1000 * statistics.median(reply.elapsed.total_seconds() for reply in replies)

    texts = [{"moves": "4" + "\n" * 1998 + "3"}] * 1900
    with running(SERVE, folder) as ours:
        alone = median_ms()
        with in_flight(ours, [{"agent": "best@0", "positions": texts}] * 4):
            print(f"beside 4 batches of 8 MB of long texts: {median_ms() / alone:.1f} times alone")
        print(f"after their client has left: {median_ms() / alone:.1f} times alone")
        first, *later = (ours.client.get("/v1/members").elapsed for _ in range(10))
        print(f"/v1/members again: {statistics.median(later) / first:.0%} of the first call")

        ours.process.kill()
        killed = time.monotonic()
        while not _is_free(ours.client.base_url.port):
            time.sleep(0.002)
        freed = time.monotonic() - killed
    subprocess.run([*SERVE, "0"], capture_output=True, check=False)  # Refused just before it binds.
    needed = time.monotonic() - killed - freed
    print(
        f"after kill -9 the port is free in {freed:.2f} s; a new command asks after {needed:.2f} s"
    )


def _is_free(port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def speed(folder: Path) -> None:
    games = varied_games(limits.POSITIONS)
    bodies = [{"moves": moves, "agent": "best@0"} for moves in games]
    positions = [{"moves": moves} for moves in games]
    naive = [sys.executable, Path(__file__).parents[1] / "support" / "naive_service.py"]
    with running([*naive, best_member(League.open(folder), USUAL).folder], folder) as peer:
        peer_many, peer_one = (load(peer, "/v1/move", bodies, n, SECONDS) for n in (32, 1))
    print(f"naive: {peer_many.rate:.0f} a second, {peer_one.median_ms:.2f} ms alone")

    with running(SERVE, folder) as ours:
        print(f"first move after {ours.start_seconds:.1f} s; naive, {peer.start_seconds:.1f} s")
        nothing = load(ours, "/healthz", [], 32, SECONDS)
        many, one = (load(ours, "/v1/move", bodies, n, SECONDS) for n in (32, 1))
        print(
            f"32 connections: {many.rate:.0f} a second, {many.rate / peer_many.rate:.1f} times "
            f"naive, {many.rate / nothing.rate:.0%} of /healthz"
        )
        print(f"alone: {one.median_ms:.2f} ms, 1/{peer_one.median_ms / one.median_ms:.1f} of naive")
        batches = [
            {"agent": "best@0", "positions": positions[start : start + 1000]}
            for start in range(0, len(positions), 1000)
        ]
        rate = 1000 * load(ours, "/v1/move/batch", batches, 4, SECONDS).rate
        print(f"batches of 1,000: {rate:.0f} a second, {rate / peer_many.rate:.0f} times naive")

        largest = [("best@100000", 100), ("best@1000", 10_000), ("mcts-100000", 100)]
        for agent, count in [*largest, ("negamax-10", 9000)]:
            heavy = [{"agent": agent, "positions": positions[:count]}] * 4
            with in_flight(ours, heavy + [{"agent": agent, "positions": [{}]}] * 32):
                print(f"slowest move beside {count} of {agent}: {slowest_move(ours, games):.3f} s")
        match = {"a": "best@1000", "b": "mcts-1000", "games": 20_000}
        started = ours.client.post("/v1/matches", json=match).raise_for_status()
        print(f"slowest move beside a match: {slowest_move(ours, games):.3f} s")
        ours.client.delete(started.headers["location"])


def memory(folder: Path) -> None:
    members = copies_of(best_member(League.open(folder), USUAL), folder / "checkpoints", MEMBERS)
    bodies = [{"moves": moves, "agent": "best@0"} for moves in varied_games(limits.POSITIONS)]
    with running(SERVE, folder) as ours:
        replica = replica_of(ours)
        requests, step = 0, MEMBERS // 4
        for loaded in range(step, MEMBERS + 1, step):
            for member in members[loaded - step : loaded]:
                ours.client.post("/v1/move", json={"agent": f"{member.id}@100"}).raise_for_status()
            while requests < REQUESTS * loaded / MEMBERS:
                requests += load(ours, "/v1/move", bodies, 32, 2).requests
            print(
                f"{loaded} members, {requests:,} requests: {replica.memory_info().rss / 1e6:.0f} MB"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        part = sys.argv[1] if sys.argv[1:] else "speed"
        {"speed": speed, "memory": memory, "stalls": stalls}[part](Path(scratch))
