"""DTMF keys as telephone events (RFC 4733)."""

import math
import struct
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from simulator.audio.dsp.dtmf import EVENT_CODES, MAX_PRESSES, Press
from simulator.audio.samples import Samples, Span
from simulator.transports.rtp.packet import Packet, wrapped_difference

EVENT = struct.Struct("!BBH")  # code; end bit and volume; duration
END = 0x80

_VOLUME = 10  # in -dBm0
_END_PACKETS = 3  # section 2.5.1.4
_LONGEST_DURATION = 0xFFFF  # a longer press goes on under a new timestamp (section 2.5.1.3)
_SHORTEST_PAUSE_MS = 40  # between two keys
_REMEMBERED = 64


class KeyEvent(NamedTuple):
    start: Samples
    is_first: bool
    payload: bytes


def event_at(presses: deque[Press], position: Samples, frame: Samples, ticks_per_sample: float) -> KeyEvent | None:
    """What is sent in place of that frame of audio, if anything."""
    # A frame that jitter held back may come after later ones, so a press is not forgotten at once.
    while presses and position > presses[0].span.end + 50 * frame:
        presses.popleft()
    for key, span in presses:
        if position < span.start:
            break
        if position < span.end + _END_PACKETS * frame:
            duration = round((min(position + frame, span.end) - span.start) * ticks_per_sample)
            payload = EVENT.pack(EVENT_CODES.index(key), END * (position >= span.end) | _VOLUME, duration)
            return KeyEvent(span.start, position < span.start + frame, payload)
    return None


class _Report(NamedTuple):
    """What one packet says of one event. Its times are in the event's own ticks."""

    ssrc: int
    sequence: int
    timestamp: int
    code: int
    is_end: bool
    duration: int
    arrival: int


@dataclass
class _TelephoneEvent:
    index: int  # of its press
    offset: int  # how far into that press it begins
    latest: _Report
    shortest: int  # of the durations that were reported
    has_updates: bool  # some senders send only the end

    def add(self, report: _Report) -> None:
        self.shortest, self.has_updates = min(self.shortest, report.duration), self.has_updates or not report.is_end
        if (report.is_end, report.duration) >= (self.latest.is_end, self.latest.duration):
            self.latest = report

    def is_pressed_again(self, report: _Report, pause: int) -> bool:
        """An update that was sent after the end, from a sender whose timestamp stands still."""
        latest = self.latest
        is_later = wrapped_difference(report.sequence, latest.sequence, 16) > 0
        starts_over = report.duration <= self.shortest or report.arrival - latest.arrival > pause
        return latest.is_end and not report.is_end and is_later and starts_over

    def is_restamped_as(self, report: _Report, pause: int) -> bool:
        """A key cannot be pressed while it is down, so a report that would overlap this event is of this event."""
        latest = self.latest
        is_same_stream = report.ssrc == latest.ssrc
        step = wrapped_difference(report.sequence, latest.sequence, 16) if is_same_stream else 1
        shift = abs(wrapped_difference(report.timestamp, latest.timestamp, 32)) if is_same_stream else math.inf
        if step < 0:
            return shift < latest.duration
        if report.duration < latest.duration or (latest.is_end and not report.is_end):
            return False
        # A new press from this sender would have taken time, and sequence numbers for its updates.
        is_too_soon = report.arrival - latest.arrival < report.duration + pause
        return shift < report.duration or (self.has_updates and step <= _END_PACKETS and is_too_soon)


class KeyReader:
    """Any one of an event's packets is enough, and its timestamp tells it from the next (section 2.5.1.2).

    Some relays stamp an event's packets anew, and some senders reuse a timestamp. Then order and durations decide.
    """

    def __init__(self, pressed: list[Press], rate: int) -> None:
        self._pressed, self._rate = pressed, rate
        self._recent: dict[tuple[int, int, int], _TelephoneEvent] = {}  # by source, timestamp and code
        self._last: _TelephoneEvent | None = None

    def on_packet(self, packet: Packet, arrival: Samples, clock_rate: int) -> None:
        for report in _reports_in(packet, arrival * clock_rate // self._rate):
            event = self._event_of(report, _SHORTEST_PAUSE_MS * clock_rate // 1000)
            if event is None:
                if len(self._pressed) >= MAX_PRESSES:
                    return
                event = self._last = _TelephoneEvent(len(self._pressed), 0, report, report.duration, has_updates=False)
                self._pressed.append(Press(EVENT_CODES[report.code], Span(arrival, arrival)))
            event.add(report)
            self._recent[report.ssrc, report.timestamp, report.code] = event
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
            key, span = self._pressed[event.index]
            end = span.start + (event.offset + report.duration) * self._rate // clock_rate
            self._pressed[event.index] = Press(key, Span(span.start, max(span.end, end)))

    def _event_of(self, report: _Report, pause: int) -> _TelephoneEvent | None:
        """None for a new press."""
        if event := self._recent.get((report.ssrc, report.timestamp, report.code)):
            return None if event.is_pressed_again(report, pause) else event
        if earlier := self._recent.get((report.ssrc, (report.timestamp - _LONGEST_DURATION) % 2**32, report.code)):
            offset = earlier.offset + _LONGEST_DURATION
            self._last = _TelephoneEvent(earlier.index, offset, report, report.duration, has_updates=True)
            return self._last
        last = self._last
        return last if last and last.latest.code == report.code and last.is_restamped_as(report, pause) else None


def _reports_in(packet: Packet, arrival: int) -> Iterator[_Report]:
    """Events with no pause between them may share a packet (section 2.5.1.5)."""
    timestamp = packet.timestamp
    for at in range(0, len(packet.payload) - EVENT.size + 1, EVENT.size):
        code, flags, duration = EVENT.unpack_from(packet.payload, at)
        if code < len(EVENT_CODES) and (duration or not at):  # zeros after an event are padding
            yield _Report(packet.ssrc, packet.sequence, timestamp, code, bool(flags & END), duration, arrival)
        if not flags & END:
            return
        timestamp = (timestamp + duration) % 2**32
