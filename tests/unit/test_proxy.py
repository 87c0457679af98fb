"""Posts and `run --server` go through the proxy that the environment names."""

import asyncio
import os

import pytest

from simulator.api.client import ServiceClient
from simulator.backends.posting import Receiver, Undelivered
from simulator.transports.proxy import proxy_for
from tests.support.receivers import receiver


@pytest.fixture(autouse=True)
def _no_proxy_of_the_machines(monkeypatch):
    for name in [each for each in os.environ if each.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("url", "proxy"),
    [
        ("https://hooks.example.com/a", "http://proxy.invalid:3128"),
        ("http://hooks.example.com/a", None),
        ("https://qa.inside.invalid:8443", None),
        ("https://localhost:8080", None),
        ("https://127.0.0.2", None),
        ("https://[::1]:8080", None),
    ],
)
def test_it_goes_by_the_scheme_and_spares_loopback_and_no_proxy(monkeypatch, url, proxy):
    monkeypatch.setenv("HTTPS_PROXY", "proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", ".inside.invalid")
    assert proxy_for(url) == proxy


def test_a_post_and_a_request_to_the_service_reach_it(monkeypatch):
    with receiver(lambda _: (200, {"id": "r"}, {"Content-Type": "application/json"})) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        assert asyncio.run(Receiver("http://scores.invalid/calls", 5000).request("POST", body={})) == {"id": "r"}
        assert asyncio.run(ServiceClient("http://service.invalid").json("GET", "/v1/runs")) == {"id": "r"}
    assert [each.path for each in proxy.requests] == ["http://scores.invalid/calls", "http://service.invalid/v1/runs"]


def test_its_refusal_is_named_without_its_password(monkeypatch):
    with receiver(lambda _: {}) as proxy:  # which knows no CONNECT
        monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:hush@"))
        with pytest.raises(Undelivered, match=r"^the proxy answered HTTP 501$"):
            asyncio.run(Receiver("https://scores.invalid/calls", 5000).request("POST", body={}))
