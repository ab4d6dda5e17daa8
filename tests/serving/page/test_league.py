"""The League view, and watching."""

import json
import re

from playwright.sync_api import expect

from c4serve.engine.match_queue import MOST_UNFINISHED
from tests.serving.page.support import (
    button,
    field,
    game_of,
    moves_of,
    open_view,
    says,
    visit,
    wait_until,
    warns,
)
from tests.support import API_KEY, publish_untrained

ENDLESS = {"a": "mcts-2000", "b": "mcts-2000", "games": 10_000}


def give_key(page, key):
    page.get_by_label("API key", exact=True).fill(key)
    page.keyboard.press("Enter")


def pick(page, a, b):
    page.get_by_label("Agent A").select_option(a)
    page.get_by_label("Agent B").select_option(b)


def total(client):
    return client.get("/v1/matches?rules=7x6&limit=1").json()["total"]


def test_watching_stops_off_screen_varies_and_leaves_your_own_game_alone(page):
    asked = []
    page.on("request", lambda request: request.url.endswith("/v1/move") and asked.append(request))
    visit(page, "moves=4453")
    open_view(page, "League")
    pick(page, "negamax-2", "negamax-4")
    button(page, "Watch a game").click()
    says(page, "Red (negamax-2) played")
    open_view(page, "League")
    page.wait_for_timeout(100)
    asked.clear()
    page.wait_for_timeout(1000)
    assert asked == []

    page.go_back()
    button(page, "Pause").click()
    paused = moves_of(page)
    page.reload()
    says(page, "Paused")
    button(page, "New game").click()
    button(page, "Pause").click()
    assert len(moves_of(page)) >= 2
    assert moves_of(page)[:2] != paused[:2]
    button(page, "Stop").click()
    expect(page.locator("#ladder")).to_be_visible()
    open_view(page, "Play")
    says(page, "Your move")
    assert moves_of(page) == "4453"

    page.goto("/?moves=445566&first=negamax-2&second=random")
    says(page, "Red (negamax-2) wins")
    assert (game_of(page).ply, field(page, "second")) == (7, "random")


def test_the_key_goes_to_what_asked_for_it_and_one_wish_starts_one_match(page, client):
    endless = [
        client.post("/v1/matches", json=ENDLESS).json()["id"] for _ in range(MOST_UNFINISHED)
    ]
    try:
        before = total(client)
        page.goto("/?view=league")
        page.locator(f"[id^=match-{endless[1]}]").get_by_role("button", name="Cancel").click()
        for key, problem in [("sesame", "That key is wrong."), ("ключ", "no key has “к”")]:
            give_key(page, key)
            expect(page.get_by_role("dialog")).to_contain_text(problem)
        give_key(page, f" {API_KEY} ")
        expect(page.locator(f"[id^=match-{endless[1]}]")).to_contain_text("Cancelled")
        assert total(client) == before

        pick(page, "negamax-4", "random")
        page.get_by_label("Games", exact=True).fill("2")
        button(page, "Start match").dblclick(delay=100)
        expect(page.locator("#matches li").first).to_contain_text("against random")
        assert total(client) == before + 1

        page.get_by_label("Games", exact=True).fill("20")
        button(page, "Start match").click()
        warns(page, "busy")
        lost = []  # The match starts, but its reply never comes.
        page.route("**/v1/matches", lambda route: lost.append(route.fetch()) or route.abort())
        client.delete(f"/v1/matches/{endless[2]}")
        client.delete(f"/v1/matches/{endless[3]}")
        button(page, "Retry").dblclick()
        wait_until(page, lambda: any(reply.ok for reply in lost))
        page.unroute_all(behavior="wait")
        expect(page.get_by_role("alert")).to_be_hidden()
        assert total(client) == before + 2

        page.route("**/v1/matches?*", lambda route: route.abort(), times=1)
        warns(page, "can't be reached")
    finally:
        for match in reversed(endless):
            client.delete(f"/v1/matches/{match}")
    last = page.locator("#matches li").first
    expect(last).to_contain_text(re.compile(r"negamax-4 won \d+, .* negamax-4 is stronger, by "))
    expect(last).to_contain_text(re.compile(r"Started \d+ \w+ 20\d\d"))
    records = last.get_by_role("link", name="Download its games").get_attribute("href")
    assert client.get(f"/{records}").text.count("\n") == 20


