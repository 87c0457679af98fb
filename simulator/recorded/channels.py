"""Gets the two sides of a call out of one file or two, and refuses what cannot hold them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simulator.audio.files import read_channels, resample
from simulator.audio.samples import Signal
from simulator.caller.tape import MAX_RECORDING_RATE
from simulator.spec.errors import InputError, Problem

_TELEPHONE_RATE = 8000
_SAME_MIX = 0.98  # correlation. A lossy codec makes the two copies of a mix differ a little.
_BLOCK = 1 << 20
_MEND = "Export the call with each side on its own channel, or give two files: CALLER_FILE --agent AGENT_FILE."


class Channels(NamedTuple):
    left: Signal
    right: Signal
    rate: int


def read_stereo(path: Path) -> Channels:
    rows, rate = read_channels(path, line_rate)
    check_stereo(rows, path)
    return Channels(rows[0], rows[1], rate)


def check_stereo(rows: Sequence[Signal], path: Path, mend: str = _MEND) -> None:
    if len(rows) == 1:
        raise InputError(Problem(f"has one channel, and overlaps cannot be measured in a mono mix. {mend}", str(path)))
    if len(rows) > 2:
        raise InputError(Problem(f"has {len(rows)} channels, and a call has two. {mend}", str(path)))
    if are_one_mix(rows[0], rows[1]):
        raise InputError(Problem(f"has two identical channels, so it is a mono mix. {mend}", str(path)))


def check_one_side(rows: Sequence[Signal], path: Path) -> None:
    if len(rows) > 2 or (len(rows) == 2 and all(_energy(row, row) for row in rows) and not are_one_mix(*rows)):
        message = "has different sound on each channel. With --agent, each file holds one side of the call."
        raise InputError(Problem(message, str(path)))


def check_pair(caller: Signal, agent: Signal, caller_file: Path, agent_file: Path) -> None:
    if are_one_mix(caller, agent):
        message = f"is identical to {caller_file}. Each file holds one side of the call."
        raise InputError(Problem(message, str(agent_file)))


def read_pair(caller_file: Path, agent_file: Path) -> Channels:
    """The two must start at the same moment. The caller goes left."""
    found = [read_channels(path, line_rate) for path in (caller_file, agent_file)]
    for path, (rows, _) in zip((caller_file, agent_file), found, strict=True):
        check_one_side(rows, path)
    rate = max(own_rate for _, own_rate in found)
    sides = [resample(np.mean(rows, axis=0), own_rate, rate) for rows, own_rate in found]
    caller, agent = (np.pad(side, (0, max(map(len, sides)) - len(side))) for side in sides)
    check_pair(caller, agent, caller_file, agent_file)
    return Channels(caller, agent, rate)


def line_rate(file_rate: int) -> int:
    return _TELEPHONE_RATE if file_rate <= _TELEPHONE_RATE else MAX_RECORDING_RATE


def _energy(first: Signal, second: Signal) -> float:
    blocks = (slice(start, start + _BLOCK) for start in range(0, len(first), _BLOCK))
    return sum(float(np.einsum("i,i", first[block], second[block], dtype=np.float64)) for block in blocks)


def are_one_mix(left: Signal, right: Signal) -> bool:
    left_energy, right_energy, shared = _energy(left, left), _energy(right, right), _energy(left, right)
    is_one_faint = min(left_energy, right_energy) < max(left_energy, right_energy) / 100  # then it is only bleed
    return not is_one_faint and abs(shared) > _SAME_MIX * np.sqrt(left_energy * right_energy)
