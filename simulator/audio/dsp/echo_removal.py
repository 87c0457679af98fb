"""Takes the other side's echo, or its bleed between microphones, out of a recorded channel.

The echo's delay is followed through the call, a filter is fitted to its colour, and the copy is subtracted.
A room or a codec leaves some of it behind, so the level of what may remain is returned too.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.audio.dsp.levels import SILENT_POWER, Power, block_power, decibels, power_ratio, smoothed
from simulator.audio.samples import Samples, Signal, samples_in, window_of

MAX_ECHO_DELAY_MS = 1000

_PIECE_MS = 500
_PIECES_AT_A_TIME = 4
_EARLIEST_MS = 2  # two microphones may hear a voice at almost the same time
_SURE_PEAK = 9.0  # in standard deviations of the correlation
_SURE_ALONE = 25.0
_FILTER_MS = 128
_MAX_FITTED_FRAMES = 3000
_ROOM_DECAY_DB_PER_MS = 0.15
_AUDIBLE = power_ratio(-65)


@dataclass(frozen=True)
class LineEcho:
    delay: Samples
    gain_db: float
    level: Power  # of the echo before it was removed, in each block
    remains: Power  # the most that may be left of it


class _EchoSegment(NamedTuple):
    start: Samples
    heard: Signal
    source: Signal  # what was sent, from the longest delay before it


def remove_echo(
    heard: Signal, sent: Signal, rate: int, *, sent_is_ours: bool = False
) -> tuple[Signal, LineEcho | None]:
    piece = samples_in(_PIECE_MS, rate)
    delays = _delays(heard, sent, piece, rate, sent_is_ours)
    if not delays or len(heard) < 2 * piece:
        return heard, None
    known = np.array(list(delays))
    aligned = np.zeros_like(heard)
    for start in range(0, len(heard), piece):
        delay = delays[int(known[np.abs(known - start).argmin()])]
        aligned[start : start + piece] = window_of(sent, start - delay, min(piece, len(heard) - start))
    copy = _filtered(aligned, heard, samples_in(_FILTER_MS, rate))
    rest = _subtracted(heard, copy, samples_in(10, rate))
    source, echo, before, after = (smoothed(block_power(signal, rate), 30) for signal in (aligned, copy, heard, rest))
    is_echo_alone = (source > source.max() / power_ratio(22)) & (before < source) & (before < 8 * echo)
    left = float(np.percentile(after[is_echo_alone] / source[is_echo_alone], 90)) if is_echo_alone.any() else 0.0
    gain = float(echo.sum() / source.sum())
    reach = _with_reverberation(source)
    return rest, LineEcho(int(np.median(list(delays.values()))), decibels(gain), reach * gain, reach * left * 3)


def _delays(heard: Signal, sent: Signal, piece: Samples, rate: int, sent_is_ours: bool) -> dict[Samples, Samples]:
    """The echo's delay in each piece that shows one, by the phase transform (GCC-PHAT)."""
    latest, earliest = samples_in(MAX_ECHO_DELAY_MS, rate), samples_in(_EARLIEST_MS, rate)
    found: dict[Samples, tuple[Samples, float]] = {}
    for (start, here, source), correlation in _correlations(_audible_pieces(heard, sent, piece, latest, earliest)):
        best = int(correlation[: latest + earliest + 1].argmax())
        nearby = correlation[max(0, best - piece // 4) : best + piece // 4]
        peak = float(correlation[best] / np.sqrt(np.mean(nearby**2) + 1e-20))
        original = source[best : best + piece]
        is_the_copy = sent_is_ours or latest - best > 10 * earliest or original @ original > here @ here
        if peak > _SURE_PEAK and is_the_copy:  # with no delay, only the level says which of the two is the echo
            found[start] = latest - best, peak
    delays = np.array([delay for delay, _ in found.values()])
    return {
        start: delay
        for start, (delay, peak) in found.items()
        if peak > _SURE_ALONE or np.count_nonzero(np.abs(delays - delay) <= earliest) > 1
    }


def _audible_pieces(
    heard: Signal, sent: Signal, piece: Samples, latest: Samples, earliest: Samples
) -> Iterator[_EchoSegment]:
    for start in range(0, len(heard) - piece + 1, piece):
        here = heard[start : start + piece]
        if here @ here >= _AUDIBLE * piece / 100:
            source = window_of(sent, start - latest, latest + piece + earliest)
            if source @ source >= _AUDIBLE * piece / 100:
                yield _EchoSegment(start, here, source)


def _correlations(pieces: Iterator[_EchoSegment]) -> Iterator[tuple[_EchoSegment, Signal]]:
    """numpy transforms rows side by side, and stays in single precision only if it has a `norm`."""
    while some := list(islice(pieces, _PIECES_AT_A_TIME)):
        length, size = len(some[0].heard), 1 << len(some[0].source).bit_length()
        heard, sources = np.zeros((2, len(some), size), np.float32)
        for row, each in enumerate(some):
            heard[row, :length], sources[row, : len(each.source)] = each.heard * _taper(length), each.source
        cross = np.fft.rfft(sources, norm="ortho") * np.fft.rfft(heard, norm="ortho").conj()
        magnitude = np.abs(cross)
        cross *= 1 / (magnitude + (1e-4 * magnitude.mean(axis=1, keepdims=True) + 1e-20))
        yield from zip(some, np.abs(np.fft.irfft(cross, size)), strict=True)


@cache
def _taper(length: Samples) -> Signal:
    return np.sqrt(np.hanning(length)).astype(np.float32)


def _filtered(source: Signal, heard: Signal, size: Samples) -> Signal:
    """Least squares, weighted again by what is left over, so that the other voice does not bend the filter."""
    from scipy.signal import oaconvolve

    frames = [sliding_window_view(signal, size)[:: size // 2] for signal in (source, heard)]
    loudest = np.argsort(np.einsum("ij,ij->i", frames[0], frames[0]))[-_MAX_FITTED_FRAMES:]
    x, y = (np.fft.rfft(each[loudest] * np.hanning(size)) for each in frames)
    x_power = np.abs(x) ** 2
    response = np.zeros(x.shape[1], complex)
    for _ in range(3):
        left_over = np.mean(np.abs(y - response * x) ** 2, axis=1)
        weight = 1 / (left_over + 1e-5 * x_power.mean())
        denominator = weight @ x_power
        response = weight @ (y * x.conj()) / (denominator + 1e-6 * denominator.mean())
    taps = np.roll(np.fft.irfft(response), size // 2) * np.hanning(size + 1)[:-1] ** 0.25
    return np.asarray(oaconvolve(source, taps.astype(np.float32))[size // 2 :][: len(source)], np.float32)


def _subtracted(heard: Signal, copy: Signal, block: Samples) -> Signal:
    """Where the echo never came, as in a lost packet, subtracting would put it there."""
    rest = heard - copy
    before, after = (signal[: len(heard) // block * block].reshape(-1, block) for signal in (heard, rest))
    is_worse = np.einsum("ij,ij->i", after, after) > 4 * np.einsum("ij,ij->i", before, before)
    after[is_worse] = before[is_worse]
    return rest


def _with_reverberation(level: Power) -> Power:
    ramp = np.arange(len(level)) * _ROOM_DECAY_DB_PER_MS
    return np.asarray(10 ** ((np.maximum.accumulate(10 * np.log10(level + SILENT_POWER / 100) + ramp) - ramp) / 10))
