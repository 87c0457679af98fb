"""When an ideal player would play the agent's audio. Every figure about the agent rests on this."""

from collections.abc import Sequence

import numpy as np

from simulator.audio.dsp.levels import power_ratio
from simulator.audio.samples import FRAME_MS, FULL_SCALE, Pcm, Samples, Span, samples_in
from simulator.caller.track import Track
from simulator.tape.tape import Packets

MAX_QUEUED_MS = 600_000

_QUIET_POWER = power_ratio(-55)
_QUIET_OVER_FLOOR = power_ratio(7)
_UNDERRUN_MS = 300  # a longer gap is the agent's own silence, unless the stream then catches up
_LONGEST_TAIL_MS = 150  # to clear no more than the last of a word shows nothing


class QueueOverflow(Exception):
    pass


class Playout:
    def __init__(self, rate: int) -> None:
        self.track = Track(3 * rate)
        self.end: Samples = 0  # of all the audio placed so far
        self.holes: list[Span] = []
        self.discards: list[Samples] = []
        self.received_audio = False
        self.packets: Packets | None = None
        self.floor_power = 0.0  # of the line's background, as the listener hears it
        self._rate = rate
        self._frame = self._samples(FRAME_MS)
        self._underrun = self._samples(_UNDERRUN_MS)
        self._max_queued = self._samples(MAX_QUEUED_MS)
        self._backlog: Samples | None = None  # what was queued after the last arrival
        self._suspected_stall: Span | None = None
        self._lost_time: Samples = 0

    def _append(self, position: Samples, pcm: Pcm, arrival: Samples) -> None:
        end = position + len(pcm)
        if end - arrival > self._max_queued:
            raise QueueOverflow(f"the agent sent audio more than {MAX_QUEUED_MS // 60_000} minutes ahead of time")
        self.track.write(position, pcm)
        self.end, self._backlog, self.received_audio = end, end - arrival, True
        if stall := self._suspected_stall:
            if arrival > stall.end + self._underrun:
                self._suspected_stall = None
            elif self._backlog >= stall.length * 0.7:
                self._suspected_stall = None
                self._count_stall(stall)

    def _ran_dry(self, until: Samples) -> None:
        gap = Span(self.end, until)
        if self._backlog is not None and gap.length <= self._underrun:
            self._count_stall(gap)
            return
        self._lost_time = 0
        was_in_real_time = self._backlog is not None and self._backlog <= self._underrun
        self._suspected_stall = gap if was_in_real_time else None

    def _count_stall(self, gap: Span) -> None:
        self._lost_time += gap.length
        self._mark_hole(gap)

    def _mark_hole(self, hole: Span) -> None:
        if hole.length >= self._frame // 4:  # a shorter one moves no edge
            self.holes.append(hole)

    def _is_quiet(self, pcm: Pcm) -> bool:
        limit = max(_QUIET_POWER, self.floor_power * _QUIET_OVER_FLOOR) * FULL_SCALE**2
        squares = np.square(pcm, dtype=np.float32)
        if len(pcm) <= self._frame:
            return bool(squares.sum() <= limit * len(pcm))
        return bool(np.add.reduceat(squares, np.arange(0, len(pcm), self._frame)).max() <= limit * self._frame)

    def _samples(self, duration_ms: float) -> Samples:
        return samples_in(duration_ms, self._rate)


class QueuePlayout(Playout):
    """For audio without timestamps: it plays on arrival, or after what is queued before it."""

    def __init__(self, rate: int) -> None:
        super().__init__(rate)
        self._last_arrival: Samples = 0
        self._quiet_run: Samples = 0
        self._spoke_since_gap = False

    def queue(self, pcm: Pcm, arrival: Samples) -> None:
        if arrival > self.end:
            self._ran_dry(arrival)
            self._spoke_since_gap = False
        position = max(arrival, self.end)
        if self._is_quiet(pcm):
            self._quiet_run += len(pcm)
            dropped = min(position - arrival, len(pcm), self._droppable(len(pcm), arrival))
            self._lost_time = max(0, self._lost_time - dropped)
            pcm = pcm[dropped:]
        else:
            self._quiet_run, self._spoke_since_gap = 0, True
        self._last_arrival = arrival
        self._append(position, pcm, arrival)

    def clear(self, arrival: Samples) -> None:
        beyond_a_tail = arrival + self._samples(_LONGEST_TAIL_MS)
        if self.end > beyond_a_tail and not self._is_quiet(self.track.read(beyond_a_tail, self.end - beyond_a_tail)):
            self.discards.append(arrival)
        self.track.erase_from(arrival)
        self.end = min(self.end, arrival)
        self._backlog = self._suspected_stall = None
        self._lost_time = 0

    def _droppable(self, length: Samples, arrival: Samples) -> Samples:
        """Silence is dropped to win back a stall, but the pauses inside a burst are kept."""
        in_real_time = arrival - self._last_arrival >= length * 0.75
        if in_real_time and self._quiet_run > self._samples(1500):
            return length  # no pause is this long, so the backlog is only the sender's clock running fast
        if self._quiet_run > self._samples(100) and (in_real_time or not self._spoke_since_gap):
            return self._lost_time
        return 0


