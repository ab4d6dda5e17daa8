import re

import pytest
from playwright.sync_api import Error, expect

from tests.serving.page.support import (
    SETTLED,
    button,
    choose,
    drop,
    field,
    game_of,
    hold,
    moves_of,
    open_view,
    play_to_the_winning_move,
    says,
    squares,
    visit,
    wait_until,
    warns,
)
from tests.support import DRAWN_GAME


def test_a_game_is_won_with_hints_scored_and_reviewed(page):
    visit(page)
    choose(page, "Beginner")
    while "Your move" in page.get_by_role("status").inner_text():
        button(page, "Hint").click()
        says(page, "Hint: column")
        page.locator(".column.suggested").click()
        says(page, SETTLED)
    says(page, "You win!")
    game = game_of(page)
    assert (game.status, squares(page, ".winning")) == ("first_wins", sorted(game.winning_cells))
    expect(page.locator("#levels label").first).to_contain_text("1 won")

    button(page, "Review").click()
    expect(page.get_by_role("list", name="Yellow's moves")).to_contain_text("Move")
    open_view(page, "Puzzles")
    says(page, "Only one move does")
    open_view(page, "League")
    expect(page.locator("#ladder li").first).to_contain_text("best")
    page.reload()
    open_view(page, "Play")
    says(page, "You win!")
    assert moves_of(page) == game.moves


def test_no_choice_loses_a_game_or_credits_a_move_to_another(page):
    visit(page, "moves=445&agent=novice")
    expect(page.get_by_role("radio", name="Yellow")).to_be_checked()
    says(page, "Red played column 5")
    drop(page, 3)
    played = moves_of(page)
    assert (played[:4], len(played), page.locator(".last").count()) == ("4453", 5, 1)
    choose(page, "Club")
    says(page, "Novice played")

    button(page, "Undo").click()
    choose(page, "Casual")
    page.reload()
    button(page, "Redo").click()
    assert (moves_of(page), field(page, "agent")) == (played, "casual")

    held = hold(page, "move")
    choose(page, "Red")
    says(page, f"Novice played column {played[-1]}. Casual is thinking")
    wait_until(page, lambda: held)
    choose(page, "Yellow")
    button(page, "New game").click()
    assert moves_of(page) == ""
    page.go_back()
    says(page, "Novice played")
    assert moves_of(page) == played


def test_a_full_column_and_a_draw_are_announced(page):
    visit(page, f"moves={DRAWN_GAME[:-1]}")
    page.keyboard.press("1")
    says(page, "Column 1 is full")
    page.keyboard.press(DRAWN_GAME[-1])
    says(page, "It's a draw")


def test_a_released_link_keeps_its_agent_and_any_member_can_be_picked(page):
    page.goto("/?moves=44&agent=ppo-v1@0~1&side=1&view=league&utm_source=mail")
    expect(page.locator("#ladder")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    open_view(page, "Play")
    assert (moves_of(page), field(page, "agent")) == ("44", "ppo-v1@0~1")
    page.get_by_role("combobox", name="Member").select_option("starter-v1")
    page.get_by_role("combobox", name="Search").select_option("100")
    assert "agent=starter-v1@100" in page.url


def test_a_bad_link_says_what_is_wrong_and_keeps_the_rest(page):
    for query, causes, kept in [
        ("moves=4444444&view=leage", ["which is full", "move 6", "no view “leage”"], "444444"),
        ("moves=4453x12", ["kept up to move 4"], "4453"),
        ("moves=d1 D2 e1 c5 c2", ["kept up to move 3"], "445"),
        ("moves=4-4-5-3-9", ["kept up to move 4"], "4453"),
        ("moves=4,1 5,9", ["has a problem"], ""),
        ("move=4453", ["“move=4453” was left out"], ""),
        (
            "moves=44&moves=45&agent=<img src=x>&side=3",
            ["moves twice", "<img src=x>", "must be 1 or 2"],
            "44",
        ),
        ("moves=44&first=random", ["both first and second"], "44"),
    ]:
        visit(page, query)
        for cause in causes:
            warns(page, cause)
        assert moves_of(page) == kept


def test_nothing_done_while_the_agent_thinks_corrupts_the_game(page):
    visit(page, "moves=44")
    held = hold(page, "move")
    for count, interruption, left in [(1, "Undo", "44"), (2, "New game", "")]:
        for column in (1, 2, 3):
            button(page, f"Column {column}").click()
        wait_until(page, lambda count=count: len(held) == count)
        assert moves_of(page) == "441"
        button(page, interruption).click()
        assert moves_of(page) == left

    button(page, "Column 7").click()
    wait_until(page, lambda: len(held) == 3)
    for route in held:  # The stale requests go first.
        route.continue_()
    says(page, "Your move")
    assert re.fullmatch("7.", moves_of(page))


def test_a_proxys_404_keeps_the_game_drops_the_old_verdict_and_mends_itself(page):
    visit(page, "moves=44")
    page.get_by_label("Show evaluation").check()
    expect(page.locator("#column-values li")).to_have_count(7)
    page.route("**/v1/**", lambda route: route.fulfill(status=404, body="Path not found."))
    button(page, "Column 1").click()
    warns(page, "can't be reached")
    says(page, "Novice hasn't answered")
    expect(page.locator("#verdict")).to_have_text("No evaluation.")
    expect(page.locator("#column-values li")).to_have_count(0)
    button(page, "Column 2").click()
    assert moves_of(page) == "441"

    page.unroute("**/v1/**")
    says(page, "Your move")
    assert len(moves_of(page)) == 4
    expect(page.locator("#column-values li")).to_have_count(7)
    expect(page.get_by_role("alert")).to_be_hidden()


@pytest.mark.on_serve
def test_open_pages_go_on_after_the_service_stops_and_starts(page, client, outage):
    visit(page, "agent=beginner")
    drop(page, 4)
    with page.context.new_page() as league, page.context.new_page() as reloaded:
        visit(reloaded, "agent=beginner")
        column = play_to_the_winning_move(reloaded, client)
        league.goto("/?view=league")
        expect(league.locator("#ladder li").first).to_contain_text("best")
        with outage():
            page.keyboard.press("4")
            for each in (page, league):
                warns(each, "Trying again")
            with pytest.raises(Error, match="ERR_"):
                reloaded.reload()
        match = client.post("/v1/matches", json={"a": "random", "b": "random", "games": 2}).json()

        says(page, "Your move")
        assert len(moves_of(page)) == 4
        expect(league.locator(f"#match-{match['id']}-ended")).to_contain_text("won")
        for each in (page, league):
            expect(each.get_by_role("alert")).to_be_hidden()
        reloaded.reload()
        says(reloaded, "Your move")
        drop(reloaded, column)
        expect(reloaded.locator("#levels label").first).to_contain_text("1 won")


def test_a_browser_must_ask_whether_its_copy_of_the_page_is_still_current(client):
    for path in ("/", "/static/start.js"):
        assert client.get(path).headers["cache-control"] == "no-cache"
