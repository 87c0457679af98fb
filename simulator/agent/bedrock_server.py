"""The reference agent in the place of Nova Sonic: Bedrock's event stream, on HTTP/2. It checks no signature."""

import asyncio
import base64
import json
import struct
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from typing import Any
from zlib import crc32

from aiohttp import WSMessage, WSMsgType
from botocore.eventstream import EventStreamBuffer, EventStreamMessage
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import DataReceived, RequestReceived, StreamEnded
from h2.exceptions import ProtocolError

from simulator.agent.dialects import AgentDialect
from simulator.audio.samples import Pcm

_STREAM = 1  # it serves one request on each connection
_PIECE_BYTES = 6400  # 200 ms


def framed(headers: dict[str, str], payload: bytes) -> bytes:
    head = b"".join(
        struct.pack(f"!B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
        for name, value in (headers | {":content-type": "application/json"}).items()
    )
    message = struct.pack("!II", len(head) + len(payload) + 16, len(head))
    message += struct.pack("!I", crc32(message)) + head + payload
    return message + struct.pack("!I", crc32(message))


class ServedStream:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.headers: asyncio.Future[dict[str, str] | None] = asyncio.get_running_loop().create_future()
        self.writer = writer
        self._h2 = H2Connection(H2Configuration(client_side=False))
        self._envelopes: asyncio.Queue[EventStreamMessage | None] = asyncio.Queue()
        self._unsent = bytearray()
        self._is_ending = False
        self._h2.initiate_connection()
        self.reading = asyncio.create_task(self._read(reader))

    def respond(self, status: int, headers: dict[str, str]) -> None:
        self._h2.send_headers(_STREAM, [(":status", str(status)), *headers.items()])
        self._flush()

    def accept(self) -> None:
        self.respond(200, {"content-type": "application/vnd.amazon.eventstream", "x-amzn-requestid": "request-1"})

    def write(self, data: bytes, *, is_last: bool = False) -> None:
        self._unsent += data
        self._is_ending |= is_last
        self._flush()

    async def send_str(self, data: str) -> None:
        await self.send_bytes(data.encode())

    async def send_bytes(self, data: bytes) -> None:
        payload = json.dumps({"bytes": base64.b64encode(data).decode()}).encode()
        self.write(framed({":message-type": "event", ":event-type": "chunk"}, payload))

    async def __aiter__(self) -> AsyncIterator[WSMessage]:
        chunks = EventStreamBuffer()
        while envelope := await self._envelopes.get():
            chunks.add_data(self.opened(envelope))
            for chunk in chunks:
                yield WSMessage(WSMsgType.BINARY, base64.b64decode(json.loads(chunk.payload)["bytes"]), None)

    def opened(self, envelope: EventStreamMessage) -> bytes:
        """Each chunk comes inside a message that signs it."""
        return bytes(envelope.payload)

    async def _read(self, reader: asyncio.StreamReader) -> None:
        envelopes = EventStreamBuffer()
        with suppress(OSError, ProtocolError):
            while data := await reader.read(2**16):
                for event in self._h2.receive_data(data):
                    if isinstance(event, RequestReceived) and not self.headers.done():
                        self.headers.set_result({name.decode(): value.decode() for name, value in event.headers})
                    elif isinstance(event, DataReceived):
                        self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
                        envelopes.add_data(event.data)
                        for envelope in envelopes:
                            self._envelopes.put_nowait(envelope)
                    elif isinstance(event, StreamEnded):
                        self._envelopes.put_nowait(None)
                self._flush()
        self._envelopes.put_nowait(None)
        if not self.headers.done():
            self.headers.set_result(None)

    def _flush(self) -> None:
        with suppress(ProtocolError):  # the caller has gone
            while self._unsent and (room := self._h2.local_flow_control_window(_STREAM)) > 0:
                size = min(room, self._h2.max_outbound_frame_size)
                self._h2.send_data(_STREAM, bytes(self._unsent[:size]))
                del self._unsent[:size]
            if self._is_ending and not self._unsent:
                self._is_ending = False
                self._h2.end_stream(_STREAM)
        if not self.writer.is_closing():
            self.writer.write(self._h2.data_to_send())


class NovaSonicDialect(AgentDialect):
    """It must send each turn ahead."""

    def read(self, message: bytes | str) -> Iterator[Pcm | str]:
        if audio := json.loads(message)["event"].get("audioInput"):
            yield from super().read(base64.b64decode(audio["content"]))

    def audio(self, pcm: Pcm) -> bytes | str:
        data = pcm.astype("<i2").tobytes()
        pieces = (base64.b64encode(data[at : at + _PIECE_BYTES]).decode() for at in range(0, len(data), _PIECE_BYTES))
        first, *rest = (self.event("audioOutput", content=piece) for piece in pieces)
        self.replies += rest
        return first

    def clear(self) -> bytes | str:
        self.replies.append(self.event("contentEnd", type="TEXT", stopReason="INTERRUPTED"))
        return self.event("textOutput", role="ASSISTANT", content='{ "interrupted" : true }')

    def event(self, kind: str, **fields: Any) -> str:
        return json.dumps({"event": {kind: fields}})


async def serve_bedrock(
    converse: Callable[[Any], Awaitable[None]],
    host: str,
    port: int,
    kind: type[ServedStream] = ServedStream,
    **options: Any,
) -> asyncio.Server:
    """`converse` is given each request's stream, and must respond to it."""

    async def take(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        stream = kind(reader, writer)
        try:
            if await stream.headers:
                await converse(stream)
                stream.write(b"", is_last=True)
            await stream.reading
        finally:
            writer.close()

    return await asyncio.start_server(take, host, port, **options)
