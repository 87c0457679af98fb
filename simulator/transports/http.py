"""The HTTP requests that set a call up, with each failure turned into a call's ending."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, ParamSpec, Self

import aiohttp
from yarl import URL

from simulator.error_bodies import error_in
from simulator.spec.targets.base import WithHeaders
from simulator.tape.tape import Ending
from simulator.transports.base import CLOSE_WAIT_S, CallFailed, Dialling, Leg, cause_of

_Arguments = ParamSpec("_Arguments")

_MAX_REPLY_BYTES = 2**20
_OVER_TLS = ("https", "wss")
_ADVICE = {
    401: "Check the target's credentials.",
    403: "Check the target's credentials.",
    404: "Check the target's address.",
    429: 'It limits calls. Lower the concurrency, or set "max_calls" or "calls_per_second" on the target.',
}


def refusal(what: str, status: int, said: str = "", retry_after: str | None = None, advises: bool = True) -> Ending:
    wait = f" It asks for a wait of {retry_after} s." if retry_after and retry_after.isdigit() else ""
    advice = f" {_ADVICE[status]}" if advises and status in _ADVICE else ""
    quote = f" It said: {' '.join(said.split())}" if said.strip() else ""
    return Ending("rejected", f"{what} got HTTP {status}.{advice}{wait}{quote}", status=status)


def failure(what: str, error: Exception, timeout_s: float) -> Ending:
    """aiohttp's own messages hold the URL, whose query may hold a key."""
    if isinstance(error, aiohttp.WSServerHandshakeError):
        return refusal(what, error.status, retry_after=error.headers.get("Retry-After") if error.headers else None)
    if isinstance(error, aiohttp.ClientSSLError):
        return Ending("unreachable", f"TLS with {error.host} failed: {error.__cause__}")
    if isinstance(error, aiohttp.ClientConnectorError):
        return Ending("unreachable", f"Cannot connect to {error.host}:{error.port}: {cause_of(error.os_error)}.")
    if isinstance(error, TimeoutError):
        return Ending("no_answer", f"{what} had no answer within {timeout_s:g} s.")
    return Ending("unreachable", f"{what} failed ({type(error).__name__}).")


def reads_a_reply(dial: Callable[_Arguments, Awaitable[Leg]]) -> Callable[_Arguments, Awaitable[Leg]]:
    """For a `dial` that builds URLs from a reply. An id or a URL that is invalid is then the far end's fault."""

    @wraps(dial)
    async def guarded(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> Leg:
        try:
            return await dial(*arguments, **named)
        except (ValueError, TypeError) as error:  # its text may hold a token
            detail = f"The reply that starts the call is unusable ({type(error).__name__})."
            raise CallFailed(Ending("rejected", detail)) from None

    return guarded


@dataclass(frozen=True)
class Reply:
    what: str
    url: URL = field(repr=False)  # after any redirect
    location: str | None
    text: str = field(repr=False)

    def find(self, *path: str) -> Any:
        """The value at that path of keys. None if the reply is not JSON, or lacks it."""
        return found_in(parsed(self.text), *path)

    def require(self, *path: str) -> str:
        if isinstance(value := self.find(*path), str) and value:
            return value
        said = f" It said: {message}" if (message := error_in(self.find())) else ""
        raise CallFailed(Ending("rejected", f'{self.what} got a reply with no "{".".join(path)}".{said}'))


@dataclass(frozen=True)
class Endpoint:
    """A URL, with the headers and the time limit of each request to it."""

    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    timeout_s: float
    advises: bool = True  # whether a refusal's message says which of the target's options to check
    call_headers: Mapping[str, str] = field(default_factory=dict)  # they hold no key, so they may follow any redirect

    @classmethod
    def of(cls, target: WithHeaders, dialling: Dialling) -> Self:
        return cls(target.address, target.header_values, target.ring_timeout_s).for_call(dialling)

    def for_call(self, dialling: Dialling) -> Self:
        """Each request also carries the call's id and traceparent."""
        sent = dialling.added_to(self.headers)
        own = {name: sent.pop(name) for name in self.headers if name in sent}
        return replace(self, headers=own, call_headers=sent)

    def at(self, *parts: str) -> "Endpoint":
        """A path below this one. The query is kept."""
        return replace(self, url=str(URL(self.url).joinpath(*parts).with_query(URL(self.url).query)))

    def session(self) -> aiohttp.ClientSession:
        """aiohttp would take any key but an Authorization header along to wherever it is redirected."""

        async def stay_on_this_host(_: object, __: object, redirect: aiohttp.TraceRequestRedirectParams) -> None:
            to = redirect.url.join(URL(redirect.response.headers.get("Location", "")))
            if self.headers and to.host != redirect.url.host:
                detail = f"It redirects to {to.host}, where no key is sent. Name that host."
                raise CallFailed(Ending("rejected", detail))
            if self.headers and redirect.url.scheme in _OVER_TLS and to.scheme not in _OVER_TLS:
                raise CallFailed(Ending("rejected", "It redirects to an address without TLS, where no key is sent."))

        guard = aiohttp.TraceConfig()
        guard.on_request_redirect.append(stay_on_this_host)
        session = aiohttp.ClientSession(headers={**self.call_headers, **self.headers}, trace_configs=[guard])
        session._retry_connection = False  # it would repeat a dropped GET, and an upgrade may start a call
        return session

    async def request(self, what: str, method: str = "POST", *, follows_redirects: bool = False, **body: Any) -> Reply:
        """Raises CallFailed. `what` begins its message."""
        try:
            async with (
                asyncio.timeout(self.timeout_s),
                self.session() as session,
                session.request(method, self.url, allow_redirects=follows_redirects, **body) as response,
            ):
                try:
                    content = await response.content.readexactly(_MAX_REPLY_BYTES)
                except asyncio.IncompleteReadError as short:
                    content = short.partial
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise CallFailed(failure(what, error, self.timeout_s)) from None
        reply = Reply(what, response.url, response.headers.get("Location"), content.decode(errors="replace"))
        if response.status >= 300:
            said = error_in(reply.find()) or (reply.text if response.content_type == "text/plain" else "")
            raise CallFailed(refusal(what, response.status, said, response.headers.get("Retry-After"), self.advises))
        return reply

    async def tell(self, method: str, **body: Any) -> None:
        """Sends a hang-up request, and ignores a failure, since nothing more can be done about one."""
        with suppress(CallFailed):
            await replace(self, timeout_s=CLOSE_WAIT_S).request("The hang-up", method, **body)


def parsed(content: str | bytearray) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def found_in(document: Any, *path: str) -> Any:
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return document
