"""Edges on a line whose background is loud and uneven, where any one threshold is crossed by chance."""

import numpy as np

from simulator.audio.dsp.levels import SILENT_POWER, Power, decibels, power_ratio, runs_of, sharpened, smoothed
from simulator.audio.samples import Signal, Span, window_of
from simulator.audio.vad import silero

# All in blocks of about 1 ms.
SYLLABLE = 50  # a click is shorter
_REACH = 220  # how far weak sounds may lie from the nearest clear one
_BEYOND = 400
_PAUSE = 200
_SWELL = 45
_CLIFF = 12
_SILERO_SLACK = 60
_RUN_UP = 640

_LOUD = power_ratio(10)  # below the peak
_SHEER = power_ratio(9)
_MARGIN_DB = 5.0
_MOST_EVIDENCE_DB = 8.0


def speech_in_noise(power: Power, narrowband: Signal, region: Span, clear: float) -> list[Span]:
    """Starts from the syllables that are above `clear`, and grows each stretch of them for as long as that pays.

    `narrowband` is the same audio, with one millisecond of Silero's rate to each block.
    """
    offset = max(0, region.start - _REACH - _BEYOND)
    power = power[offset : region.end + _REACH + _BEYOND]
    level = smoothed(power)
    syllables = smoothed(power, SYLLABLE)
    speaker = syllables[region.start - offset : region.end - offset].max()
    is_clear = (syllables > clear) & (smoothed((level > clear / 3).astype(float), SYLLABLE) > 0.6)
    # A swell of the background must not join this speech to the next, or fill the silence between them.
    is_clear[: max(0, region.start - offset - _REACH)] = is_clear[region.end - offset :] = False
    found = []
    for core in runs_of(is_clear, 2 * _PAUSE):
        if not core.shifted(offset).overlap(region) or syllables[core.start : core.end].max() < speaker / _LOUD:
            continue
        # A voice in the background may come just before the speaker's, whose first syllable is nearly always loud.
        loud = core.start + int(np.argmax(level[core.start : core.end] > level[core.start : core.end].max() / _LOUD))
        start = loud - _growth(level[:loud][::-1], clear)
        core = sharpened(core, level, clear)
        end = core.end + _growth(level[core.end :], clear)
        end = max(_last_of_the_voice(power, end, _voice_end(narrowband, end + offset) - offset), start + 1)
        found.append(_without_smoothing(Span(start, end), power, level).shifted(offset))
    return found


def _growth(outwards: Power, clear: float) -> int:
    """Where the sum of the level's lead over the background peaks. A dip costs as much as a sound earns."""
    level_db = 10 * np.log10(outwards[: _REACH + _BEYOND] + SILENT_POWER)
    if len(level_db) < 2:
        return 0
    background_db = float(np.median(level_db[min(_PAUSE // 2, len(level_db) // 2) :][:_BEYOND]))
    # The further from clear speech, the likelier a sound is a swell of the background, so the bar rises.
    near_db = background_db + _MARGIN_DB
    bar_db = np.interp(np.arange(len(level_db[:_REACH])), [0, _SWELL], [near_db, max(near_db, decibels(clear))])
    lead = np.minimum(level_db[:_REACH] - bar_db, _MOST_EVIDENCE_DB)
    return int(np.concatenate([[0], np.cumsum(lead)]).argmax())


def _last_of_the_voice(power: Power, end: int, voice_end: int) -> int:
    """A swell of the background just after the speech looks like more of it, but no tail begins with a sheer drop."""
    if end - voice_end > _SILERO_SLACK and _steepest_drop(power, end - _CLIFF, end + _CLIFF)[1] < _SHEER:
        cliff, drop = _steepest_drop(power, voice_end - _SILERO_SLACK, min(end, voice_end + 2 * _SILERO_SLACK))
        if drop > _SHEER:
            return cliff
    cliff, drop = _steepest_drop(power, end - _SWELL, end)
    return cliff if drop > _SHEER else end


def _steepest_drop(power: Power, earliest: int, latest: int) -> tuple[int, float]:
    if earliest < _CLIFF or latest + _CLIFF > len(power):
        return latest, 0
    means = np.convolve(power[earliest - _CLIFF : latest + _CLIFF], np.ones(_CLIFF), "valid") + SILENT_POWER
    drops = means[:-_CLIFF] / means[_CLIFF:]
    return earliest + int(drops.argmax()), float(drops.max())


def _voice_end(narrowband: Signal, rough_end: int) -> int:
    """Silero hears a voice begin at once, and lets it go slowly. So it is played the speech backwards."""
    block = silero.RATE // 1000
    backwards = window_of(narrowband, (rough_end - _RUN_UP) * block, 2 * _RUN_UP * block)[::-1]
    is_voice = silero.speech_probability(backwards * np.float32(0.5 / max(np.abs(backwards).max(), 1e-6))) > 0.9
    return rough_end + _RUN_UP - silero.WINDOW_MS * int(is_voice.argmax()) if is_voice.any() else rough_end


def _without_smoothing(span: Span, power: Power, level: Power) -> Span:
    """Smoothing spreads a loud edge by a few blocks."""
    at_start = float(level[span.start : span.start + 10].max()) / power_ratio(10)
    at_end = float(level[span.end - 10 : span.end].max()) / power_ratio(10)
    return Span(sharpened(span, power, at_start).start, sharpened(span, power, at_end).end)
