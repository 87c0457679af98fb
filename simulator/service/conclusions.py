"""Ends a run that will place no more calls. It needs only the database, so any process can do it."""

import asyncio
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa
import structlog

from simulator.runs.plan.plan import Plan
from simulator.runs.results.backend_scores import may_yet_get_a_score, score_timeout_s, wanted_scores
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CALLS_FILE, MAX_CALLS_IN_DOCUMENT, RESULT_FILE, RunResult
from simulator.service.context import ServiceContext
from simulator.service.digests import RunDigest, digest_of, keep_digest
from simulator.service.rounds import go_on
from simulator.service.storage import run_key
from simulator.service.store import calls, posts, probes, runs
from simulator.service.store.database import Row, now
from simulator.service.windows import store_window_files

log = structlog.get_logger(__name__)


async def end_if_due(context: ServiceContext, run: Row) -> None:
    """An experiment whose calls have all ended may get another round instead."""
    database = context.database
    if is_stopped := run.is_cancelled or run.error:
        heading = await database.read(runs.heading, run.id)
        backends = () if heading and heading.experiment else context.config.backends
        if not await database.write(calls.settle_if_idle, run.id, backends):
            return
    elif run.ended_calls < run.planned_calls or await database.read(_awaits_a_backend, context, run):
        return
    if (plan := await database.read(runs.plan, run.id)) is None:
        return
    load = calls.for_judging if plan.size > MAX_CALLS_IN_DOCUMENT else calls.of_run
    ended = await database.read(load, run.id)
    if plan.experiment and not is_stopped:
        has_grown = not run.planned_calls == plan.size == len(ended)  # in another process, since `run` was read
        if has_grown or await go_on(context, plan, ended):
            return
    error, warnings = json.loads(run.error or "null"), json.loads(run.warnings or "[]")
    result = await asyncio.to_thread(conclude, plan, ended, cancelled=run.is_cancelled, error=error, warnings=warnings)
    if result.windows:  # first, so that a result never names a file that is not there
        await asyncio.to_thread(store_window_files, context, plan, result)
    if not await database.write(keep_result, context, plan, result, await asyncio.to_thread(digest_of, result)):
        return
    context.metrics.runs.labels(result.target, result.verdict).inc()
    log.info("run ended", run_id=plan.id, verdict=result.verdict, schedule=plan.schedule, error=result.error)
    await _save(context, result)
    context.notifier.notify()


async def save_again(context: ServiceContext, run_id: str) -> None:
    """Rewrites the stored result of a run that has ended, after one of its calls has changed."""
    result = await context.database.read(runs.heading, run_id)
    if result and result.status not in runs.UNFINISHED:
        if result.planned_calls <= MAX_CALLS_IN_DOCUMENT:
            result.calls = await context.database.read(calls.of_run, run_id)
        await _save(context, result)


async def _save(context: ServiceContext, result: RunResult) -> None:
    try:
        await asyncio.to_thread(_save_a_copy, context, result)
        if not await context.database.read(runs.find, result.id):  # it was deleted meanwhile
            await asyncio.to_thread(context.storage.delete_under, run_key(result.id))
    except OSError as error:
        log.warning("the result is in the database alone", run_id=result.id, error=error.strerror)


def _awaits_a_backend(connection: sa.Connection, context: ServiceContext, run: Row) -> bool:
    """A run waits for each delivery's first attempt, which may bring scores, and for the scores that it judges."""
    waited_s = now(connection) - (run.last_call_at or 0)
    if not run.wants_scores:
        longest_s = max((backend.score_timeout for backend in context.config.backends.values()), default=0) / 1000
        return waited_s < longest_s and posts.has_untried(connection, run.id)
    plan = runs.plan(connection, run.id)
    if plan is None or waited_s >= score_timeout_s(plan, context.config.backends):
        return False
    pending = (calls.find(connection, run.id, call_id) for call_id in posts.pending_calls(connection, run.id))
    counted = (call for call in pending if call and call.counted)
    may_get_scores = (may_yet_get_a_score(wanted_scores(plan, call.scenario), call.deliveries) for call in counted)
    return posts.has_untried(connection, run.id) or any(may_get_scores)


def keep_result(
    connection: sa.Connection, context: ServiceContext, plan: Plan, result: RunResult, digest: RunDigest
) -> bool:
    if has_ended := runs.end(connection, result, plan.size):
        keep_digest(connection, result, digest)
        probes.note(connection, result)
        context.timetable.on_run_ended(connection, plan, result, digest)
    return has_ended


def _save_a_copy(context: ServiceContext, result: RunResult) -> None:
    """Puts the result beside the recordings, so that the run's folder can be scored again, or be a baseline."""

    def write_calls(connection: sa.Connection) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(call.model_dump_json() + "\n" for call in calls.in_order(connection, result.id))

    if result.planned_calls > MAX_CALLS_IN_DOCUMENT:
        with TemporaryDirectory(dir=context.scratch) as folder:
            path = Path(folder, CALLS_FILE)
            context.database.transact(write_calls, writes=False)
            context.storage.put(run_key(result.id, CALLS_FILE), path)
        result = result.model_copy(update={"calls": []})
    context.storage.put(run_key(result.id, RESULT_FILE), result.document().encode())
