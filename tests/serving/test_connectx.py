import contextlib
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer, ThreadingHTTPServer

import pytest

from c4serve.host.proxy import free_port

KAGGLE = """
import json, random, sys
from kaggle_environments import evaluate

random.seed(0)
first = evaluate("connectx", [sys.argv[1], "negamax"], num_episodes=2)
second = evaluate("connectx", ["negamax", sys.argv[1]], num_episodes=2)
print(json.dumps([game[0] for game in first] + [game[1] for game in second]))
"""


def test_best_beats_negamax_in_kaggles_own_runner(client):
    command = [sys.executable, "-c", KAGGLE, f"{client.base_url}/v1/connectx/best"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert json.loads(output.splitlines()[-1]) == [1] * 4


def test_an_agent_at_an_address_plays_as_it_does_here(client, cli, tmp_path):
    def games(agent):
        result = cli("match", agent, "best@3", "--games", 6, "--records", "games", "--json").json
        assert result["forfeits"] == {"a": 0, "b": 0}
        return [json.loads(line)["moves"] for line in (tmp_path / "games").read_text().splitlines()]

    address = f"{client.base_url}/v1/connectx/best@20"
    remote = games(address)
    assert not (tmp_path / "checkpoints").exists()  # An address may mean another agent tomorrow.
    assert remote == games("best@20")
    wrong = cli("match", f"{client.base_url}/v1/connectx/nobody", "random")
    assert (wrong.status, "status 404" in wrong.err) == (1, True)


@contextlib.contextmanager
def bot(body, status=200, pause=0):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.end_headers()
                for letter in body:
                    time.sleep(pause)
                    self.wfile.write(letter.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [
        ({"body": '{"action": 7}'}, "illegal_move"),
        ({"body": '{"action": true}'}, "illegal_move"),
        ({"body": '{"action": 3}' + " " * 5, "pause": 0.05}, "timeout"),
        ({"body": "oops"}, "error"),
        ({"body": "", "status": 500}, "error"),
    ],
)
def test_a_bad_or_late_move_is_a_recorded_forfeit(cli, tmp_path, behaviour, cause):
    with bot(**behaviour) as address:
        flags = ("--games", 2, "--move-time", 0.5, "--json")
        result = cli("match", address, "random", "--records", "games", *flags).json
        assert cli("tournament", address, "random", *flags).json["forfeits"] == {address: 2}
    assert (result["losses"], result["forfeits"]) == (2, {"a": 2, "b": 0})
    games = [json.loads(line) for line in (tmp_path / "games").read_text().splitlines()]
    assert [(game["status"], game["forfeit"]) for game in games] == [
        ("second_wins", cause),
        ("first_wins", cause),
    ]
    assert all(game["moves"].isdecimal() for game in games)


def test_one_late_move_costs_a_bot_that_does_one_thing_at_a_time_one_game(cli):
    pauses = iter([2])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["content-length"])))
            time.sleep(next(pauses, 0))
            self.send_response(200)
            self.end_headers()
            action = question["state"]["observation"]["board"].index(0)
            self.wfile.write(json.dumps({"action": action}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        flags = ("--games", 6, "--move-time", 0.5, "--json")
        result = cli("match", f"http://127.0.0.1:{server.server_port}", "random", *flags).json
        server.shutdown()
    assert result["forfeits"] == {"a": 1, "b": 0}


def test_a_bad_address_is_refused_before_any_game(cli):
    assert "nothing answers" in cli("match", f"http://127.0.0.1:{free_port()}", "random").refusal
    assert "not an address" in cli("match", "http://127.0.0.1:port", "random").refusal
    assert "--move-time" in cli("match", "random", "random", "--move-time", 0).refusal
