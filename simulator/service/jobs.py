"""The queues, on DBOS: each target's limit holds across workers, and a dead worker's calls pass to another.

A run is dialled in lanes, as many as its concurrency. Each call is a workflow that enqueues the next call of
its lane, so a run of any size has only a window of them in the queue. Workflows pass ids, never data.

A stored workflow is replayed against this code. Keep the order of its steps, or give the new one a new name.
"""

import asyncio
import hashlib
import logging
import threading
import time
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from simulator.service.work.placer import DEFAULT_MAX_CALLS, Placer
from simulator.spec.config import Config

_APPLICATION_VERSION = "1"  # DBOS's default is a hash of the source, which would strand jobs at every upgrade
_RUNS_QUEUE = "runs"
_RUNS_PREPARED_AT_ONCE = 8
_IDLE_POLL_S = 5  # each queue is a polling thread, so only those with work are woken more often
_ENDED = ["SUCCESS", "ERROR", "CANCELLED"]
_KEPT_FOR_S = 60


def _queue_of(target: str) -> str:
    return "calls-" + hashlib.sha256(target.encode()).hexdigest()[:16]


class Jobs:
    def __init__(self, placer: Placer, worker_id: str, database_url: str) -> None:
        """Blocks the loop, so it comes before any call. DBOS runs workflows on the loop that launches it."""
        logging.getLogger("dbos").addHandler(logging.NullHandler())  # else it adds its own, which is not JSON
        DBOS(
            config={
                "name": "ringtest",
                "system_database_url": database_url,
                "application_version": _APPLICATION_VERSION,
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),
                "sys_db_pool_size": 6,
                "scheduler_polling_interval_sec": 86_400,  # it has no schedule of ours
                "use_listen_notify": False,
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        self._run = _define_workflows(placer)
        DBOS.launch()

    async def register_queues(self, config: Config) -> None:
        """They are kept in the database, so the worker that started last sets the limits."""
        common: dict[str, Any] = {"polling_interval_sec": _IDLE_POLL_S, "on_conflict": "always_update"}
        await DBOS.register_queue_async(_RUNS_QUEUE, worker_concurrency=_RUNS_PREPARED_AT_ONCE, **common)
        for name, target in config.targets.items():
            limit = target.max_calls or DEFAULT_MAX_CALLS
            ours = min(limit, config.service.calls_per_worker)
            await DBOS.register_queue_async(
                _queue_of(name), global_concurrency=limit, worker_concurrency=ours, **common
            )

    async def enqueue_run(self, run_id: str) -> None:
        """Doing so again does nothing."""
        with SetWorkflowID(f"run-{run_id}"):
            await DBOS.enqueue_workflow_async(_RUNS_QUEUE, self._run, run_id)

    def wake(self, targets: Collection[str]) -> None:
        for queue in (_RUNS_QUEUE, *map(_queue_of, targets)) if targets else ():
            DBOS.wake_queue(queue)

    async def busy_workers(self) -> set[str]:
        pending = await DBOS.list_workflows_async(status="PENDING", load_input=False, load_output=False)
        return {each.executor_id for each in pending if each.executor_id}

    async def take_over_from(self, workers: Collection[str]) -> None:
        await DBOS.recover_workflows_async(list(workers))

    async def forget_ended(self) -> None:
        """DBOS deletes nothing, and our own tables hold all that is worth keeping."""
        before = datetime.fromtimestamp(time.time() - _KEPT_FOR_S, UTC).isoformat()
        while ended := await DBOS.list_workflows_async(
            status=_ENDED, completed_before=before, limit=500, load_input=False, load_output=False
        ):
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


def _define_workflows(placer: Placer) -> Callable[[str], Coroutine[Any, Any, None]]:
    @DBOS.step(name="prepare")
    async def prepare(run_id: str) -> dict[str, Any] | None:
        layout = await placer.prepare(run_id)
        return {"queue": _queue_of(layout.target), "lanes": layout.lanes, "size": layout.size} if layout else None

    @DBOS.step(name="place")
    async def place(run_id: str, index: int) -> str:
        return await placer.place(run_id, index)

    async def enqueue_call(run_id: str, index: int, layout: dict[str, Any], hand_overs: int = 0) -> None:
        with SetWorkflowID(f"call-{run_id}-{index}-{hand_overs}"):
            await DBOS.enqueue_workflow_async(layout["queue"], call_workflow, run_id, index, layout, hand_overs)

    @DBOS.workflow(name="run")
    async def run_workflow(run_id: str) -> None:
        if layout := await prepare(run_id):
            for index in range(layout["lanes"]):
                await enqueue_call(run_id, index, layout)
                DBOS.wake_queue(layout["queue"])

    @DBOS.workflow(name="call")
    async def call_workflow(run_id: str, index: int, layout: dict[str, Any], hand_overs: int) -> None:
        outcome = await place(run_id, index)
        if outcome == "handed over":
            await enqueue_call(run_id, index, layout, hand_overs + 1)
        elif outcome == "ended" and index + layout["lanes"] < layout["size"]:
            await enqueue_call(run_id, index + layout["lanes"], layout)

    return run_workflow
