"""Refuses, with the file and line, a scenario that names what the config file or the target lacks."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from simulator.collector.interest import answers_tools_itself
from simulator.runs.plan.model_needs import improviser_in
from simulator.spec.config.backends import SCORE_PREFIX
from simulator.spec.config.config import Config
from simulator.spec.config.models import how_to_set, required
from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.document import MAX_PROBLEMS_SHOWN, Document, KeyPath
from simulator.spec.loading.library import Loaded
from simulator.spec.readers import named_config, worded
from simulator.spec.scenario.binding import open_templates, with_stand_in_values
from simulator.spec.scenario.dialogue import Improvise
from simulator.spec.scenario.steps import Expect
from simulator.spec.scenario.tools import DELEGATION, named_stand_ins
from simulator.spec.targets import Target
from simulator.spec.targets.hosted import OpenAiTarget, SpeechModel


def require_a_fit_with_each(targets: Iterable[Target], scenarios: Sequence[Loaded], config: Config) -> None:
    for target in targets:
        require_what_is_named(scenarios, config, target.secret_values)
        require_a_fitting_target(scenarios, target)


def require_what_is_named(scenarios: Iterable[Loaded], config: Config, secrets: Mapping[str, str]) -> None:
    for loaded in scenarios:
        if problems := [loaded.document.problem(*lack) for lack in _lacks(loaded, config, secrets)]:
            raise InputError(*problems[:MAX_PROBLEMS_SHOWN])
        with_stand_in_values(loaded.scenario, secrets, loaded.document)


def require_a_fitting_target(scenarios: Sequence[Loaded], target: Target) -> None:
    forced = list({each.scenario.name: each for each in scenarios if each.scenario.history}.values())
    if forced and not isinstance(target, SpeechModel):
        others = f" {len(forced) - 1} more of these scenarios have one." if len(forced) > 1 else ""
        is_m3 = forced[0].scenario.name.startswith("m3/forced/")
        advice = "Run suites/m3/spoken for the other two contexts." if is_m3 else "Have the caller say those turns."
        message = f"only a speech model, such as an openai: target, can have a history forced on it.{others} {advice}"
        raise InputError(forced[0].document.problem(("history",), message))
    if isinstance(target, SpeechModel) and target.needs_tool_parameters:
        _require_parameters(scenarios, target)
    if isinstance(target, OpenAiTarget) and target.is_live:
        _require_one_backend(scenarios, target)


def _require_one_backend(scenarios: Iterable[Loaded], target: OpenAiTarget) -> None:
    """A stand-in that could never be called would leave the scenario testing something else."""
    for loaded in scenarios:
        tools = named_stand_ins(loaded.scenario.tools)
        backend = target.backend_for(tools)
        if backend == "responses" and DELEGATION in tools:
            message = 'stands in for the backend, but the target\'s "body" delegates to a Responses model. Remove one.'
            raise InputError(loaded.document.problem(("tools", DELEGATION), message))
        if backend != "responses" and (others := [name for name in tools if name != DELEGATION]):
            cause = f'the target\'s "body" delegates to "{backend}"'
            cause = cause if "delegation" in target.body else f'"{DELEGATION}" stands in for the whole backend'
            message = f"can never be called, since {cause}. Only a Responses backend calls a live model's tools."
            raise InputError(loaded.document.problem(("tools", others[0]), message))


def _require_parameters(scenarios: Iterable[Loaded], target: SpeechModel) -> None:
    """The model passes only the arguments that are declared, so a check on them would blame the model."""
    declared = target.declared_tools
    for loaded in scenarios:
        for name, stand_in in named_stand_ins(loaded.scenario.tools).items():
            if stand_in.parameters is None and name not in declared:
                advice = "Give a JSON Schema, like {properties: {id: {type: string}}}, or {} if it takes no arguments."
                message = f'needs "parameters" on a {target.kind}: target, unless its "body" declares it. {advice}'
                raise InputError(loaded.document.problem(("tools", name), message))


def require_tools_to_be_answered(scenarios: Iterable[Loaded], targets: Collection[Target]) -> None:
    """For `ringtest run`, where any of these targets may be the one. The service always has a collector."""
    if any(target.collector or answers_tools_itself(target) for target in targets):
        return
    for loaded in (each for each in scenarios if each.scenario.tools):
        setting = '"collector: 127.0.0.1:4318"'
        advice = f"Add {setting} to the target in {named_config()}, and point the agent's tools at it."
        message = f"these stand-ins need a collector to answer the agent, and the target has none. {advice}"
        raise InputError(loaded.document.problem(("tools",), message))


def require_a_backend(thresholds: Iterable[str], config: Config, source: Document) -> None:
    if problems := [source.problem(*lack) for lack in _unscored(thresholds, config)]:
        raise InputError(*problems)


def _unscored(thresholds: Iterable[str], config: Config) -> Iterator[tuple[KeyPath, str]]:
    for metric in (each for each in thresholds if each.startswith(SCORE_PREFIX)):
        backend, dot, score = metric.removeprefix(SCORE_PREFIX).partition(".")
        if not config.backends:
            yield ("thresholds", metric), f'is the score of a backend, and {named_config()} has none under "backends"'
        elif dot and backend not in config.backends:
            advice = f"For a score whose name holds a dot, write backend.BACKEND.{backend}.{score}."
            yield ("thresholds", metric), f"{unknown('backend', backend, config.backends)} {advice}"


def _lacks(loaded: Loaded, config: Config, secrets: Mapping[str, str]) -> Iterator[tuple[KeyPath, str]]:
    scenario = loaded.scenario
    yield from _unscored(scenario.thresholds, config)
    for key, name in scenario.hooks.items():
        try:
            if name not in loaded.functions:
                config.hooks.find(name)
        except ValueError as error:
            yield (key,), f'{error} Hooks are under "hooks" in {named_config()}.'
    for path, template in open_templates(scenario):
        if template.is_secret and template.name not in secrets:
            where = worded(
                'They are a target\'s "secrets" in ringtest.yaml, and a run has them if --target is its name.',
                page="They are the target's \"secrets\" in the service's config file.",
            )
            yield path, f"{unknown('secret', template.name, secrets)} {where}"
    for index, step in enumerate(scenario.steps):
        needs_a_judge = isinstance(step, Expect) and not all(each.optional for each in step.expect.judge)
        if needs_a_judge and not required(config.models.judge):
            yield ("steps", index, "expect", "judge"), f"needs a judge, and there is none. {how_to_set('judge')}"
        if isinstance(step, Improvise) and not improviser_in(config.models):
            yield (
                ("steps", index, "improvise"),
                f"needs a language model, and there is none. {how_to_set('improviser')}",
            )
