"""Roark fetches the recording by its link, with the caller on the left, and counts in whole milliseconds."""

from typing import Any

from simulator.backends.finished_call import FinishedCall
from simulator.backends.posting import Receipt, Receiver, Undelivered, id_in, records_in, scores_among, unscored_among
from simulator.spec.config.backends import RoarkBackend

_ENDINGS = {
    "caller_hung_up": "CUSTOMER_ENDED_CALL",
    "agent_hung_up": "AGENT_ENDED_CALL",
    "transferred": "AGENT_TRANSFERRED_CALL",
    "time_limit": "MAX_DURATION_REACHED",
    "connection_lost": "PHONE_CALL_PROVIDER_CONNECTION_ERROR",
}
_WHY_NO_NUMBER = {
    "SUCCESS": "its value is not a number",
    "NOT_APPLICABLE": "it does not apply to the call",
    "DATA_MISSING": "the data for it is missing",
    "ERROR": "it failed to compute",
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
    """Roark lists a metric once it has finished with it. It never says that the list is whole, so more may come."""
    reply = await _api(backend).request("GET", f"/v1/call/{remote_id}/metrics?status=all")
    rows = [
        (metric.get("slug"), str(row.get("captureStatus")), row.get("value"))
        for metric in records_in(reply, "data")
        for row in records_in(metric, "values")
        if _is_of_the_call(row)
    ]
    scores = scores_among((slug, value) for slug, status, value in rows if status == "SUCCESS")
    finished = ((slug, _WHY_NO_NUMBER[status]) for slug, status, _ in rows if status in _WHY_NO_NUMBER)
    return Receipt(remote_id, scores, awaits_scores=True, unscored=unscored_among(finished, scores))


def _is_of_the_call(row: dict[str, Any]) -> bool:
    """And not of a single turn, or of our own caller."""
    return row.get("context") == "CALL" and row.get("participantRole") != "customer"
