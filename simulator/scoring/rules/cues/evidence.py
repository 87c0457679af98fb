"""What one silence shows by itself: by its sound, its words, and what the line did."""

import math

from simulator.scoring.rules.cues import tolerances as limits
from simulator.scoring.rules.cues.record import CueRecord, Silence


def is_plain(silence: Silence, known: CueRecord) -> bool:
    return silence.is_discarded or _by_sound(silence, known) >= limits.PLAIN


def odds_of_a_stop(silence: Silence, known: CueRecord) -> float:
    """How much likelier its signs are for a stop than for an ending of the agent's own."""
    if is_plain(silence, known):
        return math.inf
    chance = silence.full_stop
    by_words = 1 if chance is None else next(odds for below, odds in limits.BY_WORDS if chance < below)
    return _by_sound(silence, known) * by_words * (limits.BY_SIGNAL if silence.is_signalled else 1)


def _by_sound(silence: Silence, known: CueRecord) -> float:
    """How much the sound of its ending speaks for a stop, given how this agent's undisturbed phrases end."""
    if silence.ending == "cut":
        own = (known.cut_endings + limits.CUTS_FOR_EACH_ABRUPT_ENDING * known.abrupt_endings) / (known.endings + 2)
        own += limits.OWN_CUTS_IN_NOISE * silence.is_in_noise
        return max(1, limits.STOPS_THAT_ARE_CUT / own) if own else math.inf
    if silence.ending == "abrupt":
        own = (known.cut_endings + known.abrupt_endings + 0.5) / (known.endings + 4)
        return min(max(1, limits.STOPS_THAT_ARE_ABRUPT / own), limits.MOST_BY_ABRUPTNESS)
    return 1
