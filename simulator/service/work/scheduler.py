"""Starts a run at each tick of each schedule. Every worker tries, and the schedule's row lets one through."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime

import structlog

from simulator.runs.plan.plan import Plan, new_run_id
from simulator.service.context import ServiceContext
from simulator.service.planning import plan_from
from simulator.service.store import schedules
from simulator.service.timetable import ScheduleEntry
from simulator.spec.config.cron import Cron
from simulator.spec.config.run_request import RunOptions
from simulator.spec.errors import InputError

log = structlog.get_logger(__name__)

# A tick that nobody was there for is made up only this soon, or a call for office hours would go out at night.
LATEST_S = 300


class Scheduler:
    def __init__(self, context: ServiceContext, clock: Callable[[], float] = time.time) -> None:
        self._context, self._clock = context, clock
        self._next_ticks: dict[tuple[Cron, float], float] = {}

    async def fire_what_is_due(self) -> None:
        entries = await self._context.database.read(self._context.timetable.entries)
        moment, known, self._next_ticks = self._clock(), self._next_ticks, {}
        for entry, row in entries:
            if entry.schedule.paused:
                if row.waiting_since < moment - 60:  # or it would count as stalled when it is resumed
                    await self._context.database.write(schedules.change, entry.name, waiting_since=moment)
                continue
            ticks, since = entry.schedule.ticks, max(row.last_tick, moment - LATEST_S)
            if (next_tick := known.get((ticks, row.last_tick), 0)) <= since:
                next_tick = ticks.after(since)
            self._next_ticks[ticks, row.last_tick] = next_tick
            if next_tick <= moment and (tick := ticks.latest(since, moment)):
                await self._fire(entry, tick, is_busy=row.run_id is not None)

    async def _fire(self, entry: ScheduleEntry, tick: float, *, is_busy: bool) -> None:
        plan, error = (None, None) if is_busy else await asyncio.to_thread(self._plan, entry)
        outcome = await self._context.database.write(self._context.timetable.fire, entry.name, tick, plan, error)
        if outcome == "skipped":
            log.warning("tick skipped, since the last run is still going", schedule=entry.name)
        elif outcome and plan:
            log.info("tick", schedule=entry.name, run_id=plan.id)
            self._context.notifier.notify()

    def _plan(self, entry: ScheduleEntry) -> tuple[Plan, str | None]:
        """A schedule that cannot be planned gives a run with an error, so that it alerts."""
        try:
            return plan_from(entry.schedule, entry.document, self._context.config, self._context.sounds), None
        except (InputError, OSError) as error:
            now, options = datetime.now(UTC), RunOptions(labels=entry.schedule.labels)
            empty = Plan(id=new_run_id(now), created_at=now, target=entry.schedule.target, options=options, seed=0)
            if isinstance(error, InputError):
                return empty, f"Nothing was dialled: {error}"
            log.error("the storage fails", schedule=entry.name, error=str(error))  # which quotes its paths
            return empty, "Nothing was dialled: the service's storage fails. Its log has the cause."
