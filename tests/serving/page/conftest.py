import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving.page.support import launch_chromium

PATIENCE_MS = 90_000  # Other tests may be keeping every core busy.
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
    with launch_chromium(playwright) as browser:
        yield browser


@pytest.fixture
def page(browser, client):
    """Fails a test whose page threw an error, or asked anything of another host."""
    site, faults = str(client.base_url), []
    with browser.new_context(base_url=site, reduced_motion="reduce", has_touch=True) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(AS_OLDER_SAFARI)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request))
        yield page
    assert faults == []
