"""Posts a finished call to a URL, signed as Standard Webhooks specifies."""

import asyncio
import base64
import hashlib
import io
import json
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path

import aiohttp

from simulator.runs.result import CallResult, Delivery
from simulator.spec.config import WebhookBackend
from simulator.transports.hooks import signed_headers

MAX_INLINE_RECORDING_BYTES = 10_000_000

_MAX_REPLY_BYTES = 1_000_000
_DELIVERIES_AT_ONCE = 8  # each delivery may hold a recording in memory


@dataclass(frozen=True)
class FinishedCall:
    run_id: str
    call: CallResult
    run_folder: Path
    recording_url: str | None = None


@dataclass(frozen=True)
class Attempt:
    error: str | None = None
    may_retry: bool = False
    retry_after_s: float = 0
    scores: dict[str, float] = field(default_factory=dict)

    def record_on(self, call: CallResult, backend: str, number: int, *, is_last: bool) -> bool:
        """Returns whether another attempt is due."""
        again = self.may_retry and not is_last
        delivery = Delivery(
            status="retrying" if again else "failed" if self.error else "delivered", attempts=number, error=self.error
        )
        call.deliveries = call.deliveries | {backend: delivery}
        call.backend_scores = call.backend_scores | self.scores
        return again


class WebhookSender:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(_DELIVERIES_AT_ONCE)

    async def send(self, name: str, backend: WebhookBackend, finished: FinishedCall) -> Attempt:
        async with self._slots:
            body = await asyncio.to_thread(_body, finished)
            # The same on every attempt, so that the receiver can drop a repeat.
            message_id = "msg_" + hashlib.sha256(f"{finished.call.id}/{name}".encode()).hexdigest()[:32]
            return await _post(backend, signed_headers(message_id, body, backend.secret), body)


async def _post(backend: WebhookBackend, headers: dict[str, str], body: str) -> Attempt:
    # aiohttp's own messages hold the URL, which may hold a key.
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=backend.timeout / 1000)) as session,
            session.post(
                backend.url, data=io.BytesIO(body.encode()), headers=headers, allow_redirects=False
            ) as response,
        ):
            if not 200 <= response.status < 300:
                return Attempt(
                    f"HTTP {response.status}",
                    response.status != 410,
                    _retry_after_s(response.headers.get("Retry-After")),
                )
            reply = b""
            while len(reply) <= _MAX_REPLY_BYTES and (more := await response.content.readany()):
                reply += more
            return Attempt(scores=_scores(reply))
    except TimeoutError:
        return Attempt(f"no reply within {backend.timeout / 1000:g} s", may_retry=True)
    except aiohttp.ClientConnectorError as error:
        return Attempt(f"cannot connect to {error.host}:{error.port} ({type(error.os_error).__name__})", may_retry=True)
    except (aiohttp.ClientError, ValueError) as error:
        return Attempt(f"the request failed ({type(error).__name__})", may_retry=True)


def _body(finished: FinishedCall) -> str:
    call = finished.call.model_dump(mode="json", exclude={"deliveries", "backend_scores"})
    data = {"run_id": finished.run_id, "call": call, "recording": _recording(finished)}
    return json.dumps({"type": "call.finished", "timestamp": finished.call.ended_at.isoformat(), "data": data})


def _recording(finished: FinishedCall) -> dict[str, str]:
    if finished.call.recording is None:
        return {"omitted": "the call was not connected, so nothing was recorded"}
    if finished.recording_url:
        return {"url": finished.recording_url}
    path = finished.run_folder / finished.call.recording
    try:
        if path.stat().st_size > MAX_INLINE_RECORDING_BYTES:
            return {"omitted": "the recording is over 10 MB; a service with a public_url sends a link instead"}
        return {"wav_base64": base64.b64encode(path.read_bytes()).decode()}
    except OSError as error:
        return {"omitted": f"the recording could not be read: {error.strerror}"}


def _retry_after_s(header: str | None) -> float:
    if header is None:
        return 0
    try:
        return max(
            0.0,
            float(int(header))
            if header.isdigit()
            else (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds(),
        )
    except (ValueError, TypeError, OverflowError):
        return 0


def _scores(reply: bytes) -> dict[str, float]:
    try:
        scores = json.loads(reply, parse_int=float)["scores"]
        return {name: value for name, value in scores.items() if isinstance(value, float) and math.isfinite(value)}
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}
