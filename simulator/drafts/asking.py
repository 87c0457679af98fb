"""Asks the model for drafts, and sends back those that cannot be used."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from simulator.drafts.agent_files import AgentBrief
from simulator.drafts.builder import BuiltDraft, DraftBuilder
from simulator.drafts.form import DATA_WARNING, instructions_for, reply_schema
from simulator.drafts.kinds import DraftKind
from simulator.languages import language_for
from simulator.spec.config.models import LanguageModel
from simulator.spec.errors import InputError
from simulator.speech.failures import ModelFailed, UnusableReply
from simulator.speech.language_model import ask, json_in, object_schema

TRIES = 3

_WHICH_LANGUAGE = f"""\
{DATA_WARNING} Which language do its callers speak? That is the one that the prompt tells it to speak first, or else \
the prompt's own. Reply with one JSON object that has its ISO 639-1 code, such as {{"language": "en"}}."""
_NOT_THE_OBJECT = "the reply is not the JSON object that was asked for"


class ValidDraft(NamedTuple):
    draft: BuiltDraft
    was_repaired: bool


class InvalidDraft(NamedTuple):
    reason: str


class NoGround(NamedTuple):
    reason: str


def ask_for_language(model: LanguageModel, agent: AgentBrief) -> str:
    """Raises ModelFailed."""
    messages = [("system", _WHICH_LANGUAGE), ("user", agent.as_json)]
    for _ in range(TRIES):
        reply, answer = _reply_to(model, messages, object_schema({"language": {"type": "string"}}))
        if code := re.fullmatch(r"([a-z]{2})([-_]\w+)?", str(answer.get("language")).lower()):
            return code[1]
        messages += [("assistant", reply), ("user", 'Reply with only an object like {"language": "en"}.')]
    raise ModelFailed('it could not name the prompt\'s language. Give --language, or choose a stronger "model".')


def ask_for_drafts(
    model: LanguageModel, builder: DraftBuilder, kind: DraftKind, most: int, is_new: Callable[[BuiltDraft], bool]
) -> Iterator[ValidDraft | InvalidDraft | NoGround]:
    """A reply that cannot be read counts as one draft. Raises ModelFailed if the model cannot be asked."""
    instructions = instructions_for(kind, most, language_for(builder.language).name, builder.rubrics)
    messages = [("system", instructions), ("user", builder.agent.as_json)]
    reasons: list[str] = []
    has_drafted = False
    try:
        for attempt in range(TRIES):
            schema = reply_schema(kind, most, builder.agent.tools if builder.checks_tools else (), builder.rubrics)
            reply, answer = _reply_to(model, messages, schema)
            forms, why_none = answer.get("drafts"), answer.get("no_ground")
            if forms == [] and why_none and isinstance(why_none, str):
                if not has_drafted:
                    reasons = []
                    yield NoGround(why_none)
                break
            if not (forms and isinstance(forms, list)):
                why = answer.get(_FAILURE, _NOT_THE_OBJECT)
                reasons = reasons if has_drafted else [why]
                messages += [("assistant", reply), ("user", f"That cannot be used: {why}. Write it again, briefly.")]
                continue
            forms, feedback = forms[:most], []
            reasons, has_drafted = reasons[len(forms) :], True  # those that it did not write again
            for form in forms:
                try:
                    if not is_new(draft := builder.build(kind, form)):
                        raise InputError("lines: they are those of another draft.")
                except InputError as error:
                    reasons.append(" ".join(map(str, error.problems)))
                    title = form.get("title") if isinstance(form, dict) else None
                    feedback.append({"title": title, "errors": reasons[-1]})
                else:
                    yield ValidDraft(draft, was_repaired=attempt > 0)
            if not feedback:
                break
            most, errors = len(feedback), json.dumps(feedback)
            messages += [
                ("assistant", reply),
                ("user", f"These drafts cannot be used. Write only them again: {errors}"),
            ]
    except ModelFailed:
        yield from map(InvalidDraft, reasons)
        raise
    yield from map(InvalidDraft, reasons)


_FAILURE = object()  # as a key, which no reply can hold


def _reply_to(
    model: LanguageModel, messages: list[tuple[str, str]], schema: dict[str, Any]
) -> tuple[str, dict[Any, Any]]:
    """Its text, and the object that it holds."""
    try:
        reply = ask(model, messages, schema)
    except UnusableReply as failure:
        return "...", {_FAILURE: str(failure).partition(". ")[0]}
    try:
        answer = json_in(reply)
    except (ValueError, RecursionError):
        answer = None
    return reply.encode(errors="replace").decode(), answer if isinstance(answer, dict) else {}
