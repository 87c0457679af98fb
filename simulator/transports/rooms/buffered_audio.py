"""Audio that comes out of libwebrtc's jitter buffer, moved back in time to when it arrived."""

from collections import deque

import numpy as np

from simulator.audio.codecs import opus
from simulator.audio.dsp.levels import gain
from simulator.audio.samples import FULL_SCALE, Pcm, Samples, Span, samples_in, samples_since
from simulator.caller.playout import TimestampPlayout

_SPEECH_PEAK = gain(-40) * FULL_SCALE
_AUDIBLE_GAP_MS = 40
_JITTERS = 2  # the delay is of the average packet, and the earliest came about this many times the jitter before it


def is_audible(pcm: Pcm) -> bool:
    return bool(np.abs(pcm, dtype=np.int32).max(initial=0) > _SPEECH_PEAK)


class BufferedAudio:
    def __init__(self, rate: int, own_delay_ms: float) -> None:
        self.playout = TimestampPlayout(rate)
        self.lag: Samples = 0  # the buffer's delay as it was last reported, with the SDK's own
        self.worst_error: Samples = 0  # the furthest that speech was placed from where that delay puts it
        self.has_had_packets = False  # without any, the buffer still gives silence
        self._rate = rate
        self._own_delay_ms = own_delay_ms
        self._arrived: deque[tuple[Pcm, int]] = deque()
        self._count: Samples = 0
        self._offsets: list[Samples] = []  # arrival less placement, for speech since the last report
        self._reported_at: Samples = 0
        self.restart()

    def restart(self) -> None:
        """For a new track."""
        self._totals = (0.0, 0, 0)
        self.playout.restart()

    def add(self, pcm: Pcm, arrival_ns: int) -> None:
        self._arrived.append((pcm, arrival_ns))

    def place(self, origin_ns: int) -> None:
        while self._arrived:
            pcm, arrival_ns = self._arrived.popleft()
            arrival = samples_since(origin_ns, arrival_ns, self._rate)
            self.playout.place(pcm, self._count, arrival - self.lag)
            self._count += len(pcm)
            if is_audible(pcm):
                self.has_had_packets = True
                self._offsets.append(arrival - (self.playout.end - len(pcm)))

    def on_totals(self, delay_s: float, emitted: int, made_up: int, *, jitter_s: float) -> None:
        """The counters of webrtc-stats: jitterBufferDelay, jitterBufferEmittedCount, and audible concealedSamples."""
        new_delay_s, new_emitted, new_made_up = np.subtract((delay_s, emitted, made_up), self._totals)
        self._totals = (delay_s, emitted, made_up)
        if new_emitted > 0:
            self.has_had_packets = True
            self.lag = samples_in(1000 * new_delay_s / new_emitted + self._own_delay_ms, self._rate)
            if self._offsets:
                jitter = samples_in(_JITTERS * jitter_s * 1000, self._rate)
                self.worst_error = max(self.worst_error, abs(min(self._offsets) - self.lag) + jitter)
        # Packet loss concealment fades out like a cut. We know only the interval that it fell in.
        if self._offsets and new_made_up >= samples_in(_AUDIBLE_GAP_MS, opus.CLOCK_RATE):
            self.playout.holes.append(Span(self._reported_at, self.playout.end))
        self._offsets, self._reported_at = [], self.playout.end
