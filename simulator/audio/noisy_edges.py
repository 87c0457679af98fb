"""Edges on a line whose background is loud and uneven, where any one threshold is crossed by chance."""

import numpy as np

from simulator.audio.levels import SILENT_POWER, Power, power_ratio, runs_of, sharpened, smoothed
from simulator.audio.samples import Span

# All in blocks of about 1 ms.
SYLLABLE = 50  # a click is shorter
_REACH = 220  # how far weak sounds may lie from the nearest clear one
_BEYOND = 400
_PAUSE = 200

_LOUD = power_ratio(11)  # below the peak
_MARGIN_DB = 5.0
_MOST_EVIDENCE_DB = 8.0


def speech_in_noise(power: Power, region: Span, clear: float) -> list[Span]:
    """Starts from the syllables that are above `clear`, and grows each stretch of them for as long as that pays."""
    offset = max(0, region.start - _REACH - _BEYOND)
    power = power[offset : region.end + _REACH + _BEYOND]
    level = smoothed(power)
    is_clear = (smoothed(power, SYLLABLE) > clear) & (smoothed((level > clear / 3).astype(float), SYLLABLE) > 0.6)
    found = []
    for core in runs_of(is_clear, 2 * _PAUSE):
        if not core.shifted(offset).overlap(region):
            continue
        # A voice in the background may come just before the speaker's, whose first syllable is nearly always loud.
        loud = core.start + int(np.argmax(level[core.start : core.end] > level[core.start : core.end].max() / _LOUD))
        start = loud - _growth(level[:loud][::-1])
        core = sharpened(core, level, clear)
        end = core.end + _growth(level[core.end :])
        found.append(_without_smoothing(Span(start, end), power, level).shifted(offset))
    return found


def _growth(outwards: Power) -> int:
    """Where the sum of the level's lead over the background peaks. A dip costs as much as a sound earns."""
    level_db = 10 * np.log10(outwards[: _REACH + _BEYOND] + SILENT_POWER)
    if len(level_db) < 2:
        return 0
    background_db = float(np.median(level_db[min(_PAUSE // 2, len(level_db) // 2) :][:_BEYOND]))
    lead = np.minimum(level_db[:_REACH] - background_db - _MARGIN_DB, _MOST_EVIDENCE_DB)
    return int(np.concatenate([[0], np.cumsum(lead)]).argmax())


def _without_smoothing(span: Span, power: Power, level: Power) -> Span:
    """Smoothing spreads a loud edge by a few blocks."""
    at_start, at_end = (
        float(level[edge].max()) / power_ratio(10)
        for edge in (slice(span.start, span.start + 10), slice(span.end - 10, span.end))
    )
    return Span(sharpened(span, power, at_start).start, sharpened(span, power, at_end).end)
