"""Who may start and cancel matches, which cost minutes of CPU and add to the ratings."""

import contextlib
import ipaddress
import os
import secrets
from pathlib import Path

from fastapi import Request

from c4serve import CLIENT_PORT_HEADER
from c4serve.errors import Forbidden, KeyNeeded
from c4serve.settings import ServiceSettings

# How the names of the headers that reverse proxies and tunnels add begin.
PROXY_HEADERS = (
    "forwarded",
    "via",
    "x-forwarded",
    "x-original-",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-",
    "x-envoy-",
    "tailscale-",
)
DAEMON_ACCOUNTS = {*range(1, 1000), 65534}  # Linux's system accounts, and `nobody`.


def require_match_access(request: Request, settings: ServiceSettings) -> None:
    require_known_page(request, settings, "start or cancel matches")
    if settings.api_key:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
        if not secrets.compare_digest(given.strip().encode(), settings.api_key.encode()):
            raise KeyNeeded("this needs the service's API key, as `Authorization: Bearer KEY`")
    elif not _is_loopback(settings.host):
        raise Forbidden("matches are off: a service that others can reach needs --api-key for them")
    elif sign := _sign_of_a_proxy(request):
        raise Forbidden(
            f"matches are off through a proxy until the service has an --api-key ({sign})"
        )


def require_known_page(request: Request, settings: ServiceSettings, deed: str) -> None:
    origin = request.headers.get("origin")
    if not (
        origin is None
        or origin in settings.cors
        or "*" in settings.cors
        or origin.partition("://")[2] == request.headers.get("host")
        or request.headers.get("sec-fetch-site") == "same-origin"  # A proxy may rewrite the host.
    ):
        raise Forbidden(f"a page on another site can't {deed} without --cors")


def _sign_of_a_proxy(request: Request) -> str | None:
    site = request.headers.get("host", "").lower()
    name = site[1:].partition("]")[0] if site.startswith("[") else site.partition(":")[0]
    if not _is_loopback(name):  # This stops a site that points its own name at loopback, too.
        return "this request is addressed to another site"
    for header in request.headers:
        if header.startswith(PROXY_HEADERS):
            return f"this request has the header {header}"
    if request.scope["http_version"] == "1.0":
        return "this request is HTTP/1.0, as nginx sends it"
    ports = {request.headers.get(CLIENT_PORT_HEADER), request.client and str(request.client.port)}
    if (_accounts_calling_from(ports) - {os.getuid()}) & DAEMON_ACCOUNTS:
        return "this request comes from a system account"
    return None


def _accounts_calling_from(ports: set[str | None]) -> set[int]:
    """The owners of this machine's connections from these ports. Only Linux tells."""
    accounts = set()
    for table in ("/proc/net/tcp", "/proc/net/tcp6"):
        with contextlib.suppress(OSError):
            for line in Path(table).read_text().splitlines()[1:]:
                _, local, _, _, _, _, _, account, *_ = line.split()
                if str(int(local.partition(":")[2], 16)) in ports:
                    accounts.add(int(account))
    return accounts


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
