"""Exotel's Voicebot applet, with ringtest as Exotel."""

import secrets
from collections.abc import Iterable, Iterator

from yarl import URL

from simulator.audio.dsp.dtmf import KEY_MS
from simulator.spec.targets.carriers import ExotelTarget, exotel_rate_in
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Message, object_in
from simulator.transports.http import reads_a_reply
from simulator.transports.websocket.carrier import MediaStream, stream_leg
from simulator.transports.websocket.carriers.webhook import CarrierRequests, checked_stream_url, refused


class Exotel(MediaStream):
    """It does not check the stream's id in the agent's messages, since Exotel's reference makes that optional."""

    is_mu_law = False

    def __init__(self, target: ExotelTarget, call_sid: str, rate: int, parameters: dict[str, str]) -> None:
        super().__init__({"call_sid": call_sid, "account_sid": target.account_sid})
        self.rate = rate
        self._about = {"from": target.caller_id, "to": target.called, "custom_parameters": parameters}
        self._stream_sid = secrets.token_hex(16)

    def opening(self) -> Iterable[Message]:
        media_format = {"encoding": "audio/x-raw", "sample_rate": str(self.rate), "bit_rate": "16"}
        start = {"stream_sid": self._stream_sid, **self._call, **self._about, "media_format": media_format}
        return [{"event": "connected"}, self._event("start", start)]

    def pressed(self, keys: Iterable[str]) -> Iterable[Message]:
        return [self._event("dtmf", {"digit": key, "duration": str(KEY_MS)}) for key in keys]

    def closing(self) -> Iterable[Message]:
        return [self._event("stop", self._call | {"reason": "callended"})]

    def _read(self, message: bytes | str) -> Iterator[Event]:
        yield from self._events_of(object_in(message))

    def _envelope(self, number: str) -> dict[str, str]:
        return {"sequence_number": number, "stream_sid": self._stream_sid}


@reads_a_reply
async def dial(target: ExotelTarget, dialling: Dialling) -> Leg:
    call_sid, requests, url = secrets.token_hex(16), CarrierRequests(target, dialling), target.address
    if target.is_a_webhook:
        form = {
            "CallSid": call_sid,
            "Direction": "incoming",
            **dict.fromkeys(("From", "CallFrom"), target.caller_id),
            **dict.fromkeys(("To", "CallTo"), target.called),
        }
        reply = await requests.ask("The webhook", "GET", url, form)
        url = checked_stream_url(reply.text if reply.find() is None else reply.require("url"), "reply")
    try:
        rate = exotel_rate_in(url)
    except ValueError as error:
        raise refused(f"The webhook's reply has a bad URL: {error}.") from None
    in_the_url = {name: value for name, value in URL(url).query.items() if name != "sample-rate"}
    dialect = Exotel(target, call_sid, rate, dialling.added_to(in_the_url | target.parameters))
    return stream_leg(target, requests.to(url), dialect, call_sid)
