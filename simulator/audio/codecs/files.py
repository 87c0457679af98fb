"""Reads and writes audio files, and changes sample rates."""

import wave
from collections.abc import Iterable
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import soxr

from simulator.audio.codecs.decoding import decoded
from simulator.audio.samples import Pcm, Signal, to_pcm


def resample(signal: Signal, from_rate: float, to_rate: float) -> Signal:
    """Adds no delay."""
    return signal if from_rate == to_rate else np.asarray(soxr.resample(signal, from_rate, to_rate), np.float32)


def packaged_file(package: str, path: str) -> Path:
    """A data file of an installed package, found without the cost of importing that package."""
    return Path(str(distribution(package).locate_file(path)))


def read_mono(path: Path, rate: int) -> Signal:
    """Reads a file, and averages its channels."""
    return np.concatenate([piece.mean(axis=0) for piece, _ in decoded(path, lambda _: rate)], dtype=np.float32)


def write_recording(path: Path, caller: Signal, agent: Signal, rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, rate, 0, "NONE", ""))
        file.writeframes(np.column_stack([to_pcm(caller), to_pcm(agent)]).tobytes())


def write_mono(path: Path, pieces: Iterable[Signal], rate: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        for piece in pieces:
            file.writeframes(to_pcm(piece).tobytes())


def read_recording(path: Path) -> tuple[Pcm, int]:
    """One of our own recordings, as rows of (caller, agent), and its sample rate."""
    with wave.open(str(path)) as file:
        data = file.readframes(file.getnframes())  # a full disk may have cut it inside a frame
        return np.frombuffer(data, "<i2", len(data) // 4 * 2).reshape(-1, 2), file.getframerate()
