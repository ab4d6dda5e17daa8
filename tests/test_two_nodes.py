"""`--address`, on a Ray cluster of two nodes that another process runs."""

import contextlib
import json
import secrets
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import yaml

from c4league.league.store import League
from c4serve.host.proxy import free_port
from tests.loopback import outside_hosts, watch_variables
from tests.support import (
    COMMAND,
    ROOT,
    metrics,
    outside_ray,
    read_until,
    served,
    started,
    wait_for,
)

pytestmark = pytest.mark.slow

# The head has one CPU too few for a learner and its workers, so some must go to the other node.
CLUSTER = """
import ray
from c4league.runtime import cluster

cluster.cores = lambda: 2
with cluster.connect() as address:
    with cluster.extra_node(cpus=1):
        print("address", address, flush=True)
        input()
        assert ray.available_resources().get("CPU", 0) == 0
    print("ended", flush=True)
    input()
"""


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    variables = outside_ray(
        **watch_variables(folder),
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # Keeps Ray's own command to loopback.
        RAY_USAGE_STATS_ENABLED="0",
    )
    keyed = variables | {"C4LEAGUE_API_KEY": "the-clusters"}
    with started([sys.executable, "-c", CLUSTER], env=keyed, stdin=subprocess.PIPE) as process:
        yield process, read_until(process, "address ").split()[-1], variables
        process.communicate("\n\n", timeout=60)
    assert outside_hosts(folder) == set()


def test_a_tournament_there_gives_the_result_that_it_gives_here(nodes, cli, tmp_path):
    _, address, variables = nodes
    flags = ["tournament", "best@2", "negamax-2", "random", "--games", "20", "--json"]
    command = [*COMMAND, *flags, "--address", address, "--league", "there"]
    done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, check=True)
    assert json.loads(done.stdout) == cli(*flags).json


def test_training_goes_on_when_a_node_ends(nodes, tmp_path):
    cluster, address, variables = nodes
    small = ("--width", 16, "--blocks", 1, "--simulations", 4, "--min-games", 200, "--no-bundled")
    command = [*COMMAND, "train", "league", "--name", "wide", "--workers", 2, *small]
    with started([*command, "--address", address], cwd=tmp_path, env=variables) as run:
        wait_for(lambda: len(metrics(tmp_path, "wide")) >= 3 or run.poll() is not None)
        print(file=cluster.stdin, flush=True)
        read_until(cluster, "ended")
        ended_at = len(metrics(tmp_path, "wide"))
        wait_for(lambda: len(metrics(tmp_path, "wide")) >= ended_at + 3 or run.poll() is not None)
        run.terminate()
        output, _ = run.communicate(timeout=180)
    assert run.returncode == 0, output
    lines, members = (
        metrics(tmp_path, "wide"),
        League.open(tmp_path / "checkpoints", False).members(),
    )
    assert [line["iteration"] for line in lines] == list(range(1, len(lines) + 1))
    assert lines[-1]["games"] > lines[ended_at]["games"]
    assert (lines[-1]["published"], lines[-1]["league_size"]) == (members[-1].id, len(members) + 2)


def test_the_service_deploys_there_and_leaves_the_cluster_running(nodes, tmp_path):
    cluster, address, variables = nodes
    with served(COMMAND, "--address", address, cwd=tmp_path, env=variables) as (process, client):
        assert client.get("/v1/move?moves=121212").json()["status"] == "first_wins"
        process.terminate()
        assert process.wait(60) == 0
    assert cluster.poll() is None


def test_serve_run_deploys_the_ray_services_config(nodes, tmp_path):
    _, address, variables = nodes
    service, port = yaml.safe_load((ROOT / "deploy" / "rayservice.yaml").read_text()), free_port()
    config = service["spec"]["serveConfigV2"]
    for there, here in (("0.0.0.0", "127.0.0.1"), ("8000", str(port)), ("/data", str(tmp_path))):
        config = config.replace(there, here)
    (tmp_path / "serve.yaml").write_text(config)
    command = [Path(sys.executable).with_name("serve"), "run", "--address", address, "serve.yaml"]
    with (
        started(command, cwd=tmp_path, env=variables) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):

        def healthy():
            assert process.poll() is None, process.stdout.read()
            with contextlib.suppress(httpx.TransportError):
                return client.get("/healthz").status_code == 200

        wait_for(healthy)
        assert client.get("/v1/move?moves=121212").json()["status"] == "first_wins"
        body, key = {"a": "random", "b": "random"}, {"x-api-key": "the-clusters"}
        assert client.post("/v1/matches", json=body).status_code == 401  # The build saw no key.
        match = client.post("/v1/matches", json=body, headers=key).json()
        assert (tmp_path / "matches" / f"{match['id']}.json").exists()
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=120)
