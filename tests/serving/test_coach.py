import c4league
from c4league.coach.puzzles import puzzle


def test_a_puzzle_comes_again_from_its_seed(client):
    reply = client.get("/v1/puzzle?difficulty=3").json()
    assert reply == client.get(f"/v1/puzzle?seed={reply['seed']}").json()
    assert reply == puzzle(reply["seed"], 3).model_dump()
    for query, field in (("difficulty=6", "difficulty"), ("seed=x", "seed"), ("level=1", "level")):
        refusal = client.get(f"/v1/puzzle?{query}")
        assert (refusal.status_code, refusal.json()["error"]["field"]) == (422, field)


def test_each_level_answers_to_its_agent_and_to_its_name(client):
    for level in client.get("/v1/levels").json()["levels"]:
        asked = {"moves": "4453", "agent": level["agent"], "seed": 1}
        expected = c4league.load_agent(level["agent"]).move("4453", seed=1).model_dump()
        assert client.post("/v1/move", json=asked).json() == expected
        assert client.get(f"/v1/move?moves=172737&agent={level['name']}").json()["column"] == 4


def test_the_route_reviews_a_game_as_the_command_does(client, cli):
    asked = {"moves": "4141414", "agent": "perfect"}
    assert client.post("/v1/analysis", json=asked).json() == cli("review", 4141414, "--json").json
    spared = client.post("/v1/analysis", json=asked | {"opening": 6}).json()
    assert not any(move["lesson"] for move in spared["moves"])
    assert client.post("/v1/analysis", json=asked | {"opening": 8}).status_code == 422


def test_levels_rise_from_one_that_a_child_can_beat_and_their_games_differ(client):
    levels = client.get("/v1/levels").json()["levels"]
    assert len(levels) >= 3
    assert [level["elo"] for level in levels] == sorted(level["elo"] for level in levels)
    assert 0 < levels[0]["elo"] < 400
    for level in levels:
        games = set()
        for seed in range(60):
            reply = {"moves": "", "status": "playing"}
            while reply["status"] == "playing" and len(reply["moves"]) < 10:
                body = {"agent": level["agent"], "moves": reply["moves"], "seed": seed}
                reply = client.post("/v1/move", json=body).json()
            games.add(reply["moves"])
            if len(games) == 3:
                break
        assert len(games) == 3, level
