"""Noise beds and distracting sounds: recordings that ship with livekit-agents, synthesised ones, or a user's file."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from simulator.audio.files import packaged_file, read_mono
from simulator.audio.levels import active_level_db, gain, level_db
from simulator.audio.samples import Signal, samples_in
from simulator.spec.errors import InputError
from simulator.spec.references import BEDS, SOUNDS
from simulator.speech.cache import cached_clip, file_identity
from simulator.speech.lines import SPEECH_LEVEL_DB, Clip, recorded_line, trimmed

_RECORDINGS = {
    "cafe": "crowded-room.ogg",
    "office": "office-ambience.ogg",
    "street": "city-ambience.ogg",
    "keyboard": "keyboard-typing.ogg",
    "typing": "keyboard-typing2.ogg",
}
_CROSSFADE_MS = 250
_LEVELLING_MS = 1500

_Wave = NDArray[np.float64]


def bed(name_or_file: str, rate: int) -> Clip:
    """A loop with no seam, at 0 dBFS, so that a gain sets its level."""

    def render() -> Signal:
        if name_or_file not in BEDS:
            loop = _looped(read_mono(Path(name_or_file), rate), rate)
        else:
            loop = _levelled(_looped(_built_in(name_or_file, rate), rate), rate)
        if level_db(loop) < -90:
            raise InputError(f"{name_or_file}: is silent, so it cannot be a noise bed")
        return loop / np.float32(gain(level_db(loop)))

    source = name_or_file if name_or_file in BEDS else file_identity(name_or_file)
    return Clip(*cached_clip(["bed", source, rate], render))


def distraction(name_or_file: str, rate: int) -> Clip:
    """A built-in sound is as loud as speech. A file is played as it is."""
    if name_or_file not in SOUNDS:
        return recorded_line(name_or_file, rate)

    def render() -> Signal:
        sound = trimmed(_built_in(name_or_file, rate)[: 3 * rate // 2], rate, name_or_file)
        return sound * np.float32(min(gain(SPEECH_LEVEL_DB - active_level_db(sound, rate)), 0.8 / np.abs(sound).max()))

    return Clip(*cached_clip(["sound", name_or_file, rate], render))


def is_synthesised(name: str) -> bool:
    return name not in _RECORDINGS


def _built_in(name: str, rate: int) -> Signal:
    if not is_synthesised(name):
        return read_mono(packaged_file("livekit-agents", f"livekit/agents/resources/{_RECORDINGS[name]}"), rate)
    return _SYNTHESISED[name](rate).astype(np.float32)


def _looped(signal: Signal, rate: int) -> Signal:
    overlap = min(samples_in(_CROSSFADE_MS, rate), len(signal) // 4)
    angle = np.linspace(0, np.pi / 2, overlap, dtype=np.float32)
    loop = signal[: len(signal) - overlap].copy()
    loop[:overlap] = loop[:overlap] * np.sin(angle) + signal[len(loop) :] * np.cos(angle)
    return np.tile(loop, -(-rate // len(loop)))  # at least a second, so that a frame wraps at most once


def _levelled(loop: Signal, rate: int) -> Signal:
    """Even out slow swells, so that the SNR holds for whichever stretch a call hears."""
    window = np.zeros(len(loop))
    width = samples_in(_LEVELLING_MS, rate)
    window[:width] = np.hanning(width) / np.hanning(width).sum()
    power = np.fft.irfft(np.fft.rfft(np.square(loop)) * np.fft.rfft(np.roll(window, -width // 2)), len(loop))
    return np.asarray(loop / np.sqrt(np.maximum(power, power.mean() / 20)), np.float32)


def _noise(seconds: float, rate: int, spectrum: Callable[[_Wave], _Wave]) -> _Wave:
    length = round(seconds * rate)
    white = np.fft.rfft(np.random.default_rng(0).standard_normal(length))
    return np.fft.irfft(white * spectrum(np.fft.rfftfreq(length, 1 / rate).astype(np.float64)), length)


def _peak(hz: _Wave, centre_hz: float, width_hz: float) -> _Wave:
    return 1 / (1 + ((hz - centre_hz) / width_hz) ** 2)


def _burst(seconds: float, rate: int, at: float, decay: float) -> _Wave:
    since = np.maximum(np.arange(round(seconds * rate)) / rate - at, 0)
    return np.asarray(np.minimum(since / 0.008, 1) * np.exp(-since / decay))


def _car(rate: int) -> _Wave:
    return _noise(20, rate, lambda hz: hz / (hz + 60) / (1 + (hz / 250) ** 1.3))


def _cough(rate: int) -> _Wave:
    breath = _noise(0.55, rate, lambda hz: _peak(hz, 450, 220) + _peak(hz, 1400, 220) + _peak(hz, 2500, 220))
    return breath * (_burst(0.55, rate, 0, 0.05) + 0.7 * _burst(0.55, rate, 0.22, 0.06))


def _door(rate: int) -> _Wave:
    thud = _noise(0.5, rate, lambda hz: _peak(hz, 0, 300)) * _burst(0.5, rate, 0.05, 0.07)
    latch = _noise(0.5, rate, lambda hz: _peak(hz, 2200, 600)) * _burst(0.5, rate, 0, 0.012)
    return thud + 0.5 * latch


def _notification(rate: int) -> _Wave:
    phase = 2 * np.pi * np.arange(round(0.55 * rate)) / rate
    return np.asarray(
        np.sin(880 * phase) * _burst(0.55, rate, 0, 0.08) + np.sin(1320 * phase) * _burst(0.55, rate, 0.14, 0.08)
    )


_SYNTHESISED = {"car": _car, "cough": _cough, "door": _door, "notification": _notification}
