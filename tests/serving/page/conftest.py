import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 90_000  # Other tests may be keeping every core busy.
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
# What Safari 15.4, the oldest that the page supports, lacks and other browsers have.
AS_OLDER_SAFARI = """
    delete AbortSignal.any; delete AbortSignal.timeout; delete Object.groupBy;
    delete Array.prototype.toSorted; delete Array.prototype.toReversed;
    delete Promise.withResolvers;
"""


@pytest.fixture(scope="package")
def playwright():
    """It keeps an event loop running, which must end before other tests start theirs."""
    with sync_playwright() as playwright:
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright


@pytest.fixture(scope="package")
def browser(playwright):
    """The system's Chromium, or else the one that Playwright installs."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with playwright.chromium.launch(executable_path=path) as browser:
        yield browser


@contextlib.contextmanager
def guarded_page(browser, client, **options):
    """Fails a test whose page threw an error, or asked anything of another host."""
    site, faults = str(client.base_url), []
    with browser.new_context(base_url=site, **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(AS_OLDER_SAFARI)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request))
        yield page
    assert faults == []


@pytest.fixture
def page(browser, client):
    with guarded_page(browser, client, reduced_motion="reduce", has_touch=True) as page:
        yield page


@pytest.fixture
def firefox_page(playwright, client, tmp_path):
    """Stock Firefox, which Playwright drives through WebDriver BiDi."""
    if not (path := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr on the path: apt-get install firefox-esr")
    with (
        playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=path,
            firefox_user_prefs=QUIET_FIREFOX,
            env={**os.environ, "HOME": str(tmp_path), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        ) as browser,
        guarded_page(browser, client) as page,
    ):
        yield page
