"""Each bot here tries one thing, of a fixed size, on files and servers that the test sets up."""

import json
import os
import socket
from contextlib import closing

import psutil
import pytest

from c4league import limits
from c4league.bots import sandbox
from c4league.errors import BadRequest, Forfeit
from tests.bots.support import EMPTY, sandboxed, written
from tests.support import ROOT

MB = 2**20
# A sandbox's prints are dropped, so it reports in an exception.
TRIES = """import json, os, socket, subprocess, sys, threading, time
def works(code):
    try:
        exec(code)
    except (OSError, ImportError, MemoryError, RuntimeError):
        return False
    return True
def agent(obs):
    raise Exception(json.dumps([n for n, code in enumerate({}) if works(code)]))
"""


def fault_of(source, folder, **fields):
    spec = sandboxed(written(folder, source), folder, **fields)
    with closing(spec.load()) as bot, pytest.raises(Forfeit) as caught:
        bot.move(EMPTY, 0)
    return caught.value


def those_that_work(attempts, folder):
    message = fault_of(TRIES.format(attempts), folder).message
    numbers = json.loads(message.partition("Exception: ")[2].partition(" (line")[0])
    return [attempts[number] for number in numbers]


def test_it_has_no_network_no_secrets_and_none_of_our_files(tmp_path, monkeypatch):
    for name in ("C4LEAGUE_API_KEY", "C4LEAGUE_BOT_TOKEN"):
        monkeypatch.setenv(name, "hunter2")
    (secret := tmp_path / "secret").write_text("hunter2")
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket(socket.AF_UNIX) as local:
        local.bind(name := f"\0c4league-test-{os.getpid()}")
        local.listen()
        packages = next(each for each in sandbox._packages() if sandbox._in_a_prefix(each))
        refused = [
            f"socket.create_connection({server.getsockname()}, 5)",
            f"socket.socket(socket.AF_UNIX).connect({name!r})",
            f"open({str(secret)!r})",
            "__import__('mmap').mmap(-1, 4096)",
            "__import__('mmap').mmap(os.open('/dev/zero', os.O_RDWR), 4096)",
            f"open({str(tmp_path / 'planted')!r}, 'w')",
            f"os.listdir({str(tmp_path / 'frozen')!r})",
            f"open({str(ROOT / 'c4league/limits.py')!r})",
            f"os.stat({str(ROOT / 'checkpoints')!r})",
            f"open('{packages}/bitbully/__init__.py')",
            f"os.stat('/proc/{os.getpid()}/cwd/pyproject.toml')",
            "import c4league",
            "import bitbully",
            "if 'hunter2' not in str(os.environ) + open('/proc/1/environ').read(): raise OSError",
            *(f"open('{each}/planted', 'x')" for each in ("", "/dev", "/kaggle_simulations/agent")),
        ]
        allowed = ["import numpy", "open('notes', 'w')", "subprocess.run(['ls'], check=True)"]
        allowed += ["open('/kaggle_simulations/agent/main.py')"]
        assert those_that_work(refused + allowed, tmp_path) == allowed
        for listener in (server, local):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()
    assert not (tmp_path / "planted").exists()


def test_memory_disk_and_processes_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SANDBOX_MEMORY_BYTES", 200 * MB)
    monkeypatch.setattr(limits, "SANDBOX_DISK_BYTES", 4 * MB)
    monkeypatch.setattr(limits, "SANDBOX_PROCESSES", 8)
    fill = "for n in range({}): os.write(os.open(f'{}/{{n}}', 65), bytes(2**19))"
    start = "for _ in range({}): subprocess.Popen(['sleep', '30'])"
    allowed = [f"bytearray({50 * MB})", fill.format(3, "/tmp"), start.format(4)]
    refused = [f"bytearray({300 * MB})", fill.format(6, "/tmp"), fill.format(6, "/dev/shm")]
    refused += [start.format(8), "threading.Thread().start()", "os.memfd_create('uncounted')"]
    assert those_that_work(allowed + refused, tmp_path) == allowed


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (
            f"os.fork(), os.fork(); held = b'x' * {40 * MB}",
            "its processes took over 100 MB of memory",
        ),
        ("[open(str(n), 'w').close() for n in range(300)]", "it made over 100 files"),
    ],
)
def test_limits_hold_for_all_of_its_processes_together(tmp_path, monkeypatch, code, said):
    monkeypatch.setattr(limits, "SANDBOX_MEMORY_BYTES", 100 * MB)
    monkeypatch.setattr(limits, "SANDBOX_FILES", 100)
    assert said in fault_of(f"import os, time\n{code}\ntime.sleep(20)", tmp_path).message


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (f"b'x' * {MB}", "a reply of over"),
        (r"b'[' * 5000 + b'\n'", "wrote to the channel"),
        (r"""b'{"action": [3]}\n'""", "wrote to the channel"),
        (r"""b'{"action": true}\n'""", "returned True"),
        (r"""b'{"error": "%s"}\n' % (b'\\u001b' * 5000)""", r"crashed: \x1b\x1b"),
        ("b'{'", "took over 0.5 s"),
    ],
)
def test_what_it_sends_back_is_not_trusted(tmp_path, sent, said):
    source = f"""import gc, socket, time
def agent(obs):
    next(each for each in gc.get_objects() if type(each) is socket.socket).sendall({sent})
    time.sleep(20)
"""
    fault = fault_of(source, tmp_path, move_time=0.5 if "took" in said else 10, spare_time=0)
    assert (said in fault.message, len(fault.in_full) < 3000) == (True, True)


def test_its_prints_are_dropped_and_its_processes_end_with_it(tmp_path, capfd):
    source = f"""import subprocess, sys
subprocess.Popen(["sleep", "31"], start_new_session=True)
def agent(obs):
    print("x" * {4 * MB}), print("y" * {4 * MB}, file=sys.stderr)
    return 3
"""
    before = set(psutil.Process().children(recursive=True))
    with closing(sandboxed(written(tmp_path, source), tmp_path).load()) as bot:
        assert bot.move(EMPTY, 0) == 3
        started = set(psutil.Process().children(recursive=True)) - before
        (sleeper,) = (each for each in started if each.name() == "sleep")
        assert sleeper.uids().real != 0
    assert (any(each.is_running() for each in started), *capfd.readouterr()) == (False, "", "")


@pytest.mark.parametrize(
    ("program", "cause"),
    [(None, "no program bwrap"), ("echo 'bwrap: No permissions' >&2; exit 1", "No permissions")],
)
def test_where_it_cannot_run_an_entrant_is_refused(tmp_path, monkeypatch, program, cause):
    for name in ("bwrap", "setpriv") if program else ():
        (tmp_path / name).write_text(f"#!/bin/sh\n{program}")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    sandbox.require_sandbox.cache_clear()
    spec = sandboxed(written(tmp_path, "agent = lambda: 3"), tmp_path, memory="none")
    for use in (spec.require_ready, lambda: spec.load().move(EMPTY, 0)):
        with pytest.raises(BadRequest, match=f"{cause}.*apt install bubblewrap"):
            use()
