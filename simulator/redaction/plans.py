"""Takes secrets out of a scenario in which they were typed or filled in, so that it can be stored and still be said."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from pydantic import ValidationError

from simulator.redaction.walk import texts_in, with_texts
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Loaded
from simulator.spec.loading.templates import filled
from simulator.spec.scenario.scenario import Scenario
from simulator.spec.secrets import Secrets

# These name a file, a voice, a hook or a metric, which would then not be found.
_REFERENCES = ("audio", "sound", "bed", "voice", "language", "setup", "verify", "thresholds")
_NOT_FILLED_IN = ("description", "parameters")
_FILLED_IN_AGAIN = ("steps", "history", "vars", "tools")


def concealed_values(values: Mapping[str, str], secrets: Secrets) -> dict[str, str]:
    return {name: _concealed(secrets, value, "") for name, value in values.items()}


def concealed(loaded: Loaded, secrets: Secrets) -> Loaded:
    """Templates stand for the secrets in what is said or checked, and masks elsewhere."""
    if not secrets:
        return loaded
    scenario = with_texts(loaded.scenario, lambda text, _: secrets.masked(text), (*_REFERENCES, *_FILLED_IN_AGAIN))
    before = {name: getattr(scenario, name) for name in _FILLED_IN_AGAIN}
    if any(
        _shows_a_part(text, secrets)
        for text in texts_in((scenario.steps, scenario.history, scenario.tools))
        if "{{" in text
    ):
        raise InputError(loaded.document.problem(("steps",), "a secret can only be said as a whole"))
    after = {
        name: with_texts(
            each, lambda text, key: _concealed(secrets, text, key), (*_REFERENCES, "name", *_NOT_FILLED_IN)
        )
        for name, each in before.items()
    }
    for name, tool in after["tools"].items():
        if secrets.are_in(json.dumps([name, tool.returns, tool.description, tool.parameters])):
            message = 'holds one of the target\'s secrets. Only "returns" can, written like "{{secrets.pin}}".'
            raise InputError(loaded.document.problem(("tools", name), message))
    if scenario is not loaded.scenario or after != before:
        try:
            scenario = Scenario.model_validate(scenario.model_copy(update=after).model_dump(mode="json"))
        except ValidationError:
            message = "holds one of the target's secrets where it cannot be hidden. Write it like {{secrets.pin}}."
            raise InputError(loaded.document.problem((), message)) from None
    params = concealed_values(loaded.params, secrets)
    # A command that repeats the call would have to hold the secret.
    named_by = loaded.named_by if params == loaded.params else ()
    return replace(loaded, scenario=scenario, params=params, named_by=named_by)


@lru_cache(1000)  # the variants of a matrix share most of their texts
def _concealed(secrets: Secrets, text: str, key: str) -> str:
    return secrets.concealed(text, key)


def _shows_a_part(text: str, secrets: Secrets) -> bool:
    """A single digit of a secret would not be recognised as secret, and would be stored."""
    whole = filled(text, lambda each: secrets.values.get(each.name) if each.part else None)
    return whole != text and text not in (secrets.concealed(whole), secrets.concealed(whole, "contains"))
