"""What one call does, and what it must show."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from simulator.spec.errors import unknown
from simulator.spec.loading.document import KeyPath, Strict
from simulator.spec.loading.references import Origin
from simulator.spec.loading.templates import with_stand_ins
from simulator.spec.scenario.any_step import Step, takes_the_turn
from simulator.spec.scenario.dialogue import DialogueStep, Respond
from simulator.spec.scenario.groups import GroupRules
from simulator.spec.scenario.history import History
from simulator.spec.scenario.languages import foreign_language_in
from simulator.spec.scenario.network import Echo, Network
from simulator.spec.scenario.persona import Noise, Persona
from simulator.spec.scenario.steps import Cue, Expect, Hangup, Interrupt, Line, Machine, Say, Spoken, TurnGap
from simulator.spec.scenario.threshold import Thresholds
from simulator.spec.scenario.tools import Tools
from simulator.spec.units import Milliseconds, Share, at_least

MAX_STEPS = 1_000

RETRIES_FOR_A_CUE, RETRIES_FOR_A_TURN = 3, 1

HookName = Annotated[str, Field(min_length=1)]
Greeting = Literal["optional", "required", "none"]


def _ends_the_call(step: Step) -> bool:
    if isinstance(step, Expect):
        return step.expect.ends_the_call
    return isinstance(step, DialogueStep) and step.until.ends_the_call


def _has_words(step: Step) -> bool:
    return isinstance(step, DialogueStep) or (isinstance(step, Spoken) and step.verb != "dtmf")


def _in_its_own_turn(step: Step) -> Step:
    if not (isinstance(step, Interrupt) and step.revises and step.revises.control and step.overlaps):
        return step
    options = step.model_dump(mode="json", include={"audio", "gain_db", "timeout", "turn_gap", "revises"})
    return Say(say=step.interrupt, **options)


class Scenario(Strict):
    name: str = Field(min_length=1, max_length=200)
    about: str = ""
    tags: dict[str, Annotated[str, Field(max_length=100)]] = Field(default_factory=dict, max_length=20)
    persona: Persona = Persona()
    noise: Noise | None = None
    greeting: Greeting = "optional"
    turn_gap: TurnGap | None = None  # None: the caller works it out
    time_limit: Annotated[Milliseconds, at_least(1000)] = 600_000.0
    max_unmeasured: Share = 0.1
    score_timeout: Milliseconds | None = None  # for thresholds on a backend's score. Default: the backend's own.
    retries: int | None = Field(None, ge=0, le=10)  # None: only for a doubt that another call can settle
    network: Network = Network()
    echo: Echo | None = None
    setup: HookName | None = None  # these two name hooks
    verify: HookName | None = None
    vars: dict[str, str] = Field(default_factory=dict)  # sent to its hooks. `setup` may replace them in the steps.
    history: History = Field(default_factory=list)
    tools: Tools = Field(default_factory=dict)
    steps: list[Step]
    thresholds: Thresholds = Field(default_factory=dict)
    reasons: dict[str, str] = Field(default_factory=dict)  # for thresholds, by metric
    groups: GroupRules | None = None

    @classmethod
    def known_keys(cls) -> frozenset[str]:
        """A file may also have a matrix, which is expanded before the model is validated."""
        return super().known_keys() | {"matrix"}

    @property
    def context(self) -> Noise:
        return self.noise or self.persona.noise

    @property
    def has_cues(self) -> bool:
        return any(isinstance(step, Cue) for step in self.steps)

    @property
    def most_retries(self) -> int:
        if self.retries is not None:
            return self.retries
        return RETRIES_FOR_A_CUE if self.has_cues else RETRIES_FOR_A_TURN

    @property
    def hooks(self) -> dict[str, str]:
        return {key: name for key, name in (("setup", self.setup), ("verify", self.verify)) if name}

    def without_overlap(self) -> "Scenario | None":
        """The control scenario, in which each revision waits for its turn. None if no revision asks for a control."""
        steps = [_in_its_own_turn(step) for step in self.steps]
        return self.model_copy(update={"steps": steps}) if steps != self.steps else None

    def spoken_steps(self) -> Iterator[tuple[KeyPath, Spoken]]:
        for index, step in enumerate(self.steps):
            if isinstance(step, Spoken):
                yield ("steps", index), step
            if isinstance(step, Cue) and step.retry:
                yield ("steps", index, "retry"), step.retry
            for number, rule in enumerate(step.respond if isinstance(step, Respond) else ()):
                if isinstance(rule, Spoken):
                    yield ("steps", index, "respond", number), rule

    def misfits(self) -> Iterator[tuple[KeyPath, str]]:
        """Errors that involve more than one key, each with the path that it is reported at."""
        for metric in self.reasons.keys() - self.thresholds.keys():
            yield ("reasons", metric), unknown("threshold", metric, self.thresholds)
        language = self.persona.language_code
        for path, line in self.spoken_steps():
            if line.is_voiced and language and (written_in := foreign_language_in(with_stand_ins(line.text), language)):
                advice = 'Choose a persona whose voice speaks it, or in a scenario play an "audio" file.'
                yield path, f'this is in {written_in}, and the voice {self.persona.voice} speaks "{language}". {advice}'
        timed = [(path, line.at) for path, line in self.spoken_steps() if line.at is not None]
        for (_, earlier), (path, later) in pairwise(timed):
            if later <= earlier:
                yield (*path, "at"), "must be later than that of the step before"
        for index, step in enumerate(self.steps):
            if isinstance(step, Cue) and step.anchor == "line_end" and not self._follows_a_line(index):
                message = "line_end needs a line just before it, with no other kind of step between"
                yield ("steps", index, "from"), message
            if isinstance(step, Expect) and step.expect.heard and not any(map(_has_words, self.steps[:index])):
                yield ("steps", index, "expect", "heard"), "needs a line of the caller's before it"
            is_open_ended = isinstance(step, DialogueStep) and step.until.done
            if is_open_ended and not any(isinstance(later, Expect) for later in self.steps[index:]):
                yield ("steps", index, "until", "done"), 'checks nothing by itself. Add an "expect" after this step.'
            if isinstance(step, Expect):
                yield from self._misplaced_checks(index, step)

    def _misplaced_checks(self, index: int, step: Expect) -> Iterator[tuple[KeyPath, str]]:
        before = next((each for each in reversed(self.steps[:index]) if not isinstance(each, Expect)), None)
        for key in () if isinstance(before, Machine) else step.expect.of_a_machine:
            yield ("steps", index, "expect", key), 'needs a "machine" step just before it'
        if step.expect.speaks_within and not (isinstance(before, Line) and before.reply and takes_the_turn(before)):
            yield ("steps", index, "expect", "speaks_within"), "needs a line that expects a reply just before it"
        if step.expect.voicemail and any(isinstance(each, Spoken | DialogueStep) for each in self.steps[index:]):
            yield ("steps", index, "expect", "voicemail"), "ends the call, so no line can follow it"

    def _follows_a_line(self, index: int) -> bool:
        for step in reversed(self.steps[:index]):
            if takes_the_turn(step):
                return not isinstance(step, DialogueStep)  # which ends on the agent's turn
            if not (isinstance(step, Cue) and step.anchor == "line_end"):
                break
        return False

    @field_validator("persona", mode="before")
    @classmethod
    def _look_up_persona(cls, value: Any, info: ValidationInfo) -> Any:
        origin: Origin | None = info.context
        return origin.find_persona(value) if origin and isinstance(value, str) else value

    @field_validator("network", "echo", mode="before")
    @classmethod
    def _none_by_name(cls, value: Any, info: ValidationInfo) -> Any:
        """A matrix needs a way to list the clean case."""
        return value if value != "none" else {} if info.field_name == "network" else None

    @field_validator("turn_gap", mode="before")
    @classmethod
    def _auto_by_name(cls, value: Any) -> Any:
        """A variable needs a way to leave it unset."""
        return None if str(value).lower() == "auto" else value

    @field_validator("steps", mode="before")
    @classmethod
    def _count_steps(cls, steps: Any) -> Any:
        if not steps:
            raise ValueError('needs at least one step, such as "- say: Hello."')
        if isinstance(steps, list) and len(steps) > MAX_STEPS:
            raise ValueError(f"has {len(steps):,} steps, and the limit is {MAX_STEPS:,}")
        return steps

    @field_validator("steps")
    @classmethod
    def _hangup_comes_last(cls, steps: list[Step]) -> list[Step]:
        if any(isinstance(step, Hangup) for step in steps[:-1]):
            raise ValueError('the steps after "hangup" would never run. Move it to the end.')
        spoken = [index for index, step in enumerate(steps) if isinstance(step, Spoken | DialogueStep)]
        if spoken and any(map(_ends_the_call, steps[: spoken[-1]])):
            raise ValueError("nobody would hear the lines after an expected hang-up or transfer. Move it to the end.")
        return steps
