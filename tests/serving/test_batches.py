"""Batches whose positions have their own agents, seeds and ids."""

import pytest

from tests.support import DRAWN_GAME, metric

LATE = DRAWN_GAME[:30]


def batch(client, positions, **fields):
    return client.post("/v1/move/batch", json={"positions": positions, **fields}).json()


def test_each_position_gets_the_move_that_it_would_get_alone(client):
    usual = {"agent": "random", "seed": 5}
    positions = [
        {"moves": LATE, "agent": agent, "seed": seed}
        for seed in (1, 2, None)
        for agent in ("starter-v98@0~2", "negamax-2", "perfect", None, "starter-v98@9")
    ]
    numbered = [position | {"id": number} for number, position in enumerate(positions)]
    for number, result in enumerate(batch(client, numbered, **usual)["results"]):
        own = {name: value for name, value in positions[number].items() if value is not None}
        assert result == client.post("/v1/move", json=usual | own).json() | {"id": number}


def test_names_for_one_agent_share_one_batch(client):
    before = metric(client, "batch_size_count")
    batch(client, [{"agent": name} for name in ("random", "negamax-1", " RANDOM") * 9])
    assert metric(client, "batch_size_count") - before == 2


@pytest.mark.parametrize("others", [[], [{"agent": "negamax-1"}]])
def test_an_id_is_repeated_with_a_move_and_with_an_error(client, others):
    positions = [{"id": "é"}, {"id": 0, "moves": "8"}, {"id": "x", "sed": 1}, {"id": [1]}, {}]
    results = batch(client, positions + others, agent="random")["results"][:5]
    assert [result.get("id", "none") for result in results] == ["é", 0, "x", "none", "none"]
    fields = [result.get("error", {}).get("field") for result in results]
    assert fields == [None, "moves", "sed", "id", None]
    reply = client.post("/v1/move/batch", content=rb'{"positions": [{"id": "\ud800"}]}').json()
    assert reply["results"][0]["error"]["field"] == "id"


def test_a_bad_agent_fails_in_its_own_slot_and_no_file_is_run(client, tmp_path):
    (bot := tmp_path / "bot.py").write_text(f"open('{tmp_path}/ran', 'w')")
    agents = ["nobody", str(bot), "negamax-99", 7, "random"]
    results = batch(client, [{"agent": a, "id": str(a)} for a in agents], agent="random")["results"]
    codes = [result.get("error", {}).get("code") for result in results]
    assert codes == ["unknown_agent", "unknown_agent", "over_limit", "bad_request", None]
    assert [result["id"] for result in results] == list(map(str, agents))
    assert batch(client, [{"agent": "random"}], agent="nobody")["error"]["code"] == "unknown_agent"
    assert client.post("/v1/matches", json={"a": str(bot), "b": "random"}).status_code == 404
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("agents", "cause"),
    [
        (["best@100000", "best@99999"] * 51, "simulations a request"),
        (["perfect", "perfect~1"] * 501, "1,002 positions for perfect"),
        ([f"best@{number}" for number in range(257)], "257 different agents"),
    ],
)
def test_the_limits_count_all_the_agents_together(client, agents, cause):
    error = batch(client, [{"agent": agent} for agent in agents])["error"]
    assert (error["code"], cause in error["message"]) == ("over_limit", True)


@pytest.mark.parametrize("usual", [{"agent": "best@3"}, {"agent": "random", "rules": "5x4"}])
def test_a_batch_may_mix_rules(client, usual):
    positions = [
        {},
        {"rules": "5x4", "moves": "55"},
        {"rules": "8x7", "moves": "88"},
        {"rules": "8x7", "agent": "negamax-2", "board": [0] * 55 + [1]},
        {"rules": "5x4", "agent": "perfect", "moves": "33"},
        {"agent": "small-v1"},
        {"agent": "large-v1"},
        {"rules": "5x4", "moves": "6"},
        {"rules": "6x7"},
        {"rules": 87},
    ]
    results = batch(client, positions, seed=1, **usual)["results"]
    alone = [client.post("/v1/move", json={"seed": 1} | usual | each).json() for each in positions]
    assert results == alone
    assert [result["rules"] for result in results[1:6]] == ["5x4", "8x7", "8x7", "5x4", "5x4"]
    assert [result["error"]["field"] for result in results[7:]] == ["moves", "rules", "rules"]


def test_the_limits_count_the_boards_size(client):
    """With a win at hand, each search ends at once."""
    won = [{"moves": "121212"}] * 76
    assert len(batch(client, won, agent="small-v1@100000")["results"]) == 76
    assert "8x7 as 8," in batch(client, won, agent="large-v1@100000")["error"]["message"]
    largest = [{"board": [[0] * 9] * 9, "rules": "9x9", "seed": 1, "id": 1, "agent": "no"}] * 10_000
    assert len(batch(client, largest)["results"]) == 10_000
