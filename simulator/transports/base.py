"""The seam between the engine and a transport.

A call has two halves. Its `Leg` does the signalling, on the control process's loop. Its `Wire` carries
the audio, inside a media process, and is built there from settings that the leg gives.
"""

import asyncio
import socket
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from simulator.audio.samples import Pcm, Samples
from simulator.caller.playout import Playout
from simulator.caller.tape import Ending


class CallFailed(Exception):
    def __init__(self, ending: Ending) -> None:
        super().__init__(ending)
        self.ending = ending


class Encoder(Protocol):
    def encode(self, pcm: Pcm) -> NDArray[Any]:
        """Rows of samples to rows of payload, for all the calls that share this encoder."""


class Wire(Protocol):
    @property
    def is_stream(self) -> bool:
        """Whether it carries linear PCM in order, with no timestamps."""

    @property
    def encoder(self) -> Encoder: ...

    @property
    def playout(self) -> Playout: ...

    @property
    def ending(self) -> Ending | None:
        """Set once the far end has gone."""

    def send(self, payload: bytes, position: Samples) -> None:
        """Never blocks."""

    def receive(self, origin_ns: int) -> None:
        """Hands what has arrived to the playout. `origin_ns` is sample 0 on the monotonic clock."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class SocketWireSettings(ABC):
    """For a wire that reads its own socket on the bare tick."""

    answered_ns: int

    @abstractmethod
    def attach(self, media_socket: socket.socket) -> Wire: ...


class AsyncWireSettings(ABC):
    """For a wire that needs an event loop. The call counts as answered once it is connected."""

    @abstractmethod
    async def connect(self) -> Wire: ...


class Leg:
    """By default a leg does nothing, as when a wire's own connection is all the signalling there is."""

    def __init__(self, settings: SocketWireSettings | AsyncWireSettings, media_socket: socket.socket | None = None):
        self.settings = settings
        self.media_socket = media_socket
        self.ended: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()

    async def hang_up(self) -> Ending | None:
        """Returns an ending if the far end turns out to have gone already."""
        return None


def samples_since(origin_ns: int, moment_ns: int, rate: int) -> Samples:
    return (moment_ns - origin_ns) * rate // 1_000_000_000


async def first_of(*futures: asyncio.Future[Any], timeout_s: float | None = None) -> None:
    """Waits until one is done, and cancels none."""
    await asyncio.wait(futures, timeout=timeout_s, return_when=asyncio.FIRST_COMPLETED)
