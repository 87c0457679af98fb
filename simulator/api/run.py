"""`simulator.run`: checks a run's arguments, plans it, and places its calls."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

from simulator.api.arguments import HOOK_TIMEOUT, RunArguments
from simulator.api.finished_run import FinishedRun
from simulator.api.options import (
    RUNS_FOLDER,
    GivenScenarios,
    GivenThresholds,
    PathLike,
    listed_scenarios,
    load_scenarios,
    optional_path,
)
from simulator.api.remote import RemoteRun
from simulator.api.waiting import wait_for, without_blocking
from simulator.backends.in_process import Deliveries
from simulator.experiments.design import ExperimentKind
from simulator.logs import keep_logs_quiet
from simulator.processes import raise_open_file_limit
from simulator.redaction.credentials import masker
from simulator.redaction.gate import Gate
from simulator.report.html.report import try_to_write_report
from simulator.runs.execute.function_hooks import FunctionHook
from simulator.runs.execute.function_hosts import ThreadHost
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.plan.requirements import require_a_backend, require_a_fit_with_each, require_tools_to_be_answered
from simulator.runs.plan.rounds import plan_experiment
from simulator.runs.results.backend_scores import score_timeout_s, wanted_scores
from simulator.runs.results.baseline import load_baseline
from simulator.runs.results.conclude import unjudged_result
from simulator.runs.results.experiment import load_probe_baseline
from simulator.runs.results.result import CallResult, RunResult
from simulator.spec.config.config import Config, load_config
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library, Loaded, unused_variable
from simulator.spec.loading.python_data import HookFunction
from simulator.spec.loading.variants import MAX_CALLS
from simulator.spec.secrets import Secrets
from simulator.spec.targets import Target
from simulator.suites import DatasetItem, items_of, write_aligned
from simulator.tape.tape import Ending

_FILES_PER_CALL = 3  # RTP, RTCP, and its recording or its SIP connection
_OTHER_FILES = 100


@dataclass(frozen=True)
class ReadyRun:
    """A local run that has been checked in full, and has not dialled yet."""

    plan: Plan
    target: Target
    config: Config
    folder: Path
    baseline: RunResult | None
    samples: Mapping[str, DatasetItem]
    others: Sequence[Target] = ()  # an experiment's targets after the first
    functions: Mapping[str, HookFunction] = field(default_factory=dict)  # by the names of their hooks

    def function_hooks(self, host: ThreadHost, timeout_ms: float) -> dict[str, FunctionHook]:
        def mask(text: str) -> str:
            for target in (self.target, *self.others):
                text = Gate(Secrets(target.secret_values)).redacted(masker(target.credentials)(text))
            return text

        return {name: FunctionHook(function, host, timeout_ms, mask) for name, function in self.functions.items()}

    async def place(
        self, stop: asyncio.Future[Ending], observer: RunObserver, functions: Mapping[str, FunctionHook] | None = None
    ) -> RunResult:
        deliveries = Deliveries(self.config, unjudged_result(self.plan, "running"), self.folder, stop)
        timeout_s = score_timeout_s(self.plan, self.config.backends)

        async def deliver(call: CallResult) -> None:
            await deliveries.send(call, self.config.backends, wanted_scores(self.plan, call.scenario), timeout_s)

        posting = None if self.plan.experiment else deliver  # its calls provoke the agent, and would spoil the scores
        async with Runner(self.config, functions) as runner:
            result = await run_locally(
                self.plan, self.target, self.folder, runner, stop, observer, posting, self.baseline, self.others
            )
        if result.calls:
            await asyncio.to_thread(write_aligned, result, self.folder, self.samples)
        await asyncio.to_thread(try_to_write_report, result, self.folder)
        return result


def make_ready(arguments: RunArguments) -> ReadyRun:
    if arguments.experiment:
        return _ready_experiment(arguments, arguments.experiment)
    config = load_config(arguments.config)
    target_name, target = config.find_target(arguments.target, arguments.variables)
    scenarios = load_scenarios(
        arguments.scenarios,
        config.folder,
        arguments.variables,
        arguments.persona,
        target.params,
        arguments.repeat,
        arguments.language_code,
    )
    target = _rate_limited(target, arguments.rate)
    plan = _plan(arguments, scenarios, config, target_name, target)
    _require_open_files(plan.calls_at_once(target))
    baseline = load_baseline(arguments.baseline, plan.terms) if arguments.baseline else None
    folder = arguments.out or RUNS_FOLDER / plan.id
    return ReadyRun(plan, target, config, folder, baseline, items_of(scenarios), functions=_functions_of(scenarios))


def run(
    scenarios: GivenScenarios,
    target: str,
    *,
    repeat: int = 1,
    concurrency: int = 1,
    rate: float | None = None,
    seed: int | None = None,
    persona: str | None = None,
    language: str | None = None,
    thresholds: GivenThresholds = (),
    baseline: PathLike | None = None,
    out: PathLike | None = None,
    config: PathLike | None = None,
    transcribe: bool = True,
    vars: Mapping[str, object] | None = None,
    labels: Mapping[str, str] | None = None,
    server: str | None = None,
    ramp: str | None = None,
    duration: str | None = None,
    keep_audio: Literal["all", "failing"] = "all",
    hook_timeout: str = HOOK_TIMEOUT,
) -> FinishedRun:
    """Does what `ringtest run` does, and blocks until the run has ended. A scenario is a name, a path or a dict.

    Raises InputError where the command would exit with 2, and ConnectionError if the `server` cannot be reached.
    Any other outcome is the result's `verdict`.
    """
    baseline, out, config = map(optional_path, (baseline, out, config))
    variables = {name: str(value) for name, value in (vars or {}).items()}
    arguments = RunArguments(
        listed_scenarios(scenarios),
        target,
        repeat=repeat,
        concurrency=concurrency,
        rate=rate,
        seed=seed,
        persona=persona,
        language=language,
        thresholds=thresholds,
        baseline=baseline,
        out=out,
        config=config,
        transcribe=transcribe,
        variables=variables,
        labels=dict(labels or {}),
        ramp=ramp,
        duration=duration,
        keep_audio=keep_audio,
        hook_timeout=hook_timeout,
    )
    return place_and_wait(arguments, server)


async def run_async(scenarios: GivenScenarios, target: str, **options: Any) -> FinishedRun:
    """As `run`, with its options. The loop goes on meanwhile, and an async `setup` or `verify` runs on it."""
    return await without_blocking(partial(run, scenarios, target, **options))


def place_and_wait(arguments: RunArguments, server: str | None) -> FinishedRun:
    timeout_ms = arguments.hook_timeout_ms
    ready = make_ready(arguments) if server is None else RemoteRun(arguments, server)
    keep_logs_quiet()

    async def place(stop: asyncio.Future[Ending], host: ThreadHost) -> RunResult:
        if isinstance(ready, RemoteRun):
            return await ready.place(stop, RunObserver())
        return await ready.place(stop, RunObserver(), ready.function_hooks(host, timeout_ms))

    return FinishedRun.of(wait_for(place), ready.folder)


def _ready_experiment(arguments: RunArguments, kind: ExperimentKind) -> ReadyRun:
    config, variables = load_config(arguments.config), arguments.variables
    found = [config.find_target(each, variables) for each in (arguments.target, *arguments.against)]
    targets = [(name, _rate_limited(target, arguments.rate)) for name, target in found]
    (_, first), *others = targets
    scenarios: list[Loaded] = []
    persona_name, language = arguments.persona, arguments.language_code
    library = Library(config.folder, persona_for_all=persona_name, language=language)
    if arguments.scenarios:
        params = [name for _, target in targets for name in target.params]
        scenarios = load_scenarios(
            arguments.scenarios, config.folder, variables, persona_name, params, language=language
        )
    elif message := unused_variable(variables, [], first.params):
        raise InputError(Problem(message, "--var"))
    require_a_fit_with_each((target for _, target in targets), scenarios, config)
    for _, target in targets:
        require_tools_to_be_answered(scenarios, [target])
    source = Document(arguments.run_options(), "options")
    plan = plan_experiment(
        kind,
        targets,
        scenarios,
        source.parse(RunOptions),
        source,
        budget=arguments.budget,
        only=arguments.only,
        persona=None if scenarios else library.persona_of_the_run(),
    )
    plan.is_target_shortened = targets[0][0] != arguments.target
    persona = plan.sources[0].persona.name
    baseline = load_probe_baseline(arguments.baseline, arguments.only, persona) if arguments.baseline else None
    folder = arguments.out or RUNS_FOLDER / plan.id
    return ReadyRun(
        plan, first, config, folder, baseline, {}, [target for _, target in others], _functions_of(scenarios)
    )


def _functions_of(scenarios: Sequence[Loaded]) -> dict[str, HookFunction]:
    return {name: function for loaded in scenarios for name, function in loaded.functions.items()}


def _plan(arguments: RunArguments, scenarios: list[Loaded], config: Config, target_name: str, target: Target) -> Plan:
    require_a_fit_with_each([target], scenarios, config)
    require_tools_to_be_answered(scenarios, [target])
    options = arguments.run_options()
    if load := arguments.load_profile(target) if arguments.is_load_run else None:
        options["repeat"] = max(1, MAX_CALLS // len(scenarios))
    source = Document(options, "options")
    checked = source.parse(RunOptions)
    require_a_backend(checked.thresholds, config, source)
    plan = plan_run(target_name, scenarios, checked, source, target)
    plan.is_target_shortened = target_name != arguments.target
    if arguments.keep_audio not in ("all", "failing"):
        raise InputError(Problem(f'is "all" or "failing", not "{arguments.keep_audio}"', "--keep-audio"))
    plan.load, plan.keeps_all_audio = load, arguments.keep_audio == "all"
    return plan


def _require_open_files(calls_at_once: int) -> None:
    needed, limit = _FILES_PER_CALL * calls_at_once + _OTHER_FILES, raise_open_file_limit()
    if needed > limit:
        message = f"{calls_at_once:,} calls at once need {needed:,} open files, and this system allows {limit:,}."
        advice = "Raise its hard limit (ulimit -Hn), or place fewer calls at once."
        raise InputError(Problem(f"{message} {advice}", "--concurrency"))


def _rate_limited(target: Target, rate: float | None) -> Target:
    if rate is None:
        return target
    if not rate > 0:
        raise InputError(Problem("must be above 0", "--rate"))
    return target.model_copy(update={"calls_per_second": min(rate, target.calls_per_second or rate)})
