"""Entrants in the service, each in its real sandbox."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from fastapi.testclient import TestClient

from c4league.arena.entering import Entry, HandedIn
from c4league.game.rules import USUAL
from c4serve.engine import entrants
from c4serve.settings import ServiceSettings
from tests.serving.over_asgi import app_for
from tests.support import metric, wait_for

SLEEPER = """
import time
def agent(obs):
    if obs.step == 4 and obs.board[20]:  # Only after 7777.
        time.sleep(1.5)
    return 0
"""
BOTS = {
    "counter": "turns = []\ndef agent(obs):\n    turns.append(1)\n    return len(turns) % 7",
    "sleeper": SLEEPER,
    "nice": "import os\nagent = lambda: int(os.nice(0) >= 15)",
    "crasher": "def agent(obs):\n    return 1 // obs.step",
}


@pytest.fixture
def enter(league, tmp_path):
    """Without its rating games."""

    def entered(name, code=None):
        (path := tmp_path / f"{name}.py").write_text(code or BOTS[name])
        Entry(league, USUAL).take(HandedIn(path))

    return entered


@pytest.fixture
def service(league, tmp_path):
    settings = ServiceSettings.checked(league, best=None, replicas=1, state=tmp_path, api_key="key")
    return TestClient(app_for(settings), headers={"X-API-Key": "key"})


def move(client, agent, moves=""):
    return client.post("/v1/move", json={"agent": agent, "moves": moves})


def test_a_bot_with_state_plays_each_of_several_games_rightly(service, enter):
    with service as client:
        assert client.get("/v1/members").json() == {"members": []}
        enter("counter", "agent = lambda: 0")
        enter("counter")
        games = ["", "7", "6"]
        for turn in range(1, 4):
            replies = [move(client, "counter-v2", moves).json() for moves in games]
            assert [reply["action"] for reply in replies] == [turn] * 3
            games = [f"{reply['moves']}{5 + turn % 2}" for reply in replies]
        assert move(client, "counter-v2", "2131").json()["action"] == 3  # One that it hasn't seen.
        assert metric(client, "moves_total", member="counter-v2") == 10
        for query, ids in (("", {"counter-v1", "counter-v2"}), ("?latest=true", {"counter-v2"})):
            assert {
                each["id"] for each in client.get(f"/v1/members{query}").json()["members"]
            } == ids


def test_an_entrant_gives_way_to_the_services_own_work(service, enter):
    enter("nice")
    with service as client:
        assert move(client, "nice-v1").json()["action"] == 1


def test_a_slow_entrant_holds_up_nobody_and_few_run_at_once(league, enter, monkeypatch, request):
    monkeypatch.setattr(entrants, "MOST_RUNNING", 2)
    monkeypatch.setattr(entrants, "IDLE_SECONDS", 0.5)
    for name in ("sleeper", "crasher"):
        enter(name)
    enter("sleeper", BOTS["sleeper"] + "\n# The second.")

    def thinking():
        return sum(metric(client, "jobs", lane=f"entrant-{number}") for number in (1, 2))

    before = {*psutil.Process().children(recursive=True)}
    with request.getfixturevalue("service") as client, ThreadPoolExecutor(2) as pool:
        first = pool.submit(move, client, "sleeper-v1", "7777")
        wait_for(lambda: thinking() == 1)
        assert move(client, "crasher-v1", "4").json()["action"] == 1
        second = pool.submit(move, client, "sleeper-v2", "7777")
        wait_for(lambda: thinking() == 2 or first.done())
        refused, other = move(client, "crasher-v1", "4"), move(client, "negamax-2")
        assert other.is_success
        assert refused.status_code == 503 or first.done()
        assert first.result().is_success
        assert second.result().is_success
        wait_for(lambda: {*psutil.Process().children(recursive=True)} <= before)


def test_an_entrants_fault_fails_only_its_own_move_and_loses_its_game(service, enter):
    enter("crasher")
    with service as client:
        error = move(client, "crasher-v1").json()["error"]
        assert (error["code"], "ZeroDivisionError" in error["message"]) == ("agent_failed", True)
        slots = [{}, {"moves": "4"}, {"agent": "negamax-1"}]
        batch = client.post("/v1/move/batch", json={"agent": "crasher-v1", "positions": slots})
        assert ["error" in each for each in batch.json()["results"]] == [True, False, False]
        many = client.post("/v1/move/batch", json={"agent": "crasher-v1", "positions": [{}] * 1001})
        assert many.json()["error"]["code"] == "over_limit"
        assert client.get("/v1/analysis?agent=crasher-v1&moves=44").status_code == 500

        started = client.post("/v1/matches", json={"a": "crasher-v1", "b": "random", "games": 20})
        result = wait_for(lambda: client.get(started.headers["Location"]).json()["result"])
        forfeits = client.get("/v1/records?agent=crasher-v1&result=forfeit").json()
        assert forfeits["total"] == result["forfeits"]["a"] > 0
        assert (
            client.get("/v1/members/crasher-v1").json()["entrant"]["forfeits"] == forfeits["total"]
        )
