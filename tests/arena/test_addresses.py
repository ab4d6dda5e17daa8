import asyncio
import contextlib
import itertools
import json
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer
from pathlib import Path

import pytest

import c4league
from c4league.bots import addresses as connectx
from tests.support import started, wait_for

FIRST_FREE_COLUMN = "def act(observation, configuration): return observation.board.index(0) % 7"
CRASHES_ONCE = """
calls = []
def act(observation, configuration):
    calls.append(configuration.timeout)
    if len(calls) == 2:
        raise ValueError(f"out of ideas after {calls}")
    return observation.board.index(0) % 7
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def records():
    return [json.loads(line) for line in Path("games").read_text().splitlines()]


@contextlib.contextmanager
def bot(body, status=200, pause=0, wait=0, at=(1,), server_class=ThreadingHTTPServer):
    """It plays the first free column, except at the requests whose numbers are in `at`."""
    numbers = itertools.count()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["content-length"])))
            board, shape = question["state"]["observation"]["board"], question["configuration"]
            assert len(board) == shape["rows"] * shape["columns"]
            move = json.dumps({"action": board.index(0)})
            is_odd = next(numbers) in at
            time.sleep(wait * is_odd)
            with contextlib.suppress(OSError):
                self.send_response(status if is_odd else 200)
                self.end_headers()
                for part in body if is_odd else [move]:
                    time.sleep(pause * is_odd)
                    self.wfile.write(part.encode())

        def log_message(self, *_):
            pass

    with server_class(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("behaviour", "cause", "said"),
    [
        ({"body": '{"action": 7}'}, "illegal_move", "action 7"),
        ({"body": '{"action": true}'}, "illegal_move", "action True"),
        ({"body": itertools.repeat(" "), "pause": 0.05}, "timeout", "over 0.5 s"),
        ({"body": itertools.repeat(" " * 1000)}, "error", "no action"),
        ({"body": "oops\x1b[2J"}, "error", r"oops\x1b[2J"),
        ({"body": '{"error": "no model"}'}, "error", "no model"),
        ({"body": "broken", "status": 500}, "error", "500: 'broken'"),
    ],
)
def test_a_bad_or_endless_reply_is_a_recorded_forfeit(cli, monkeypatch, behaviour, cause, said):
    monkeypatch.setattr(connectx, "GRACE_SECONDS", 0.1)
    with bot(**behaviour) as address:
        flags = ("--games", 2, "--move-time", 0.5, "--spare-time", 0, "--json")
        done = cli("match", address, "random", "--records", "games", *flags)
    assert (done.json["forfeits"], said in done.err) == ({"a": 1, "b": 0}, True)
    (game,) = (game for game in records() if "forfeit" in game)
    assert (game["forfeit"], said in game["forfeit_message"]) == (cause, True)
    assert game["status"] == ("second_wins" if game["first"] == address else "first_wins")
    assert game["moves"].isdecimal()


def test_an_address_is_asked_about_another_board():
    with bot('{"action": 8}') as address:
        player = c4league.load_agent(address, rules="9x9x6")
        assert [player.move("1" * 9).column, player.move().column] == [2, 9]


def test_one_late_move_costs_a_bot_that_does_one_thing_at_a_time_one_game(cli):
    with bot('{"action": 0}', wait=1.5, server_class=HTTPServer) as address:
        flags = ("--games", 6, "--move-time", 0.5, "--spare-time", 0, "--json")
        assert cli("tournament", address, "random", *flags).json["forfeits"] == {address: 1}


def test_a_late_move_is_paid_from_spare_time_and_a_row_of_timeouts_ends_the_asking(cli):
    flags = ("random", "--games", 6, "--move-time", 0.2, "--json")
    with bot('{"action": 0}', wait=0.3, at=(0,)) as address:
        assert "took over" not in cli("match", address, *flags).err
    with bot('{"action": "DeadlineExceeded"}', at=range(1, 4)) as address:
        done = cli("match", address, *flags)
    assert (done.json["forfeits"]["a"], "without being asked" in done.err) == (6, True)


@pytest.mark.parametrize("seat", [1, -1])
def test_a_match_in_which_one_side_never_moves_is_an_error(cli, seat):
    with bot("oops", at=range(20)) as address:  # It isn't asked a 21st time.
        done = cli("match", *[address, "random"][::seat], "--json")
    assert (done.status, done.out) == (1, "")
    assert f"{address} never made a move" in done.err
    assert "oops" in done.err


def test_a_bot_is_reached_past_proxy_variables_and_from_an_event_loop(monkeypatch):
    async def ask(address):
        return c4league.load_agent(address).move("111111").column

    monkeypatch.setenv("ALL_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with bot("", at=()) as address:
        assert asyncio.run(ask(address)) == 2


def test_a_bad_address_is_refused_before_any_game(cli):
    assert "nothing answers" in cli("match", f"http://127.0.0.1:{free_port()}", "random").refusal
    assert "not an address" in cli("match", "http://127.0.0.1:port", "random").refusal
    assert "--move-time" in cli("match", "random", "random", "--move-time", 0).refusal


@pytest.mark.slow
def test_a_bot_behind_kaggles_own_server(cli, tmp_path):
    def listening():
        assert server.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def match(query):
        flags = ("--games", 2, "--move-time", 2.5, "--records", "games", "--json")
        return cli("match", f"http://127.0.0.1:{port}/{query}", "negamax-2", *flags)

    (tmp_path / "steady.py").write_text(FIRST_FREE_COLUMN)
    (tmp_path / "shaky.py").write_text(CRASHES_ONCE)
    port = free_port()
    command = [sys.executable, "-m", "kaggle_environments.main", "http-server"]
    with started([*command, "--host", "127.0.0.1", "--port", port], cwd=tmp_path) as server:
        wait_for(listening)
        assert match("?agents[]=steady.py").json["forfeits"] == {"a": 0, "b": 0}
        assert match("?agents[]=shaky.py").json["forfeits"] == {"a": 1, "b": 0}
        (game,) = (game for game in records() if "forfeit" in game)
        assert game["forfeit"] == "error"
        assert "out of ideas after [2, 2]" in game["forfeit_message"]
        for query, cause in (("", "?agents[]=FILE"), ("?agents[]=lost.py", "Could not find")):
            done = match(query)
            assert (done.status, done.out, cause in done.err) == (1, "", True)
