"""Schedules over HTTP. Those of the config file are listed too, and change only there."""

import asyncio
import hashlib
import json
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import sqlalchemy as sa
from aiohttp import web
from pydantic import BaseModel, Field

from simulator.redaction.gate import Gate
from simulator.service.context import ServiceContext
from simulator.service.http.idempotency import KEY_HEADER, created_once
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import paged, reply_with
from simulator.service.http.requests import json_body
from simulator.service.http.routes import Routes
from simulator.service.planning import plan_from, secrets_of
from simulator.service.store import alert_log, receipts, schedules, workers
from simulator.service.store.database import Row
from simulator.service.timetable import ScheduleEntry
from simulator.spec.config.schedules import NAME, NAME_RULE, Schedule, parse_schedule
from simulator.spec.loading.document import Document, Strict
from simulator.spec.secrets import Secrets

MAX_SCHEDULES = 1000

_FREE_TEXT = ("scenarios", "persona", "vars", "labels")
_IF_MATCH = {"If-Match": "The schedule's `state.revision`. If it has changed since, the reply is a 412."}

route = Routes()


class NamedSchedule(Schedule):
    name: str


class ScheduleState(BaseModel):
    source: Literal["config", "api"]
    next_tick: datetime | None
    running: str | None = Field(description="The id of its unfinished run")
    last_run: schedules.LastRun | None
    failing_since: datetime | None
    skipped_ticks: int = Field(description="Those that came while its last run was still going")
    revision: str = Field(description="Changes with its definition. Send it as If-Match to overwrite nobody's change.")
    alerts: list[alert_log.ChannelHealth] = Field(description="For each channel, whether its alerts arrive")
    has_a_worker: bool = Field(description="Without one, it neither runs nor alerts")


class ShownSchedule(NamedSchedule):
    state: ScheduleState


class SchedulesQuery(Strict):
    limit: int = Field(200, ge=1, le=1000)
    cursor: str = Field("", description="The `next` of the page before")


class SchedulesPage(BaseModel):
    schedules: list[ShownSchedule]
    next: str | None


@route("GET", "/v1/schedules")
async def list_schedules(context: ServiceContext, query: SchedulesQuery) -> SchedulesPage:
    """List schedules by name"""
    found = [pair for pair in await context.database.read(context.timetable.entries) if pair[0].name > query.cursor]
    shown, cursor = paged(found, query.limit, lambda pair: pair[0].name)
    return SchedulesPage(schedules=await _shown(context, shown), next=cursor)


@route("POST", "/v1/schedules", body=NamedSchedule, reply=ShownSchedule, status=201, headers=KEY_HEADER)
async def create_schedule(request: web.Request, context: ServiceContext) -> web.Response:
    """Create a schedule"""
    body = await _object_in(request)

    async def create(_: str) -> web.Response:
        return await _save(context, body.get("name"), body, may_replace=False)

    return await created_once(request, context, body, str(body.get("name")), create)


@route("GET", "/v1/schedules/{name}")
async def get_schedule(context: ServiceContext, name: str) -> ShownSchedule:
    """A schedule, and where it stands"""
    return (await _shown(context, [await _existing(context, name)]))[0]


@route("PUT", "/v1/schedules/{name}", body=Schedule, reply=ShownSchedule, headers=_IF_MATCH)
async def put_schedule(request: web.Request, context: ServiceContext, name: str) -> web.Response:
    """Create or replace a schedule. A new one gets a 201."""
    return await _save(context, name, await _object_in(request), may_replace=True, based_on=_if_match(request))


@route("PATCH", "/v1/schedules/{name}", body="application/json", reply=ShownSchedule, headers=_IF_MATCH)
async def change_schedule(request: web.Request, context: ServiceContext, name: str) -> web.Response:
    """Change some keys of a schedule, such as `paused`. Mappings are merged, and a null removes a key."""
    changes, wanted = await _object_in(request), _if_match(request)
    only_pauses = changes.keys() == {"paused"} and changes["paused"] is True  # a broken one must be stoppable
    while True:
        entry, _ = await _existing(context, name)
        body = dict(entry.document.data)
        if "thresholds" in body:  # these two may have been written as lists, into which nothing can be merged
            body["thresholds"] = entry.schedule.thresholds
        if "alert" in body:
            body["alert"] = entry.schedule.alert.model_dump(mode="json", exclude_defaults=True)
        body, based_on = _merged(body, changes), _revision_of(entry) if wanted in (None, "*") else wanted
        try:
            return await _save(context, name, body, may_replace=True, is_checked=not only_pauses, based_on=based_on)
        except ProblemError as refusal:
            has_lost_a_race = refusal.status == 412 and based_on != wanted  # so it goes on top of the other change
            if not has_lost_a_race:
                raise


@route("DELETE", "/v1/schedules/{name}", status=204, headers=_IF_MATCH)
async def delete_schedule(request: web.Request, context: ServiceContext, name: str) -> None:
    """Delete a schedule. Its runs stay."""
    await _existing(context, name)
    _require_not_configured(context, name)

    def delete(connection: sa.Connection) -> None:
        _require_unchanged(connection, context, name, _if_match(request))
        schedules.delete(connection, name)
        receipts.forget(connection, f"/v1/schedules/{name}")

    await context.database.write(delete)


def _if_match(request: web.Request) -> str | None:
    return request.headers["If-Match"].strip('"') if "If-Match" in request.headers else None


