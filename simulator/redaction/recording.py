"""Takes what is withheld out of a call's audio."""

from collections.abc import Iterable, Sequence

import numpy as np

from simulator.audio.dsp.levels import block_power, block_size, power_ratio, runs_of, smoothed
from simulator.audio.samples import Signal, Span, samples_in
from simulator.speech.synthetic import mumble

_FAINT_ECHO_MS = 1000  # one that is too weak to be found can still be turned up, and heard
_DYING_AWAY_MS = 200  # else it would sound cut off
_AROUND_A_SOUND_MS, _SHORTEST_WORD_MS = 250, 120
_ABOVE_THE_NOISE, _AUDIBLE = power_ratio(10), power_ratio(-65)


def merged(spans: Iterable[Span], length: int) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1].end:
            start, end = joined[-1].start, max(joined.pop().end, end)
        joined.append(Span(max(0, start), min(length, end)))
    return joined


def unexplained_sounds(side: Signal, rate: int, explained: Iterable[Span]) -> list[Span]:
    """What stands out from the line's noise anywhere else. It may be speech that the detector missed."""
    if len(side) < rate:
        return []
    power, size = smoothed(block_power(side, rate), 40), block_size(rate)
    is_loud, around = power > max(_AUDIBLE, np.percentile(power, 20) * _ABOVE_THE_NOISE), _AROUND_A_SOUND_MS
    for start, end in explained:
        is_loud[max(0, start // size - around) : end // size + around] = False
    runs = (run for run in runs_of(is_loud, around) if run.length >= _SHORTEST_WORD_MS)
    return [Span(start * size, end * size) for start, end in runs]


def mask_speech(side: Signal, rate: int, spans: Sequence[Span], speech: Sequence[Span], pitch_hz: float) -> None:
    """Replaces speech with a mumble of the same edges and level, so that other tools still measure the same times."""
    is_speech, is_secret, is_near = (np.zeros(len(side), bool) for _ in range(3))
    for start, end in speech:
        is_speech[start:end] = True
    for start, end in spans:
        is_secret[start:end] = is_near[start : end + samples_in(_FAINT_ECHO_MS, rate)] = True
    side[is_near & ~is_speech] = 0
    for start, end in runs_of(is_secret & is_speech):
        level = np.sqrt(np.mean(np.square(side[start:end])))
        dying_db = np.interp(np.arange(end - start, 0, -1), [0, samples_in(_DYING_AWAY_MS, rate)], [-25, 0])
        side[start:end] = level * np.resize(mumble(pitch_hz, rate), end - start) * 10 ** (dying_db / 20)
