"""Builds a scenario from a filled form. The model's words go only where text is said, judged or compared."""

import re
import tempfile
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from simulator.drafts.agent_files import AgentBrief
from simulator.drafts.form import FilledCall, FilledForm, count_of_lines
from simulator.drafts.instructions import Instruction, PromptOutline
from simulator.drafts.kinds import DraftKind
from simulator.drafts.tool_schemas import ToolArgument, ToolSchema
from simulator.scoring.checks.word_match import contains
from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.document import JSON_NUMBER, Document
from simulator.spec.loading.library import Library
from simulator.spec.loading.scenario_text import block_scenario_text
from simulator.spec.loading.variants import Allowance
from simulator.spec.scenario.expectation import MAX_CHECK_CHARACTERS, MAX_FACTS_CHARACTERS
from simulator.spec.scenario.rubrics import ready_rubrics

_HEADING = """\
# A DRAFT, written by a language model from the agent's prompt. Review it before you rely on it:
# are the caller's details right for your test data, and would every good agent pass the checks?
# Then delete this comment and the "review" tag.
"""
_OF_EVERY_DRAFT = ("completes-task", "follows-instruction")
_MAX_TURNS = 12


class BuiltDraft(NamedTuple):
    stem: str  # of its file's name
    text: str
    covers: list[Instruction]
    lines: list[str]
    checks_tools: bool


