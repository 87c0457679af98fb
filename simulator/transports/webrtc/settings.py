"""What a media process needs to open a WebRTC call."""

import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from simulator.spec.loading.document import listed
from simulator.spec.targets.web import IceServer
from simulator.transports.base import AsyncWireSettings, Wire
from simulator.transports.dialect import Dialect
from simulator.transports.webrtc.signalling import Signalling


@dataclass(frozen=True)
class WebRtcSettings(AsyncWireSettings):
    signalling: Signalling
    ice_servers: Sequence[IceServer]
    channel: tuple[str, Dialect] | None = None  # the data channel's label, and what is said on it

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.webrtc.wire import WebRtcWire  # only a media process waits for aiortc

        return await WebRtcWire(self.signalling, self.ice_servers, self.channel, rate).answered()


def ice_servers_in(reply: Any) -> list[IceServer]:
    """The ICE servers in a platform's reply, without any address that we cannot use."""
    servers = []
    for server in reply if isinstance(reply, list) else ():
        for url in listed(server.get("urls")) if isinstance(server, dict) else ():
            with suppress(ValidationError):
                login = {key: server.get(key) for key in ("username", "credential")}
                servers.append(IceServer(urls=[url], **login))
    return servers
