"""Requests that a release answered, and a match that it kept."""

import shutil

from tests.released.support import RATINGS, answers, assert_keeps, each_release, unpack

pytestmark = each_release


def test_each_request_gets_the_reply_that_it_got(client, release):
    for method, path, body, status, then in answers(release)["requests"]:
        reply = client.request(method, path, json=body)
        assert reply.status_code == status
        if path == "/v1/levels":  # They follow the ratings.
            assert all(set(level) >= {"name", "agent", "elo"} for level in reply.json()["levels"])
        else:
            assert_keeps(reply.json(), then, but={*RATINGS, "rated_games", "message"})


def test_every_route_is_still_there(client, release):
    paths = client.get("/openapi.json").json()["paths"]
    for path, methods in answers(release)["routes"].items():
        assert set(methods) <= set(paths[path])


def test_a_match_that_was_started_over_http_opens(client, service_settings, tmp_path, release):
    stored = unpack(tmp_path, release) / "runs" / ".matches"
    shutil.copytree(stored, service_settings.state, dirs_exist_ok=True)
    place = f"/v1/matches/{answers(release)['served_match']['id']}"
    assert_keeps(client.get(place).json(), answers(release)["served_match"])
    assert client.get(f"{place}/records").text == answers(release)["served_records"]
