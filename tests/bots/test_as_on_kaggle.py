"""Each bot plays the same games here and in Kaggle's own runner."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from c4league.bots import sandbox
from tests.bots.support import LEFTMOST, SAMPLES, game_of, own, sandboxed, written

PICK = "obs.board.index(0)"
HIDING = (
    "import functools\ndef timed(f):\n {}\n def inner({}): return f({})\n return inner\n@timed\n"
)
# What plays there, to the same moves.
PLAYS = {
    "no_arguments": "import itertools\nn = itertools.count()\ndef agent(): return next(n) % 7",
    "one_argument": "def agent(obs): return obs['board'].index(0)",
    "more_arguments": f"def agent(obs, config, depth=2): return {PICK}",
    "callable_object": f"class A:\n def __call__(self, obs, config): return {PICK}\nagent = A()",
    "method": f"class A:\n def act(self, obs, config): return {PICK}\nagent = A().act",
    "honest_decorator": HIDING.format("@functools.wraps(f)", "obs, config", "obs")
    + f"def agent(obs): return {PICK}",
    "any_arguments": "n = [0]\ndef agent(*args):\n n[0] += 1\n return (n[0] + len(args)) % 7",
    "asks_for_its_file": "try:\n here = __file__\nexcept NameError:\n pass\n" + LEFTMOST,
    "sibling_at_the_top": f"import order\ndef agent(obs):\n import order\n return {PICK}",
    "mends_its_path": "import os, sys\ndef agent(obs, config):\n"
    " sys.path.append(os.path.dirname(config['__raw_path__']))\n"
    f" import other_order\n return {PICK}",
    "reads_what_it_is_told": "def agent(obs, config):\n"
    " told = [obs.step, obs.mark, obs.remainingOverageTime]\n"
    " told += [sorted(obs), sorted(config), __name__]\n"
    " told += [config[name] for name in sorted(config) if name[0] != '_']\n"
    " free = [c for c in range(7) if not obs.board[c]]\n"
    " return free[sum(str(told).encode()) % len(free)]",
    "own_board": SAMPLES / "own_board.py",
}
# What fails there and here, at the same move.
FAILS = {
    "fills_a_column": ("def agent(obs): return 3", "action 3 has no room"),
    "text": ("def agent(obs): return '3'", "returned '3'"),
    "helper_after_agent": (
        SAMPLES / "helper_after_agent.py",
        "open_columns, was called; for another, say helper_after_agent.py:agent",
    ),
    "class_after_agent": (LEFTMOST + "class Node:\n def __init__(self, a, b): pass", "Node, was"),
}
# What plays only here, and the word that says why.
CRASHES_THERE = {
    "late_import": (SAMPLES / "late_import.py", "sibling preferences late"),
    "decorator": (HIDING.format("", "*args", "*args") + LEFTMOST, "decorator"),
    "wraps": (HIDING.format("@functools.wraps(f)", "*a, **k", "*a") + LEFTMOST, "decorator"),
    "object_of_one_argument": (
        f"class A:\n def __call__(self, obs): return {PICK}\nagent = A()",
        "callable object",
    ),
    "method_of_one_argument": (
        f"class A:\n def act(self, obs): return {PICK}\nagent = A().act",
        "method",
    ),
    "numpy_integer": (f"import numpy\ndef agent(obs): return numpy.int64({PICK})", "numpy.int64"),
    "whole_float": (f"def agent(obs): return float({PICK})", "a float"),
    "own_path": ("here = __file__\n" + LEFTMOST, "__file__"),
    "byte_order_mark": ("\ufeff" + LEFTMOST, "byte-order mark"),
}
# With a move time of one second, and one to spare, it gets through one slow move but not two.
SLOW = """import time
def agent(obs):
    if obs.step == 0 or obs.step == 4:
        time.sleep(1.6)
    return int(obs.remainingOverageTime < 0.5) + int(obs.remainingOverageTime < 1)
"""
NONE_AT_FIRST = f"def agent(obs): return {PICK} if obs.step > 3 else None"
RUNNER = """
import json, sys
from kaggle_environments import make

def follower(obs):
    return next(c for c in (3, 2, 4, 1, 5, 0, 6) if not obs.board[c])

def game(path, seat, is_hurried=False):
    env = make("connectx", {"actTimeout": 1} if is_hurried else {})
    if is_hurried:
        env.reset()[seat].observation.remainingOverageTime = 1
        runner = env._Environment__agent_runner([path, follower])
        while not env.done:
            env.step(*runner.act())
    else:
        try:
            env.run([path, follower][:: 1 - 2 * seat])
        except TypeError:
            return "", False
    played = env.steps[1 : None if (is_done := env.state[seat].status == "DONE") else -1]
    return "".join(str(step[n % 2].action + 1) for n, step in enumerate(played)), is_done

