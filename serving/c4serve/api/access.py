"""Who may start and cancel matches, which cost minutes of CPU and add to the ratings."""

import ipaddress
import secrets

from fastapi import Request

from c4serve.errors import Forbidden, KeyNeeded
from c4serve.settings import ServiceSettings


def require_match_access(request: Request, settings: ServiceSettings) -> None:
    origin = request.headers.get("origin")
    if origin is not None and not _may_call(origin, request, settings):
        raise Forbidden("a page on another site can't start or cancel matches without --cors")
    if settings.api_key:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        given = token if scheme.lower() == "bearer" else request.headers.get("x-api-key", "")
        if not secrets.compare_digest(given.strip().encode(), settings.api_key.encode()):
            raise KeyNeeded("this needs the service's API key, as `Authorization: Bearer KEY`")
    elif not _is_loopback(settings.host):
        raise Forbidden("matches are off: a service that others can reach needs --api-key for them")


def _may_call(origin: str, request: Request, settings: ServiceSettings) -> bool:
    if origin in settings.cors or "*" in settings.cors:
        return True
    site = origin.partition("://")[2]
    name = site[1:].partition("]")[0] if site.startswith("[") else site.partition(":")[0]
    # Any site can point its own name at loopback. Without a key, only loopback's names are ours.
    renamed = not settings.api_key and _is_loopback(settings.host) and not _is_loopback(name)
    return site == request.headers.get("host") and not renamed


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
