import json
from pathlib import Path

import pytest
import ray

from c4league import limits
from c4league.agents.kinds import MctsSpec, MemberSpec, PerfectSpec, RandomSpec
from c4league.arena.match import plan_match
from c4league.errors import BadRequest
from c4league.game.rules import USUAL, Rules
from c4league.league.titles import award_title
from c4serve.engine.match_queue import MOST_UNFINISHED, MatchQueue
from c4serve.errors import Forbidden
from c4serve.settings import ServiceSettings
from tests.support import publish_copy, publish_untrained, wait_for

ENDLESS = {"a": "mcts-2000", "b": "mcts-2000", "games": 10_000}


def start(client, body):
    response = client.post("/v1/matches", json=body)
    assert response.status_code == 202, response.text
    return response.headers["location"]


def reach(client, path, state):
    return wait_for(lambda: (reply := client.get(path).json()).get("state") == state and reply)


def test_a_match_gives_the_commands_result_and_records(client, cli, tmp_path):
    path = start(client, {"a": "best@5", "b": "negamax-3", "games": 21, "seed": 4})
    done = reach(client, path, "done")
    flags = ("--games", 21, "--seed", 4, "--records", "games.jsonl", "--json")
    assert done["result"] == cli("match", "best@5", "negamax-3", *flags).json
    assert (done["games"], done["games_played"], done["progress"]) == (22, 22, 1)
    assert client.get(f"{path}/records").text == (tmp_path / "games.jsonl").read_text()
    assert done in client.get("/v1/matches").json()["matches"]
    assert client.delete(path).json() == done


def test_the_queue_is_bounded_and_cancelling_frees_it(client):
    paths = [start(client, ENDLESS) for _ in range(MOST_UNFINISHED)]
    refused = client.post("/v1/matches", json=ENDLESS)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "overloaded")
    assert "retry-after" in refused.headers
    reach(client, paths[0], "running")
    assert client.get(paths[1]).json()["state"] == "queued"
    assert client.get("/v1/move?agent=best@0").status_code == 200
    assert client.get(f"{paths[0]}/records").status_code == 404

    assert {client.delete(path).json()["state"] for path in reversed(paths)} == {"cancelled"}
    reach(client, start(client, {"a": "random", "b": "random", "games": 2}), "done")
    assert client.get(paths[0]).json()["state"] == "cancelled"


def test_the_same_key_and_body_start_one_match(client):
    def path(key, games=2):
        match = {"a": "random", "b": "random", "games": games}
        response = client.post("/v1/matches", json=match, headers={"Idempotency-Key": key})
        return response.headers["location"]

    done = reach(client, path("one"), "done")
    assert client.get(path("one")).json() == done
    assert len({path("one"), path("two"), path("one", games=4)}) == 3


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs Linux's /dev/full")
@pytest.mark.on_serve
def test_with_no_room_a_match_keeps_its_result_and_is_saved_when_there_is_some(
    client, service_settings
):
    running = start(client, ENDLESS)  # It keeps the others queued, so nothing writes their files.
    queued, short = start(client, ENDLESS), start(client, {"a": "random", "b": "random"})
    state, records, other = files = [
        service_settings.state / f"{Path(path).name}.{suffix}"
        for path, suffix in ((short, "json"), (short, "jsonl"), (queued, "json"))
    ]
    for file in files:
        file.unlink(missing_ok=True)
        file.symlink_to("/dev/full")
    try:
        cancelled = client.delete(queued).json()
        client.delete(running)
        done, games = reach(client, short, "done"), client.get(f"{short}/records").text
    finally:
        for file in files:
            file.unlink()
    assert (cancelled["state"], done["result"]["games"], games.count("\n")) == (
        "cancelled",
        200,
        200,
    )
    for file, warning in zip(
        (records, state, other), done["warnings"] + cancelled["warnings"], strict=True
    ):
        assert f"{file} can't be written (No space left on device)" in warning

    wait_for(lambda: client.get(short).json()["warnings"] == [], 30)
    assert records.read_text() == games
    assert json.loads(state.read_text()) == done | {"warnings": []}


@pytest.mark.parametrize(("suffix", "route"), [("json", ""), ("jsonl", "/records")])
def test_a_truncated_file_is_refused_by_name(client, service_settings, suffix, route):
    path = start(client, {"a": "random", "b": "random", "games": 4})
    reach(client, path, "done")
    file = service_settings.state / f"{Path(path).name}.{suffix}"
    whole = file.read_text()
    for part in ("", whole[:-10], "".join(whole.splitlines(keepends=True)[:-1])):
        file.write_text(part)
        response = client.get(path + route)
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (503, "match_unreadable")
        assert str(file) in error["message"]
    assert client.get("/v1/matches").json()["warnings"] == ([] if route else [error["message"]])
    file.write_text(whole)


