"""What every HTTP server of ours has in common: it drops a client that has stalled, and tells who may use it."""

import asyncio
from typing import Any, Literal

from aiohttp import web
from aiohttp.typedefs import Handler

from simulator.spec.urls import is_loopback

# For a request's whole head, from the connection or from the last reply. It is nginx's time for an idle connection:
# a proxy that keeps one for the usual 60 s must be the first to close it, or it would lose a request now and then.
HEADERS_TIMEOUT_S = 75.0
BODY_STALL_S = 60.0

_CHECKS = 10  # of a body's progress, within that time


def app_runner(app: web.Application, **options: Any) -> web.AppRunner:
    """A handler may take as long as it likes, so a long poll or a WebSocket is never cut."""
    app.middlewares.append(_end_stalled_body)
    # Since 3.14.4, aiohttp starts this timer when a client connects. Part of a head does not restart it.
    return web.AppRunner(app, access_log=None, keepalive_timeout=HEADERS_TIMEOUT_S, **options)


def bearer_token_in(request: web.Request) -> bytes:
    """Empty if it has none."""
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given.strip().encode(errors="replace") if scheme.lower() == "bearer" else b""


def why_it_may_be_a_web_page(request: web.Request) -> Literal["Host", "Origin"] | None:
    """Loopback alone is no guard: any web page can make a browser post to it, or rebind its own name to it."""
    if not is_loopback(request.url.host or ""):
        return "Host"
    return "Origin" if request.headers.get("Origin", str(request.url.origin())) != str(request.url.origin()) else None


@web.middleware
async def _end_stalled_body(request: web.Request, handler: Handler) -> web.StreamResponse:
    if request.content.is_eof():
        return await handler(request)
    watching = asyncio.create_task(_watch_body(request))
    try:
        return await handler(request)
    except TimeoutError as error:
        if error is not request.content.exception():
            raise
        raise web.HTTPRequestTimeout(text="The body stopped before its end.") from None
    finally:
        watching.cancel()


async def _watch_body(request: web.Request) -> None:
    """Makes each read of a stalled body raise TimeoutError. aiohttp then closes the connection after the reply."""
    body, idle_checks = request.content, 0
    while idle_checks < _CHECKS:
        received = body.total_raw_bytes
        await asyncio.sleep(BODY_STALL_S / _CHECKS)
        if body.is_eof() or request.transport is None:
            return
        is_held_up_by_us = not request.transport.is_reading()
        idle_checks = 0 if is_held_up_by_us or body.total_raw_bytes > received else idle_checks + 1
    body.set_exception(TimeoutError())
