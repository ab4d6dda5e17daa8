"""The command as it runs by default, behind HAProxy. The other tests use the Python proxy."""

import contextlib
import functools
import os
import re
import shutil
import signal
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import grpc
import httpx
import numpy as np
import pytest
import yaml

from c4serve import DRAIN_SECONDS
from c4serve.host.proxy import free_port
from tests.serving import load
from tests.support import (
    COMMAND,
    ROOT,
    alive,
    metric,
    named,
    outside_ray,
    served,
    started,
    wait_for,
)

SITE = "https://games.example"


pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    flags = ("--replicas", 2, "--cors", SITE)
    with contextlib.ExitStack() as stack:
        yield functools.cache(
            lambda: stack.enter_context(
                served(COMMAND, *flags, cwd=tmp_path_factory.mktemp("faults"), env=outside_ray())
            )
        )


@pytest.fixture
def service(start):
    """The tests share one, which is started again if a test has stopped it."""
    if start()[0].poll() is not None:
        start.cache_clear()
    return start()


def test_what_listens_beyond_the_host_wants_a_token(service):
    process, _ = service
    assert bool(named(process, "haproxy.cfg")) == (sys.platform == "linux")
    open_ports = [
        (child.name(), link.laddr.port)
        for child in process.children(recursive=True)
        for link in child.net_connections()
        if link.status == "LISTEN" and not link.laddr.ip.endswith(("127.0.0.1", "::1"))
    ]
    assert open_ports
    for name, port in open_ports:
        if "HAProxy" in name:
            assert httpx.get(f"http://127.0.0.1:{port}/metrics").status_code == 401
            continue
        with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
            call = channel.unary_unary("/ray.serve.ASGIService/HandleRequest")
            with pytest.raises(grpc.RpcError) as refusal:
                call(b"", timeout=10)
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED, name


def test_metrics_count_both_replicas(service):
    _, client = service

    def counts():
        return np.array(
            [
                metric(client, "requests_total", route="/v1/move", status="200"),
                metric(client, "errors_total", code="bad_position"),
                metric(client, "request_seconds_count", route="/v1/move"),
                metric(client, "batch_size_sum"),
            ]
        )

    before = counts()
    for query in ["agent=best@0"] * 20 + ["moves=8"] * 3:
        client.get(f"/v1/move?{query}")
    for _ in range(4):
        assert list(counts() - before) == [20, 3, 23, 20]
        assert metric(client, "member_loads_total") == 2


def test_only_the_site_named_by_cors_may_start_a_match(service):
    _, client = service
    before = metric(client, "errors_total", code="forbidden")
    for site, allowed in ((SITE, True), ("https://other.example", False)):
        asking = {"origin": site, "access-control-request-method": "DELETE"}
        match = {"a": "random", "b": "random", "games": 2}
        for response in (
            client.options("/v1/matches/1", headers=asking),
            client.post("/v1/matches", json=match, headers={"origin": site}),
        ):
            assert (response.headers.get("access-control-allow-origin") == site) == allowed
            assert allowed or response.json()["error"]["code"] == "forbidden"
            assert response.is_success == allowed
    assert metric(client, "errors_total", code="forbidden") == before + 2


def test_through_a_reverse_proxy_moves_are_open_and_matches_need_a_key(service):
    _, client = service
    match, forwarded = {"a": "random", "b": "random"}, {"x-forwarded-for": "192.0.2.1"}
    assert client.get("/v1/move", headers=forwarded).status_code == 200
    assert client.post("/v1/matches", json=match, headers=forwarded).status_code == 403
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as line:
        # All that nginx sends for a bare `proxy_pass`.
        line.sendall(b"DELETE /v1/matches/1 HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")
        assert load.error_on(line) == (403, "forbidden")


def test_limits_hold_behind_this_proxy_too(service):
    load.check_overload_and_hanging_up(service[1], replicas=2)
    load.check_a_chunked_body_is_cut_off(service[1])
    load.check_a_huge_body_gets_its_error(service[1])
    load.check_stalled_uploads_are_dropped(service[1])


