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
