"""Whether a phrase's sound fell from full level to nothing, which no voice does by itself.

A fade, or a stop between two words, sounds like any other ending. Only other evidence shows those.
"""

from typing import NamedTuple

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.levels import SILENT_POWER, block_power, power_ratio, smoothed
from simulator.audio.phrase import PhraseEnding
from simulator.audio.samples import Signal

BEFORE_MS, AFTER_MS = 760, 140  # what is looked at, around the end

_RATE = 8000  # always the telephone band, so that every line is judged alike
_DEEPEST = power_ratio(-50)
_OPUS_RINGS_MS = 6
_FALLEN_DB = 8
# The levels are against the peak of the last syllables. They are set so that natural endings are no cuts.
_FULL_DB, _STRONG_DB, _AUDIBLE_DB = -3, -12, -22
_STEADY_DB = -2.5  # a natural ending is already falling
_SHEER_DB, _STEEP_DB = 25, 22
_NOISY_DB, _STRONG_IN_NOISE_DB = -36, -8
_SHEER_IN_NOISE_DB, _STEEP_IN_NOISE_DB = 17, 13


class Fall(NamedTuple):
    ending: PhraseEnding
    final_db: float
    drop_db: float
    edge_ms: int  # where it fell, from the end that was given


def fall_of(around_end: Signal, rate: int, floor: float, *, is_opus: bool, slack_ms: int = 12) -> Fall:
    """`around_end` runs from BEFORE_MS before the end to AFTER_MS after it. `floor` is the background's power."""
    power = block_power(resample(around_end, rate, _RATE), _RATE)
    peak = max(float(smoothed(power)[: BEFORE_MS + slack_ms].max()), SILENT_POWER)
    depth, total = max(floor / peak, _DEEPEST), np.concatenate([[0], np.cumsum(power / peak)])
    edges = np.arange(BEFORE_MS - slack_ms - 12, BEFORE_MS + slack_ms)

    def level_db(start: int, end: int) -> np.ndarray:
        return np.asarray(10 * np.log10(np.maximum((total[edges + end] - total[edges + start]) / (end - start), depth)))

    rings = _OPUS_RINGS_MS if is_opus else 0
    before, after = level_db(-8, 0), np.maximum(level_db(2 + rings, 12 + rings), level_db(2 + rings, 60))
    # The largest step may lie anywhere in a codec's ringing, so the edge is the last loud block before it.
    step = int(np.argmax(before - after))
    is_loud = power[edges[: step + 3] - 1] / peak > power_ratio(before[step] - _FALLEN_DB)
    edge = int(np.flatnonzero(is_loud)[-1]) if is_loud.any() else step
    final, drop = float(before[edge]), float(before[edge] - after[step])
    is_steady = final >= _FULL_DB or min(final, level_db(-16, 0)[edge]) - level_db(-44, -18)[edge] >= _STEADY_DB
    is_noisy = depth > power_ratio(_NOISY_DB)
    is_sheer = drop >= _SHEER_DB and final >= _STRONG_DB
    is_sheer |= is_noisy and drop >= _SHEER_IN_NOISE_DB and final >= _STRONG_IN_NOISE_DB
    is_steep = final >= _AUDIBLE_DB and drop >= (_STEEP_IN_NOISE_DB if is_noisy else _STEEP_DB)
    ending: PhraseEnding = "cut" if is_sheer and is_steady else "abrupt" if is_steep else "natural"
    return Fall(ending, final, drop, int(edges[edge]) - BEFORE_MS)
