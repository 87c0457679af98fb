"""A trial has up to two halves: a rule for the timing, and a question about the content."""

from collections.abc import Callable
from dataclasses import dataclass

from simulator.audio.samples import Samples
from simulator.scoring.trials.attempt import Attempt


@dataclass(frozen=True)
class Timing:
    is_met: bool | None  # None: it could not be measured
    at: Samples
    why: str = ""  # what the agent did wrong, or why it was not measured
    latency: Samples | None = None


Rule = Callable[[Attempt], Timing]


@dataclass(frozen=True)
class Definition:
    timing: Rule | None = None
    rubric: str = ""  # for the judge. It is asked only if the timing has passed.
    is_scored: bool = False  # the judge gives 0 to 5, which fails nothing
    afterwards: Callable[[Attempt], Timing | None] | None = None  # in place of a rubric. None where it does not apply.
    is_timed: bool = False  # it has a latency, and where it has none, that never came
    invites_overlap: bool = False  # so that a takeover which it passes is no fault
