"""What a person does on the page, and what they see there."""

import re
import shutil
from urllib.parse import parse_qs, urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from c4league.game.notation import read_position
from c4league.game.rules import USUAL, read_rules

SETTLED = re.compile("Your move|win|draw|to move|Paused")


def launch_chromium(playwright):
    """The system's, or else the one that Playwright installs."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")  # The lightest first.
    path = next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=path)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def assert_accessible(page):
    """Nothing spills past the screen's side, and axe finds nothing."""
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    findings = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in findings] == []


def choose(page, name):
    page.get_by_role("radio", name=name).check()


def choose_board(page, name):
    page.get_by_label("Board's size").select_option(name)
    wait_until(page, lambda: rules_of(page).name == name)


def scores(page):
    """By level, for those that have one."""
    names, texts = (
        page.locator(f"#levels .{part}").all_inner_texts() for part in ("name", "score")
    )
    return {name: text for name, text in zip(names, texts, strict=True) if text}


def open_view(page, name):
    link(page, name).click()


def says(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def warns(page, text):
    expect(page.get_by_role("alert")).to_contain_text(text)


def visit(page, query=""):
    page.goto(f"/?{query}")
    says(page, SETTLED)


def field(page, name):
    return parse_qs(urlsplit(page.url).query).get(name, [""])[0]


def rules_of(page):
    return read_rules(field(page, "rules") or USUAL)


def game_of(page):
    return read_position(rules_of(page), moves_of(page))


def assert_shows(page, moves):
    shown = page.locator(".cell").evaluate_all(
        "cells => cells.map(cell => Number(cell.innerHTML.match(/side-(.)/)?.[1] ?? 0))"
    )
    rules = rules_of(page)
    rows = [shown[row :: rules.rows] for row in range(rules.rows)]
    assert rows == read_position(rules, moves).rows


def moves_of(page):
    """From the address, after checking that the board shows the same."""
    assert_shows(page, moves := field(page, "moves"))
    return moves


def squares(page, mark):
    cells = page.locator(f".cell:has({mark})")
    return sorted(cells.evaluate_all("cells => cells.map(cell => cell.dataset.square)"))


def drop(page, column):
    page.keyboard.press(str(column))
    says(page, SETTLED)


def play_to_the_winning_move(page, client):
    """As Red, which perfect play always wins. Gives the column that is left to play."""
    while True:
        reply = client.post("/v1/move", json={"moves": moves_of(page), "agent": "perfect"}).json()
        if reply["status"] == "first_wins":
            return reply["column"]
        drop(page, reply["column"])


def win(page, client):
    drop(page, play_to_the_winning_move(page, client))
    says(page, "You win!")


def lose(page):
    """By touch, to an opponent that makes no mistake."""
    while legal := game_of(page).legal_actions:
        button(page, f"Column {legal[0] + 1}").tap()
        says(page, SETTLED)


def hold(page, route):
    """Requests wait in the list until the test lets them go."""
    held = []
    page.route(f"**/v1/{route}", lambda each: held.append(each))
    return held


def wait_until(page, condition):
    for _ in range(4500):
        if condition():
            return
        page.wait_for_timeout(20)
    raise TimeoutError


def rewrite(page, route, **fields):
    """The page's requests reach the service with these fields changed."""
    page.route(
        f"**/v1/{route}",
        lambda each: each.continue_(post_data=each.request.post_data_json | fields),
    )
