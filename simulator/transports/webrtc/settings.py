"""What a media process needs to open a WebRTC call."""

import socket
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from simulator.spec.loading.document import listed
from simulator.spec.targets.web import IceServer
from simulator.transports.base import AsyncWireSettings, Wire
from simulator.transports.dialect import Dialect
from simulator.transports.http import Endpoint


class Signalling(ABC):
    """Trades our offer, which holds every candidate, for an answer."""

    starts_slowly = False  # the far end connects first, and its agent comes afterwards

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.session: Endpoint | None = None  # to be deleted at the end of the call

    @abstractmethod
    async def answer_to(self, offer: str) -> str:
        """Raises CallFailed."""


@dataclass(frozen=True)
class WebRtcSettings(AsyncWireSettings):
    signalling: Signalling
    ice_servers: Sequence[IceServer]
    channel: tuple[str, Dialect] | None = None  # the data channel's label, and what is said on it

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.webrtc.wire import WebRtcWire

        return await WebRtcWire(self, rate).answered()


def ice_servers_in(reply: Any) -> list[IceServer]:
    """Those that a platform names, less any address of a kind that cannot be used."""
    servers = []
    for server in reply if isinstance(reply, list) else ():
        for url in listed(server.get("urls")) if isinstance(server, dict) else ():
            with suppress(ValidationError):
                servers.append(
                    IceServer(urls=[url], username=server.get("username"), credential=server.get("credential"))
                )
    return servers
