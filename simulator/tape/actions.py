"""A scenario's steps once they are rendered, with times in samples. `Action` is a union, tagged by `kind`."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal, TypeVar

from simulator.audio.samples import Samples, Span
from simulator.spec.scenario.expectation import CheckKind
from simulator.spec.scenario.steps import Anchor, Verb

EARLY_REPLY_MS = 500  # a reply may start this long before the line's end
COLLISION_MS = 400  # an agent that starts this soon after us had decided to speak before it could hear us
QUICKEST_REPLY_MS = 200
WINDOW_AFTER_CUE_MS = 1000
IDLE_MS = 3000  # no agent wonders where the caller is any sooner
BEFORE_THE_BEEP_ENDS_MS = 200  # a message that starts this early loses less than a word
GREETING_WAIT_MS = 8000  # some agents hang up on a caller who has been silent for 10 s


@dataclass(frozen=True)
class Condition:
    """What an `expect`, a `when` or an `until` asks for."""

    checks: tuple[tuple[CheckKind, str], ...]
    in_last_sentence: bool = False

    def wants(self, *kinds: CheckKind) -> str | None:
        return next((wanted for each, wanted in self.checks if each in kinds), None)

    @property
    def ends_the_call(self) -> bool:
        return bool(self.wants("hangup", "transfer"))


@dataclass(frozen=True)
class ToolCheck:
    """`not_tool` is a check whose `most` is 0."""

    names: tuple[str, ...]  # several are an order of calls
    args: str = ""  # as JSON, since an action must be hashable
    least: int = 1
    most: int | None = None


@dataclass(frozen=True)
class NamedRubric:
    """A ready rubric in the wording that the call was placed with, so that it is scored the same later."""

    subject: str  # as the condition has it
    text: str
    given: tuple[tuple[str, str], ...] = ()  # what it judges by, such as ("facts", ...)
    needs_tool_calls: bool = False
    needs_languages: bool = False


@dataclass(frozen=True)
class PlannedAnswer:
    """How the scenario's stand-in answers a tool."""

    tool: str
    delay: Samples
    fails: bool
    result: str  # as JSON


@dataclass(frozen=True)
class RenderedTrial:
    name: str
    reference: str = ""
    window: Span | None = None  # from the line's start


@dataclass(frozen=True)
class Revision:
    new: tuple[str, ...]
    old: tuple[str, ...]
    task: tuple[str, ...]


@dataclass(frozen=True)
class _ActionFields:
    takes_turn: ClassVar[bool] = False

    step: int
    text: str = ""
    _: KW_ONLY
    kind: Verb | Literal["protest"]
    turn_gap: Samples = 0  # the silence that ends the agent's turn, which this step waits out or speaks over
    gap_is_auto: bool = False  # so the caller waits for longer wherever the agent may have more to say
    timeout: Samples = 0

    @property
    def verb(self) -> Verb:
        """As the scenario has it."""
        return "interrupt" if self.kind == "protest" else self.kind


@dataclass(frozen=True)
class _SpokenFields(_ActionFields):
    length: Samples = 0  # from the first audible sample to the last
    _: KW_ONLY
    pauses: tuple[Span, ...] = ()  # thinking pauses, from the line's start
    at: Samples | None = None
    is_keys: bool = False  # its text is pressed, and not spoken
    expects_reply: bool = False
    is_optional: bool = False  # a cue need not be measured, and the agent may end the call in place of a line
    other_replies: tuple[CheckKind, ...] = ()  # a transfer or keys, where an `expect` asks for those after this line
    trials: tuple[RenderedTrial, ...] = ()
    revises: Revision | None = None

    @property
    def verb(self) -> Verb:
        return "dtmf" if self.is_keys else super().verb


@dataclass(frozen=True, kw_only=True)
class SayAction(_SpokenFields):
    """A line that waits for the agent's turn to end."""

    takes_turn = True

    kind: Literal["say"] = "say"
    rule: int | None = None  # of the `respond` step that chose this line
    improvised: str = ""  # this line as the model wrote it, with its secrets unfilled
    written: str = ""  # this line before the persona's habits, if they changed it
    overlay: Span | None = None  # the sound of its `meanwhile`, from the line's start
    file: Span | None = None  # of a line that is played whole: the ends of its file, from the line's start


