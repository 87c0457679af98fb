"""Reads audio files, and changes sample rates."""

import wave
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import soxr

from simulator.audio.samples import Pcm, Signal
from simulator.spec.errors import InputError, Problem

MAX_FILE_BYTES = 1_000_000_000
MAX_SECONDS = 2 * 3600


def resample(signal: Signal, from_rate: float, to_rate: float) -> Signal:
    """Adds no delay."""
    return signal if from_rate == to_rate else np.asarray(soxr.resample(signal, from_rate, to_rate), np.float32)


def packaged_file(package: str, path: str) -> Path:
    """A data file of an installed package, found without the cost of importing that package."""
    return Path(str(distribution(package).locate_file(path)))


def read_mono(path: Path, rate: int) -> Signal:
    """Any file that FFmpeg decodes, with its channels averaged."""
    import av

    def refuse(message: str) -> InputError:
        return InputError(Problem(message, str(path)))

    pieces, length = [], 0
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise refuse("is larger than the limit of 1 GB")
        # No protocol is allowed, so that a playlist cannot make FFmpeg open another file or a URL.
        with path.open("rb") as file, av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
            if not container.streams.audio:
                raise refuse("holds no audio")
            resampler = av.AudioResampler("fltp", rate=rate)
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray().mean(axis=0))
                    length += piece.samples
                if length > MAX_SECONDS * rate:
                    raise refuse("is longer than the limit of 2 hours")
            pieces += [piece.to_ndarray().mean(axis=0) for piece in resampler.resample(None)]
    except (av.FFmpegError, OSError, ValueError) as error:
        raise refuse(f"cannot be read as audio: {getattr(error, 'strerror', None) or error}") from None
    if not pieces:
        raise refuse("holds no audio")
    return np.asarray(np.nan_to_num(np.concatenate(pieces)), np.float32)


def read_recording(path: Path) -> tuple[Pcm, int]:
    """One of our own recordings, as rows of (caller, agent), and its sample rate."""
    with wave.open(str(path)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2), file.getframerate()
