"""The media stream that Twilio opens to us. The control process accepts it, and a media process carries it."""

import asyncio
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field

from aiohttp import web

from simulator.audio.codecs import g711
from simulator.audio.samples import Pcm
from simulator.tape.tape import Ending
from simulator.transports.base import AsyncWireSettings, CallFailed, Wire, first_of
from simulator.transports.dialect import AudioDialect, Event, Message, mu_law_in, object_in, to_base64
from simulator.transports.websocket.wire import WebSocketWire

_START_WAIT_S = 10


class TwilioStream(AudioDialect):
    """It sends no keys: Twilio takes no DTMF event from a stream."""

    name = "Twilio"
    rate = g711.RATE
    is_ready = False
    _stream_sid = ""

    def audio(self, pcm: Pcm) -> Message:
        return {"event": "media", "streamSid": self._stream_sid, "media": {"payload": to_base64(pcm, mu_law=True)}}

    def heartbeat(self) -> Message:
        """Twilio echoes a mark. Only that proves the link, since a tunnel that has lost Twilio still takes bytes."""
        return {"event": "mark", "streamSid": self._stream_sid, "mark": {"name": "pulse"}}

    def read(self, message: bytes | str) -> Iterator[Event]:
        document = object_in(message)
        match document.get("event"):
            case "start":
                self._stream_sid, self.is_ready = document["start"]["streamSid"], True
            case "media":
                yield mu_law_in(document["media"]["payload"])
            case "stop":
                yield Ending("agent_hung_up")


@dataclass(frozen=True)
class StreamSettings(AsyncWireSettings):
    upgrade: bytes = field(repr=False)  # the request that the control process has read, and not answered

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        assert accepted is not None
        loop = asyncio.get_running_loop()
        opened: asyncio.Future[web.WebSocketResponse] = loop.create_future()
        released = asyncio.Event()

        async def upgrade(request: web.BaseRequest) -> web.StreamResponse:
            stream = web.WebSocketResponse(compress=False, autoping=False)
            await stream.prepare(request)
            opened.set_result(stream)
            await released.wait()
            return stream

        async def release() -> None:
            released.set()
            transport.close()

        transport, protocol = await loop.connect_accepted_socket(web.Server(upgrade, access_log=None), accepted)
        try:
            protocol.data_received(self.upgrade)
            await first_of(opened, timeout_s=_START_WAIT_S)
            if not opened.done():
                raise CallFailed(Ending("connection_lost", "Twilio's stream closed before it had opened."))
        except BaseException:
            await release()
            raise
        return await WebSocketWire(opened.result(), TwilioStream(), rate, release).answered(_START_WAIT_S)
