"""Which protocols a scenario follows, and whether its trials fit their steps."""

from collections.abc import Iterator

from simulator.spec.errors import Problem, unknown
from simulator.spec.loading.library import Loaded
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.scenario.steps import Line, Say, Spoken, split_at_pauses
from simulator.spec.scenario.trials import Trial
from simulator.suites.protocols import TRIAL_RULES

_ADVICE = {"pause": "a [pause 1s] in the line, or ", "meanwhile": 'a "meanwhile", or ', "window": ""}


def protocol_of(trial: str) -> str:
    return trial.partition("/")[0]


def protocols_of(scenario: Scenario) -> list[str]:
    """The protocols in whose tables this scenario's calls belong."""
    named = [protocol_of(trial.name) for _, step in scenario.spoken_steps() for trial in step.trial]
    has_revisions = any(isinstance(step, Line) and step.revises for step in scenario.steps)
    return list(dict.fromkeys(["echochain"] * has_revisions + named))


def trial_problems(loaded: Loaded) -> Iterator[Problem]:
    for path, step in loaded.scenario.spoken_steps():
        for misfit in filter(None, (_misfit(trial, step) for trial in step.trial)):
            yield loaded.document.problem((*path, "trial"), misfit)


def _misfit(trial: Trial, step: Spoken) -> str | None:
    if trial.name not in TRIAL_RULES:
        if within := [each for each in TRIAL_RULES if each.startswith(f"{trial.name.rstrip('/')}/")]:
            return f'"{trial.name}" is a group. Name one of its trials: {", ".join(within)}.'
        return unknown("trial", trial.name, TRIAL_RULES)
    verbs, needs = TRIAL_RULES[trial.name].fits
    if step.verb not in verbs:
        return f"{trial.name} is for {' or '.join(verbs)} steps, and not for {step.verb}"
    has = {
        "pause": not step.audio and split_at_pauses(step.text)[1],
        "meanwhile": isinstance(step, Say) and step.meanwhile,
    }
    if needs and not (trial.window or has.get(needs)):
        return f'{trial.name} needs {_ADVICE[needs]}a "window" in a "whole" audio file'
    return None
