"""A scenario once it is rendered: clips, and times in samples."""

from dataclasses import dataclass

from simulator.audio.samples import Samples, Span
from simulator.spec.scenario import Greeting
from simulator.spec.steps import CUE_VERBS, Verb


@dataclass(frozen=True)
class Action:
    """One step, with all that is needed to judge it later."""

    step: int
    kind: Verb
    text: str = ""
    length: Samples = 0  # of the line from edge to edge, or of a wait
    pauses: tuple[Span, ...] = ()  # thinking pauses, from the line's start
    turn_gap: Samples = 0  # of the agent's turn that this step waits out or speaks over
    timeout: Samples = 0
    owed_reply: bool = False
    after: Samples = 0
    window: Samples = 0  # over which a cue is judged

    @property
    def is_cue(self) -> bool:
        return self.kind in CUE_VERBS

    @property
    def takes_turn(self) -> bool:
        return self.kind in ("say", "interrupt")


@dataclass(frozen=True)
class Sound:
    """A cached clip, by path, so that every call in a media process shares one copy of it."""

    path: str
    gain: float


@dataclass(frozen=True)
class Script:
    rate: int
    actions: tuple[Action, ...]
    lines: dict[int, Sound]  # by step
    bed: Sound | None
    greeting: Greeting
    reaction: Samples
    closing_gap: Samples
    time_limit: Samples
