"""Sounds that no installed package has a recording of, made from noise and pulses."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Wave = NDArray[np.float64]
_Spectrum = Callable[[Wave], Wave]
_Curve = Sequence[tuple[float, float]]  # seconds, and a value


def _shaped(wave: Wave, rate: int, spectrum: _Spectrum) -> Wave:
    hz = np.fft.rfftfreq(len(wave), 1 / rate).astype(np.float64)
    shaped = np.fft.irfft(np.fft.rfft(wave) * spectrum(hz), len(wave))
    return np.asarray(shaped / shaped.std())


def _noise(seconds: float, rate: int, spectrum: _Spectrum) -> Wave:
    return _shaped(np.random.default_rng(0).standard_normal(round(seconds * rate)), rate, spectrum)


def _peak(hz: Wave, centre_hz: float | Wave, width_hz: float) -> Wave:
    return 1 / (1 + ((hz - centre_hz) / width_hz) ** 2)


def _burst(seconds: float, rate: int, at: float, decay: float) -> Wave:
    since = np.maximum(np.arange(round(seconds * rate)) / rate - at, 0)
    return np.asarray(np.minimum(since / 0.008, 1) * np.exp(-since / decay))


def _curve(seconds: float, rate: int, points: _Curve) -> Wave:
    times, values = np.array(points).T
    line = np.interp(np.arange(round(seconds * rate)) / rate, times, values)
    window = np.hanning(rate // 50)
    smooth = np.convolve(np.pad(line, len(window), "edge"), window / window.sum(), "same")
    return np.asarray(smooth[len(window) : -len(window)])


def _throat(pitch_hz: Wave, rate: int, spectrum: _Spectrum, roughness: float) -> Wave:
    """Harmonics of a pitch that wavers, as no real one is steady."""
    seconds = len(pitch_hz) / rate
    wavering = 1 + roughness * _noise(seconds, rate, lambda hz: _peak(hz, 10, 25))
    phase = 2 * np.pi * np.cumsum(pitch_hz * wavering) / rate
    numbers = np.arange(1, int(0.45 * rate / pitch_hz.max()))[:, None]
    wave = (spectrum(numbers * pitch_hz) * np.sin(numbers * phase + 0.1 * numbers**2)).sum(axis=0)
    return np.asarray(wave / wave.std())


def _nose(hz: Wave) -> Wave:
    """A closed mouth: a strong low resonance, a dip near 800 Hz, and little above."""
    return _peak(hz, 250, 110) + 0.05 * _peak(hz, 1100, 150) + 0.03 * _peak(hz, 2200, 250)


def _mouth(hz: Wave) -> Wave:
    return _peak(hz, 520, 150) + 0.5 * _peak(hz, 1400, 200) + 0.25 * _peak(hz, 2500, 250)


def hum(pitch_hz: float, rate: int, *, assents: bool) -> Wave:
    """Assent is two pulses with a breath between, the second higher: "mm-hm". Else it is one that falls: "hmm"."""
    seconds, tune, voice, breath = _ASSENT if assents else _MUSING
    pitch = pitch_hz * _curve(seconds, rate, tune)
    voiced = _throat(pitch, rate, _nose, 0.006) * _curve(seconds, rate, voice)
    air = _noise(seconds, rate, lambda hz: 0.5 * _peak(hz, 300, 150) + _peak(hz, 1200, 300) + _peak(hz, 2300, 400))
    return voiced + air * _curve(seconds, rate, breath)


_ASSENT = (
    0.52,
    ((0, 0.95), (0.17, 0.9), (0.31, 1.05), (0.44, 1.25), (0.52, 1.28)),
    ((0, 0), (0.01, 0), (0.03, 0.9), (0.17, 0.9), (0.21, 0.05), (0.27, 0.05), (0.31, 1), (0.43, 0.9), (0.51, 0)),
    ((0, 0), (0.05, 0.004), (0.17, 0.006), (0.23, 0.05), (0.31, 0.008), (0.51, 0)),
)
_MUSING = (
    0.48,
    ((0, 1.15), (0.12, 1.15), (0.48, 0.85)),
    ((0, 0), (0.06, 0), (0.12, 1), (0.34, 0.8), (0.47, 0)),
    ((0, 0), (0.04, 0.04), (0.12, 0.006), (0.47, 0)),
)


def mumble(pitch_hz: float, rate: int) -> Wave:
    """A loop of syllables that say nothing, at a level of 1. Detectors take it for speech, and a steady tone not."""
    seconds = 2.0
    beat = np.linspace(0, 2 * np.pi, round(seconds * rate), endpoint=False)
    pitch = pitch_hz * (1 + 0.12 * np.sin(3 * beat) + 0.06 * np.sin(7 * beat))
    first_hz, second_hz = 500 + 200 * np.cos(6 * beat), 1500 + 500 * np.sin(3 * beat)

    def vowel(hz: Wave) -> Wave:
        return _peak(hz, first_hz, 90) + 0.5 * _peak(hz, second_hz, 120) + 0.2 * _peak(hz, 2500, 200) + 0.6 * _nose(hz)

    wave = _throat(pitch, rate, vowel, 0.006) * (0.15 + 0.85 * np.abs(np.cos(3 * beat)))
    return np.asarray(wave / wave.std())


def car(rate: int) -> Wave:
    return _noise(20, rate, lambda hz: hz / (hz + 60) / (1 + (hz / 250) ** 1.3))


def cough(rate: int) -> Wave:
    """Two bursts of breath, each closed by a grunt of the voice."""
    seconds = 0.52
    breath = _noise(seconds, rate, _mouth) * (_burst(seconds, rate, 0, 0.045) + 0.8 * _burst(seconds, rate, 0.23, 0.05))
    pitch = _curve(seconds, rate, ((0, 230), (0.18, 160), (0.25, 210), (0.5, 130)))
    grunts = ((0, 0), (0.04, 0), (0.08, 0.4), (0.15, 0.3), (0.19, 0), (0.27, 0), (0.32, 0.4), (0.42, 0.3), (0.5, 0))
    return breath + _throat(pitch, rate, _mouth, 0.03) * _curve(seconds, rate, grunts)


def ahem(rate: int) -> Wave:
    """A throat being cleared. Silero, which passes over a cough, takes it for speech."""
    seconds = 0.54
    pitch = 105 * _curve(seconds, rate, ((0, 1), (0.13, 0.95), (0.2, 1.25), (0.54, 0.85)))
    opened = ((0, 0), (0.02, 0.6), (0.1, 0.5), (0.14, 0), (0.2, 0), (0.23, 1), (0.28, 0.8), (0.34, 0))
    closed = ((0, 0), (0.02, 0.5), (0.1, 0.5), (0.14, 0.05), (0.2, 0.05), (0.24, 0.8), (0.44, 0.7), (0.53, 0))
    voice = sum(
        _throat(pitch, rate, shape, 0.018) * _curve(seconds, rate, level)
        for shape, level in ((_mouth, opened), (_nose, closed))
    )
    bursts = 0.5 * _burst(seconds, rate, 0, 0.03) + _burst(seconds, rate, 0.16, 0.045)
    return voice + 0.6 * _noise(seconds, rate, _mouth) * bursts


def dog(rate: int) -> Wave:
    seconds = 0.55

    def jaws(hz: Wave) -> Wave:
        return _peak(hz, 650, 250) + 0.6 * _peak(hz, 1250, 250) + 0.15 * _peak(hz, 2400, 400)

    pitch = _curve(seconds, rate, ((0, 300), (0.06, 480), (0.2, 250), (0.31, 290), (0.37, 460), (0.52, 230)))
    barks = ((0, 0), (0.01, 0), (0.03, 1), (0.1, 0.7), (0.2, 0), (0.32, 0), (0.34, 0.9), (0.42, 0.6), (0.53, 0))
    return (_throat(pitch, rate, jaws, 0.025) + 0.3 * _noise(seconds, rate, jaws)) * _curve(seconds, rate, barks)


def door(rate: int) -> Wave:
    thud = _noise(0.5, rate, lambda hz: _peak(hz, 0, 300)) * _burst(0.5, rate, 0.05, 0.07)
    latch = _noise(0.5, rate, lambda hz: _peak(hz, 2200, 600)) * _burst(0.5, rate, 0, 0.012)
    return thud + latch


def notification(rate: int) -> Wave:
    phase = 2 * np.pi * np.arange(round(0.55 * rate)) / rate
    first_note = np.sin(880 * phase) * _burst(0.55, rate, 0, 0.08)
    return np.asarray(first_note + np.sin(1320 * phase) * _burst(0.55, rate, 0.14, 0.08))


def across_a_room(loop: Wave, rate: int, lowest_hz: float) -> Wave:
    """Duller, and with 0.3 s of reverberation, which wraps round as the loop does."""
    response = _noise(0.3, rate, np.ones_like) * _burst(0.3, rate, 0.01, 0.045)
    response *= 0.5 / np.sqrt(response @ response)
    response[0] = 1
    heard = np.fft.irfft(np.fft.rfft(loop) * np.fft.rfft(response, len(loop)), len(loop))
    return _shaped(heard, rate, lambda hz: hz**2 / (hz**2 + lowest_hz**2) / (1 + (hz / 3500) ** 2))