@dataclass(frozen=True, kw_only=True)
class MachineAction(_SpokenFields):
    """A recording. It waits for the agent's turn to end as a line does, but there is no turn to take from it."""

    takes_turn = True

    kind: Literal["machine"] = "machine"
    words_end: Samples = 0  # from its start. A beep may follow.
    takes_a_message: bool = False  # so the agent may hang up on it


@dataclass(frozen=True, kw_only=True)
class _CueFields(_SpokenFields):
    """A sound that is played at a set moment of the agent's turn."""

    anchor: Anchor = "onset"
    word: str = ""  # that it counts from, if the anchor is "word"
    tool: str = ""  # likewise
    after: Samples = 0
    is_exact: bool = False  # it is played when it is due, whether or not the agent is speaking
    window: Samples = 0  # over which the agent's reaction is judged
    retry: SayAction | None = None  # the line that asks for another turn to speak over
    retry_times: int = 0
    kind_is_a_guess: bool = False  # of a short sound in a recording, whose words were not made out


@dataclass(frozen=True, kw_only=True)
class InterruptAction(_CueFields):
    takes_turn = True

    kind: Literal["interrupt"] = "interrupt"


@dataclass(frozen=True, kw_only=True)
class ProtestAction(_CueFields):
    """An interrupt with `agent: holds`, which the agent must talk through."""

    kind: Literal["protest"] = "protest"


@dataclass(frozen=True, kw_only=True)
class BackchannelAction(_CueFields):
    kind: Literal["backchannel"] = "backchannel"


@dataclass(frozen=True, kw_only=True)
class DistractAction(_CueFields):
    kind: Literal["distract"] = "distract"


@dataclass(frozen=True, kw_only=True)
class ExpectAction(_ActionFields):
    kind: Literal["expect"] = "expect"
    condition: Condition
    silence: Samples = 0  # for a check of that name
    hold: Samples = 0  # for `waits`
    speaks_within: Samples = 0
    checks_whole_call: bool = False
    tool_checks: tuple[ToolCheck, ...] = ()
    undone_by: tuple[str, ...] = ()
    planned_answers: tuple[PlannedAnswer, ...] = ()  # for the judge, `acts_once` and `truthful_about`
    rubrics: tuple[NamedRubric, ...] = ()
    waits: bool = True  # for the agent's turn to end. Else the caller goes straight on to the next step.

    def named_rubric(self, subject: str) -> NamedRubric | None:
        return next((each for each in self.rubrics if each.subject == subject), None)


@dataclass(frozen=True, kw_only=True)
class WaitAction(_ActionFields):
    kind: Literal["wait"] = "wait"
    length: Samples


@dataclass(frozen=True)
class ReplyRule:
    when: Condition
    line: SayAction | None  # None says the last one again
    once: bool = False


@dataclass(frozen=True, kw_only=True)
class DialogueAction(_ActionFields):
    kind: Literal["respond", "improvise"]
    until: Condition
    max_turns: int
    answer: SayAction  # the timing of a line that no rule has rendered
    rules: tuple[ReplyRule, ...] = ()
    goal: str = ""


@dataclass(frozen=True, kw_only=True)
class HangupAction(_ActionFields):
    kind: Literal["hangup"] = "hangup"


CueAction = InterruptAction | ProtestAction | BackchannelAction | DistractAction
SpokenAction = SayAction | MachineAction | CueAction
Action = SpokenAction | ExpectAction | WaitAction | DialogueAction | HangupAction

ActionKind = TypeVar("ActionKind", bound=Action)


def only(kind: type[ActionKind], actions: Iterable[Action]) -> list[ActionKind]:
    return [action for action in actions if isinstance(action, kind)]


def spoken_in(actions: Iterable[Action]) -> list[SpokenAction]:
    return [action for action in actions if isinstance(action, SpokenAction)]


def cues_in(actions: Iterable[Action]) -> list[CueAction]:
    return [action for action in actions if isinstance(action, CueAction)]


def expects(actions: Iterable[Action], *kinds: CheckKind) -> bool:
    """Whether an `expect` step has a check of one of these kinds."""
    return any(action.condition.wants(*kinds) for action in only(ExpectAction, actions))
