"""No call of a comparison is placed again, so a cue that is unclear at one point is settled at others."""

import random

from simulator.scoring.rules.cues.tolerances import SAME_POINT_MS
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import MIN_CUE_DELAY_MS, Cue

_MOST_MS = 1.5 * SAME_POINT_MS  # the step still means about the moment that it names
_IN_A_SILENCE_MS = 100  # much more could carry it past the silence


def with_cues_moved(scenario: Scenario, chance: random.Random) -> Scenario:
    steps = [_moved(step, chance) if isinstance(step, Cue) else step for step in scenario.steps]
    return scenario.model_copy(update={"steps": steps})


def _moved(cue: Cue, chance: random.Random) -> Cue:
    if cue.at is not None or cue.exactly or cue.tool:
        return cue
    soonest = max(MIN_CUE_DELAY_MS, cue.after_ms - _MOST_MS) if cue.anchor == "onset" else cue.after_ms
    latest = cue.after_ms + (_MOST_MS if cue.anchor in ("onset", "word") else _IN_A_SILENCE_MS)
    return cue.model_copy(update={"after": float(round(chance.uniform(soonest, latest)))})
