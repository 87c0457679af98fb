"""Spools a call to its WAV file. It runs on the disk thread, never on the tick."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soxr

from simulator.audio.codecs.encrypted import cipher
from simulator.audio.samples import Pcm, to_pcm, to_signal
from simulator.tape.tape import ENCRYPTED_FILE, MAX_RECORDING_RATE, RECORDING_FILE

_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")  # of 16-bit stereo PCM


class Recorder:
    """The header is brought up to date with every block, so the file plays even after a crash."""

    def __init__(self, folder: Path, rate: int, audio_key: bytes | None = None) -> None:
        self.error: OSError | None = None
        self._path = folder / (ENCRYPTED_FILE if audio_key else RECORDING_FILE)
        self._encrypt = cipher(audio_key) if audio_key else None
        self._rate = min(rate, MAX_RECORDING_RATE)
        self._resampler = soxr.ResampleStream(rate, self._rate, 2) if rate != self._rate else None
        self._file: BinaryIO | None = None
        self._bytes = 0

    def write(self, caller: Pcm, agent: Pcm, *, last: bool) -> None:
        block = np.empty((len(caller), 2), "<i2")
        block[:, 0], block[:, 1] = caller, agent
        if self._resampler:
            block = to_pcm(self._resampler.resample_chunk(to_signal(block), last=last))
        try:
            if not self.error:
                self._append(block)
        except OSError as error:
            self.error = error
        finally:
            if last and self._file:
                self._file.close()

    def _append(self, block: Pcm) -> None:
        self._file = self._file or self._path.open("wb", buffering=0)
        if self._encrypt:
            self._file.write(self._encrypt(block.tobytes()))
            return
        if not self._bytes and not self._file.tell():
            self._file.write(_header(self._rate, 0))
        data = block.tobytes()
        while data:  # a disk that fills up takes a part, and refuses the rest
            data = data[self._file.write(data) :]
        self._bytes += block.nbytes
        os.pwrite(self._file.fileno(), _header(self._rate, self._bytes), 0)


def _header(rate: int, audio_bytes: int) -> bytes:
    """The wave module takes six system calls to bring this up to date."""
    return _HEADER.pack(b"RIFF", 36 + audio_bytes, b"WAVEfmt ", 16, 1, 2, rate, 4 * rate, 4, 16, b"data", audio_bytes)
