"""Who may use the service: by a token, a signed link, the dashboard's sign-in, or from this machine."""

import hmac
import time
from collections.abc import Callable, Sequence

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from simulator.http_server import bearer_token_in, why_it_may_be_a_web_page
from simulator.service.http.problems import ProblemError
from simulator.service.http.routes import Route
from simulator.service.links import RecordingLinks
from simulator.service.relay import RELAY_PATH
from simulator.spec.config.service import TOKEN_VARIABLE
from simulator.transports.phone.dialer import CALLBACKS_PATH

_LIFETIME_S = 7 * 86_400


class Sessions:
    """The dashboard's sign-in. Its cookie holds no token, and is void once the token changes."""

    def __init__(self, key: bytes, token: str | None) -> None:
        self.needs_a_token = token is not None
        self._token, self._key = token or "", key + (token or "").encode()
        self._cookie = f"ringtest-{self._signature('name')[:8]}"  # a cookie is shared by all the ports of a host

    def is_the_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(errors="replace"), self._token.encode())

    def sign_in(self, *, is_secure: bool) -> web.Response:
        response, expires = web.Response(status=204), str(int(time.time()) + _LIFETIME_S)
        value = f"{expires}.{self._signature(expires)}"
        response.set_cookie(
            self._cookie, value, max_age=_LIFETIME_S, httponly=True, samesite="Strict", secure=is_secure
        )
        return response

    def sign_out(self) -> web.Response:
        response = web.Response(status=204)
        response.del_cookie(self._cookie)
        return response

    def is_signed_in(self, request: web.Request) -> bool:
        expires, _, signature = request.cookies.get(self._cookie, "").partition(".")
        is_ours = signature.isascii() and hmac.compare_digest(signature, self._signature(expires))
        return is_ours and expires.isdigit() and int(expires) > time.time()

    def _signature(self, text: str) -> str:
        return hmac.digest(self._key, f"session\n{text}".encode(errors="replace"), "sha256").hex()


SESSIONS = web.AppKey("sessions", Sessions)


def guard(
    sessions: Sessions, links: RecordingLinks, routes: Sequence[Route], is_an_agent: Callable[[web.Request], bool]
) -> Middleware:
    open_paths = {route.path for route in routes if route.is_open}
    agents_paths = {route.path for route in routes if route.is_for_agents}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        resource = request.match_info.route.resource
        is_for_agents = resource is not None and resource.canonical in agents_paths
        # The last two check for themselves: by Twilio's signature, and by the relay's token.
        is_open = request.path in open_paths or request.path.startswith((CALLBACKS_PATH, RELAY_PATH))
        if is_open or (is_for_agents and is_an_agent(request)):
            pass
        elif "signature" in request.query:
            if not links.allows(request.path, request.query):
                raise ProblemError(403, "This link is not valid, or has expired.", "signature")
        elif not sessions.needs_a_token:
            _require_this_machine(request)
        elif "Authorization" not in request.headers and sessions.is_signed_in(request):
            _require_our_page(request)
        else:
            _require_token(request, sessions, is_for_agents=is_for_agents)
        return await handler(request)

    return check


def _require_our_page(request: web.Request) -> None:
    """A browser sends the cookie from any port or subdomain, and lets only our own page add a header."""
    if request.method not in ("GET", "HEAD") and "X-Ringtest-Page" not in request.headers:
        raise ProblemError(403, "Other web pages may not use the dashboard's sign-in.")


def _require_token(request: web.Request, sessions: Sessions, *, is_for_agents: bool) -> None:
    if not sessions.is_the_token(bearer_token_in(request).decode()):
        wanted = "the target's collector token" if is_for_agents else f"the service's {TOKEN_VARIABLE}"
        raise ProblemError(401, f'Send {wanted} as "Bearer TOKEN".', "Authorization")


def _require_this_machine(request: web.Request) -> None:
    if (header := why_it_may_be_a_web_page(request)) == "Host":
        raise ProblemError(403, f"Set {TOKEN_VARIABLE} to reach the service by another name.", "Host")
    if header:
        raise ProblemError(403, "Other web pages may not use a service that has no token.", "Origin")
