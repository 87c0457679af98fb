"""A long signal in a nameless file, so that an hour of it takes no memory. It is read by slices, as an array is."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import cast

import numpy as np

from simulator.audio.samples import Samples, Signal, to_pcm, to_signal


class DiskSignal:
    def __init__(self, folder: Path) -> None:
        """The folder is on a real disk, which the system's own temporary one need not be."""
        self._file = TemporaryFile(dir=folder)  # noqa: SIM115
        self._length: Samples = 0

    def append(self, signal: Signal) -> None:
        self._file.write(to_pcm(signal).tobytes())
        self._length += len(signal)

    def pad_to(self, length: Samples) -> None:
        self._length = max(self._length, length)
        self._file.truncate(2 * self._length)

    def as_signal(self) -> Signal:
        """For code that only takes slices of it, and its length."""
        self._file.flush()
        return cast(Signal, self)

    def __len__(self) -> Samples:
        return self._length

    def __getitem__(self, part: slice) -> Signal:
        start, end, _ = part.indices(self._length)
        return to_signal(np.frombuffer(os.pread(self._file.fileno(), 2 * max(0, end - start), 2 * start), np.int16))

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
