"""One request to a backend or an alert channel, and the ids and scores in its reply, which may have any shape."""

import io
import json
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import aiohttp
from yarl import URL

from simulator import __version__
from simulator.error_bodies import error_in
from simulator.transports.http import found_in, parsed
from simulator.transports.proxy import proxy_for

# These say that the request itself is wrong. A 401 or a 403 is tried again, since a key can be corrected.
NEVER_TAKEN = (400, 404, 409, 410, 413, 415, 422)

_MAX_REPLY_BYTES = 8_000_000
_MAX_SCORES, _LONGEST_NAME = 500, 200


@dataclass(frozen=True)
class Receipt:
    remote_id: str | None = None
    scores: dict[str, float] = field(default_factory=dict)
    awaits_scores: bool = False
    error: str | None = None  # what was wrong with the reply
    unscored: dict[str, str] = field(default_factory=dict)


class Undelivered(Exception):
    """Its message holds no URL, since that may hold a key."""

    def __init__(self, why: str, *, may_retry: bool = True, retry_after_s: float = 0, status: int = 0) -> None:
        super().__init__(why)
        self.may_retry, self.retry_after_s, self.status = may_retry, retry_after_s, status


class NothingToSend(Exception):
    pass


@dataclass(frozen=True)
class Receiver:
    url: str = field(repr=False)
    timeout_ms: float
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    final_statuses: Collection[int] = NEVER_TAKEN
    key: str | None = field(default=None, repr=False)  # with one, the reason for a refusal is quoted, less the key

    async def request(self, method: str, path: str = "", body: bytes | Mapping[str, object] | None = None) -> Any:
        """Returns the reply's JSON, or None if it has none. Raises Undelivered. No redirect is followed."""
        headers = {"User-Agent": f"ringtest/{__version__}", **self.headers}
        if isinstance(body, Mapping):
            body, headers["Content-Type"] = json.dumps(body).encode(), "application/json"
        timeout = aiohttp.ClientTimeout(total=self.timeout_ms / 1000)
        try:
            # A presigned URL must go out exactly as it came.
            url = URL(self.url + path, encoded=self.url.isascii())
            data = None if body is None else io.BytesIO(body)
            async with (
                aiohttp.ClientSession(timeout=timeout, headers=headers, proxy=proxy_for(self.url)) as session,
                session.request(method, url, data=data, allow_redirects=False) as response,
            ):
                content = bytearray()
                while len(content) <= _MAX_REPLY_BYTES and (more := await response.content.readany()):
                    content += more
        except TimeoutError:
            raise Undelivered(f"no reply within {self.timeout_ms / 1000:g} s") from None
        except aiohttp.ClientConnectorError as error:
            cause = type(error.os_error).__name__
            raise Undelivered(f"cannot connect to {error.host}:{error.port} ({cause})") from None
        except aiohttp.ClientHttpProxyError as error:
            raise Undelivered(f"the proxy answered HTTP {error.status}") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise Undelivered(f"the request failed ({type(error).__name__})") from None
        reply = parsed(content)
        if 200 <= response.status < 300:
            return reply
        is_text = reply is None and not content.lstrip().startswith(b"<")  # as Slack's reasons are
        said = self.reason_in(content.decode(errors="replace") if is_text else reply)
        raise Undelivered(
            f"HTTP {response.status}" + (f": {said}" if said else ""),
            may_retry=response.status not in self.final_statuses,
            retry_after_s=_retry_after_s(response.headers),
            status=response.status,
        )

    def reason_in(self, reply: Any) -> str:
        """What an error reply says, as far as it is safe to store."""
        said = " ".join([error_in(reply), *_faulty_fields(reply)])
        said = " ".join(said.replace(self.key, "***").split())[:300] if self.key else ""
        return said if said.isprintable() else ""


def _faulty_fields(reply: Any) -> list[str]:
    """GitHub lists them beside "Validation Failed". Cekura's reply is only {FIELD: [MESSAGE]}."""
    if isinstance(reply, dict) and not error_in(reply):
        faults = [(name, error_in(said)) for name, said in reply.items() if isinstance(said, list)]
    else:
        listed = records_in(reply, "errors") if found_in(reply, "message") else []
        faults = [(each.get("field"), error_in(each) or error_in(each.get("code"))) for each in listed]
    return [f"({name}: {said})" if name else f"({said})" for name, said in faults if said]


def _retry_after_s(headers: Mapping[str, str]) -> float:
    header = headers.get("Retry-After")
    try:
        if header is None and headers.get("X-RateLimit-Remaining") == "0":  # GitHub's way, with a Unix time
            return max(0.0, min(int(headers.get("X-RateLimit-Reset", 0)), 10**10) - time.time())
        if header is None or header.isdigit():
            return float(min(int(header or 0), 10**9))
        return max(0.0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError, OverflowError):
        return 0


def records_in(reply: Any, *path: str) -> list[dict[str, Any]]:
    found = found_in(reply, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def id_in(reply: Any, *path: str) -> str:
    """The id goes into later URLs. A success without one may be a proxy's page, and is no proof of delivery."""
    found = str(found_in(reply, *path) or "")
    if not (found.isascii() and found.replace("-", "").replace("_", "").isalnum() and len(found) <= 100):
        raise Undelivered(f'the reply has no "{".".join(path)}"', may_retry=False)
    return found


def scores_among(pairs: Iterable[tuple[Any, Any]]) -> dict[str, float]:
    """Keeps the pairs whose value is a number. True and false count as 1 and 0."""
    scores = {
        name: float(value)
        for name, value in pairs
        if _is_a_name(name) and isinstance(value, int | float) and abs(value) < 1e100
    }
    return dict(list(scores.items())[:_MAX_SCORES])


def unscored_among(pairs: Iterable[tuple[Any, str]], scores: Collection[str]) -> dict[str, str]:
    """Keeps the reasons of the metrics that have no score."""
    return dict([(name, why) for name, why in pairs if _is_a_name(name) and name not in scores][:_MAX_SCORES])


def _is_a_name(name: Any) -> bool:
    return isinstance(name, str) and name.isprintable() and 0 < len(name) <= _LONGEST_NAME
