"""The one place that starts or joins Ray.

A local Ray talks only to loopback, sends no usage statistics, and leaves no process behind.
"""

import contextlib
import logging
import math
import os
import secrets
import signal
import socket
import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import psutil

from c4league.errors import BadRequest, RunFailed, quoted
from c4league.runtime import frameworks

OBJECT_STORE_BYTES = 256 * 1024 * 1024  # Weights and games pass through; nothing stays.
WAIT_VARIABLE, WAIT_SECONDS = "C4LEAGUE_WAIT_SECONDS", 300  # Enough for a new cloud node to join.
SILENT_WAIT_SECONDS = 3  # What has just ended takes a moment to give its CPUs back.
# A worker that was given no GPU then sees none. TensorFlow would take one, used or not.
_GPUS_HIDDEN = {"RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1"}
_ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0"} | _GPUS_HIDDEN
_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On Linux too, this means: use the loopback address.
    "RAY_AUTH_MODE": "token",  # Serve's replicas listen on every interface, whatever is set.
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "30",  # At 5, a busy machine gets its proxy killed.
    "RAY_worker_niceness": "0",  # At Ray's 15, any other busy program starves training and moves.
    # Workers started ahead lack our runtime environment, so they would never be used.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}


def cores() -> int:
    """The cores that this process may run on, and that its container's quota pays for."""
    from ray._private.utils import get_num_cpus

    quota = math.ceil(get_num_cpus(override_docker_cpu_warning=True, truncate=False))
    return min(quota, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else quota


def memory() -> int:
    """In bytes: the machine's, or its container's."""
    from ray._common.utils import get_system_memory

    return int(get_system_memory())


def total_cpus() -> int:
    """Of the Ray cluster that this process is connected to."""
    import ray

    return int(ray.cluster_resources().get("CPU", 0))


def require_room(bundles: list[dict[str, float]], advice: str = "") -> None:
    """Wait a while until the cluster can place these, each on one node.

    Ray itself would wait for ever, in silence. Asking for them makes an autoscaling cluster grow.
    """
    import ray
    from ray.util import placement_group, remove_placement_group

    if not _shortage(bundles) and len(ray.nodes()) == 1:
        return
    seconds = _wait_seconds()
    request = placement_group([dict(+Counter(bundle)) for bundle in bundles])

    def cause() -> str:
        return _shortage(bundles) or "the cluster has enough free in all, but not on the same nodes"

    try:
        if not request.wait(SILENT_WAIT_SECONDS):
            print(f"Waiting up to {seconds:g} s for room: {cause()}.", file=sys.stderr)
            if not request.wait(max(seconds - SILENT_WAIT_SECONDS, 0)):
                ways = filter(None, [advice, f"set {WAIT_VARIABLE} to wait longer"])
                raise BadRequest(f"{cause()}; {', or '.join(ways)}")
    finally:
        remove_placement_group(request)


def _shortage(bundles: list[dict[str, float]]) -> str:
    import ray

    free, total = ray.available_resources(), ray.cluster_resources()
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    causes = []
    for name, amount in sum(map(Counter, bundles), Counter[str]()).items():
        together = max(bundle.get(name, 0) for bundle in bundles)
        largest = max(node.get(name, 0) for node in nodes)
        if 0 < largest < together:
            causes.append(
                f"{together:g} {name}s are needed on one node, but the largest has {largest:g}"
            )
        elif amount > free.get(name, 0):
            causes.append(
                f"{amount:g} {name}s are needed, but the cluster has {free.get(name, 0):g} free "
                f"of {total.get(name, 0):g}"
            )
    return " and ".join(causes)


def _wait_seconds() -> float:
    text = os.environ.get(WAIT_VARIABLE, "").strip() or str(WAIT_SECONDS)
    if not text.isdecimal():
        raise BadRequest(f"{WAIT_VARIABLE} must be a whole number of seconds, not {quoted(text)}")
    return min(int(text[:12]), 10**7)


@contextlib.contextmanager
def connect(
    address: str | None = None, *, cpus: int = 0, tensorflow: bool = False, shielded: bool = False
) -> Iterator[str]:
    """Join the cluster at `address`, or run a local one with room for `cpus`. Yields its address.

    `tensorflow` says whether RLlib should import it in Ray's workers. `shielded` is for a caller
    that answers SIGTERM and SIGHUP itself. Inside another `connect`, its Ray is used.
    """
    if address is not None:
        require_reachable(address)
    os.environ.update(_ALWAYS)
    import ray

    if ray.is_initialized():
        yield ray.get_runtime_context().gcs_address
        return
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    options["job_config"] = _job_without_our_folder()
    try:
        with _shielding() if shielded else contextlib.nullcontext():
            if address is None:
                _start_local(max(cpus, cores()), tensorflow, options)
            else:
                _join(address, tensorflow, options)
        yield ray.get_runtime_context().gcs_address
    finally:
        with _ending_processes_of(ray._private.worker._global_node):
            ray.shutdown()


@contextlib.contextmanager
def extra_node(cpus: int) -> Iterator[str]:
    """One more node of the local Ray, on this machine. Yields its id."""
    import ray
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    settings = RayParams(
        gcs_address=ray.get_runtime_context().gcs_address,
        num_cpus=cpus,
        object_store_memory=OBJECT_STORE_BYTES,
        min_worker_port=0,
        max_worker_port=0,
    )
    node = Node(settings, head=False, shutdown_at_exit=False, spawn_reaper=False)
    try:
        yield node.node_id
    finally:
        with _ending_processes_of(node):
            node.kill_all_processes(check_alive=False, allow_graceful=True)


def require_reachable(address: str) -> None:
    """Ray itself would retry a wrong address for minutes."""
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65535:
        raise BadRequest(f'--address takes HOST:PORT or "auto", not {quoted(address)}')
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=5).close()
    except (OSError, UnicodeError) as error:
        raise BadRequest(f"no Ray cluster answers at {address}: {error}") from error


