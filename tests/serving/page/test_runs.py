"""The ladder by run, a run's report, and stored games."""

import json
import re
import shutil

from playwright.sync_api import expect

from c4league.league.card import STATE_FILE
from c4league.league.in_use import Use, using
from c4league.names.aliasing import move_alias, remove_alias
from tests.serving.page.support import (
    assert_accessible,
    button,
    field,
    link,
    moves_of,
    open_view,
    says,
    visit,
    wait_until,
    warns,
)
from tests.support import publish_copy


def names_in(page, part):
    return page.locator(f"{part} li > details").evaluate_all(
        "rows => rows.map(row => row.id.replace('member-', ''))"
    )


def offered(page, select):
    return page.locator(f"{select} option").evaluate_all("all => all.map(each => each.value)")


def test_a_run_shows_the_services_figures_and_a_cell_leads_to_a_review(
    page, client, service_settings
):
    stored = service_settings.league.entries("matches", "*.json")
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme="dark")
    page.goto("/?view=league")
    link(page, "Run starter").press("Enter")
    expect(page.get_by_role("heading", name="Run starter")).to_be_focused()
    run = client.get("/v1/runs/starter").json()
    expect(page.locator("#findings li")).to_have_text(run["findings"])
    strongest = next(member for member in run["members"] if member["id"] == run["strongest"])
    elo, low, high = (round(strongest[f"elo{end}"]) for end in ("", "_low", "_high"))
    expect(page.locator("#elo-curve figcaption")).to_have_text(
        f"{run['strongest']}: Elo {elo} ({low} to {high})"
    )
    expect(page.locator("#run-members")).to_contain_text(f"{strongest['mistake_rate']:.1%} ")
    for curve, figure in [("elo", "elo"), ("mistakes", "mistake_rate")]:
        dots = page.locator(f"#{curve}-curve circle")
        heights = dots.evaluate_all("dots => dots.map(dot => -dot.cy.baseVal.value)")
        pairs = sorted(zip((member[figure] for member in run["members"]), heights, strict=True))
        assert [height for _, height in pairs] == sorted(heights)
    assert_accessible(page)

    pairing = next(each for each in run["pairings"] if {each["a"], each["b"]} <= {*run["compared"]})
    a, b, games, score = (pairing[name] for name in ("a", "b", "games", "score"))
    cell = link(page, f"{a} scored {score:.0%} against {b} in {games:,} games")
    expect(page.locator(f"[id='cell:{b}:{a}']")).to_have_text(str(round(100 * (1 - score))))
    page.locator("#matrix [tabindex='0']").press("ArrowDown")
    expect(page.locator("#matrix [tabindex='0']")).to_be_focused()
    expect(page.locator("#matrix a").first).not_to_be_focused()
    cell.press("Enter")
    expect(page.locator("#games-note")).to_contain_text(f"{games:,} games")
    button(page, "Next").click()
    expect(page.locator("#games-pages")).to_contain_text("21 to 40")
    assert_accessible(page)
    asked = {"agent": f"{a}@0", "opponent": f"{b}@0", "offset": 20}
    game = client.get("/v1/records", params=asked).json()["games"][0]
    page.locator("#games-list a").first.click()
    expect(page.locator("#about-game")).to_contain_text(f"Red ({game['first']}) against")
    assert (moves_of(page), field(page, "opening")) == (game["moves"], str(game["opening"]))
    with page.expect_request("**/v1/analysis") as review:
        page.route("**/v1/analysis", lambda route: route.abort())  # It would take seconds.
        button(page, "Review").click()
    assert review.value.post_data_json["opening"] == game["opening"] > 0

    page.go_back()
    expect(page.locator("#stored-20 a")).to_be_focused()
    page.go_back()
    expect(cell).to_be_focused()
    page.reload()
    expect(page.locator("#findings li")).to_have_text(run["findings"])
    page.go_back()
    expect(page.locator("#ladder")).to_be_visible()
    assert service_settings.league.entries("matches", "*.json") == stored