@pytest.mark.on_serve
def test_after_a_crash_finished_matches_remain_and_one_cut_short_has_failed(client):
    finished = start(client, {"a": "random", "b": "negamax-1", "games": 2})
    done = reach(client, finished, "done")
    running = start(client, ENDLESS)
    reach(client, running, "running")

    actors = ray.util.list_named_actors(all_namespaces=True)
    (replica,) = (actor for actor in actors if "#matches#" in actor["name"])
    ray.kill(ray.get_actor(**replica))
    assert "stopped" in reach(client, running, "failed")["reason"]
    assert client.get(finished).json() == done


@pytest.mark.parametrize(
    ("body", "code", "field"),
    [
        ({"a": "random"}, "bad_request", "b"),
        ({"a": "random", "b": "nobody"}, "unknown_agent", "b"),
        ({"a": "random", "b": "random", "games": 0}, "bad_request", "games"),
        ({"a": "random", "b": "random", "games": 100_001}, "over_limit", "games"),
        ({"a": "best@100000", "b": "random", "games": 500}, "over_limit", "games"),
    ],
)
def test_a_bad_match_is_refused_at_once(client, body, code, field):
    error = client.post("/v1/matches", json=body).json()["error"]
    assert (error["code"], error["field"]) == (code, field)


@pytest.mark.parametrize("match_id", ["0123456789abcdef", "nothing", "%00"])
def test_an_unknown_match_is_not_found(client, match_id):
    assert client.get(f"/v1/matches/{match_id}").json()["error"]["code"] == "not_found"


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"authorization": ""}, "key_needed"),
        ({"authorization": "Bearer wrong"}, "key_needed"),
        ({"origin": "http://elsewhere.example"}, "forbidden"),
    ],
)
def test_starting_and_cancelling_are_guarded_but_looking_is_not(client, headers, code):
    refusals = (
        client.post("/v1/matches", json=ENDLESS, headers=headers),
        client.delete("/v1/matches/0123456789abcdef", headers=headers),
    )
    assert [response.json()["error"]["code"] for response in refusals] == [code] * 2
    assert client.get("/v1/matches", headers=headers).status_code == 200


def test_services_that_share_a_state_folder_show_each_others_live_matches(league, tmp_path):
    mine, other = (MatchQueue(league, tmp_path / "state") for _ in range(2))
    plan = plan_match(MctsSpec(USUAL, 2000), MctsSpec(USUAL, 2000), games=10_000)
    running, queued = mine.start(plan).id, mine.start(plan).id
    try:
        wait_for(lambda: mine.save_waiting() or other.get(running).state == "running", 30)
        assert [each.state for each in other.newest().matches] == ["queued", "running"]
        assert other.start(plan, queued) == mine.get(queued)
        with pytest.raises(Forbidden, match="another service"):
            other.cancel(running)
    finally:
        mine.cancel(queued)
        mine.cancel(running)
    assert other.get(running).state == "cancelled"
    assert {path.suffix for path in (tmp_path / "state").iterdir()} == {".json"}


def test_a_match_that_moves_best_says_so(league, champion, tmp_path, caplog):
    holder, strong = publish_untrained(league), publish_copy(league, "strong", champion)
    award_title(league, holder, won_from=None)
    queue = MatchQueue(league, tmp_path / "state")
    match = queue.start(plan_match(MemberSpec(strong), MemberSpec(holder), games=200))
    assert wait_for(lambda: queue.get(match.id).result).new_best == strong.id
    assert f"has made {strong.id} the best" in caplog.text


def test_origins_are_read_as_a_browser_sends_them(league):
    def origins(*texts):
        return ServiceSettings.checked(league, best=None, replicas=1, cors=texts).cors

    assert origins("HTTPS://A.example:443/, http://b.example:81", "*") == (
        "https://a.example",
        "http://b.example:81",
        "*",
    )
    with pytest.raises(BadRequest, match="--cors"):
        origins("a.example")


def test_a_member_gives_its_rules_to_a_match(client):
    path = start(client, {"a": "negamax-1", "b": "small-v1", "games": 4})
    done = reach(client, path, "done")
    assert (done["rules"], done["result"]["rules"], done["format"]) == ("5x4", "5x4", 2)
    assert json.loads(client.get(f"{path}/records").text.splitlines()[0])["rules"] == "5x4"
    for rules, is_listed in (("5x4", True), ("7x6", False)):
        assert (done in client.get(f"/v1/matches?rules={rules}").json()["matches"]) == is_listed
    for other in ({"b": "large-v1"}, {"b": "random", "rules": "8x7"}):
        message = client.post("/v1/matches", json={"a": "small-v1"} | other).json()["error"][
            "message"
        ]
        assert ("5x4" in message, "8x7" in message) == (True, True)


@pytest.mark.parametrize("temperature", [0, 1])
def test_a_match_fails_when_perfect_runs_out_of_time(league, tmp_path, monkeypatch, temperature):
    monkeypatch.setattr(limits, "SOLVE_SECONDS", 0.01)
    queue, rules = MatchQueue(league, tmp_path / "state"), Rules(8, 7)
    match = queue.start(plan_match(PerfectSpec(rules, temperature), RandomSpec(rules), games=2))
    assert "over the limit of 0.01 seconds" in wait_for(lambda: queue.get(match.id).reason)
