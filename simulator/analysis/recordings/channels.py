"""Gets the two sides of a call out of one file or two, and refuses what cannot hold them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simulator.audio.codecs.decoding import ChannelLayout, decoded, decoded_tracks, layout_of
from simulator.audio.codecs.files import resample
from simulator.audio.samples import Signal
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import named_file, named_option, worded
from simulator.tape.tape import MAX_RECORDING_RATE

_TELEPHONE_RATE = 8000
_SAME_MIX = 0.98  # correlation. A lossy codec makes the two copies of a mix differ a little.
_SILENT = 1e-4  # of the other channel's energy: what a lossy codec leaks into an empty one
_SAME_START_S = 0.15  # codecs differ in the lead that they add
_BLOCK = 1 << 20


class Channels(NamedTuple):
    left: Signal
    right: Signal
    rate: int


def _advice() -> str:
    export = "Export the call with each side on its own channel"
    return worded(
        f"{export}, or give two files: CALLER_FILE --agent AGENT_FILE.",
        program=f'{export}, or send two files: the caller\'s as "recording", and "agent".',
        page=f"{export}.",
    )


def read_stereo(path: Path) -> Channels:
    rows, rate = _read_channels(path)
    check_stereo(rows, path)
    return Channels(rows[0], rows[1], rate)


def _read_channels(path: Path) -> tuple[list[Signal], int]:
    pieces = list(decoded_call(path))
    rows = range(len(pieces[0][0]))
    return [np.concatenate([piece[row] for piece, _ in pieces], dtype=np.float32) for row in rows], pieces[0][1]


def decoded_call(path: Path, rate: int | None = None) -> Iterator[tuple[Signal, int]]:
    """Decodes a piece at a time, with a row for each channel, or for each track if each side has its own."""
    layout = layout_of(path)
    if len(layout.channels) == 1:
        yield from decoded(path, lambda file_rate: rate or _line_rate(file_rate))
        return
    sides, rate = _sides_among_tracks(path, layout), rate or _line_rate(layout.rate)
    for piece in decoded_tracks(path, layout, rate):
        yield np.stack([piece[rows].mean(axis=0) for rows in sides]), rate


def _sides_among_tracks(path: Path, layout: ChannelLayout) -> list[list[int]]:
    """The rows of each side. A browser makes every track stereo, so only the sound tells what a track holds."""
    count = sum(layout.channels)
    tracks = [rows.tolist() for rows in np.split(np.arange(count), np.cumsum(layout.channels)[:-1])]
    shared = np.zeros((count, count))
    if count > len(tracks):
        for piece in decoded_tracks(path, layout, _TELEPHONE_RATE):
            shared += np.einsum("ai,bi->ab", piece, piece, dtype=np.float64)
    of_two_sounds = [rows for rows in tracks if not _is_one_sound(shared[np.ix_(rows, rows)])]
    if len(tracks) == 2 and not of_two_sounds:
        return tracks
    for rows in (rows for rows in of_two_sounds if len(rows) == 2):
        explained = np.einsum("ra,rs,sa->a", shared[rows], np.linalg.pinv(shared[np.ix_(rows, rows)]), shared[rows])
        if np.all(explained >= _SAME_MIX**2 * shared.diagonal()):  # the other tracks are only mixes of this one
            return [[row] for row in rows]
    cause = ", of which one has different sound on each channel" if len(tracks) == 2 else ""
    message = f"has {len(tracks)} audio tracks{cause}, so it is not clear which are the two sides. {_advice()}"
    raise InputError(Problem(message, str(path)))


def _is_one_sound(shared: NDArray[np.float64]) -> bool:
    """Whether a track's channels all carry the same sound. `shared` holds their dot products."""
    energies = shared.diagonal()
    loudest = energies.argmax()
    is_a_copy = np.abs(shared[loudest]) > _SAME_MIX * np.sqrt(energies * energies[loudest])
    return bool(np.all(is_a_copy | (energies <= _SILENT * energies[loudest])))


def check_stereo(rows: Sequence[Signal], path: Path, advice: str = "") -> None:
    advice = advice or _advice()
    if len(rows) == 1:
        raise InputError(
            Problem(f"has one channel, and overlaps cannot be measured in a mono mix. {advice}", str(path))
        )
    if len(rows) > 2:
        raise InputError(Problem(f"has {len(rows)} channels, and a call has two. {advice}", str(path)))
    if are_one_mix(rows[0], rows[1]):
        raise InputError(Problem(f"has two identical channels, so it is a mono mix. {advice}", str(path)))


def check_one_side(rows: Sequence[Signal], path: Path) -> None:
    if len(rows) > 2 or (len(rows) == 2 and all(_energy(row, row) for row in rows) and not are_one_mix(*rows)):
        option = named_option("--agent")
        message = f"has different sound on each channel. With {option}, each file holds one side of the call."
        raise InputError(Problem(message, str(path)))


def check_pair(caller: Signal, agent: Signal, caller_file: Path, agent_file: Path) -> None:
    if are_one_mix(caller, agent):
        message = f"is identical to {named_file(caller_file)}. Each file holds one side of the call."
        raise InputError(Problem(message, str(agent_file)))
    # Matroska files of one session share its clock. In other formats a start time is only the codec's or the muxer's.
    starts = [layout.start_s * layout.is_matroska for layout in map(layout_of, (caller_file, agent_file))]
    if abs(starts[0] - starts[1]) > _SAME_START_S:
        message = (
            f"starts at {starts[1]:.2f} s, and {named_file(caller_file)} at {starts[0]:.2f} s. "
            "Put them on one clock, in one file: "
            "ffmpeg -copyts -i CALLER_FILE -i AGENT_FILE -map 0:a -map 1:a -c copy call.mkv"
        )
        raise InputError(Problem(message, str(agent_file)))


def read_pair(caller_file: Path, agent_file: Path) -> Channels:
    """The two must start at the same moment. The caller goes left."""
    found = [_read_channels(path) for path in (caller_file, agent_file)]
    for path, (rows, _) in zip((caller_file, agent_file), found, strict=True):
        check_one_side(rows, path)
    rate = max(own_rate for _, own_rate in found)
    sides = [resample(np.mean(rows, axis=0), own_rate, rate) for rows, own_rate in found]
    caller, agent = (np.pad(side, (0, max(map(len, sides)) - len(side))) for side in sides)
    check_pair(caller, agent, caller_file, agent_file)
    return Channels(caller, agent, rate)


def _line_rate(file_rate: int) -> int:
    return _TELEPHONE_RATE if file_rate <= _TELEPHONE_RATE else MAX_RECORDING_RATE


def _energy(first: Signal, second: Signal) -> float:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
    return sum(float(np.einsum("i,i", first[block], second[block], dtype=np.float64)) for block in blocks)


def are_one_mix(left: Signal, right: Signal) -> bool:
    left_energy, right_energy, shared = _energy(left, left), _energy(right, right), _energy(left, right)
    is_one_faint = min(left_energy, right_energy) < max(left_energy, right_energy) / 100  # then it is only bleed
    return not is_one_faint and abs(shared) > _SAME_MIX * np.sqrt(left_energy * right_energy)
