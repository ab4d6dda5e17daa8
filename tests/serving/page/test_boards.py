"""Other boards. The league has members for 5x4 and 8x7, and none for the rest."""

import json
import re
from urllib.parse import parse_qs, urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.serving.page.support import (
    button,
    choose,
    choose_board,
    drop,
    field,
    game_of,
    hold,
    lose,
    moves_of,
    open_view,
    rewrite,
    rules_of,
    says,
    scores,
    squares,
    visit,
    wait_until,
)


def where(page):
    return rules_of(page).name, moves_of(page)


def test_each_board_keeps_its_own_game_opponent_and_score(page):
    page.goto("/healthz")
    page.evaluate("""localStorage['c4league:score:level:perfect'] = '{"drawn": 3}'""")
    visit(page, "moves=44&agent=club")
    held = hold(page, "move")
    page.keyboard.press("1")
    wait_until(page, lambda: held)
    page.get_by_label("Board's size").focus()
    choose_board(page, "5x4")
    page.unroute("**/v1/move")  # The reply for 7x6 is let go.
    assert (where(page), scores(page)) == (("5x4", ""), {})
    expect(page.locator("#levels")).not_to_contain_text("Elo")
    expect(page.locator("#keys")).to_contain_text("1 to 5")

    page.keyboard.press("7")  # Neither a column here, nor a way to choose 7x6.
    drop(page, 5)
    assert re.fullmatch("5.", begun := moves_of(page))
    choose_board(page, "7x6")
    says(page, "Club played")
    assert re.fullmatch("441.", usual := moves_of(page))
    page.reload()
    says(page, "Your move")
    page.go_back()
    wait_until(page, lambda: page.locator(".column").count() == 5)
    assert where(page) == ("5x4", begun)

    button(page, "Undo").click()
    choose(page, "Perfect")
    lose(page)
    says(page, "Perfect wins")
    assert squares(page, ".winning") == sorted(game_of(page).winning_cells)
    assert scores(page) == {"Perfect": "1 lost"}
    choose_board(page, "7x6")
    assert (where(page), scores(page)) == (("7x6", usual), {"Perfect": "3 drawn"})
    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Reset score").click()
    choose_board(page, "5x4")

    visit(page)
    assert (where(page), scores(page)) == (("5x4", ""), {"Perfect": "1 lost"})
    assert field(page, "agent") == "perfect~1"
    open_view(page, "Puzzles")
    says(page, "Only one move does")
    expect(page.locator("#puzzle-board")).to_contain_text("only for 7x6")
    assert (field(page, "rules"), page.locator(".cell").count()) == ("", 42)
    open_view(page, "Play")
    assert where(page) == ("5x4", "")


def test_a_link_or_a_pasted_game_brings_its_board(page):
    page.goto("/healthz")
    page.evaluate("localStorage['c4league:rules'] = JSON.stringify('5x4')")
    for query, cause, expected in [
        ("moves=77", None, ("7x6", "77")),
        ("moves=88&agent=large-v1@0", None, ("8x7", "88")),
        ("rules=columns=8,rows=7&moves=h1 h2 i1", "kept up to move 2", ("8x7", "88")),
        ("rules=5x4&agent=large-v1", "for 8x7, but the request is for 5x4", ("5x4", "")),
        ("rules=6x7&moves=11", "write 6x7x4", ("5x4", "")),
        ("rules=4x4&view=analysis&moves=11", "no member for 4x4", ("4x4", "11")),
    ]:
        visit(page, query)
        expect(page.locator("#notice-text")).to_contain_text(cause or re.compile("^$"))
        assert where(page) == expected
    expect(page.locator("#verdict")).to_have_text("Proven: a draw with best play.")

    for text, expected in [
        (json.dumps({"rules": "8x7", "moves": "8181818"}), ("8x7", "8181818")),
        ("localhost/?moves=123", ("7x6", "123")),
        ("localhost/?rules=5x4&moves=55", ("5x4", "55")),
        (".....\n.....\n.....\n.xo..", ("5x4", "23")),
    ]:
        page.get_by_label("Paste a game").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#line")).to_have_text(expected[1])
        assert where(page) == expected


