"""Who may use the service: by a token, a signed link, the dashboard's sign-in, or from this machine."""

import hmac
import json
import secrets
from collections.abc import Callable, Sequence

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from simulator.http_server import bearer_token_in, why_it_may_be_a_web_page
from simulator.report.html.page import WEB, page
from simulator.service.http.problems import CHALLENGE, PAGE_HEADER, ProblemError
from simulator.service.http.replies import html_reply
from simulator.service.http.routes import Route
from simulator.service.links import RecordingLinks
from simulator.service.relay import RELAY_PATH
from simulator.service.store import sign_ins
from simulator.service.store.database import Database
from simulator.spec.config.service import TOKEN_VARIABLE
from simulator.transports.phone.callbacks import CALLBACKS_PATH

_LIFETIME_S = 7 * 86_400


class Sessions:
    """The dashboard's sign-ins. A cookie is a random number, of which the database holds a digest.

    The token goes into that digest, so a new token ends every sign-in.
    """

    def __init__(self, database: Database, key: bytes, token: str | None) -> None:
        self.needs_a_token = token is not None
        self._database, self._token, self._key = database, token or "", key + (token or "").encode()
        self._cookie = f"ringtest-{self._digest('name')[:8]}"  # a cookie is shared by all the ports of a host

    def is_the_token(self, given: str) -> bool:
        return hmac.compare_digest(given.strip().encode(errors="replace"), self._token.encode())

    async def sign_in(self, request: web.Request) -> web.Response:
        response, value = web.Response(status=204), secrets.token_urlsafe(32)
        await self._end(request)  # or it would outlive the cookie that can sign it out
        await self._database.write(sign_ins.add, self._digest(value), _LIFETIME_S)
        is_secure = request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(
            self._cookie, value, max_age=_LIFETIME_S, httponly=True, samesite="Strict", secure=is_secure
        )
        return response

    async def sign_out(self, request: web.Request) -> web.Response:
        await self._end(request)
        response = web.Response(status=204)
        response.del_cookie(self._cookie)
        return response

    async def is_signed_in(self, request: web.Request) -> bool:
        value = request.cookies.get(self._cookie)
        return value is not None and await self._database.read(sign_ins.lasts, self._digest(value))

    async def _end(self, request: web.Request) -> None:
        if await self.is_signed_in(request):  # these routes are open, and a stranger must not cause a write
            await self._database.write(sign_ins.end, self._digest(request.cookies[self._cookie]))

    def _digest(self, text: str) -> str:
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
        elif "Authorization" not in request.headers and await sessions.is_signed_in(request):
            _require_our_page(request)
        elif _is_from_the_address_bar(request):
            return _sign_in_page(request)
        else:
            _require_token(request, sessions, is_for_agents=is_for_agents)
        return await handler(request)

    return check


def _is_from_the_address_bar(request: web.Request) -> bool:
    """Or from a link. Sec-Fetch-Mode would tell, but browsers leave it out on plain http."""
    wants_a_page = request.headers.get("Accept", "").startswith("text/html,application/xhtml+xml")
    return request.method == "GET" and wants_a_page and "Authorization" not in request.headers


def _sign_in_page(request: web.Request) -> web.Response:
    """The form stands at the address that was asked for, and loads it again."""
    root = json.dumps("../" * (request.rel_url.raw_path.count("/") - 1))
    response = html_reply(page("Sign in", (WEB / "signed_out.js",), ["Signing in needs JavaScript."], {"root": root}))
    response.set_status(401)
    response.headers.update(CHALLENGE)
    return response


def _require_our_page(request: web.Request) -> None:
    """A browser sends the cookie from any port or subdomain, and lets only our own page add a header."""
    if request.method not in ("GET", "HEAD") and PAGE_HEADER not in request.headers:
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
