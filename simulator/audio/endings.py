"""How a phrase ended. A cut drops from a speaking level to nothing; a phrase that ends by itself has been dying away.

A cut that falls on a weak sound, such as an "s" or the closure of a "t", can look natural. The limits here lean
that way on purpose, since a missed cut is only unmeasured. benchmarks/endings.py measures both errors.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulator.audio.edges import OVER_FLOOR
from simulator.audio.levels import EDGE_DB, Power, decibels, power_ratio, runs_of

# `abrupt` is faster than nearly all natural endings, but short of proof.
# `lost` is where the audio itself ran out: packet loss, an underrun or the end of the call.
PhraseEnding = Literal["cut", "abrupt", "natural", "lost"]

_TAIL_DB = EDGE_DB + 10  # below the edge, a natural ending still has a tail, and a cut has none


@dataclass(frozen=True)
class Decay:
    """Levels are in dB against the phrase's peak."""

    final_db: float
    last_100_ms_db: float
    floor_db: float
    since_loud_ms: int

    @classmethod
    def measure(cls, power: Power, level: Power, end: int, peak: float, floor: float) -> "Decay":
        tail_threshold = max(peak / power_ratio(_TAIL_DB), floor * OVER_FLOOR)
        tail = runs_of(level[end : end + 300] >= tail_threshold, 20)
        if tail and tail[0].start < 20:
            audible = np.flatnonzero(power[end : end + tail[0].end] >= tail_threshold)
            end += int(audible[-1]) + 1 if len(audible) else 0
        final_db, last_100_ms_db = (decibels(float(power[max(0, end - ms) : end].mean()) / peak) for ms in (8, 100))
        loud = np.flatnonzero(level[max(0, end - 1000) : end][::-1] >= peak / power_ratio(10))
        return cls(final_db, last_100_ms_db, decibels(floor / peak), int(loud[0]) if len(loud) else 1000)

    @property
    def tails_off(self) -> bool:
        return self.final_db < -37

    def ending(self, voice_tails_off: bool) -> PhraseEnding:
        """Some agents play clips whose tails are trimmed. For the others, a missing tail is evidence too."""
        # On a noisy line every ending sinks into the floor, so only one from well above it counts.
        over_floor_db = self.final_db - self.floor_db
        if self.final_db > (-31 if voice_tails_off else -22) and over_floor_db > 11:
            return "cut"
        if self.last_100_ms_db > -5.5 and self.since_loud_ms < 60:  # a fade of a frame or two, from full level
            return "cut" if self.floor_db < -EDGE_DB else "natural"
        if self.floor_db + decibels(OVER_FLOOR) > -EDGE_DB:
            return "natural"
        if voice_tails_off:
            return "abrupt" if self.final_db > -35 or self.since_loud_ms < 130 else "natural"
        return "abrupt" if self.final_db > -25 or self.since_loud_ms < 70 or self.last_100_ms_db > -10 else "natural"
