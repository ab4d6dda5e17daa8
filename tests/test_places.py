"""Machines that aren't a developer's: locked down, short of CPUs, or with another Python."""

import os
import shutil
import subprocess
import sys
import threading

import msgpack
import pytest
import ray
from ray._private import utils

from c4league import load_agent
from c4league.errors import BadRequest, UnknownAgent
from c4league.league.checkpoint import load_policy
from c4league.runtime import cluster
from tests.support import ROOT, publish_untrained


def test_kernels_compile_with_no_writable_install_or_home(tmp_path):
    shutil.copytree(ROOT / "c4league", tmp_path / "c4league", ignore=lambda *_: ["__pycache__"])
    # A file in a folder's place stops root too.
    for blocked in (
        *(room / "__pycache__" for room in tmp_path.glob("c4league/*/")),
        tmp_path / "home",
    ):
        blocked.touch()
    script = "import c4league.game.bitboard as b; "
    script += "print(*b.plies(b.USUAL, b.packed(b.USUAL, [(2, 7)])), b.__file__)"
    variables = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=variables)
    assert output.decode().startswith(f"3 {tmp_path}")
    assert list(tmp_path.glob("c4league-kernels-*/**/*plies*.nbi"))


@pytest.mark.parametrize(("quota", "cores"), [("50000", 1), ("250000", 3), ("9900000", 8)])
def test_a_containers_quota_limits_the_cores(tmp_path, monkeypatch, quota, cores):
    (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
    files = (*[str(tmp_path / "none")] * 3, str(tmp_path / "cpu.max"))
    monkeypatch.setattr(utils._get_docker_cpus, "__defaults__", files)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8))
    assert cluster.cores() == cores


def test_a_later_python_is_refused_before_anything_is_installed(tmp_path):
    python = tmp_path / "python3"
    python.write_text("#!/bin/sh\necho 3.14\n")
    python.chmod(0o755)
    command = ["sh", ROOT / "scripts" / "install.sh"]
    done = subprocess.run(command, cwd=tmp_path, env={"PYTHON": python}, capture_output=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [python])
    assert b"is Python 3.14, but this needs 3.11, 3.12 or 3.13" in done.stderr


def test_a_cluster_without_room_is_waited_for_and_then_refused(ray_address, monkeypatch, capsys):
    monkeypatch.setenv(cluster.WAIT_VARIABLE, "1")
    with pytest.raises(BadRequest, match="1 GPUs are needed, but the cluster has 0 free of 0"):
        cluster.require_room([{"CPU": 1, "GPU": 1}])

    monkeypatch.setenv(cluster.WAIT_VARIABLE, "120")
    monkeypatch.setattr(cluster, "SILENT_WAIT_SECONDS", 0.1)
    more = [{"CPU": 1}] * (cluster.total_cpus() + 1)
    waiting = threading.Thread(target=cluster.require_room, args=[more])
    waiting.start()
    waiting.join(1)
    assert waiting.is_alive()
    with cluster.extra_node(cpus=len(more)):  # As an autoscaler would add one.
        waiting.join()
    assert f"Waiting up to 120 s for room: {len(more)} CPUs are needed" in capsys.readouterr().err


def test_cores_that_no_one_node_has_are_refused(ray_address, monkeypatch):
    monkeypatch.setenv(cluster.WAIT_VARIABLE, "1")
    cpus = cluster.total_cpus()
    cause = f"{cpus + 1} CPUs are needed on one node, but the largest has {cpus}"
    with cluster.extra_node(cpus=2), pytest.raises(BadRequest, match=cause):
        cluster.require_room([{"CPU": cpus + 1}])


def test_a_worker_that_was_given_no_gpu_sees_none(ray_address):
    assert ray.get(ray.remote(lambda: os.environ.get("CUDA_VISIBLE_DEVICES")).remote()) == ""


def test_msgpack_is_never_patched_while_a_member_is_written_or_loaded(league):
    load_policy(publish_untrained(league))  # RLlib's import comes first, or tracing it is slow.
    plain, seen = msgpack.packb, set()
    sys.setprofile(lambda *_: seen.add(msgpack.packb))
    try:
        load_policy(publish_untrained(league))
    finally:
        sys.setprofile(None)
    assert seen == {plain}


def test_with_names_only_a_users_text_opens_no_folder_or_address(champion, league):
    league.folder.mkdir()
    for text in (str(champion.folder), "http://127.0.0.1:1/bot"):
        with pytest.raises(UnknownAgent):
            load_agent(text, league.folder, names_only=True)
    assert load_agent("best@3", league.folder, names_only=True).name == f"{champion.id}@3"