def test_a_run_grows_as_it_trains_and_a_card_tells_of_its_member(page, service_settings):
    league = service_settings.league
    source = league.member("ppo-v1")
    settings = {"buffer_positions": 3_000_000, "noise": 1 / 3, "own_idea": "<b>", "exploiters": 0}
    members = [publish_copy(league, "growing", source, settings=settings)]
    move_alias(league, "on-show", members[0])
    try:
        with using(league, Use(by="a test", runs=["growing"])):
            page.goto("/?view=run&run=growing")
            expect(page.locator("#run-state")).to_contain_text("1 member. It is still training")
            expect(page.locator("#elo-note")).to_contain_text("No games rate")
            members.append(publish_copy(league, "growing", source, settings={"trial": "b"}))
            expect(page.locator("#run-members tbody tr")).to_have_count(2)
        expect(page.locator("#trials li")).to_have_text(["no trial", "b"])
        expect(page.locator("#mistakes-curve g:has(circle)")).to_have_count(2)
        expect(page.locator("#matrix-note")).to_contain_text("c4league report growing")

        (members[1].folder / STATE_FILE).unlink()
        open_view(page, "League")
        page.get_by_label("Filter").fill("can't play")
        page.locator("#member-growing-v2 summary").click()
        expect(page.locator("#member-growing-v2")).to_contain_text(f"{STATE_FILE} is missing")
        expect(link(page, "Play growing-v2")).to_have_count(0)
        for select in ("#member", "#agent-a", "#agent-b"):
            assert [each for each in offered(page, select) if "growing" in each] == ["growing-v1"]

        page.get_by_label("Filter").fill("On-Show")
        assert names_in(page, "#ladder") == ["growing-v1"]
        page.locator("#ladder summary").click()
        page.locator("#ladder").get_by_text("Settings").click()
        card = " ".join(page.locator("#member-growing-v1").inner_text().split())
        for words in [
            "Network 1 residual block, 64 units wide",
            "Also called on-show",
            "Positions kept to learn from 3,000,000",
            "first choice 0.333 own idea <b> Exploiters trained against it 0",
        ]:
            assert words in card
    finally:
        remove_alias(league, "on-show")
        for member in members:
            shutil.rmtree(member.folder)


def test_one_of_500_members_is_soon_found(page, client):
    best, other, *_ = client.get("/v1/members").json()["members"]
    copies = [other | {"id": f"r{n % 20}-v{n // 20}", "run": f"r{n % 20}"} for n in range(499)]
    page.route("**/v1/members?*", lambda route: route.fulfill(json={"members": [best, *copies]}))
    page.goto("/?view=league")
    expect(page.locator("#ladder h3")).to_have_count(12)
    assert names_in(page, "#group-r3") == [f"r3-v{n}" for n in range(5)]
    button(page, "Show all 25 in r3").press("Enter")
    assert len(names_in(page, "#group-r3")) == 25
    expect(button(page, "Show only the top 5 in r3")).to_be_focused()
    button(page, "Show all 21 runs").click()
    expect(page.locator("#ladder h3")).to_have_count(21)

    page.get_by_label("Filter").fill("r19-v2*")
    assert names_in(page, "#ladder") == ["r19-v2", *(f"r19-v{n}" for n in range(20, 24))]
    page.get_by_label("Filter").fill("(")
    expect(page.locator("#ladder-count")).to_have_text("Nothing matches “(”.")
    page.get_by_label("Filter").fill("")
    page.get_by_label("Group by run").uncheck()
    assert names_in(page, "#ladder") == [each["id"] for each in (best, *copies[:29])]

    page.get_by_label("Narrow the lists").fill("r19-v23")
    assert offered(page, "#agent-a")[:3] == [best["id"], "r19-v23", "beginner"]
    open_view(page, "Play")
    page.get_by_text("Any member").click()
    page.get_by_label("Narrow the list", exact=True).press_sequentially("r7-v14")
    assert (offered(page, "#member"), moves_of(page)) == (["", "r7-v14"], "")


def test_a_matchs_games_open_and_links_bring_their_board_or_say_what_is_wrong(page, client):
    body = {"a": "negamax-2", "b": "random", "games": 2, "rules": "5x4"}
    match = client.post("/v1/matches", json=body).json()["id"]
    page.goto("/?view=league&rules=5x4")
    page.locator(f"#match-{match}-ended").get_by_role("link", name="See its games").click()
    game = json.loads(client.get(f"/v1/matches/{match}/records").text.splitlines()[1])
    page.locator("#games-list a").nth(1).click()
    says(page, re.compile("wins|draw"))
    assert (field(page, "rules"), moves_of(page)) == ("5x4", game["moves"])

    visit(page, "rules=7x6")
    page.goto("/?view=run&run=small")
    wait_until(page, lambda: field(page, "rules") == "5x4")
    page.goto("/?view=games&of=small-v1&result=forfeit&page=9")
    expect(page.locator("#games-note")).to_have_text("There are no such games.")
    assert (field(page, "rules"), field(page, "page")) == ("5x4", "")
    page.goto("/?view=run&run=startre")
    expect(page.locator("#run-state")).to_contain_text("the nearest: starter")
    page.goto("/?view=games&result=best")
    for cause in ("must be win, draw", "whose games"):
        warns(page, cause)
    expect(page.locator("#ladder")).to_be_visible()
