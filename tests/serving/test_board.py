"""The page, in real Chromium, against the real service."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from c4league.game.notation import read_position
from c4serve.engine.match_queue import MOST_UNFINISHED
from tests.support import API_KEY, DRAWN_GAME, publish_untrained

SETTLED = re.compile("Your move|win|draw")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def says(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def moves_of(page):
    """From the address, after checking that the board shows the same."""
    moves = parse_qs(urlsplit(page.url).query).get("moves", [""])[0]
    shown = page.locator(".cell").evaluate_all(
        "cells => cells.map(cell => Number(cell.firstChild?.className.match(/side-(.)/)[1] ?? 0))"
    )
    assert [shown[row::6] for row in range(6)] == read_position(moves).rows
    return moves


def visit(page, query=""):
    page.goto(f"/?{query}")
    says(page, SETTLED)


def hold_replies(page):
    """The agent's requests wait in the list until the test lets them go."""
    held = []
    page.route("**/v1/move", lambda route: held.append(route))
    return held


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


def test_a_whole_game_is_won_with_hints_and_scored_once(page):
    visit(page)
    page.get_by_role("radio", name="Beginner").check()
    while "Your move" in page.get_by_role("status").inner_text():
        button(page, "Hint").click()
        says(page, "Hint: column")
        page.locator(".column.suggested").click()
        says(page, SETTLED)
    says(page, "You win!")
    game = read_position(moves_of(page))
    assert (game.status, page.locator(".winning").count()) == (
        "first_wins",
        len(game.winning_cells),
    )

    page.reload()
    button(page, "Undo").click()
    page.keyboard.press(game.moves[-1])
    says(page, "You win!")
    button(page, "New game").click()
    expect(page.locator("#levels label").first).to_contain_text("1 won")


def test_a_whole_game_is_lost_by_touch_moving_second_and_reviewed(page):
    visit(page)
    page.get_by_role("radio", name="Champion").check()
    page.get_by_role("radio", name="Yellow").check()
    says(page, "Champion played")
    while legal := read_position(moves_of(page)).legal_actions:
        button(page, f"Column {legal[0] + 1}").tap()
        says(page, SETTLED)
    says(page, "Champion wins")
    expect(page.locator("#levels label").last).to_contain_text("1 lost")

    visit(page, "moves=1212121")
    button(page, "Review").click()
    page.get_by_role(
        "button", name="Move 6: Yellow played 2, a mistake. Column 1 was better"
    ).click()
    expect(page.locator(".suggested")).to_have_accessible_name("Column 1")
    assert page.locator("#board .disc").count() == 5
    assert page.locator("#graph .mistake").count() == page.locator("#mistakes button").count()
    page.keyboard.press("ArrowLeft")
    says(page, "Move 5: Red played 1")
    button(page, "Next move").click()
    says(page, "Move 6")


def test_a_link_gives_the_visitor_the_side_to_move_and_a_reload_loses_nothing(page):
    visit(page, "moves=445")
    expect(page.get_by_role("radio", name="Yellow")).to_be_checked()
    page.keyboard.press("3")
    says(page, SETTLED)
    played = moves_of(page)
    assert (played[:4], len(played), page.locator(".last").count()) == ("4453", 5, 1)
    page.reload()
    says(page, "Your move")
    assert moves_of(page) == played
    button(page, "Undo").click()
    assert moves_of(page) == "445"
    button(page, "Redo").click()
    assert moves_of(page) == played


def test_a_full_column_and_a_draw_are_announced(page):
    visit(page, f"moves={DRAWN_GAME[:-1]}")
    page.keyboard.press("1")
    says(page, "Column 1 is full")
    page.keyboard.press(DRAWN_GAME[-1])
    says(page, "It's a draw")


def test_any_member_can_be_picked_and_the_evaluation_is_the_best_members(page):
    visit(page, "moves=12121&agent=random")
    page.get_by_label("Member").select_option("ppo-v1")
    page.get_by_label("Search").first.select_option("100")
    assert "agent=ppo-v1@100" in page.url
    page.get_by_label("Show evaluation").check()
    expect(page.locator("#column-values li")).to_have_text([re.compile(r"\d"), *["loses"] * 6])
    page.keyboard.press("7")
    expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "1.00")


@pytest.mark.parametrize(
    ("query", "cause", "kept"),
    [
        ("moves=4444444", "column 4, which is full", ""),
        ("moves=44&agent=<img src=x>", "<img src=x>", "44"),
        ("moves=44&side=3", "must be 1 or 2", "44"),
    ],
)
def test_a_bad_link_says_what_is_wrong_and_keeps_the_rest(page, query, cause, kept):
    visit(page, query)
    expect(page.get_by_role("alert")).to_contain_text(cause)
    assert moves_of(page) == kept


