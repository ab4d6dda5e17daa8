"""Starting a service on loopback, and loading it with wrk."""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

from c4serve.host.proxy import free_port

SERVE = [sys.executable, "-m", "c4league", "serve", "--port"]
_IN_TURN = """
local requests, count = {}, 0
function init(arguments)
    for body in io.lines(arguments[1]) do
        table.insert(requests, wrk.format("POST", nil, nil, body))
    end
end
function request()
    count = count + 1
    return requests[count % #requests + 1]
end
"""


@dataclass(frozen=True)
class Service:
    process: psutil.Process
    client: httpx.Client
    start_seconds: float  # From the command to the first move.


@dataclass(frozen=True)
class Load:
    rate: float
    median_ms: float
    requests: int


@contextlib.contextmanager
def running(command: Sequence[object], folder: Path) -> Iterator[Service]:
    """The command's last argument is to be the port."""
    port = free_port()
    started = time.monotonic()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen([*map(str, command), str(port)], cwd=folder, **quiet)
    try:
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300) as client:
            while not _answers(client):
                if process.poll() is not None:
                    sys.exit(f"{command} ended with status {process.returncode}")
                time.sleep(0.05)
            yield Service(process, client, time.monotonic() - started)
    finally:
        process.terminate()
        process.wait()


def replica_of(service: Service) -> psutil.Process:
    family = service.process.children(recursive=True)
    return next(each for each in family if "c4league:moves" in " ".join(each.cmdline()))


def load(service: Service, path: str, bodies: list[dict], connections: int, seconds: int) -> Load:
    """Posts the bodies in turn; with none, it gets the path."""
    with tempfile.TemporaryDirectory() as scratch:
        script, lines = Path(scratch) / "script.lua", Path(scratch) / "bodies"
        script.write_text(_IN_TURN)
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout=60", "--latency"]
        url = f"{service.client.base_url}{path}"
        command += ["-s", str(script), url, "--", str(lines)] if bodies else [url]
        report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(report)
    median, unit = re.findall(r"50%\s+([0-9.]+)(\w+)", report)[0]
    return Load(
        rate=float(re.findall(r"Requests/sec:\s+([0-9.]+)", report)[0]),
        median_ms=float(median) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit],
        requests=int(re.findall(r"([0-9]+) requests in", report)[0]),
    )


def _answers(client: httpx.Client) -> bool:
    with contextlib.suppress(httpx.TransportError):
        return client.post("/v1/move", json={"moves": "4"}).status_code == 200
    return False
