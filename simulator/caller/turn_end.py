"""How long a silence must last to end the agent's turn, where the scenario does not say."""

from dataclasses import dataclass

from simulator.caller.questions import LastWords
from simulator.spec.scenario.steps import TURN_GAP_MS

LONGEST_OWN_PAUSE_MS = 2800  # a longer one was a lookup, or an idle prompt followed it

_PATIENCE_MS = 10_000
_TO_SEE_IT_RESUME_MS = 4000  # livekit-agents resumes 2 s after it has decided that the caller has stopped
_RAREST_PAUSE_MS = 3500  # a deployed agent paused for over 1.5 s in 3.5% of its turns
_BEYOND_ITS_LONGEST = 1.3
_SHORT_TURN_MS = 2000


@dataclass(frozen=True)
class TurnSigns:
    turn_ms: float  # so far
    last_pause_ms: float  # in this turn
    longest_pause_ms: float  # inside a turn, in this call. 0 if it has made none.
    last_words: LastWords | None  # None if they are not known
    is_busy: bool  # as the line reports
    follows_a_murmur: bool
    is_patient: bool


def turn_gap_ms(signs: TurnSigns) -> float:
    if signs.is_busy or signs.last_words == "promise":
        return _PATIENCE_MS
    if signs.last_pause_ms > LONGEST_OWN_PAUSE_MS and signs.last_words in (None, "question"):
        return TURN_GAP_MS  # it may be asking where we are
    may_be_filler = signs.last_words is None and signs.turn_ms < _SHORT_TURN_MS
    may_go_on = signs.is_patient or may_be_filler or signs.last_words == "unfinished"
    may_go_on |= bool(signs.longest_pause_ms) and signs.last_words != "question"
    return max(
        _RAREST_PAUSE_MS if may_go_on else TURN_GAP_MS,
        _TO_SEE_IT_RESUME_MS if signs.follows_a_murmur else 0,
        _BEYOND_ITS_LONGEST * signs.longest_pause_ms,
    )
