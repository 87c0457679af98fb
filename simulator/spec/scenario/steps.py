"""A scenario's steps. Each has one verb, and its other keys are options."""

import re
import unicodedata
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from simulator.spec.loading.document import Strict, key_error
from simulator.spec.loading.references import AudioFile, SoundName
from simulator.spec.scenario.expectation import Expectation, Keys, Scope, Words, check_text
from simulator.spec.scenario.revision import Revises
from simulator.spec.scenario.tools import ToolName
from simulator.spec.scenario.trials import Trials
from simulator.spec.units import Milliseconds, Timeout, at_least, at_most, parse_duration_ms

Verb = Literal[
    "say", "interrupt", "backchannel", "distract", "dtmf", "machine", "expect", "wait", "respond", "improvise", "hangup"
]
NamedAnchor = Literal["onset", "line_end", "agent_pause"]
Anchor = NamedAnchor | Literal["word", "tool"]
IN_SILENCE: tuple[Anchor, ...] = ("line_end", "agent_pause")
MAY_BE_IN_SILENCE: tuple[Anchor, ...] = (*IN_SILENCE, "tool")
MIN_CUE_DELAY_MS = 250  # the time that it takes to be sure of an onset
MAX_LINE_CHARACTERS = 5_000
SHORTEST_BURST_MS = 40
REPLY_TIMEOUT_MS = 10_000.0
STOP_WITHIN_MS = 2000.0
TURN_GAP_MS = 1500.0

_PAUSE = re.compile(r"\[\s*pause\b([^\]]*)\]", re.IGNORECASE)


def split_at_pauses(text: str) -> tuple[list[str], list[float]]:
    """A line's spoken parts, and the milliseconds of each thinking pause between them."""
    pieces = _PAUSE.split(text)
    return [part.strip() for part in pieces[::2]], [parse_duration_ms(pause) for pause in pieces[1::2]]


def _check_line(text: str) -> str:
    check_text(text, MAX_LINE_CHARACTERS)
    return unicodedata.normalize("NFC", text.strip())  # some editors store an accent apart from its letter


LineText = Annotated[str, AfterValidator(_check_line)]
TurnGap = Annotated[Milliseconds, at_least(400)]  # any less, and the end of speech is not known in time
Burst = Annotated[Milliseconds, at_least(SHORTEST_BURST_MS), at_most(10_000)]


class BaseStep(Strict):
    verb: ClassVar[Verb]


class Spoken(BaseStep):
    audio: AudioFile | None = None
    gain_db: float = Field(0.0, ge=-60, le=20)
    timeout: Timeout = REPLY_TIMEOUT_MS
    turn_gap: TurnGap | None = None
    at: Milliseconds | None = None  # into the call, whatever the agent is doing
    trial: Trials = Field(default_factory=list)

    @property
    def text(self) -> str:
        return str(getattr(self, self.verb))

    @property
    def transcript(self) -> str:
        """All that is heard, as results show it."""
        return self.text

    @property
    def is_voiced(self) -> bool:
        """Whether the persona's voice says its text."""
        return not self.audio and self.verb != "dtmf"

    @model_validator(mode="after")
    def _can_be_voiced(self) -> Self:
        if self.audio:
            return self
        try:
            parts, pauses = split_at_pauses(self.text)
        except ValueError as error:
            raise key_error(self.verb, f"in a pause, {error}") from None
        if any("[" in part or "]" in part for part in parts):
            raise key_error(self.verb, "brackets would be read aloud. Only a pause is written in them: [pause 1.5s].")
        if not all(re.search(r"\w", part) for part in parts):
            raise key_error(self.verb, "a pause needs words on both sides" if pauses else "has no words to say")
        return self

    @model_validator(mode="after")
    def _fits_its_trials(self) -> Self:
        for trial in self.trial:
            if trial.window and not getattr(self, "whole", False):
                raise key_error("trial", 'a "window" is for a say step with "whole: true"')
            if getattr(self, "agent", None) == "holds" or getattr(self, "anchor", None) in MAY_BE_IN_SILENCE:
                raise key_error(
                    "trial", 'cannot go with "agent: holds", or with a "from" that may put the cue in silence'
                )
        if len({trial.name for trial in self.trial}) < len(self.trial):
            raise key_error("trial", "names one twice")
        return self


