import contextlib
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import c4league
from c4league.agents.networks import CACHED_MEMBERS
from c4league.runtime.stopping import Stopped, stopped_by
from c4serve.api.batches import answer_batch
from c4serve.api.bodies import BatchBody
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


@pytest.mark.on_serve
def test_overload_is_refused_and_hanging_up_stops_a_search(client):
    load.check_overload_and_hanging_up(client, replicas=1)


@pytest.mark.on_serve
def test_a_body_over_the_limit_gets_its_error(client):
    load.check_a_chunked_body_is_cut_off(client)
    load.check_a_huge_body_gets_its_error(client)


@pytest.mark.on_serve
def test_stalled_uploads_are_dropped(client):
    load.check_stalled_uploads_are_dropped(client)


@pytest.mark.on_serve
def test_a_batch_of_long_texts_waits_with_long_work_and_leaves_short_moves_alone(client):
    texts = [{"moves": "4" + "\n" * 1998 + "3"}] * 1000
    with load.long_request(client), contextlib.ExitStack() as stack:
        wait_for(lambda: metric(client, "jobs", lane="long") == 1, 30)
        for _ in range(2):
            stack.enter_context(load.long_request(client, "best@0", texts))
        wait_for(lambda: metric(client, "jobs", lane="long") == 3, 30)
        assert client.post("/v1/move", json=texts[0]).json()["moves"].startswith("43")
    wait_for(lambda: metric(client, "jobs", lane="long") == 0, 30)


def test_reading_a_batch_stops_when_nobody_waits_for_it():
    stop, read = threading.Event(), []

    class Slot(dict):
        def __iter__(self):
            read.append(id(self))
            stop.set()
            return super().__iter__()

    body = BatchBody(positions=[Slot(moves="4 4") for _ in range(10)])
    with stopped_by(stop), pytest.raises(Stopped):
        answer_batch(c4league.load_agent("random"), body)
    assert len(set(read)) == 1


def test_ratings_are_fitted_only_when_the_league_changes(client, service_settings, cli):
    def listed():
        assert client.get("/v1/levels").status_code == 200
        return {each["id"]: each for each in client.get("/v1/members").json()["members"]}

    league, known = service_settings.league, listed()
    fits = metric(client, "rating_fits_total")
    assert listed() == known
    assert client.get("/v1/members/ppo-v1").json() == known["ppo-v1"]
    assert metric(client, "rating_fits_total") == fits > 0

    member = publish_untrained(league, "listed")
    assert listed()[member.id]["elo"] is None
    assert cli("match", member.id, "random", "--games", 20, "--league", league.folder).status == 0
    assert listed()[member.id]["rated_games"] > 0
    league.retire(member.id)
    assert member.id not in listed()
    assert client.get(f"/v1/members/{member.id}").json()["retired"]


@pytest.mark.on_serve
def test_long_work_for_openspiels_bot_gives_the_same_move_and_can_be_stopped(client):
    with load.long_request(client, "mcts-100000"):
        wait_for(lambda: metric(client, "jobs", lane="long") == 1, 30)
    body = {"agent": "mcts-100000", "seed": 1, "positions": [{"moves": "121212"}] * 3}
    served = client.post("/v1/move/batch", json=body, timeout=60).json()["results"][0]
    assert served == c4league.load_agent("mcts-100000").move("121212", seed=1).model_dump()
