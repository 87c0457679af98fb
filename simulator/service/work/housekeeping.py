"""Deletes what has outlived the retention, and what a dead worker left on this disk."""

import asyncio
import json
from contextlib import suppress

import sqlalchemy as sa
import structlog

from simulator.runs.plan.plan import index_of
from simulator.runs.results.folder import call_path
from simulator.service.conclusions import save_again
from simulator.service.context import ServiceContext
from simulator.service.storage import Storage
from simulator.service.store import calls, clips, runs, workers
from simulator.service.store.database import now
from simulator.service.work.placer import Placer
from simulator.tape.tape import RECORDING_FILE

log = structlog.get_logger(__name__)

_AT_A_TIME = 100


async def delete_expired(context: ServiceContext) -> None:
    database, storage = context.database, context.storage
    await database.write(workers.forget_old_turns)
    if context.config.service.retention is None:
        return
    before = await database.read(now) - context.config.service.retention / 1000
    while expired := await database.read(runs.expired, before, _AT_A_TIME):
        for run_id in expired:
            await context.delete_run(run_id)
            log.info("run expired", run_id=run_id)
    in_the_config = json.dumps([entry.document.data for entry in context.timetable.configured.values()])
    for digest in await database.read(clips.expired, before):
        if digest not in in_the_config:
            await database.write(_delete_clip, storage, digest, before)


def _delete_clip(connection: sa.Connection, storage: Storage, digest: str, unused_since: float) -> None:
    """The row and the file go in one transaction, so that a clip that is uploaded again meanwhile is not lost."""
    if clips.delete(connection, digest, unused_since):
        with suppress(FileNotFoundError):
            storage.delete(f"clips/{digest}")


async def clear_the_spool(context: ServiceContext, placer: Placer) -> None:
    """A call that another worker ended as lost gets the audio that only this disk had."""
    spool, database = placer.lines.spool, context.database
    leftovers = await asyncio.to_thread(spool.leftovers)
    unended = {(row.run_id, row.position) for row in (await database.read(calls.unended) if leftovers else ())}
    for run_id, call_id in leftovers:
        if (run_id, index_of(call_id)) in unended:
            continue
        run = await database.read(runs.find, run_id)
        if run and (length_ms := await asyncio.to_thread(spool.store_if_longer, run_id, call_id)):
            path = (call_path(call_id) / RECORDING_FILE).as_posix()
            if await database.write_retrying(calls.attach_recording, run_id, call_id, path, length_ms):
                await save_again(context, run_id)
        await asyncio.to_thread(spool.release, run_id, call_id)
    spool.forget_runs(but=set(placer.runs.by_id))
