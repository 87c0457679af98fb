"""People's rulings on findings. A finding's ETag is the number of entries in its history, which only grows."""

from datetime import UTC, datetime, timedelta
from functools import cache, partial

import sqlalchemy as sa
from aiohttp import web
from pydantic import BaseModel, Field

from simulator.runs.results.result import Decision, Ruling
from simulator.runs.results.rulings import Export, ExportedRuling, exported, history_of
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.problems import ProblemError
from simulator.service.http.replies import PageQuery, paged, reply_with
from simulator.service.http.routes import Routes
from simulator.service.store import rulings, runs
from simulator.service.store.database import Row, now
from simulator.spec.loading.document import Strict

_RULING = "/v1/runs/{run}/calls/{call}/findings/{finding}/ruling"
_IF_MATCH = {"If-Match": "The ETag that was read last. The reply is 412 if somebody has ruled since."}

route = Routes()


class NewRuling(Decision, Strict):
    pass


class RulingHistory(BaseModel):
    history: list[Ruling] = Field(description="The oldest first. The last one stands, unless it is a withdrawal.")


class RulingsQuery(PageQuery):
    run_id: str | None = None


class RulingsPage(Export):
    next: str | None


@route("GET", _RULING, reply=RulingHistory)
async def get_ruling_history(context: ServiceContext, run: str, call: str, finding: str) -> web.Response:
    """Every ruling on a finding, and every withdrawal"""
    _, history = await context.database.read(_history, run, call, finding)
    return reply_with(RulingHistory(history=history), 200, _etag_of(history))


@route("PUT", _RULING, reply=Ruling, headers=_IF_MATCH)
async def put_ruling(
    request: web.Request, context: ServiceContext, run: str, call: str, finding: str, body: NewRuling
) -> web.Response:
    """Confirm or overrule a finding, or withdraw its ruling with a note

    The earlier ruling stays in the finding's history. No verdict changes.
    """
    history = await context.database.write(_rule, run, call, finding, body, _versions_in(request))
    if not history:
        raise ProblemError(409, "This finding has no ruling to withdraw.")
    return reply_with(history[-1], 200, _etag_of(history))


@route("DELETE", _RULING, status=204, headers=_IF_MATCH)
async def withdraw_ruling(
    request: web.Request, context: ServiceContext, run: str, call: str, finding: str
) -> web.Response:
    """Withdraw a ruling. It stays in the finding's history."""
    withdrawal = Decision(decision="withdrawn")
    history = await context.database.write(_rule, run, call, finding, withdrawal, _versions_in(request))
    return web.Response(status=204, headers=_etag_of(history))


@route("GET", "/v1/rulings")
async def list_rulings(context: ServiceContext, query: RulingsQuery) -> RulingsPage:
    """Export rulings, each with the finding that it rules on, the newest first

    `limit` counts those that stand. Each past ruling is on the page that it would be on if it still stood.
    """

    def read(connection: sa.Connection) -> RulingsPage:
        call_of = cache(partial(lookups.call, connection))

        def export(row: Row) -> list[ExportedRuling]:
            return list(exported(row.run_id, call_of(row.run_id, row.call_id), [rulings.ruling_in(row)]))

        rows = rulings.page(connection, query.run_id, query.cursor, query.limit + 1)
        shown, cursor = paged(rows, query.limit, lambda row: row.id)
        past = rulings.past_between(connection, query.run_id, int(cursor or 0), query.cursor)
        standing, earlier = ([each for row in own for each in export(row)] for own in (shown, past))
        return RulingsPage(rulings=standing, past_rulings=earlier, next=cursor)

    return await context.database.read(read)


def _etag_of(history: list[Ruling]) -> dict[str, str]:
    return {"ETag": f'"{len(history)}"'}


def _versions_in(request: web.Request) -> set[str] | None:
    """None if there is no precondition. A weak tag counts too, since a proxy that compresses weakens ours."""
    return {tag.value for tag in request.if_match or ()} if "If-Match" in request.headers else None


def _history(connection: sa.Connection, run_id: str, call_id: str, finding: str) -> tuple[int, list[Ruling]]:
    call = lookups.call(connection, run_id, call_id)
    index = lookups.finding(call, finding)
    return index, [each for each in history_of(call) if each.finding == index]


def _rule(
    connection: sa.Connection, run_id: str, call_id: str, finding: str, decision: Decision, seen: set[str] | None
) -> list[Ruling]:
    """Returns the finding's history after it."""
    runs.find(connection, run_id, to_change=True)  # so that of two at once, the second sees the first
    index, history = _history(connection, run_id, call_id, finding)
    stands = bool(history) and history[-1].decision != "withdrawn"
    if seen is not None and str(len(history)) not in seen and not (stands and "*" in seen):
        is_a_retry = history and str(len(history) - 1) in seen and dict(decision).items() <= dict(history[-1]).items()
        if is_a_retry:  # its first answer was lost
            return history
        raise ProblemError(412, "Somebody has ruled on this finding since it was read. Nothing was changed.")
    if decision.decision == "withdrawn" and not stands:
        return history
    # The order of a history is that of its times, also in a browser, which counts whole milliseconds.
    after = [each.ruled_at + timedelta(milliseconds=1) for each in history]
    ruled_at = max([datetime.fromtimestamp(now(connection), UTC), *after])
    rulings.add(connection, run_id, call_id, ruling := Ruling(finding=index, ruled_at=ruled_at, **dict(decision)))
    return [*history, ruling]
