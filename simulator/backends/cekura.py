"""Cekura takes a transcript in seconds, and fetches the recording by its link, with the caller on the left."""

from typing import Any

from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Receiver, Undelivered, id_in, records_in, scores_among
from simulator.spec.config.backends import CekuraBackend
from simulator.spec.readers import worded
from simulator.transports.http import found_in

_SCORED = ("success", "failure", "reviewed_success", "reviewed_failure")


def _api(backend: CekuraBackend) -> Receiver:
    key = backend.api_key.get_secret_value()
    return Receiver(f"{backend.base_url}/observability/v1", backend.timeout, {"X-CEKURA-API-KEY": key}, key=key)


async def send(name: str, backend: CekuraBackend, finished: FinishedCall) -> Receipt:
    finished.require_a_recording()
    transcript = finished.messages(agent="Main Agent", caller="Testing Agent")
    if not (transcript or finished.recording_url):
        advice = worded(
            "Leave out --no-transcribe, or use a service with a public_url.",
            page="Transcribe the agent, or give the service a public_url.",
        )
        raise Undelivered(f"Cekura needs a transcript or a link. {advice}", may_retry=False)
    body: dict[str, object] = {
        "agent": backend.agent,
        "call_id": finished.call.id,
        "voice_recording_url": finished.recording_url,
        "transcript_type": "cekura" if transcript else None,
        "transcript_json": transcript,
        "call_ended_reason": finished.call.end_reason,
        "metric_ids": ",".join(map(str, backend.metrics)),
    }
    reply = await _api(backend).request("POST", "/observe/", {key: value for key, value in body.items() if value})
    return Receipt(id_in(reply, "id"), awaits_scores=True)


async def fetch_scores(backend: CekuraBackend, remote_id: str) -> Receipt:
    log = await _api(backend).request("GET", f"/call-logs/{remote_id}/")
    scores = scores_among((each.get("name"), _figure(each)) for each in records_in(log, "evaluation", "metrics"))
    return Receipt(remote_id, scores, not scores or found_in(log, "status") not in _SCORED)


def _figure(metric: dict[str, Any]) -> Any:
    return metric.get("value") if metric.get("score") is None else metric["score"]
