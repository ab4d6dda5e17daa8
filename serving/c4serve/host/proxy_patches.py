"""What Serve's two proxies have no setting for. `install` runs in each of Serve's processes.

With no application to route to, they answer 404, which tells a client that its match is gone.
"""

import re
from collections.abc import AsyncIterator
from typing import Any

from c4league.errors import Overloaded
from c4league.runtime.startup import collect_garbage_seldom
from c4serve import CLIENT_PORT_HEADER, REQUEST_ID_HEADER, RETRY_AFTER_SECONDS

# The proxies inherit this from Serve's controller, which takes only variables.
CONTROLLER_OPTIONS = {
    "runtime_env": {"env_vars": {"__RAY_WORKER_PROCESS_SETUP_HOOK_ENV_VAR": f"{__name__}.install"}}
}
_MESSAGE = "the service is starting or stopping; try again"
_BODY = f'{{"error":{{"code":"{Overloaded.code}","message":"{_MESSAGE}","field":null}}}}'
_HAPROXY_REPLY = (
    f"status 503 content-type application/json string '{_BODY}' "
    f"hdr retry-after {RETRY_AFTER_SECONDS}"
)
# A line of Serve's template for HAProxy, and the lines that take its place.
_HAPROXY_LINES = {
    "http-request return status 404 .*": [f"http-request return {_HAPROXY_REPLY}"],
    "errorfile 503 .*": [f"http-error {_HAPROXY_REPLY}"],  # Serve's is a 500.
    "option splice-request": [],  # While it splices, HAProxy misses a client's hanging up.
    "default_backend default_backend": [
        "unique-id-format %[uuid]",  # So that a match that is sent again is known again.
        f"unique-id-header {REQUEST_ID_HEADER}",
        f"http-request set-header {CLIENT_PORT_HEADER} %[src_port]",
        "default_backend default_backend",
    ],
}


def install() -> None:
    collect_garbage_seldom()  # The hook that this one replaces.
    from ray.serve._private import haproxy, proxy

    proxy.HTTPProxy.not_found_response = _unavailable
    for line, ours in _HAPROXY_LINES.items():
        haproxy.HAPROXY_CONFIG_TEMPLATE = re.sub(
            line, "\n    ".join(ours), haproxy.HAPROXY_CONFIG_TEMPLATE
        )


async def _unavailable(*_: object) -> AsyncIterator[Any]:
    from ray.serve._private.proxy_request_response import ResponseStatus

    headers = [
        (b"content-type", b"application/json"),
        (b"retry-after", b"%d" % RETRY_AFTER_SECONDS),
    ]
    yield {"type": "http.response.start", "status": Overloaded.status, "headers": headers}
    yield {"type": "http.response.body", "body": _BODY.encode()}
    yield ResponseStatus(code=Overloaded.status, is_error=True)
