"""Puts one call's incoming RTP in order for the playout: sequence numbers, wrap-around and changes of source."""

from collections.abc import Mapping

from simulator.audio.g711 import RATE, Codec
from simulator.audio.samples import Samples
from simulator.caller.playout import TimestampPlayout
from simulator.caller.tape import Packets
from simulator.transports.sip.rtp import Packet, parse_packet, wrapped_difference

_MAX_MISORDER = 100  # RFC 3550, appendix A.1
_MAX_DROPOUT = 3000
_ALL_CAME = (2 << _MAX_MISORDER) - 1
_TIMESTAMP_JUMP = RATE
_SOURCE_HOLD = RATE // 2  # another address is a stray, until the one we hear has been quiet this long


class RtpReceiver:
    def __init__(self, codecs: Mapping[int, Codec], expected_source: object) -> None:
        self.playout = TimestampPlayout(RATE)
        self._packets = self.playout.packets = Packets()
        self._transit: Samples | None = None
        self._recent_numbers = 0  # bit n is set if the packet n before the last one has come
        self._codecs = codecs
        self._expected_source = expected_source
        self._source: object = None
        self._last: Packet | None = None
        self._last_arrival: Samples = 0
        self._timestamp: Samples = 0

    def on_datagram(self, data: bytes, source: object, arrival: Samples) -> None:
        packet = parse_packet(data)
        if packet is None or (source != self._source and not self._latch(source, packet, arrival)):
            return
        self._last_arrival = arrival
        last = self._last
        step = wrapped_difference(packet.sequence, last.sequence, 16) if last else 1
        if last is None or packet.ssrc != last.ssrc or not -_MAX_MISORDER <= step <= _MAX_DROPOUT:
            self.playout.restart()
            last, step, self._transit, self._recent_numbers = packet, 1, None, _ALL_CAME
        if not self._count(step):
            return
        timestamp = self._timestamp + wrapped_difference(packet.timestamp, last.timestamp, 32)
        if step > 0:
            self._last, self._timestamp = packet, timestamp
        codec = self._codecs.get(packet.payload_type)
        if codec is None or not packet.payload:  # key presses, comfort noise and keep-alives only use up a number
            return
        transit = arrival - timestamp
        if self._transit is not None and abs(transit - self._transit) < _TIMESTAMP_JUMP:
            self._packets.total_jitter += abs(transit - self._transit)
        self._transit = transit
        if step > 0:
            self.playout.place(codec.decode(packet.payload), timestamp, arrival, packets_lost=step - 1)
        else:
            self.playout.fill_in(codec.decode(packet.payload), timestamp, arrival)

    def _count(self, step: int) -> bool:
        """Returns whether the packet is new."""
        if step > 0:
            self._packets.lost += step - 1
            self._recent_numbers = (self._recent_numbers << step | 1) & _ALL_CAME
        elif self._recent_numbers >> -step & 1:
            return False
        else:
            self._recent_numbers |= 1 << -step
            self._packets.lost -= 1
            self._packets.reordered += 1
        self._packets.received += 1
        return True

    def _latch(self, source: object, packet: Packet, arrival: Samples) -> bool:
        """Media often comes from another address than the SDP names. The named one still comes first."""
        if packet.payload_type not in self._codecs:
            return False
        is_free = self._source is None or (
            self._source != self._expected_source and arrival - self._last_arrival > _SOURCE_HOLD
        )
        if is_free or source == self._expected_source:
            self._source = source
            return True
        return False
