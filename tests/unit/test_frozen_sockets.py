"""A frozen WebSocket against a silent agent. The sockets are real, and a second of the call takes no time."""

import asyncio
import time

import pytest
from aiohttp import WSMsgType, web
from aiohttp.test_utils import RawTestServer

from simulator.audio.samples import Span
from simulator.transports.http import Endpoint
from simulator.transports.phone.stream import TwilioStream
from simulator.transports.websocket import pings
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pcm import PlainPcm
from simulator.transports.websocket.pings import Pings
from tests.unit.test_dialects import Wired

RATE = 8000


def after(seconds):
    """A letter for each second: it sent a pong, only audio, or nothing."""
    found = Pings(1)
    for second, sign in enumerate(seconds):
        if sign == "p":
            found.on_pong()
        found.on_ping(second + 1, was_heard=sign != "-")
    return found


@pytest.mark.parametrize(
    ("seconds", "freezes"),
    [
        ("ppp" + "-" * 8, [Span(3, 12)]),
        ("ppp" + "-" * 6 + "ppp", [Span(3, 10)]),
        ("ppp----ppp", []),
        ("aaa" + "-" * 40, []),  # it never answers one
        ("p" + "a" * 7 + "p-------" * 4, []),  # it falls behind while it speaks, and then reads in bursts
        ("-" * 7 + "p-------" * 4, []),
        ("p" + "a" * 7 + "p" + "-" * 20, [Span(9, 30)]),
    ],
)
def test_a_far_end_is_held_to_what_it_has_shown(seconds, freezes):
    assert after(seconds).freezes == freezes


async def call(*, seconds, answers_pings=True, deaf_from=None, deaf_for_s=60):
    """Gives why the line was lost, if it was, and what the server got for a ping of its own."""
    is_deaf, is_over, is_read, pongs = asyncio.Event(), asyncio.Event(), asyncio.Event(), []

    async def serve(request):
        socket = web.WebSocketResponse(autoping=False)
        await socket.prepare(request)
        await socket.ping(b"there?")
        async for message in socket:
            if is_deaf.is_set():
                await asyncio.wait([asyncio.create_task(is_over.wait())], timeout=deaf_for_s)
                is_deaf.clear()
            if message.type is WSMsgType.PONG:
                pongs.append(message.data)
            elif message.type is WSMsgType.PING and not is_over.is_set():
                await (socket.pong() if answers_pings else asyncio.sleep(0))
                is_read.set()
        return socket

    async with RawTestServer(serve, host="127.0.0.1") as server:
        leg = WebSocketLeg(Endpoint(str(server.make_url("/")), {}, 5), PlainPcm(RATE))
        wire = await leg.settings.connect(RATE, leg.sockets[0])
        for second in range(seconds):
            while not is_deaf.is_set() and not (is_read.is_set() and pongs):
                await asyncio.sleep(0.001)
            while answers_pings and not wire._pings.are_answered:
                await asyncio.sleep(0.001)
            is_read.clear()
            if second == deaf_from:
                is_deaf.set()
            heard_ns = wire._heard_ns
            wire.send(bytes(320), second * RATE)
            while answers_pings and not is_deaf.is_set() and wire._heard_ns == heard_ns:
                await asyncio.sleep(0.001)
        wire.close()
        lost = wire.ending or await leg.hang_up(wire_closed_in_order=True)
        await leg.hang_up(wire_closed_in_order=False)
        is_over.set()
        await wire._task
    return lost and (lost.reason, lost.detail), pongs


@pytest.mark.parametrize(
    ("far_end", "is_lost"),
    [
        ({"seconds": 8}, False),
        ({"seconds": 8, "answers_pings": False, "deaf_from": 1}, False),
        ({"seconds": 8, "deaf_from": 1}, True),
        ({"seconds": 3, "deaf_from": 1}, True),  # too late to be seen before we hang up
        ({"seconds": 2, "deaf_from": 1, "deaf_for_s": 0.1}, False),
    ],
)
def test_only_a_socket_that_stops_answering_for_good_is_lost(monkeypatch, far_end, is_lost):
    monkeypatch.setattr(pings, "LEAST_PATIENCE_S", 2)
    lost = ("connection_lost", "The agent stopped answering on the WebSocket.") if is_lost else None
    assert asyncio.run(call(**far_end)) == (lost, [b"there?"])


@pytest.mark.parametrize(("unheard_ms", "is_lost"), [(0, False), (1500, True)])
def test_a_phone_stream_that_froze_just_before_we_hang_up_is_lost(unheard_ms, is_lost):
    wired = Wired(TwilioStream(), RATE)
    wired.arrives(time.monotonic_ns() // 1_000_000 - unheard_ms, {"event": "mark"})
    wired.sent(tick_ms=1000)
    wired.wire.close()
    assert bool(wired.wire.ending) == is_lost
