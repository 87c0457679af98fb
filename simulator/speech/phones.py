"""How a voice sounds through a covered microphone, or through one across the room."""

import numpy as np

from simulator.audio.dsp.levels import active_level_db, gain
from simulator.audio.samples import Signal, samples_in
from simulator.spec.scenario.persona import Phone

_MUFFLED_HZ, _MUFFLED_DB = 900, -4
_REVERBERATION_MS, _DIRECT_DB, _DISTANT_DB = 450, 3, -8  # a furnished room, from about two metres
_FIRST_REFLECTION_MS, _FADE_MS = 6, 30


def through(phone: Phone, speech: Signal, rate: int) -> Signal:
    """It keeps its length, so that latency still counts from where the caller stopped."""
    effect, change_db = (_muffled, _MUFFLED_DB) if phone == "muffled" else (_distant, _DISTANT_DB)
    heard = effect(speech, rate)
    level_db = active_level_db(speech, rate) + change_db
    return (heard * gain(level_db - active_level_db(heard, rate))).astype(np.float32)


def _muffled(speech: Signal, rate: int) -> Signal:
    from scipy.signal import butter, sosfilt

    return np.asarray(sosfilt(butter(2, _MUFFLED_HZ, fs=rate, output="sos"), speech), np.float32)


def _distant(speech: Signal, rate: int) -> Signal:
    from scipy.signal import fftconvolve

    length = samples_in(_REVERBERATION_MS, rate)
    room = np.random.default_rng(0).standard_normal(length) * np.geomspace(1, gain(-60), length)
    room[: samples_in(_FIRST_REFLECTION_MS, rate)] = 0
    room *= gain(-_DIRECT_DB) / np.linalg.norm(room)
    room[0] = 1
    heard = np.asarray(fftconvolve(speech, room)[: len(speech)], np.float32)
    fade = min(len(heard), samples_in(_FADE_MS, rate))
    heard[-fade:] *= np.linspace(1, 0.1, fade, dtype=np.float32)
    return heard
