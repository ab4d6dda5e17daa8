import contextlib
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import c4league
from c4league.agents.networks import CACHED_MEMBERS
from c4league.runtime.stopping import Stopped, stopped_by
from c4serve.api.batches import answer_batch
from c4serve.api.bodies import BatchBody
from tests.serving import load
from tests.support import DRAWN_GAME, live_positions, metric, publish_untrained, started, wait_for

COMPILE = """
import asyncio
from c4league.agents.negamax import action_scores
from c4league.game.rules import Rules
from c4serve.engine.kernels import Kernels
from c4serve.metrics import Metrics

async def main(kernels):
    await asyncio.gather(*(kernels.load(Rules(size, 4, 3), ["negamax"]) for size in (4, 5)))

asyncio.run(main(Kernels(Metrics("only"))))
print(len(action_scores.signatures), len(action_scores.stats.cache_hits))
"""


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


def test_a_child_compiles_for_new_rules_and_ends_when_the_service_does(tmp_path):
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "c4serve.engine.rehearsals", "9x9x6", "solver"]
    with started(command, stdin=subprocess.PIPE, env=empty_cache) as child:
        assert (child.communicate(timeout=60)[0], child.returncode) == ("", 1)
    with started([sys.executable, "-c", COMPILE], env=empty_cache) as service:
        assert service.communicate(timeout=240)[0] == "1 1\n"


def test_no_request_calls_a_kernel_that_no_rehearsal_does(client):
    """For new rules, such a kernel would be compiled in the replica."""
    levels = [level["agent"] for level in client.get("/v1/levels").json()["levels"]]
    members = ["best@0", "best@70", "best@1ms", "starter-sac-v2@2"]
    for agent in ("random", "negamax-3", "mcts-5", "perfect", *members, levels[0], levels[-2]):
        asked = {"agent": agent, "moves": DRAWN_GAME[:30]}
        assert client.post("/v1/move", json=asked).is_success
        assert client.post("/v1/move/batch", json={"positions": [asked] * 2}).is_success
        assert client.post("/v1/analysis", json=asked | {"moves": "1212121"}).is_success
    assert client.get("/v1/solve?rules=5x4&scores=true").is_success
    assert client.get("/unrehearsed").json() == []
