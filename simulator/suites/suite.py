"""What a protocol's file declares: its trials, and how to make its tables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from simulator.audio.samples import Samples
from simulator.suites.tables import SuiteRows, SuiteTable
from simulator.suites.trial_view import TrialView


class StepFit(NamedTuple):
    """The steps that a trial can judge."""

    verbs: tuple[str, ...]
    needs: Literal["pause", "meanwhile", "window"] | None = None  # a window stands in for either of the others


SAY, PAUSE, INTERRUPT = StepFit(("say",)), StepFit(("say",), "pause"), StepFit(("interrupt",))
BACKCHANNEL, DISTRACT = StepFit(("backchannel",)), StepFit(("distract",))


@dataclass(frozen=True)
class Timing:
    is_met: bool | None  # None: it could not be measured
    at: Samples
    why: str = ""  # what the agent did wrong, or why it was not measured
    latency: Samples | None = None


TimingRule = Callable[[TrialView], Timing]


@dataclass(frozen=True)
class TrialRule:
    """A trial has up to two parts: a rule for the timing, and a question about the content."""

    fits: StepFit
    timing: TimingRule | None = None
    rubric: str = ""  # for the judge. It is asked only if the timing has passed.
    is_scored: bool = False  # the judge gives 0 to 5, which fails nothing
    afterwards: Callable[[TrialView], Timing | None] | None = None  # a second timing rule, in place of a rubric
    is_timed: bool = False  # it has a latency, and a missing one counts as never
    invites_overlap: bool = False  # so that a takeover which it passes is no fault


@dataclass(frozen=True)
class Suite:
    name: str
    trials: Mapping[str, TrialRule]  # in the order of its tables' rows
    tables: Callable[[SuiteRows], Iterable[SuiteTable]]
    note: str  # its rules in a sentence or two, for under its tables
