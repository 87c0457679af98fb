"""Runs a worker's loops, and shuts them down in order."""

import asyncio
from collections import Counter
from contextlib import suppress

import structlog

from simulator.runs.execute.runner import Runner
from simulator.service.conclusions import end_if_due
from simulator.service.context import ServiceContext
from simulator.service.digests import DigestBacklog
from simulator.service.jobs import Jobs
from simulator.service.loops import POLL_S, repeat
from simulator.service.store import calls, posts, runs, workers
from simulator.service.store.database import DatabaseDown
from simulator.service.work.call_slots import CUT_OFF, STOPPED
from simulator.service.work.housekeeping import clear_the_spool, delete_expired
from simulator.service.work.lease import WorkerLease
from simulator.service.work.outbox import Outbox
from simulator.service.work.placer import Placer
from simulator.service.work.scheduler import Scheduler
from simulator.transports.base import first_of

log = structlog.get_logger(__name__)

_TIDIES_EVERY_S = 60
_SCORING_AFTER_A_HANG_UP_S = 25
_LAST_POSTS_S = 5


class Worker:
    def __init__(self, context: ServiceContext, runner: Runner) -> None:
        self.lease = WorkerLease(context.database, context.config.service.lease / 1000)
        self._context, self._database, self._runner = context, context.database, runner
        self._placer = Placer(context, runner, self.lease)
        self._outbox = Outbox(context, self.lease.worker_id)
        self._until_draining: list[asyncio.Task[None]] = []
        self._to_the_end: list[asyncio.Task[None]] = []

    async def start(self, url: str) -> None:
        """`url` is where the other processes reach this one."""
        context, config = self._context, self._context.config
        await self.lease.begin(context.data, self._placer.adopt, url)  # first, or the others would take it for dead
        await self._database.write_retrying(posts.retry_now)  # a restart often fixes a backend's address or key
        self._jobs = Jobs(self._placer, self.lease.worker_id, self._database.url)
        await self._jobs.register_queues(config)
        tidies_every_s = min(_TIDIES_EVERY_S, (config.service.retention or float("inf")) / 2000)
        until_draining = [
            repeat(self._dispatch, POLL_S, context.notifier.listener()),
            repeat(self._take_over_from_the_dead, self.lease.renews_every_s),
            repeat(Scheduler(context).fire_what_is_due, 2 * POLL_S),
            repeat(self._tidy, tidies_every_s),
            repeat(DigestBacklog(context.database).clear, _TIDIES_EVERY_S),
        ]
        to_the_end = [
            repeat(self.lease.renew, self.lease.renews_every_s),
            repeat(self._guard_live_calls, POLL_S),
            repeat(self._placer.runs.catch_up, POLL_S, context.notifier.listener()),
            repeat(self._end_runs, POLL_S, context.notifier.listener()),
            repeat(self._outbox.take_what_is_due, 2 * POLL_S, context.notifier.listener()),
        ]
        self._runner.warm_up(config.targets.values())
        self._until_draining = [asyncio.create_task(each) for each in until_draining]
        self._to_the_end = [asyncio.create_task(each) for each in to_the_end]

    async def stop(self, at_once: asyncio.Future[None]) -> bool:
        """Live calls may run to their end, and the others go to another worker. Returns whether all finished."""
        await _cancel(self._until_draining)
        self._placer.lines.draining.set_result(STOPPED)
        drained = asyncio.create_task(self._drain())
        await first_of(drained, at_once, timeout_s=self._context.config.service.drain_timeout / 1000)
        for _ in range(round(_SCORING_AFTER_A_HANG_UP_S / POLL_S)):
            self._placer.lines.hang_up(STOPPED if not self.lease.is_forfeit.is_set() else CUT_OFF)
            if self.lease.is_forfeit.is_set() and not self._placer.lines.live_calls:
                break
            if (await asyncio.wait([drained], timeout=POLL_S))[0]:
                break
        await _cancel(self._to_the_end)
        with suppress(DatabaseDown, TimeoutError):
            async with asyncio.timeout(2 * _LAST_POSTS_S):
                await self._outbox.take_what_is_due()
                await self._outbox.finish(_LAST_POSTS_S)
                await self._end_runs()
                await self.lease.end()
        return drained.done()

    async def _drain(self) -> None:
        await self._placer.wait_until_idle()
        await self._jobs.drain()

    async def _dispatch(self) -> None:
        if not self.lease.is_held:
            return
        for run in await self._database.read(runs.needing_attention):
            if run.ended_calls < run.planned_calls and not (run.is_enqueued or run.is_cancelled or run.error):
                await self._jobs.enqueue_run(run.id, run.planned_calls, is_scheduled=bool(run.schedule))
                await self._database.write(runs.mark_enqueued, run)
        await self._ask_for_lines()
        of_rounds = {run.plan.target for run in self._placer.runs.by_id.values()}  # a row has only the first target
        self._jobs.wake({*await self._database.read(runs.calls_to_come), *of_rounds})

    async def _ask_for_lines(self) -> None:
        """For the calls that are back in a queue, whose run may have given up its lines."""
        waiting = Counter(row.run_id for row in await self._database.read(calls.unended) if row.state == "again")
        for run_id, count in waiting.items():
            if (run := await self._placer.runs.hold(run_id)) and not run.stop.done():
                await self._jobs.add_lines(run_id, count, run.layout)

    async def _end_runs(self) -> None:
        for run in await self._database.read(runs.needing_attention):
            try:
                await end_if_due(self._context, run)
            except DatabaseDown:
                raise
            except Exception:  # one run's trouble must not hold up the others
                log.exception("a run cannot be ended", run_id=run.id)
                await asyncio.sleep(1)

    async def _guard_live_calls(self) -> None:
        if trouble := self._placer.lines.trouble:
            self._placer.lines.hang_up(trouble)

    async def _take_over_from_the_dead(self) -> None:
        busy = await self._jobs.busy_workers()  # before the living, or one that has just joined would seem dead
        if dead := busy - await self._database.read(workers.known) - {self.lease.worker_id}:
            log.warning("taking over", workers=sorted(dead))
            await self._jobs.take_over_from(dead)
        if self.lease.is_held:
            await self._placer.adopt()

    async def _tidy(self) -> None:
        await self._jobs.forget_ended()
        await clear_the_spool(self._context, self._placer)
        await delete_expired(self._context)


async def _cancel(tasks: list[asyncio.Task[None]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
