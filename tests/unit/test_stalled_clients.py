"""A server on loopback, with its limits set short."""

import asyncio
from contextlib import asynccontextmanager, suppress

import aiohttp
import pytest
from aiohttp import web

from simulator import http_server
from simulator.service.http.problems import errors_as_problems
from simulator.service.http.requests import json_body

LIMIT_S = 0.3
GET = b"GET /now HTTP/1.1\r\nHost: a\r\n"


async def now(request):
    return web.Response(text="done")


async def long_poll(request):
    await asyncio.sleep(2 * LIMIT_S)
    return web.Response(text="done")


async def count(request):
    await asyncio.sleep(float(request.query.get("after", 0)))
    return web.Response(text=f"{len(await request.read())} bytes")


async def count_json(request):
    return web.Response(text=f"{len(await json_body(request))} letters")


async def echo(request):
    await (socket := web.WebSocketResponse()).prepare(request)
    async for message in socket:
        await socket.send_str(message.data)
    return socket


@pytest.fixture(autouse=True)
def _short_limits(monkeypatch):
    monkeypatch.setattr(http_server, "HEADERS_TIMEOUT_S", LIMIT_S)
    monkeypatch.setattr(http_server, "BODY_STALL_S", LIMIT_S)


@asynccontextmanager
async def served():
    app = web.Application(middlewares=[errors_as_problems], client_max_size=1 << 24)
    app.add_routes(web.route("*", f"/{each.__name__}", each) for each in (now, long_poll, count, count_json, echo))
    await (runner := http_server.app_runner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        async with asyncio.timeout(8):
            yield runner.addresses[0]
    finally:
        await runner.cleanup()


def until_closed(first, trickle=b""):
    """All that the server sent."""

    async def talk():
        async with served() as address:
            reader, writer = await asyncio.open_connection(*address)
            writer.write(first)

            async def drip():
                for byte in trickle:
                    await asyncio.sleep(LIMIT_S / 10)
                    writer.write(bytes([byte]))

            dripping, received = asyncio.create_task(drip()), b""
            with suppress(ConnectionError):
                while piece := await reader.read(4096):
                    received += piece
            dripping.cancel()
            writer.close()
            return received

    return asyncio.run(talk())


def post(path, length):
    return f"POST {path} HTTP/1.1\r\nHost: a\r\nContent-Length: {length}\r\n\r\n".encode()


@pytest.mark.parametrize("earlier", [0, 1])
@pytest.mark.parametrize(("head", "trickle"), [(b"", b""), (GET, b"A: b\r\n" * 999)], ids=["silent", "trickling"])
def test_a_client_that_does_not_finish_its_headers_is_closed(earlier, head, trickle):
    assert until_closed((GET + b"\r\n") * earlier + head, trickle).count(b"HTTP/1.1") == earlier


@pytest.mark.parametrize("path", ["/count", "/count_json"])
def test_a_body_that_stalls_is_refused_and_its_connection_closed(path):
    assert until_closed(post(path, 100) + b'"abc').startswith(b"HTTP/1.1 408")


def test_a_slow_body_that_keeps_moving_is_taken():
    assert until_closed(post("/count_json", 22), b'"' + b"a" * 20 + b'"').endswith(b"20 letters")


def test_a_body_that_waits_for_the_server_is_taken():
    size = 1 << 22
    assert until_closed(post(f"/count?after={2 * LIMIT_S}", size) + bytes(size)).endswith(b"%d bytes" % size)


def test_a_long_poll_is_answered():
    assert until_closed(b"GET /long_poll HTTP/1.1\r\nHost: a\r\n\r\n").endswith(b"done")


def test_a_quiet_websocket_stays_open():
    async def talk():
        async with served() as (host, port), aiohttp.ClientSession() as session:
            socket = await session.ws_connect(f"http://{host}:{port}/echo")
            await asyncio.sleep(2 * LIMIT_S)
            await socket.send_str("still here")
            return await socket.receive_str()

    assert asyncio.run(talk()) == "still here"
