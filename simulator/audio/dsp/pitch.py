"""The pitch of a voice, by Boersma's windowed autocorrelation, and whether it holds its notes as in singing."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.levels import power_ratio
from simulator.audio.samples import Signal

RATE = 8000
FRAME = 256

_LAGS = np.arange(RATE // 400, RATE // 70)
_HIGHEST_BIN = 96  # 1.5 kHz: above it there is more noise than harmonics
_OCTAVE_COST = 0.06  # twice the period fits as well as the period itself
_WINDOW = np.hanning(FRAME)
_WINDOW_CORRELATION = np.fft.irfft(np.abs(np.fft.rfft(_WINDOW, 2 * FRAME)) ** 2)[:FRAME] / (_WINDOW @ _WINDOW)
_NOTE_FRAME, _NOTE_HOP, _NOTE_LAG = 800, 320, 4  # 160 ms apart, which is about a syllable
_NOTE_BINS, _BINS_OF_A_FORMANT = slice(20, 200), 15

_Values = NDArray[np.float64]


@cache
def _transforms(kind: np.dtype[np.floating]) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """As matrices, since so few bins and lags are wanted that an FFT takes longer."""
    spectra = np.fft.rfft(np.diag(_WINDOW), 2 * FRAME)[:, :_HIGHEST_BIN]
    correlations = np.fft.irfft(np.eye(_HIGHEST_BIN), 2 * FRAME)[:, :FRAME] / np.maximum(_WINDOW_CORRELATION, 0.05)
    return np.hstack([spectra.real, spectra.imag]).astype(kind), correlations[:, : _LAGS[-1] + 2].astype(kind)


def periodicity(frames: NDArray[np.floating]) -> tuple[_Values, _Values]:
    """Each frame's pitch in Hz, and how periodic it is from 0 to 1."""
    to_spectrum, to_correlation = _transforms(frames.dtype)
    squares = np.square(np.ascontiguousarray(frames) @ to_spectrum)
    correlation = (squares[:, :_HIGHEST_BIN] + squares[:, _HIGHEST_BIN:]) @ to_correlation
    correlation /= correlation[:, :1] + 1e-12
    before, at, after = (correlation[:, _LAGS[0] + step :][:, : len(_LAGS)] for step in (-1, 0, 1))
    peaks = np.where((at >= before) & (at >= after), np.minimum(at, 1), 0)
    best = np.arange(len(frames)), (peaks - _OCTAVE_COST * np.log2(_LAGS)).argmax(axis=1)
    curvature = np.minimum(before[best] - 2 * at[best] + after[best], -1e-9)
    lag = _LAGS[best[1]] + np.clip((before[best] - after[best]) / (2 * curvature), -0.5, 0.5)
    return RATE / lag, np.maximum(peaks[best], 0)


def voiced_semitones(speech: Signal, rate: int) -> _Values:
    """The pitch of each clearly voiced frame, in semitones above 1 Hz."""
    narrowband = resample(speech, rate, RATE)
    if len(narrowband) < FRAME:
        return np.zeros(0)
    frames = sliding_window_view(narrowband, FRAME)[:: FRAME // 2]
    hz, voicing = periodicity(frames)
    power = np.einsum("ij,ij->i", frames, frames)
    semitones: _Values = 12 * np.log2(hz[(voicing > 0.8) & (power > power.max() / power_ratio(20))])
    # What lies nearly an octave from the rest is a doubled or halved period.
    return semitones[np.abs(semitones - np.median(semitones)) < 10] if len(semitones) else semitones


def held_share(sound: Signal, rate: int) -> float:
    """How much of its harmonics stays in place: about 0.1 for speech, and 0.5 for a song."""
    narrowband = resample(sound, rate, RATE)
    if len(narrowband) < _NOTE_FRAME + _NOTE_LAG * _NOTE_HOP:
        return 0
    frames = sliding_window_view(narrowband, _NOTE_FRAME)[::_NOTE_HOP] * np.hanning(_NOTE_FRAME)
    spectra = np.abs(np.fft.rfft(frames))[:, _NOTE_BINS]
    loudness, roots = np.linalg.norm(spectra, axis=1), np.sqrt(spectra)
    padded = np.pad(roots, ((0, 0), (_BINS_OF_A_FORMANT // 2,) * 2), "edge")
    harmonics = roots - sliding_window_view(padded, _BINS_OF_A_FORMANT, axis=1).mean(axis=2)
    harmonics /= np.linalg.norm(harmonics, axis=1, keepdims=True) + 1e-9
    alike = np.einsum("ij,ij->i", harmonics[_NOTE_LAG:], harmonics[:-_NOTE_LAG])
    return round(float(np.average(alike, weights=np.sqrt(loudness[_NOTE_LAG:] * loudness[:-_NOTE_LAG]) + 1e-12)), 3)
