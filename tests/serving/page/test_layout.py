"""Phones, both colour schemes, and accessibility."""

import pytest
from playwright.sync_api import expect

from tests.serving.page.support import assert_accessible, button, open_view, says, visit, warns
from tests.support import API_KEY

LONG_GAME = "547125662261271266215743771576"


def assert_in_view(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)


@pytest.mark.parametrize(("width", "height", "scheme"), [(360, 640, "light"), (844, 340, "dark")])
def test_on_a_phone_what_changes_is_on_screen_and_every_view_passes_axe(
    page, width, height, scheme
):
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=scheme)
    visit(page, "moves=1122337&agent=ppo-v1")
    brightness = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(brightness) < 128) == (scheme == "dark")
    page.get_by_label("Show evaluation").tap()
    expect(page.locator("#column-values li")).to_have_count(7)
    page.get_by_label("Show evaluation").press("4")
    says(page, "Your move")
    assert_in_view(page, "#status", "#board", "#column-values", "#verdict", "#actions")
    assert_accessible(page)
    page.get_by_label("Show evaluation").tap()

    visit(page, f"view=analysis&moves={LONG_GAME}")
    page.get_by_label("Show evaluation").tap()
    button(page, "Review").tap()
    page.locator("#lessons button").last.tap()
    assert_in_view(page, "#status", "#board", "#actions", "#lesson", "#marks")
    assert_accessible(page)

    open_view(page, "Puzzles")
    says(page, "Only one move does")
    assert_in_view(page, "#status", "#board", "#actions")
    assert_accessible(page)

    open_view(page, "League")
    page.locator("#ladder summary").first.tap()
    page.get_by_label("A's search").select_option("10000")
    page.get_by_label("Games", exact=True).fill("100000")
    button(page, "Start match").tap()
    for key in ("sesame", API_KEY):
        assert_in_view(page, "#key-dialog")
        page.get_by_label("API key", exact=True).fill(key)
        button(page, "Continue").tap()
    warns(page, "limit")
    assert_in_view(page, "#notice")
    assert_accessible(page)

    page.get_by_label("A's search").select_option("0")
    button(page, "Watch a game").tap()
    assert_in_view(page, "#status", "#board", "#actions")
    page.route("**/v1/move", lambda route: route.abort())
    button(page, "Copy link").scroll_into_view_if_needed()
    warns(page, "can't be reached")
    assert_in_view(page, "#notice")


def test_discs_fall_unless_motion_is_reduced(page):
    visit(page)
    button(page, "Column 4").click()
    for motion, animation in [("reduce", "none"), ("no-preference", "fall")]:
        page.emulate_media(reduced_motion=motion)
        expect(page.locator("#board .side-1")).to_have_css("animation-name", animation)
