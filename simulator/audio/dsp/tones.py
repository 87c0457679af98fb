"""Finds beeps, ringback and other steady tones. They are no speech, though a speech detector may take them for it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.call_progress import Tone
from simulator.audio.dsp.levels import block_power, level_db, power_ratio, runs_of, smoothed
from simulator.audio.samples import Signal, Span, samples_in, window_of

_RATE, _WINDOW, _HOP = 8000, 320, 160
_HANN = np.hanning(_WINDOW).astype(np.float32)
_QUIETEST = power_ratio(-52)
_LOWEST_HZ = 340  # a dial tone has 350. Below that lie the hums of high voices.
_LOBE_BINS = 3
_IN_TWO_LOBES = 0.9  # of a window's energy. Ambience 15 dB down takes 3%.
_SHORTEST_MS, _FITTED_MS, _NO_VOWEL_MS = 60, 160, 400
_MOST_PARTS, _FITS, _FITS_IN_NOISE = 3, 0.02, 0.08  # the share that the sines leave unexplained
_STANDS_ALONE_DB = 10
_RINGS_MS = 20


def find_tones(signal: Signal, rate: int) -> list[Tone]:
    narrowband = resample(signal, rate, _RATE)
    runs = list(_narrow_runs(narrowband))
    found = []
    for run in runs:
        span = _with_true_edges(narrowband, run)
        touches = [any(abs(edge - each) <= _WINDOW for other in runs if other != run for each in other) for edge in run]
        if span.length >= samples_in(_SHORTEST_MS, _RATE) and _is_no_vowel(narrowband, span, touches):
            middle, half = (span.start + span.end) // 2, min(span.length - 80, samples_in(_FITTED_MS, _RATE)) // 2
            if hz := _sines_in(narrowband[middle - half : middle + half]):
                found.append(Tone(span.start * rate // _RATE, span.end * rate // _RATE, hz))
    return found


def without_tones(signal: Signal, rate: int, tones: Sequence[Tone]) -> Signal:
    """Replaces the tones with the line's own background, so that its noise floor stays what it was."""
    size, margin = rate // 5, samples_in(_RINGS_MS, rate)
    if not tones or len(signal) < size:
        return signal
    blocks = signal[: len(signal) // size * size].reshape(-1, size)
    powers = np.einsum("ij,ij->i", blocks, blocks)
    is_free = np.ones(len(blocks), bool)
    for tone in tones:
        is_free[max(0, tone.start - margin) // size : (tone.end + margin) // size + 1] = False
    free = np.flatnonzero(is_free)[np.argsort(powers[is_free])]
    background = blocks[free[len(free) // 10]] if len(free) else np.zeros(size, np.float32)
    cleared = signal.copy()
    for tone in tones:
        stretch = cleared[max(0, tone.start - margin) : tone.end + margin]
        stretch[:] = np.resize(background, len(stretch))
    return cleared


def _narrow_runs(narrowband: Signal) -> Iterator[Span]:
    """Stretches whose energy stays in the same one or two narrow bands."""
    if len(narrowband) < _WINDOW:
        return
    windows = sliding_window_view(narrowband, _WINDOW)[::_HOP]
    loud = np.flatnonzero(np.einsum("ij,ij->i", windows, windows) > _QUIETEST * _WINDOW)
    lowest = np.zeros(len(windows), int)
    for start in range(0, len(loud), 5000):
        rows = loud[start : start + 5000]
        spectra = np.square(np.abs(np.fft.rfft(windows[rows] * _HANN)))
        total, first = spectra.sum(axis=1), (spectra > spectra.max(axis=1, keepdims=True) / 8).argmax(axis=1)
        for _ in range(2):
            lobe = spectra.argmax(axis=1)[:, None] + np.arange(-_LOBE_BINS, _LOBE_BINS + 1)
            np.put_along_axis(spectra, lobe.clip(0, spectra.shape[1] - 1), 0, axis=1)
        is_narrow = (spectra.sum(axis=1) < (1 - _IN_TWO_LOBES) * total) & (first * _RATE >= _LOWEST_HZ * _WINDOW)
        lowest[rows] = first * is_narrow
    for run in runs_of((lowest[1:] > 0) & (lowest[:-1] > 0) & (np.abs(np.diff(lowest)) <= 2)):
        if run.length >= 2:
            yield Span(run.start * _HOP, run.end * _HOP + _WINDOW)


def _with_true_edges(narrowband: Signal, run: Span) -> Span:
    start = max(0, run.start - _HOP)
    level = smoothed(block_power(narrowband[start : run.end + _HOP], _RATE), 4)
    loud = np.flatnonzero(level > np.median(level) / 8)
    return Span(start + int(loud[0]) * 8, start + (int(loud[-1]) + 1) * 8)


def _is_no_vowel(narrowband: Signal, span: Span, touches_another: list[bool]) -> bool:
    """A vowel can be as pure for a moment, but it is not switched on and off."""
    if span.length >= samples_in(_NO_VOWEL_MS, _RATE):
        return True
    most_db = level_db(narrowband[span.start : span.end]) - _STANDS_ALONE_DB
    before = window_of(narrowband, span.start - 2 * _WINDOW - 40, 2 * _WINDOW)
    after = window_of(narrowband, span.end + 40, 2 * _WINDOW)
    is_long = span.length >= samples_in(_NO_VOWEL_MS / 2, _RATE)
    sides = zip((before, after), touches_another, strict=True)
    return all(level_db(side) < most_db or (touches and is_long) for side, touches in sides)


def _sines_in(piece: Signal) -> tuple[int, ...]:
    """The frequencies of the few steady sines that make up the piece. Empty if it holds anything else."""
    time_s, window = (np.arange(len(piece)) - len(piece) / 2) / _RATE, np.hanning(len(piece))
    left, energy = piece.astype(float), float(piece @ piece)
    hz: list[int] = []
    while len(hz) < _MOST_PARTS and left @ left > _FITS * energy:
        spectrum = np.abs(np.fft.rfft(left * window, _RATE))
        tried = [*hz, int(spectrum.argmax())]
        waves = np.exp(2j * np.pi * np.outer(time_s, tried))
        basis = np.hstack([waves.real, waves.imag, waves.real * time_s[:, None], waves.imag * time_s[:, None]])
        rest = piece - basis @ np.linalg.lstsq(basis, piece, rcond=None)[0]
        if left @ left - rest @ rest < _FITS * energy:
            break
        hz, left = tried, rest
    return tuple(hz) if left @ left < _FITS_IN_NOISE * energy and min(hz) >= _LOWEST_HZ else ()
