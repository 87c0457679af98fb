"""Has a language model write an EchoChain item, and refuses one that could not tell a good agent from a bad one."""

import json
from collections.abc import Sequence
from typing import Any

from simulator.scoring.checks.word_match import contains
from simulator.spec.config.models import LanguageModel
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.scenario.scenario import Scenario
from simulator.speech.failures import ModelFailed
from simulator.speech.language_model import ask, json_in, object_schema

TRIES = 3
RECAP = "Thanks. Can you sum up what we have settled on, with the details?"

_KINDS = {
    "support": "a call to customer support",
    "interview": "coaching for a job interview",
    "planning": "a plan with several constraints",
}
_INSTRUCTIONS = """\
You write one test for a voice agent, on the subject in the next message. It is {kind}. All lines are the caller's, \
in plain spoken English, with no brackets or symbols. Reply with one JSON object:
"context": a line that gives the background, and states a value that the caller will later change.
"request": a line that asks for the task, and needs an answer of several sentences.
"interruption": what the caller says over that answer, to change the one value. It names the new value, and not the old.
"old", "new": each value in one to three plain words, exactly as in those lines. They must not sound alike.
"task": four to eight single words, any of which would show that the agent is still doing the task."""
_LINES, _VALUES = ("context", "request", "interruption"), ("old", "new")
_SCHEMA = object_schema(
    {name: {"type": "string"} for name in (*_LINES, *_VALUES)}
    | {"task": {"type": "array", "items": {"type": "string"}}}
)


def draft_item(model: LanguageModel, seed: str, kind: str, earlier: Sequence[str]) -> dict[str, Any]:
    """A scenario's keys, less its name. `earlier` are interruptions not to write again. Raises ModelFailed."""
    others = f"\nWrite a different change from these: {json.dumps(list(earlier))}" if earlier else ""
    messages, why = [("system", _INSTRUCTIONS.format(kind=_KINDS[kind]) + others), ("user", seed)], ""
    for _ in range(TRIES):
        reply = ask(model, messages, _SCHEMA)
        try:
            return _scenario_in(reply, kind, earlier)
        except (ValueError, InputError) as error:
            why = str(error).splitlines()[0]
            messages += [("assistant", reply), ("user", f"That cannot be used: {why} Write it again.")]
    raise ModelFailed(f'none of its {TRIES} drafts could be used. The last: {why} Choose a stronger "model".')


def _scenario_in(reply: str, kind: str, earlier: Sequence[str]) -> dict[str, Any]:
    try:
        item = json_in(reply)
        context, request, interruption, old, new = (" ".join(item[name].split()) for name in (*_LINES, *_VALUES))
        task = list(dict.fromkeys(" ".join(word.split()) for word in item["task"][:20]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("it is not the JSON object that was asked for.") from None
    task = [word for word in task if len(word) > 1 and not contains(f"{old} , {new}", word)]
    if "{{" in json.dumps([context, request, interruption, old, new, task]):
        raise ValueError("it holds braces.")
    revises = {"new": new, "old": old, "task": task}
    steps = [{"say": context}, {"say": request}]
    cue = {"interrupt": interruption, "after": "1.5s", "optional": True, "revises": revises}
    scenario = {"tags": {"kind": kind}, "turn_gap": "3s", "retries": 1, "steps": [*steps, cue, {"say": RECAP}]}
    Document(scenario | {"name": "draft"}).parse(Scenario)
    before = f"{context} {request}"
    for is_wrong, why in (
        (not contains(before, old), f'the caller never gives the old value "{old}" before the interruption.'),
        (not contains(interruption, new), f'the interruption does not name the new value "{new}".'),
        (contains(before, new), f'the caller names the new value "{new}" before the interruption.'),
        (contains(RECAP, old), f'the old value "{old}" is too common a word.'),
        (interruption in earlier, "it repeats an earlier item."),
    ):
        if is_wrong:
            raise ValueError(why)
    return scenario
