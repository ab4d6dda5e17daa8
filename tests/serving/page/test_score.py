import json

from playwright.sync_api import expect

from tests.serving.page.support import (
    button,
    choose,
    choose_board,
    drop,
    field,
    lose,
    moves_of,
    play_to_the_winning_move,
    says,
    scores,
    visit,
    win,
)


def test_a_game_counts_once_and_only_against_the_opponent_that_played_it(page, client):
    visit(page, "agent=beginner")
    column = play_to_the_winning_move(page, client)
    choose(page, "Champion")
    expect(page.locator("#uncounted")).to_contain_text("you changed opponents")
    drop(page, column)
    says(page, "You win!")
    assert scores(page) == {"Beginner": "1 won"}

    page.reload()
    button(page, "Undo").click()
    drop(page, column)
    with page.context.new_page() as tab:
        tab.goto(page.url)
        button(tab, "Undo").click()
        drop(tab, column)
        says(tab, "You win!")
        assert scores(tab) == {"Beginner": "1 won"}

    while moves_of(page):
        button(page, "Undo").click()
    choose(page, "Novice")
    win(page, client)
    assert scores(page) == {"Beginner": "1 won", "Novice": "1 won"}

    page.once("dialog", lambda dialog: dialog.accept())
    button(page, "Reset score").click()
    assert scores(page) == {}


def test_two_like_results_in_a_row_move_the_player_a_level(page, client):
    visit(page, "agent=beginner")
    page.get_by_label("Move me up or down").check()
    win(page, client)
    assert field(page, "agent") == "beginner"
    button(page, "New game").click()
    win(page, client)
    says(page, "Two wins in a row: next you play Novice")
    button(page, "Review").click()
    button(page, "Try again from here").click()
    says(page, "Your move")
    assert (field(page, "agent"), field(page, "side")) == ("beginner", "1")
    button(page, "New game").press("Enter")
    assert field(page, "agent") == "novice"

    choose(page, "Perfect")
    choose(page, "Yellow")
    for _ in range(2):
        button(page, "New game").click()
        says(page, "Perfect played column 4")
        lose(page)
        says(page, "Perfect wins")
    expect(page.get_by_role("radio", name="Champion")).to_be_checked()
    assert scores(page) == {"Beginner": "2 won", "Perfect": "2 lost"}


def test_what_a_release_stored_is_kept_and_leaves_a_levels_name_whole(page):
    stored = {
        "score:starter-v98@1000~0.2": {"won": 11, "drawn": 12, "lost": 13},
        "score:ppo-v1@100": {"won": 0, "drawn": 0, "lost": 2},
        "agent": "starter-v1@0~0.5",
        "evaluation": True,
    }
    page.set_viewport_size({"width": 320, "height": 568})
    page.goto("/healthz")
    for name, value in stored.items():
        page.evaluate(
            "([k, v]) => localStorage.setItem(k, v)", [f"c4league:{name}", json.dumps(value)]
        )
    visit(page, "rules=5x4")
    assert scores(page) == {}
    choose_board(page, "7x6")
    assert scores(page) == {"Champion": "11 won, 12 drawn, 13 lost"}
    for query in ("", "moves=44"):
        visit(page, query)
        assert scores(page) == {"Champion": "11 won, 12 drawn, 13 lost"}
    assert page.locator("#levels .name", has_text="Champion").bounding_box()["height"] < 30
    expect(page.locator("#other-scores")).to_have_text("ppo-v1@100: 2 lost")
    expect(page.get_by_role("radio", name="Casual")).to_be_checked()
    expect(page.get_by_label("Show evaluation")).to_be_checked()
