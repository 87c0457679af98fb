"""One SIP call in the control process, from its INVITE to its BYE, whichever end began it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from simulator.spec.targets.sip import CODEC_RATES, SipLine
from simulator.tape.tape import Ending, Note
from simulator.transports.base import CallFailed, EarlyMedia, Leg, cause_of
from simulator.transports.rtp.packet import looks_like_rtp
from simulator.transports.sip.net.early_media import MAX_EARLY_PACKETS, Arrival, early_media_of
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.flows import ServerFlow
from simulator.transports.sip.net.nat import no_audio_advice
from simulator.transports.sip.net.ports import open_media_sockets, read_stamped
from simulator.transports.sip.net.rtp_wire import RtpSettings
from simulator.transports.sip.protocol import events
from simulator.transports.sip.protocol.call import SipCall
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.negotiation import Negotiation

_HANG_UP_WAIT_S = 4.0  # four tries of a BYE
_MAX_EARLY_STREAMS = 4


class MediaPorts:
    """A call's RTP and RTCP ports. Packets that arrive before the answer are kept as early media."""

    def __init__(self, target: SipLine, line: ServerFlow, *, offers_srtp: bool) -> None:
        try:
            self.sockets = open_media_sockets(line.local[0], target.rtp_ports)
        except OSError as error:
            detail = f"Cannot open ports for the audio: {cause_of(error)}."
            raise CallFailed(Ending("simulator_error", detail)) from None
        address = (line.own.audio_host, self.sockets[0].getsockname()[1])
        self.negotiation = Negotiation(address, target.codecs, target.srtp, offers_srtp)
        self.first_packets: dict[bytes, bytes] = {}  # by SSRC
        self._early: deque[Arrival] = deque(maxlen=MAX_EARLY_PACKETS)
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.sockets[0], self._keep)

    def early_media(self) -> EarlyMedia | None:
        return early_media_of(list(self._early), self.negotiation)

    def stop_reading(self) -> None:
        if self.sockets[0].fileno() >= 0:
            self._loop.remove_reader(self.sockets[0])

    def close(self) -> None:
        self.stop_reading()
        for each in self.sockets:
            each.close()

    def _keep(self) -> None:
        if (datagram := read_stamped(self.sockets[0])) and looks_like_rtp(data := datagram[0]):
            self._early.append((data, datagram[1], time.monotonic_ns() - datagram[2]))
            if len(self.first_packets) < _MAX_EARLY_STREAMS:
                self.first_packets.setdefault(data[8:12], data)


class SipSignalling:
    """A call's events, as futures."""

    def __init__(self, endpoint: SipEndpoint, call: SipCall, peer: Hop, ports: MediaPorts) -> None:
        loop = asyncio.get_running_loop()
        self.peer, self.ports = peer, ports
        self.rang: asyncio.Future[None] = loop.create_future()
        self.answered: asyncio.Future[events.Answered] = loop.create_future()
        self.transferred: asyncio.Future[events.Transferred] = loop.create_future()
        self.ended: asyncio.Future[events.Ended] = loop.create_future()
        self.answered_ns = 0
        self.unsent_updates: list[object] = []
        self.on_update: Callable[[object], None] = self.unsent_updates.append
        self._endpoint, self._call = endpoint, call
        endpoint.watchers[call.id] = self._on_event

    async def hang_up(self) -> events.Ended | None:
        with self._endpoint.user_agent():
            self._call.hang_up()
        heard_from_peer = self.rang.done() or self.answered.done()
        await asyncio.wait([self.ended], timeout=_HANG_UP_WAIT_S if heard_from_peer else 0.2)
        return self.ended.result() if self.ended.done() else None

    def _on_event(self, event: events.SipEvent) -> None:
        match event:
            case events.Ringing():
                self.rang.set_result(None)
            case events.Answered():
                self.answered_ns = time.monotonic_ns()
                self.ports.stop_reading()
                self.answered.set_result(event)
            case events.Renegotiated():
                self.on_update(event.agreement)
            case events.KeyPressed():
                self.on_update(event.key)
            case events.Transferred():
                self.transferred.set_result(event)
            case events.Ended():
                self.ended.set_result(event)


class SipLeg(Leg):
    """An answered SIP call."""

    def __init__(self, signalling: SipSignalling, line: ServerFlow, call_id: str) -> None:
        answered, ports = signalling.answered.result(), signalling.ports
        self.rate = CODEC_RATES[answered.agreement.audio.name]
        asked, theirs = ports.negotiation.address, answered.agreement.address[0]
        advice, is_behind_nat = no_audio_advice(line.local[0], asked, theirs, answered.seen_as or line.seen_as)
        settings = RtpSettings(
            signalling.answered_ns,
            answered.agreement,
            self.rate,
            signalling.peer.host,
            advice,
            is_behind_nat,
            tuple(ports.first_packets.values()),
            ports.early_media(),
        )
        super().__init__(settings, ports.sockets, call_id=call_id)
        if (early := settings.early_media) and (lead_s := (settings.answered_ns - early.began_ns) / 1e9) >= 0.2:
            self.notes.append(Note("connection", f"Audio began {lead_s:.1f} s before the answer (early media)."))
        if line.seen_as and line.own.audio_host != line.local[0]:
            self.notes.append(
                Note("connection", f"Behind a NAT, ringtest asked for audio at its outer address, {asked[0]}.")
            )
        self._signalling = signalling
        signalling.transferred.add_done_callback(self._on_over)
        signalling.ended.add_done_callback(self._on_over)

    def forward_changes(self, send: Callable[[object], None]) -> None:
        self._signalling.on_update = send
        for update in self._signalling.unsent_updates:
            send(update)

    async def hang_up(self, *, wire_closed_in_order: bool) -> Ending | None:
        ended = await self._signalling.hang_up()
        if ended is None or ended.cause in ("timed_out", "unreachable") or ended.status in (408, 481):
            detail = f"{self._signalling.peer} no longer knew the call, or had gone, without sending a BYE."
            return Ending("connection_lost", detail)
        return None

    def _on_over(self, _: object) -> None:
        if self.ended.done():
            return
        if self._signalling.transferred.done():
            self.ended.set_result(Ending("transferred", transferred_to=self._signalling.transferred.result().to))
            return
        ended = self._signalling.ended.result()
        what = f"sent an answer that is unusable: {ended.why}" if ended.cause == "unusable" else ended.why or "has gone"
        lost = Ending("connection_lost", f"{self._signalling.peer} {what}.")
        self.ended.set_result(Ending("agent_hung_up") if ended.cause == "remote_hung_up" else lost)
