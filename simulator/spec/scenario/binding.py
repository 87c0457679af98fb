"""Fills in what a stored scenario must not or cannot hold: the target's secrets, and the variables from `setup`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document, KeyPath, with_each_text
from simulator.spec.loading.templates import STAND_IN, Template, field_of, filled, templates_in, texts_with_templates
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets


def open_templates(scenario: Scenario) -> Iterator[tuple[KeyPath, Template]]:
    for path, text in texts_with_templates(_steps(scenario)):
        yield from ((path, template) for template in templates_in(text))


def with_stand_in_values(
    scenario: Scenario, secrets: Mapping[str, str] | None, source: Document | None = None
) -> Scenario:
    """Fills in placeholders for what `setup` will give. With no target, secrets get placeholders too."""
    stand_ins = {template.name: STAND_IN for _, template in open_templates(scenario)}
    return bound(scenario, stand_ins if secrets is None else secrets, stand_ins | scenario.vars, source)


def bound(
    scenario: Scenario, secrets: Mapping[str, str], variables: Mapping[str, str], source: Document | None = None
) -> Scenario:
    """A goal keeps its secrets unfilled, since a model reads it. Raises InputError, which quotes no secret."""
    if not any(open_templates(scenario)):
        return scenario
    source = source or Document(None)

    def fill(path: KeyPath, text: str, secrets: Mapping[str, str]) -> str:
        def value_of(template: Template) -> str | None:
            if template.is_secret and template.name not in secrets:
                raise InputError(source.problem(path, f'the target has no secret "{template.name}".'))
            if template.is_secret:
                return None if field_of(path) == "goal" else secrets[template.name]
            if template.name not in variables:
                raise InputError(source.problem(path, f'the variable "{template.name}" has no value.'))
            return known.revealed(variables[template.name])

        known, key = Secrets(secrets), field_of(path)
        return known.concealed(filled(text, value_of, key), key) if key == "goal" else filled(text, value_of, key)

    def parsed(secrets: Mapping[str, str]) -> Scenario:
        steps = with_each_text(_steps(scenario), "{{", lambda path, text: fill(path, text, secrets))
        whole = source.part(steps | {"name": "-"}).parse(Scenario)
        return scenario.model_copy(update={"steps": whole.steps, "history": whole.history, "tools": whole.tools})

    try:
        return parsed(secrets)
    except InputError as error:
        parsed(dict.fromkeys(secrets, STAND_IN))  # raises any error that no secret caused
        message = "a secret does not fit here. Keys are 0 to 9, *, # and A to D, and a line holds no brackets."
        raise InputError(*(replace(each, message=message) for each in error.problems)) from None


def _steps(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(mode="json", include={"steps", "history", "tools"})
