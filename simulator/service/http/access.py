"""Who may use the service."""

import hmac
from collections.abc import Collection
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from simulator.service.http.problems import Refusal
from simulator.service.links import RecordingLinks
from simulator.spec.service import TOKEN_VARIABLE
from simulator.spec.urls import is_loopback
from simulator.transports.phone.dialer import CALLBACKS_PATH


def guard(token: str | None, links: RecordingLinks, open_paths: Collection[str]) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in open_paths or request.path.startswith(CALLBACKS_PATH):  # those have Twilio's signature
            pass
        elif "signature" in request.query:
            if not links.allows(request.path, request.query):
                raise Refusal(HTTPStatus.FORBIDDEN, "This link is not valid, or has expired.", "signature")
        elif token:
            _require_token(request, token)
        else:
            _require_this_machine(request)
        return await handler(request)

    return check


def _require_token(request: web.Request, token: str) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(errors="replace"), token.encode()):
        raise Refusal(
            HTTPStatus.UNAUTHORIZED, f'Send the service\'s {TOKEN_VARIABLE} as "Bearer TOKEN".', "Authorization"
        )


def _require_this_machine(request: web.Request) -> None:
    """Loopback alone is no guard: any web page can make the user's browser post to it, and so dial."""
    if not is_loopback(request.url.host or ""):
        raise Refusal(HTTPStatus.FORBIDDEN, f"Set {TOKEN_VARIABLE} to reach the service by another name.", "Host")
    if request.headers.get("Origin", str(request.url.origin())) != str(request.url.origin()):
        raise Refusal(HTTPStatus.FORBIDDEN, "Other web pages may not use a service that has no token.", "Origin")
