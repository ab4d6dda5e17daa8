"""Runs, stored games and aliases, on a service of their own league."""

import json
import shutil
import threading

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from c4league.league.in_use import Use, uses, using
from c4serve.metrics import MOST_MEMBER_LABELS, Metrics, metrics_page
from c4serve.settings import ServiceSettings
from tests.reports.support import LEARNING, own, publish_run
from tests.serving.over_asgi import app_for
from tests.support import metric, publish_copy, wait_for


@pytest.fixture
def members(league):
    return publish_run(league, LEARNING[1:3])


@pytest.fixture
def run(cli, league):
    return lambda *arguments: cli(*arguments, *own(league))


def replica_of(league, best=None):
    return TestClient(app_for(ServiceSettings.checked(league, best=best, replicas=1)))


def test_a_run_is_served_as_it_is_reported_and_starts_no_games(run, league, members):
    with replica_of(league) as client:
        early = client.get("/v1/runs/mine").json()
        assert (early["strongest"], early["play"], league.entries("matches")) == (None, [], [])
        assert all(member["mistake_rate"] for member in early["members"])
        reported = run("report", "mine", "--json").json["runs"]
        assert client.get("/v1/runs").json() == {"runs": reported}
        assert client.get("/v1/runs?rules=5x4").json() == {"runs": []}
        with using(league, Use(by="a run", runs=["mine"])):
            publish_copy(league, "mine", members[0], cpu_seconds=600)
            grown = client.get("/v1/runs/mine").json()
        assert (grown["training"], len(grown["members"])) == (True, 3)
        assert not client.get("/v1/runs/mine").json()["training"]
        assert client.get("/v1/runs/yours").json()["error"]["code"] == "not_found"

        (members[0].folder / "policy_state.msgpck").unlink()
        assert "missing" in client.get("/v1/members/mine-v1").json()["problem"]


def test_stored_games_come_a_page_at_a_time(run, league, members, tmp_path):
    played = run("match", "mine-v1", "mine-v2", "--games", 30, "--records", "games", "--json").json
    run("match", "mine-v1@2", "random", "--games", 2)
    with replica_of(league) as client:

        def asked(**fields):
            return client.get("/v1/records", params={"agent": "mine-v1"} | fields).json()

        pages = [asked(opponent="mine-v2@0", limit=7, offset=n) for n in range(0, 35, 7)]
        games = [{k: v for k, v in x.items() if v} for page in pages for x in page["games"]]
        assert games == list(map(json.loads, (tmp_path / "games").read_text().splitlines()))
        assert (pages[0]["total"], asked()["total"]) == (30, 32)
        assert asked(agent="mine-v2", result="win")["total"] == played["losses"]
        assert asked(agent="nobody")["error"]["code"] == "unknown_agent"
        assert asked(limit=1001)["error"]["code"] == "over_limit"


def test_every_replica_follows_an_alias_and_no_request_fails_or_loads(run, league, members):
    def served(client):
        return client.get("/v1/move", params={"agent": "best@0"}).json()["agent"]

    def keep_asking():
        while not done.is_set():
            statuses.append(one.get("/v1/move", params={"agent": "live"}).status_code)

    run("alias", "live", "mine-v1")
    done, statuses = threading.Event(), []
    with replica_of(league, "live") as one, replica_of(league, "live") as two:
        assert served(one) == served(two) == "mine-v1@0"
        (asking := threading.Thread(target=keep_asking)).start()
        try:
            for change, wanted in (("mine-v2", "mine-v2@0"), ("--undo", "mine-v1@0")):
                run("alias", "live", change)
                wait_for(lambda wanted=wanted: served(one) == served(two) == wanted)
                listed = two.get("/v1/members").json()["members"][0]
                assert (f"{listed['id']}@0", listed["aliases"]) == (wanted, ["live"])
            run("alias", "live", "--remove")
            run("alias", "next", "mine-v2")
            wait_for(lambda: one.get("/v1/members/mine-v2").json()["aliases"] == ["next"])
            assert served(one) == "mine-v1@0"
            shutil.rmtree(members[0].folder)
            listed = one.get("/v1/members").json()["members"][0]
            assert (listed["id"], listed["best"], bool(listed["problem"])) == (
                "mine-v1",
                True,
                True,
            )
        finally:
            done.set()
            asking.join()
        assert (set(statuses), metric(one, "member_loads_total")) == ({200}, 0)

        before = metric(two, "moves_total", member="mine-v2")
        two.post("/v1/move/batch", json={"agent": "next", "positions": [{}, {}, {"moves": "9"}]})
        two.get("/v1/move?agent=negamax-2")
        assert metric(two, "moves_total", member="mine-v2") == before + 2
        assert metric(two, "moves_total", member="negamax") == 1


def test_a_member_that_a_service_has_pinned_is_in_use(league, members):
    with replica_of(league, "mine-v1"):
        assert [use.members for use in wait_for(lambda: uses(league))] == [["mine-v1"]]
    assert uses(league) == []


def test_moves_have_a_bounded_number_of_labels_with_room_for_what_is_deployed():
    metrics = Metrics("only")
    for number in range(500):
        metrics.count_moves(f"mine-v{number}", 1)
    metrics.count_moves("new", 3, deployed=True)
    families = text_string_to_metric_families(metrics_page([metrics.families()]).decode())
    samples = next(each.samples for each in families if each.name == "c4league_moves")
    counts = {sample.labels["member"]: sample.value for sample in samples}
    assert (len(counts), sum(counts.values()), counts["new"]) == (MOST_MEMBER_LABELS + 2, 503, 3)
