"""Turns a request or a schedule into a plan, confined to the configured targets and folders."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

from pydantic import Field

from simulator.redaction.gate import Gate
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.plan.requirements import require_a_backend, require_a_fit_with_each
from simulator.runs.plan.rounds import plan_experiment
from simulator.service.sounds import REPLAY_NAME, StoredAudio
from simulator.spec.config.config import Config
from simulator.spec.config.run_request import RunOptions, RunRequest
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document, KeyPath, Strict
from simulator.spec.loading.library import Library, Loaded, unused_variable
from simulator.spec.loading.selectors import is_a_selector, picked
from simulator.spec.loading.variants import MAX_CALLS, Allowance
from simulator.spec.scenario.kokoro_voices import KOKORO_VOICE
from simulator.spec.scenario.persona import PLUGIN_VOICE, Persona
from simulator.spec.secrets import Secrets
from simulator.spec.targets import Target


class _StoredVariant(Strict):
    params: dict[str, str] = Field(default_factory=dict)
    scenario: dict[str, Any]


class _Expanded(Strict):
    """A file as `run --server` has read it: one scenario for each combination of its matrix."""

    variants: list[_StoredVariant] = Field(min_length=1)
    uses: list[str] = Field(default_factory=list)  # the variables that are filled in already
    named_by: list[str] = Field(default_factory=list, max_length=5)
    left_out: list[Annotated[str, Field(max_length=500)]] = Field(default_factory=list, max_length=100)


def plan_from(request: RunRequest, document: Document, config: Config, sounds: StoredAudio | None = None) -> Plan:
    """Blocks. With no `sounds`, nothing that a service has stored is known."""
    with Gate(secrets_of(request.targets, config)).guarding_errors():
        return _planned(request, document, config, sounds)


def secrets_of(names: Iterable[object], config: Config) -> Secrets:
    """The secrets of the targets that a request names, where there are such targets."""
    known = [config.targets[name] for name in names if isinstance(name, str) and name in config.targets]
    values: dict[str, str] = {}
    for place, target in enumerate(known):
        values |= {f"{name}_{place}" if name in values else name: each for name, each in target.secret_values.items()}
    return Secrets(values)


def _target(name: str, path: KeyPath, request: RunRequest, document: Document, config: Config) -> Target:
    if ":" in name and name not in config.targets:
        known = f"the service's config file: {', '.join(config.targets) or 'none'}"
        raise InputError(document.problem(path, f"a request can only name a target of {known}"))
    try:
        return config.named_target(name, request.vars)
    except InputError as error:
        places = ((path if each.field == "target" else tuple(each.field.split(".")), each) for each in error.problems)
        raise InputError(*(document.problem(place, each.message) for place, each in places)) from None


def _planned(request: RunRequest, document: Document, config: Config, sounds: StoredAudio | None) -> Plan:
    targets = [
        _target(name, ("against", place - 1) if place else ("target",), request, document, config)
        for place, name in enumerate(request.targets)
    ]
    _require_few_enough_calls(request, document)
    library = Library(config.folder, confined=True, variables=request.vars, allowance=Allowance(repeat=request.repeat))
    library = replace(library, language=request.language)
    if sounds:
        library = replace(library, stored=sounds.replays, find_clip=cache(sounds.clip))
    if request.scenarios and request.persona is not None:
        _require_personas(library, request.persona, document)
        library = replace(library, persona_for_all=request.persona)
    scenarios: list[Loaded] = []
    for index, data in enumerate(request.scenarios):
        entry = document.part(data, "scenarios", index)
        if isinstance(data, str):
            scenarios += _named(library, entry, sounds)
        elif isinstance(data, dict) and "variants" in data:
            scenarios += _variants(replace(library, variables={}), entry, entry.parse(_Expanded), config)
        else:
            scenarios += _in_place(library, entry, f"scenario-{index + 1}", config)
        if len(scenarios) > MAX_CALLS:
            raise InputError(document.problem(("scenarios", index), _too_many(len(scenarios))))
    if message := unused_variable(request.vars, scenarios, [name for each in targets for name in each.params]):
        raise InputError(document.problem(("vars",), message))
    require_a_fit_with_each(targets, scenarios, config)
    options = RunOptions(**{name: getattr(request, name) for name in RunOptions.model_fields})
    if request.experiment:
        plan = plan_experiment(
            request.experiment,
            list(zip(request.targets, targets, strict=True)),
            scenarios,
            options,
            document,
            budget=request.budget,
            only=request.only,
            persona=None if scenarios else _persona(library, request.persona, document, config),
        )
    else:
        require_a_backend(request.thresholds, config, document)
        plan = plan_run(request.target, scenarios, options, document, targets[0])
    return sounds.portable(plan) if sounds else plan


def _persona(library: Library, persona: object, document: Document, config: Config) -> Persona | None:
    """Read as part of a scenario in place, so that it is confined as one is."""
    if persona is None:
        return library.persona_of_the_run()
    entry = document.part({"persona": persona, "steps": [{"wait": "1s"}]})
    first, *more = _in_place(replace(library, variables={}, language=None), entry, "persona", config)
    if more:
        raise InputError(document.problem(("persona",), f"picks {len(more) + 1} personas, and this takes one"))
    return library.in_the_language(first.scenario.persona)


def _require_personas(library: Library, given: str, document: Document) -> None:
    """So that the error names the request's own field."""
    try:
        picked(given, library.personas) if is_a_selector(given) else library.persona(given)
    except (InputError, ValueError) as error:
        raise InputError(document.problem(("persona",), str(error))) from None


