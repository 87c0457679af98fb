"""What one call shows of how an agent falls silent, with and without a cue. A run pools these."""

from collections.abc import Sequence
from dataclasses import dataclass

MOST_POOLED = 24  # more calls change no outcome, and cost time


@dataclass(frozen=True)
class Silence:
    """After a cue, or in a turn that had none."""

    after_ms: float  # from the cue, or else from the start of the turn
    lasts_ms: float | None  # None: until the caller spoke again
    odds: float = 1  # how much likelier its sound and its words are for a stop than for an ending of its own
    is_cut: bool = False
    is_discarded: bool = False
    may_precede_a_reply: bool = False  # what follows it came late enough to be one


@dataclass(frozen=True)
class Try:
    """A cue that landed on the agent's speech."""

    step: int
    group: str  # tries that the agent should treat alike
    point_ms: float  # of the cue, from the start of the agent's turn
    watched_ms: float
    silences: tuple[Silence, ...] = ()


@dataclass(frozen=True)
class CueRecord:
    tries: tuple[Try, ...] = ()
    turns_ms: tuple[float, ...] = ()  # the rest is of what no cue disturbed. These are whole replies.
    pauses: tuple[Silence, ...] = ()
    speech_ms: float = 0
    endings: int = 0
    cuts: int = 0


Pool = Sequence[CueRecord]


def pooled(records: Pool) -> CueRecord:
    return CueRecord(
        tuple(each for record in records for each in record.tries),
        tuple(each for record in records for each in record.turns_ms),
        tuple(each for record in records for each in record.pauses),
        sum(record.speech_ms for record in records),
        sum(record.endings for record in records),
        sum(record.cuts for record in records),
    )
