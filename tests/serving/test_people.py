import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from c4league.arena import people
from c4serve.settings import ServiceSettings
from tests.serving.over_asgi import app_for
from tests.support import DRAWN_GAME, publish_untrained

WON = {"moves": "4141414", "agent": "negamax-1", "side": 1}


@pytest.fixture
def keeping(league, tmp_path):
    publish_untrained(league)
    settings = ServiceSettings.checked(
        league, best=None, replicas=1, state=tmp_path / "state?#%", keep_games=True
    )
    with TestClient(app_for(settings)) as client:
        client.file = settings.state / people.FILE
        yield client


def summary(client, **query):
    agents = client.get("/v1/games/summary", params=query).json()["agents"]
    return [tuple(each.values()) for each in agents]


def test_without_the_flag_nothing_is_kept(client):
    for reply in (client.post("/v1/games", json=WON), client.get("/v1/games/summary")):
        assert (reply.status_code, reply.json()["error"]["code"]) == (404, "not_found")
    assert client.get("/v1/rules").json()["keeps_games"] is False


def test_games_are_counted_for_people_once_each_and_written_out(
    keeping, cli, league, tmp_path, monkeypatch
):
    monkeypatch.setattr(people, "GAMES_A_PAGE", 3)
    ratings = keeping.get("/v1/members").json()
    bodies = [WON, WON | {"moves": "d1 a1 d2 a2 d3 a3 d4"}, *[WON | {"id": "secret-token"}] * 8]
    bodies += [WON | {"side": 2}, {"moves": DRAWN_GAME, "agent": "TOY-v1", "side": 2}]
    bodies.append(WON | {"rules": "5x4"})
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda body: keeping.post("/v1/games", json=body), bodies)
    assert {reply.status_code for reply in replies} == {201}
    assert summary(keeping) == [("negamax-1", 3, 2, 0, 1), ("toy-v1@0", 1, 0, 1, 0)]
    assert summary(keeping, rules="5x4") == [("negamax-1", 1, 1, 0, 0)]
    assert keeping.get("/v1/members").json() == ratings
    assert keeping.get("/v1/rules").json()["keeps_games"] is True
    assert not any(word in keeping.file.read_bytes() for word in (b"secret", b"testclient"))

    def written(*more):
        where = ("--state", keeping.file.parent, "--league", league.folder, "--out", "out.jsonl")
        assert cli("games", "--people", *where, *more).status == 0
        games = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
        return sorted((game["first"], game["second"], game["status"]) for game in games)

    assert written("toy-*") == [("toy-v1@0", "person", "draw")]
    assert len(written()) == 4
    assert written("--lost") == [("person", "negamax-1", "first_wins")] * 2
    line = (tmp_path / "out.jsonl").read_text().splitlines()[0]
    assert cli("review", line, "--json").json["opening"] == 0
    assert "--keep-games" in cli("games", "--people", "--out", "none.jsonl").refusal
    over = ("--state", keeping.file.parent, "--out", keeping.file)
    assert "would replace" in cli("games", "--people", *over).refusal


def test_the_documents_example_is_kept(keeping):
    post = keeping.get("/openapi.json").json()["paths"]["/v1/games"]["post"]
    example = post["requestBody"]["content"]["application/json"]["example"]
    assert keeping.post("/v1/games", json=example).status_code == 201


def test_a_game_that_is_not_legal_and_finished_is_refused(keeping):
    for change, status, cause in (
        ({"moves": "414141"}, 422, "isn't finished"),
        ({"moves": None}, 422, "isn't finished"),
        ({"moves": "41414141"}, 422, "after the end"),
        ({"moves": "4444444"}, 422, "full"),
        ({"side": 0}, 422, "side"),
        ({"side": True}, 422, "side"),
        ({"name": "Ann"}, 422, "not a field"),
        ({"agent": "'); DROP TABLE games; --"}, 404, "no member"),
    ):
        reply = keeping.post("/v1/games", json=WON | change)
        assert (reply.status_code, cause in reply.json()["error"]["message"]) == (status, True)
    elsewhere = keeping.post("/v1/games", json=WON, headers={"Origin": "https://example.com"})
    assert (elsewhere.status_code, summary(keeping)) == (403, [])


def test_a_full_or_damaged_store_loses_nothing_and_says_why(keeping, monkeypatch):
    def sent(token):
        return keeping.post("/v1/games", json=WON | {"id": token})

    monkeypatch.setattr(people, "MOST_GAMES", 2)
    assert [sent(token).status_code for token in "abca"] == [201, 201, 403, 201]
    assert summary(keeping) == [("negamax-1", 2, 2, 0, 0)]
    database = sqlite3.connect(keeping.file)
    monkeypatch.setattr(people, "BUSY_SECONDS", 0)
    database.execute("BEGIN EXCLUSIVE")
    assert sent("a").status_code == 503  # So the page sends it again.
    database.rollback()
    database.execute("PRAGMA user_version = 2")
    database.close()
    assert "later release" in sent("d").text
    keeping.file.write_text("not a database, " * 100)
    assert "can't be used" in sent("d").text
    assert keeping.get("/v1/move?agent=random").is_success
