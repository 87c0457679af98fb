"""Puts a hunt's scenario files in the storage. Every function blocks."""

from pathlib import Path
from tempfile import TemporaryDirectory

from simulator.runs.plan.plan import Plan, index_of
from simulator.runs.results.result import RunResult
from simulator.runs.results.window_files import write_window_files
from simulator.service.context import ServiceContext
from simulator.service.storage import run_key
from simulator.spec.errors import InputError


def store_window_files(context: ServiceContext, plan: Plan, result: RunResult) -> None:
    """Sets each window's `scenario`. Raises OSError in an outage, so that the run is concluded again after it."""
    try:
        _store(context, plan, result)
    except (InputError, OSError) as error:
        if isinstance(error, OSError) and not context.disk.is_full():
            raise
        for window in result.windows:
            window.scenario = None
        result.warnings.append(f"The windows' scenarios could not be stored: {getattr(error, 'strerror', error)}")


def _store(context: ServiceContext, plan: Plan, result: RunResult) -> None:
    scenarios = list(plan.scenarios)
    for index in {index_of(window.call) for window in result.windows}:
        scenarios[index] = context.sounds.local(scenarios[index])
    with TemporaryDirectory(dir=context.scratch) as name:
        write_window_files(plan.model_copy(update={"scenarios": scenarios}), result, folder := Path(name))
        for file in filter(Path.is_file, folder.rglob("*")):
            context.storage.put(run_key(result.id, file.relative_to(folder)), file)
