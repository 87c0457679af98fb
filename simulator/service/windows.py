"""Puts a hunt's scenario files in the storage. Every function blocks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from simulator.runs.plan.plan import Plan, index_of
from simulator.runs.results.result import RunResult
from simulator.runs.results.window_files import write_window_files
from simulator.service.context import ServiceContext
from simulator.service.storage import run_key

log = structlog.get_logger(__name__)


def store_window_files(context: ServiceContext, plan: Plan, result: RunResult) -> None:
    """Sets each window's `scenario`. Raises OSError in an outage, so that the run is concluded again after it."""
    try:
        _store(context, plan, result)
    except Exception as error:  # the verdict matters more than the files
        if isinstance(error, OSError) and not context.disk.is_full():
            raise
        for window in result.windows:
            window.scenario = None
        log.error("a hunt's scenarios cannot be stored", run_id=result.id, exc_info=error)
        result.warnings.append("The windows' scenarios could not be stored. The service's log has the cause.")


def _store(context: ServiceContext, plan: Plan, result: RunResult) -> None:
    scenarios = list(plan.scenarios)
    for index in {index_of(window.call) for window in result.windows}:
        scenarios[index] = context.sounds.local(scenarios[index])
    with TemporaryDirectory(dir=context.scratch) as name:
        write_window_files(plan.model_copy(update={"scenarios": scenarios}), result, folder := Path(name))
        for file in filter(Path.is_file, folder.rglob("*")):
            context.storage.put(run_key(result.id, file.relative_to(folder)), file)
