"""The main flow in stock Firefox, which Playwright can't drive, through Mozilla's Marionette."""

import shutil
from pathlib import Path

import pytest
from marionette_driver import By, Wait
from marionette_driver.marionette import Marionette

from c4serve.host.proxy import free_port

PATIENCE_SECONDS = 120
# With no name to look up, Firefox can reach only the service's own numeric address.
QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


@pytest.fixture
def firefox(tmp_path, monkeypatch):
    if not (path := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr on the path: apt-get install firefox-esr")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1")
    firefox = Marionette(
        port=free_port(),
        app="fxdesktop",
        bin=str(Path(path).resolve()),
        headless=True,
        prefs=QUIET_FIREFOX,
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        firefox.start_session()
        yield firefox
    finally:
        firefox.cleanup()


def test_a_game_is_won_with_hints_scored_and_reviewed_in_firefox(client, firefox):
    def click(selector):
        firefox.find_element(By.CSS_SELECTOR, selector).click()

    def shown(selector, *phrases):
        """Waits for one of the phrases, and gives it."""

        def found(_):
            script = "return document.querySelector(arguments[0])?.textContent ?? ''"
            text = firefox.execute_script(script, [selector])
            return next((phrase for phrase in phrases if phrase in text), None)

        return Wait(firefox, PATIENCE_SECONDS, interval=0.2).until(
            found, message=f"{selector}: {phrases}"
        )

    firefox.navigate(str(client.base_url.join("/?agent=beginner")))
    while shown("#status", "Your move", "You win!") == "Your move":
        click("#hint")
        shown("#status", "Hint: column")
        click(".column.suggested")
    assert shown("#levels label", "1 won")
    click("#start-review")
    assert shown("#review-summary", "the result")
    click("[data-view=puzzle]")
    assert shown("#status", "Only one move does")
    click("[data-view=league]")
    assert shown("#ladder li", "best")
    firefox.refresh()
    assert shown("#ladder li", "best")
    click("#ladder h3 a")
    assert shown("#elo-curve", "CPU minutes")
    click("#matrix a")
    assert shown("#games-list", "won in")
    click("[data-view=play]")
    assert shown("#status", "You win!")
