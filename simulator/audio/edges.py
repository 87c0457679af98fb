"""Where exactly speech begins and ends, and how it ends. Shared by the live listener and the scorer."""

from typing import Literal

import numpy as np

from simulator.audio.levels import EDGE_DB, Power, decibels, power_ratio, runs_of, sharpened
from simulator.audio.samples import Span

# How speech ended. `abrupt` is faster than most natural endings, but short of proof.
# `lost` is where the audio itself ran out: packet loss, an underrun or the end of the call.
PhraseEnding = Literal["cut", "abrupt", "natural", "lost"]

CLOSURE_BLOCKS = 100  # the silence inside a word, before a "p" or a "t", is shorter than this
OVER_FLOOR = power_ratio(5)  # a level this far over the line's noise is a sound
SPEECH_OVER_FLOOR = power_ratio(11)  # and speech peaks at least this far over it: voices in the ambience do not


def edge_threshold(peak: float, floor: float) -> float:
    return max(peak / power_ratio(EDGE_DB), floor * OVER_FLOOR)


def sounds(power: Power, level: Power, threshold: float) -> list[Span]:
    """The stretches above the threshold, in blocks."""
    return [sharpened(run, power, threshold) for run in runs_of(level >= threshold, CLOSURE_BLOCKS)]


def classify_ending(power: Power, level: Power, end: int, peak: float, floor: float) -> PhraseEnding:
    """A cut drops from a speaking level to nothing. A phrase that ends by itself has been dying away."""
    # Follow the tail further down than the edge: a natural one is still there, and a cut has none.
    tail_threshold = max(peak / power_ratio(EDGE_DB + 10), floor * OVER_FLOOR)
    tail = runs_of(level[end : end + 300] >= tail_threshold, 20)
    if tail and tail[0].start < 20:
        audible = np.flatnonzero(power[end : end + tail[0].end] >= tail_threshold)
        end += int(audible[-1]) + 1 if len(audible) else 0

    def last_db(blocks: int) -> float:
        return decibels(float(power[max(0, end - blocks) : end].mean()) / peak)

    # On a noisy line every ending sinks into the floor, so only one from well above it counts.
    final_over_floor_db = last_db(8) - decibels(floor / peak)
    if (last_db(8) > -23 and final_over_floor_db > 11) or (last_db(100) > -5.5 and final_over_floor_db > 20):
        return "cut"
    loud = np.flatnonzero(level[max(0, end - 1000) : end][::-1] >= peak / power_ratio(10))
    decay_blocks = int(loud[0]) if len(loud) else 1000
    is_quiet_line = floor * OVER_FLOOR < peak / power_ratio(EDGE_DB)
    if is_quiet_line and (decay_blocks < 100 or last_db(8) > -27 or last_db(30) > -21):
        return "abrupt"
    return "natural"
