"""Who may start and cancel matches."""

import os
import socket
import sys

import pytest
from fastapi import Request

from c4serve import CLIENT_PORT_HEADER
from c4serve.api import access
from c4serve.errors import Forbidden
from c4serve.settings import ServiceSettings


@pytest.fixture
def ask(league):
    def ask(headers=(), version="1.1", port=0, **flags):
        lines = {"host": "127.0.0.1:8000", **dict(headers)}.items()
        scope = {"type": "http", "http_version": version, "client": ("127.0.0.1", port)}
        request = Request(scope | {"headers": [(k.encode(), v.encode()) for k, v in lines]})
        settings = ServiceSettings.checked(league, best=None, replicas=1, **flags)
        access.require_match_access(request, settings)

    return ask


def test_matches_are_off_on_a_public_host_without_a_key(ask):
    with pytest.raises(Forbidden, match="--api-key"):
        ask(host="0.0.0.0")
    ask(host="::1")


def test_a_site_that_points_its_name_at_loopback_is_still_another_site(ask):
    for site in ("localhost:8000", "127.0.0.1:8000", "[::1]:8000"):
        ask({"host": site, "origin": f"http://{site}"})
    with pytest.raises(Forbidden, match="another site"):
        ask({"host": "elsewhere.example:8000", "origin": "http://elsewhere.example:8000"})


@pytest.mark.parametrize(
    ("headers", "version"),
    [
        ({}, "1.0"),
        ({"host": "games.example"}, "1.1"),
        ({"x-forwarded-for": "127.0.0.1"}, "1.1"),
        ({"x-forwarded-proto": "https"}, "1.1"),
        ({"forwarded": "for=192.0.2.1"}, "1.1"),
        ({"x-real-ip": "192.0.2.1"}, "1.1"),
        ({"via": "1.1 Caddy"}, "1.1"),
    ],
)
def test_through_a_proxy_a_match_needs_a_key(ask, headers, version):
    with pytest.raises(Forbidden, match="through a proxy"):
        ask(headers, version)
    ask(headers | {"x-api-key": "key"}, version, api_key="key")


def test_the_page_behind_a_proxy_that_rewrites_the_host_may_use_the_key(ask):
    page = {"origin": "https://games.example", "x-api-key": "key"}
    ask(page | {"sec-fetch-site": "same-origin"}, api_key="key")
    with pytest.raises(Forbidden, match="another site"):
        ask(page | {"sec-fetch-site": "cross-site"}, api_key="key")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a connection's owner")
def test_a_proxy_that_adds_nothing_is_known_by_its_account(ask, monkeypatch):
    monkeypatch.setattr(access, "DAEMON_ACCOUNTS", {account := os.getuid()})
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as line,
    ):
        ask(port=(port := line.getsockname()[1]))  # The service's own account may.
        monkeypatch.setattr(os, "getuid", lambda: account + 1)
        for way in ({"port": port}, {"headers": {CLIENT_PORT_HEADER: str(port)}}):
            with pytest.raises(Forbidden, match="system account"):
                ask(**way)
