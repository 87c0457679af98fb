"""Decodes any file that FFmpeg reads, a piece at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simulator.audio.codecs.containers import Unusable, checked
from simulator.audio.samples import Signal
from simulator.spec.errors import InputError, Problem

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

MAX_FILE_BYTES = 1_000_000_000
MAX_SECONDS = 2 * 3600

_TOO_LONG = "is longer than the limit of 2 hours"
_MATROSKA = "matroska,webm"
_SHORTEST_GAP_S = 0.04  # below this, a late timestamp is a recorder's jitter
_PIECE = 32_768  # samples. With a codec's own few hundred, most of the time goes on handing them over.
# No protocol is allowed, so that a playlist cannot make FFmpeg open another file or a URL.
_READING = {"protocol_whitelist": "none", "max_size": str(4 * _PIECE)}


class ChannelLayout(NamedTuple):
    channels: list[int]  # of each audio track
    rate: int  # the highest
    start_s: float  # of the earliest
    is_matroska: bool


def layout_of(path: Path) -> ChannelLayout:
    with _opened(path) as (container, _):
        tracks = container.streams.audio
        return ChannelLayout(
            [track.channels for track in tracks],
            max(track.rate for track in tracks),
            min(_seconds(track, track.start_time) for track in tracks),
            container.format.name == _MATROSKA,
        )


def decoded(path: Path, choose_rate: Callable[[int], int]) -> Iterator[tuple[Signal, int]]:
    """Its first audio track: a row for each channel, at the rate chosen for its own."""
    with _opened(path) as (container, is_whole):
        stream = container.streams.audio[0]
        rate = choose_rate(stream.rate)
        for piece in _pieces(container, stream, rate, None, is_whole):
            yield piece, rate


def decoded_tracks(path: Path, layout: ChannelLayout, rate: int) -> Iterator[Signal]:
    """A row for each channel of every track, on one clock. Each reads the file itself, so that none is held back."""

    def track(index: int) -> Iterator[Signal]:
        with _opened(path) as (container, is_whole):
            yield from _evenly(_pieces(container, container.streams.audio[index], rate, layout.start_s, is_whole))

    for pieces in itertools.zip_longest(*map(track, range(len(layout.channels)))):
        length = max(piece.shape[1] for piece in pieces if piece is not None)
        rows = np.zeros((sum(layout.channels), length), np.float32)
        for piece, own in zip(pieces, np.split(rows, np.cumsum(layout.channels)[:-1]), strict=True):
            if piece is not None:
                own[:, : piece.shape[1]] = piece
        yield rows


@contextmanager
def _opened(path: Path) -> Iterator[tuple["InputContainer", bool]]:
    """Yields the container, and whether the file is known to be whole."""
    import av

    try:
        if not (size := path.stat().st_size):
            raise Unusable("is empty")
        if size > MAX_FILE_BYTES:
            raise Unusable("is larger than the limit of 1 GB")
        with path.open("rb") as raw:
            file, is_whole = checked(raw, size)
            with av.open(file, "r", options=dict(_READING), metadata_errors="replace") as container:
                if not container.streams.audio:
                    raise Unusable("holds no audio")
                if not all(track.codec_context and track.channels and track.rate for track in container.streams.audio):
                    raise Unusable("has an audio track that is damaged, or in a codec that FFmpeg does not read")
                yield container, is_whole
                return
    except Unusable as error:
        message = str(error)
    except (av.FFmpegError, ValueError) as error:
        message = f"is not audio, or is damaged or truncated: {getattr(error, 'strerror', None) or error}"
    except OSError as error:
        message = f"cannot be read: {error.strerror}"
    raise InputError(Problem(message, str(path)))


def _pieces(
    container: "InputContainer", stream: "AudioStream", rate: int, start_s: float | None, is_whole: bool
) -> Iterator[Signal]:
    """From `start_s` on the file's clock, or else from the track's own start."""
    import av

    # A recorder of RTP writes nothing while a side is silent, so its timestamps hold the pauses.
    has_gaps = start_s is not None or not _states_its_length(container, stream)
    length = 0
    for at_s, run in itertools.groupby(_in_runs(_frames(container, stream, is_whole), has_gaps), lambda each: each[0]):
        start_s = at_s if start_s is None else start_s
        if at_s - start_s > MAX_SECONDS:
            raise Unusable(_TOO_LONG)
        while (silence := min(_PIECE, round((at_s - start_s) * rate) - length)) > 0:
            yield np.zeros((stream.channels, silence), np.float32)
            length += silence
        resampler = av.AudioResampler("fltp", rate=rate, frame_size=_PIECE)
        for frame in itertools.chain((frame for _, frame in run), [None]):
            for piece in resampler.resample(frame):
                yield np.nan_to_num(piece.to_ndarray()).astype(np.float32, copy=False)
                length += piece.samples
            if length > MAX_SECONDS * rate:
                raise Unusable(_TOO_LONG)
    if not length:
        raise Unusable("holds no audio" if len(container.streams.audio) == 1 else "has an audio track that is empty")


def _in_runs(frames: Iterable["AudioFrame"], has_gaps: bool) -> Iterator[tuple[float, "AudioFrame"]]:
    """Yields each frame with the time at which its unbroken run of frames began."""
    began_s, due_s = 0.0, -math.inf
    for frame in frames:
        if has_gaps and frame.time is not None and frame.time > due_s + _SHORTEST_GAP_S:
            began_s = due_s = frame.time
        due_s += frame.samples / frame.sample_rate
        yield began_s, frame


def _frames(container: "InputContainer", stream: "AudioStream", is_whole: bool) -> Iterator["AudioFrame"]:
    """Refuses a file that holds less than it promises."""
    import av

    is_own = _states_its_length(container, stream)
    promised_s = _seconds(stream, stream.duration) if is_own else (container.duration or 0) / av.time_base
    # An MP3 states its length in the header that also gives its start. With none, FFmpeg only estimates it.
    is_exact = container.format.name not in ("mp3", "aac") or bool(stream.start_time)
    if is_own and is_exact and promised_s > MAX_SECONDS + 1:
        raise Unusable(_TOO_LONG)
    heard_s = last_s = 0.0
    for packet in container.demux():
        if packet.pts is not None:
            last_s = max(last_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index == stream.index:
            for frame in stream.decode(packet):
                heard_s += frame.samples / frame.sample_rate
                yield frame
    # The whole file's duration is that of its longest track, which may be the picture. Ogg counts from time zero.
    lead_s = max(0, _seconds(stream, stream.start_time)) if container.format.name == "ogg" else 0
    held_s = lead_s + heard_s if is_own else max(heard_s, last_s)
    if is_exact and not is_whole and held_s < promised_s * 0.98 - 0.25:
        raise Unusable(f"is truncated: it promises {promised_s:.1f} s of audio, and holds {held_s:.1f} s")


def _states_its_length(container: "InputContainer", stream: "AudioStream") -> bool:
    """Matroska has only the whole file's, which FFmpeg may copy to a track."""
    return bool(stream.duration) and container.format.name != _MATROSKA


def _seconds(stream: "AudioStream", ticks: int | None) -> float:
    return float((ticks or 0) * (stream.time_base or 0))


def _evenly(pieces: Iterable[Signal]) -> Iterator[Signal]:
    """Cuts the pieces again so that all but the last have one length."""
    held = None
    for piece in pieces:
        held = piece if held is None else np.concatenate([held, piece], axis=1)
        while held.shape[1] > _PIECE:
            yield held[:, :_PIECE]
            held = held[:, _PIECE:]
    if held is not None:
        yield held
