import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass

# The tests keep every core busy, which makes threads that wait for one another very slow.
os.environ["OMP_NUM_THREADS"] = "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # For tests that import onnxruntime themselves.

import pytest
from hypothesis import settings

from c4league.cli import main
from c4league.game.rules import USUAL
from c4league.league.store import League
from c4league.league.titles import best_member
from c4league.runtime import cluster
from c4league.runtime.startup import collect_garbage_seldom
from tests.support import bundled_league

collect_garbage_seldom()
# Run in a shell's background, the tests and every command that they start would ignore Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share Serve, or a file, run in one process and in order."""
    for item in items:
        on_serve = item.get_closest_marker("on_serve")
        item.add_marker(pytest.mark.xdist_group("serve" if on_serve else item.path.stem))
        if on_serve or {"ray_address", "browser", "firefox"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # Quick files come last, so that the processes end together.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def pytest_sessionstart(session):
    """Compile the largest kernels side by side, or each process would compile them all."""
    if not hasattr(session.config, "workerinput") and session.config.option.numprocesses:
        calls = ("load_agent('starter-v1@9').move('44')", "solve('4444443333')")
        for process in [
            subprocess.Popen([sys.executable, "-c", f"import c4league; c4league.{call}"])
            for call in calls
        ]:
            process.wait()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A log may name a file that isn't UTF-8, which pytest's processes can't send each other."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report


@pytest.fixture(autouse=True)
def _exact_floats():
    """The search learner has its thread flush the smallest floats, which Hypothesis refuses."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def ray_address():
    with cluster.connect(cpus=4) as address:
        yield address


@pytest.fixture
def league(tmp_path):
    """Empty, and without the bundled members."""
    return League.open(tmp_path / "league", bundled=False)


@pytest.fixture(scope="session")
def champion():
    return best_member(bundled_league(), USUAL)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def refusal(self):
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self.err
        return self.err


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """The command, in this process, from an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run
