"""Retell's web calls: plain WebRTC through its gateway, or a LiveKit room. Its reply says which."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from simulator.spec.targets.hosted import RetellTarget, RetellWebTarget
from simulator.spec.targets.sip import RetellSipTarget
from simulator.tape.inside import ToolOutcome, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.base import AsyncWireSettings, Dialling, Leg
from simulator.transports.dialect import Dialect, Event, object_in, text_in
from simulator.transports.hosted import deep_merged, variables_for
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.hosted.ended_reasons import NO_CREDIT, TOO_MANY_CALLS, EndedReasons
from simulator.transports.hosted.recorded import Recorded, RecordedTool, seconds
from simulator.transports.http import Endpoint, Reply, reads_a_reply
from simulator.transports.rooms.livekit import LiveKitSettings
from simulator.transports.sip.net.dialer import SipDialer
from simulator.transports.webrtc.settings import WebRtcSettings, ice_servers_in
from simulator.transports.webrtc.signalling import Signalling

_LIVEKIT_URL = "wss://retell-ai-4ihahnq7.livekit.cloud"  # its SDK's default, for a reply that names none
REASONS = EndedReasons(
    "Retell",
    hang_ups=(
        *("agent_hangup", "inactivity", "voicemail_reached", "ivr_reached", "transfer_cancelled"),
        "user_requested_*",  # the caller asked not to be called, or to be called later, and the agent left
    ),
    transfers=("call_transfer", "transfer_bridged"),
    by_the_caller=("user_hangup",),
    advice={
        "max_duration_reached": "Raise the agent's max_call_duration_ms, or shorten the scenario.",
        "*concurrency*": TOO_MANY_CALLS,
        **dict.fromkeys(("no_valid_payment", "credit_exhausted", "budget_reached"), NO_CREDIT),
        "error_llm_websocket_*": "See the log of your custom LLM's server.",
        "manual_stopped": "Someone stopped it through Retell's API or dashboard.",
        "call_take_over": "Someone took it over from the agent.",
    },
)
_RECORD_ADVICE = 'Set the Retell agent\'s data_storage_setting to "everything".'
_OUTCOMES: dict[object, ToolOutcome] = {True: "ok", False: "error"}


class RetellGateway(Signalling):
    starts_slowly = True

    async def answer_to(self, offer: str) -> str:
        reply = await self.endpoint.request("The offer to Retell", json={"identity": "client", "sdp": offer})
        self.session = self.endpoint.at(reply.require("session_id"))
        return reply.require("sdp")


class RetellControl(Dialect):
    name = "Retell"

    def read(self, message: bytes | str) -> Iterator[Event]:
        try:
            document = object_in(message)
        except ValueError:  # as its SDK does, and no audio is lost with this
            return
        state = document.get("state") if document.get("type") == "status" else None
        if state == "ended":
            yield Ending("agent_hung_up")
        elif state == "replaced":
            yield Ending("connection_lost", "Retell gave the call to another client.")
        elif (kind := document.get("event_type")) in ("agent_start_talking", "agent_stop_talking"):
            yield Note("agent_state", "speaking" if kind == "agent_start_talking" else "listening")


@reads_a_reply
async def dial(target: RetellWebTarget, dialling: Dialling) -> Leg:
    reply = await _create_call(target, dialling, "v3", "create-web-call")
    api, call_id, token = _api_of(target), reply.require("call_id"), reply.require("access_token")
    settings: AsyncWireSettings
    if reply.find("transport") == "gateway":
        proxy = replace(api, headers={"Authorization": f"Bearer {token}"}).at("webrtc-proxy", call_id)
        gateway = RetellGateway(proxy.at("v1", "webrtc", "sessions"))
        ice_servers = [*target.ice_servers, *ice_servers_in(reply.find("ice_servers"))]  # the first of a kind counts
        settings = WebRtcSettings(gateway, ice_servers, ("control", RetellControl()))
    else:
        settings = LiveKitSettings(reply.find("url") or _LIVEKIT_URL, token, api.timeout_s, sends_keys=False)
    leg = Leg(settings, call_id=call_id, credentials=[token])
    leg.end_request = partial(api.at("v2", "stop-call", call_id).tell, "POST")
    return _with_record(leg, target, dialling, call_id)


async def dial_over_sip(target: RetellSipTarget, dialling: Dialling) -> Leg:
    """The call is registered first, and its id is the user that is dialled."""
    call_id = (await _create_call(target, dialling, "v2", "register-phone-call")).require("call_id")
    leg = await dialling.shared.get(SipDialer).dial(target, dialling, call_id)
    return _with_record(leg, target, dialling, call_id)


def _with_record(leg: Leg, target: RetellTarget, dialling: Dialling, call_id: str) -> Leg:
    record = CallRecord("Retell", _api_of(target).at("v2", "get-call", call_id), dialling, recorded_in, _RECORD_ADVICE)
    leg.why_it_ended = partial(record.why_it_ended, REASONS, "disconnection_reason", _details_in)
    leg.add_record = record.add_to
    return leg


def _details_in(record: dict[str, Any]) -> tuple[object, object]:
    return record.get("transfer_destination"), None


def recorded_in(record: dict[str, Any]) -> Recorded | None:
    if record.get("call_status") not in ("ended", "error") or not (entries := record.get("transcript_with_tool_calls")):
        return None
    recorded = Recorded(length_s := seconds(record["duration_ms"] / 1000))
    # Those from before the session are on a clock of their own.
    before = [entry | {"time_sec": 0} for entry in record.get("pre_session_transcript_with_tool_calls") or ()]
    untimed: list[RecordedTool] = []  # its schema promises a tool call no time, only its place among the words
    last_word_s = 0.0
    for entry in [*before, *entries]:
        words = [word for word in entry.get("words") or () if word.get("start") is not None]
        time_s = None if entry.get("time_sec") is None else seconds(entry["time_sec"])
        if words:
            while untimed:
                untimed.pop().latest_s = max(last_word_s, seconds(words[0]["start"]))
            last_word_s = seconds(words[-1]["start"])
        if entry["role"] == "user" and entry.get("content"):
            end_s = seconds(words[-1].get("end") or last_word_s) if words else None
            recorded.words.append((end_s, text_in(entry, "content")))
        elif entry["role"] == "tool_call_invocation":
            between = (last_word_s, length_s) if time_s is None else (time_s, time_s)
            tool = RecordedTool(text_in(entry, "name"), arguments_in(entry["arguments"] or {}), *between)
            recorded.tools[text_in(entry, "tool_call_id")] = tool
            if time_s is None:
                untimed.append(tool)
        elif entry["role"] == "tool_call_result":
            recorded.end_tool(entry.get("tool_call_id"), time_s, _OUTCOMES.get(entry.get("successful")))
    return recorded


def _api_of(target: RetellTarget) -> Endpoint:
    return Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)


async def _create_call(target: RetellTarget, dialling: Dialling, *path: str) -> Reply:
    request = {"agent_id": target.address, "retell_llm_dynamic_variables": variables_for(dialling, target.variables)}
    return await _api_of(target).at(*path).request("The request to Retell", json=deep_merged(request, target.body))