def test_a_league_with_one_board_opens_on_it_and_offers_no_choice(page, client):
    only = [each for each in client.get("/v1/rules").json()["rules"] if each["name"] == "5x4"]
    page.route("**/v1/rules", lambda route: route.fulfill(json={"rules": only}))
    visit(page)
    assert where(page) == ("5x4", "")
    expect(page.locator("#chooser")).to_be_hidden()
    expect(page.get_by_role("alert")).to_be_hidden()


def test_on_a_large_board_what_isnt_proven_is_an_estimate_and_waits_for_no_solver(page):
    held = hold(page, "solve")
    visit(page, "rules=8x7&view=analysis&moves=45")
    expect(page.locator("#verdict")).to_contain_text("Only the network's estimate")
    expect(page.locator("#column-values li")).to_have_text([re.compile("^≈")] * 8)
    assert held
    page.get_by_label("Show evaluation").uncheck()
    rewrite(page, "solve", seconds=0.01)
    button(page, "Hint").click()
    says(page, "only the network's estimate")

    rewrite(page, "analysis", seconds=0.3)
    visit(page, "rules=8x7&view=analysis&moves=8181818")
    button(page, "Review").click()
    says(page, "Move 6: Yellow played column 1, a blunder")
    assert squares(page, ".threat") == ["h4"]
    expect(page.locator("#review-basis")).to_contain_text("only the network's estimate")
    expect(page.locator("#review")).not_to_contain_text(re.compile("is proven|changed the result"))
    assert page.locator("#graph .estimate").get_attribute("d")

    visit(page, "rules=7x8&view=analysis")
    button(page, "Hint").click()
    says(page, "no member to give an estimate")


def test_the_league_view_follows_the_board(page, client):
    def asked_rules(request):
        query = parse_qs(urlsplit(request.url).query)
        return (request.post_data_json or {}).get("rules") or query.get("rules", [None])[0]

    for rules in ("7x6", "5x4"):
        match = {"a": "random", "b": "random", "games": 2, "rules": rules}
        client.post("/v1/matches", json=match).raise_for_status()
    page.goto("/?view=league")
    expect(page.locator("#matches li").first).to_be_visible()
    choose_board(page, "5x4")
    asked = []
    page.on("request", lambda each: each.url.endswith("/v1/rules") or asked.append(each))
    expect(page.locator("#ladder summary")).to_have_text([re.compile("small-v1")])
    listed = client.get("/v1/matches?rules=5x4&limit=20").json()["matches"]
    expect(page.locator("#matches li")).to_have_count(len(listed))
    page.locator("#ladder summary").click()
    play = page.get_by_role("link", name="Play small-v1")
    expect(play).to_have_attribute("href", "?rules=5x4&agent=small-v1@0")
    button(page, "Watch a game").click()
    says(page, "Red (small-v1@0) played")
    assert {asked_rules(each) for each in asked if "/v1/" in each.url} == {"5x4"}
    choose_board(page, "8x7")
    expect(page.locator("#ladder")).to_contain_text("large-v1")


def test_the_extreme_boards_fit_a_phone_and_know_their_line(page):
    for rules, moves, line in [
        ("4x9", "1212121", 4),
        ("9x4x3", "99887", 3),
        ("9x9x6", "99887766554", 6),
    ]:
        visit(page, f"rules={rules}&view=analysis&moves={moves}")
        says(page, "Red wins")
        assert squares(page, ".winning") == sorted(game_of(page).winning_cells)
        assert len(squares(page, ".winning")) == line
        button(page, "Dismiss").tap()
        for width, height in [(844, 340), (360, 640)]:
            page.set_viewport_size({"width": width, "height": height})
            for part in ("#chooser", "#views", "#status", "#board", "#verdict", "#actions"):
                expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    name = "Board: 9 columns, 9 rows, six in a row"
    expect(page.locator("#board")).to_have_accessible_name(name)
    assert Axe().run(page).response["violations"] == []
    page.get_by_label("Show evaluation").uncheck()
    button(page, "Clear").tap()
    page.keyboard.press("9")
    says(page, "The aim is six in a row. Red played column 9")
