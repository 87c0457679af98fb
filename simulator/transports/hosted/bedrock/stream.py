"""Bedrock's InvokeModelWithBidirectionalStream, in the shape of a WebSocket, so that the same wire carries it."""

import asyncio
import json
import socket
import struct
from base64 import b64decode, b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from aiohttp import WSMessage, WSMsgType
from botocore.eventstream import EventStreamBuffer, EventStreamMessage, ParserError
from h2.events import ConnectionTerminated, DataReceived, PingAckReceived, ResponseReceived, StreamEnded, StreamReset
from yarl import URL

from simulator.error_bodies import error_in
from simulator.tape.inside import ToolSource
from simulator.tape.tape import Ending, Note
from simulator.transports.base import AsyncWireSettings, CallFailed, Wire, cause_of
from simulator.transports.dialect import AudioDialect
from simulator.transports.hosted.bedrock.http2 import DuplexRequest, NotHttp2
from simulator.transports.hosted.bedrock.signing import AwsIdentity, HeaderValue, StreamSigner, event_message
from simulator.transports.http import parsed, refusal
from simulator.transports.websocket.wire import WebSocketWire

_CHUNK: dict[str, HeaderValue] = {":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"}
_MAX_REFUSAL_BYTES = 2**16
_NO_HTTP2 = "does not speak HTTP/2, which Bedrock's stream needs."


def _lost(detail: str) -> CallFailed:
    return CallFailed(Ending("connection_lost", detail))


class BedrockStream:
    def __init__(self, request: DuplexRequest, signer: StreamSigner) -> None:
        self.outcome: asyncio.Future[str | Ending] = asyncio.get_running_loop().create_future()  # the request's id
        self._request, self._signer = request, signer
        self._messages = EventStreamBuffer()
        self._is_over = asyncio.Event()

    async def receive(self) -> WSMessage:
        """Raises CallFailed. An end of the stream is one too, since a model cannot hang up."""
        try:
            if not self.outcome.done():
                self.outcome.set_result(await self._accepted())
            return await self._next_message()
        except CallFailed as failed:
            self._is_over.set()
            if not self.outcome.done():
                self.outcome.set_result(failed.ending)
            raise

    async def _accepted(self) -> str:
        try:
            while not isinstance(response := await self._next_event(), ResponseReceived):
                pass
        except CallFailed as failed:
            advice = 'It gave no response. A server at "base_url" must speak HTTP/2.'
            raise CallFailed(Ending("unreachable", f"{failed.ending.detail} {advice}")) from None
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in response.headers}
        if headers[":status"] == "200":
            return headers.get("x-amzn-requestid", "")
        status = int(headers[":status"]) if headers[":status"].isdecimal() else 0
        said = error_in(parsed(await self._rest_of_the_body()))
        raise CallFailed(refusal("The request to Bedrock", status, said, headers.get("retry-after")))

    async def _rest_of_the_body(self) -> bytearray:
        body = bytearray()
        try:
            while len(body) < _MAX_REFUSAL_BYTES:
                if isinstance(event := await self._next_event(), DataReceived):
                    body += event.data
        except CallFailed:
            pass
        return body

    async def _next_message(self) -> WSMessage:
        try:
            while (message := next(self._messages, None)) is None:
                event = await self._next_event()
                if isinstance(event, PingAckReceived):
                    return WSMessage(WSMsgType.PONG, b"", None)
                if isinstance(event, DataReceived):
                    self._messages.add_data(event.data)
            return _unwrapped(message)
        except (ParserError, struct.error, LookupError, TypeError, ValueError):
            raise _lost("Bedrock sent a malformed message: it is not a chunk of an event stream.") from None

    async def _next_event(self) -> object:
        try:
            event = await self._request.next_event()
        except NotHttp2:
            raise _lost(f"The server {_NO_HTTP2}") from None
        if event is None:
            raise _lost("The connection to Bedrock closed without a goodbye.")
        if isinstance(event, StreamEnded):
            raise _lost("Bedrock ended the stream.")
        if isinstance(event, StreamReset | ConnectionTerminated):
            raise _lost(f"Bedrock closed the stream with HTTP/2's {getattr(event.error_code, 'name', 'error')}.")
        return event

    async def send_str(self, data: str) -> None:
        await self.send_bytes(data.encode())

    async def send_bytes(self, data: bytes) -> None:
        chunk = event_message(_CHUNK, json.dumps({"bytes": b64encode(data).decode()}).encode())
        await self._request.write(self._signer.signed(chunk, datetime.now(UTC)))

    async def ping(self) -> None:
        self._request.ping()

    async def pong(self, message: bytes) -> None:
        """h2 answers pings itself."""

    async def close(self) -> None:
        try:
            await self._request.write(self._signer.signed(b"", datetime.now(UTC)), is_last=True)
        except OSError:
            return
        await self._is_over.wait()

    async def release(self) -> None:
        self._request.writer.transport.abort()

    def get_extra_info(self, name: str) -> Any:
        return self._request.writer.get_extra_info(name)


def _unwrapped(message: EventStreamMessage) -> WSMessage:
    headers = message.headers
    if headers[":message-type"] != "event":
        kind = headers.get(":exception-type") or headers.get(":error-code")
        said = headers.get(":error-message") or error_in(parsed(message.payload))
        raise _lost(f"Bedrock ended the stream with {kind}: {said}")
    if headers[":event-type"] != "chunk":  # Amazon may add kinds. It is still a sign of life.
        return WSMessage(WSMsgType.PING, b"", None)
    return WSMessage(WSMsgType.BINARY, b64decode(json.loads(message.payload)["bytes"], validate=True), None)


class BedrockWire(WebSocketWire):
    connection = "Bedrock's stream"


@dataclass(frozen=True)
class BedrockSettings(AsyncWireSettings):
    url: str
    identity: AwsIdentity
    timeout_s: float
    dialect: AudioDialect

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        wire = None
        try:
            async with asyncio.timeout(self.timeout_s):
                stream = await self._open()
                # Bedrock responds only once it has had the first events, and the wire sends those.
                wire = BedrockWire(stream, self.dialect, rate, stream.release, to_leg=accepted)
                if isinstance(outcome := await asyncio.shield(stream.outcome), Ending):
                    raise CallFailed(outcome)
        except BaseException as error:
            if wire:
                wire.end(Ending("cancelled"))
                wire.close()
            elif accepted:
                accepted.close()
            if isinstance(error, TimeoutError):
                detail = f"The request to Bedrock had no answer within {self.timeout_s:g} s."
                raise CallFailed(Ending("no_answer", detail)) from None
            raise
        wire.take(ToolSource("events", True))
        if outcome:
            wire.take(Note("call_id", outcome))
        return wire

    async def _open(self) -> BedrockStream:
        url, signer = URL(self.url, encoded=True), StreamSigner(self.identity, self.url)
        try:
            return BedrockStream(await DuplexRequest.post(url, signer.headers), signer)
        except NotHttp2:
            detail = f"{url.host} {_NO_HTTP2}"
        except OSError as error:
            detail = f"Cannot connect to {url.host}:{url.port}: {cause_of(error)}."
        raise CallFailed(Ending("unreachable", detail))
