"""Where in its speech the reference agent falls silent, once it has decided to."""

import numpy as np

from simulator.agent.settings import Finishes
from simulator.audio.dsp.levels import block_power, block_size, power_ratio, runs_of, smoothed
from simulator.audio.samples import Pcm, Samples, to_signal

# In blocks of about 1 ms.
_SHORTEST_REST, _LONGEST_WORD, _LONGEST_PHRASE = 40, 400, 1200
_BETWEEN_PHRASES = 120
_QUIET = power_ratio(-30)  # against its peak


def stop_in(speech: Pcm, decided: Samples, finishes: Finishes, rate: int) -> Samples:
    """It knows no words, so a word ends where the level dips most, and a phrase where there is a pause."""
    if finishes is Finishes.NOTHING or decided <= 0:
        return decided
    size = block_size(rate)
    level = smoothed(block_power(to_signal(speech), rate), 20)
    start = decided // size + _SHORTEST_REST
    longest = _LONGEST_PHRASE if finishes is Finishes.PHRASE else _LONGEST_WORD
    quiet = runs_of(level[start:] < level.max() * _QUIET)
    least = _BETWEEN_PHRASES if finishes is Finishes.PHRASE else 1
    if gap := next((each for each in quiet if each.length >= least and each.start < longest), None):
        return (start + gap.start + min(gap.length, _BETWEEN_PHRASES) // 2) * size
    if start + longest >= len(level):
        return len(speech)
    return (start + int(np.argmin(level[start : start + longest]))) * size
