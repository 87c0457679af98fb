"""The units of audio: time is a whole number of samples, and a signal is floats between -1 and 1."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Samples = int
Signal = NDArray[np.float32]
Pcm = NDArray[np.int16]
_Audio = TypeVar("_Audio", Signal, Pcm)

FRAME_MS = 20
FRAME_NS = FRAME_MS * 1_000_000
FULL_SCALE = 32_768


class Span(NamedTuple):
    start: Samples
    end: Samples

    @property
    def length(self) -> Samples:
        return self.end - self.start

    def shifted(self, by: Samples) -> "Span":
        return Span(self.start + by, self.end + by)

    def overlap(self, other: "Span") -> Samples:
        return max(0, min(self.end, other.end) - max(self.start, other.start))

    def without(self, holes: Iterable["Span"]) -> list["Span"]:
        """The parts before, between and after the holes. A hole that passes an end leaves a negative length there."""
        edges = [self.start, *(edge for hole in holes for edge in hole), self.end]
        return list(map(Span, edges[::2], edges[1::2]))


def samples_in(duration_ms: float, rate: int) -> Samples:
    return round(duration_ms * rate / 1000)


def window_of(signal: _Audio, start: Samples, length: Samples) -> _Audio:
    """Silent where it lies outside the signal."""
    held = signal[max(0, start) : max(0, start + length)]
    before = min(length, max(0, -start))
    window = np.zeros(length, held.dtype)
    window[before : before + len(held)] = held
    return window


def to_pcm(signal: Signal) -> Pcm:
    return np.clip(np.rint(signal * FULL_SCALE), -FULL_SCALE, FULL_SCALE - 1).astype(np.int16)


def to_signal(pcm: Pcm) -> Signal:
    return np.multiply(pcm, 1 / FULL_SCALE, dtype=np.float32)


def samples_since(origin_ns: int, moment_ns: int, rate: int) -> Samples:
    return (moment_ns - origin_ns) * rate // 1_000_000_000
