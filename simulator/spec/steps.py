"""A scenario's steps. Each has one verb, and its other keys are options."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from simulator.spec.document import Strict, key_error
from simulator.spec.errors import unknown
from simulator.spec.expectation import Expectation, Keys, Scope
from simulator.spec.references import AudioFile, SoundName
from simulator.spec.units import Milliseconds, at_least, parse_duration_ms

Verb = Literal["say", "interrupt", "backchannel", "distract", "dtmf", "expect", "wait", "hangup"]
CUE_VERBS = ("interrupt", "backchannel", "distract")
Anchor = Literal["onset", "line_end", "agent_pause"]
MIN_CUE_DELAY_MS = 250  # the time that it takes to be sure of an onset
MAX_LINE_CHARACTERS = 5_000
REPLY_TIMEOUT_MS = 10_000.0
STOP_WITHIN_MS = 2000.0
TURN_GAP_MS = 1500.0

_PAUSE = re.compile(r"\[\s*pause\b([^\]]*)\]", re.IGNORECASE)


def split_at_pauses(text: str) -> tuple[list[str], list[float]]:
    """A line's spoken parts, and the milliseconds of each thinking pause between them."""
    pieces = _PAUSE.split(text)
    return [part.strip() for part in pieces[::2]], [parse_duration_ms(pause) for pause in pieces[1::2]]


def _check_line(text: str) -> str:
    if len(text) > MAX_LINE_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    if "{{" in text:
        raise ValueError('holds "{{" with no variable. Write one like "{{day}}".')
    return text.strip()


LineText = Annotated[str, AfterValidator(_check_line)]
TurnGap = Annotated[Milliseconds, at_least(400)]  # any less, and the end of speech is not known in time


class BaseStep(Strict):
    verb: ClassVar[Verb]


class Spoken(BaseStep):
    audio: AudioFile | None = None
    gain_db: float = Field(0.0, ge=-60, le=20)
    timeout: Annotated[Milliseconds, at_least(100)] = REPLY_TIMEOUT_MS
    turn_gap: TurnGap | None = None

    @property
    def text(self) -> str:
        return str(getattr(self, self.verb))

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


class Line(Spoken):
    """It takes the turn."""

    reply: bool = True


class Say(Line):
    verb = "say"
    say: LineText


class Retry(Say):
    """The line that asks for another, longer turn."""

    times: int = Field(1, ge=1, le=10)

    @model_validator(mode="after")
    def _gets_a_reply(self) -> Self:
        if not self.reply:
            raise key_error("reply", "cannot be false, since a retry asks for a turn to speak over")
        return self


class Cue(Spoken):
    retry: Retry | None = None
    anchor: Anchor = Field("onset", alias="from")
    after: Milliseconds = 1000.0

    @model_validator(mode="after")
    def _leaves_time_to_hear_the_anchor(self) -> Self:
        if self.anchor != "line_end" and self.after < MIN_CUE_DELAY_MS:
            raise key_error("after", f"must be at least {MIN_CUE_DELAY_MS}ms")
        return self


class BargeIn(Cue, Line):
    within: Annotated[Milliseconds, at_least(100)] = STOP_WITHIN_MS
    agent: Literal["yields", "holds"] = "yields"

    @model_validator(mode="after")
    def _has_speech_to_hold(self) -> Self:
        if self.agent == "holds" and self.anchor != "onset":
            raise key_error("agent", f'cannot be "holds" with "from: {self.anchor}", which puts the line in silence')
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
    """Keys with an `after`."""


class Backchannel(Cue):
    verb = "backchannel"
    backchannel: LineText


class Distraction(Strict):
    sound: SoundName | None = None
    aside: LineText | None = None

    @model_validator(mode="after")
    def _one_of_the_two(self) -> Self:
        if (self.sound is None) == (self.aside is None):
            raise ValueError("takes either {sound: NAME_OR_FILE} or {aside: TEXT}")
        return self


class Distract(Cue):
    verb = "distract"
    distract: Distraction

    @property
    def text(self) -> str:
        return self.distract.aside or (self.distract.sound or "").rpartition("/")[2]

    @property
    def is_voiced(self) -> bool:
        return super().is_voiced and not self.distract.sound


class Expect(BaseStep):
    verb = "expect"
    expect: Expectation
    turn: Scope = "last"  # here, or among the checks
    timeout: Annotated[Milliseconds, at_least(100)] = REPLY_TIMEOUT_MS  # for a hang-up, a transfer or keys
    turn_gap: TurnGap | None = None

    @property
    def text(self) -> str:
        return ", ".join(f"{kind}: {value}" for kind, value in self.expect.checks)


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


_STEP_TYPES: dict[str, type[BaseStep]] = {
    step.verb: step for step in (Say, Interrupt, Backchannel, Distract, Dtmf, Expect, Wait, Hangup)
}


def takes_the_turn(step: BaseStep) -> bool:
    return isinstance(step, Line) and not (isinstance(step, BargeIn) and step.agent == "holds")


def _one_verb(data: Any) -> Any:
    if isinstance(data, BaseStep):
        return data
    if data == "hangup":
        return {"hangup": True}
    if not isinstance(data, dict) or not data:
        raise ValueError('a step is a verb and its value, such as "say: Hello."')
    verbs = [key for key in data if key in _STEP_TYPES]
    if len(verbs) > 1:
        raise key_error(verbs[1], f'a step has one verb. Put "- " before "{verbs[1]}" to start a new step.')
    cue_options = data.keys() & {"within", "retry", "from", "agent"}
    if verbs == ["dtmf"] and "after" not in data and (option := min(cue_options, default=None)):
        raise key_error(option, 'is for keys that interrupt. Add an "after".')
    if verbs:
        return data
    options = {option for step in _STEP_TYPES.values() for option in step.known_keys()}
    for key in data:
        if key not in options:
            raise ValueError(unknown("step", key, _STEP_TYPES))
    raise ValueError(f'"{next(iter(data))}" is an option. Remove the "- " before it, to join it to the step above.')


def _tag(step: Any) -> str:
    if isinstance(step, DtmfBargeIn) or (isinstance(step, dict) and step.keys() >= {"dtmf", "after"}):
        return "<dtmf after>"
    return f"<{step.verb if isinstance(step, BaseStep) else next(key for key in step if key in _STEP_TYPES)}>"


Step = Annotated[
    Annotated[Say, Tag("<say>")]
    | Annotated[Interrupt, Tag("<interrupt>")]
    | Annotated[Backchannel, Tag("<backchannel>")]
    | Annotated[Distract, Tag("<distract>")]
    | Annotated[Dtmf, Tag("<dtmf>")]
    | Annotated[DtmfBargeIn, Tag("<dtmf after>")]
    | Annotated[Expect, Tag("<expect>")]
    | Annotated[Wait, Tag("<wait>")]
    | Annotated[Hangup, Tag("<hangup>")],
    Discriminator(_tag),
    BeforeValidator(_one_verb),
]