class TimestampPlayout(Playout):
    """For RTP: audio is placed by its timestamp, anchored on the earliest arrivals."""

    _JITTER_MS = 100  # a packet later than this could not have been played in its place
    _DRIFT_PACKETS = 20

    def __init__(self, rate: int) -> None:
        super().__init__(rate)
        self._anchor: Samples | None = None
        self._jitter = self._samples(self._JITTER_MS)
        self._tolerance = self._samples(0.5)
        self._least_delay: Samples = 0
        self._packets_since_anchor = 0
        # However the anchor is corrected among packets with such delays, none of them is too late to be played.
        self.steady_delays = range(-self._frame, self._jitter - self._frame)

    @property
    def is_steady(self) -> bool:
        return self._anchor is not None and self._suspected_stall is None

    @property
    def ends_quietly(self) -> bool:
        return self._is_quiet_since(self.end - self._frame)

    def restart(self) -> None:
        """The next packet's timestamp has nothing to do with the last one's."""
        self._anchor = None

    def place(self, pcm: Pcm, timestamp: Samples, arrival: Samples, packets_lost: int = 0) -> None:
        position = None if self._anchor is None else timestamp + self._anchor
        if position is None or not (
            position == self.end or self.end < position <= max(arrival, self.end) + self._jitter
        ):
            follows_on = self.received_audio and arrival - self.end < 2 * self._frame
            position = self.end if follows_on else arrival
        elif arrival - position > self._jitter:
            self._ran_dry(arrival)
            position = arrival
        else:
            if packets_lost:
                self._mark_hole(Span(self.end, min(position, self.end + packets_lost * len(pcm))))
            position = self._corrected(position, arrival)
        if self._anchor != position - timestamp:
            self._anchor, self._packets_since_anchor = position - timestamp, 0
        self._append(position, pcm, arrival)

    def place_run(self, pcm: Pcm, arrivals: Sequence[Samples]) -> None:
        """As `place` would, for packets of one length that follow on while it is steady, with `steady_delays`."""
        assert self._anchor is not None
        length = len(pcm) // len(arrivals)
        self.track.write(self.end, pcm)
        for index, arrival in enumerate(arrivals):
            if (position := self._corrected(self.end, arrival)) != self.end:
                self._anchor, self._packets_since_anchor = self._anchor + position - self.end, 0
                self.track.erase_from(self.end)
                self.track.write(position, pcm[index * length :])
            self.end = position + length
        self._backlog = self.end - arrivals[-1]

    def fill_in(self, pcm: Pcm, timestamp: Samples, arrival: Samples) -> None:
        """A packet that a later one overtook. It takes its place if that is still a hole."""
        if self._anchor is None or arrival - (position := timestamp + self._anchor) > self._jitter:
            return
        for index in range(len(self.holes) - 1, max(-1, len(self.holes) - 10), -1):
            hole = self.holes[index]
            if hole.start - self._frame <= position < hole.end:
                self.track.write(position, pcm)
                remains = (Span(hole.start, position), Span(position + len(pcm), hole.end))
                self.holes[index : index + 1] = [rest for rest in remains if rest.length >= self._frame // 4]
                return

    def _corrected(self, position: Samples, arrival: Samples) -> Samples:
        """The anchor moves only in silence, where no speech is stretched or overwritten."""
        delay = arrival - position
        if delay < self._least_delay or not self._packets_since_anchor:
            self._least_delay = delay
        self._packets_since_anchor += 1
        if delay < -self._tolerance:
            if self._is_quiet_since(self.end - self._frame) and self._is_quiet_since(arrival - 2 * self._frame):
                self.track.erase_from(arrival)
                return arrival
        elif self._packets_since_anchor >= self._DRIFT_PACKETS:
            if self._least_delay <= self._tolerance:
                self._packets_since_anchor = 0
            elif self._is_quiet_since(self.end - 2 * self._frame):
                return position + self._least_delay
        return position

    def _is_quiet_since(self, position: Samples) -> bool:
        return position >= self.end or self._is_quiet(self.track.read(position, self.end - position))
