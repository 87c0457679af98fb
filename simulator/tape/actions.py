"""A scenario's steps once they are rendered, with times in samples. The tape keeps them for the scorer."""

from dataclasses import dataclass

from simulator.audio.samples import Samples, Span
from simulator.spec.scenario.expectation import RUBRIC_CHECKS, WORD_CHECKS, CheckKind
from simulator.spec.scenario.steps import CUE_VERBS, IN_SILENCE, Anchor, Verb

EARLY_REPLY_MS = 500  # a reply may start this long before the line's end
COLLISION_MS = 400  # an agent that starts this soon after us had decided to speak before it could hear us
QUICKEST_REPLY_MS = 200
WINDOW_AFTER_CUE_MS = 1000
IDLE_MS = 3000  # no agent wonders where the caller is any sooner
GREETING_WAIT_MS = 8000  # some agents hang up on a caller who has been silent for 10 s


@dataclass(frozen=True)
class Condition:
    checks: tuple[tuple[CheckKind, str], ...]
    in_last_sentence: bool = False

    def wants(self, kind: CheckKind) -> str | None:
        return next((wanted for each, wanted in self.checks if each == kind), None)

    @property
    def ends_the_call(self) -> bool:
        return bool(self.wants("hangup") or self.wants("transfer"))


@dataclass(frozen=True)
class ReplyRule:
    when: Condition
    line: "Action | None"  # None says the last one again
    once: bool = False


@dataclass(frozen=True)
class Dialogue:
    until: Condition
    max_turns: int
    answer: "Action"  # the timing of a line that no rule has rendered
    rules: tuple[ReplyRule, ...] = ()
    goal: str = ""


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
class Action:
    """One step, with all that is needed to judge it later."""

    step: int
    kind: Verb
    text: str = ""
    length: Samples = 0  # of the line from edge to edge, of a wait, or of an expected silence
    pauses: tuple[Span, ...] = ()  # thinking pauses, from the line's start
    turn_gap: Samples = 0  # of the agent's turn that this step waits out or speaks over
    gap_is_auto: bool = False  # so the caller waits for longer wherever the agent may have more to say
    timeout: Samples = 0
    owed_reply: bool = False
    after: Samples = 0
    window: Samples = 0  # over which a cue is judged
    retry: "Action | None" = None  # the line that asks for another turn
    retry_times: int = 0
    checks: tuple[tuple[CheckKind, str], ...] = ()
    checks_whole_call: bool = False
    other_replies: tuple[CheckKind, ...] = ()  # a transfer or keys, where an `expect` asks for those after this line
    is_keys: bool = False  # a say or an interrupt whose text is pressed, and not spoken
    is_protest: bool = False  # an interrupt that the agent must talk through, and so is judged as a backchannel
    anchor: Anchor = "onset"
    kind_is_a_guess: bool = False  # of a short sound in a recording, whose words were not made out
    at: Samples | None = None
    is_optional: bool = False
    word: str = ""  # that a cue counts from
    dialogue: Dialogue | None = None
    rule: int | None = None  # that chose this line
    improvised: str = ""  # this line as the model wrote it, with its secrets unfilled
    trials: tuple[RenderedTrial, ...] = ()
    revises: Revision | None = None
    meanwhile: Span | None = None  # another sound, from the line's start
    file: Span | None = None  # of a line that is played whole: the ends of its file, from the line's start

    @property
    def verb(self) -> Verb:
        """As the scenario has it."""
        return "dtmf" if self.is_keys else "interrupt" if self.is_protest else self.kind

    @property
    def is_cue(self) -> bool:
        return self.kind in CUE_VERBS

    @property
    def takes_turn(self) -> bool:
        return self.kind in ("say", "interrupt")

    @property
    def is_heard(self) -> bool:
        return self.takes_turn or self.is_cue

    @property
    def checks_words(self) -> bool:
        return any(kind in WORD_CHECKS for kind, _ in self.checks)

    @property
    def has_rubrics(self) -> bool:
        return any(kind in RUBRIC_CHECKS for kind, _ in self.checks)

    @property
    def is_on_trial(self) -> bool:
        return bool(self.trials or self.revises)

    @property
    def is_in_silence(self) -> bool:
        return self.anchor in IN_SILENCE

    @property
    def waits_for_no_reply(self) -> bool:
        """To the line before it."""
        return self.kind == "hangup" or self.anchor == "line_end" or self.at is not None

    @property
    def expects_the_end(self) -> bool:
        return Condition(self.checks).ends_the_call

    def wants(self, kind: CheckKind) -> str | None:
        return Condition(self.checks).wants(kind)
