"""`simulator.probe` and `simulator.hunt`. Each blocks until it has ended, and raises as `simulator.run` does."""

from collections.abc import Mapping, Sequence

from simulator.api.arguments import HOOK_TIMEOUT, RunArguments
from simulator.api.finished_run import FinishedRun
from simulator.api.options import GivenScenario, GivenThresholds, PathLike, listed_scenarios, optional_path
from simulator.api.run import place_and_wait
from simulator.spec.errors import InputError


def probe(
    target: str,
    *,
    only: str | Sequence[str] = (),
    budget: int | None = None,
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
) -> FinishedRun:
    """Does what `ringtest probe` does. The datasheet is the result's `probes`."""
    arguments = RunArguments(
        [],
        target,
        experiment="probe",
        only=[only] if isinstance(only, str) else only,
        budget=budget,
        concurrency=concurrency,
        rate=rate,
        seed=seed,
        persona=persona,
        language=language,
        thresholds=thresholds,
        baseline=optional_path(baseline),
        out=optional_path(out),
        config=optional_path(config),
        transcribe=transcribe,
        variables={name: str(value) for name, value in (vars or {}).items()},
        labels=dict(labels or {}),
    )
    return place_and_wait(arguments, server)


def hunt(
    scenario: GivenScenario | None = None,
    target: str | None = None,
    *,
    budget: int | None = None,
    concurrency: int = 1,
    rate: float | None = None,
    seed: int | None = None,
    persona: str | None = None,
    language: str | None = None,
    out: PathLike | None = None,
    config: PathLike | None = None,
    transcribe: bool = True,
    vars: Mapping[str, object] | None = None,
    labels: Mapping[str, str] | None = None,
    server: str | None = None,
    hook_timeout: str = HOOK_TIMEOUT,
) -> FinishedRun:
    """Does what `ringtest hunt` does. What it finds is the result's `windows`."""
    if target is None:
        raise InputError('hunt needs a target, as in simulator.hunt(target="bot")')
    arguments = RunArguments(
        [] if scenario is None else listed_scenarios(scenario),
        target,
        experiment="hunt",
        hook_timeout=hook_timeout,
        budget=budget,
        concurrency=concurrency,
        rate=rate,
        seed=seed,
        persona=persona,
        language=language,
        out=optional_path(out),
        config=optional_path(config),
        transcribe=transcribe,
        variables={name: str(value) for name, value in (vars or {}).items()},
        labels=dict(labels or {}),
    )
    return place_and_wait(arguments, server)
