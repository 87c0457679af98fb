"""Requests to a ringtest service. Each is safe to repeat, so a restart or an outage there is waited out."""

import json
import os
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import aiohttp
from tenacity import AsyncRetrying, retry_if_exception_type, stop_before_delay, wait_exponential

from simulator.atomic_write import replacing
from simulator.error_bodies import error_in
from simulator.spec.config.service import TOKEN_VARIABLE
from simulator.spec.errors import InputError, Problem
from simulator.spec.urls import check_web_url, without_secrets
from simulator.transports.proxy import proxy_for

PATIENCE_S = 15.0

_Reader = Callable[[aiohttp.ClientResponse], Awaitable[Any]]
_TIMEOUT = aiohttp.ClientTimeout(total=None, connect=10, sock_read=120)
_BACK_OFF = wait_exponential(0.5, max=5)
_TRIED_AGAIN = (408, 429, 500, 502, 503, 504)


class ServiceDown(ConnectionError):
    """The service could not be reached, so nothing can be said of the agent."""


class _Unavailable(ServiceDown):
    """Another try may do better."""

    def __init__(self, why: str, retry_after_s: float) -> None:
        super().__init__(why)
        self.retry_after_s = retry_after_s


class Refused(InputError):
    def __init__(self, status: int, *problems: Problem) -> None:
        super().__init__(*problems)
        self.status = status


class ServiceClient:
    def __init__(self, url: str) -> None:
        token = os.environ.get(TOKEN_VARIABLE, "").strip()
        try:
            self.url = without_secrets(check_web_url(url, ("https", "http"))).rstrip("/")
        except ValueError as error:
            raise InputError(Problem(str(error), "--server")) from None
        if not (token.isascii() and token.isprintable()):
            raise InputError(f"{TOKEN_VARIABLE} must be one line of ASCII characters")
        self.patience_s = PATIENCE_S
        self.on_trouble: Callable[[str], None] = lambda why: None
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def not_a_service(self) -> InputError:
        advice = "Give its address with no /v1. A process with --role worker takes no runs."
        return InputError(Problem(f"{self.url} is not the API of a ringtest service. {advice}", "--server"))

    async def json(self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Any:
        """If `body` is a path, that file is sent. Any other body is sent as JSON."""
        return await self._retrying()(self._request, method, path, aiohttp.ClientResponse.json, body, headers or {})

    async def download(self, path: str, file: Path) -> None:
        async def save(response: aiohttp.ClientResponse) -> None:
            file.parent.mkdir(parents=True, exist_ok=True)
            with replacing(file) as partial, partial.open("wb") as sink:
                async for piece in response.content.iter_any():
                    sink.write(piece)

        await self._retrying()(self._request, "GET", path, save, None, {})

    def _retrying(self) -> AsyncRetrying:
        return AsyncRetrying(
            retry=retry_if_exception_type(_Unavailable),
            wait=lambda state: max(_BACK_OFF(state), _error_of(state).retry_after_s),
            stop=stop_before_delay(self.patience_s),
            before_sleep=lambda state: self.on_trouble(f"Still trying {_error_of(state)}"),
            reraise=True,
        )

    async def _request(self, method: str, path: str, read: _Reader, body: object, headers: dict[str, str]) -> Any:
        session = aiohttp.ClientSession(timeout=_TIMEOUT, headers=self._headers | headers, proxy=proxy_for(self.url))
        retry_after = ""
        try:
            with body.open("rb") if isinstance(body, Path) else nullcontext() as file:
                sent: Any = {"data": file} if file else {"json": body}
                async with session.request(method, self.url + path, allow_redirects=False, **sent) as response:
                    if response.status < 300:
                        return await read(response)
                    why = self._why_refused(response.status, await response.text(errors="replace"))
                    retry_after = response.headers.get("Retry-After", "")
        except (aiohttp.ContentTypeError, json.JSONDecodeError):
            raise self.not_a_service() from None
        except aiohttp.ClientSSLError as error:
            advice = "Check its certificate. The service itself speaks plain http."
            raise ServiceDown(f"{self.url}: TLS failed ({type(error.os_error).__name__}). {advice}") from None
        except aiohttp.ClientProxyConnectionError as error:
            why = f"cannot connect to the proxy {error.host}:{error.port}"
        except aiohttp.ClientHttpProxyError as error:
            why = f"the proxy answered HTTP {error.status}"
        except aiohttp.ClientConnectorError as error:
            why = f"cannot connect ({type(error.os_error).__name__})"
        except (aiohttp.ClientError, TimeoutError) as error:
            why = f"the request failed ({type(error).__name__})"
        finally:
            await session.close()
        raise _Unavailable(f"{self.url}: {why}", float(retry_after) if retry_after.isdecimal() else 0)

    def _why_refused(self, status: int, text: str) -> str:
        """Raises Refused unless another try may do better."""
        try:
            document = json.loads(text)
            problems = [Problem(str(each["detail"]), field=str(each["field"])) for each in document.get("errors", [])]
            said = str(document.get("detail") or error_in(document))
        except (ValueError, TypeError, KeyError, AttributeError):
            problems, said = [], ""
        if status in _TRIED_AGAIN:
            return f"HTTP {status}. {said}".strip()
        if status == 507:
            raise ServiceDown(f"{self.url}: {said}")
        if status == 401:
            what = "is not its token" if self._headers else "is not set, or is empty"
            problems = [Problem(f"{TOKEN_VARIABLE} {what}", self.url)]
        raise Refused(status, *problems or [Problem(f"HTTP {status}. {said}".strip(), self.url)])


def _error_of(state: Any) -> Any:
    return state.outcome.exception()