@contextlib.contextmanager
def _shielding() -> Iterator[None]:
    """The processes that Ray starts here never see SIGTERM or SIGHUP, and our handler stays.

    A process group of their own wouldn't do: systemd signals every process of a unit. Linux still
    kills them when this process ends; elsewhere that takes a SIGTERM, so they aren't shielded.
    """
    import ray

    handler = signal.getsignal(signal.SIGTERM)
    blocked = {signal.SIGTERM, signal.SIGHUP} if sys.platform == "linux" else set()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, blocked)  # Children inherit it.
    try:
        yield
    finally:
        node = ray._private.worker._global_node
        for started in node.all_processes.values() if node and blocked else ():
            for entry in started:
                entry.process.terminate = entry.process.kill  # Or its shutdown would wait for each.
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_local(cpus: int, tensorflow: bool, options: dict[str, Any]) -> None:
    import ray
    from ray._private.authentication_test_utils import reset_auth_token_state

    os.environ.update(_LOCAL)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))  # Or Ray writes one in ~/.ray.
    frameworks.set_environment(tensorflow)
    reset_auth_token_state()  # Ray read these settings when it was imported.
    _use_loopback()
    _leave_out_unused_services()
    try:
        ray.init(
            "local",
            num_cpus=cpus,
            runtime_env=frameworks.worker_setup(tensorflow),
            include_dashboard=False,
            object_store_memory=OBJECT_STORE_BYTES,
            **options,
        )
    except Exception as error:  # On a very busy machine, Ray's time-out is a bare Exception.
        cause = str(error).strip().partition("\n")[0]
        raise RunFailed(f"Ray didn't start: {cause}") from error


def _job_without_our_folder() -> Any:
    """Ray has its workers import from the current folder, where anybody's numba.py may lie."""
    from ray.job_config import JobConfig

    class OnlyOurs(list[str]):
        def extend(self, folders: Iterable[str]) -> None:
            ours = {str(Path(entry).absolute()) for entry in sys.path}
            super().extend(folder for folder in folders if folder in ours)

    job = JobConfig()
    job._py_driver_sys_path = OnlyOurs()
    return job


def _leave_out_unused_services() -> None:
    """`ray.init` has no settings for these."""
    from ray._private import utils
    from ray._private.node import Node

    # The dashboard's process asks cloud metadata addresses where it is, even when it is "off".
    Node.start_api_server = Node.start_monitor = Node.start_log_monitor = lambda *_, **__: None
    # A node's agent is then the minimal one. The full one waits seconds if its fixed port is taken.
    utils.get_dashboard_dependency_error = lambda: ImportError("not wanted")


def _join(address: str, tensorflow: bool, options: dict[str, Any]) -> None:
    import ray

    if address.startswith(("127.", "localhost:")):
        _use_loopback()
    variables = frameworks.variables(tensorflow) | _GPUS_HIDDEN
    workers = {"env_vars": variables, **frameworks.worker_setup(tensorflow)}
    try:
        ray.init(address, runtime_env=workers, **options)
    except (ConnectionError, ray.exceptions.RayError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise RunFailed(f"can't join the Ray cluster at {address}: {cause}") from error


def _use_loopback() -> None:
    from ray._private import ray_constants

    ray_constants.ENABLE_RAY_CLUSTER = False


@contextlib.contextmanager
def _ending_processes_of(node: Any) -> Iterator[None]:
    """Ray's own shutdown can leave workers as orphans, so they are listed before it."""
    processes: list[psutil.Process] = []
    for started in node.all_processes.values() if node else ():
        for entry in started:
            with contextlib.suppress(psutil.Error):
                parent = psutil.Process(entry.process.pid)
                processes += [parent, *parent.children(recursive=True)]
    try:
        yield
    finally:
        for process in processes:
            with contextlib.suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(processes, timeout=1)
