"""POST /v1/replays: a recording in, a stored scenario out."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import BodyPartReader, MultipartReader, web
from pydantic import BaseModel, Field

from simulator.processes import WorkerPool
from simulator.replays.options import OPTIONS, checked_options
from simulator.replays.outline import ReplayOutline, outline_of
from simulator.replays.replay import SCENARIO_FILE, Replay, make_replay
from simulator.replays.sources import Source
from simulator.runs.plan.plan import new_run_id
from simulator.service.context import ServiceContext
from simulator.service.http.idempotency import KEY_HEADER, created_once
from simulator.service.http.problems import ProblemError
from simulator.service.http.requests import given_twice, query_values, receiving
from simulator.service.http.routes import Routes
from simulator.service.http.uploads import DECODERS, Upload, next_piece
from simulator.service.sounds import REPLAY_NAME
from simulator.service.storage import Storage
from simulator.service.store import receipts
from simulator.spec.config.models import required
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.library import Library
from simulator.spec.readers import call_for, current_reader, worded
from simulator.spec.scenario.audio_files import digest_of

_FILES = {"recording": "recording", "agent": "agent", "transcript": "transcript.txt"}
_MAX_FIELD_BYTES, _MAX_FIELDS = 1000, 20
_MAX_WAITING = 8

route = Routes()


class StoredReplay(ReplayOutline):
    name: str
    scenario: str
    schedules: list[str] = Field(description="Those that run it")


class ReplayNames(BaseModel):
    replays: list[str]


@route("POST", "/v1/replays", body="multipart/form-data", reply="application/json", status=201, headers=KEY_HEADER)
async def create_replay(request: web.Request, context: ServiceContext) -> web.Response:
    """Make a stored scenario from a recording

    The audio is the body, or the part `recording`. The options of `ringtest replay` are further parts, or the query.
    """
    upload, decoders = Upload(request, context.disk, "recording"), request.app[DECODERS]
    if decoders.replays_waiting >= _MAX_WAITING:
        detail = f"{_MAX_WAITING} recordings are waiting already. Try again later."
        raise ProblemError(429, detail, headers={"Retry-After": "30"})
    decoders.replays_waiting += 1
    try:
        with TemporaryDirectory(dir=context.scratch) as folder:
            fields = await _received(request, upload, Path(folder))
            content = [fields, await asyncio.to_thread(_digests_in, Path(folder))]
            name = fields.get("name", f"replay-{new_run_id(datetime.now(UTC))}")
            if not re.fullmatch(REPLAY_NAME, name):
                raise ProblemError(422, "takes up to 64 letters, digits, - and _", "name")
            create = partial(_create, context, decoders.for_replays, fields, Path(folder))
            return await created_once(request, context, content, name, create)
    finally:
        decoders.replays_waiting -= 1


@route("GET", "/v1/replays")
async def list_replays(context: ServiceContext) -> ReplayNames:
    """List the names of the stored replays"""
    return ReplayNames(replays=await stored_replays(context))


async def stored_replays(context: ServiceContext) -> list[str]:
    keys = (key.partition("/") for key in await asyncio.to_thread(context.storage.under, "replays"))
    return sorted(name for name, _, file in keys if file == SCENARIO_FILE)


@route("GET", "/v1/replays/{name}")
async def get_replay(context: ServiceContext, name: str) -> StoredReplay:
    """A stored replay's scenario, as its text and as a list of steps"""
    text, entries = await _text_of(context, name), await context.database.read(context.timetable.entries)
    users = [
        entry.name
        for entry, _ in entries
        if any(isinstance(each, str) and each.partition("/")[0] == name for each in entry.schedule.scenarios)
    ]
    return StoredReplay(name=name, scenario=text, schedules=users, **dict(await asyncio.to_thread(outline_of, text)))


@route("DELETE", "/v1/replays/{name}", status=204)
async def delete_replay(context: ServiceContext, name: str) -> None:
    """Delete a stored replay, with its clips"""
    await _text_of(context, name)
    await context.database.write(receipts.forget, f"/v1/replays/{name}")  # it holds the caller's words
    await asyncio.to_thread(context.storage.delete_under, f"replays/{name}")
    await asyncio.to_thread(context.sounds.fetch_replay, name)


def _digests_in(folder: Path) -> dict[str, str]:
    return {file.name: digest_of(file) for file in folder.iterdir()}