def haproxy_of(process):
    """Its binary, and the file that Serve has written for it."""
    if sys.platform != "linux":
        pytest.skip("HAProxy comes with Ray only on Linux")
    command = named(process, "haproxy.cfg")[-1].cmdline()
    return command[0], Path(command[command.index("-f") + 1]).read_text()


def test_a_match_that_haproxy_sends_again_starts_once(service, tmp_path):
    """A second HAProxy, with the service's own defaults, loses the first reply on its way back."""
    process, client = service
    binary, config = haproxy_of(process)
    defaults = re.findall(r"^ +(?:retry-on|unique-id-\w+) .*", config, re.MULTILINE)
    ids, port = [], free_port()

    class Relay(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            reply = client.post(self.path, content=body, headers=self.headers.items())
            ids.append(reply.json()["id"])
            if len(ids) > 1:
                self.send_response(reply.status_code)
                self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, args=[0.01], daemon=True).start()
        lines = [
            "global",
            "maxconn 8",
            "defaults",
            "mode http",
            "option http-buffer-request",
            *defaults,
        ]
        lines += [
            "listen front",
            f"bind 127.0.0.1:{port}",
            f"server one 127.0.0.1:{relay.server_port}",
        ]
        (tmp_path / "front.cfg").write_text("\n".join(lines) + "\n")
        with started([binary, "-db", "-f", tmp_path / "front.cfg"]) as front:
            wait_for(lambda: any(link.status == "LISTEN" for link in front.net_connections()), 30)
            for _ in range(2):
                match = {"a": "random", "b": "random", "games": 2}
                reply = client.post(f"http://127.0.0.1:{port}/v1/matches", json=match)
                assert reply.status_code == 202
        relay.shutdown()
    first, again, another = ids
    assert first == again != another


def test_an_old_haproxy_waits_as_long_as_a_stop_does(service):
    assert f"hard-stop-after {DRAIN_SECONDS}s" in haproxy_of(service[0])[1]


@pytest.mark.skipif(not shutil.which("wget"), reason="the pod's hook calls wget")
def test_a_pod_waits_for_long_searches_before_it_stops(service):
    _, client = service
    cluster = yaml.safe_load((ROOT / "deploy/rayservice.yaml").read_text())["spec"]
    (container,) = cluster["rayClusterConfig"]["headGroupSpec"]["template"]["spec"]["containers"]
    hook = container["lifecycle"]["preStop"]["exec"]["command"]
    hook = [word.replace("8000", str(client.base_url.port)) for word in hook]
    with contextlib.ExitStack() as stack:
        with load.long_request(client):
            wait_for(lambda: metric(client, "jobs", lane="long") == 1, 30)
            waiting = stack.enter_context(started(hook, env={"PATH": os.environ["PATH"]}))
            wait_for(
                lambda: [each for each in named(waiting, "sleep 1") if each.name() == "sleep"], 30
            )
        assert waiting.wait(30) == 0


def test_a_killed_replica_loses_no_later_request_and_comes_back(service):
    process, client = service
    victim, _ = named(process, "ServeReplica:c4league:moves")
    victim.kill()
    wait_for(lambda: not alive(victim))
    loads, deadline = 0, time.monotonic() + 180
    while loads < 2 and time.monotonic() < deadline:
        assert {client.get("/v1/move?agent=best@0").status_code for _ in range(5)} == {200}
        loads = metric(client, "member_loads_total")
        time.sleep(0.5)
    assert loads == 2


def test_a_taken_port_is_refused(service, cli):
    assert "in use" in cli("serve", "--port", service[1].base_url.port).refusal


def test_ctrl_c_finishes_requests_in_flight(service):
    process, client = service
    load.check_stops_after_requests_in_flight(
        *service, lambda: os.killpg(process.pid, signal.SIGINT)
    )
    assert "Traceback" not in process.stdout.read()  # Ray may report the killed replica.
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", client.base_url.port))