def _require_few_enough_calls(request: RunRequest, document: Document) -> None:
    """Writing out 100,000 combinations takes most of a minute, so those in place are counted first."""
    calls = 0
    for index, data in enumerate(request.scenarios):
        matrix = data.get("matrix") if isinstance(data, dict) else None
        dimensions = matrix.items() if isinstance(matrix, dict) else ()
        varied = (values for name, values in dimensions if isinstance(values, list) and name not in request.vars)
        calls += math.prod(map(len, varied))
        if calls > MAX_CALLS:
            raise InputError(document.problem(("scenarios", index), _too_many(calls)))
    if calls * request.repeat > MAX_CALLS:
        raise InputError(document.problem(("repeat",), _too_many(calls * request.repeat)))


def _too_many(calls: int) -> str:
    return f"brings the run to at least {calls:,} calls, and the limit is {MAX_CALLS:,}"


def _named(library: Library, entry: Document, sounds: StoredAudio | None) -> list[Loaded]:
    name = entry.data.partition("/")[0]
    if sounds and re.fullmatch(REPLAY_NAME, name) and not replace(library, stored=None).has_scenario(entry.data):
        sounds.fetch_replay(name)
    try:
        return library.scenarios(entry.data)
    except InputError as error:
        raise InputError(*(entry.problem((), str(problem)) for problem in error.problems)) from None


def _in_place(library: Library, entry: Document, default_name: str, config: Config) -> list[Loaded]:
    variants = library.scenario_in_place(entry, default_name)
    for voice in {each.scenario.persona.voice for each in variants}:
        if KOKORO_VOICE.fullmatch(voice):  # which costs no money and has no key, like Piper's
            continue
        if (vendor := PLUGIN_VOICE.fullmatch(voice)) and vendor["plugin"] not in config.models.voices:
            rule = 'a request can only use the plugins under "voices" in the config file'
            raise InputError(entry.problem(("persona",), f"{rule}, and not {vendor['plugin']}"))
    return variants


def _variants(library: Library, entry: Document, expanded: _Expanded, config: Config) -> list[Loaded]:
    loaded, uses = list[Loaded](), frozenset(expanded.uses)
    for index, variant in enumerate(expanded.variants):
        part = entry.part(variant.scenario, "variants", index, "scenario")
        one, *more = _in_place(library, part, "scenario", config)
        first = loaded[0] if loaded else Loaded(one.scenario, part, variant.params)
        if more or (one.scenario.name, variant.params.keys()) != (first.scenario.name, first.params.keys()):
            raise InputError(part.problem((), "variants have one name, the same params, and no matrix"))
        loaded.append(Loaded(one.scenario, first.document, variant.params, uses, tuple(expanded.named_by)))
    return [replace(loaded[0], left_out=tuple(expanded.left_out)), *loaded[1:]]
