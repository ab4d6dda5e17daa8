"""Real members, positions and processes for the tests."""

import contextlib
import functools
import json
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from c4league.game.position import Position
from c4league.game.rules import USUAL, Rules
from c4league.league.card import Training
from c4league.league.checkpoint import new_torch_policy, write_checkpoint
from c4league.league.store import League
from c4league.nets.compiled import weight_shapes
from c4serve.host.proxy import free_port

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "c4league"]
API_KEY = "open-sesame"
SMALL = ("--width", 16, "--blocks", 1, "--workers", 0, "--no-bundled")
# Each line length, one word and two, and 8 lanes and 16. Every further kind means compiling.
SAMPLE_RULES = [USUAL, Rules(8, 7), Rules(4, 4, 3), Rules(9, 6, 5), Rules(9, 9, 6)]
DRAWN_GAME = "547125662261271266215743771576315353334444"


def random_weights(seed, width=16, blocks=1, rules=USUAL):
    generator = np.random.default_rng(seed)
    shapes = weight_shapes(rules, width, blocks).items()
    return {name: generator.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes}


def new_policy(seed, rules=USUAL):
    weights = {f"network.{name}": w for name, w in random_weights(seed, rules=rules).items()}
    model = "c4league.nets.torch_model.ResidualModel"
    return new_torch_policy(rules, model, {"width": 16, "blocks": 1}, weights)


def training_of(run, **changes):
    fields = {"algorithm": "ppo", "framework": "torch", "network": {"width": 16, "blocks": 1}}
    return Training(**{"run": run, "games": 0, "cpu_seconds": 0, "seed": 0} | fields | changes)


def publish_untrained(league, run="toy", seed=0, rules=USUAL, **card):
    write = functools.partial(write_checkpoint, new_policy(seed, rules))
    return league.publish(training_of(run, seed=seed, rules=rules, **card), write)


def publish_copy(league, run, source, **card):
    """The same weights under a new id."""

    def copy(folder):
        for name in source.card.files:
            (folder / name).write_bytes((source.folder / name).read_bytes())

    training = training_of(run, rules=source.rules, network=source.card.network, **card)
    return league.publish(training, copy)


def bundled_league():
    return League.open(ROOT / "no-such-league")


def live_positions(count, seed=0, plies=range(36), rules=USUAL):
    generator, positions = random.Random(seed), []
    while len(positions) < count:
        position = Position(rules)
        for _ in range(generator.choice(plies)):
            if position.legal_actions:
                position = position.play(generator.choice(position.legal_actions))
        if position.status == "playing":
            positions.append(position)
    return positions


def metrics(folder, name):
    path = folder / "runs" / name / "metrics.jsonl"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def run_command(*arguments, cwd):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done


@contextlib.contextmanager
def started(command, **options):
    """In a process group of its own, as a terminal would start it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = psutil.Popen(list(map(str, command)), start_new_session=True, **pipes | options)
    try:
        yield process
    finally:
        if process.poll() is None:
            for each in [*process.children(recursive=True), process]:
                with contextlib.suppress(psutil.Error):
                    each.kill()
        process.wait()


def press_ctrl_c(process):
    """Returns what it printed, once it has ended and left nothing behind."""
    children = process.children(recursive=True)
    os.killpg(process.pid, signal.SIGINT)
    output, _ = process.communicate(timeout=180)
    assert children
    assert [child for child in children if alive(child)] == []
    return output


def named(process, words):
    found = []
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] if words in " ".join(child.cmdline()) else []
    return found


def alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def outside_ray(**variables):
    """The environment as it was before a Ray in this process set its variables."""
    return {name: v for name, v in os.environ.items() if not name.startswith("RAY_")} | variables


def read_until(process, words):
    lines = []
    for line in process.stdout:
        lines.append(line)
        if words in line:
            return line
    raise AssertionError(f"it ended with: {''.join(lines[-20:])}")


def metric(client, name, **labels):
    """Summed over the replicas."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(client.get("/metrics").text)
        for sample in family.samples
        if sample.name == f"c4league_{name}" and labels.items() <= sample.labels.items()
    )


@contextlib.contextmanager
def served(command, *arguments, port=None, **options):
    port = port or free_port()
    with (
        started([*command, "serve", "--port", port, *arguments], **options) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
    ):
        read_until(process, "Serving at")
        yield process, client
