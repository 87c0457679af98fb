"""One HTTP/2 request on a connection of its own, whose two bodies flow at the same time."""

import asyncio
import ssl
from collections import deque
from collections.abc import Mapping
from functools import cache
from typing import Self

from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.events import DataReceived, Event
from h2.exceptions import ProtocolError
from h2.settings import SettingCodes
from yarl import URL

_STREAM = 1
_WINDOW_BYTES = 16 * 2**20  # with the default of 64 kB, a reply's audio would wait for our acknowledgements
_READ_BYTES = 2**16


@cache
def _tls() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_alpn_protocols(["h2"])
    return context


class NotHttp2(ConnectionError):
    pass


class DuplexRequest:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self.writer = reader, writer
        self._h2 = H2Connection(H2Configuration(client_side=True))
        self._events: deque[Event] = deque()
        self._has_news = asyncio.Event()  # which may have opened the window

    @classmethod
    async def post(cls, url: URL, headers: Mapping[str, str]) -> Self:
        """Raises OSError. Without TLS, it takes for granted that the server speaks HTTP/2 (RFC 9113, section 3.3)."""
        tls = await asyncio.to_thread(_tls) if url.scheme == "https" else None  # other calls' audio must not wait
        request = cls(*await asyncio.open_connection(url.raw_host, url.port, ssl=tls))
        if tls and request.writer.get_extra_info("ssl_object").selected_alpn_protocol() != "h2":
            request.writer.close()
            raise NotHttp2
        h2 = request._h2
        h2.initiate_connection()
        h2.update_settings({SettingCodes.INITIAL_WINDOW_SIZE: _WINDOW_BYTES, SettingCodes.ENABLE_PUSH: 0})
        h2.increment_flow_control_window(_WINDOW_BYTES)
        line = {":method": "POST", ":scheme": url.scheme, ":authority": url.host_port_subcomponent or ""}
        h2.send_headers(_STREAM, [*line.items(), (":path", url.raw_path), *headers.items()])
        request._flush()
        return request

    async def next_event(self) -> Event | None:
        """None once the connection has closed. Raises NotHttp2. Writing goes on only while this is being called."""
        while not self._events:
            try:
                data = await self._reader.read(_READ_BYTES)
            except OSError:
                return None
            if not data:
                return None
            try:
                self._events += self._h2.receive_data(data)
            except ProtocolError:
                raise NotHttp2 from None
            for event in self._events:
                if isinstance(event, DataReceived):
                    self._h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
            self._flush()
            self._has_news.set()
        return self._events.popleft()

    async def write(self, data: bytes, *, is_last: bool = False) -> None:
        """Raises OSError."""
        try:
            while data:
                size = min(self._h2.local_flow_control_window(_STREAM), self._h2.max_outbound_frame_size)
                if size > 0:
                    self._h2.send_data(_STREAM, data[:size], end_stream=is_last and len(data) <= size)
                    data = data[size:]
                    self._flush()
                else:
                    self._has_news.clear()
                    await self._has_news.wait()
        except ProtocolError:
            raise ConnectionResetError from None
        await self.writer.drain()

    def ping(self) -> None:
        """Raises OSError."""
        try:
            self._h2.ping(bytes(8))
        except ProtocolError:
            raise ConnectionResetError from None
        self._flush()

    def _flush(self) -> None:
        if (data := self._h2.data_to_send()) and not self.writer.is_closing():
            self.writer.write(data)
