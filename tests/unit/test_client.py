"""How `run --server` treats a service that asks for a wait."""

import asyncio

import pytest

from simulator.api.client import ServiceClient, ServiceDown
from tests.support.receivers import receiver


def busy_once(retry_after):
    replies = [
        (429, {"detail": "The queue is full."}, {"Retry-After": retry_after}),
        (200, {"id": "r"}, {"Content-Type": "application/json"}),
    ]
    return receiver(lambda request: replies.pop(0))


@pytest.mark.parametrize(("retry_after", "wait_s"), [("7", 7), ("0", 0.5), ("soon", 0.5)])
def test_it_waits_for_as_long_as_it_is_asked_to(monkeypatch, retry_after, wait_s):
    waits, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: waits.append(seconds) or sleep(0))
    with busy_once(retry_after) as service:
        assert asyncio.run(ServiceClient(service.url).json("GET", "/")) == {"id": "r"}
    assert max(waits) == wait_s


def test_it_gives_up_when_the_wait_is_longer_than_its_patience():
    with busy_once("3600") as service, pytest.raises(ServiceDown, match="The queue is full"):
        asyncio.run(ServiceClient(service.url).json("GET", "/"))
    assert len(service.requests) == 1
