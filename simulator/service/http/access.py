"""Who may use the service."""

from collections.abc import Collection
from http import HTTPStatus

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from simulator.service.http.problems import ProblemError
from simulator.service.http.sessions import Sessions
from simulator.service.links import RecordingLinks
from simulator.spec.config.service import TOKEN_VARIABLE
from simulator.spec.urls import is_loopback
from simulator.transports.phone.dialer import CALLBACKS_PATH


def guard(sessions: Sessions, links: RecordingLinks, open_paths: Collection[str]) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        if request.path in open_paths or request.path.startswith(CALLBACKS_PATH):  # those have Twilio's signature
            pass
        elif "signature" in request.query:
            if not links.allows(request.path, request.query):
                raise ProblemError(HTTPStatus.FORBIDDEN, "This link is not valid, or has expired.", "signature")
        elif not sessions.needs_a_token:
            _require_this_machine(request)
        elif "Authorization" not in request.headers and sessions.is_signed_in(request):
            _require_our_page(request)
        else:
            _require_token(request, sessions)
        return await handler(request)

    return check


def _require_our_page(request: web.Request) -> None:
    """A browser sends the cookie from any port or subdomain, and lets only our own page add a header."""
    if request.method not in ("GET", "HEAD") and "X-Ringtest-Page" not in request.headers:
        raise ProblemError(HTTPStatus.FORBIDDEN, "Other web pages may not use the dashboard's sign-in.")


def _require_token(request: web.Request, sessions: Sessions) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not sessions.is_the_token(given):
        raise ProblemError(
            HTTPStatus.UNAUTHORIZED, f'Send the service\'s {TOKEN_VARIABLE} as "Bearer TOKEN".', "Authorization"
        )


def _require_this_machine(request: web.Request) -> None:
    """Loopback alone is no guard: any web page can make the user's browser post to it, and so dial."""
    if not is_loopback(request.url.host or ""):
        raise ProblemError(HTTPStatus.FORBIDDEN, f"Set {TOKEN_VARIABLE} to reach the service by another name.", "Host")
    if request.headers.get("Origin", str(request.url.origin())) != str(request.url.origin()):
        raise ProblemError(HTTPStatus.FORBIDDEN, "Other web pages may not use a service that has no token.", "Origin")
