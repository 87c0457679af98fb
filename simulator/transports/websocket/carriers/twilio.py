"""Twilio Media Streams, with ringtest as Twilio."""

import secrets
from collections.abc import Iterable, Iterator
from functools import partial
from xml.etree.ElementTree import Element

from yarl import URL

from simulator.spec.targets.carriers import TwilioTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.http import reads_a_reply
from simulator.transports.websocket.carrier import MediaStream, stream_leg
from simulator.transports.websocket.carriers.webhook import CarrierRequests, Form, checked_stream_url, refused


class Twilio(MediaStream):
    pipecat_needs = "TWILIO_ACCOUNT_SID and TWILIO_AUTH_TOKEN"

    def __init__(self, account_sid: str, call_sid: str, parameters: dict[str, str]) -> None:
        super().__init__({"accountSid": account_sid, "callSid": call_sid})
        self._stream_sid = f"MZ{secrets.token_hex(16)}"
        self._parameters = parameters

    def opening(self) -> Iterable[Message]:
        start = {
            **self._call,
            "streamSid": self._stream_sid,
            "tracks": ["inbound"],
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": self.rate, "channels": 1},
            "customParameters": self._parameters,
        }
        return [{"event": "connected", "protocol": "Call", "version": "1.0.0"}, self._event("start", start)]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._event("dtmf", {"track": "inbound_track", "digit": key}) for key in keys]

    def _read(self, message: bytes | str) -> Iterator[Event]:
        if isinstance(message, bytes):
            raise ValueError("it is binary, and Twilio takes JSON as text")
        document = object_in(message)
        event = document.get("event")
        if event in ("media", "mark", "clear") and document["streamSid"] != self._stream_sid:
            raise ValueError('its "streamSid" is not the one in "start", so Twilio would drop it')
        yield from self._events_of(document)

    def _envelope(self, number: str) -> dict[str, str]:
        return {"sequenceNumber": number, "streamSid": self._stream_sid}


@reads_a_reply
async def dial(target: TwilioTarget, dialling: Dialling) -> Leg:
    call_sid, requests = f"CA{secrets.token_hex(16)}", CarrierRequests(target, dialling, partial(_signature, target))
    url, parameters = target.address, dict[str, str]()
    if target.is_a_webhook:
        stream = await requests.stream_element("TwiML", "POST", _form(target, call_sid), _deciding)
        url = checked_stream_url(stream.get("url"), "<Stream>")
        if URL(url).query_string:
            raise refused("The webhook's <Stream> has a bad URL: Twilio takes no query there. Use <Parameter>.")
        parameters = {each.get("name", ""): each.get("value", "") for each in stream.iter("Parameter")}
    dialect = Twilio(target.account_sid, call_sid, dialling.added_to(parameters | target.parameters))
    return stream_leg(target, requests.to(url), dialect, call_sid)


def _signature(target: TwilioTarget, url: str, form: Form) -> Form:
    from twilio.request_validator import RequestValidator

    if not target.auth_token:
        return {}
    scheme, _, rest = url.partition("#")[0].partition("://")
    host, slash, path = rest.partition("/")
    signed_url = f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"  # as written, less what is not sent
    validator = RequestValidator(target.auth_token.get_secret_value())
    return {"X-Twilio-Signature": validator.compute_signature(signed_url, form)}


def _form(target: TwilioTarget, call_sid: str) -> Form:
    return {
        "AccountSid": target.account_sid,
        "ApiVersion": "2010-04-01",
        "CallSid": call_sid,
        "CallStatus": "ringing",
        "Direction": "inbound",
        **dict.fromkeys(("From", "Caller"), target.caller_id),
        **dict.fromkeys(("To", "Called"), target.called),
    }


def _deciding(response: Element) -> Element:
    """What Twilio itself would say or play before it is not the agent's, and is skipped."""
    for verb in response:
        if verb.tag in ("Reject", "Hangup"):
            raise refused(f"The webhook answered with <{verb.tag}>.")
        if verb.tag == "Redirect":
            return verb
        if verb.tag == "Connect" and (stream := verb.find("Stream")) is not None:
            return stream
    raise refused("The webhook's TwiML has no <Connect><Stream>, which two-way audio needs.")
