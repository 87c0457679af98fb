"""Edges on a line whose background is loud and uneven, where any one threshold is crossed by chance."""

import numpy as np

from simulator.audio.levels import SILENT_POWER, Power, power_ratio, runs_of, sharpened, smoothed
from simulator.audio.samples import Span

# All in blocks of about 1 ms.
SYLLABLE = 50  # a click is shorter
_REACH = 220  # how far weak sounds may lie from the nearest clear one
_BEYOND = 400
_PAUSE = 200
_SWELL = 45
_CLIFF = 12

_LOUD = power_ratio(10)  # below the peak
_SHEER = power_ratio(9)
_MARGIN_DB = 5.0
_MOST_EVIDENCE_DB = 8.0


def speech_in_noise(power: Power, region: Span, clear: float) -> list[Span]:
    """Starts from the syllables that are above `clear`, and grows each stretch of them for as long as that pays."""
    offset = max(0, region.start - _REACH - _BEYOND)
    power = power[offset : region.end + _REACH + _BEYOND]
    level = smoothed(power)
    syllables = smoothed(power, SYLLABLE)
    speaker = syllables[region.start - offset : region.end - offset].max()
    is_clear = (syllables > clear) & (smoothed((level > clear / 3).astype(float), SYLLABLE) > 0.6)
    found = []
    for core in runs_of(is_clear, 2 * _PAUSE):
        if not core.shifted(offset).overlap(region) or syllables[core.start : core.end].max() < speaker / _LOUD:
            continue
        # A voice in the background may come just before the speaker's, whose first syllable is nearly always loud.
        loud = core.start + int(np.argmax(level[core.start : core.end] > level[core.start : core.end].max() / _LOUD))
        start = loud - _growth(level[:loud][::-1])
        core = sharpened(core, level, clear)
        end = _back_to_a_cliff(power, core.end + _growth(level[core.end :]))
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


def _back_to_a_cliff(power: Power, end: int) -> int:
    """A swell of the background just after a cut looks like a tail, but no tail begins with a sheer drop."""
    earliest = end - _SWELL
    if earliest < _CLIFF or end + _CLIFF > len(power):
        return end
    means = np.convolve(power[earliest - _CLIFF : end + _CLIFF], np.ones(_CLIFF), "valid") + SILENT_POWER
    drops = means[:-_CLIFF] / means[_CLIFF:]
    return earliest + int(drops.argmax()) if drops.max() > _SHEER else end


def _without_smoothing(span: Span, power: Power, level: Power) -> Span:
    """Smoothing spreads a loud edge by a few blocks."""
    at_start, at_end = (
        float(level[edge].max()) / power_ratio(10)
        for edge in (slice(span.start, span.start + 10), slice(span.end - 10, span.end))
    )
    return Span(sharpened(span, power, at_start).start, sharpened(span, power, at_end).end)
