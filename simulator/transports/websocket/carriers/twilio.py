"""Twilio Media Streams, with ringtest as Twilio."""

import secrets
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from yarl import URL

from simulator.spec.targets.web import TwilioTarget
from simulator.spec.urls import secrets_in
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.http import Endpoint, Reply, reads_a_reply
from simulator.transports.websocket.carrier import Carrier
from simulator.transports.websocket.client import WebSocketLeg

_MAX_REDIRECTS = 5


class Twilio(Carrier):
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

    def read(self, message: bytes | str) -> Iterator[Event]:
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
    call_sid = f"CA{secrets.token_hex(16)}"
    url, parameters = target.address, dict[str, str]()
    if url.startswith("http"):
        url, parameters = await _ask_the_webhook(target, dialling, call_sid)
    dialect = Twilio(target.account_sid, call_sid, dialling.added_to(parameters | target.parameters))
    return WebSocketLeg(_signed(target, dialling, url, {}), dialect, call_id=call_sid, credentials=secrets_in(url))


def _signed(target: TwilioTarget, dialling: Dialling, url: str, form: dict[str, str]) -> Endpoint:
    from twilio.request_validator import RequestValidator

    headers = target.header_values if URL(url).host == URL(target.address).host else {}
    if target.auth_token:
        scheme, _, rest = url.partition("#")[0].partition("://")
        host, slash, path = rest.partition("/")
        signed_url = f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"  # as written, less what is not sent
        validator = RequestValidator(target.auth_token.get_secret_value())
        headers["X-Twilio-Signature"] = validator.compute_signature(signed_url, form)
    return Endpoint(url, headers, target.ring_timeout_s).for_call(dialling)


async def _ask_the_webhook(target: TwilioTarget, dialling: Dialling, call_sid: str) -> tuple[str, dict[str, str]]:
    """The URL and the parameters of the stream that its TwiML connects the call to."""
    form = {
        "AccountSid": target.account_sid,
        "ApiVersion": "2010-04-01",
        "CallSid": call_sid,
        "CallStatus": "ringing",
        "Direction": "inbound",
        **dict.fromkeys(("From", "Caller"), target.caller_id),
        **dict.fromkeys(("To", "Called"), target.called),
    }
    url, method = target.address, "POST"
    for _ in range(_MAX_REDIRECTS):
        reply = await _fetch_twiml(target, dialling, method, url, form)
        verb = _deciding_verb(reply.text)
        try:
            if verb.tag == "Stream":
                parameters = {each.get("name", ""): each.get("value", "") for each in verb.iter("Parameter")}
                return _stream_url(verb), parameters
            url, method = str(reply.url.join(URL((verb.text or "").strip()))), verb.get("method", "POST").upper()
        except ValueError as error:
            raise CallFailed(Ending("rejected", f"The webhook's <{verb.tag}> has a bad URL: {error}.")) from None
    raise CallFailed(Ending("rejected", f"The webhook's TwiML redirected more than {_MAX_REDIRECTS} times."))


async def _fetch_twiml(target: TwilioTarget, dialling: Dialling, method: str, url: str, form: dict[str, str]) -> Reply:
    if method == "GET":
        webhook = _signed(target, dialling, str(URL(url).update_query(form)), {})
        return await webhook.request("The TwiML webhook", "GET", follows_redirects=True)
    return await _signed(target, dialling, url, form).request("The TwiML webhook", follows_redirects=True, data=form)


def _deciding_verb(twiml: str) -> ElementTree.Element:
    """What Twilio itself would say or play before it is not the agent's, and is skipped."""
    try:
        response = ElementTree.fromstring(twiml.strip())
    except ElementTree.ParseError as error:
        raise CallFailed(Ending("rejected", f"The webhook's reply is not TwiML: {error}.")) from None
    for verb in response if response.tag == "Response" else ():
        if verb.tag in ("Reject", "Hangup"):
            raise CallFailed(Ending("rejected", f"The webhook answered with <{verb.tag}>."))
        if verb.tag == "Redirect":
            return verb
        if verb.tag == "Connect" and (stream := verb.find("Stream")) is not None:
            return stream
    raise CallFailed(Ending("rejected", "The webhook's TwiML has no <Connect><Stream>, which two-way audio needs."))


def _stream_url(stream: ElementTree.Element) -> str:
    url = URL(stream.get("url", ""))
    if url.scheme not in ("wss", "ws") or not url.host:
        raise ValueError("it must begin with wss://")
    if url.query_string:
        raise ValueError("Twilio takes no query there. Use <Parameter>")
    return stream.attrib["url"]