class Distraction(Strict):
    sound: SoundName | None = None
    aside: LineText | None = None
    background: LineText | None = None  # in somebody else's voice

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if [self.sound, self.aside, self.background].count(None) != 2:
            raise ValueError("takes one of {sound: NAME_OR_FILE}, {aside: TEXT} or {background: TEXT}")
        return self

    @property
    def words(self) -> str:
        return self.aside or self.background or ""

    @property
    def text(self) -> str:
        return self.words or (self.sound or "").rpartition("/")[2]


class Overlay(Distraction):
    """A distraction during the caller's own line. An aside goes in its first pause, and the others play over it."""

    after: Milliseconds | None = None
    gain_db: float = Field(-10.0, ge=-60, le=20)

    @model_validator(mode="after")
    def _can_be_placed(self) -> Self:
        if self.aside and self.after is not None:
            raise key_error("after", "cannot go with an aside, which is said in the line's first [pause]")
        if not self.sound and (re.search(r"[\[\]]", self.words) or not re.search(r"\w", self.words)):
            raise key_error("aside" if self.aside else "background", "must be words, with no brackets")
        return self


class Line(Spoken):
    """A step that takes the turn, so the agent is expected to reply."""

    reply: bool = True
    revises: Revises | None = None

    @model_validator(mode="after")
    def _a_revision_gets_a_reply(self) -> Self:
        if self.revises and not self.reply:
            raise key_error("reply", 'cannot be false, since "revises" is judged from the reply')
        return self


class Say(Line):
    verb = "say"
    say: LineText
    meanwhile: Overlay | None = None
    crisp: bool = False  # it does not fade away, at its end or before a pause
    whole: bool = False  # its audio file keeps the silence at both ends, and may hold several turns
    optional: bool = False  # the agent may end the call instead

    @property
    def transcript(self) -> str:
        other = self.meanwhile
        return f"{self.say} [{'aside' if other.aside else 'meanwhile'}: {other.text}]" if other else self.say

    @model_validator(mode="after")
    def _has_what_its_options_need(self) -> Self:
        if self.whole and not (self.audio and self.trial and self.at is None):
            raise key_error("whole", 'needs an "audio" file and a "trial" to judge it by, and cannot go with "at"')
        if self.crisp and (self.audio or self.meanwhile):
            raise key_error("crisp", 'is for a line of the voice alone, with no "audio" or "meanwhile"')
        if self.meanwhile and self.audio:
            raise key_error("meanwhile", 'cannot go with "audio". Mix it into the file.')
        if self.meanwhile and self.meanwhile.aside and not _PAUSE.search(self.say):
            raise key_error("meanwhile", "an aside needs a [pause 300ms] in the line, to be said in")
        return self


class Retry(Say):
    """The line that asks for another, longer turn."""

    times: int = Field(1, ge=1, le=10)

    @model_validator(mode="after")
    def _gets_a_reply(self) -> Self:
        if not self.reply:
            raise key_error("reply", "cannot be false, since a retry asks for a turn to speak over")
        if self.at is not None:
            raise key_error("at", "is only for a step")
        if self.trial or self.revises:
            raise key_error("trial" if self.trial else "revises", "is only for a step")
        return self


class Machine(Line):
    """A recording, such as a voicemail's greeting or a menu. The agent may talk over it, and it goes on."""

    verb = "machine"
    machine: LineText
    reply: bool = False
    beep_after: Annotated[Milliseconds, at_most(10_000)] | None = None  # the silence between its words and a beep

    @property
    def transcript(self) -> str:
        return self.machine if self.beep_after is None else f"{self.machine} [beep]"

    @model_validator(mode="after")
    def _is_only_a_recording(self) -> Self:
        if self.trial or self.revises:
            raise key_error("trial" if self.trial else "revises", "is only for a person's line")
        return self


class Word(Strict):
    word: Words


class Tool(Strict):
    tool: ToolName


def _check_anchor(anchor: Any) -> Any:
    if not isinstance(anchor, dict | Word | Tool) and anchor not in get_args(NamedAnchor):
        others = "a word: {word: lisinopril}, or a tool: {tool: refill}"
        raise ValueError(f"must be one of {', '.join(get_args(NamedAnchor))}, {others}")
    if isinstance(anchor, dict) and anchor.keys() != {"word"} and anchor.keys() != {"tool"}:
        raise ValueError("takes either {word: WORD} or {tool: NAME}")
    return anchor


def _anchor_tag(anchor: Any) -> str:
    if isinstance(anchor, Tool) or (isinstance(anchor, dict) and "tool" in anchor):
        return "<tool>"
    return "<name>" if isinstance(anchor, str) else "<word>"


