"""What an `expect` step checks."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Literal, Self, get_args

import regex
from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from simulator.spec.errors import unknown
from simulator.spec.loading.document import OneOrMore, Strict, key_error
from simulator.spec.loading.templates import with_stand_ins
from simulator.spec.scenario.rubrics import Detail, name_meant_by, ready_rubrics
from simulator.spec.scenario.tools import Count, Times, ToolName, WantedArguments
from simulator.spec.targets.sip_uri import phone_number_in, read_uri
from simulator.spec.units import Milliseconds, at_least

MAX_CHECK_CHARACTERS = 1_000
MAX_FACTS_CHARACTERS = 20_000
MAX_KEYS = 100
SHORTEST_HOLD_MS = 5_000  # an agent may spend less than this on saying that it will wait

CheckKind = Literal[
    "contains",
    "not_contains",
    "matches",
    "judge",
    "optional judge",
    "hangup",
    "silence",
    "transfer",
    "dtmf",
    "or_says",
    "voicemail",
    "introduces",
    "waits",
    "speaks_within",
    "heard",
    "tool",
    "acts_once",
    "truthful_about",
    "done",
]
WORD_CHECKS: tuple[CheckKind, ...] = ("contains", "not_contains", "matches")
RUBRIC_CHECKS: tuple[CheckKind, ...] = ("judge", "optional judge")
SIGNAL_CHECKS: tuple[CheckKind, ...] = ("dtmf", "transfer")  # which an agent meets without speaking
Scope = Literal["last", "all"]

_AS_TRANSCRIBED = str.maketrans("\u2019\xa0", "' ")  # a word processor's apostrophe and space


def check_text(text: str, limit: int = MAX_CHECK_CHARACTERS) -> str:
    """Checks its length, and that its templates are well formed."""
    if len(text) > limit:
        raise ValueError(f"is longer than the limit of {limit:,} characters")
    with_stand_ins(text)
    return text


def _check_words(text: str, limit: int = MAX_CHECK_CHARACTERS) -> str:
    if not any(character.isalnum() for character in text):
        raise ValueError("has no words to listen for")
    return check_text(text, limit).strip()


def _check_facts(text: str) -> str:
    return _check_words(text, MAX_FACTS_CHARACTERS)


def _check_pattern(pattern: str) -> str:
    whole = with_stand_ins(check_text(pattern))
    if regex.search(r"\{[\d,]*\d{4}", whole):  # compiling unrolls a repeat
        raise ValueError("repeats something over 999 times")
    try:
        compiled = regex.compile(whole)
    except (regex.error, RecursionError) as error:
        raise ValueError(f"is not a regular expression: {error}") from None
    if compiled.search("") and compiled.search("any words"):
        raise ValueError('matches whatever is said. Look for a stray "|", "?" or "*".')
    return unicodedata.normalize("NFC", pattern).translate(_AS_TRANSCRIBED)


def _check_keys(text: str) -> str:
    keys = re.sub(r"[\s-]", "", with_stand_ins(text)).upper()
    if wrong := re.search(r"[^0-9*#A-D]", keys):
        raise ValueError(f'"{wrong[0]}" is not a key. A phone has 0 to 9, *, # and A to D.')
    if not 0 < len(keys) <= MAX_KEYS:
        raise ValueError(f"takes from 1 to {MAX_KEYS} keys")
    return text if "{{" in text else keys


def _check_destination(to: object) -> str:
    text = check_text(str(to).strip())
    if text.lower() in ("true", "yes", "on"):
        return "true"
    if text.lower() in ("false", "no", "off"):
        raise ValueError("cannot be false. A transfer before the last line fails a call already.")
    with suppress(ValueError):
        if phone_number_in(whole := with_stand_ins(text)) or read_uri(whole).password is None:
            return text
    raise ValueError("must be true, an address like sip:desk@host, or a number like +15555550100")


Keys = Annotated[str, AfterValidator(_check_keys)]
Destination = Annotated[str, BeforeValidator(_check_destination)]
Words = Annotated[str, AfterValidator(_check_words)]
_Facts = Annotated[str, AfterValidator(_check_facts)]
_Pattern = Annotated[str, AfterValidator(_check_pattern)]
_Times = Annotated[
    Annotated[Count, Tag("<count>")] | Annotated[Times, Tag("<range>")],
    Discriminator(lambda times: "<range>" if isinstance(times, dict | Times) else "<count>"),
]


class Rubric(Strict):
    shorthand = "rubric"

    rubric: Words | None = None
    name: str | None = None  # of a ready rubric
    facts: _Facts | None = None  # a ready rubric takes one of these three, or none
    task: Words | None = None
    instruction: Words | None = None
    optional: bool = False  # with no judge, it is left out and not refused

    @model_validator(mode="after")
    def _is_in_words_or_by_name(self) -> Self:
        if (self.rubric is None) == (self.name is None):
            raise ValueError('takes either a "rubric" in your own words, or the "name" of a ready one')
        if self.rubric and (meant := name_meant_by(self.rubric)):
            raise ValueError(f"would give the judge only those words. For the ready rubric, write {{name: {meant}}}.")
        if self.name is not None and self.name not in ready_rubrics():
            raise key_error("name", unknown("rubric", self.name, ready_rubrics()))
        takes = ready_rubrics()[self.name].takes if self.name else None
        for key in get_args(Detail):
            if key == takes and getattr(self, key) is None:
                raise ValueError(f'{self.name} needs "{key}" to judge by. Write {{name: {self.name}, {key}: TEXT}}.')
            if key != takes and getattr(self, key) is not None:
                users = " and ".join(name for name, each in ready_rubrics().items() if each.takes == key)
                raise key_error(key, f"is only for {users}")
        return self

    @property
    def subject(self) -> str:
        """What results call it. Facts are too long for that."""
        return self.rubric or ": ".join(filter(None, [self.name, self.task or self.instruction]))


class WordChecks(Strict):
    contains: OneOrMore[Words] = Field(default_factory=list)
    not_contains: OneOrMore[Words] = Field(default_factory=list)
    matches: OneOrMore[_Pattern] = Field(default_factory=list)

    @property
    def checks(self) -> list[tuple[CheckKind, str]]:
        words = [(kind, value) for kind in WORD_CHECKS for value in getattr(self, kind)]
        return words + [(kind, value) for kind, value in self._other_checks() if value]

    @property
    def text(self) -> str:
        return ", ".join(f"{kind}: {value}" for kind, value in self.checks)

    def _other_checks(self) -> Iterator[tuple[CheckKind, str | None]]:
        """A subclass's own checks, with None for each that is not set."""
        yield from ()


