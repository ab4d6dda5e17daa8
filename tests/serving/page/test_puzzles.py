from playwright.sync_api import expect

from c4league.coach.puzzles import puzzle as shipped_puzzle
from tests.serving.page.support import (
    assert_shows,
    button,
    choose,
    field,
    hold,
    says,
    visit,
    wait_until,
)


def streaks(page, now, best):
    expect(page.locator("#streaks dd")).to_have_text([str(now), str(best)])


def solve(page, puzzle):
    for played in range(0, len(puzzle["line"]), 2):
        assert_shows(page, puzzle["moves"] + puzzle["line"][:played])
        page.keyboard.press(puzzle["line"][played])
        left = puzzle["wins_in"] - played // 2 - 1
        says(page, f"Win in {left}." if left else "Solved")


def test_a_puzzle_is_played_out_counts_once_and_a_wrong_move_ends_the_streak(page, client):
    puzzle = client.get("/v1/puzzle", params={"seed": 7, "difficulty": 2}).json()
    visit(page, f"view=puzzle&seed={puzzle['seed']}")
    says(page, f"win in {puzzle['wins_in']}")
    expect(page.get_by_role("radio", name="2")).to_be_checked()
    expect(page.locator("#evaluation")).to_be_hidden()
    solve(page, puzzle)
    streaks(page, 1, 1)
    button(page, "Restart").click()
    says(page, "tried this one before")
    solve(page, puzzle)
    streaks(page, 1, 1)

    choose(page, "1")
    says(page, "Only one move does")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    button(page, "Copy link").click()
    expect(page.get_by_role("alert")).to_contain_text("copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    puzzle = client.get("/v1/puzzle", params={"seed": field(page, "seed")}).json()
    assert puzzle["difficulty"] == 1
    columns = client.get("/v1/solve", params={"moves": puzzle["moves"]}).json()["columns"]
    wrong = next(each for each in columns if each["outcome"] in ("draw", "loss"))
    held = hold(page, "solve")
    page.keyboard.press(str(wrong["column"]))
    wait_until(page, lambda: held)
    button(page, "Restart").click()
    held[0].continue_()
    page.unroute("**/v1/solve")
    streaks(page, 0, 1)
    page.keyboard.press(str(wrong["column"]))
    says(page, f"Column {wrong['column']} {'loses' if wrong['outcome'] == 'loss' else 'only'}")
    button(page, "Show the move").click()
    expect(page.locator(".suggested")).to_have_accessible_name(f"Column {puzzle['column']}")
    solve(page, puzzle)
    says(page, "with help")
    streaks(page, 0, 1)

    # The next in order has been tried, as if by a link or under an earlier release.
    tried, fresh = (shipped_puzzle(puzzle["seed"] + step, 1) for step in (1, 2))
    page.evaluate("kept => localStorage['c4league:puzzles'] = JSON.stringify([kept])", tried.moves)
    button(page, "Next puzzle").click()
    says(page, "Only one move does")
    assert_shows(page, fresh.moves)


def test_another_way_to_win_is_accepted_and_meets_the_longest_defence(page, client):
    def verdict(moves):
        return client.get("/v1/solve", params={"moves": moves, "scores": True}).json()

    for seed in range(100):
        puzzle = client.get("/v1/puzzle", params={"seed": seed, "difficulty": 2}).json()
        if len(puzzle["moves"]) < 20:  # Scores are quick only later on.
            continue
        start, line = puzzle["moves"] + puzzle["line"][:2], puzzle["line"]
        wins = [each for each in verdict(start)["columns"] if each["outcome"] == "win"]
        if others := [c for c in wins if str(c["column"]) != line[2] and c["ends_in"] > 1]:
            break
    visit(page, f"view=puzzle&seed={puzzle['seed']}")
    page.keyboard.press(line[0])
    says(page, "Right")
    page.keyboard.press(str(others[0]["column"]))
    says(page, f"Win in {others[0]['ends_in'] - 1}.")
    moves = f"{start}{others[0]['column']}"
    assert_shows(page, moves + verdict(moves)["line"][0])
