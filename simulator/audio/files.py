"""Reads audio files, and changes sample rates."""

import itertools
import os
import wave
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import soxr

from simulator.audio.samples import Pcm, Signal, to_pcm
from simulator.spec.errors import InputError, Problem

if TYPE_CHECKING:
    from av.container import InputContainer

MAX_FILE_BYTES = 1_000_000_000
MAX_SECONDS = 2 * 3600

_UNKNOWN_LENGTH = 0x7FFF_0000  # a writer that cannot seek leaves a size above this in the header
_LARGEST_OGG_PAGE = 65_307
_PIECE = 32_768  # samples. With a codec's own few hundred, most of the time goes on handing them over.
# No protocol is allowed, so that a playlist cannot make FFmpeg open another file or a URL.
_READING = {"protocol_whitelist": "none", "max_size": str(4 * _PIECE)}


class _Unusable(Exception):
    pass


def resample(signal: Signal, from_rate: float, to_rate: float) -> Signal:
    """Adds no delay."""
    return signal if from_rate == to_rate else np.asarray(soxr.resample(signal, from_rate, to_rate), np.float32)


def packaged_file(package: str, path: str) -> Path:
    """A data file of an installed package, found without the cost of importing that package."""
    return Path(str(distribution(package).locate_file(path)))


def read_mono(path: Path, rate: int) -> Signal:
    """With its channels averaged."""
    return np.asarray(np.mean(read_channels(path, lambda _: rate)[0], axis=0), np.float32)


def read_channels(path: Path, choose_rate: Callable[[int], int]) -> tuple[list[Signal], int]:
    pieces = list(decoded(path, choose_rate))
    rows = range(len(pieces[0][0]))
    return [np.concatenate([piece[row] for piece, _ in pieces], dtype=np.float32) for row in rows], pieces[0][1]


def decoded(path: Path, choose_rate: Callable[[int], int]) -> Iterator[tuple[Signal, int]]:
    """Any file that FFmpeg decodes, a piece at a time: a row for each channel, at the rate chosen for its own."""
    import av

    try:
        if not (size := path.stat().st_size):
            raise _Unusable("is empty")
        if size > MAX_FILE_BYTES:
            raise _Unusable("is larger than the limit of 1 GB")
        with path.open("rb") as file:
            _check_container_size(file, size)
            with av.open(file, "r", options=dict(_READING)) as container:
                yield from _decode(container, choose_rate)
                return
    except _Unusable as error:
        message = str(error)
    except (av.FFmpegError, ValueError) as error:
        message = f"is not audio, or is damaged or truncated: {getattr(error, 'strerror', None) or error}"
    except OSError as error:
        message = f"cannot be read: {error.strerror}"
    raise InputError(Problem(message, str(path)))


def _check_container_size(file: BinaryIO, size: int) -> None:
    """FFmpeg reads a WAV or an Ogg file that was cut short without a word."""
    head = file.read(12)
    if head[:4] == b"RIFF" and head[8:] == b"WAVE":
        while len(chunk := file.read(8)) == 8 and chunk[:4] != b"data":
            file.seek(-(-int.from_bytes(chunk[4:], "little") // 2) * 2, os.SEEK_CUR)
        promised, held = int.from_bytes(chunk[4:], "little"), size - file.tell()
        if len(chunk) == 8 and held + 1 < promised < _UNKNOWN_LENGTH:
            raise _Unusable(f"is truncated: its header promises {promised:,} bytes of audio, and it holds {held:,}")
    elif head[:4] == b"OggS":
        file.seek(max(0, size - _LARGEST_OGG_PAGE))
        page = file.read().rpartition(b"OggS\0")[2]
        if len(page) > 22 and len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]):
            raise _Unusable("is truncated: it ends in the middle of a page")
    file.seek(0)


def _decode(container: "InputContainer", choose_rate: Callable[[int], int]) -> Iterator[tuple[Signal, int]]:
    import av

    if not container.streams.audio:
        raise _Unusable("holds no audio")
    stream = container.streams.audio[0]
    promised_s = float((stream.duration or 0) * (stream.time_base or 0)) or (container.duration or 0) / av.time_base
    # An MP3 states its length in the header that also gives its start. With none, FFmpeg only estimates it.
    is_exact = container.format.name not in ("mp3", "aac") or bool(stream.start_time)
    too_long = _Unusable("is longer than the limit of 2 hours")
    if is_exact and promised_s > MAX_SECONDS + 1:
        raise too_long
    rate = choose_rate(stream.rate)
    resampler = av.AudioResampler("fltp", rate=rate, frame_size=_PIECE)
    length = 0
    for frame in itertools.chain(container.decode(stream), [None]):
        for piece in resampler.resample(frame):
            yield np.nan_to_num(piece.to_ndarray()).astype(np.float32, copy=False), rate
            length += piece.samples
        if length > MAX_SECONDS * rate:
            raise too_long
    if not length:
        raise _Unusable("holds no audio")
    if is_exact and length / rate < promised_s * 0.98 - 0.25:
        raise _Unusable(f"is truncated: it promises {promised_s:.1f} s of audio, and holds {length / rate:.1f} s")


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
