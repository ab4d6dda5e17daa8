"""Bots in files, each in a real process of its own."""

import gc
import importlib.util
import json
import os
import pickle
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pytest

import c4league
from c4league.bots import files, playing
from c4league.cli import main
from c4league.errors import Forfeit, UnknownAgent
from c4league.game.position import as_boards
from c4league.names.resolving import resolve
from c4train.play.pool import Opponent, Pool, by_bot
from tests.support import ROOT, alive, live_positions, started, wait_for

LEFTMOST = "def agent(observation, configuration):\n    return observation.board.index(0)\n"
# It crashes unless each position follows its last, and it is the only game that its helper sees.
REMEMBERS = """
import helper
last = None
def agent(obs, config):
    global last
    if last is None:
        helper.game = last = list(obs.board)
    else:
        assert helper.game is last or not ALONE
        assert sum(a != b for a, b in zip(last, obs.board)) == 2
        assert obs.step == 42 - last.count(0) + 2
        last[:] = obs.board
    open("calls", "a").write("x" if last.count(0) == first.setdefault(0, last.count(0)) else ".")
    return [c for c in range(7) if not obs.board[c]][obs.step % 2 - 1]
first = {}
"""
# Its second move is the fault.
FAULTY = """import os, subprocess, sys, time
def agent(obs, config):
    if not os.path.exists("done") and os.path.exists("begun"):
        open("done", "w").close()
        {}
    open("begun", "w").close()
    return obs.board.index(0)
"""
HANGS_WITH_A_CHILD = """import os, subprocess
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
daemon = subprocess.check_output("sleep 600 >&- & echo $!", shell=True, start_new_session=True)
with open("pids", "w") as file:
    print(os.getpid(), child.pid, int(daemon), file=file)
def agent(obs):
    open("asked", "w").close()
    10**10**10  # This never lets go of Python's lock.
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Fails a test that leaves a process behind."""
    monkeypatch.chdir(tmp_path)
    # Many of these bots count their calls. The trial games are tested in tests/bots.
    monkeypatch.setattr(files, "memory_of", lambda _: "harmless")
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


