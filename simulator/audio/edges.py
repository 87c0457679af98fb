"""Where exactly speech begins and ends. Shared by the live listener and the scorer."""

from simulator.audio.levels import EDGE_DB, Power, power_ratio, runs_of, sharpened
from simulator.audio.samples import Span

CLOSURE_BLOCKS = 100  # the silence inside a word, before a "p" or a "t", is shorter than this
OVER_FLOOR = power_ratio(5)  # a level this far over the line's noise is a sound
SPEECH_OVER_FLOOR = power_ratio(11)  # and speech peaks at least this far over it: voices in the ambience do not


def edge_threshold(peak: float, floor: float) -> float:
    return max(peak / power_ratio(EDGE_DB), floor * OVER_FLOOR)


def sounds(power: Power, level: Power, threshold: float) -> list[Span]:
    """The stretches above the threshold, in blocks."""
    return [sharpened(run, power, threshold) for run in runs_of(level >= threshold, CLOSURE_BLOCKS)]
