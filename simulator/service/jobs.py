"""Makes the worker's steps durable with DBOS: what was accepted goes on after a crash or a restart.

A run is dialled in lanes, as many as its concurrency. Each call is a workflow that enqueues the next call of
its lane, so a run of any size has only a window of them in the queue. Workflows pass ids, never data.

A stored workflow is replayed against this code. Keep the order of its steps, or give the new one a new name.
"""

import asyncio
import itertools
import logging
import secrets
import threading
from collections.abc import Callable, Coroutine
from dataclasses import asdict
from typing import Any

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, SetWorkflowID

from simulator.caller.tape import Ending
from simulator.service.worker import DEFAULT_MAX_CALLS, Worker

# Seconds before each further attempt: about a day in all.
DELIVERY_BACK_OFF_S = (2, 5, 15, 60, 300, 1800, 7200, 18_000, 28_800, 36_000)

_APPLICATION_VERSION = "1"  # DBOS's default is a hash of the source, which would strand jobs at every upgrade
_EXECUTOR_ID = "data-folder-owner"  # the folder's lock admits one process, which so takes over its predecessor's jobs
_LONGEST_RETRY_AFTER_S = 86_400
# A step that only reads and writes our own data is tried again until the database or the disk is back.
_UNTIL_IT_WORKS: dict[str, Any] = {"retries_allowed": True, "max_attempts": 10_000, "max_interval_seconds": 30}


def _queue_name(max_calls: int) -> str:
    """Each queue is a polling thread, so there is one for each distinct limit, partitioned by target."""
    return f"calls-{max_calls}"


class Jobs:
    def __init__(self, worker: Worker, database_url: str) -> None:
        """Blocks the loop, so it comes before any call. DBOS runs workflows on the loop that launches it."""
        logging.getLogger("dbos").addHandler(logging.NullHandler())  # else it adds its own, which is not JSON
        DBOS(
            config={
                "name": "ringtest",
                "system_database_url": database_url,
                "application_version": _APPLICATION_VERSION,
                "executor_id": _EXECUTOR_ID,
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "WARNING",
            }
        )
        self._run = _define_workflows(worker)
        DBOS.launch()
        self._limits = {target.max_calls or DEFAULT_MAX_CALLS for target in worker.config.targets.values()}

    async def register_queues(self) -> None:
        for limit in self._limits:
            await DBOS.register_queue_async(_queue_name(limit), partition_concurrency=limit, polling_interval_sec=0.5)

    async def start_run(self, run_id: str) -> None:
        """Starting the same run again does nothing."""
        with SetWorkflowID(f"run-{run_id}"):
            await DBOS.start_workflow_async(self._run, run_id)

    async def close(self) -> None:
        # On the loop it would freeze live calls, and it shuts down the loop's own pool of threads.
        thread = threading.Thread(target=DBOS.destroy)
        thread.start()
        while thread.is_alive():
            await asyncio.sleep(0.02)


def _define_workflows(worker: Worker) -> Callable[[str], Coroutine[Any, Any, None]]:
    @DBOS.step(name="prepare", **_UNTIL_IT_WORKS)
    async def prepare(run_id: str) -> dict[str, Any] | None:
        plan = await worker.plan(run_id)
        limit = await worker.prepare(run_id)
        lanes = min(plan.options.concurrency, plan.size, limit)
        return (
            {"queue": _queue_name(limit), "target": plan.target, "lanes": lanes, "size": plan.size} if limit else None
        )

    @DBOS.step(name="claim", **_UNTIL_IT_WORKS)
    async def claim(run_id: str, index: int, nonce: str) -> str:
        await worker.await_turn(run_id, index)
        return nonce

    @DBOS.step(name="place")
    async def place(run_id: str, index: int, attempt: int, may_dial: bool) -> dict[str, Any] | None:
        return asdict(await worker.place(run_id, index, attempt)) if may_dial else None

    @DBOS.step(name="score", **_UNTIL_IT_WORKS)
    async def score(run_id: str, index: int, attempt: int, ending: dict[str, Any] | None) -> dict[str, Any]:
        call_id = await worker.score(run_id, index, attempt, Ending(**ending) if ending else None)
        return {"call_id": call_id, "backends": list(worker.config.backends)}

    @DBOS.step(name="deliver", **_UNTIL_IT_WORKS)
    async def deliver(run_id: str, call_id: str, backend: str, number: int) -> float | None:
        return await worker.deliver(run_id, call_id, backend, number, is_last=number > len(DELIVERY_BACK_OFF_S))

    @DBOS.step(name="settle", **_UNTIL_IT_WORKS)
    async def settle(run_id: str, call_id: str) -> None:
        await worker.settle(run_id, call_id)

    async def enqueue_call(run_id: str, index: int, layout: dict[str, Any]) -> None:
        with SetWorkflowID(f"call-{run_id}-{index}"), SetEnqueueOptions(queue_partition_key=layout["target"]):
            await DBOS.enqueue_workflow_async(layout["queue"], call_workflow, run_id, index, layout)
        DBOS.wake_queue(layout["queue"])

    @DBOS.workflow(name="run")
    async def run_workflow(run_id: str) -> None:
        if layout := await prepare(run_id):
            for index in range(layout["lanes"]):
                await enqueue_call(run_id, index, layout)

    @DBOS.workflow(name="call")
    async def call_workflow(run_id: str, index: int, layout: dict[str, Any]) -> None:
        # A step that a crash cut short runs again, and would dial again. The nonce is new on every execution,
        # while `claim` replays the first one's, so only the execution that made the claim may dial.
        nonce = secrets.token_hex(16)
        for attempt in itertools.count(1):
            ending = await place(run_id, index, attempt, await claim(run_id, index, nonce) == nonce)
            scored = await score(run_id, index, attempt, ending)
            if scored["call_id"]:
                break
        await DBOS.start_workflow_async(post_workflow, run_id, scored["call_id"], scored["backends"])
        if index + layout["lanes"] < layout["size"]:
            await enqueue_call(run_id, index + layout["lanes"], layout)

    @DBOS.workflow(name="post")
    async def post_workflow(run_id: str, call_id: str, backends: list[str]) -> None:
        """Outside the queue, so that a slow backend holds no line. The run waits only for each first attempt."""
        for backend in backends:
            if (retry_after_s := await deliver(run_id, call_id, backend, 1)) is not None:
                await DBOS.start_workflow_async(retry_workflow, run_id, call_id, backend, retry_after_s)
        await settle(run_id, call_id)

    @DBOS.workflow(name="retry")
    async def retry_workflow(run_id: str, call_id: str, backend: str, retry_after_s: float | None) -> None:
        for number, back_off_s in enumerate(DELIVERY_BACK_OFF_S, start=2):
            if retry_after_s is None:
                return
            await DBOS.sleep_async(max(back_off_s, min(retry_after_s, _LONGEST_RETRY_AFTER_S)))
            retry_after_s = await deliver(run_id, call_id, backend, number)

    return run_workflow
