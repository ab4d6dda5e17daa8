"""Starting the service, and stopping it cleanly."""

import asyncio
import contextlib
import functools
import http.client
import logging
import signal
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from c4league.errors import BadRequest, RunFailed
from c4league.runtime import cluster
from c4serve import DRAIN_SECONDS, REPLICA_CPUS
from c4serve.host.proxy import choose_proxy
from c4serve.host.proxy_patches import CONTROLLER_OPTIONS
from c4serve.host.watchdog import watched_folder
from c4serve.settings import ServiceSettings

APPLICATION = "c4league"
HEALTHY_WITHIN_SECONDS = 60


def run_server(settings: ServiceSettings, port: int, address: str | None) -> None:
    """Until Ctrl-C or SIGTERM."""
    if not 1 <= port <= 65535:
        raise BadRequest(f"--port must be from 1 to 65535, not {port}")
    if address is None:
        require_free(settings.host, port)
    else:
        cluster.require_reachable(address)
    print("Starting...", flush=True)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        if address is None:
            choose_proxy(settings.host, stack.enter_context(watched_folder()), settings.replicas)
            _shield_ray_from_signals()
        stack.enter_context(cluster.connect(address, cpus=settings.replicas + 1))
        cluster.require_room([{"CPU": REPLICA_CPUS}] * (settings.replicas + 1), "lower --replicas")
        for number in (signal.SIGINT, signal.SIGTERM):  # Ray has just set its own for SIGTERM.
            signal.signal(number, signal.default_int_handler)
        url = stack.enter_context(serving(settings, port, ray_outlives=address is not None))
        print(f"Serving at {url} (Ctrl-C stops it)", flush=True)
        while True:
            time.sleep(3600)


@contextlib.contextmanager
def serving(settings: ServiceSettings, port: int, *, ray_outlives: bool = True) -> Iterator[str]:
    """Deploy on the Ray that this process is connected to. Yields the service's address."""
    from ray import serve
    from ray.exceptions import RayError

    logging.getLogger("ray.serve").setLevel(logging.ERROR)
    others = serve.status().applications
    if APPLICATION in others:
        raise BadRequest(f"this cluster already serves {APPLICATION}; stop that service first")
    quiet = {"log_level": "WARNING", "enable_access_log": False}
    # Our imports overlap Serve's start. Replicas can't: HAProxy would wait for them, and time out.
    starting = ThreadPoolExecutor(1).submit(
        serve.start,
        http_options={"host": settings.host, "port": port},
        logging_config=quiet,
        controller_options=CONTROLLER_OPTIONS,
    )
    from c4serve.app import application, listening_at

    replicas = None
    try:
        try:
            starting.result()
            replicas = serve.run(application(settings), name=APPLICATION)
        except (RuntimeError, TimeoutError, RayError) as error:
            cause = str(error).strip().splitlines()[-1]
            raise RunFailed(f"the service didn't start: {cause}") from error
        host, port = listening_at()  # A Serve that was running already keeps its own.
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        if not ray_outlives:
            _wait_until_healthy(host, port)
        yield url
    finally:
        deadline = time.monotonic() + DRAIN_SECONDS
        if replicas is not None:
            with contextlib.suppress(Exception):  # Whatever state they are in, they are deleted.
                asyncio.run(_drain(replicas, DRAIN_SECONDS))
        # Unlike a shutdown, this waits for requests too. Its own wait would end after a minute.
        serve.delete(APPLICATION, _blocking=False)
        while APPLICATION in serve.status().applications and time.monotonic() < deadline:
            time.sleep(0.1)
        if ray_outlives and not others:
            serve.shutdown()


def _shield_ray_from_signals() -> None:
    """Give Ray's processes groups of their own, so that a SIGTERM to ours leaves them to drain.

    They still end when this process does.
    """
    from ray._private import services

    services.ConsolePopen = functools.partial(services.ConsolePopen, process_group=0)


async def _drain(replicas: Any, seconds: float) -> None:
    """In a loop, because a cluster's settings may leave a handle without one of its own."""
    await replicas.broadcast("drain").results_async(timeout_s=seconds, return_exceptions=True)


def _wait_until_healthy(host: str, port: int) -> None:
    """HAProxy learns of the replicas a moment after Serve calls them ready."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}.get(host, host)
    deadline = time.monotonic() + HEALTHY_WITHIN_SECONDS
    while time.monotonic() < deadline:
        connection = http.client.HTTPConnection(host, port, timeout=5)
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(connection),
        ):
            connection.request("GET", "/healthz")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.05)
    raise RunFailed(f"the service started, but doesn't answer on port {port}")


def require_free(host: str, port: int) -> None:
    """Serve would share a taken port in silence, and get half of its traffic."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise BadRequest(f"can't listen on {host} port {port}: {cause}") from error