@pytest.mark.parametrize(("interruption", "left"), [("Undo", "44"), ("New game", "")])
def test_nothing_done_while_the_agent_thinks_corrupts_the_game(page, interruption, left):
    visit(page, "moves=44")
    held = hold_replies(page)
    with page.expect_request("**/v1/move"):
        for column in (1, 2, 3):
            button(page, f"Column {column}").click()
    assert moves_of(page) == "441"
    button(page, interruption).click()
    assert moves_of(page) == left

    with page.expect_request("**/v1/move"):
        button(page, "Column 7").click()
    while len(held) < 2:
        page.wait_for_timeout(20)
    for route in held:  # The stale request goes first.
        route.continue_()
    says(page, "Your move")
    assert re.fullmatch(f"{left}7.", moves_of(page))


def test_when_the_service_is_down_the_game_is_kept_for_a_retry(page):
    visit(page, "moves=44")
    page.context.set_offline(True)
    button(page, "Column 1").click()
    expect(page.get_by_role("alert")).to_contain_text("can't be reached")
    button(page, "Column 2").click()
    assert moves_of(page) == "441"
    page.context.set_offline(False)
    button(page, "Retry").click()
    says(page, "Your move")
    assert len(moves_of(page)) == 4
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_match_asks_for_the_key_waits_out_a_busy_service_and_shows_its_result(page, client):
    page.goto("/?view=league")
    page.get_by_label("Agent B").select_option("random")
    page.get_by_label("Games", exact=True).fill("20")
    button(page, "Start match").click()
    page.get_by_label("API key").fill(API_KEY)

    long = {"a": "mcts-2000", "b": "mcts-2000", "games": 10_000}
    queued = [client.post("/v1/matches", json=long).json()["id"] for _ in range(MOST_UNFINISHED)]
    button(page, "Start match").click()
    expect(page.get_by_role("alert")).to_contain_text("busy")
    for match in queued[1:]:
        client.delete(f"/v1/matches/{match}")
    button(page, "Retry").click()
    expect(page.locator("#matches li").first).to_contain_text("Queued")
    running = page.locator("#matches li", has_text="Running")
    expect(running.get_by_role("progressbar")).to_be_visible()
    running.get_by_role("button", name="Cancel").click()
    expect(page.locator("#matches li").first).to_contain_text("20 won, 0 drawn, 0 lost")


def test_two_agents_can_be_watched_to_the_end_even_if_picked_during_start_up(page):
    held = []
    page.route("**/v1/levels", lambda route: held.append(route))
    page.goto("/?view=league")
    page.get_by_label("Agent B").select_option("random")
    button(page, "Watch a game").click()
    held[0].continue_()
    button(page, "Pause").click()
    says(page, "Paused")
    button(page, "Resume").click()
    says(page, "wins")
    assert read_position(moves_of(page)).status == "first_wins"


def test_the_ladder_shows_each_members_distance_from_best(page, client):
    second = client.get("/v1/members").json()["members"][1]
    page.goto("/?view=league")
    entry = page.locator("#ladder li").nth(1)
    entry.locator("summary").click()
    shown = entry.locator("dt:text('Elo from best') + dd").inner_text().replace("−", "-")
    expected = [second[f"elo_from_best{end}"] for end in ("", "_low", "_high")]
    assert list(map(int, re.findall(r"-?\d+", shown))) == pytest.approx(expected, abs=0.51)


def test_a_card_stays_text(page, service_settings):
    markup = "<img src=x onerror=alert(1)>"
    card = publish_untrained(service_settings.league, "marked").folder / "member.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"run": markup, "parent": markup}))
    visit(page)
    page.get_by_role("link", name="League").click()
    page.locator("#ladder summary", has_text="marked-v1").click()
    expect(page.locator("#ladder [open] dd").first).to_have_text(markup)
    assert page.locator("main img").count() == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone_and_passes_axe(page, scheme):
    def check():
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        findings = Axe().run(page).response["violations"]
        assert [f["nodes"] for f in findings if f["impact"] in ("serious", "critical")] == []

    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme=scheme)
    visit(page, "moves=4453&agent=ppo-v1")
    page.get_by_label("Show evaluation").check()
    expect(page.locator("#column-values li")).to_have_count(7)
    check()
    brightness = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(brightness) < 128) == (scheme == "dark")
    visit(page, "moves=1212121&side=9")
    button(page, "Review").click()
    expect(page.locator("#graph")).to_be_visible()
    check()
    page.get_by_role("link", name="League").click()
    page.locator("#ladder summary").first.click()
    check()


@pytest.mark.parametrize(("motion", "animation"), [("reduce", "none"), ("no-preference", "fall")])
def test_discs_fall_unless_motion_is_reduced(page, motion, animation):
    page.emulate_media(reduced_motion=motion)
    visit(page)
    button(page, "Column 4").click()
    expect(page.locator("#board .side-1")).to_have_css("animation-name", animation)
