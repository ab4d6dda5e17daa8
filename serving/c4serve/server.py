"""Starting the service, and stopping it cleanly."""

import contextlib
import logging
import signal
import socket
import time
from collections.abc import Iterator

from c4league import cluster
from c4league.errors import BadRequest, RunFailed
from c4serve.settings import ServiceSettings

APPLICATION = "c4league"


def run_server(settings: ServiceSettings, port: int, address: str | None) -> None:
    """Until Ctrl-C or SIGTERM."""
    host = settings.host
    if address is None:
        require_free(host, port)
    print("Starting...", flush=True)
    with (
        contextlib.suppress(KeyboardInterrupt),
        cluster.connect(address, cpus=settings.replicas + 1),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has just set its own.
        with serving(settings, port, ray_outlives=address is not None):
            shown = f"[{host}]" if ":" in host else host
            print(f"Serving at http://{shown}:{port} (Ctrl-C stops it)", flush=True)
            while True:
                time.sleep(3600)


@contextlib.contextmanager
def serving(settings: ServiceSettings, port: int, *, ray_outlives: bool = True) -> Iterator[None]:
    """Deploy on the Ray that this process is connected to."""
    from ray import serve

    from c4serve.app import application

    quiet = {"log_level": "WARNING", "enable_access_log": False}
    logging.getLogger("ray.serve").setLevel(logging.ERROR)
    alone = not serve.status().applications
    serve.start(http_options={"host": settings.host, "port": port}, logging_config=quiet)
    try:
        try:
            serve.run(application(settings), name=APPLICATION)
        except RuntimeError as error:
            cause = str(error).strip().splitlines()[-1]
            raise RunFailed(f"the service didn't start: {cause}") from error
        yield
    finally:
        serve.delete(APPLICATION)  # Unlike a shutdown, this lets requests in flight finish.
        if alone and ray_outlives:
            serve.shutdown()


def require_free(host: str, port: int) -> None:
    """Serve would share a taken port in silence, and get half of its traffic."""
    if not 1 <= port <= 65535:
        raise BadRequest(f"--port must be from 1 to 65535, not {port}")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise BadRequest(f"can't listen on {host} port {port}: {cause}") from error
