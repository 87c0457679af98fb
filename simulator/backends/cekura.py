"""Cekura takes a transcript in seconds, and fetches the recording by its link, with the caller on the left."""

from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Receiver, Undelivered, id_in, records_in, scores_among, unscored_among
from simulator.spec.config.backends import CekuraBackend
from simulator.spec.readers import worded
from simulator.transports.http import found_in

_SCORED = ("success", "failure", "reviewed_success", "reviewed_failure")
_AGENTS_CHANNEL = 1  # untold, it guesses, and may score our caller


def _api(backend: CekuraBackend) -> Receiver:
    key = backend.api_key.get_secret_value()
    return Receiver(f"{backend.base_url}/observability", backend.timeout, {"X-CEKURA-API-KEY": key}, key=key)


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
        "main_agent_channel_index": _AGENTS_CHANNEL if finished.recording_url else None,
        "timestamp": finished.started_at.isoformat(),
        "metadata": finished.properties,
        "transcript_type": "cekura" if transcript else None,
        "transcript_json": transcript,
        "call_ended_reason": finished.call.end_reason,
        "metric_ids": ",".join(map(str, backend.metrics)),
    }
    reply = await _api(backend).request("POST", "/v1/observe/", {key: value for key, value in body.items() if value})
    return Receipt(id_in(reply, "id"), awaits_scores=True)


async def fetch_scores(backend: CekuraBackend, remote_id: str) -> Receipt:
    api = _api(backend)
    log = await api.request("GET", f"/v2/call-logs/{remote_id}/")
    metrics = records_in(log, "evaluation", "metrics")
    scores = scores_among((each.get("name"), each.get("score")) for each in metrics)
    said = api.reason_in(found_in(log, "error_message"))
    error = f"Cekura reports an error: {said}" if said else None
    if found_in(log, "status") not in _SCORED or not (metrics or error):
        return Receipt(remote_id, scores, awaits_scores=True, error=error)
    reasons = (
        (each.get("name"), "its value is not a number" if each.get("enum") else "it did not apply, or was not sampled")
        for each in metrics
    )
    return Receipt(remote_id, scores, error=error, unscored=unscored_among(reasons, scores))
