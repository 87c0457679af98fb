"""The fast path for incoming RTP: G.711 packets that come in order and on time.

They are kept as they came, and the receiver gets them together when anything else comes or the playout is wanted.
It then places them exactly as it would have one by one.
"""

from simulator.audio.codecs.g711 import Codec
from simulator.audio.samples import Pcm, Samples
from simulator.transports.rtp.packet import HEADER, VERSION_2, Packet
from simulator.transports.rtp.receiver import RtpReceiver

_KEPT_SAMPLES = 640  # kept after a hand-over, since the live VAD reads a few frames behind


class SteadyRun:
    def __init__(self, receiver: RtpReceiver, codec: Codec, first: Packet, source: object, arrival: Samples) -> None:
        """The receiver has just placed `first`."""
        self.source, self.last, self.last_arrival = source, first, arrival
        self.end = receiver.playout.end  # until they are handed over, as if the anchor did not move
        self._receiver, self._codec, self._delays = receiver, codec, receiver.playout.steady_delays
        self._length = len(first.payload)  # a byte is a sample
        self._next = VERSION_2, first.payload_type, first.sequence + 1, first.timestamp + self._length, first.ssrc
        self._codes = bytearray(first.payload)
        self._arrivals: list[Samples] = []

    def takes(self, data: bytes, source: object, arrival: Samples) -> bool:
        """A number that wraps does not match, and so ends the run."""
        length = self._length
        if len(data) != HEADER.size + length or source != self.source or arrival - self.end not in self._delays:
            return False
        if HEADER.unpack_from(data) != self._next:
            return False
        flags, payload_type, sequence, timestamp, ssrc = self._next
        self._next = flags, payload_type, sequence + 1, timestamp + length, ssrc
        self._codes += data[HEADER.size :]
        self._arrivals.append(arrival)
        self.end += length
        return True

    def read(self, position: Samples, length: Samples) -> Pcm | None:
        """None unless all of that stretch is here."""
        end = len(self._codes) - (self.end - position - length)
        return self._codec.decode(self._codes[end - length : end]) if length <= end <= len(self._codes) else None

    def hand_over(self) -> None:
        if not self._arrivals:
            return
        _, payload_type, sequence, timestamp, ssrc = self._next
        payload = bytes(self._codes[-self._length :])
        self.last = Packet(payload_type, sequence - 1, timestamp - self._length, ssrc, payload)
        pcm = self._codec.decode(self._codes[-len(self._arrivals) * self._length :])
        self._receiver.on_run(self.last, pcm, self._arrivals)
        self.end, self.last_arrival, self._arrivals = self._receiver.playout.end, self._arrivals[-1], []
        del self._codes[:-_KEPT_SAMPLES]
