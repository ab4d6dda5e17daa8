"""The review, hints, the evaluation and the analysis board."""

import json
import re

from playwright.sync_api import expect

from c4league.game.notation import read_position
from c4league.game.rules import USUAL
from tests.serving.page.support import (
    assert_shows,
    button,
    choose,
    drop,
    field,
    hold,
    moves_of,
    rewrite,
    says,
    squares,
    visit,
    wait_until,
    warns,
)


def test_a_missed_block_is_explained_on_the_board_and_can_be_tried_again(page):
    visit(page, "moves=4141414&side=2&agent=beginner")
    button(page, "Review").click()
    says(page, "Move 6: you played column 1, a blunder")
    assert_shows(page, "414141")
    expect(page.locator("#lesson")).to_contain_text("Red had three in column 4")
    expect(page.locator(".suggested")).to_have_accessible_name("Column 4")
    assert (squares(page, ".in-four"), squares(page, ".threat")) == (["d1", "d2", "d3"], ["d4"])
    assert page.locator("#lessons h3").all_inner_texts() == ["Your moves", "Red's moves"]
    expect(page.locator("#lessons button", has_text="loss quicker")).to_contain_text("Move 6")
    expect(page.locator("#review")).not_to_contain_text("decided")
    expect(page.locator("#marks li")).to_have_count(4)
    assert page.locator("#graph circle").count() == page.locator("#lessons button").count()

    choose(page, "Club")
    page.keyboard.press("ArrowLeft")
    says(page, "Move 5: Red played column 4")
    assert_shows(page, "41414")
    page.get_by_label("Move me up or down").focus()
    page.keyboard.press("ArrowRight")
    says(page, "Move 6")

    button(page, "Try again from here").press("Enter")
    says(page, "Your move")
    expect(page.locator("#turn")).to_be_focused()
    assert (moves_of(page), field(page, "agent")) == ("41414", "club")
    page.go_back()
    says(page, "Red wins")

    for step, resumed in [(5, "41414"), (7, "41414")]:  # Red's moves.
        button(page, "Review").press("Enter")
        page.get_by_label("Moves shown").fill(str(step))
        assert moves_of(page) == "4141414"[:step]
        button(page, "Try again from here").press("Enter")
        assert (moves_of(page), field(page, "side")) == (resumed, "2")
        page.go_back()

    for double_tap in (page.mouse.dblclick, lambda *at: [page.touchscreen.tap(*at) for _ in "ab"]):
        button(page, "Review").press("Enter")
        says(page, "Move 6")
        box = button(page, "Close the review").bounding_box()
        double_tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        says(page, "Red wins")


def test_the_move_that_decided_a_game_is_told_from_the_one_that_made_it_quick(page):
    visit(page, "view=analysis&moves=65447227524332335755416")
    button(page, "Review").click()
    says(page, "Move 18")
    expect(page.locator("#lesson")).to_contain_text("didn't change the result")
    for label, move in [("decided the game", "Move 10"), ("made the loss quicker", "Move 18")]:
        expect(page.locator("#lessons button", has_text=label)).to_contain_text(move)
    assert squares(page, ".ghost") == ["a1", "d4", "f2"]
    assert squares(page, ".threat") == ["a1", "f2"]

    button(page, "Play from here").click()
    says(page, "Your move")
    assert moves_of(page) == "654472275243323357"
    for column in "41":
        drop(page, column)
    if "Your move" in page.get_by_role("status").inner_text():
        drop(page, 6)
    button(page, "Review").click()
    expect(page.locator("#review-summary")).to_contain_text("begins after move 18")
    listed = " ".join(page.locator("#lessons button").all_inner_texts())
    assert all(int(number) > 18 for number in re.findall(r"Move (\d+)", listed))


def test_a_hint_shows_its_wait_and_an_estimate_is_never_called_proven(page):
    visit(page)
    button(page, "Hint").click()
    says(page, "Hint: column 4. It wins.")
    visit(page, "moves=121212")
    held, _ = hold(page, "solve"), hold(page, "move/batch")
    button(page, "Hint").click()
    says(page, "Looking for the best move")
    wait_until(page, lambda: held)
    held[0].continue_()
    page.unroute("**/v1/solve")
    says(page, "Hint: column 1. It wins in 1.")
    page.unroute("**/v1/move/batch")
    page.get_by_label("Show evaluation").check()
    expect(page.locator("#verdict")).to_have_text("Proven: Red wins in 1 with best play.")
    expect(page.get_by_role("meter")).to_have_attribute("aria-valuenow", "1.00")
    expect(page.locator("#column-values li").last).to_have_text("loses in 1")

    rewrite(page, "solve", seconds=1e-9)
    visit(page, "moves=4453217665")
    expect(page.locator("#verdict")).to_contain_text("Only the network's estimate")
    expect(page.locator("#column-values li")).to_have_text([re.compile("^≈")] * 7)
    button(page, "Hint").click()
    says(page, "only the network's estimate")


def test_the_analysis_board_plays_both_sides_and_takes_a_game_in_any_form(page, client):
    def paste(text):
        page.get_by_label("Paste a game").fill(text)
        page.keyboard.press("Enter")

    visit(page, "view=analysis")
    empty = ["loses", "loses", "draws", "wins", "draws", "loses", "loses"]
    expect(page.locator("#column-values li")).to_contain_text(empty)
    page.get_by_label("Show evaluation").uncheck()
    for key in ("4", "4", "5", "ArrowLeft"):
        page.keyboard.press(key)
    says(page, "Red to move")
    assert moves_of(page) == "44"

    record = json.dumps({"first": "a", "second": "b", "moves": "4141414", "status": "first_wins"})
    forms = {"d1 d2 e1 c1": "4453", "https://example.com/?moves=123&side=2": "123"}
    forms["https://example.com/en/?pos=776"] = "776"
    forms["localhost:8000/?view=puzzle&seed=1"] = client.get("/v1/puzzle?seed=1").json()["moves"]
    for text, moves in (forms | {record: "4141414"}).items():
        paste(text)
        expect(page.locator("#line")).to_have_text(moves)
    button(page, "Undo").click()
    page.keyboard.press("7")
    button(page, "Back to the game").click()
    button(page, "Redo").click()
    says(page, "Red wins")
    paste("4444444")
    warns(page, "column 4, which is full")
    assert moves_of(page) == "4141414"

    rows = read_position(USUAL, "4453217665").rows
    paste("\n".join("".join(".xo"[cell] for cell in row) for row in rows))
    warns(page, "only one way to reach it")
    assert read_position(USUAL, made_up := moves_of(page)).rows == rows
    button(page, "Review").click()
    says(page, "nothing to review")
    page.keyboard.press("1")
    link = page.url
    button(page, "Back to the game").click()
    assert moves_of(page) == made_up

    with page.context.new_page() as tab:
        tab.goto(link)
        button(tab, "Review").click()
        expect(tab.locator("#review-summary")).to_contain_text("begins after move 10")
        assert all("Move 11," in text for text in tab.locator("#lessons button").all_inner_texts())
