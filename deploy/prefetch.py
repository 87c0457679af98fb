"""Gets the models and the speech that the GitHub Action caches. With --keys, it only prints their cache keys.

Whoever can open a pull request can read a repository's caches. So they are saved before any call, and hold only the
lines that the scenario files give by themselves: none with a secret or a value from `vars`, and no recording.
"""

import hashlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from more_itertools import flatten

from simulator.api.options import load_scenario, load_scenarios
from simulator.cli.fetch import fetch_recognisers, fetch_voices, render_lines
from simulator.cli.options import variables_in
from simulator.runs.execute.preflight import lines_of_each
from simulator.spec.config.config import load_config
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from simulator.spec.loading.library import Library
from simulator.spec.loading.templates import STAND_IN
from simulator.spec.scenario.persona import Persona
from simulator.spec.secrets import Secrets
from simulator.speech.lines import VoicedText
from simulator.speech.voices import PersonaVoice
from simulator.speech.whisper_files import larger_model, model_for


class Prefetch(NamedTuple):
    callers: list[Persona]
    speakers: list[Persona]  # with the bystanders
    lines: list[VoicedText]
    models: Models

    def keys(self) -> dict[str, str]:
        whispers = [(model_for(each.language_code), larger_model(each.language_code)) for each in self.callers]
        # Without the voice's revision, which for a file of one's own changes with each checkout.
        sounds = [(line.key, PersonaVoice.of(line.persona, self.models).identity[:3]) for line in self.lines]
        return {"models": _digest([*whispers, *(each.voice for each in self.speakers)]), "speech": _digest(sounds)}

    def fetch(self) -> None:
        fetch_voices(self.speakers, self.models)
        fetch_recognisers(self.callers, self.models)
        render_lines(self.lines, self.models)


def prefetch_for(inputs: Mapping[str, str]) -> Prefetch:
    names, variables = _lines_in(inputs["SCENARIOS"]), variables_in(_lines_in(inputs["VARS"]))
    config = load_config(next(map(Path, _lines_in(inputs["CONFIG"])), None))
    _, target = config.find_target(inputs["TARGET"].strip(), variables)
    secrets = Secrets(target.secret_values)
    scenarios = [each.scenario for each in load_scenarios(names, config.folder, variables, None, target.params)]
    lines = list(flatten(lines_of_each(scenarios, secrets)))
    written = {text for name in names for text in _texts_without(variables, name, config.folder, secrets)}
    shareable = [line for line in lines if line.is_cacheable and line.text in written]
    callers = [each.persona for each in scenarios]
    return Prefetch(callers, [*callers, *(line.persona for line in lines)], shareable, config.models)


def _texts_without(variables: Iterable[str], name: str, folder: Path, secrets: Secrets) -> list[str]:
    """What the scenario says if it is not told their values. A search for a value would miss it once it is reworded."""
    for given in ({}, dict.fromkeys(variables, STAND_IN)):  # a variable may have no default
        with suppress(InputError):
            scenarios = [each.scenario for each in load_scenario(Library(folder, variables=given), name)]
            return [line.text for line in flatten(lines_of_each(scenarios, secrets))]
    return []


def _lines_in(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.split("\n") if line.strip()]


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(sorted(set(map(repr, parts)))).encode()).hexdigest()[:32]


def main(arguments: Sequence[str]) -> None:
    try:
        prefetch = prefetch_for(os.environ)
        if "--keys" not in arguments:
            prefetch.fetch()
        outputs = prefetch.keys()
    except InputError:  # the run meets the same fault, and reports it with a verdict
        print("The models and the speech are not cached, since they could not be prepared.")
        return
    with open(os.environ["GITHUB_OUTPUT"], "a") as file:
        file.writelines(f"{name}={key}\n" for name, key in outputs.items())


if __name__ == "__main__":
    main(sys.argv[1:])
