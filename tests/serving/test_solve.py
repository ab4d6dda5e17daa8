import contextlib
import json
import socket

import pytest

import c4league
from c4serve.engine.proofs import SOLVER_LANES
from tests.support import live_positions, metric, wait_for

OPENINGS = [{"moves": position.moves} for position in live_positions(1000, plies=range(7, 11))]


@contextlib.contextmanager
def long_proof(client, positions=OPENINGS):
    """Minutes of work for the solver. It is sent, and hung up on at the end."""
    body = json.dumps({"agent": "perfect", "positions": positions})
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as line:
        head = f"POST /v1/move/batch HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n"
        line.sendall((head + body).encode())
        yield


def test_the_route_gives_what_python_gives(client):
    game, timeless = "444444121217", {"cpu_seconds": 0}
    expected = c4league.solve(game, scores=True).model_dump() | timeless
    assert (
        client.post("/v1/solve", json={"moves": game, "scores": True}).json() | timeless == expected
    )
    reply = client.get("/v1/solve", params={"moves": game, "columns": "false"}).json()
    assert (reply["outcome"], reply["score"], reply["columns"]) == (expected["outcome"], None, None)


def test_what_is_not_proven_in_time_is_null(client):
    reply = client.post("/v1/solve", json={"moves": "1", "scores": True, "seconds": 0.02}).json()
    scores, truth = [column["score"] for column in reply["columns"]], [-1, 2, 1, 2, -1, 1, -2]
    assert None in scores
    assert all(score in (None, true) for score, true in zip(scores, truth, strict=True))


@pytest.mark.parametrize(
    ("path", "body", "code"),
    [
        ("solve", {"seconds": 61}, "over_limit"),
        ("solve", {"seconds": 0}, "bad_request"),
        ("solve", {"moves": "1212121"}, "game_over"),
        ("move/batch", {"agent": "perfect", "positions": [{}] * 1001}, "over_limit"),
        ("move", {"agent": "best@11s"}, "over_limit"),
    ],
)
def test_what_is_past_a_limit_is_refused(client, path, body, code):
    assert client.post(f"/v1/{path}", json=body).json()["error"]["code"] == code


def test_perfect_plays_on_every_route_that_takes_an_agent(client):
    move = client.get("/v1/move?agent=perfect").json()
    assert (move["column"], move["value"], move["proven"]) == (4, 1, "win")
    batch = {"agent": "perfect", "positions": [{"moves": "3"}, {"moves": "4"}]}
    assert [r["value"] for r in client.post("/v1/move/batch", json=batch).json()["results"]] == [
        0,
        -1,
    ]
    board = {"state": {"observation": {"board": [0] * 42}}}
    assert client.post("/v1/connectx/perfect", json=board).json() == {"action": 3}
    first = client.get("/v1/analysis?moves=31&agent=perfect").json()["moves"][0]
    assert (first["mistake"], first["outcome_after"], first["keeping_columns"]) == (
        True,
        "draw",
        [4],
    )
    assert client.get("/v1/move?agent=best@20ms").json()["simulations"] > 0


@pytest.mark.on_serve
def test_solves_hold_up_nothing_else_and_end_when_their_clients_hang_up(client):
    threads, room = SOLVER_LANES["solve"]
    with contextlib.ExitStack() as stack:

        def fill_to(jobs):
            for _ in range(jobs - int(metric(client, "jobs", lane="solve"))):
                stack.enter_context(long_proof(client))
            wait_for(lambda: metric(client, "jobs", lane="solve") == jobs, 30)

        for jobs in (threads, room):  # It first waits in vain, and then finds no room at all.
            fill_to(jobs)
            refused = client.post("/v1/solve", json={"seconds": 0.1})
            assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
        for agent in ("best@0", "best@50", "perfect"):
            assert client.get(f"/v1/move?agent={agent}").status_code == 200
    wait_for(lambda: metric(client, "jobs", lane="solve") == 0, 30)
    assert (
        client.post("/v1/solve", json={"moves": "121212", "seconds": 9}).json()["outcome"] == "win"
    )


def test_a_small_board_is_proven_and_a_large_one_gets_what_its_time_allows(client):
    assert client.get("/v1/solve?rules=5x4").json()["outcome"] == "draw"
    reply = client.get("/v1/solve?rules=8x7&seconds=0.05").json()
    assert (reply["rules"], reply["outcome"], len(reply["columns"])) == ("8x7", None, 8)
    review = client.get("/v1/analysis?rules=8x7&agent=perfect&moves=45&seconds=0.05").json()
    assert (review["estimates"], review["estimated_by"].endswith("@400")) == (2, True)


@pytest.mark.on_serve
def test_endless_proofs_hold_up_no_quick_one(client):
    threads, _ = SOLVER_LANES["deep"]
    with contextlib.ExitStack() as stack:
        for _ in range(threads):
            stack.enter_context(long_proof(client, [{"rules": "8x7"}]))
        wait_for(lambda: metric(client, "jobs", lane="deep") == threads, 30)
        for query in ("solve?moves=121212", "solve?rules=5x4", "move?agent=perfect"):
            assert client.get(f"/v1/{query}", timeout=30).status_code == 200
    wait_for(lambda: metric(client, "jobs", lane="deep") == 0, 30)
