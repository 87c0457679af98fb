"""Which address a call's audio comes from. It is often not the one that the SDP names, and stray packets come too."""

from collections import deque
from dataclasses import dataclass, field

from simulator.audio.samples import Samples, samples_in
from simulator.transports.rtp.packet import Packet

_PROBATION_MS = 150  # the named address has this long to start sending
_HOLD_MS = 500  # another address is a stray, until the one we hear has been quiet this long
_OVERLAP_MS = 100  # of a stream that takes over from another
_MAX_CANDIDATES, _MAX_WAITING = 8, 100

Arrived = tuple[Packet, Samples]


@dataclass
class _Candidate:
    ssrc: int
    began: Samples
    packets: deque[Arrived] = field(default_factory=lambda: deque(maxlen=_MAX_WAITING))


class SourceFilter:
    """Latches onto one source address, as symmetric RTP does."""

    def __init__(self, rate: int) -> None:
        self.named: object = None  # the address in the SDP
        self.source: object = None  # the address that we listen to
        self.took_a_stray = False  # we chose another address, and then the named one sent audio
        self.passed_over: object = None  # an ignored address that sent a stream while the agent sent nothing
        self._heard_named = self._heard_another = False
        self._last: Arrived | None = None
        self._candidates: dict[object, _Candidate] = {}
        self._probation = samples_in(_PROBATION_MS, rate)
        self._hold = samples_in(_HOLD_MS, rate)
        self._overlap = samples_in(_OVERLAP_MS, rate)

    def expect(self, named: object) -> None:
        if named != self.named:
            self.named, self._heard_named, self._heard_another = named, False, False

    def admit_usual(self, packet: Packet, source: object, arrival: Samples) -> bool:
        """A quick `admit` for the usual packet: from the named address, which has been the only one."""
        if self._heard_named and not self._heard_another and source == self.named:
            self._last = packet, arrival
            return True
        return False

    def admit(self, packet: Packet, source: object, arrival: Samples, *, is_agreed: bool) -> list[Arrived]:
        """What to play now. A new source's first packets keep the times at which they came."""
        admitted = [(packet, arrival)]
        if source != self.source and not is_agreed:
            return []
        if source == self.named:
            self.took_a_stray |= self._heard_another
            self._heard_named = True
        elif source != self.source:
            if not (admitted := self._on_probation(packet, source, arrival)):
                return []
            self._heard_another = True
        self.source, self._last = source, admitted[-1]
        return admitted

    def _on_probation(self, packet: Packet, source: object, arrival: Samples) -> list[Arrived]:
        candidate = self._candidates.pop(source, None)
        if candidate is None or candidate.ssrc != packet.ssrc or arrival - candidate.packets[-1][1] > self._hold:
            candidate = _Candidate(packet.ssrc, arrival)
        if len(self._candidates) == _MAX_CANDIDATES:
            del self._candidates[next(iter(self._candidates))]
        self._candidates[source] = candidate
        candidate.packets.append((packet, arrival))
        if arrival - candidate.began < self._probation:
            return []
        if self._last is None:
            return list(candidate.packets)
        last, quiet_since = self._last
        # A media server may hand the call to another, and tell nobody.
        takes_over = last.ssrc == packet.ssrc or -self._overlap <= candidate.began - quiet_since <= self._hold
        if arrival - quiet_since <= self._hold:
            return []
        if self._heard_named and not takes_over:
            self.passed_over = source if arrival - candidate.began > self._hold else self.passed_over
            return []
        return [each for each in candidate.packets if each[1] > quiet_since]
