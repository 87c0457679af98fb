"""Plivo Audio Streaming, with ringtest as Plivo."""

import hmac
import re
import secrets
import time
import uuid
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, get_args
from urllib.parse import parse_qsl, urlsplit
from xml.etree.ElementTree import Element

from simulator.audio.dsp.dtmf import EVENT_CODES
from simulator.audio.samples import Pcm
from simulator.spec.targets.carriers import PlivoContentType, PlivoTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Keys, Mark, Message, object_in, text_in
from simulator.transports.http import reads_a_reply
from simulator.transports.websocket.carrier import Carrier, stream_leg
from simulator.transports.websocket.carriers.webhook import CarrierRequests, Form, checked_stream_url, refused

_DEFAULT_IN_XML = "audio/x-l16;rate=8000"


class Plivo(Carrier):
    """It has no message for the hang-up: Plivo closes the socket, and its Python SDK takes `stop` for an error."""

    pipecat_needs = "PLIVO_AUTH_ID and PLIVO_AUTH_TOKEN"

    def __init__(self, auth_id: str, call_id: str, content_type: str, extra_headers: str) -> None:
        self._encoding, _, rate = content_type.partition(";rate=")
        self.rate, self.is_mu_law = int(rate), self._encoding == "audio/x-mulaw"
        self._stream_id = str(uuid.uuid4())
        self._call = {"callId": call_id, "streamId": self._stream_id, "accountId": auth_id}
        self._extra_headers = extra_headers
        self._sent = self._chunks = 0

    def opening(self) -> Iterable[Message]:
        media_format = {"encoding": self._encoding, "sampleRate": self.rate}
        start = self._call | {"tracks": ["inbound"], "mediaFormat": media_format}
        return [self._event("start", start=start, extra_headers=self._extra_headers)]

    def audio(self, pcm: Pcm) -> Message:
        self._chunks += 1
        return self._from_the_caller("media", chunk=self._chunks, payload=self._payload(pcm))

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._from_the_caller("dtmf", digit=key) for key in keys]

    def cleared(self, unplayed_ms: float) -> Iterable[Message]:
        return [self._event("clearedAudio")]

    def _read(self, message: bytes | str) -> Iterator[Event]:
        document = object_in(message)
        match document.get("event"):
            case "playAudio":
                self._check_format(document["media"])
                yield self._audio_in(document["media"]["payload"])
            case "checkpoint":
                yield Mark(partial(self._event, "playedStream", name=document["name"]), outlives_a_clear=False)
            case "clearAudio":
                yield self.clear()
            case "sendDTMF":
                if not set(keys := text_in(document, "dtmf")) <= set(EVENT_CODES):
                    raise ValueError('its "dtmf" is not made of 0-9, *, # and A-D')
                yield Keys(keys)
            case "media" | "mark" | "clear" as event:
                raise ValueError(f'"{event}" is an event of Twilio\'s, which Plivo does not take')

    def _check_format(self, media: dict[str, Any]) -> None:
        """An agent that speaks another format also mishears the caller, so the call could not be scored."""
        spoken = f"{media['contentType'].partition(';')[0].lower()};rate={media['sampleRate']}"
        if spoken != (streamed := f"{self._encoding};rate={self.rate}"):
            raise ValueError(
                f"its audio is {spoken[:60]}, and Plivo takes only the stream's own {streamed}. That is set by "
                "contentType in the webhook's <Stream>, or by the target's \"content_type\""
            )

    def _from_the_caller(self, name: str, **body: object) -> dict[str, Any]:
        body = {"track": "inbound", "timestamp": str(time.time_ns() // 10**6), **body}
        return self._event(name, **{name: body}, extra_headers=self._extra_headers)

    def _event(self, event: str, /, **fields: object) -> dict[str, Any]:
        self._sent += 1
        return {"event": event, "sequenceNumber": self._sent, "streamId": self._stream_id, **fields}


@reads_a_reply
async def dial(target: PlivoTarget, dialling: Dialling) -> Leg:
    call_id, requests = str(uuid.uuid4()), CarrierRequests(target, dialling, partial(_signature, target))
    url, extra_headers = target.address, ""
    content_type: str = target.content_type or "audio/x-mulaw;rate=8000"
    if target.is_a_webhook:
        stream = await requests.stream_element("Plivo XML", target.answer_method, _form(target, call_id), _deciding)
        url, extra_headers = checked_stream_url(stream.text, "<Stream>"), stream.get("extraHeaders", "")
        content_type = re.sub(r"\s", "", stream.get("contentType", _DEFAULT_IN_XML)).lower()
        if content_type not in (known := get_args(PlivoContentType)):
            raise refused(f"The contentType of the webhook's <Stream> is not one of Plivo's: {', '.join(known)}.")
    dialect = Plivo(target.auth_id, call_id, content_type, _with_parameters(extra_headers, target, dialling))
    return stream_leg(target, requests.to(url), dialect, call_id)


def _with_parameters(extra_headers: str, target: PlivoTarget, dialling: Dialling) -> str:
    """Plivo's pages show both separators, so the agent's own is kept."""
    separator = "," if "," in extra_headers and ";" not in extra_headers else ";"
    written = dict(pair.partition("=")[::2] for pair in extra_headers.split(separator) if pair)
    return separator.join(f"{name}={value}" for name, value in dialling.added_to(written | target.parameters).items())


def _form(target: PlivoTarget, call_id: str) -> Form:
    numbers = {"From": target.caller_id.removeprefix("+"), "To": target.called.removeprefix("+")}
    return {"CallUUID": call_id, "CallStatus": "ringing", "Direction": "inbound", "Event": "StartApp", **numbers}


def _deciding(response: Element) -> Element:
    """What Plivo itself would say or play before it is not the agent's, and is skipped."""
    for verb in response:
        if verb.tag == "Hangup" and "schedule" not in verb.attrib:
            raise refused("The webhook answered with <Hangup>.")
        if verb.tag == "Redirect":
            return verb
        if verb.tag == "Stream" and verb.get("bidirectional", "").lower() == "true":
            if verb is response[-1] and verb.get("keepCallAlive", "").lower() != "true":
                raise refused('The webhook\'s <Stream> has no keepCallAlive="true", so Plivo would hang up at once.')
            return verb
    raise refused('The webhook\'s XML has no <Stream bidirectional="true">, which two-way audio needs.')


def _signature(target: PlivoTarget, url: str, form: Form) -> Form:
    """Version 3. Plivo's SDK has it too, but would add lxml to every install for these few lines."""
    if not target.auth_token:
        return {}
    parts, nonce = urlsplit(url), str(secrets.randbelow(10**20))
    scheme = "http" if parts.scheme in ("wss", "ws") else parts.scheme  # as Plivo signs an upgrade, even over TLS
    query = "&".join(f"{name}={value}" for name, value in sorted(parse_qsl(parts.query, keep_blank_values=True)))
    posted = "".join(name + value for name, value in sorted(form.items()))
    rest = ".".join(filter(None, (query, posted)))
    text = f"{scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}{'?' if rest else ''}{rest}.{nonce}"
    signature = b64encode(hmac.digest(target.auth_token.get_secret_value().encode(), text.encode(), "sha256")).decode()
    return {
        "X-Plivo-Signature-V3": signature,
        "X-Plivo-Signature-Ma-V3": signature,
        "X-Plivo-Signature-V3-Nonce": nonce,
    }
