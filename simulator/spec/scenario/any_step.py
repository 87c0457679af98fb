"""Tells which kind of step a mapping is."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Tag

from simulator.spec.errors import unknown
from simulator.spec.loading.document import key_error
from simulator.spec.scenario.dialogue import DialogueStep, Improvise, Respond
from simulator.spec.scenario.steps import (
    Backchannel,
    BargeIn,
    BaseStep,
    Distract,
    Dtmf,
    DtmfBargeIn,
    Expect,
    Hangup,
    Interrupt,
    Line,
    Machine,
    Say,
    Wait,
)

_STEP_TYPES: dict[str, type[BaseStep]] = {
    step.verb: step
    for step in (Say, Interrupt, Backchannel, Distract, Dtmf, Machine, Expect, Wait, Respond, Improvise, Hangup)
}


def takes_the_turn(step: BaseStep) -> bool:
    return isinstance(step, Line | DialogueStep) and not (isinstance(step, BargeIn) and step.agent == "holds")


def _one_verb(data: Any) -> Any:
    if isinstance(data, BaseStep):
        return data
    if data == "hangup":
        return {"hangup": True}
    if not isinstance(data, dict) or not data:
        raise ValueError('a step is a verb, a colon, a space and its value, such as "say: Hello."')
    verbs = [key for key in data if key in _STEP_TYPES]
    if len(verbs) > 1:
        raise key_error(verbs[1], f'a step has one verb. Put "- " before "{verbs[1]}" to start a new step.')
    cue_options = data.keys() & {"within", "retry", "from", "agent", "optional"}
    if verbs == ["dtmf"] and "after" not in data and (option := min(cue_options, default=None)):
        raise key_error(option, 'is for keys that interrupt. Add an "after".')
    if verbs:
        return Improvise.rearranged(data) if verbs == ["improvise"] else data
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
    | Annotated[Machine, Tag("<machine>")]
    | Annotated[Expect, Tag("<expect>")]
    | Annotated[Wait, Tag("<wait>")]
    | Annotated[Respond, Tag("<respond>")]
    | Annotated[Improvise, Tag("<improvise>")]
    | Annotated[Hangup, Tag("<hangup>")],
    Discriminator(_tag),
    BeforeValidator(_one_verb),
]
