import random
from concurrent.futures import ThreadPoolExecutor

import c4league
from c4league.agents.networks import CACHED_MEMBERS
from tests.serving import load
from tests.support import live_positions, metric, publish_untrained, wait_for


def test_each_reply_is_its_own_members_when_the_cache_overflows(client, service_settings):
    league = service_settings.league
    members = [publish_untrained(league, "many", seed) for seed in range(CACHED_MEMBERS + 4)]
    requests = [
        ({"agent": f"{member.id}@{effort}", "seed": n, "temperature": n % 2}, position.moves)
        for member in members
        for n, (effort, position) in enumerate(zip((0, 0, 0, 5), live_positions(4), strict=True))
    ]
    expected = [
        c4league.load_agent(fields["agent"], league.folder)
        .move(moves, seed=fields["seed"], temperature=fields["temperature"])
        .model_dump()
        for fields, moves in requests
    ]

    def ask(index):
        fields, moves = requests[index]
        return client.post("/v1/move", json=fields | {"moves": moves}).json()

    order = random.Random(0).sample(range(len(requests)), len(requests))
    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(ask, order)) == [expected[index] for index in order]
    assert len({str(reply["columns"]) for reply in expected[::4]}) == len(members)
    assert metric(client, "member_loads_total", outcome="loaded") >= len(members)
    for member in members:
        league.retire(member.id)


def test_a_name_that_was_unknown_is_served_once_it_is_published(client, service_settings):
    assert client.get("/v1/move?agent=late-v1").status_code == 404
    publish_untrained(service_settings.league, "late")
    assert client.get("/v1/move?agent=late-v1").status_code == 200


def test_overload_is_refused_and_hanging_up_stops_a_search(client):
    load.check_overload_and_hanging_up(client, replicas=1)


def test_a_chunked_body_is_cut_off(client):
    load.check_a_chunked_body_is_cut_off(client)


def test_long_work_for_openspiels_bot_gives_the_same_move_and_can_be_stopped(client):
    with load.long_request(client, "mcts-100000"):
        wait_for(lambda: metric(client, "jobs", lane="long") == 1, 30)
    body = {"agent": "mcts-100000", "seed": 1, "positions": [{"moves": "121212"}] * 3}
    served = client.post("/v1/move/batch", json=body, timeout=60).json()["results"][0]
    assert served == c4league.load_agent("mcts-100000").move("121212", seed=1).model_dump()
