"""Keys as telephone events (RFC 4733)."""

import struct
from collections import deque
from typing import NamedTuple

from simulator.audio.dtmf import EVENT_CODES, MAX_PRESSES, Press
from simulator.audio.samples import Samples, Span
from simulator.transports.rtp.packet import Packet

EVENT = struct.Struct("!BBH")  # code; end bit and volume; duration
END = 0x80

_VOLUME = 10  # in -dBm0
_END_PACKETS = 3  # section 2.5.1.4
_LONGEST_DURATION = 0xFFFF  # a longer press goes on under a new timestamp (section 2.5.1.3)
_REMEMBERED = 16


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


class KeyReader:
    """Any one of an event's packets is enough, and its timestamp tells it from the next."""

    def __init__(self, pressed: list[Press], rate: int) -> None:
        self._pressed, self._rate = pressed, rate
        self._recent: dict[tuple[int, int, int], tuple[int, Samples]] = {}  # its press, and how far into it this begins

    def on_packet(self, packet: Packet, arrival: Samples, clock_rate: int) -> None:
        if len(packet.payload) < EVENT.size or packet.payload[0] >= len(EVENT_CODES):
            return
        code, _, duration = EVENT.unpack_from(packet.payload)
        length = duration * self._rate // clock_rate
        event = (packet.ssrc, packet.timestamp, code)
        if event not in self._recent:
            if earlier := self._recent.get((packet.ssrc, (packet.timestamp - _LONGEST_DURATION) % 2**32, code)):
                self._recent[event] = earlier[0], earlier[1] + _LONGEST_DURATION * self._rate // clock_rate
            elif len(self._pressed) < MAX_PRESSES:
                self._recent[event] = len(self._pressed), 0
                self._pressed.append(Press(EVENT_CODES[code], Span(arrival, arrival)))
            else:
                return
            if len(self._recent) > _REMEMBERED:
                del self._recent[next(iter(self._recent))]
        index, offset = self._recent[event]
        key, span = self._pressed[index]
        self._pressed[index] = Press(key, Span(span.start, max(span.end, span.start + offset + length)))
