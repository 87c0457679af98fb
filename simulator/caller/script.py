"""A scenario once it is rendered: clips, and times in samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from simulator.audio.samples import Samples
from simulator.spec.scenario.history import Said
from simulator.spec.scenario.network import Echo, Network
from simulator.spec.scenario.scenario import Greeting
from simulator.spec.scenario.tools import StandIn
from simulator.tape.actions import Action, DialogueAction, HangupAction, SpokenAction, cues_in, only, spoken_in


@dataclass(frozen=True)
class Sound:
    """A cached clip, by path, so that every call in a media process shares one copy of it."""

    path: str
    gain: float
    samples: bytes = field(default=b"", repr=False)  # in place of a path, for one that is kept off the disk


@dataclass(frozen=True)
class Script:
    rate: int
    actions: tuple[Action, ...]
    lines: dict[SpokenAction, Sound]
    bed: Sound | None
    greeting: Greeting
    language: str | None
    reaction: Samples
    closing: HangupAction  # for how the last reply is waited out
    time_limit: Samples
    network: Network
    echo: Echo | None
    backdrop: str = ""
    turned_down_db: float = 0  # by how much all its audio was lowered, so that it does not clip
    history: tuple[Said, ...] = ()
    tools: Mapping[str, StandIn] = field(default_factory=dict, repr=False)  # with their secrets filled in
    moves_ms: Mapping[int, float] = field(default_factory=dict)  # of cues, by step, in a call that is placed again
    usual_stops_ms: Mapping[int, float] = field(default_factory=dict)  # by step, as other calls have measured them
    is_patient: bool = False  # it waits out the rarest pause, since an earlier attempt left a doubt
    greeted_after_ms: float = 0  # in an earlier attempt, so the caller waits that much longer
    control_ms: float = 0  # the length of one test silence, to hear whether the agent has an idle prompt
    hears_turns_out: bool = False  # a recogniser can be asked how each of the agent's turns ends
    lease: object = field(default=None, compare=False, repr=False)  # keeps its clips in the cache while it is alive

    @property
    def keeps_a_clock(self) -> bool:
        return any(action.at is not None for action in spoken_in(self.actions))

    @property
    def listens_for_words(self) -> bool:
        return bool(only(DialogueAction, self.actions)) or any(cue.word for cue in cues_in(self.actions))
