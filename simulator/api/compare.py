"""`simulator.compare`: says what differs between targets, or between saved runs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from simulator.api.arguments import HOOK_TIMEOUT, RunArguments
from simulator.api.finished_run import FinishedRun
from simulator.api.options import RUNS_FOLDER, GivenScenarios, PathLike, listed_scenarios, optional_path
from simulator.api.run import place_and_wait
from simulator.api.score import results_folder
from simulator.report.html.report import try_to_write_report
from simulator.runs.execute.compare_saved import compare_saved
from simulator.runs.results.folder import JOURNAL_FILE
from simulator.runs.results.result import RESULT_FILE
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import Document

_USAGE = 'Write "ringtest compare SCENARIO --target A --target B", or "ringtest compare DIR DIR" for two saved runs.'


def compare(
    scenarios: GivenScenarios,
    targets: str | Sequence[str] = (),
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
    """Does what `ringtest compare` does. With no `targets`, `scenarios` are the folders of saved runs.

    It blocks until it has ended, and raises as `simulator.run` does. What differs is the result's `comparison`.
    """
    first, *others = [targets] if isinstance(targets, str) else targets or [""]
    arguments = RunArguments(
        listed_scenarios(scenarios),
        first,
        experiment="compare",
        against=others,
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
    return place_and_wait(arguments, server) if is_dialled(arguments) else compare_folders(arguments, server)


def is_dialled(arguments: RunArguments) -> bool:
    """Raises InputError unless they are scenarios with several targets, or several saved runs with none."""
    saved = _saved_runs(arguments)
    if arguments.target or arguments.against:
        if saved:
            raise InputError(Problem(f"does not go with a saved run, and {saved[0]} is one. {_USAGE}", "--target"))
        if not arguments.against:
            raise InputError(Problem(f"was given once, and compare needs two or more. {_USAGE}", "--target"))
        return True
    if stray := next((name for name in arguments.scenarios if name not in saved), None):
        name = stray if isinstance(stray, str) else "a dict"
        raise InputError(f"{name} is not a run's folder, and there is no --target. {_USAGE}")
    if len(saved) < 2:
        raise InputError(f"compare needs two runs or more. {_USAGE}")
    return False


def compare_folders(arguments: RunArguments, server: str | None) -> FinishedRun:
    for_calls = {"--budget": arguments.budget, "--rate": arguments.rate, "--persona": arguments.persona}
    for_calls |= {"--language": arguments.language, "--server": server}
    if given := next((name for name, value in for_calls.items() if value is not None), arguments.variables and "--var"):
        raise InputError(Problem("does not go with saved runs, since no call is placed", given))
    labels = Document({"labels": dict(arguments.labels)}, "options").parse(RunOptions).labels
    folders = [path.parent if path.name == RESULT_FILE else path for path in map(Path, _saved_runs(arguments))]
    result = compare_saved(folders, labels, arguments.out, RUNS_FOLDER)
    try_to_write_report(result, folder := results_folder(arguments.out, result.id))
    return FinishedRun.of(result, folder)


def _saved_runs(arguments: RunArguments) -> list[str]:
    return [name for name in arguments.scenarios if isinstance(name, str) and _is_a_run(Path(name))]


def _is_a_run(path: Path) -> bool:
    return path.name == RESULT_FILE or any(os.path.isfile(path / name) for name in (RESULT_FILE, JOURNAL_FILE))
