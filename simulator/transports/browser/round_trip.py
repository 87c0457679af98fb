"""The way into the page's microphone and out of its loudspeaker, and how long that takes at each moment."""

from collections import deque
from typing import NamedTuple

import numpy as np

from simulator.audio.dsp.resampler import LiveResampler
from simulator.audio.samples import FRAME_MS, Pcm, Samples, Signal, samples_in, to_signal
from simulator.transports.browser.timecode import BLOCK, PERIOD, RATE, read_timecode, timecode

_FRAME = samples_in(FRAME_MS, RATE)
_BLOCKS_A_MEASUREMENT = 5  # the least delay among them leaves out the jitter of their way to us


class Played(NamedTuple):
    pcm: Pcm
    at_ns: int  # when we sent what the page was hearing as it played this
    is_whole: bool  # false where the timecode was missing, so the browser may have dropped some sound


class RoundTrip:
    def __init__(self, rate: int) -> None:
        self.delays: deque[tuple[int, int]] = deque()  # new measurements in ns: when, and how long
        self.last_read_ns: int | None = None
        self._up, self._down = LiveResampler(rate, RATE), LiveResampler(RATE, rate)
        self._resampling_ns = _ns(self._up.delay) + self._down.delay * 1_000_000_000 // rate
        self._sent: Samples = 0
        self._sent_ns: deque[int] = deque(maxlen=2 * PERIOD // _FRAME)
        self._unread = np.zeros(0, np.float32)
        self._next: Samples | None = None  # in what we sent, where the next piece of the recording should begin
        self._is_whole = True
        self._recent: list[int] = []

    def microphone(self, frame: Pcm, now_ns: int) -> tuple[Signal, Signal]:
        """The next frame for the page to hear, and the timecode for it to play."""
        voice = to_signal(self._up.convert(frame))
        code = timecode(self._sent, len(voice))
        self._sent += len(voice)
        self._sent_ns.append(now_ns)
        return voice, code

    def loudspeaker(self, piece: Pcm, now_ns: int) -> Played | None:
        """Takes what the page has played. There is none until the timecode has first come round."""
        pcm = self._down.convert(piece)  # which also takes the timecode out
        self._unread = np.concatenate([self._unread, to_signal(piece)])
        if self._next is not None:
            self._next += len(piece)
        while len(self._unread) >= BLOCK:
            self._read_block(now_ns)
        if self._next is None or not len(pcm):
            return None
        return Played(pcm, self._sent_at(self._next - len(piece)) - self._resampling_ns, self._is_whole)

    def _read_block(self, now_ns: int) -> None:
        since, block, self._unread = len(self._unread), self._unread[:BLOCK], self._unread[BLOCK:]
        start = read_timecode(block, None if self._next is None else self._next - since)
        self._is_whole = start is not None
        if start is None or not self._sent:
            return
        self._next = self._sent - (self._sent - start - BLOCK) % PERIOD - BLOCK + since
        sent_ns = self._sent_at(self._next)
        if (unread_ns := now_ns - (self.last_read_ns or now_ns)) > _ns(PERIOD // 2):  # a whole period would not show
            self.delays.append((sent_ns, unread_ns))
        self.last_read_ns = now_ns
        self._recent.append(now_ns - sent_ns)
        if len(self._recent) == _BLOCKS_A_MEASUREMENT:
            self.delays.append((sent_ns, min(self._recent)))
            self._recent.clear()

    def _sent_at(self, position: Samples) -> int:
        """A frame's first sample counts as spoken when the frame is sent, as on any line."""
        frames_ago = min(max(1, -((position - self._sent) // _FRAME)), len(self._sent_ns))
        return self._sent_ns[-frames_ago] + _ns(position - self._sent + frames_ago * _FRAME)


def _ns(length: Samples) -> int:
    return length * 1_000_000_000 // RATE
