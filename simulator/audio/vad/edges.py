"""Where exactly speech begins and ends. Shared by the live listener and the scorer."""

import numpy as np

from simulator.audio.dsp.levels import EDGE_DB, Power, decibels, power_ratio, runs_of, sharpened
from simulator.audio.samples import Span

CLOSURE_BLOCKS = 100  # the silence inside a word, before a "p" or a "t", is shorter than this
OVER_FLOOR = power_ratio(5)  # a level this far over the line's noise is a sound
SPEECH_OVER_FLOOR = power_ratio(11)  # and speech peaks at least this far over it: voices in the ambience do not

_STEADY_DB = 2.0
_WEAK_SOUND_BLOCKS_PER_DB = 5  # an "f" or an "s" may lie wholly under the noise


def edge_threshold(peak: float, floor: float) -> float:
    return max(peak / power_ratio(EDGE_DB), floor * OVER_FLOOR)


def sounds(power: Power, level: Power, threshold: float) -> list[Span]:
    """The stretches above the threshold, in blocks."""
    return [sharpened(run, power, threshold) for run in runs_of(level >= threshold, CLOSURE_BLOCKS)]


def hidden_by_noise(peak: float, floor: float) -> int:
    """How many blocks of a natural ending typically lie between the noise and the true edge."""
    return round((decibels(edge_threshold(peak, floor) / peak) + EDGE_DB) * _WEAK_SOUND_BLOCKS_PER_DB)


def edge_uncertainty(inwards: Power, peak: float, floor: float) -> int:
    """In blocks. `inwards` is the level from the edge on into the speech.

    It is how far the edge would move with a slightly higher threshold, plus the speech that noise may hide.
    """
    threshold = edge_threshold(peak, floor)
    clear = np.flatnonzero(inwards >= threshold * power_ratio(_STEADY_DB))
    return 1 + (int(clear[0]) if len(clear) else len(inwards)) + hidden_by_noise(peak, floor)