def test_every_match_can_be_reached(page, client):
    while total(client) <= 20:
        client.post("/v1/matches", json={"a": "random", "b": "random", "games": 2})
    wait_until(
        page,
        lambda: "queued" not in (text := client.get("/v1/matches").text) and "running" not in text,
    )
    everything, seen = client.get("/v1/matches?rules=7x6").json(), []
    page.goto("/?view=league")
    for first in range(1, everything["total"] + 1, 20):
        if seen:
            button(page, "Older").click()
        expect(page.locator("#page-range")).to_contain_text(f"{first} to ")
        seen += page.locator("#matches li").evaluate_all("rows => rows.map(row => row.id)")
    expect(button(page, "Older")).to_be_disabled()
    assert sorted(row.split("-")[1] for row in seen) == sorted(
        match["id"] for match in everything["matches"]
    )
    for query, code in [
        ("limit=0", "bad_request"),
        ("offset=x", "bad_request"),
        ("limit=201", "over_limit"),
    ]:
        assert client.get(f"/v1/matches?{query}").json()["error"]["code"] == code


def test_ratings_are_told_with_no_more_than_the_games_fix(page, client):
    second = client.get("/v1/members").json()["members"][1]
    page.goto("/?view=league")
    expect(page.locator("#league")).to_contain_text("95% interval")
    shown = page.locator("#ladder summary").nth(1).locator(".elo").last.inner_text()
    expected = [second[f"elo_from_best{end}"] for end in ("", "_low", "_high")]
    figures = re.findall(r"-?\d+", shown.replace("−", "-"))
    assert list(map(int, figures)) == list(map(round, expected))

    # Eighths hold exact ties, and twentieths those that only look like ties.
    values = [1388.5, 1389.5, *(n / parts for n in range(-200, 200) for parts in (8, 20, 200))]
    script = """async values => {
        const { rounded } = await import('/static/common/figures.js');
        return values.map(value => [0, 1, 2].map(digits => rounded(value, digits)));
    }"""
    assert page.evaluate(script, values) == [
        [f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}") for digits in range(3)]
        for value in values
    ]

    def words(function, *arguments):
        script = f"async a => (await import('/static/league/ratings.js')).{function}(...a)"
        return page.evaluate(script, arguments)

    swept = {"elo": 900, "elo_low": 500, "elo_high": 1400}
    assert words("distance", swept | {"elo_bound": "lower"}, "elo") == ["at least 500", ""]
    assert words("distance", swept | {"elo_bound": "neither"}, "elo") == ["unknown", ""]
    fields = ("wins", "draws", "losses", "elo", "elo_low", "elo_high", "bound")
    for values, ending in [
        ((2, 0, 0, 191, -636, 800, "lower"), "A won 2, drew 0 and lost 0. That is too few games"),
        ((0, 0, 20, -636, -900, -166, "upper"), "B is stronger, by at least 166 Elo."),
        (
            (25, 0, 75, -191, -280, -110, None),
            "B is stronger, by 191 Elo (95% interval: 110 to 280)",
        ),
        ((6, 0, 4, 70, -120, 260, None), "from 120 Elo weaker to 260 stronger."),
    ]:
        result = dict(zip(fields, values, strict=True), a="A", b="B")
        assert ending in words("resultInWords", result)


def test_a_new_member_appears_without_a_reload_and_its_card_stays_text(page, service_settings):
    page.goto("/?view=league")
    page.locator("#ladder summary").first.click()
    markup = "<img src=x onerror=alert(1)>"
    card = publish_untrained(service_settings.league, "marked").folder / "member.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"run": markup, "parent": markup}))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    page.locator("#ladder summary", has_text="marked-v1").click()
    expect(page.locator("#member-marked-v1 dd").first).to_have_text(markup)
    assert (page.locator("main img").count(), page.locator("#ladder [open]").count()) == (0, 2)
    expect(page.locator("#member option[value=marked-v1]")).to_be_attached()
