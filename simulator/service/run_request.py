"""Turns the body of POST /v1/runs into a plan, confined to the configured targets and folders."""

from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from simulator.runs.plan import Plan, RunOptions, plan_run
from simulator.runs.requirements import require_what_is_named
from simulator.spec.config import Config
from simulator.spec.document import Document
from simulator.spec.errors import InputError
from simulator.spec.library import Library, Loaded, unused_variable
from simulator.spec.persona import PLUGIN_VOICE
from simulator.spec.threshold import thresholds_from_lines
from simulator.spec.variants import MAX_CALLS

MAX_SCENARIOS = 1_000


class _RunRequest(RunOptions):
    target: str
    scenarios: list[Any] = Field(min_length=1, max_length=MAX_SCENARIOS)

    @field_validator("thresholds", mode="before")
    @classmethod
    def _as_on_the_command_line(cls, value: Any) -> Any:
        return thresholds_from_lines(value) if isinstance(value, list) else value

    @field_validator("vars", mode="before")
    @classmethod
    def _numbers_as_text(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {name: str(each) if type(each) in (int, float) else each for name, each in value.items()}


def plan_from_request(body: Any, config: Config, stored: Path | None = None) -> Plan:
    document = Document(body)
    request = document.parse(_RunRequest)
    if ":" in request.target and request.target not in config.targets:
        raise InputError(document.problem(("target",), "a request can only name a target of the service's config file"))
    target = config.named_target(request.target, request.vars)
    library = Library(config.folder, confined=True, variables=request.vars, stored=stored)
    scenarios: list[Loaded] = []
    for index, entry in enumerate(request.scenarios):
        scenarios += _load(library, document.part(entry, "scenarios", index), f"scenario-{index + 1}", config)
        if len(scenarios) > MAX_CALLS:
            raise InputError(document.problem(("scenarios",), f"make more than the limit of {MAX_CALLS:,} calls"))
    if message := unused_variable(request.vars, scenarios, target.params):
        raise InputError(document.problem(("vars",), message))
    require_what_is_named(scenarios, config, target.secret_values)
    options = RunOptions(**{name: getattr(request, name) for name in RunOptions.model_fields})
    return plan_run(request.target, scenarios, options, document, target.params)


def _load(library: Library, entry: Document, default_name: str, config: Config) -> list[Loaded]:
    if not isinstance(entry.data, str):
        variants = library.scenario_in_place(entry, default_name)
        for voice in {each.scenario.persona.voice for each in variants}:
            if (vendor := PLUGIN_VOICE.fullmatch(voice)) and vendor["plugin"] not in config.models.voices:
                message = (
                    f'a request can only use the plugins under "voices" in the config file, and not {vendor["plugin"]}'
                )
                raise InputError(entry.problem(("persona",), message))
        return variants
    try:
        return library.scenarios(entry.data)
    except InputError as error:
        raise InputError(*(entry.problem((), str(problem)) for problem in error.problems)) from None
