"""Vapi, over its WebSocket transport."""

from collections.abc import Iterable, Iterator
from functools import partial

from simulator.spec.targets.hosted import VapiTarget
from simulator.spec.urls import secrets_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.hosted import deep_merged
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pcm import PlainPcm

_END_CALL = {"type": "end-call"}
_HANG_UPS = ("assistant-ended-call", "assistant-said-", "assistant-forwarded-call", "silence-timed-out")


class Vapi(PlainPcm):
    name = "Vapi"

    def closing(self) -> Iterable[Message]:
        return [_END_CALL]

    def _read_text(self, message: str) -> Iterator[Event]:
        document = object_in(message)
        kind, is_agent = str(document.get("type")), document.get("role") == "assistant"
        if kind.startswith("transcript") and document.get("transcriptType") == "final":
            yield Note("agent_transcript" if is_agent else "caller_transcript", str(document.get("transcript")))
        elif kind == "speech-update" and is_agent:
            yield Note("agent_state", "speaking" if document.get("status") == "started" else "listening")
        elif kind == "user-interrupted":  # its clients drop no audio on this, so neither do we
            yield Note("agent_state", "interrupted")
        elif kind == "status-update" and document.get("status") == "ended":
            reason = str(document.get("endedReason"))
            detail = f"Vapi ended the call: {reason}."
            yield Ending("agent_hung_up" if reason.startswith(_HANG_UPS) else "connection_lost", detail)


@reads_a_reply
async def dial(target: VapiTarget, dialling: Dialling) -> Leg:
    audio_format = {"format": "pcm_s16le", "container": "raw", "sampleRate": target.sample_rate}
    request = {
        "assistantId": target.address,
        "transport": {"provider": "vapi.websocket", "audioFormat": audio_format},
        **({"assistantOverrides": {"variableValues": target.variables}} if target.variables else {}),
    }
    api = Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    reply = await api.at("call").request("The request to Vapi", json=deep_merged(request, target.body))
    url, call_id = reply.require("transport", "websocketCallUrl"), reply.find("id")
    stream = Endpoint(url, {}, target.ring_timeout_s)
    leg = WebSocketLeg(stream, Vapi(target.sample_rate), call_id=call_id, credentials=secrets_in(url))
    if isinstance(control_url := reply.find("monitor", "controlUrl"), str):
        leg.end_request = partial(Endpoint(control_url, {}, 0).tell, "POST", json=_END_CALL)
    hang_ups = (*_HANG_UPS, "customer-ended-call")  # we close our end too
    leg.why_it_ended = CallRecord("Vapi", api.at("call", str(call_id)), "endedReason", hang_ups).why_it_ended
    return leg
