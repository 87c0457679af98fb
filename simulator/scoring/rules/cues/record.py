"""What one call shows of how an agent falls silent, with and without a cue. A run pools these."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from simulator.audio.phrase import PhraseEnding
from simulator.scoring.rules.cues.tolerances import QUICKEST_ANSWER_MS
from simulator.spec.secrets import Verbatim

MOST_POOLED = 24  # more calls change no outcome, and cost time


@dataclass(frozen=True)
class Silence:
    """A silence after a cue, or a pause in a turn that had no cue."""

    after_ms: float  # from the cue, or else from the start of the turn
    lasts_ms: float | None  # None: until the caller spoke again
    ending: PhraseEnding = "natural"
    is_in_noise: bool = False
    full_stop: float | None = None  # the chance that its sentence was whole, if a recogniser was asked
    is_discarded: bool = False
    is_signalled: bool = False  # the line said that the agent was interrupted just then
    may_precede_a_reply: bool = False  # what follows it came late enough to be one
    may_be_a_duck: bool = False  # under the agent's own background, and then a pause

    @property
    def may_hide_an_answer(self) -> bool:
        return self.may_precede_a_reply and (self.lasts_ms or 0) >= QUICKEST_ANSWER_MS

    @property
    def ends_ms(self) -> float:
        return self.after_ms + (math.inf if self.lasts_ms is None else self.lasts_ms)


@dataclass(frozen=True)
class Try:
    """A cue that landed on the agent's speech."""

    step: int
    group: Verbatim  # tries that the agent should treat alike
    point_ms: float  # of the cue, from the start of the agent's turn
    watched_ms: float
    silences: tuple[Silence, ...] = ()

    @property
    def is_interrupt(self) -> bool:
        return self.group.removesuffix(" in silence") == "interrupt"

    @property
    def longest_silence(self) -> Silence | None:
        return max(self.silences, key=lambda each: each.ends_ms - each.after_ms, default=None)


@dataclass(frozen=True)
class CueRecord:
    tries: tuple[Try, ...] = ()
    turns_ms: tuple[float, ...] = ()  # whole replies. This and the fields below count speech that no cue disturbed.
    pauses: tuple[Silence, ...] = ()
    speech_ms: float = 0
    endings: int = 0
    cut_endings: int = 0
    abrupt_endings: int = 0
    missed: int = 0  # cues that found no speech


Pool = Sequence[CueRecord]


def pooled(records: Pool) -> CueRecord:
    return CueRecord(
        tuple(each for record in records for each in record.tries),
        tuple(each for record in records for each in record.turns_ms),
        tuple(each for record in records for each in record.pauses),
        sum(record.speech_ms for record in records),
        sum(record.endings for record in records),
        sum(record.cut_endings for record in records),
        sum(record.abrupt_endings for record in records),
        sum(record.missed for record in records),
    )
