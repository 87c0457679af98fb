"""The Vonage Voice API's WebSocket, with ringtest as Vonage."""

import hashlib
import json
import re
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, get_args

import jwt
from yarl import URL

from simulator.audio.dsp.dtmf import KEY_MS
from simulator.spec.targets.carriers import VonageContentType, VonageTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Mark, Message, object_in
from simulator.transports.http import found_in, reads_a_reply
from simulator.transports.websocket.carrier import Carrier, stream_leg
from simulator.transports.websocket.carriers.webhook import CarrierRequests, Form, checked_stream_url, refused

_USUAL = "audio/l16;rate=16000"


class Vonage(Carrier):
    """Audio is binary, and it hangs up by closing the socket."""

    def __init__(self, content_type: str, metadata: Mapping[str, object]) -> None:
        self.rate = int(content_type.partition("=")[2])
        self._connected = {**metadata, "event": "websocket:connected", "content-type": content_type}

    def opening(self) -> Iterable[Message]:
        return [self._connected]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [{"event": "websocket:dtmf", "digit": key, "duration": KEY_MS} for key in keys]

    def cleared(self, unplayed_ms: float) -> Iterable[Message]:
        return [{"event": "websocket:cleared"}]

    def _read(self, message: bytes | str) -> Iterator[Event]:
        if isinstance(message, bytes):
            yield self.pcm_in(message, self.rate)
            return
        document = object_in(message)
        action = str(document.get("action")).lower()
        # The second is how Vonage's SDK for its Audio Connector asks.
        if action == "clear" or document.get("event") == "websocket:cleared":
            yield self.clear()
        elif action == "notify":
            yield Mark(lambda: {"event": "websocket:notify", "payload": document.get("payload", {})})


@reads_a_reply
async def dial(target: VonageTarget, dialling: Dialling) -> Leg:
    call_id, requests = str(uuid.uuid4()), CarrierRequests(target, dialling)
    if not target.is_a_webhook:
        has_its_own = "authorization" in map(str.lower, target.headers)
        dialect = Vonage(target.content_type or _USUAL, dialling.added_to(target.parameters))
        endpoint = requests.to(target.address, headers={} if has_its_own else _signature(target))
        return stream_leg(target, endpoint, dialect, call_id)
    socket = _socket_in(await _ask_for_the_ncco(requests, target, call_id))
    url = checked_stream_url(socket.get("uri"), "WebSocket endpoint")
    content_type = re.sub(r"\s", "", str(socket.get("content-type") or _USUAL)).lower()
    if content_type not in (known := get_args(VonageContentType)):
        raise refused(f"The content-type in the webhook's NCCO is not one of Vonage's: {', '.join(known)}.")
    dialect = Vonage(content_type, dialling.added_to({**(socket.get("headers") or {}), **target.parameters}))
    headers, issued = _authorization(target, socket.get("authorization"))
    return stream_leg(target, requests.to(url, headers=headers), dialect, call_id, issued)


async def _ask_for_the_ncco(requests: CarrierRequests, target: VonageTarget, call_id: str) -> object:
    call = {
        "to": target.called.removeprefix("+"),
        "from": target.caller_id.removeprefix("+"),
        "uuid": call_id,
        "conversation_uuid": f"CON-{uuid.uuid4()}",
        "endpoint_type": "phone",
    }
    if target.answer_method == "GET":
        body, webhook = None, requests.to(str(URL(target.address).update_query(call)), headers=_signature(target))
    else:
        body = json.dumps(call, separators=(",", ":")).encode()  # servers hash it again after JSON.stringify
        webhook = requests.to(target.address, headers={**_signature(target, body), "Content-Type": "application/json"})
    reply = await webhook.request("The answer webhook", target.answer_method, follows_redirects=True, data=body)
    return reply.find()


def _socket_in(ncco: object) -> dict[str, Any]:
    """What Vonage itself would say or play before it is not the agent's, and is skipped."""
    if not isinstance(ncco, list):
        raise refused("The webhook's reply is not an NCCO, which is a JSON list of actions.")
    for action in ncco:
        endpoints = found_in(action, "endpoint") if found_in(action, "action") == "connect" else None
        for endpoint in endpoints if isinstance(endpoints, list) else ():
            if found_in(endpoint, "type") == "websocket":
                return dict(endpoint)
    raise refused('The webhook\'s NCCO has no "connect" action with an endpoint of the type "websocket".')


def _authorization(target: VonageTarget, asked: object) -> tuple[Form, list[str]]:
    """The header that the NCCO asks for on the upgrade, and the secrets in it."""
    if found_in(asked, "type") == "custom" and isinstance(value := found_in(asked, "value"), str):
        return {"Authorization": value}, [value, value.rpartition(" ")[2]]
    return _signature(target) if found_in(asked, "type") == "vonage" else {}, []


def _signature(target: VonageTarget, body: bytes | None = None) -> Form:
    if not target.signature_secret:
        return {}
    claims = {
        "iat": int(time.time()),
        "jti": str(uuid.uuid4()),
        "iss": "Vonage",
        "api_key": target.api_key,
        "application_id": target.application_id,
        **({"payload_hash": hashlib.sha256(body).hexdigest()} if body else {}),
    }
    return {"Authorization": f"Bearer {jwt.encode(claims, target.signature_secret.get_secret_value(), 'HS256')}"}
