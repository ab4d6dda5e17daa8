"""Other people's bots on the page, and the games that people finish."""

import dataclasses
import shutil

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from c4league.league.entrants import ENTRANTS
from c4serve.api.people_routes import people_routes
from c4serve.engine.moves import Moves
from c4serve.metrics import Metrics
from tests.serving.page.support import (
    assert_accessible,
    button,
    drop,
    field,
    link,
    moves_of,
    open_view,
    says,
    visit,
    wait_until,
    warns,
)

MARKUP = "<img src=x onerror=alert(1)>"
# It takes the columns in turn, so only a bot that is shown its whole game gets them right.
COUNTS_ITS_MOVES = """
made = []
def agent(observation, configuration):
    made.append(1)
    free = [n for n in range(7) if not observation.board[n]]
    return free[(len(made) - 1) % len(free)]
"""
CRASHES = f"""
def agent(observation, configuration):
    if sum(map(bool, observation.board)) > 2:
        raise ValueError({MARKUP!r})
    return 0
"""


@pytest.fixture
def entrants(cli, tmp_path, service_settings):
    league = service_settings.league.folder
    for code in (COUNTS_ITS_MOVES, CRASHES):
        (tmp_path / "ada.py").write_text(code)
        assert cli("enter", "ada.py", "--games", 2, "--league", league).status == 0
    yield
    shutil.rmtree(league / ENTRANTS)


def test_entrants_are_listed_played_and_watched_and_a_fault_is_told(page, client, entrants):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto("/?view=league")
    rows = page.locator("#group-Entrants li")
    expect(rows).to_have_count(2)
    page.get_by_label("latest version").check()
    record = client.get("/v1/members/ada-v2").json()["entrant"]
    words = "{wins} won, {draws} drawn, {losses} lost, {forfeits} forfeits".format(**record)
    expect(rows).to_contain_text([f"ada-v2 {words}"])
    expect(rows).to_have_count(1)
    rows.locator("summary").click()
    link(page, "Its forfeits").click()
    expect(page.locator("#games-list li")).to_have_count(record["forfeits"])
    expect(page.locator("#games-list li").first).to_contain_text("(ada-v2) forfeited by an error")
    expect(page.locator("#games-list .problem").first).to_contain_text(MARKUP)
    assert_accessible(page)
    page.locator("#games-list a").first.click()
    expect(page.locator("#about-game")).to_contain_text(MARKUP)
    assert page.locator("main img").count() == 0

    open_view(page, "League")
    link(page, "Play ada-v2").click()
    says(page, "Your move")
    expect(page.get_by_role("combobox", name="Search")).to_be_disabled()
    drop(page, 7)
    page.keyboard.press("7")
    warns(page, f"ada-v2 crashed: ValueError: {MARKUP}")
    says(page, "ada-v2 couldn't move")
    expect(button(page, "Retry")).to_be_hidden()
    with page.expect_response("**/v1/move"):
        button(page, "Ask again").click()
    assert moves_of(page) == "717"

    page.get_by_role("combobox", name="Member").select_option("ada-v1")
    button(page, "New game").click()
    for _ in range(3):
        drop(page, 7)
    assert (field(page, "agent"), moves_of(page)) == ("ada-v1", "717273")

    open_view(page, "League")
    page.get_by_label("Agent A").select_option("ada-v1")
    expect(page.get_by_label("A's search")).to_be_disabled()
    button(page, "Watch a game").click()
    says(page, "Red (ada-v1) played column 1")
    button(page, "New game").click()
    assert field(page, "opening") == ""  # A random one would confuse a bot that keeps its game.


def win_quickly(page):
    """The opponent is made to play column 1 each time."""
    page.route("**/v1/move", lambda route: route.fulfill(json={"column": 1}))
    for _ in range(4):
        drop(page, 4)
    says(page, "You win!")


def test_a_game_that_counts_is_sent_once_and_only_to_a_service_that_keeps_games(
    page, client, service_settings, tmp_path
):
    settings = dataclasses.replace(service_settings, keep_games=True, state=tmp_path)
    keeper, metrics, sent = FastAPI(), Metrics("only"), []
    keeper.include_router(people_routes(settings, Moves(settings, metrics), metrics))

    def to_keeper(route):
        request = route.request
        reply = TestClient(keeper).request(request.method, request.url, json=request.post_data_json)
        sent.extend(filter(None, [request.post_data_json]))
        if len(sent) == 1 and request.method == "POST":
            return route.abort()  # It is kept, but the page doesn't hear so.
        return route.fulfill(status=reply.status_code, json=reply.json())

    page.route(lambda address: "/v1/games" in address, to_keeper)
    visit(page, "agent=beginner")
    win_quickly(page)
    expect(page.locator("#keeping")).to_be_hidden()
    open_view(page, "League")
    expect(page.locator("#people")).to_be_hidden()

    keeping = client.get("/v1/rules").json() | {"keeps_games": True}
    page.route("**/v1/rules", lambda route: route.fulfill(json=keeping))
    visit(page, "moves=414141&agent=beginner")
    drop(page, 4)
    says(page, "You win!")
    expect(page.locator("#keeping")).to_be_visible()
    assert sent == []

    button(page, "New game").click()
    win_quickly(page)
    wait_until(page, lambda: sent)
    page.reload()
    wait_until(page, lambda: len(sent) == 2)
    button(page, "Undo").click()
    drop(page, 4)
    open_view(page, "League")
    expect(page.locator("#people tbody tr > *")).to_have_text(["Beginner", "1", "1", "0", "0"])
    game = {"rules": "7x6", "moves": "4141414", "agent": "beginner", "side": 1}
    assert sent == [game | {"id": sent[0]["id"]}] * 2
