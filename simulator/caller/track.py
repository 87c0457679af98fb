"""One channel of a live call: the stretch that is not yet on disk, addressed by sample position."""

import numpy as np

from simulator.audio.samples import Pcm, Samples, window_of


class Track:
    def __init__(self, capacity: Samples, start: Samples = 0) -> None:
        self.start = start
        self._capacity = capacity
        self._pcm: Pcm = np.zeros(capacity, np.int16)

    def write(self, position: Samples, pcm: Pcm) -> None:
        offset = position - self.start
        if offset < 0:
            pcm, offset = pcm[-offset:], 0
        end = offset + len(pcm)
        if end > len(self._pcm):
            self._pcm = np.pad(self._pcm, (0, end))
        self._pcm[offset:end] = pcm

    def read(self, position: Samples, length: Samples) -> Pcm:
        """What was never written is silence."""
        offset = position - self.start
        if 0 <= offset <= len(self._pcm) - length:
            return self._pcm[offset : offset + length]
        return window_of(self._pcm, offset, length)

    def erase_from(self, position: Samples) -> None:
        self._pcm[max(position - self.start, 0) :] = 0

    def release(self, position: Samples) -> Pcm:
        """Give up everything before the position."""
        released = self.read(self.start, position - self.start)
        kept = self._pcm[position - self.start :]
        self._pcm = np.zeros(max(self._capacity, len(kept)), np.int16)
        self._pcm[: len(kept)] = kept
        self.start = position
        return released
