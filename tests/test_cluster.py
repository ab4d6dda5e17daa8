import ipaddress
import os
import sys

import psutil
import pytest
import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from c4league.runtime import cluster
from tests.loopback import outside_hosts, watch_variables
from tests.serving.load import check_stops_after_requests_in_flight
from tests.support import COMMAND, alive, bundled_league, named, outside_ray, served


def is_loopback(host):
    address = ipaddress.ip_address(host)
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


@pytest.mark.slow
def test_the_service_keeps_to_loopback_and_after_kill_9_its_port_serves_again(tmp_path):
    home, pinned = tmp_path / "home", bundled_league().members()[0]
    home.mkdir()
    (stray := home / "numba.py").write_text("raise SystemExit('a stray file was imported')")
    command = [sys.executable, "-P", *COMMAND[1:]]  # As the installed command, which has no `-m`.
    variables = outside_ray(HOME=str(home), **watch_variables(tmp_path))

    with served(command, "--best", pinned.id, cwd=home, env=variables) as (process, client):
        assert client.get("/v1/move").json()["agent"] == f"{pinned.id}@1000"
        assert client.get("/v1/members").json()["members"][0]["id"] == pinned.id
        family = [process, *process.children(recursive=True)]
        peers = {link.raddr.ip for each in family for link in each.net_connections() if link.raddr}
        assert peers
        assert all(map(is_loopback, peers))
        assert named(process, "dashboard.py") == []
        (raylet,) = (each for each in family if each.name() == "raylet")
        assert raylet.environ()["RAY_USAGE_STATS_ENABLED"] == "0"
        assert raylet.environ()["RAY_AUTH_MODE"] == "token"
        process.kill()
        process.wait()  # Or leaving this block would end its children, the watchdog too.

    variables["RAY_SERVE_ENABLE_HA_PROXY"] = "0"
    with served(command, port=client.base_url.port, cwd=home, env=variables) as (process, client):
        assert [each for each in family if alive(each)] == []
        assert named(process, "haproxy.cfg") == []
        check_stops_after_requests_in_flight(process, client, process.terminate)
        assert process.stdout.read() == ""
    assert outside_hosts(tmp_path) == set()
    assert list(home.iterdir()) == [stray]


def test_an_extra_node_runs_tasks_and_leaves_no_worker(ray_address):
    with cluster.extra_node(cpus=1) as node:
        there = NodeAffinitySchedulingStrategy(node, soft=False)
        task = ray.remote(lambda: (ray.get_runtime_context().get_node_id(), os.getpid()))
        ran_on, pid = ray.get(task.options(scheduling_strategy=there).remote())
        assert ran_on == node
        assert {each["NodeManagerAddress"] for each in ray.nodes()} == {"127.0.0.1"}
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
