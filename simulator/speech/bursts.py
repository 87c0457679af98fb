"""Speech for fine measurements. Every detector agrees on where it ends, whatever its threshold."""

import numpy as np

from simulator.audio.dsp.levels import audible_spans, gain, level_db, power_ratio, smoothed
from simulator.audio.samples import Signal, Span, samples_in
from simulator.spec.scenario.persona import SPEECH_LEVEL_DB
from simulator.speech.cache import stored_clip
from simulator.speech.lines import RenderedLine

_LONGEST_GAP_MS = 30
_LEVELLING_MS = 25  # two periods of a low voice
_MOST_GAIN_DB = 20
_FADE_MS = 3
_FADING_DB = -6  # against the level of the whole
_LONGEST_TAIL_MS = 200


def burst_of(clip: RenderedLine, length_ms: float, rate: int) -> RenderedLine:
    """An exact length of the clip, at an even level. One that is too short is repeated."""
    sounding = np.concatenate([clip.signal[slice(*each)] for each in audible_spans(clip.signal, rate, _LONGEST_GAP_MS)])
    even = _levelled(_levelled(sounding, rate), rate)
    is_full = np.abs(even) > gain(level_db(even))
    whole = even[is_full.argmax() : len(even) - is_full[::-1].argmax()]  # without a weak start or end
    burst = np.resize(whole, samples_in(length_ms, rate))
    fade = np.linspace(0.1, 1, samples_in(_FADE_MS, rate), dtype=np.float32)
    burst[: len(fade)] *= fade
    burst[-len(fade) :] *= fade[::-1]
    return RenderedLine(*stored_clip(burst * np.float32(gain(SPEECH_LEVEL_DB - level_db(burst)))))


def with_crisp_ends(clip: RenderedLine, rate: int) -> RenderedLine:
    """Drops the fading tail before each pause and at the end. A detector may lose it over 100 ms early."""
    pieces, pauses = [], []
    for part, pause in zip(Span(0, len(clip.signal)).without(clip.pauses), [*clip.pauses, Span(0, 0)], strict=True):
        speech = clip.signal[part.start : part.end]
        power = smoothed(np.square(speech, dtype=np.float64), samples_in(_LEVELLING_MS, rate))
        tail = int((power > power.mean() * power_ratio(_FADING_DB))[::-1].argmax())
        kept = speech[: len(speech) - min(tail, samples_in(_LONGEST_TAIL_MS, rate))].copy()
        kept[-samples_in(_FADE_MS, rate) :] *= np.linspace(1, 0.1, samples_in(_FADE_MS, rate), dtype=np.float32)
        pieces += [kept, np.zeros(pause.length, np.float32)]
        pauses.append(Span(sum(map(len, pieces[:-1])), sum(map(len, pieces))))
    return RenderedLine(*stored_clip(np.concatenate(pieces)), tuple(pauses[:-1]))


def _levelled(signal: Signal, rate: int) -> Signal:
    width = samples_in(_LEVELLING_MS, rate)
    power = smoothed(smoothed(np.square(signal, dtype=np.float64), width), width // 2)
    return np.asarray(signal / np.sqrt(np.maximum(power, power.mean() * power_ratio(-_MOST_GAIN_DB))), np.float32)