paths = json.loads(sys.argv[1])
results = {"slow": game(paths.pop("slow"), 0, True)}
results |= {name: [game(path, 0), game(path, 1)] for name, path in paths.items()}
print(json.dumps(results))
"""


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bots")
    sources = PLAYS | {name: each[0] for name, each in (FAILS | CRASHES_THERE).items()}
    return {
        name: written(folder / name, source, order="", other_order="")
        if isinstance(source, str)
        else source
        for name, source in (sources | {"slow": SLOW, "none": NONE_AT_FIRST}).items()
    }


@pytest.fixture(scope="module")
def on_kaggle(paths):
    """By bot, for each seat: the moves, and whether it played to the end."""
    bots = {name: str(path) for name, path in paths.items()} | {
        "archive": str(SAMPLES / "archive/main.py")
    }
    command = [sys.executable, "-B", "-P", "-c", RUNNER, json.dumps(bots)]
    # Kaggle's site unpacks an archive before its runner starts.
    done = subprocess.run([*sandbox.mounting(SAMPLES / "archive"), *command], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout.splitlines()[-1])


def here(spec):
    with closing(spec.with_move_time(2).load()) as bot:
        games = [game_of(bot, seat) for seat in range(2)]
    return [[moves, not fault] for moves, fault in games], games[0][1]


@pytest.mark.parametrize("name", PLAYS)
def test_a_bot_that_plays_there_makes_the_same_moves(name, paths, on_kaggle, caplog):
    assert here(own(paths[name]))[0] == on_kaggle[name]
    assert (len(on_kaggle[name][0][0]) > 6, caplog.text) == (True, "")


def test_none_is_played_as_it_is_there_with_one_warning(paths, on_kaggle, caplog):
    assert here(own(paths["none"]))[0] == on_kaggle["none"]
    assert on_kaggle["none"][0][1]
    assert ["returned None" in each for each in caplog.messages] == [True]


@pytest.mark.parametrize("name", FAILS)
def test_a_bot_that_fails_there_forfeits_at_the_same_move(name, paths, on_kaggle, caplog):
    games, fault = here(own(paths[name]))
    assert "plays here" not in caplog.text
    assert games == on_kaggle[name]
    assert FAILS[name][1] in fault.message


@pytest.mark.parametrize("name", CRASHES_THERE)
def test_what_would_crash_there_is_named_once(name, paths, on_kaggle, caplog):
    games, _ = here(own(paths[name]))
    assert [each[1] for each in games + on_kaggle[name]] == [True, True, False, False]
    (warning,) = caplog.messages
    assert "would crash on Kaggle" in warning
    assert CRASHES_THERE[name][1] in warning


@pytest.mark.parametrize("name", ["archive", "archive/main.py", "submission.tar.gz"])
def test_a_submission_reads_its_files_from_kaggles_folder(name, on_kaggle):
    assert here(own(SAMPLES / name))[0] == on_kaggle["archive"]
    assert on_kaggle["archive"][0][1]


def test_it_does_so_in_the_sandbox_and_without_bubblewrap(on_kaggle, tmp_path, monkeypatch):
    assert here(sandboxed(SAMPLES / "submission.tar.gz", tmp_path))[0] == on_kaggle["archive"]
    monkeypatch.setattr(sandbox, "_can_mount", lambda: False)
    assert here(own(SAMPLES / "archive"))[0] == on_kaggle["archive"]


def test_spare_time_is_spent_and_told_as_it_is_there(paths, on_kaggle):
    with closing(own(paths["slow"], move_time=1, spare_time=1).load()) as bot:
        moves, fault = game_of(bot, 0)
    assert [moves, False] == on_kaggle["slow"] == ["1434", False]
    assert fault.cause == "timeout"


def test_a_slow_first_move_is_paid_from_the_sixty_spare_seconds():
    with closing(own(SAMPLES / "slow_first_move.py", move_time=2).load()) as bot:
        assert game_of(bot, 0)[1] is None


def test_naming_agent_mends_the_game_here_and_says_that_kaggle_would_not(caplog):
    assert here(own(SAMPLES / "helper_after_agent.py", "agent"))[1] is None
    assert "Kaggle calls the last callable, open_columns" in caplog.text
