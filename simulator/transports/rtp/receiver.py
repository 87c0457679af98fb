"""Puts one call's incoming RTP in order for the playout: sequence numbers, wrap-around and changes of stream."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from simulator.audio.samples import Pcm, Samples, samples_in
from simulator.caller.playout import TimestampPlayout
from simulator.tape.tape import Packets
from simulator.transports.rtp.packet import Packet, wrapped_difference

_MAX_MISORDER = 100  # RFC 3550, appendix A.1
_MAX_DROPOUT = 3000
_SHORTEST_PAUSE_MS = 200
_ALL_CAME = (2 << _MAX_MISORDER) - 1


class Decoder(Protocol):
    @property
    def clock_rate(self) -> int: ...

    def decode(self, payload: bytes) -> Pcm:
        """Raises ValueError."""


class ReceptionStats(NamedTuple):
    """For an RTCP report."""

    ssrc: int
    highest_sequence: int  # with its wraps
    received: int
    lost: int
    jitter: int  # in timestamp units


class RtpReceiver:
    def __init__(self, codecs: Mapping[int, Decoder], rate: int) -> None:
        self.playout = TimestampPlayout(rate)
        self.undecodable_in_a_row = 0
        self._rate = self._clock_rate = rate
        self._packets = self.playout.packets = Packets(is_unbroken=True)
        self._pause = samples_in(_SHORTEST_PAUSE_MS, rate)
        self._transit: Samples | None = None
        self._jitter = 0.0
        self._recent_numbers = 0  # bit n is set if the packet n before the last one has come
        self._codecs = codecs
        self._last: Packet | None = None
        self._highest_sequence = 0
        self._ticks = 0

    @property
    def reception(self) -> ReceptionStats | None:
        if self._last is None:
            return None
        packets, jitter = self._packets, round(self._jitter * self._clock_rate / self._rate)
        return ReceptionStats(self._last.ssrc, self._highest_sequence, packets.received, packets.lost, jitter)

    def on_packet(self, packet: Packet, arrival: Samples) -> None:
        last, codec = self._last, self._codecs.get(packet.payload_type)
        if codec and codec.clock_rate != self._clock_rate:
            last, self._clock_rate = None, codec.clock_rate
        step = wrapped_difference(packet.sequence, last.sequence, 16) if last else 1
        if last is None or packet.ssrc != last.ssrc or not -_MAX_MISORDER <= step <= _MAX_DROPOUT:
            self.playout.restart()
            last, step, self._transit, self._recent_numbers = packet, 1, None, _ALL_CAME
            self._highest_sequence = packet.sequence - 1
        if not self._count(step):
            return
        ticks = self._ticks + wrapped_difference(packet.timestamp, last.timestamp, 32)
        if step > 0:
            self._last, self._ticks = packet, ticks
            self._highest_sequence += step
        if codec is None or not packet.payload:  # key presses, comfort noise and keep-alives only use up a number
            return
        try:
            pcm = codec.decode(packet.payload)
        except ValueError:
            self.undecodable_in_a_row += 1
            return
        lost, self.undecodable_in_a_row = step - 1 + self.undecodable_in_a_row, 0
        timestamp = ticks * self._rate // self._clock_rate
        self._note_transits([arrival - timestamp])
        if step > 0:
            if self.playout.received_audio and arrival - self.playout.end - lost * len(pcm) > self._pause:
                self._packets.is_unbroken = False
            self.playout.place(pcm, timestamp, arrival, lost)
        else:
            self.playout.fill_in(pcm, timestamp, arrival)

    def is_steady_after(self, packet: Packet) -> bool:
        """Whether that packet is the latest, and those that follow on from it may come as a run."""
        return packet is self._last and bool(packet.payload) and self.playout.is_steady

    def on_run(self, last: Packet, pcm: Pcm, arrivals: Sequence[Samples]) -> None:
        """Takes a steady run: consecutive packets of one length, whose timestamps count our own samples."""
        count, length = len(arrivals), len(pcm) // len(arrivals)
        self._note_transits([arrival - self._ticks - n * length for n, arrival in enumerate(arrivals, 1)])
        self._last, self._ticks = last, self._ticks + len(pcm)
        self._recent_numbers = ((self._recent_numbers + 1 << count) - 1) & _ALL_CAME
        self._highest_sequence += count
        self._packets.received += count
        self.playout.place_run(pcm, arrivals)

    def _note_transits(self, transits: Sequence[Samples]) -> None:
        for transit in transits:
            if self._transit is not None and (change := abs(transit - self._transit)) < self._rate:
                self._packets.total_jitter += change
                self._jitter += (change - self._jitter) / 16
            self._transit = transit

    def _count(self, step: int) -> bool:
        """Returns whether the packet is new."""
        if step > 0:
            if step > 1:
                self._packets.lost += step - 1
                self._packets.longest_gap = max(self._packets.longest_gap, step - 1)
            self._recent_numbers = (self._recent_numbers << step | 1) & _ALL_CAME
        elif self._recent_numbers >> -step & 1:
            return False
        else:
            self._recent_numbers |= 1 << -step
            self._packets.lost -= 1
            self._packets.reordered += 1
        self._packets.received += 1
        return True
