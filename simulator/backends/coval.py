"""Coval takes the file, with the agent on channel 0, and counts in seconds."""

import asyncio
import io
import wave
from urllib.parse import quote

import numpy as np

from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import NothingToSend, Receipt, Receiver, Undelivered, id_in, records_in, scores_among
from simulator.spec.config.backends import CovalBackend
from simulator.transports.http import found_in

_MAX_BYTES = 100_000_000
_SHORTEST_S = 5
_GIVEN_UP = ("FAILED", "CANCELLED", "DELETED")
_MAX_PAGES = 20


def _api(backend: CovalBackend) -> Receiver:
    key = backend.api_key.get_secret_value()
    return Receiver(backend.base_url, backend.timeout, {"x-api-key": key}, key=key)


async def send(name: str, backend: CovalBackend, finished: FinishedCall) -> Receipt:
    finished.require_a_recording()
    if finished.call.duration_ms < _SHORTEST_S * 1000:  # padding would be scored as the agent's silence
        raise NothingToSend(f"Coval takes no call under {_SHORTEST_S} s")
    if (ours := await asyncio.to_thread(finished.read_recording, _MAX_BYTES)) is None:
        raise Undelivered("the recording is over Coval's limit of 100 MB", may_retry=False)
    wav, api = await asyncio.to_thread(_agent_first, ours), _api(backend)
    upload = await api.request("POST", "/audio:upload", {"content_type": "audio/wav", "expected_size_bytes": len(wav)})
    body: dict[str, object] = {
        "upload_id": id_in(upload, "upload_id"),
        "external_conversation_id": finished.call.id,
        "occurred_at": finished.started_at.isoformat(),
        "metadata": finished.properties,
    }
    bucket = Receiver(str(found_in(upload, "upload_url")), backend.timeout, {"Content-Type": "audio/wav"}, ())
    await bucket.request("PUT", body=wav)
    transcript = finished.messages(agent="assistant", caller="user")
    optional = {"transcript": transcript, "metrics": list(backend.metrics.values()), "agent_id": backend.agent_id}
    body |= {key: value for key, value in optional.items() if value}
    reply = await api.request("POST", "/conversations/uploaded:submit", body)
    if found_in(reply, "filtered"):
        raise NothingToSend("Coval's filter took it for one of Coval's own simulations")
    return Receipt(id_in(reply, "uploaded_conversation", "conversation_id"), awaits_scores=True)


async def fetch_scores(backend: CovalBackend, remote_id: str) -> Receipt:
    api, path = _api(backend), f"/conversations/uploaded/{remote_id}"
    status = found_in(await api.request("GET", path), "uploaded_conversation", "status")
    metrics, query = [], ""
    for _ in range(_MAX_PAGES):
        page = await api.request("GET", f"{path}/metrics{query}")
        metrics += [each for each in records_in(page, "metrics") if each.get("status") == "COMPLETED"]
        if not (token := found_in(page, "next_page_token")):
            break
        query = f"?page_token={quote(str(token), safe='')}"
    names = {metric_id: name for name, metric_id in backend.metrics.items()}
    named = ((names.get(str(each.get("metric_id")), each.get("metric_id")), each.get("value")) for each in metrics)
    scores = scores_among((name, _as_number(value)) for name, value in named)
    if status in _GIVEN_UP:
        return Receipt(remote_id, scores, error=f"Coval did not finish scoring it: its status is {status}")
    return Receipt(remote_id, scores, awaits_scores=status != "COMPLETED")


def _as_number(value: object) -> object:
    """Its yes-or-no metrics answer in words."""
    return {"yes": 1, "no": 0}.get(value.lower()) if isinstance(value, str) else value


def _agent_first(ours: bytes) -> bytes:
    swapped = io.BytesIO()
    with wave.open(io.BytesIO(ours)) as source, wave.open(swapped, "wb") as sink:
        sink.setparams(source.getparams())
        sink.writeframes(np.frombuffer(source.readframes(source.getnframes()), "<i2").reshape(-1, 2)[:, ::-1].tobytes())
    return swapped.getvalue()
