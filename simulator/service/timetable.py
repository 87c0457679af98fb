"""Which schedules there are, what a tick does, and what follows from a scheduled run's verdict."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

import sqlalchemy as sa

from simulator.backends.alerts.alert import Alert
from simulator.runs.plan.plan import Plan, new_run_id
from simulator.runs.plan.rounds import from_the_start
from simulator.runs.results.result import RunResult
from simulator.service.digests import RunDigest
from simulator.service.store import posts, runs, schedules
from simulator.service.store.database import Row
from simulator.service.store.schedules import LastRun
from simulator.spec.config.config import Config
from simulator.spec.config.schedules import Schedule
from simulator.spec.loading.document import Document

TICK_LABEL, CONFIRMS_LABEL = "ringtest.tick", "ringtest.confirms"


@dataclass(frozen=True)
class ScheduleEntry:
    name: str
    source: Literal["config", "api"]
    schedule: Schedule
    document: Document


class Timetable:
    def __init__(self, config: Config) -> None:
        self._public_url = config.service.public_url
        self.configured = {
            name: ScheduleEntry(name, "config", document.parse(Schedule), document)
            for name, document in config.schedules.items()
        }

    def register(self, connection: sa.Connection, moment: float) -> None:
        for name in self.configured:
            schedules.add(connection, name, None, moment)

    def entry_of(self, row: Row) -> ScheduleEntry | None:
        """None for one that has left the config file."""
        return self.configured.get(row.name) or (_stored_entry(row.name, row.definition) if row.definition else None)

    def entries(self, connection: sa.Connection) -> list[tuple[ScheduleEntry, Row]]:
        return [(entry, row) for row in schedules.every(connection) if (entry := self.entry_of(row))]

    def fire(
        self, connection: sa.Connection, name: str, tick: float, plan: Plan | None, error: str | None = None
    ) -> Literal["fired", "skipped"] | None:
        """None if another replica has taken the tick, or if the last run has just ended and so a plan is needed."""
        row = schedules.find(connection, name, to_change=True)
        if row is None or row.last_tick >= tick or (entry := self.entry_of(row)) is None:
            return None
        if row.run_id:
            schedules.change(connection, name, last_tick=tick, skipped_ticks=row.skipped_ticks + 1)
            return "skipped"
        if plan is None:
            return None
        runs.add(connection, _labelled(plan, name, {TICK_LABEL: datetime.fromtimestamp(tick, UTC).isoformat()}))
        if error:
            runs.give_up(connection, plan.id, error)
        state = schedules.alert_state_in(row).model_copy(update={"rules": entry.schedule.alert})
        schedules.change(connection, name, last_tick=tick, run_id=plan.id, standing=state.model_dump_json())
        return "fired"

    def on_run_ended(self, connection: sa.Connection, plan: Plan, result: RunResult, digest: RunDigest) -> None:
        """Confirms a failure or queues an alert. Call it in the transaction that ends the run."""
        row = schedules.find(connection, plan.schedule, to_change=True) if plan.schedule else None
        if row is None or row.run_id != plan.id:
            return
        if result.status == "cancelled":  # which says nothing of the agent
            schedules.change(connection, row.name, run_id=None)
            return
        assert result.verdict
        assert result.ended_at
        state, entry, passes = schedules.alert_state_in(row), self.entry_of(row), result.verdict == "pass"
        rules, is_paused = state.rules, entry and entry.schedule.paused
        if not passes:
            state.runs_not_passed += 1
            state.failing_since = state.failing_since or result.ended_at
        can_confirm = plan.size and not state.alerted_at and not is_paused
        if not passes and can_confirm and state.runs_not_passed <= rules.confirm:
            runs.add(
                connection, again := _labelled(from_the_start(plan), row.name, {CONFIRMS_LABEL: plan.id}, is_new=True)
            )
            schedules.change(connection, row.name, run_id=again.id, standing=state.model_dump_json())
            return
        is_a_repeat = state.alerted_at and state.last_run and state.last_run.verdict == result.verdict
        since_alert_s = (result.ended_at - state.alerted_at).total_seconds() if state.alerted_at else 0
        is_muted = is_a_repeat and 0 <= since_alert_s < (rules.repeat_after or 0) / 1000
        if state.alerted_at if passes else not is_muted:
            alert = self._alert(row.name, state, result, digest).model_dump_json()
            for channel in dict.fromkeys(rules.to):
                posts.add(connection, "alert", channel, plan.id, row.name, alert)
            state.alerted_at = result.ended_at
        if passes:
            state.alerted_at, state.failing_since, state.runs_not_passed = None, None, 0
        state.last_run = LastRun(id=plan.id, verdict=result.verdict, ended_at=result.ended_at)
        changes = {"run_id": None, "waiting_since": result.ended_at.timestamp(), "standing": state.model_dump_json()}
        schedules.change(connection, row.name, **changes)

    def _alert(self, name: str, state: schedules.AlertState, result: RunResult, digest: RunDigest) -> Alert:
        assert result.verdict
        assert result.ended_at
        return Alert(
            schedule=name,
            target=result.target,
            verdict=result.verdict,
            run_id=result.id,
            run_url=f"{self._public_url}/#/runs/{result.id}" if self._public_url else None,
            ended_at=result.ended_at,
            failing_since=state.failing_since or result.ended_at,
            runs_not_passed=state.runs_not_passed,
            reasons=digest.reasons,
            cause=digest.outcome.cause,
            what_to_do=digest.what_to_do,
            calls=None if result.experiment else digest.outcome.summary,
        )


@lru_cache(2000)
def _stored_entry(name: str, definition: str) -> ScheduleEntry:
    document = Document(json.loads(definition))
    return ScheduleEntry(name, "api", document.parse(Schedule), document)


def _labelled(plan: Plan, schedule: str, labels: Mapping[str, str], *, is_new: bool = False) -> Plan:
    """A new run keeps the seed, so that a failure is confirmed with the same audio."""
    options = plan.options.model_copy(update={"labels": plan.options.labels | dict(labels)})
    now = datetime.now(UTC)
    identity = {"id": new_run_id(now), "created_at": now} if is_new else {}
    return plan.model_copy(update={"schedule": schedule, "options": options, **identity})
