"""Posts a finished call to a URL, signed as Standard Webhooks specifies."""

import asyncio
import base64
import hashlib
import json
from typing import Any

from pydantic import SecretStr

from simulator.backends.finished_call import NOT_CONNECTED, FinishedCall
from simulator.backends.posting import Receipt, Receiver, scores_among
from simulator.spec.config.backends import WebhookBackend
from simulator.transports.hooks import signed_headers
from simulator.transports.http import found_in

MAX_INLINE_RECORDING_BYTES = 10_000_000


async def send(name: str, backend: WebhookBackend, finished: FinishedCall) -> Receipt:
    call = finished.call.model_dump(mode="json", exclude={"deliveries", "backend_scores", "rulings", "past_rulings"})
    data = {"run_id": finished.run_id, "target": finished.target, "labels": finished.labels, "call": call}
    data["recording"] = await _recording(finished)
    message = {"type": "call.finished", "timestamp": finished.call.ended_at.isoformat(), "data": data}
    reply = await post_signed(backend.url, backend.secret, backend.timeout, f"{finished.call.id}/{name}", message)
    given = found_in(reply, "scores") or {}
    if not isinstance(given, dict):
        return Receipt(error='its "scores" is not like {NAME: NUMBER}')
    scores = scores_among(given.items())
    dropped = [json.dumps(name[:40]) for name in given if name not in scores][:5]
    return Receipt(scores=scores, error=f"these scores are not numbers: {', '.join(dropped)}" if dropped else None)


async def post_signed(url: str, secret: SecretStr | None, timeout_ms: float, subject: str, message: object) -> Any:
    """One subject has one webhook-id on every attempt, so that the receiver can drop a repeat."""
    body = json.dumps(message)
    headers = signed_headers("msg_" + hashlib.sha256(subject.encode()).hexdigest()[:32], body, secret)
    return await Receiver(url, timeout_ms, headers, final_statuses=[410]).request("POST", body=body.encode())


async def _recording(finished: FinishedCall) -> dict[str, str]:
    if finished.call.recording is None:
        return {"omitted": NOT_CONNECTED}
    if finished.recording_url:
        return {"url": finished.recording_url}
    try:
        wav = await asyncio.to_thread(finished.read_recording, MAX_INLINE_RECORDING_BYTES)
    except FileNotFoundError:
        return {"omitted": "the recording has been deleted"}
    if wav is None:
        return {"omitted": "the recording is over 10 MB; a service with a public_url sends a link instead"}
    return {"wav_base64": base64.b64encode(wav).decode()}
