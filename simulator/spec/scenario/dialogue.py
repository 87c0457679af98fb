"""Steps in which the caller listens before it chooses a line: `respond` and `improvise`."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from simulator.spec.loading.document import Strict, key_error
from simulator.spec.scenario.expectation import CheckKind, Destination, WordChecks
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS, BaseStep, Dtmf, LineText, Say, TurnGap
from simulator.spec.scenario.tools import ToolName
from simulator.spec.units import Timeout

MAX_RULES = 200


class When(WordChecks):
    part: Literal["turn", "last_sentence"] = Field("turn", alias="in")

    @model_validator(mode="before")
    @classmethod
    def _is_a_mapping(cls, data: Any) -> Any:
        if data in ("hangup", "transfer", "done"):
            raise ValueError(f"is written like {{{data}: true}}")
        if isinstance(data, str):
            raise ValueError(f'does not say how to match. Write it like {{contains: "{data[:60]}"}}.')
        return data

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.checks:
            raise ValueError("listens for nothing. Add contains, matches or not_contains.")
        return self


class Until(When):
    hangup: bool | None = None
    transfer: Destination | None = None
    tool: ToolName | None = None  # the dialogue ends as a call of it starts
    done: bool | None = None  # an improvising caller ends it, and the checks after it say how it went

    def _other_checks(self) -> Iterator[tuple[CheckKind, str | None]]:
        yield "hangup", "true" if self.hangup else None
        yield "transfer", self.transfer
        yield "tool", self.tool
        yield "done", "true" if self.done else None

    @property
    def ends_the_call(self) -> bool:
        return bool(self.hangup or self.transfer)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.done and len(self.checks) > 1:
            raise key_error("done", 'cannot go with anything else. Add an "expect" after the dialogue.')
        if self.ends_the_call and len(self.checks) > 1:
            raise ValueError('takes words, a hang-up or a transfer, and only one of them. Add an "expect" after it.')
        if self.tool and len(self.checks) > 1:
            raise key_error("tool", 'cannot go with words. Add an "expect" after the dialogue.')
        if not (self.contains or self.matches or self.ends_the_call or self.tool or self.done):
            raise ValueError("names nothing to wait for. Add contains, matches, hangup, transfer, tool or done.")
        return self


class _BaseRule(Strict):
    when: When
    once: bool = False


class SayRule(_BaseRule, Say):
    pass


class DtmfRule(_BaseRule, Dtmf):
    pass


class AgainRule(_BaseRule):
    again: bool

    @model_validator(mode="after")
    def _is_not_false(self) -> Self:
        if not self.again:
            raise key_error("again", "cannot be false. Remove the rule instead.")
        return self


_ANSWERS = {"say": SayRule, "dtmf": DtmfRule, "again": AgainRule}


def _one_answer(rule: Any) -> Any:
    if isinstance(rule, _BaseRule):
        return rule
    if not isinstance(rule, dict) or len(rule.keys() & _ANSWERS) != 1:
        raise ValueError('a rule has a "when", and one of say, dtmf or again: {when: {contains: name}, say: Sam.}')
    if misplaced := min(rule.keys() & When.known_keys(), default=None):
        raise key_error(misplaced, 'goes inside "when", like when: {contains: name, in: last_sentence}')
    return rule


def _tag(rule: Any) -> str:
    return next(f"<{key}>" for key, kind in _ANSWERS.items() if isinstance(rule, kind) or key in dict(rule))


ReplyRule = Annotated[
    Annotated[SayRule, Tag("<say>")] | Annotated[DtmfRule, Tag("<dtmf>")] | Annotated[AgainRule, Tag("<again>")],
    Discriminator(_tag),
    BeforeValidator(_one_answer),
]


class DialogueStep(BaseStep):
    until: Until
    max_turns: int = Field(10, ge=1, le=100)  # counts the caller's turns
    timeout: Timeout = REPLY_TIMEOUT_MS
    turn_gap: TurnGap | None = None

    @property
    def text(self) -> str:
        return self.until.text


class Respond(DialogueStep):
    verb = "respond"
    respond: list[ReplyRule]

    @model_validator(mode="before")
    @classmethod
    def _share_the_timeout(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and "timeout" in data and isinstance(data["respond"], list)):
            return data
        shared = {"timeout": data["timeout"]}
        rules = [shared | rule if isinstance(rule, dict) and "again" not in rule else rule for rule in data["respond"]]
        return data | {"respond": rules}

    @model_validator(mode="after")
    def _keeps_the_dialogue_going(self) -> Self:
        if self.until.done:
            raise key_error("until", '"done" is only for "improvise", where a model says when the caller is done')
        if not 0 < len(self.respond) <= MAX_RULES:
            raise key_error("respond", f"takes from 1 to {MAX_RULES} rules")
        lines = [rule for rule in self.respond if not isinstance(rule, AgainRule)]
        if any(line.at is not None for line in lines):
            raise key_error("respond", 'a rule cannot have "at", since it waits for its question')
        if not all(line.reply for line in lines):
            raise key_error("respond", 'a rule cannot have "reply: false", since the dialogue goes on from the reply')
        if any(line.trial or line.revises for line in lines):
            raise key_error("respond", 'a rule cannot have "trial" or "revises", which are only for a step')
        return self


class Goal(Strict):
    goal: Annotated[LineText, Field(min_length=1)]


class Improvise(DialogueStep):
    verb = "improvise"
    improvise: Goal

    @classmethod
    def rearranged(cls, data: dict[str, Any]) -> dict[str, Any]:
        """The goal may stand alone or beside the options, and the options may stand beside the goal."""
        given = data["improvise"]
        inner = given if isinstance(given, dict) else {} if given is None else {"goal": given}
        if twice := min(inner.keys() & data.keys(), default=None):
            raise key_error(twice, "is given twice")
        options = data | inner
        goal = {"goal": options.pop("goal")} if "goal" in options else {}
        return options | {"improvise": goal}