class Cue(Spoken):
    retry: Retry | None = None
    counts_from: Annotated[
        Annotated[NamedAnchor, Tag("<name>")] | Annotated[Word, Tag("<word>")] | Annotated[Tool, Tag("<tool>")],
        Discriminator(_anchor_tag),
        BeforeValidator(_check_anchor),
    ] = Field("onset", alias="from")
    after: Milliseconds | None = None
    exactly: bool = False  # it is played at that moment, whether or not the agent is speaking
    burst: Burst | None = None  # it is cut or repeated to this length, at an even level
    optional: bool = False  # it need not be measured

    @property
    def anchor(self) -> Anchor:
        return self.counts_from if isinstance(self.counts_from, str) else "word" if self.word else "tool"

    @property
    def overlaps(self) -> bool:
        return self.anchor not in MAY_BE_IN_SILENCE and not self.exactly

    @property
    def word(self) -> str:
        return self.counts_from.word if isinstance(self.counts_from, Word) else ""

    @property
    def tool(self) -> str:
        return self.counts_from.tool if isinstance(self.counts_from, Tool) else ""

    @property
    def after_ms(self) -> float:
        return self.after if self.after is not None else 0.0 if self.word or self.tool else 1000.0

    @model_validator(mode="after")
    def _leaves_time_to_hear_the_anchor(self) -> Self:
        if self.anchor in ("onset", "agent_pause") and self.after_ms < MIN_CUE_DELAY_MS:
            raise key_error("after", f"must be at least {MIN_CUE_DELAY_MS}ms")
        if self.at is not None and (self.retry or self.anchor != "onset"):
            raise key_error("at", 'fixes the moment, so it cannot go with "from" or "retry"')
        if self.exactly and (self.anchor not in ("onset", "line_end") or self.retry or self.trial):
            raise key_error("exactly", 'goes only with "from: onset" or "from: line_end", and no "retry" or "trial"')
        if self.burst is not None and self.verb == "dtmf":
            raise key_error("burst", "cannot be made of keys")
        return self


class BargeIn(Cue, Line):
    within: Timeout = STOP_WITHIN_MS
    agent: Literal["yields", "holds"] = "yields"

    @model_validator(mode="after")
    def _has_speech_to_hold(self) -> Self:
        if self.agent == "holds" and self.exactly:
            raise key_error("agent", 'cannot be "holds" with "exactly", which may put the line in silence')
        if self.agent == "holds" and not self.overlaps:
            puts = "may put" if self.tool else "puts"
            raise key_error("agent", f'cannot be "holds" with "from: {self.anchor}", which {puts} the line in silence')
        if self.revises and (self.agent == "holds" or self.retry):
            advice = 'A change is news only once. Set the scenario\'s "retries" instead.'
            raise key_error("revises", f'cannot go with "retry". {advice}' if self.retry else 'cannot go with "holds"')
        return self


class Interrupt(BargeIn):
    verb = "interrupt"
    interrupt: LineText


class Dtmf(Line):
    verb = "dtmf"
    dtmf: Keys

    @model_validator(mode="after")
    def _can_be_voiced(self) -> Self:
        if self.audio:
            raise key_error("audio", "cannot stand for keys. Play a file with a say step.")
        return self


class DtmfBargeIn(Dtmf, BargeIn):
    """Keys with an `after`, which are pressed while the agent speaks."""


class Backchannel(Cue):
    verb = "backchannel"
    backchannel: LineText


class Distract(Cue):
    verb = "distract"
    distract: Distraction

    @property
    def text(self) -> str:
        return self.distract.text

    @property
    def is_voiced(self) -> bool:
        return super().is_voiced and not self.distract.sound


class Expect(BaseStep):
    verb = "expect"
    expect: Expectation
    turn: Scope = "last"  # here, or among the checks
    timeout: Timeout = REPLY_TIMEOUT_MS  # for a hang-up, a transfer or keys
    turn_gap: TurnGap | None = None

    @property
    def text(self) -> str:
        return self.expect.text


class Wait(BaseStep):
    verb = "wait"
    wait: Milliseconds
    turn_gap: TurnGap | None = None


class Hangup(BaseStep):
    verb = "hangup"
    hangup: bool | None = True

    @model_validator(mode="after")
    def _is_not_false(self) -> Self:
        if self.hangup is False:
            raise key_error("hangup", "cannot be false. Remove the step instead.")
        return self