def written(source, name="bot.py", encoding="utf-8"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(source, encoding)
    return name


def records():
    return [json.loads(line) for line in Path("games").read_text().splitlines()]


def test_kaggles_own_bots_play_and_a_seed_repeats_their_games(cli):
    package = Path(importlib.util.find_spec("kaggle_environments").origin).parent
    file = package / "envs/connectx/connectx.py"
    assert cli("move", "121212", "--agent", f"{file}:negamax_agent", "--json").json["column"] == 1
    games = []
    for _ in range(2):
        flags = ("--games", 6, "--records", "games", "--json")
        reply = cli("match", f"{file}:random_agent", "negamax-4", *flags).json
        assert (reply["losses"], reply["forfeits"]) == (6, {"a": 0, "b": 0})
        games.append(records())
    assert games[0] == games[1]
    assert all(4 <= game["opening"] <= 8 for game in games[0])
    assert not list(Path("checkpoints").glob("matches/*"))


def test_a_bot_is_called_as_kaggle_calls_it():
    written("def pick(board): return board.index(0)", "my bots/helper.py")
    source = """
import copy, numpy, helper
def one(obs): return numpy.int64(helper.pick(obs["board"]))
def last(obs, config):  # é
    assert obs.board[35] == obs["board"][35] == 1 and obs.board[0] == 2
    assert (obs.mark, obs.step, config.rows, config["columns"], config.inarow) == (1, 6, 6, 7, 4)
    twin = copy.deepcopy(obs)
    twin.mark = 2
    assert (twin["mark"], obs.mark, config.actTimeout) == (2, 1, 7)
    return 5.0
if __name__ == "__main__":
    raise SystemExit
"""
    file = written(source, "my bots/bot.py", "utf-8-sig")
    with c4league.load_agent(file, move_time=7) as bot:
        assert (bot.name, bot.move("111111").action) == (file, 5)
    assert c4league.load_agent(f"{file}:one").move("111111").action == 1


def test_a_bots_files_are_decoded_as_python_would(cli):
    written("# coding: cp1251\nword = 'ход'", "helper.py", "cp1251")
    source = "# -*- coding: koi8-r -*-\r\nimport helper\r\n"
    source += "agent = lambda: ['да', 'ход'].index(helper.word)"
    assert cli("move", "--agent", written(source, encoding="koi8-r"), "--json").json["action"] == 1
    assert "encoding" in cli("move", "--agent", written(LEFTMOST, encoding="utf-16")).refusal


def test_a_bot_sees_only_the_variables_that_are_meant_for_it(monkeypatch):
    ours = {"C4LEAGUE_API_KEY": "secret", "ANY_TOKEN": "secret", "C4LEAGUE_BOT_DEPTH": "3"}
    for name, value in ours.items():
        monkeypatch.setenv(name, value)
    file = written("import json, os\njson.dump(dict(os.environ), open('seen', 'w'))\n" + LEFTMOST)
    c4league.load_agent(file).close()
    seen = json.loads(Path("seen").read_text())
    assert "secret" not in seen.values()
    assert (seen["DEPTH"], seen["OMP_NUM_THREADS"], seen["PATH"]) == ("3", "1", os.environ["PATH"])


def test_an_edit_changes_neither_a_restarted_bot_nor_its_later_matches(cli):
    written("edited = False", "parts/helper.py")
    file = written("""import os
from parts.helper import edited
def agent(obs):
    if not os.path.exists("done"):
        open("done", "w").close()
        for name in ("bot.py", "parts/helper.py"):
            with open(name, "w") as file:
                file.write("edited = True; agent = lambda: 9")
        os._exit(1)
    return 9 if edited else obs.board.index(0)
""")
    done = cli("tournament", file, "random", "negamax-1", "--games", 4, "--json")
    assert done.json["forfeits"] == {file: 1}
    assert "returned 9" in cli("move", "--agent", file).err


def test_a_bot_remembers_each_game_and_no_other(cli):
    written("game = None", "helper.py")
    file = written("ALONE = True" + REMEMBERS)
    reply = cli("match", file, file, "--games", 6, "--json").json
    assert reply["forfeits"] == {"a": 0, "b": 0}
    calls = Path("calls").read_text()
    assert (calls.count("x"), "." in calls) == (12, True)


def test_a_bot_remembers_each_of_the_games_that_it_plays_at_once():

    written("game = None", "helper.py")
    bot = written("ALONE = False" + REMEMBERS)
    envs = gymnasium.make_vec(
        "c4league.envs:ConnectFour-v0", 3, opponent=bot, seat="first", opening=0
    )
    envs.reset(seed=0)
    for actions in ([1, 2, 3], [4, 4, 4], [5, 5, 5]):
        assert not envs.step(actions)[2].any()
    envs.close()
    assert Path("calls").read_text() == "xxx......"


@pytest.mark.parametrize(
    ("fault", "cause", "said"),
    [
        ("1 / 0", "error", "ZeroDivisionError: division by zero (line 5)"),
        ("sys.exit('\\x1b[2J')", "error", r"SystemExit: \x1b[2J"),
        ("os._exit(3)", "error", "exited with status 3"),
        ("os.kill(os.getpid(), 9)", "error", "Killed"),
        ("input()", "error", "EOFError"),
        ("time.sleep(600)", "timeout", "over 1.5 s"),
        ("return 7", "illegal_move", "returned 7, but actions are 0 to 6"),
        ("return True", "illegal_move", "returned True"),
        ("return []", "illegal_move", "returned []"),
    ],
)
def test_a_fault_costs_one_game_and_its_cause_is_shown(cli, fault, cause, said):
    flags = ("--games", 4, "--move-time", 1.5 if cause == "timeout" else 60, "--records", "games")
    flags += ("--spare-time", 0)
    done = cli("match", written(FAULTY.format(fault)), "negamax-1", *flags, "--json")
    assert (done.json["forfeits"], said in done.err) == ({"a": 1, "b": 0}, True)
    (game,) = (game for game in records() if "forfeit" in game)
    assert (game["forfeit"], said in game["forfeit_message"]) == (cause, True)
    assert game["status"] == ("second_wins" if game["first"] == "bot.py" else "first_wins")
    if fault == "1 / 0":
        assert game["forfeit_traceback"] in done.err
        assert game["forfeit_traceback"].splitlines()[1].endswith('bot.py", line 5, in agent')


def test_a_bot_that_always_crashes_loses_its_games_and_stops_no_tournament(cli):
    file = written("def agent(obs, config): return obs.bord")
    done = cli("tournament", file, "random", "negamax-1", "--games", 2, "--json")
    assert done.json["forfeits"] == {file: 4}
    done = cli("move", "4", "--agent", file)
    assert (done.status, "Traceback" in done.err, "'bord'" in done.err) == (1, True, True)
    Path("set").write_text("".join(f"{a}{b} 1 1 1 1 1 1 1\n" for a in "345" for b in "1234567"))
    assert "never made a move" in cli("accuracy", file, "set").err


def test_a_bot_that_forfeits_in_the_terminal_loses(cli):
    done = cli("play", "--second", "--agent", written("agent = lambda: 1 / 0"))
    assert (done.status, "Traceback" in done.out, "You win!" in done.out) == (0, True, True)


def test_the_example_bot_takes_a_win_and_blocks_a_loss():
    with c4league.load_agent(ROOT / "examples/my_bot.py") as bot:
        assert [reply.column for reply in bot.move_many(["121212", "17171", "112233"])] == [1, 1, 4]


def test_prints_go_to_stderr(capfd):

    file = written("import os\nprint('loading')\nos.system('echo more')\n" + LEFTMOST)
    assert main(["match", file, "random", "--games", "2", "--json"]) == 0
    out, err = capfd.readouterr()
    assert (json.loads(out)["games"], err) == (2, "loading\nmore\n" * 2)


def test_in_accuracy_a_forfeit_is_a_move_that_loses(cli):
    Path("set").write_text("111111 - 1 1 1 1 1 1\n4 1 -1 -1 -1 -1 -1 -1\n")
    done = cli("accuracy", written("agent = lambda: 0"), "set", "--mistakes", "out", "--json")
    assert (done.json["mistakes"], done.json["forfeits"]) == (1, 1)
    assert json.loads(Path("out").read_text())["played"] is None
    assert "action 0 has no room" in done.err


@pytest.mark.parametrize(
    ("source", "agent", "cause"),
    [
        (LEFTMOST, "lost.py", "no file 'lost.py'"),
        (LEFTMOST, "bot.py@100", "only members take"),
        (LEFTMOST, "bot.py:agnet", "no function agnet, but has agent"),
        (LEFTMOST + "def drop(a, b, c): pass", "bot.py", "its last callable, drop,"),
        ("x = 1", "bot.py", "defines no function"),
        ("# coding: klingon", "bot.py", "unknown encoding: klingon"),
        ("\ndef agent(:", "bot.py", "line 2"),
        ("\n\nimport nothing", "bot.py", "No module named 'nothing' (line 3)"),
    ],
)
def test_a_file_that_cannot_play_is_refused_before_any_game(cli, source, agent, cause):
    written(source)
    assert cause in cli("match", agent, "random").refusal


def test_a_file_that_never_finishes_loading_is_refused(cli, monkeypatch):
    monkeypatch.setattr(playing, "LOAD_SECONDS", 0.3)
    done = cli("move", "--agent", written("import time; time.sleep(600)"), "--move-time", 0.1)
    assert "took over 0.3 s to load" in done.refusal


def test_somebody_elses_text_names_no_file():
    file = written("open('ran', 'w')\n" + LEFTMOST)
    for name in (file, f"{file}:agent", "lost.py"):
        with pytest.raises(UnknownAgent, match="command line only"):
            c4league.load_agent(name, names_only=True)
    assert not Path("ran").exists()


def bots_processes():
    pids = wait_for(lambda: Path("pids").exists() and Path("pids").read_text().split())
    return [psutil.Process(int(pid)) for pid in pids if psutil.pid_exists(int(pid))]


def test_a_hung_bot_and_its_children_end_with_its_time():
    with pytest.raises(Forfeit, match="took over 1 s"):
        c4league.load_agent(written(HANGS_WITH_A_CHILD), move_time=1, spare_time=0).move()
    assert bots_processes() == []


@pytest.mark.parametrize("move", ["return obs.board.index(0)", "os._exit(0)"])
def test_a_bots_detached_children_end_with_its_match(move):
    c4league.match(written(HANGS_WITH_A_CHILD.replace("10**10**10", move)), "random", games=2)
    assert bots_processes() == []


@pytest.mark.slow
def test_a_hung_bot_and_its_children_end_when_the_command_is_killed():
    command = [sys.executable, "-m", "c4league", "move", "--move-time", 600, "--agent"]
    with started([*command, written(HANGS_WITH_A_CHILD)]) as process:
        processes = bots_processes()
        assert len(processes) == 3
        wait_for(Path("asked").exists)
        for each in (*process.children(), process):  # As a Ray worker ends.
            each.kill()
        wait_for(lambda: not any(map(alive, processes)), 30)


def test_the_example_plays_the_board_of_its_configuration():
    with c4league.load_agent(ROOT / "examples/my_bot.py", rules="9x6x5") as bot:
        assert [bot.move(game).column for game in ("91919292", "9191929")] == [9, 9]
        assert bot.move("919192").column in (4, 5, 6)  # Four in a row is worth nothing here.


def test_a_loaded_bot_can_be_sent_to_another_process():
    with c4league.load_agent(written(LEFTMOST)) as bot:
        written("agent = lambda: 6")
        with pickle.loads(pickle.dumps(bot)) as twin:
            assert twin.move("111111").column == 2


@pytest.mark.parametrize("fault", ["time.sleep(600)", "1 / 0"])
def test_in_training_a_random_move_stands_in_and_a_hang_is_waited_for_seldom(league, fault):
    file = written(f"import time\ndef agent():\n open('calls', 'a').write('.')\n {fault}")
    spec = resolve(str(Path(file).absolute()), league, allow_folders=True)
    pool = Pool({"bot.py": Opponent(spec.with_move_time(0.5).with_spare_time(0).for_training())})
    positions = live_positions(30)
    actions = pool.player("bot.py").decide(as_boards(positions), np.arange(30))[1]
    assert all(a in p.legal_actions for a, p in zip(actions, positions, strict=True))
    assert (by_bot(pool.take_forfeits())["bot.py"]["moves"], pool.take_outcomes()) == (30, {})
    assert len(Path("calls").read_text()) == (1 if "sleep" in fault else 30)
    del pool

    gc.collect()
