"""Whether speech began in the middle of a word. A voice may start with a burst, but not with a vowel in full swing."""

import numpy as np

from simulator.audio.codecs.files import resample
from simulator.audio.dsp.levels import active_level_db, level_db
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, window_of

_RATE, _MS = 8000, 8
_LEAD_MS, _SETTLED_MS = 30, 50
_PERIODS = range(_RATE // 400, _RATE // 70)
_FULL_STRENGTH_DB, _STILL_RISING_DB = 5, 2.5
_OUT_OF_NOTHING_DB = 28  # more noise can hide a first consonant, and the vowel after it then looks cut
_LIKE_THE_NEXT = 0.85


def begins_in_a_word(phrase: Phrase, audio: Signal, rate: int) -> bool | None:
    """None where noise hides how it began. A cut that falls on a weak sound is not seen."""
    lead = _LEAD_MS * rate // 1000
    around = resample(window_of(audio, phrase.start - lead, lead + rate // 10), rate, _RATE)
    before, onset = around[: (_LEAD_MS - 2) * _MS], around[_LEAD_MS * _MS :]
    speech_db = active_level_db(audio[phrase.start : phrase.end], rate)
    likeness, period = max((_likeness(onset[:each], onset[each : 2 * each]), each) for each in _PERIODS)
    first_db = level_db(onset[:period])
    settled_db = level_db(onset[period : _SETTLED_MS * _MS])
    is_in_full_swing = first_db > max(speech_db - _FULL_STRENGTH_DB, settled_db - _STILL_RISING_DB)
    if is_in_full_swing and likeness > _LIKE_THE_NEXT and first_db > level_db(before) + _OUT_OF_NOTHING_DB:
        return True
    return False if level_db(before) < speech_db - _OUT_OF_NOTHING_DB else None


def _likeness(first: Signal, second: Signal) -> float:
    """1 only for the same shape at the same level."""
    return float(2 * np.dot(first, second) / (np.dot(first, first) + np.dot(second, second) + 1e-12))
