"""What the caller says in an experiment that has no scenario, or that adds cues to one."""

from simulator.languages import all_languages, language_for
from simulator.languages.model import ExperimentLines
from simulator.spec.errors import InputError, Problem
from simulator.spec.scenario.persona import Persona
from simulator.spec.scenario.scenario import Scenario


def lines_for(persona: Persona) -> ExperimentLines:
    if lines := language_for(persona.language_code).experiments:
        return lines
    known = ", ".join(each.name for each in all_languages() if each.experiments)
    message = f'has the language "{persona.language_code}", and probe and hunt have lines only in {known}'
    raise InputError(Problem(message, "the persona"))


def built_in_scenario(name: str, persona: Persona) -> Scenario:
    """Questions that suit any agent, and ask for long answers."""
    steps = [{"say": question, "crisp": True} for question in lines_for(persona).questions]
    return Scenario.model_validate({"name": name, "persona": persona, "steps": steps})
