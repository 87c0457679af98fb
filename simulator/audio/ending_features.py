"""The shape of a phrase's last moments, as numbers. Always of the telephone band, so that every line judges alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simulator.audio.edges import edge_threshold
from simulator.audio.files import resample
from simulator.audio.levels import SILENT_POWER, block_power, power_ratio, smoothed
from simulator.audio.pitch import FRAME, RATE, periodicity
from simulator.audio.samples import Signal

BEFORE_MS, AFTER_MS = 760, 140  # what is looked at, around the end

Vector = NDArray[np.float64]

# Milliseconds from the edge. The level is averaged between each two, most finely where a cut differs most.
_STEPS = np.array([
    -600, -500, -420, -350, -290, -240, -200, -170, -140, -120, -100, -85, -70, -58, -46, -36, -28, -21, -15, -10, -6,
    -3, 0, 3, 6, 10, 15, 22, 32, 45, 65, 90, 120,
])  # fmt: skip
_TAIL = slice(17, None)
_BAND_BINS = np.array([6, 26, 64, 128, 192])  # from 90 Hz, 400, 1,000, 2,000 and 3,000
_STRETCHES = ((0, 2), (2, 5), (5, 9), (9, 14), (14, 22), (22, 34))  # of frames, counted back from the edge
_HOP = FRAME // 2
_DEEPEST = power_ratio(-58)
_BLOCK = RATE // 1000


@dataclass(frozen=True)
class EndingShape:
    levels_db: Vector  # against the peak
    rest: Vector
    final_db: float
    drop_db: float  # from just before the edge to just after it

    @property
    def tail(self) -> Vector:
        return self.levels_db[_TAIL]


def ending_shape(around_end: Signal, rate: int, floor: float) -> EndingShape:
    """`around_end` runs from BEFORE_MS before the end to AFTER_MS after it. `floor` is the background's power."""
    signal = np.pad(resample(around_end, rate, RATE), (-_STEPS[0] * _BLOCK, AFTER_MS * _BLOCK))
    power = block_power(signal, RATE)
    level = smoothed(power)
    latest = BEFORE_MS - _STEPS[0] + 10
    peak = max(float(level[:latest].max()), SILENT_POWER)
    audible = np.flatnonzero(np.minimum(level, power)[:latest] >= edge_threshold(peak, floor))
    edge = max(int(audible[-1]) + 1, -_STEPS[0]) if len(audible) else latest
    depth = max(floor / peak, _DEEPEST)
    total = np.concatenate([[0], np.cumsum(power / peak)])
    levels_db = 10 * np.log10(np.maximum(np.diff(total[edge + _STEPS]) / np.diff(_STEPS), depth))
    frames = sliding_window_view(signal[: edge * _BLOCK] / np.sqrt(peak), FRAME)[::-_HOP][: _STRETCHES[-1][1]]
    before, after = (max(float(power[edge + a : edge + a + 8].mean()) / peak, depth) for a in (-8, 3))
    rest = np.concatenate([[10 * np.log10(depth)], _voice(frames, depth)])
    return EndingShape(levels_db, rest, 10 * np.log10(before), 10 * np.log10(before / after))


def _voice(frames: Vector, depth: float) -> Vector:
    """At the end of a sentence, speech slows, its pitch moves and its voicing fades. Under a fade-out they do not."""
    window = np.hanning(FRAME)
    spectra = np.abs(np.fft.rfft(frames * window, 2 * FRAME)) ** 2 / (window @ window) / FRAME
    bands = np.add.reduceat(spectra, _BAND_BINS, axis=1) + depth / len(_BAND_BINS)
    loudness = bands.sum(axis=1, keepdims=True)
    colour = 10 * np.log10(bands / loudness)
    colour -= np.average(colour, axis=0, weights=np.sqrt(loudness[:, 0]))
    change = np.abs(colour[2:] - colour[:-2]).mean(axis=1)
    hz, voicing = periodicity(frames)
    is_voiced = (voicing > 0.7) & (loudness[:, 0] > power_ratio(-30))
    semitones = 12 * np.log2(hz)
    semitones = np.clip(semitones - np.median(semitones[is_voiced]), -8, 8) if is_voiced.any() else 0 * hz
    voiced_pitch = _sums(semitones * is_voiced) / np.maximum(1, _sums(is_voiced))
    return np.column_stack([_means(change), _means(voicing), voiced_pitch, _means(colour[:, ::2].T).T]).ravel()


def _sums(by_frame: NDArray[Any]) -> Vector:
    """Over each stretch."""
    return np.add.reduceat(by_frame, [start for start, _ in _STRETCHES], axis=-1, dtype=np.float64)


def _means(by_frame: Vector) -> Vector:
    return _sums(by_frame) / _sums(np.ones(by_frame.shape[-1]))


def features(shape: EndingShape, usual: EndingShape | None) -> Vector:
    """`usual` is an ending of the same voice that was not disturbed. Some agents trim their tails, and some do not."""
    compared = np.concatenate([[1], usual.tail]) if usual else np.concatenate([[0], np.full_like(shape.tail, -40)])
    return np.concatenate([shape.levels_db, shape.rest, compared])
