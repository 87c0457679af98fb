"""Deletes what has outlived the retention, and what a dead worker left on this disk."""

import asyncio
import json
import shutil
from contextlib import suppress

import sqlalchemy as sa
import structlog

from simulator.service.parts import Parts
from simulator.service.storage import Storage, run_key
from simulator.service.store import calls, clips, runs, workers
from simulator.service.store.database import now
from simulator.service.work.placer import Placer

log = structlog.get_logger(__name__)

_AT_A_TIME = 100


async def delete_expired(parts: Parts) -> None:
    """Files go before their rows, so that a crash leaves no recording that nothing points to."""
    database, storage = parts.database, parts.storage
    await database.write(workers.forget_old_turns)
    if parts.config.service.retention is None:
        return
    before = await database.read(now) - parts.config.service.retention / 1000
    while expired := await database.read(runs.expired, before, _AT_A_TIME):
        for run_id in expired:
            await asyncio.to_thread(storage.delete_under, run_key(run_id))
            await database.write(runs.delete, run_id)
            log.info("run expired", run_id=run_id)
    in_the_config = json.dumps([entry.document.data for entry in parts.timetable.configured.values()])
    for digest in await database.read(clips.expired, before):
        if digest not in in_the_config:
            await database.write(_delete_clip, storage, digest, before)


def _delete_clip(connection: sa.Connection, storage: Storage, digest: str, unused_since: float) -> None:
    """In one transaction, so that a clip that is uploaded again meanwhile does not lose its file."""
    if clips.delete(connection, digest, unused_since):
        with suppress(FileNotFoundError):
            storage.delete(f"clips/{digest}")


async def clear_the_spool(parts: Parts, placer: Placer) -> None:
    leftovers = await asyncio.to_thread(placer.spool.leftovers)
    live = await parts.database.read(calls.live_among, list(leftovers)) if leftovers else set()
    for call_id in leftovers.keys() - live:
        run_id = (folder := leftovers[call_id]).parents[1].name
        if await parts.database.read(calls.find, run_id, call_id):
            await asyncio.to_thread(placer.spool.store_if_longer, run_id, folder)
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
    placer.spool.forget_runs(but=set(placer.runs.by_id))