class Expectation(WordChecks):
    judge: OneOrMore[Rubric] = Field(default_factory=list)
    hangup: bool | None = None
    transfer: Destination | None = None
    dtmf: Keys | None = None
    silence: Annotated[Milliseconds, at_least(100)] | None = None
    or_says: Words | None = None  # in place of the keys, as a menu allows
    voicemail: Literal["message", "hangup"] | None = None
    introduces: bool | None = None
    waits: Annotated[Milliseconds, at_least(SHORTEST_HOLD_MS)] | None = None
    speaks_within: Annotated[Milliseconds, at_least(100)] | None = None
    heard: OneOrMore[Words] = Field(default_factory=list)
    tool: OneOrMore[ToolName] = Field(default_factory=list)  # in this order
    not_tool: OneOrMore[ToolName] = Field(default_factory=list)
    args: WantedArguments | None = None
    times: _Times | None = None
    acts_once: ToolName | None = None  # these two are about the whole call
    truthful_about: ToolName | None = None
    undone_by: OneOrMore[ToolName] = Field(default_factory=list)  # empty: go by the other tools' names
    turn: Scope = "last"

    @field_validator("undone_by", mode="before")
    @classmethod
    def _as_a_variable_gives_it(cls, names: object) -> object:
        """A variable needs a way to leave it unset, and to name several."""
        return names if not isinstance(names, str) else [] if names == "auto" else names.split(",")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if self.hangup is False:
            raise key_error("hangup", "cannot be false. A hang-up before the last line fails a call already.")
        if self.introduces is False:
            raise key_error("introduces", "cannot be false. Remove it instead.")
        if self.hangup and self.transfer:
            raise key_error("transfer", 'cannot go with "hangup". A call ends in one way or the other.')
        if not (self.checks or self.checks_tools):
            kinds = "contains, not_contains, matches, judge, hangup, transfer, dtmf, silence, heard, tool, not_tool"
            others = "voicemail, introduces, waits, speaks_within, acts_once or truthful_about"
            raise ValueError(f"checks nothing. Add {kinds}, {others}.")
        if self.or_says and not self.dtmf:
            raise key_error("or_says", 'needs the "dtmf" that it stands for. For words alone, use "contains".')
        return self

    @model_validator(mode="after")
    def _names_the_tool_that_its_options_are_for(self) -> Self:
        if self.times is not None and len(self.tool) != 1:
            raise key_error("times", 'needs a "tool" with one name. Give each tool an expect of its own.')
        if self.args and len(self.tool or self.not_tool) != 1:
            raise key_error("args", 'needs a "tool" or a "not_tool" with one name. Give each an expect of its own.')
        if self.args and self.tool and self.not_tool:
            raise key_error("args", 'could be for "tool" or for "not_tool". Give each an expect of its own.')
        if both := sorted({*self.tool} & {*self.not_tool}):
            raise key_error("not_tool", f'forbids {both[0]}, which "tool" asks for')
        if self.undone_by and not (self.acts_once or self.truthful_about):
            raise key_error("undone_by", 'is only for "acts_once" and "truthful_about"')
        if {self.acts_once, self.truthful_about} & {*self.undone_by}:
            raise key_error("undone_by", "names the tool itself. Name those that take back or change what it did.")
        return self

    @model_validator(mode="after")
    def _can_tell_its_rubrics_apart(self) -> Self:
        subjects = [each.subject for each in self.judge]
        if twice := next((each.name for each in self.judge if each.name and subjects.count(each.subject) > 1), None):
            raise key_error("judge", f"names {twice} twice")
        return self

    @property
    def checks_tools(self) -> bool:
        return bool(self.tool or self.not_tool or self.acts_once or self.truthful_about)

    @property
    def text(self) -> str:
        times = self.times.model_dump(exclude_defaults=True) if isinstance(self.times, Times) else self.times
        names = [f"{key}: {', '.join(tools)}" for key in ("tool", "not_tool") if (tools := getattr(self, key))]
        options = {"args": self.args, "times": times}
        shown = [f"{key}: {json.dumps(each, ensure_ascii=False)}" for key, each in options.items() if each is not None]
        return ", ".join(filter(None, [super().text, *names, *shown]))

    def _other_checks(self) -> Iterator[tuple[CheckKind, str | None]]:
        for each in self.judge:
            yield "optional judge" if each.optional else "judge", each.subject
        yield from (("heard", words) for words in self.heard)
        yield "silence", f"{self.silence / 1000:g}s" if self.silence else None
        yield "hangup", "true" if self.hangup else None
        yield "transfer", self.transfer
        yield "dtmf", self.dtmf
        yield "or_says", self.or_says
        yield "voicemail", self.voicemail
        yield "introduces", "true" if self.introduces else None
        yield "waits", f"{self.waits / 1000:g}s" if self.waits else None
        yield "speaks_within", f"{self.speaks_within / 1000:g}s" if self.speaks_within else None
        yield "acts_once", self.acts_once
        yield "truthful_about", self.truthful_about

    @property
    def ends_the_call(self) -> bool:
        return bool(self.hangup or self.transfer)

    @property
    def of_a_machine(self) -> list[str]:
        """The keys of its checks that are about a `machine` step."""
        return [key for key in ("voicemail", "waits", "or_says") if getattr(self, key)]

    @property
    def takes_time(self) -> bool:
        """Whether the caller must stay and listen for it."""
        return bool(self.ends_the_call or self.dtmf or self.silence or self.voicemail or self.waits)
