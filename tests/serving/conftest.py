import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from c4league.league.store import League
from c4serve.host.proxy import free_port
from c4serve.host.server import serving
from c4serve.settings import ServiceSettings
from tests.support import API_KEY


@pytest.fixture(scope="session")
def service_settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    return ServiceSettings.checked(
        League.open(folder / "league"),
        best=None,
        replicas=1,
        state=folder / "state",
        api_key=API_KEY,
    )


@pytest.fixture(scope="session")
def client(ray_address, service_settings):
    """The real service, on Ray Serve."""
    port = free_port()
    with (
        serving(service_settings, port),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            timeout=120,
            trust_env=False,
            headers={"Authorization": f"Bearer {API_KEY}"},
        ) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else the one that Playwright installs."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, client):
    """Fails a test whose page threw an error, or asked anything of another host."""
    site, faults = str(client.base_url), []
    with browser.new_context(base_url=site, reduced_motion="reduce", has_touch=True) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request))
        expect.set_options(timeout=30_000)
        yield page
    assert faults == []
