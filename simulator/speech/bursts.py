"""A burst: speech or a sound of an exact length, at an even level. So every detector agrees on its length and level."""

import numpy as np

from simulator.audio.dsp.levels import audible_spans, gain, level_db, smoothed
from simulator.audio.samples import Signal, samples_in
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB
from simulator.speech.cache import stored_clip
from simulator.speech.lines import RenderedLine

_LONGEST_GAP_MS = 30
_LEVELLING_MS = 25  # two periods of a low voice
_MOST_GAIN_DB = 20
_FADE_MS = 3


def burst_of(clip: RenderedLine, length_ms: float, rate: int) -> RenderedLine:
    """A clip that is too short is repeated."""
    sounding = np.concatenate([clip.signal[slice(*each)] for each in audible_spans(clip.signal, rate, _LONGEST_GAP_MS)])
    even = _levelled(_levelled(sounding, rate), rate)
    is_full = np.abs(even) > gain(level_db(even))
    whole = even[is_full.argmax() : len(even) - is_full[::-1].argmax()]  # without a weak start or end
    burst = np.resize(whole, samples_in(length_ms, rate))
    fade = np.linspace(0.1, 1, samples_in(_FADE_MS, rate), dtype=np.float32)
    burst[: len(fade)] *= fade
    burst[-len(fade) :] *= fade[::-1]
    return RenderedLine(*stored_clip(burst * np.float32(gain(SPEECH_LEVEL_DB - level_db(burst)))))


def _levelled(signal: Signal, rate: int) -> Signal:
    width = samples_in(_LEVELLING_MS, rate)
    power = smoothed(smoothed(np.square(signal, dtype=np.float64), width), width // 2)
    return np.asarray(signal / np.sqrt(np.maximum(power, power.mean() * gain(-2 * _MOST_GAIN_DB))), np.float32)
