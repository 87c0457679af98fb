"""Whether a sound holds its notes, as singing does and speech does not."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from simulator.audio.codecs.files import resample
from simulator.audio.samples import Signal

_RATE = 8000
_NOTE_FRAME, _NOTE_HOP, _NOTE_LAG = 800, 320, 4  # 160 ms apart, which is about a syllable
_NOTE_BINS, _BINS_OF_A_FORMANT = slice(20, 200), 15


def held_share(sound: Signal, rate: int) -> float:
    """How much of its harmonics stays in place: about 0.1 for speech, and 0.5 for a song."""
    narrowband = resample(sound, rate, _RATE)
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
