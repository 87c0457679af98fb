"""Finds or downloads every voice of a run before its first call, and names all that are missing at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

from more_itertools import chunked, flatten, map_reduce, unique_everseen

from simulator.redaction.gate import Gate
from simulator.runs.execute.fair_share import Owner
from simulator.runs.execute.renderer import Renderer
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError, Problem
from simulator.spec.scenario.binding import with_stand_in_values
from simulator.spec.scenario.dialogue import Improvise
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets
from simulator.speech.lines import VoicedText
from simulator.speech.render import texts_to_voice
from simulator.speech.unrendered import Unrendered, check_voice

AT_A_TIME = 50  # scenarios. More would hold up live calls while they are sent to the renderer.


async def check_voices(
    renderer: Renderer,
    owner: Owner,
    scenarios: Sequence[Scenario],
    secrets: Secrets,
    rates: Sequence[int],
    models: Models,
) -> list[list[Unrendered]]:
    """For each scenario, its lines that are not in the cache. Raises InputError."""
    wanted: list[list[VoicedText]] = []
    for some in chunked(scenarios, AT_A_TIME):
        wanted += await renderer.run(owner, lines_of_each, some, secrets)
    missing: dict[object, Unrendered] = {}
    problems: list[tuple[str, Problem]] = []
    for lines in by_voice(flatten(wanted)):
        try:
            with Gate(secrets).guarding_errors():
                missing |= {
                    each.line.key: each for each in await renderer.run(owner, check_voice, lines, rates, models)
                }
        except InputError as error:
            problems += [(lines[0].persona.voice, problem) for problem in error.problems]
    refuse_together(problems)
    return [[missing[line.key] for line in lines if line.key in missing] for lines in wanted]


def lines_of_each(scenarios: Sequence[Scenario], secrets: Secrets) -> list[list[VoicedText]]:
    with Gate(secrets).guarding_errors():
        return [_lines_of(each, secrets) for each in scenarios]


def _lines_of(scenario: Scenario, secrets: Secrets) -> list[VoicedText]:
    lines = list(texts_to_voice(with_stand_in_values(scenario, secrets.values), secrets))
    is_improvised = any(isinstance(step, Improvise) for step in scenario.steps)
    # These voices will be asked for lines that are not known yet, so a full cache does not spare them.
    personas = [scenario.persona] * is_improvised + [line.persona for line in lines if scenario.setup]
    return lines + [VoicedText("", persona, is_cacheable=False) for persona in personas]


def by_voice(lines: Iterable[VoicedText]) -> list[list[VoicedText]]:
    """Each line once. A voice's speakers and languages come one after another, so its model is loaded once."""
    distinct = unique_everseen(lines, lambda line: line.key)
    groups = map_reduce(distinct, lambda line: (line.persona.voice, line.persona.speaker, line.persona.language))
    return sorted(groups.values(), key=lambda lines: lines[0].persona.voice)


def refuse_together(problems: Iterable[tuple[str, Problem]]) -> None:
    """Takes each voice's problem. Those that differ only in the voice's name become one."""

    def without_the_name(entry: tuple[str, Problem]) -> str:
        voice, problem = entry
        name = PurePath(voice).name.rpartition(":")[2]
        return str(problem).replace(name, "\0") if name in str(problem) else str(problem)

    together = []
    for (voice, first), *alike in map_reduce(problems, without_the_name).values():
        others = ", ".join(dict.fromkeys(other for other, problem in alike if other != voice and problem != first))
        together.append(
            replace(first, message=f"{first.message.rstrip('.')}. The same goes for {others}.") if others else first
        )
    if together:
        raise InputError(*together)