async def _create(
    context: ServiceContext, workers: WorkerPool, fields: dict[str, Any], folder: Path, name: str
) -> web.Response:
    made = await _make(context, workers, fields | {"name": name}, folder)
    body = made.model_dump(mode="json", exclude={"source", "error"}) | {"scenario": await _text_of(context, name)}
    return web.json_response(body, status=201, headers={"Location": f"/v1/replays/{name}"})


async def _make(context: ServiceContext, workers: WorkerPool, fields: dict[str, Any], folder: Path) -> Replay:
    library, name = Library(context.config.folder, confined=True), fields["name"]
    await asyncio.to_thread(_require_a_free_name, name, library, context.storage)
    given = {key: str(folder / file) for key, file in _FILES.items() if (folder / file).exists()}
    if "recording" not in given and given.keys() != {"transcript"}:
        raise ProblemError(422, "is required: send the audio as the body, or as a part of this name", "recording")
    source = Source(**given) if "recording" in given else Source(given["transcript"])
    recogniser = required(context.config.models.recogniser)
    try:
        options = replace(checked_options(fields, source, library), recogniser=recogniser)
        made = await workers.run(call_for, current_reader(), make_replay, source, options, folder / "made", library)
    except InputError as error:
        raise InputError(*(_about_the_upload(each, folder) for each in error.problems)) from None
    await asyncio.to_thread(_require_a_free_name, name, library, context.storage)
    await asyncio.to_thread(_store, folder / "made", f"replays/{name}", context.storage)
    return made


def _require_a_free_name(name: str, library: Library, storage: Storage) -> None:
    if library.has_scenario(name):
        raise ProblemError(409, "is taken by one of the service's scenarios. Choose another.", "name")
    if SCENARIO_FILE in storage.under(f"replays/{name}"):
        advice = worded(f"DELETE /v1/replays/{name} frees it.", page="Choose another name, or delete that replay.")
        raise ProblemError(409, f"is taken by another replay. {advice}", "name")


def _store(folder: Path, prefix: str, storage: Storage) -> None:
    """The scenario goes last, so that one that can be found has its clips."""
    for file in sorted(filter(Path.is_file, folder.rglob("*")), key=lambda file: file.name == SCENARIO_FILE):
        storage.put(f"{prefix}/{file.relative_to(folder).as_posix()}", file)


async def _text_of(context: ServiceContext, name: str) -> str:
    def read() -> bytes:
        return context.storage.read(key := f"replays/{name}/{SCENARIO_FILE}", 0, context.storage.head(key).size)

    if re.fullmatch(REPLAY_NAME, name):
        with suppress(FileNotFoundError):
            return (await asyncio.to_thread(read)).decode()
    raise ProblemError(404, "There is no replay of this name.")


async def _received(request: web.Request, upload: Upload, folder: Path) -> dict[str, Any]:
    """Saves its files, and returns its other fields. Those may also stand in the query."""
    fields = query_values(request)
    if not request.content_type.startswith("multipart/"):
        is_text = request.content_type in ("text/plain", "application/json")
        await upload.save(request.content.read, folder / _FILES["transcript" if is_text else "recording"])
        return fields
    try:
        form = await request.multipart()
        while part := await _next_part(form):
            if not part.name or len(fields) > _MAX_FIELDS:
                raise ValueError(f"each part needs a name, and there may be {_MAX_FIELDS}")
            if part.name in fields or (part.name in _FILES and (folder / _FILES[part.name]).exists()):
                raise given_twice(part.name)
            if part.name in _FILES:
                await upload.save(part.read_chunk, folder / _FILES[part.name])
            else:
                fields[part.name] = await _option_in(part, part.name)
    except (ValueError, AssertionError) as error:
        raise ProblemError(400, f"The form cannot be read: {error}") from None
    return fields


async def _next_part(form: MultipartReader) -> BodyPartReader | None:
    async with receiving():
        part = await form.next()
    if isinstance(part, MultipartReader):
        raise ValueError("it holds another form")
    return part


async def _option_in(part: BodyPartReader, name: str) -> str:
    """One read gives only what has arrived so far."""
    value = b""
    while piece := await next_piece(part.read_chunk):
        if len(value := value + piece) > _MAX_FIELD_BYTES:
            raise ProblemError(422, f"is no option. Files are {', '.join(_FILES)}.", name[:60])
    return value.decode()


def _about_the_upload(problem: Problem, folder: Path) -> Problem:
    """The sender knows each file as a field of the request, and not by where we put it."""
    message = problem.message.replace(f"{folder}/", "")
    if problem.where.startswith(str(folder)):
        return Problem(message, field=Path(problem.where).stem)
    return Problem(message, "" if problem.field in OPTIONS else problem.where, problem.field)
