"""Retell's web calls: plain WebRTC through its gateway, or a LiveKit room. Its reply says which."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from simulator.spec.targets.hosted import RetellTarget
from simulator.spec.targets.sip import RetellSipTarget
from simulator.tape.tape import Ending
from simulator.transports.base import AsyncWireSettings, Dialling, Leg
from simulator.transports.dialect import Dialect, Event, object_in
from simulator.transports.hosted import deep_merged
from simulator.transports.hosted.call_record import CallRecord
from simulator.transports.http import Endpoint, Reply, reads_a_reply
from simulator.transports.rooms.livekit import LiveKitSettings
from simulator.transports.sip.net.dialer import SipDialer
from simulator.transports.webrtc.settings import WebRtcSettings, ice_servers_in
from simulator.transports.webrtc.signalling import Signalling

_LIVEKIT_URL = "wss://retell-ai-4ihahnq7.livekit.cloud"  # its SDK's default, for a reply that names none
_HANG_UPS = ("agent_hangup", "user_", "call_transfer", "transfer_", "inactivity", "voicemail_reached", "ivr_reached")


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


@reads_a_reply
async def dial(target: RetellTarget, dialling: Dialling) -> Leg:
    reply = await _create_call(target, "v3", "create-web-call")
    api, call_id, token = _api_of(target), reply.require("call_id"), reply.require("access_token")
    settings: AsyncWireSettings
    if reply.find("transport") == "gateway":
        proxy = replace(api, headers={"Authorization": f"Bearer {token}"}).at("webrtc-proxy", call_id)
        gateway = RetellGateway(proxy.at("v1", "webrtc", "sessions"))
        settings = WebRtcSettings(gateway, ice_servers_in(reply.find("ice_servers")), ("control", RetellControl()))
    else:
        settings = LiveKitSettings(reply.find("url") or _LIVEKIT_URL, token, api.timeout_s, sends_keys=False)
    leg = Leg(settings, call_id=call_id, credentials=[token])
    leg.end_request = partial(api.at("v2", "stop-call", call_id).tell, "POST")
    leg.why_it_ended = _record_of(target, call_id).why_it_ended
    return leg


async def dial_over_sip(target: RetellSipTarget, dialling: Dialling) -> Leg:
    """The call is registered first, and its id is the user that is dialled."""
    call_id = (await _create_call(target, "v2", "register-phone-call")).require("call_id")
    leg = await dialling.shared.get(SipDialer).dial(target, dialling, call_id)
    leg.why_it_ended = _record_of(target, call_id).why_it_ended
    return leg


def _record_of(target: RetellTarget, call_id: str) -> CallRecord:
    return CallRecord("Retell", _api_of(target).at("v2", "get-call", call_id), "disconnection_reason", _HANG_UPS)


def _api_of(target: RetellTarget) -> Endpoint:
    return Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)


async def _create_call(target: RetellTarget, *path: str) -> Reply:
    variables = {"retell_llm_dynamic_variables": target.variables} if target.variables else {}
    request = {"agent_id": target.address, **variables}
    return await _api_of(target).at(*path).request("The request to Retell", json=deep_merged(request, target.body))
