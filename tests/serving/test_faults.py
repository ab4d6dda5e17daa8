"""The command as it runs by default, behind HAProxy. The other tests use the Python proxy."""

import os
import signal
import socket
import sys
import time

import grpc
import httpx
import pytest

from tests.serving import load
from tests.support import COMMAND, alive, metric, named, outside_ray, served, wait_for

SITE = "https://games.example"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with served(COMMAND, "--replicas", 2, "--cors", SITE, cwd=folder, env=outside_ray()) as running:
        yield running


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
    for query in ["agent=best@0"] * 20 + ["moves=8"] * 3:
        client.get(f"/v1/move?{query}")
    for _ in range(4):
        assert metric(client, "requests_total", route="/v1/move", status="200") == 20
        assert metric(client, "errors_total", code="bad_position") == 3
        assert metric(client, "request_seconds_count", route="/v1/move") == 23
        assert metric(client, "batch_size_sum") == 20
        assert metric(client, "member_loads_total") == 2


def test_only_the_site_named_by_cors_may_start_a_match(service):
    _, client = service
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
    assert metric(client, "errors_total", code="forbidden") == 2


def test_limits_hold_behind_this_proxy_too(service):
    load.check_overload_and_hanging_up(service[1], replicas=2)
    load.check_a_chunked_body_is_cut_off(service[1])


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
