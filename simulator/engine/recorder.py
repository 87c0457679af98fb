"""Spools a call to its WAV file. It runs on the disk thread, never on the tick."""

import wave
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from simulator.audio.samples import Pcm, to_pcm, to_signal
from simulator.audio.sealed import sealer
from simulator.caller.tape import MAX_RECORDING_RATE, RECORDING_FILE, SEALED_FILE


class Recorder:
    """The header is brought up to date with every block, so the file plays even after a crash."""

    def __init__(self, folder: Path, rate: int, seal: bytes | None = None) -> None:
        self.error: OSError | None = None
        self._path = folder / (SEALED_FILE if seal else RECORDING_FILE)
        self._sealed = sealer(seal) if seal else None
        self._rate = min(rate, MAX_RECORDING_RATE)
        self._resampler = soxr.ResampleStream(rate, self._rate, 2) if rate != self._rate else None
        self._file: BinaryIO | None = None
        self._wave: wave.Wave_write | None = None

    def write(self, caller: Pcm, agent: Pcm, *, last: bool) -> None:
        block = np.column_stack([caller, agent])
        if self._resampler:
            block = to_pcm(self._resampler.resample_chunk(to_signal(block), last=last))
        try:
            if not self.error:
                self._append(block)
            if last and self._wave:
                self._wave.close()
        except OSError as error:
            self.error = self.error or error
        finally:
            if last and self._file:
                self._file.close()

    def _append(self, block: Pcm) -> None:
        self._file = self._file or self._path.open("wb", buffering=0)
        if self._sealed:
            self._file.write(self._sealed(block.tobytes()))
            return
        if self._wave is None:
            self._wave = wave.open(self._file, "wb")  # noqa: SIM115
            self._wave.setparams((2, 2, self._rate, 0, "NONE", ""))
        self._wave.writeframes(block.tobytes())
