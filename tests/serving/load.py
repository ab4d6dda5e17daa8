"""Checks under load, which are run behind each of Serve's two proxies."""

import contextlib
import http.client
import json
import socket
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from c4league import limits
from c4serve.api.body_limits import MOST_BYTES_HELD
from c4serve.engine.lanes import SEARCH_LANES
from tests.support import alive, metric, wait_for


@contextlib.contextmanager
def upload(client, body, length):
    """A batch request that claims that length. It is hung up on at the end."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as line:
        head = f"POST /v1/move/batch HTTP/1.1\r\nHost: x\r\nContent-Length: {length}\r\n\r\n"
        line.sendall(head.encode())
        time.sleep(0.05)  # Many clients send the body apart, which takes another path in HAProxy.
        line.sendall(body.encode())
        yield line


def long_request(client, agent="best@100000", positions=({},) * 100):
    body = json.dumps({"agent": agent, "positions": positions})
    return upload(client, body, len(body))


def error_on(line):
    reply = http.client.HTTPResponse(line)
    reply.begin()
    return reply.status, json.load(reply)["error"]["code"]


def check_overload_and_hanging_up(client, replicas):
    room = replicas * SEARCH_LANES["long"][2]
    with contextlib.ExitStack() as stack:
        while (jobs := metric(client, "jobs", lane="long")) < room:
            stack.enter_context(long_request(client))
            wait_for(lambda: metric(client, "jobs", lane="long") > jobs, 30)
        refused = client.post("/v1/move/batch", json={"agent": "best@9000", "positions": [{}] * 50})
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "overloaded")
        assert int(refused.headers["retry-after"]) > 0
        for path in ("/healthz", "/v1/move?agent=best@0", "/v1/move", "/v1/analysis?moves=4453621"):
            assert client.get(path).status_code == 200
    wait_for(lambda: metric(client, "jobs", lane="long") == 0, 30)
    # The lane has one thread, so this would wait many minutes if those searches went on.
    won = {"agent": "best@100000", "positions": [{"moves": "121212"}] * 3}
    for _ in range(replicas):
        assert client.post("/v1/move/batch", json=won, timeout=30).status_code == 200


def check_a_chunked_body_is_cut_off(client):
    """It never ends, so only a refusal in mid-stream can answer it."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as line:
        line.sendall(b"POST /v1/move HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n")
        line.sendall((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 128 + b"1\r\n \r\n")
        assert error_on(line) == (413, "too_large")


def check_a_huge_body_gets_its_error(client):
    """urllib and httpx read no reply until they have sent the whole body."""
    body, direct = b" " * 100_000_000, urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for path, code in [("/v1/move", "too_large")] * 3 + [("/v1/nothing", "not_found")]:
        with pytest.raises(urllib.error.HTTPError) as refusal:
            direct.open(f"{client.base_url}{path}", body, timeout=60)
        assert json.load(refusal.value)["error"]["code"] == code
    assert client.post("/v1/move", content=body).status_code == 413
    with upload(client, "", len(body)) as line:  # One that waits to hear gets it unsent.
        assert error_on(line) == (413, "too_large")


def check_stalled_uploads_are_dropped(client):
    with contextlib.ExitStack() as stack:
        lines = [
            stack.enter_context(upload(client, " " * (limits.BODY_BYTES - 1), limits.BODY_BYTES))
            for _ in range(MOST_BYTES_HELD // limits.BODY_BYTES)
        ]
        assert {error_on(line) for line in lines} == {(408, "too_slow")}
        assert client.post("/v1/move", content="{}" + " " * 100_000).status_code == 200


def check_stops_after_requests_in_flight(process, client, stop):
    children = process.children(recursive=True)
    body = {"agent": "best@65000", "positions": [{}, {"moves": "4"}, {"moves": "44"}]}
    with ThreadPoolExecutor() as threads:
        reply = threads.submit(client.post, "/v1/move/batch", json=body)
        wait_for(lambda: metric(client, "jobs", lane="medium") == 1, 30)
        stop()
        refused = wait_for(lambda: (r := client.get("/healthz")).status_code != 200 and r, 30)
        assert (refused.status_code, "stopping" in refused.json()["error"]["message"]) == (
            503,
            True,
        )
        assert len(reply.result().json()["results"]) == 3
    statuses, deadline = {503}, time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError):
            statuses.add(client.get("/v1/matches", timeout=1).status_code)
        time.sleep(0.05)
    assert (process.poll(), statuses) == (0, {503})
    assert [child for child in children if alive(child)] == []
