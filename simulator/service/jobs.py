"""The queues, on DBOS: each target's limit holds across workers, and a dead worker's lines pass to another.

A run has as many lines as its concurrency. Each use of a line is a workflow, which dials the run's next call, and
then goes to the back of the target's queue. So runs take turns, and one of any size has only a few workflows.
They pass ids, never data. Each round of an experiment is enqueued as a run is, and has lines of its own.

A stored workflow is replayed against this code. Keep the order of its steps, or give the new one a new name.
"""

import asyncio
import hashlib
import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from simulator.service.store.database import SQLITE_OPTIONS
from simulator.service.work.held_runs import DEFAULT_MAX_CALLS, RunLayout
from simulator.service.work.placer import Placer
from simulator.spec.config.config import Config

_APPLICATION_VERSION = "1"  # DBOS's default is a hash of the source, which would strand jobs at every upgrade
_RUNS_QUEUE, _SCHEDULED_RUNS_QUEUE = "runs", "scheduled-runs"
_SCHEDULED, _REQUESTED = 1, 2  # priorities, of which the lower goes first
_RUNS_PREPARED_AT_ONCE = 8
_IDLE_POLL_S = 5  # each queue is a polling thread, so only those with work are woken more often
_ENDED = ["SUCCESS", "ERROR", "CANCELLED"]
_KEPT_FOR_S = 60

_Workflow = Callable[..., Coroutine[Any, Any, None]]


def _queue_of(target: str) -> str:
    return "calls-" + hashlib.sha256(target.encode()).hexdigest()[:16]


def _lines_of(run_id: str, of_round: int | None) -> str:
    return f"call-{run_id}-" if of_round is None else f"call-{run_id}-round{of_round}-"


async def _workflows(**filters: Any) -> list[WorkflowStatus]:
    return await DBOS.list_workflows_async(load_input=False, load_output=False, **filters)


class Jobs:
    def __init__(self, placer: Placer, worker_id: str, database_url: str) -> None:
        """Blocks the loop, so it comes before any call. DBOS runs workflows on the loop that launches it."""
        logging.getLogger("dbos").addHandler(logging.NullHandler())  # else it adds its own, which is not JSON
        engine = {"connect_args": dict(SQLITE_OPTIONS)} if database_url.startswith("sqlite") else {}
        DBOS(
            config={
                "name": "ringtest",
                "system_database_url": database_url,
                "application_version": _APPLICATION_VERSION,
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 6,
                "db_engine_kwargs": engine,
                "scheduler_polling_interval_sec": 86_400,  # it has no schedule of ours
                "use_listen_notify": False,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        self._run, self._enqueue_line = _define_workflows(placer)
        DBOS.launch()

    async def register_queues(self, config: Config) -> None:
        """They are kept in the database, so the worker that started last sets the limits."""
        common: dict[str, Any] = {"polling_interval_sec": _IDLE_POLL_S, "on_conflict": "always_update"}
        for queue in (_RUNS_QUEUE, _SCHEDULED_RUNS_QUEUE):
            await DBOS.register_queue_async(queue, worker_concurrency=_RUNS_PREPARED_AT_ONCE, **common)
        for name, target in config.targets.items():
            limit = target.max_calls or DEFAULT_MAX_CALLS
            ours = min(limit, config.service.calls_per_worker)
            await DBOS.register_queue_async(
                _queue_of(name), global_concurrency=limit, worker_concurrency=ours, **common
            )

    async def enqueue_run(self, run_id: str, size: int, *, is_scheduled: bool = False) -> None:
        """Enqueuing a run twice has no effect, unless it has grown by a round."""
        with SetWorkflowID(f"run-{run_id}-{size}"):
            await DBOS.enqueue_workflow_async(_SCHEDULED_RUNS_QUEUE if is_scheduled else _RUNS_QUEUE, self._run, run_id)

    async def add_lines(self, run_id: str, count: int, layout: RunLayout) -> None:
        """A run never gets more than `layout.lines`, or it would have more turns than the others."""
        existing = await _workflows(workflow_id_prefix=_lines_of(run_id, layout.round), status=["ENQUEUED", "PENDING"])
        for _ in range(min(count, layout.lines - len(existing))):
            await self._enqueue_line(run_id, secrets.token_hex(6), _stored(layout), 0)

    def wake(self, targets: Collection[str]) -> None:
        for queue in (_RUNS_QUEUE, _SCHEDULED_RUNS_QUEUE, *map(_queue_of, targets)) if targets else ():
            DBOS.wake_queue(queue)

    async def busy_workers(self) -> set[str]:
        return {each.executor_id for each in await _workflows(status="PENDING") if each.executor_id}

    async def take_over_from(self, workers: Collection[str]) -> None:
        await DBOS.recover_workflows_async(list(workers))

    async def forget_ended(self) -> None:
        """DBOS deletes nothing, and our own tables hold all that is worth keeping."""
        before = datetime.fromtimestamp(time.time() - _KEPT_FOR_S, UTC).isoformat()
        while ended := await _workflows(status=_ENDED, completed_before=before, limit=500):
            await DBOS.delete_workflows_async([each.workflow_id for each in ended])

    async def drain(self) -> None:
        """Takes no more work, and returns when what this worker holds has ended."""
        # On the loop it would freeze live calls.
        thread = threading.Thread(target=DBOS.destroy, kwargs={"workflow_completion_timeout_sec": 86_400}, daemon=True)
        thread.start()
        own_threads = ThreadPoolExecutor()
        while thread.is_alive():
            await asyncio.sleep(0.02)
            asyncio.get_running_loop().set_default_executor(own_threads)  # DBOS lent the loop its own, and ends them


def _stored(layout: RunLayout) -> dict[str, Any]:
    priority = _SCHEDULED if layout.is_scheduled else _REQUESTED
    return {"queue": _queue_of(layout.target), "lanes": layout.lines, "priority": priority, "round": layout.round}


def _define_workflows(placer: Placer) -> tuple[_Workflow, _Workflow]:
    @DBOS.step(name="prepare")
    async def prepare(run_id: str) -> dict[str, Any] | None:
        layout = await placer.prepare(run_id)
        return _stored(layout) if layout else None

    @DBOS.step(name="place")
    async def place(run_id: str, of_round: int | None) -> str:
        return await placer.place_next(run_id, of_round)

    async def enqueue_line(run_id: str, line: int | str, layout: dict[str, Any], turn: int) -> None:
        priority = SetEnqueueOptions(priority=layout.get("priority", _REQUESTED))
        with SetWorkflowID(f"{_lines_of(run_id, layout.get('round'))}{line}-{turn}"), priority:
            await DBOS.enqueue_workflow_async(layout["queue"], line_workflow, run_id, line, layout, turn)

    @DBOS.workflow(name="run")
    async def run_workflow(run_id: str) -> None:
        if layout := await prepare(run_id):
            for line in range(layout["lanes"]):
                await enqueue_line(run_id, line, layout, 0)
                DBOS.wake_queue(layout["queue"])

    @DBOS.workflow(name="call")
    async def line_workflow(run_id: str, line: int | str, layout: dict[str, Any], turn: int) -> None:
        if await place(run_id, layout.get("round")) != "not needed":
            await enqueue_line(run_id, line, layout, turn + 1)

    return run_workflow, enqueue_line
