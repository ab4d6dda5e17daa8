"""Bots that remember: telling them apart, and giving each game its own copy."""

import pickle
import random
from contextlib import closing

import gymnasium
import numpy as np
import psutil
import pytest

from c4league.agents.player import load_player
from c4league.bots import memory
from c4league.bots.idle import keeping_processes
from c4league.errors import BadRequest, Forfeit
from c4league.game.position import as_boards
from tests.bots.support import EMPTY, LEFTMOST, SAMPLES, game_of, own, sandboxed, written

HEAD = "import os, random, time\ndef free(obs): return [c for c in range(7) if not obs.board[c]]\n"
DICE = "random.SystemRandom().choice(free(obs))"
KINDS = {
    "reads the board": ("def agent(obs): return free(obs)[0]", "none"),
    "reads the step": ("def agent(obs): return free(obs)[obs.step % len(free(obs))]", "none"),
    "seeded chance": ("def agent(obs): return random.choice(free(obs))", "none"),
    "true chance": (f"def agent(obs): return {DICE}", "none"),
    "own generator": ("r = random.Random(1)\ndef agent(obs): return r.choice(free(obs))", "none"),
    "numpy's generator, and a cache": (
        "import numpy\nr, t = numpy.random.default_rng(), {}\n"
        "def agent(obs): return t.setdefault(tuple(obs.board), int(r.choice(free(obs))))",
        "harmless",
    ),
    "timed": (
        "def agent(obs):\n global end\n end, n = time.time() + 0.001, 0\n"
        " while time.time() < end: n += 1\n return free(obs)[n % len(free(obs))]",
        "none",
    ),
    "lazy table": (f"t = []\ndef agent(obs):\n t[:] = t or range(9)\n return {DICE}", "none"),
    "cache": (
        "t = {}\ndef agent(obs): return t.setdefault(tuple(obs.board), free(obs)[0])",
        "harmless",
    ),
    "counts its moves": (
        "def agent(obs, config, n=[]):\n n.append(0)\n return free(obs)[-(len(n) > 9)]",
        "game",
    ),
    "sets up at the first step": (
        f"def agent(obs):\n global t\n if obs.step < 2: t = 1\n return t * {DICE}",
        "game",
    ),
    "learns its seat once": (
        "seat = []\ndef agent(obs):\n seat[:] = seat or [any(obs.board)]\n"
        " return free(obs)[-seat[0]]",
        "game",
    ),
    "counts, and plays by chance": (
        "class A:\n n = 0\n def __call__(self, obs, _):\n  self.n += 1\n"
        f"  return {DICE}\nagent = A()",
        "game",
    ),
    "keeps it in a sibling": (
        "import notes\ndef agent(obs):\n notes.n += 1\n return free(obs)[notes.n % len(free(obs))]",
        "game",
    ),
    "knows only its own openings": (
        "def agent(obs):\n assert obs.step > 5 or obs.board[35::7].count(obs.mark) or obs.step < 2"
        " or obs.board[35]\n return free(obs)[0]",
        "game",
    ),
    "keeps it in a library": (
        "def agent(obs):\n os.n = 0 if obs.step < 2 else os.n + 1\n"
        " return free(obs)[os.n % len(free(obs))]",
        "process",
    ),
    "always crashes": ("def agent(obs): 1 / 0", "harmless"),
}
# It crashes unless it has seen all of its game, with its own moves played.
STRICT = """import random, notes
def agent(obs):
    assert sum(a != b for a, b in zip(notes.board, obs.board)) == min(obs.step, 1), "lost"
    column = random.choice([c for c in range(7) if not obs.board[c]])
    notes.board = list(obs.board)
    notes.board[max(n for n in range(column, 42, 7) if not obs.board[n])] = obs.mark
    return column
"""


@pytest.fixture
def strict(tmp_path):
    folder = written(tmp_path / "strict", "", main=STRICT, notes="board = [0] * 42").parent
    return own(folder, memory="game")


@pytest.mark.parametrize("kind", KINDS)
def test_what_a_bot_remembers_is_found(kind, tmp_path):
    source, expected = KINDS[kind]
    spec = own(written(tmp_path, HEAD + source, notes="n = 0"))
    assert spec.found_memory() == expected
    assert spec.needs_empty_board == (expected in ("game", "process"))
    assert pickle.loads(pickle.dumps(spec)).known.memory == expected
    if expected == "process":
        with pytest.raises(BadRequest, match="many games at once"):
            spec.for_training().require_ready()


@pytest.mark.parametrize(("name", "expected"), [("own_board.py", "game"), ("archive", "none")])
def test_a_slow_trial_is_cut_short_and_errs_toward_the_empty_board(name, expected, monkeypatch):
    assert own(SAMPLES / name).found_memory() == expected
    monkeypatch.setattr(memory, "SECONDS", 0)
    monkeypatch.setattr(memory, "SECONDS_IF_ALIKE", 0)
    assert own(SAMPLES / name).found_memory() == expected


