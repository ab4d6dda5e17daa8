import contextlib

import httpx
import pytest

from c4league.league.store import League
from c4serve.host.proxy import free_port
from c4serve.host.server import serving
from c4serve.settings import ServiceSettings
from tests.support import API_KEY

_service = contextlib.ExitStack()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    """An idle service takes a sixth of a core. In a worker process, its tests all run together."""
    users = ["client" in each.fixturenames for each in (item, nextitem) if each]
    if users == [True, False] and hasattr(item.config, "workerinput"):
        _service.close()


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
    _service.enter_context(serving(service_settings, port))
    with (
        _service,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            timeout=120,
            trust_env=False,
            headers={"Authorization": f"Bearer {API_KEY}"},
        ) as client,
    ):
        yield client


@pytest.fixture
def outage(client, service_settings):
    """Inside it the service is stopped. It starts again at the same address."""

    @contextlib.contextmanager
    def stopped():
        _service.close()
        try:
            yield
        finally:
            _service.enter_context(serving(service_settings, client.base_url.port))

    return stopped
