"""Roark fetches the recording by its link, with the caller on the left, and counts in whole milliseconds."""

from collections.abc import Iterator
from typing import Any

from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Receiver, Undelivered, id_in, records_in, scores_among
from simulator.spec.config.backends import RoarkBackend

_ENDINGS = {
    "caller_hung_up": "CUSTOMER_ENDED_CALL",
    "agent_hung_up": "AGENT_ENDED_CALL",
    "transferred": "AGENT_TRANSFERRED_CALL",
    "time_limit": "MAX_DURATION_REACHED",
    "connection_lost": "PHONE_CALL_PROVIDER_CONNECTION_ERROR",
}
_PHONE_LINES = ("sip", "sips", "tel", "listen")


def _api(backend: RoarkBackend) -> Receiver:
    key = backend.api_key.get_secret_value()
    return Receiver(backend.base_url, backend.timeout, {"Authorization": f"Bearer {key}"}, key=key)


async def send(name: str, backend: RoarkBackend, finished: FinishedCall) -> Receipt:
    finished.require_a_recording()
    if finished.recording_url is None:
        why = "Roark takes only a link to the recording. Place the run through a service with a public_url."
        raise Undelivered(why, may_retry=False)
    body: dict[str, object] = {
        "recordingUrl": finished.recording_url,
        "stereoRecordingUrl": finished.recording_url,
        "startedAt": finished.started_at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "interfaceType": "PHONE" if finished.target_kind in _PHONE_LINES else "WEB",
        "callDirection": "OUTBOUND" if finished.target_kind == "listen" else "INBOUND",
        "externalId": finished.call.id,
        "agent": {"name": backend.agent or finished.target},
        "endedStatus": _ENDINGS.get(finished.call.end_reason, "UNKNOWN"),
        "properties": finished.properties,
    }
    if transcript := finished.transcript:
        body["transcript"] = [
            {
                "role": "AGENT" if each.is_agent else "CUSTOMER",
                "text": each.text,
                "startOffsetMs": round(each.start_ms),
                "endOffsetMs": round(each.end_ms),
            }
            for each in transcript
        ]
    return Receipt(id_in(await _api(backend).request("POST", "/v1/call", body), "data", "id"), awaits_scores=True)


async def fetch_scores(backend: RoarkBackend, remote_id: str) -> Receipt:
    """Roark does not say when it has finished, so more may always come."""
    metrics = records_in(await _api(backend).request("GET", f"/v1/call/{remote_id}/metrics"), "data")
    return Receipt(remote_id, scores_among(pair for metric in metrics for pair in _of_the_call(metric)), True)


def _of_the_call(metric: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """The metric's values for the whole call, leaving out those of a single turn or of our own caller."""
    for each in records_in(metric, "values"):
        is_whole = each.get("captureStatus") == "SUCCESS" and each.get("context") == "CALL"
        if is_whole and each.get("participantRole") != "customer":
            yield metric.get("slug"), each.get("value")
