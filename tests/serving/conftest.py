"""`client` calls the real app on uvicorn; or on Ray Serve, in a test that is marked `on_serve`.

On uvicorn, the league has the bundled members, `small-v1` for 5x4 and `large-v1` for 8x7.
"""

import contextlib
import pickle
import sys

import httpx
import pytest

from c4league.game.rules import Rules
from c4league.league.store import League
from c4serve.host.proxy import free_port
from c4serve.host.server import serving
from c4serve.settings import ServiceSettings
from tests.support import API_KEY, ROOT, outside_ray, publish_untrained, started, wait_for

_serve = contextlib.ExitStack()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    """An idle Serve takes a sixth of a core. In a worker process, its tests all run together."""
    users = [bool(each.get_closest_marker("on_serve")) for each in (item, nextitem) if each]
    if users == [True, False] and hasattr(item.config, "workerinput"):
        _serve.close()


def new_service(folder):
    league, port = League.open(folder / "league"), free_port()
    settings = ServiceSettings.checked(
        league, best=None, replicas=1, state=folder / "state", api_key=API_KEY
    )
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        timeout=120,
        trust_env=False,
        headers={"Authorization": f"Bearer {API_KEY}"},
    )
    return client, settings


@pytest.fixture(scope="session")
def on_serve(ray_address, tmp_path_factory):
    client, settings = new_service(tmp_path_factory.mktemp("serve"))
    _serve.enter_context(serving(settings, client.base_url.port))
    with _serve, client:
        yield client, settings


@pytest.fixture(scope="session")
def on_uvicorn(tmp_path_factory):
    client, settings = new_service(folder := tmp_path_factory.mktemp("uvicorn"))
    command = [sys.executable, "-m", "tests.serving.over_asgi", client.base_url.port]
    command.append(pickle.dumps(settings).hex())
    variables = outside_ray(RAY_ENABLE_AUTO_CONNECT="0")  # It must never start a bare Ray.

    def is_up():
        assert process.poll() is None, (folder / "log").read_text()
        with contextlib.suppress(httpx.TransportError):
            return client.get("/healthz").is_success

    with (
        (folder / "log").open("w") as log,
        started(command, cwd=ROOT, env=variables, stdout=log) as process,
        client,
    ):
        for run, rules in (("small", Rules(5, 4)), ("large", Rules(8, 7))):
            publish_untrained(settings.league, run, rules=rules)
        wait_for(is_up)
        yield client, settings


@pytest.fixture
def _service(request):
    host = "on_serve" if request.node.get_closest_marker("on_serve") else "on_uvicorn"
    return request.getfixturevalue(host)


@pytest.fixture
def client(_service):
    return _service[0]


@pytest.fixture
def service_settings(_service):
    return _service[1]


@pytest.fixture
def outage(client, service_settings):
    """Inside it Serve is stopped. It starts again at the same address."""

    @contextlib.contextmanager
    def stopped():
        _serve.close()
        try:
            yield
        finally:
            _serve.enter_context(serving(service_settings, client.base_url.port))

    return stopped