@dataclass(frozen=True)
class DraftBuilder:
    agent: AgentBrief
    library: Library
    language: str
    persona: str | None
    checks_tools: bool
    has_a_judge: bool

    @cached_property
    def outline(self) -> PromptOutline:
        return PromptOutline(self.agent.prompt)

    @cached_property
    def rubrics(self) -> list[str]:
        """Those that the model may add."""
        return [
            name
            for name, rubric in ready_rubrics().items()
            if name not in _OF_EVERY_DRAFT
            and (not rubric.needs_tool_calls or (self.checks_tools and self.agent.tools))
            and (rubric.takes != "facts" or len(self.agent.prompt) <= MAX_FACTS_CHARACTERS)
        ]

    def build(self, kind: DraftKind, filled: Any) -> BuiltDraft:
        """Raises InputError, worded for the model."""
        form = Document(filled).parse(FilledForm)
        if problems := list(self._problems_in(kind, form)):
            raise InputError(*problems)
        covers = sorted({each for quote in form.quotes for each in self.outline.quoted_by(quote)}, key=self._place_of)
        quoted = _as_text(_in_context(covers))
        if len(quoted) > MAX_CHECK_CHARACTERS:
            raise InputError(f"quotes: their sentences have over {MAX_CHECK_CHARACTERS} characters. Quote fewer.")
        tool_checks = list(self._tool_checks(form)) if self.checks_tools else []
        steps = [
            {"say": form.lines[0]},
            *({"say": line} | ({"optional": True} if kind.may_end_the_call else {}) for line in form.lines[1:]),
            {"improvise": {"goal": form.goal}, "until": {"done": True}, "max_turns": _MAX_TURNS},
            {"expect": {"judge": list(self._rubrics(kind, form, quoted))}},
            *({"expect": check | {"turn": "all"}} for check in tool_checks),
        ]
        scenario = {"about": f"Covers: {quoted}", "tags": {"draft": kind.name, "review": "needed"}}
        text = _HEADING + block_scenario_text(scenario | self._persona | {"steps": steps})
        self._load(text)
        words = re.findall(
            r"[a-z0-9]+", unicodedata.normalize("NFKD", form.title).encode("ascii", "ignore").decode().lower()
        )
        stem = "-".join([kind.name, *words[words[:1] == [kind.name] :]])[:50].strip("-")
        return BuiltDraft(stem, text, covers, form.lines, bool(tool_checks))

    @property
    def _persona(self) -> dict[str, str]:
        return {"persona": self.persona} if self.persona else {}

    def _place_of(self, instruction: Instruction) -> int:
        return self.outline.instructions.index(instruction)

    def _problems_in(self, kind: DraftKind, form: FilledForm) -> Iterator[str]:
        for quote in form.quotes:
            if not self.outline.quoted_by(quote):
                yield f'quotes: "{quote[:80]}" is not a sentence of the prompt. Copy one exactly.'
        if not kind.lines[0] <= len(form.lines) <= kind.lines[1]:
            yield f"lines: this kind takes {count_of_lines(kind)}."
        if any("[" in line for line in form.lines):
            yield "lines: brackets would be read aloud."
        yield from (
            f"rubrics: {unknown('rubric', name[:80], self.rubrics)}"
            for name in {*form.rubrics} - {*self.rubrics, *_OF_EVERY_DRAFT}
        )
        tools, called = self.agent.tools, [call.tool for call in form.calls]
        for name in dict.fromkeys([*called, *form.never_calls]) if self.checks_tools else ():
            if name not in tools:
                yield unknown("tool", name[:80], tools)
            elif name in called and name in form.never_calls:
                yield f"{name} is in both calls and never_calls."
        for call in form.calls if self.checks_tools else ():
            for each in call.arguments if call.tool in tools else ():
                if each.name not in (known := tools[call.tool].arguments):
                    yield f"{call.tool}: {unknown('argument', each.name[:80], known)}"

    def _rubrics(self, kind: DraftKind, form: FilledForm, quoted: str) -> Iterator[dict[str, Any]]:
        given = {"instruction": quoted, "task": quoted, "facts": _as_text(self.agent.prompt)}
        own = [*["completes-task"] * kind.has_an_outcome, "follows-instruction"]
        for name in (*own, *(each for each in self.rubrics if each in form.rubrics)):
            takes = ready_rubrics()[name].takes
            detail = {takes: form.outcome if name == "completes-task" else given[takes]} if takes else {}
            # With no judge, the file is then still valid, and its calls are inconclusive.
            yield {"name": name} | detail | ({} if self.has_a_judge else {"optional": True})

    def _tool_checks(self, form: FilledForm) -> Iterator[dict[str, Any]]:
        for call in form.calls:
            arguments = self._sure_arguments(call, self.agent.tools[call.tool], " , ".join([*form.lines, form.goal]))
            yield {"tool": call.tool} | ({"args": arguments} if arguments else {})
        if form.never_calls:
            yield {"not_tool": list(dict.fromkeys(form.never_calls))}

    def _sure_arguments(self, call: FilledCall, tool: ToolSchema, said: str) -> dict[str, str]:
        """A check compares text exactly, and a good agent may write a name or a date in many ways."""

        def has_one_spelling(value: str, argument: ToolArgument) -> bool:
            if argument.choices:
                return value in argument.choices and value == _as_text(value)
            if argument.type in ("integer", "number"):
                return bool(JSON_NUMBER.fullmatch(value)) and contains(said, value, self.language)
            return argument.type == "boolean" and value in ("true", "false")

        values = {
            each.name: str(each.value).lower() if isinstance(each.value, bool) else each.value
            for each in call.arguments
        }
        return {name: value for name, value in values.items() if has_one_spelling(value, tool.arguments[name])}

    def _load(self, text: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "draft.yaml")).write_text(text, encoding="utf-8")
            try:
                replace(self.library, allowance=Allowance()).scenario_file(file)
            except InputError as error:
                raise InputError(*(replace(problem, where="") for problem in error.problems)) from None


def _in_context(instructions: list[Instruction]) -> str:
    """A heading may say when they apply."""
    groups = groupby(instructions, lambda each: (f"[{each.heading}]" if each.heading else "", each.lead_in))
    return " ".join(
        filter(None, (text for context, own in groups for text in (*context, *(each.text for each in own))))
    )


def _as_text(quoted: str) -> str:
    """A prompt's {{variable}} would be read as one of ours, and a control character could drive a terminal."""
    plain = re.sub(r"\}{2,}", ">", re.sub(r"\{{2,}", "<", quoted))
    return re.sub("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]", " ", plain)