def test_many_peoples_games_are_answered_rightly_by_any_replica(strict, tmp_path, caplog):
    """There are more games than copies, and people take moves back and ask twice."""
    spec = sandboxed(strict.path, tmp_path, memory="game").for_service()
    people = random.Random(0)
    games = [EMPTY.after(str(n % 7 + 1) * (n % 2)) for n in range(80)]
    with closing(spec.load()) as one, closing(spec.load()) as another:
        for _ in range(500):
            if (position := games[number := people.randrange(80)]).status != "playing":
                continue
            position = position.play(
                people.choice([one, one, another]).move(position, people.randrange(99))
            )
            if position.legal_actions and people.random() < 0.9:
                games[number] = position.play(people.choice(position.legal_actions))
    assert (max(game.ply for game in games) > 15, caplog.text) == (True, "")


def test_in_training_each_board_finds_its_games_copy(strict):
    generator, games = np.random.default_rng(0), [EMPTY] * 64
    with load_player(strict.for_training()) as player:
        for _ in range(12):
            # One seed gives many games the same discs, so a board may follow from several.
            actions, forfeits = player.moves_or_forfeits(as_boards(games), np.zeros(64, int))
            assert not forfeits
            games = [game.play(action) for game, action in zip(games, actions, strict=True)]
            games = [
                game.play(generator.choice(game.legal_actions[:3])) if game.legal_actions else EMPTY
                for game in games
            ]
            games = [game if game.legal_actions else EMPTY for game in games]


def test_the_environment_gives_such_a_bot_no_opening(strict, caplog):
    envs = gymnasium.make_vec("c4league.envs:ConnectFour-v0", 8, opponent=strict.path / "main.py")
    _, info = envs.reset(seed=0)
    for _ in range(30):
        *_, info = envs.step(info["action_mask"].argmax(axis=1))
        assert "forfeit" not in info
    envs.close()
    assert "its games start from the empty board" in caplog.text


@pytest.mark.parametrize("moves_are_known", [False, True])
def test_a_position_that_is_not_from_its_game_is_flagged(strict, caplog, moves_are_known):
    with load_player(strict) as player:
        moves = ["444444"] if moves_are_known else None
        forfeits = player.moves_or_forfeits(as_boards([EMPTY.after("444444")]), np.zeros(1), moves)[
            1
        ]
    assert "didn't play its way to" in forfeits[0].message
    assert "may answer worse than in a game" in caplog.text


def test_a_bot_that_remembers_nothing_is_loaded_once_for_separate_positions(tmp_path):
    file = written(tmp_path, "open('loads', 'a').write('.')\n" + LEFTMOST)
    with load_player(own(file, folder=tmp_path, memory="none")) as player:
        assert [each.column for each in player.move_many(["44", "111111", "", "453"])] == [
            1,
            2,
            1,
            1,
        ]
    assert (tmp_path / "loads").read_text() == "."


@pytest.mark.parametrize(
    "leftover",
    [
        "notes.used = True",
        "open('used', 'w').close()",
        "os.makedirs('/dev/shm/used/deep', exist_ok=True)",
        "threading.Thread(target=time.sleep, args=[600]).start()",
        "os.system('sleep 600 &')",
        "import multiprocessing; multiprocessing.set_start_method('fork')",  # It works only once.
    ],
)
def test_a_game_finds_nothing_left_by_the_last(tmp_path, leftover):
    source = f"""import os, sys, threading, time, parts.notes as notes
files = [name for name in os.listdir() if not sys.prefix.startswith("/tmp/" + name + "/")]
assert not (hasattr(notes, "used") or files or os.listdir("/dev/shm"))
assert (threading.active_count(), sum(map(str.isdigit, os.listdir("/proc")))) == (1, 2)
{leftover}
"""
    folder = written(tmp_path / "bot", "", main=source + LEFTMOST).parent
    written(folder / "parts", "", notes="")
    spec = sandboxed(folder, tmp_path)
    with keeping_processes():
        for _ in range(2):
            with closing(spec.load()) as bot:
                assert [game_of(bot, seat)[1] for seat in range(2)] == [None, None]


def test_a_process_is_kept_from_match_to_match(tmp_path):
    spec, seen = sandboxed(written(tmp_path, LEFTMOST), tmp_path), []
    before = set(psutil.Process().children())
    with keeping_processes():
        for _ in range(3):
            with closing(spec.load()) as a, closing(spec.load()) as b:
                assert game_of(a, 0) == game_of(b, 0)
            seen.append(set(psutil.Process().children()) - before)
    assert (len(seen[0]), seen[1:]) == (2, seen[:2])


def test_a_sandboxed_bot_that_does_not_load_is_refused_or_forfeits(tmp_path):
    spec = sandboxed(written(tmp_path, "\ndef agent(:"), tmp_path)
    with pytest.raises(BadRequest, match=r"ann-v1 can't be loaded: SyntaxError.*line 2"):
        spec.examine()
    with closing(spec.load()) as bot, pytest.raises(Forfeit, match="SyntaxError"):
        bot.move(EMPTY, 0)


def test_a_book_that_has_no_answer_to_an_opening_needs_the_empty_board(tmp_path):
    source = """def agent(obs):
    if obs.step < 2 or obs.board[35] == obs.mark or obs.board[28] == obs.mark:
        return min(c for c in range(7) if not obs.board[c])
"""
    assert own(written(tmp_path, source)).needs_empty_board
