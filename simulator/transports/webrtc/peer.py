"""A peer connection with one Opus stream, a packet at a time. Every use of aiortc's private parts is here.

Its own media path has an 80 ms jitter buffer that stalls on a loss, and cannot leave a packet out or hold one back.
"""

import asyncio
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from aioice.stun import TransactionError
from aiortc import (
    RTCBundlePolicy,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCRtpSender,
    RTCSessionDescription,
)
from aiortc.rtp import RtpPacket
from aiortc.sdp import SessionDescription
from OpenSSL import SSL

from simulator.spec.targets.web import IceServer
from simulator.transports.rtp.packet import Packet, Packetiser

_OPUS = "audio/opus"


class OpusPeer:
    def __init__(self, ice_servers: Sequence[IceServer], on_packet: Callable[[Packet, int], None]) -> None:
        """`on_packet` also gets the arrival on the monotonic clock."""
        servers = [
            RTCIceServer(each.urls, each.username, each.credential.get_secret_value() if each.credential else None)
            for each in ice_servers
        ]  # with None and not a list, aiortc would ask a public STUN server
        self.connection = RTCPeerConnection(RTCConfiguration(servers, bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self.payload_type = 0  # known once the far end's description is
        self._audio = self.connection.addTransceiver("audio", "sendrecv")  # first, as Pipecat needs
        codecs = RTCRtpSender.getCapabilities("audio").codecs
        self._audio.setCodecPreferences([codec for codec in codecs if codec.mimeType == _OPUS])
        self._packetiser: Packetiser | None = None
        self._unsent: asyncio.Queue[bytes] = asyncio.Queue()
        self._writer = asyncio.create_task(self._write())

        async def take(packet: RtpPacket, arrival_time_ms: int) -> None:
            ours = Packet(packet.payload_type, packet.sequence_number, packet.timestamp, packet.ssrc, packet.payload)
            on_packet(ours, time.monotonic_ns())

        self._audio.receiver._handle_rtp_packet = take  # type: ignore[method-assign]

    def choose_addresses(self, choose: Callable[[list[str]], list[str]]) -> None:
        """Changes the addresses that are offered as host candidates. aioice's own choice leaves out loopback."""
        gather = self._ice.get_component_candidates
        self._ice.get_component_candidates = lambda component, addresses: gather(component, choose(addresses))

    async def describe(self) -> str:
        """Our offer, or our answer if it has taken one."""
        connection = self.connection
        create = connection.createAnswer if connection.remoteDescription else connection.createOffer
        await connection.setLocalDescription(await create())
        return connection.localDescription.sdp

    async def take_description(self, sdp: str, kind: str) -> None:
        """Raises ValueError."""
        try:
            audio = next((media for media in SessionDescription.parse(sdp).media if media.kind == "audio"), None)
        except Exception:  # its parser asserts, and indexes what may not be there
            raise ValueError("it is not valid SDP") from None
        if audio is None or audio.port == 0:
            raise ValueError("it describes no audio")
        # RFC 8866 6.7: the session's direction holds for media that state none. aiortc does not read it.
        of_the_session = re.search(r"(?m)^a=(sendonly|recvonly|inactive)\s*$", sdp.partition("\nm=")[0])
        if (direction := audio.direction or (of_the_session[1] if of_the_session else "sendrecv")) != "sendrecv":
            raise ValueError(f"its audio is {direction}, and a call needs both ways")
        if audio.direction is None:  # that means sendrecv, but aiortc would receive nothing
            sdp = re.sub(r"(?m)^m=audio .*\n", r"\g<0>a=sendrecv\r\n", sdp, count=1)
        opus = next((codec for codec in audio.rtp.codecs if codec.mimeType.lower() == _OPUS), None)
        if opus is None or opus.payloadType is None:
            raise ValueError("it does not take Opus")
        self.payload_type = opus.payloadType
        self._packetiser = Packetiser(opus.payloadType, self._audio.sender._ssrc)
        try:
            await self.connection.setRemoteDescription(RTCSessionDescription(sdp, kind))
        except Exception as error:
            raise ValueError(str(error) or "it is not valid SDP") from None

    def send(self, payload: bytes, timestamp: int, number: int | None = None) -> None:
        assert self._packetiser is not None
        self._unsent.put_nowait(self._packetiser.pack(payload, timestamp, number))

    async def answers_a_check(self) -> bool:
        """One ICE check, of half a second at most. aioice's own take over 30 s to miss a peer."""
        for pair in list(self._ice._nominated.values()):
            with suppress(TransactionError):
                await self._ice._pair_request(pair, self._ice.build_request(pair, nominate=False), consent=True)
                return True
        return False

    @property
    def far_addresses(self) -> list[str]:
        return sorted({candidate.host for candidate in self._ice.remote_candidates})

    @property
    def was_closed_by_the_far_end(self) -> bool:
        """aiortc's state is "closed" after a lost relay or an error of its own, too."""
        session = self._audio.sender.transport._ssl
        return session is not None and bool(session.get_shutdown() & SSL.RECEIVED_SHUTDOWN)

    @property
    def has_a_path(self) -> bool:
        return bool(self._ice._nominated)

    @property
    def path(self) -> str:
        ends = [end for pair in self._ice._nominated.values() for end in (pair.local_candidate, pair.remote_candidate)]
        return " to ".join(f"{end.host} ({end.type})" for end in ends)

    async def close(self) -> None:
        self._writer.cancel()
        await self.connection.close()

    @property
    def _ice(self) -> Any:
        return self._audio.sender.transport.transport._connection

    async def _write(self) -> None:
        while True:
            packet = await self._unsent.get()
            with suppress(ConnectionError):  # the connection's state tells how it ended
                await self._audio.sender.transport._send_rtp(packet)