def _revision_of(entry: ScheduleEntry) -> str:
    """One of the config file may hold a secret, which could be found from a hash."""
    return hashlib.sha256(json.dumps(entry.document.data).encode()).hexdigest()[:16] if entry.source == "api" else ""


def _require_unchanged(connection: sa.Connection, context: ServiceContext, name: str, revision: str | None) -> None:
    if revision is not None:
        row = schedules.find(connection, name, to_change=True)
        entry = context.timetable.entry_of(row) if row else None
        if entry is None or revision not in ("*", _revision_of(entry)):
            raise ProblemError(412, f"This schedule has been {'changed' if entry else 'deleted'} since you read it.")


def _merged(old: Any, changes: Any) -> Any:
    """A JSON merge patch, as in RFC 7396."""
    if not isinstance(changes, dict):
        return changes
    old = old if isinstance(old, dict) else {}
    both = old | {key: _merged(old.get(key), value) for key, value in changes.items()}
    return {key: value for key, value in both.items() if key not in changes or value is not None}


async def _object_in(request: web.Request) -> dict[str, Any]:
    if not isinstance(body := await json_body(request), dict):
        raise ProblemError(422, "The body must be a JSON object.")
    return body


async def _existing(context: ServiceContext, name: str) -> tuple[ScheduleEntry, Row]:
    row = await context.database.read(schedules.find, name)
    if row is None or (entry := context.timetable.entry_of(row)) is None:
        raise ProblemError(404, "There is no schedule of this name.")
    return entry, row


def _require_not_configured(context: ServiceContext, name: str) -> None:
    if name in context.timetable.configured:
        raise ProblemError(409, "is a schedule of the config file, and changes only there", "name")


def _require_no_secret(body: dict[str, Any], secrets: Secrets) -> None:
    """A schedule is stored as it was sent."""
    for key in _FREE_TEXT:
        if secrets.are_in(json.dumps(body.get(key), ensure_ascii=False)):
            advice = "In a step, write it like {{secrets.pin}}."
            raise ProblemError(422, f"holds one of the target's secrets, which would be stored. {advice}", key)


async def _save(
    context: ServiceContext,
    name: object,
    body: dict[str, Any],
    *,
    may_replace: bool,
    is_checked: bool = True,
    based_on: str | None = None,
) -> web.Response:
    if not (isinstance(name, str) and NAME.fullmatch(name) and body.get("name", name) == name):
        raise ProblemError(422, f"{NAME_RULE}. It cannot be changed.", "name")
    _require_not_configured(context, name)
    document = Document({key: value for key, value in body.items() if key not in ("name", "state")})
    if is_checked:
        schedule = parse_schedule(document, context.config.alerts)
        await asyncio.to_thread(plan_from, schedule, document, context.config, context.sounds)
        _require_no_secret(document.data, secrets_of(schedule.targets, context.config))

    def write(connection: sa.Connection) -> bool:
        _require_unchanged(connection, context, name, based_on)
        moment, definition = time.time(), json.dumps(document.data)
        is_new = schedules.add(connection, name, definition, moment)
        row = schedules.find(connection, name, to_change=True)
        assert row
        if is_new and len(context.timetable.entries(connection)) > MAX_SCHEDULES:
            raise ProblemError(409, f"There are {MAX_SCHEDULES} schedules already, which is the limit.")
        if not is_new and row.definition and not may_replace:
            raise ProblemError(409, "is taken by another schedule", "name")
        if row.definition != definition:  # its ticks count from now
            last_tick = max(moment, row.last_tick)
            schedules.change(connection, name, definition=definition, last_tick=last_tick, waiting_since=moment)
        return is_new or row.definition is None

    status = 201 if await context.database.write(write) else 200
    return reply_with(await get_schedule(context, name), status, {"Location": f"/v1/schedules/{name}"})


async def _shown(context: ServiceContext, found: Sequence[tuple[ScheduleEntry, Row]]) -> list[ShownSchedule]:
    sent = await context.database.read(alert_log.of_schedules, [entry.name for entry, _ in found])
    alive = await context.database.read(workers.count_heard, context.config.service.lease / 1000)
    return [_with_its_state(context, entry, row, sent, has_a_worker=alive > 0) for entry, row in found]


def _with_its_state(
    context: ServiceContext, entry: ScheduleEntry, row: Row, sent: alert_log.Sent, *, has_a_worker: bool
) -> ShownSchedule:
    schedule, alerts = entry.schedule, schedules.alert_state_in(row)
    health = [
        alert_log.health_of(name, context.config.alerts.get(name), sent.get((entry.name, name), []), alerts)
        for name in dict.fromkeys(schedule.alert.to)
    ]
    state = ScheduleState(
        source=entry.source,
        next_tick=None if schedule.paused else datetime.fromtimestamp(schedule.ticks.after(time.time()), UTC),
        running=row.run_id,
        last_run=alerts.last_run,
        failing_since=alerts.failing_since,
        skipped_ticks=row.skipped_ticks,
        revision=_revision_of(entry),
        alerts=health,
        has_a_worker=has_a_worker,
    )
    gate = Gate(secrets_of(schedule.targets, context.config))  # for one of the config file
    shown = dict(schedule) | {key: gate.redacted(getattr(schedule, key)) for key in _FREE_TEXT}
    return ShownSchedule.model_construct(name=entry.name, state=state, **shown)
