"""Drafts each kind of scenario in turn, writes each draft as soon as it is valid, and sums up."""

import itertools
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from simulator.drafts.agent_files import AgentBrief
from simulator.drafts.asking import NoGround, ValidDraft, ask_for_drafts, ask_for_language
from simulator.drafts.builder import BuiltDraft, DraftBuilder
from simulator.drafts.instructions import Instruction, PromptOutline
from simulator.drafts.kinds import KINDS
from simulator.drafts.result import DraftedScenario, DraftedSuite, DroppedDraft, QuotedInstruction
from simulator.languages import all_languages, language_for
from simulator.spec.config.models import LanguageModel, how_to_set
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.library import SUFFIXES, Library
from simulator.spec.scenario.call_language import disagreement, language_option, speaking
from simulator.spec.scenario.persona import Persona
from simulator.speech.failures import ModelFailed

_LONGEST_REASON = 400


@dataclass(frozen=True)
class DraftOptions:
    out: Path
    language: str | None
    persona: str | None
    count: int | None  # the most of each kind
    checks_tools: bool
    has_a_judge: bool


def draft_suite(
    model: LanguageModel,
    agent: AgentBrief,
    library: Library,
    options: DraftOptions,
    on_each: Callable[[DraftedScenario], None],
) -> DraftedSuite:
    """Raises InputError."""
    if not (instructions := PromptOutline(agent.prompt).instructions):
        raise InputError(Problem("holds only headings, and no instructions", "--from-prompt"))
    caller = _caller(library, options.language, options.persona) if options.language or options.persona else None
    _require_a_folder(options.out)
    suite, written = DraftedSuite(instructions=len(instructions), notes=list(agent.notes)), list[BuiltDraft]()
    try:
        suite.language, persona = caller or _caller(library, ask_for_language(model, agent), None)
        builder = DraftBuilder(agent, library, suite.language, persona, options.checks_tools, options.has_a_judge)
        for kind in KINDS:
            most = options.count or kind.most
            for each in ask_for_drafts(
                model, builder, kind, most, lambda new: all(new.lines != old.lines for old in written)
            ):
                if isinstance(each, ValidDraft):
                    written.append(each.draft)
                    suite.drafts.append(_saved(each, kind.name, options.out))
                    on_each(suite.drafts[-1])
                elif isinstance(each, NoGround):
                    suite.no_ground[kind.name] = _short(each.reason)
                else:
                    suite.dropped.append(DroppedDraft(kind=kind.name, reason=_short(each.reason)))
    except ModelFailed as failure:
        suite.error = f"The language model failed: {failure}"
    accounted_for = {*(each.kind for each in suite.drafts), *suite.no_ground}
    suite.missing = [kind.name for kind in KINDS if kind.name not in accounted_for]
    covered = {each for draft in written for each in draft.covers}
    suite.uncovered = _quoted(each for each in instructions if each not in covered)
    if any(each.checks_tools for each in written):
        suite.notes.append(
            "Checks on tools are inconclusive unless the agent reports its tool calls, and its target has "
            '"reports_tools: true". If it cannot, draft with --no-tool-checks.'
        )
    if written and not options.has_a_judge:
        suite.notes.append(f"No draft can pass until there is a judge. {how_to_set('judge')}")
    return suite


def _caller(library: Library, language: str | None, persona: str | None) -> tuple[str, str | None]:
    """The language's code, and the persona that the drafts name."""
    code = language_option(language)
    if persona:
        caller = replace(library, confined=True).persona(persona)  # by name, so that a draft holds no path
        if code and not speaking(caller, code):
            raise disagreement(caller, code)
        if not (spoken := code or caller.language_code):
            raise InputError(Problem(f'{persona} has no "language". Give --language too.', "--persona"))
        return spoken, persona
    if not (code and (persona := language_for(code).persona)):
        known = ", ".join(sorted(each.code for each in all_languages() if each.persona))
        advice = f"Give --language as one of {known}, or a --persona of your own."
        raise InputError(f'no built-in caller speaks "{code}". {advice}')
    return code, None if persona == Persona().name else persona


def _require_a_folder(out: Path) -> None:
    """Before the model is paid for anything. The folder itself is made only for a draft."""
    nearest = next(each for each in (out.absolute(), *out.absolute().parents) if os.path.lexists(each))
    if not (os.path.isdir(nearest) and os.access(nearest, os.W_OK)):
        raise InputError(Problem(f"cannot write to {out}: {nearest} is not a folder that can be written to", "--out"))


def _saved(valid: ValidDraft, kind: str, out: Path) -> DraftedScenario:
    draft = valid.draft
    try:
        file = _write_new(out, draft.stem, draft.text)
    except OSError as error:
        raise InputError(Problem(f"cannot write to {out}: {error.strerror}", "--out")) from None
    return DraftedScenario(
        file=file,
        kind=kind,
        covers=_quoted(draft.covers),
        checks_tools=draft.checks_tools,
        was_repaired=valid.was_repaired,
    )


def _write_new(folder: Path, stem: str, text: str) -> Path:
    """A scenario is named after its file, so a stem is taken whatever its suffix."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2))):
        if not any(os.path.lexists(folder / (name + suffix)) for suffix in SUFFIXES):
            with suppress(FileExistsError), (path := folder / f"{name}.yaml").open("x", encoding="utf-8") as file:
                file.write(text)
                break
    return path


def _quoted(instructions: Iterable[Instruction]) -> list[QuotedInstruction]:
    return [QuotedInstruction(line=each.line, text=f"{each.lead_in} {each.text}".strip()) for each in instructions]


def _short(reason: str) -> str:
    return " ".join(reason.encode(errors="replace").decode().split())[:_LONGEST_REASON]
