"""POST /v1/replays: a recording in, a stored scenario out."""

import asyncio
import re
import shutil
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import BodyPartReader, web

from simulator.audio.files import MAX_FILE_BYTES
from simulator.processes import WorkerPool
from simulator.replays.options import checked_options
from simulator.replays.replay import SCENARIO_FILE, Replay, make_replay
from simulator.replays.sources import Source
from simulator.runs.plan import new_run_id
from simulator.service.problems import Refusal
from simulator.spec.config import Config
from simulator.spec.errors import InputError, Problem
from simulator.spec.library import Library
from simulator.spec.models import required

_FILES = {"recording": "recording", "agent": "agent", "transcript": "transcript.txt"}
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
_MAX_FIELD_BYTES, _MAX_FIELDS = 1000, 20
_MAX_WAITING = 8


@dataclass
class Replays:
    config: Config
    folder: Path
    workers: WorkerPool = field(default_factory=lambda: WorkerPool(1))
    waiting: int = 0

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/replays", self.create),
            web.get("/v1/replays/{name}", self.get),
            web.delete("/v1/replays/{name}", self.delete),
        ]

    def clear_what_a_crash_left(self) -> None:
        self.folder.mkdir(exist_ok=True)
        for each in self.folder.glob(".*"):
            shutil.rmtree(each, ignore_errors=True)

    async def create(self, request: web.Request) -> web.Response:
        if (request.content_length or 0) > MAX_FILE_BYTES:
            raise _too_large()
        if self.waiting >= _MAX_WAITING:
            raise Refusal(
                HTTPStatus.TOO_MANY_REQUESTS, f"{_MAX_WAITING} recordings are waiting already. Try again later."
            )
        self.waiting += 1
        try:
            with TemporaryDirectory(prefix=".upload-", dir=self.folder) as uploads:
                made = await self._make(await _received(request, Path(uploads)), Path(uploads))
        finally:
            self.waiting -= 1
        body = made.model_dump(mode="json", exclude={"source", "error"}) | {"scenario": self._text_of(made.name)}
        return web.json_response(body, status=HTTPStatus.CREATED, headers={"Location": f"/v1/replays/{made.name}"})

    async def get(self, request: web.Request) -> web.Response:
        name = self._stored(request).name
        return web.json_response({"name": name, "scenario": self._text_of(name)})

    async def delete(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(shutil.rmtree, self._stored(request))
        return web.Response(status=HTTPStatus.NO_CONTENT)

    async def _make(self, fields: dict[str, Any], uploads: Path) -> Replay:
        library = Library(self.config.folder, confined=True, stored=self.folder)
        name = fields.setdefault("name", f"replay-{new_run_id(datetime.now(UTC))}")
        if not _NAME.fullmatch(name):
            raise InputError(Problem("takes up to 64 letters, digits, - and _", field="name"))
        if library.has_scenario(name):
            raise Refusal(HTTPStatus.CONFLICT, "is taken by another scenario", "name")
        given = {key: str(uploads / file) for key, file in _FILES.items() if (uploads / file).exists()}
        if "recording" not in given and given.keys() != {"transcript"}:
            raise InputError(
                Problem("is required: send the audio as the body, or as a part of this name", field="recording")
            )
        source = Source(**given) if "recording" in given else Source(given["transcript"])
        options = replace(checked_options(fields, source, library), recogniser=required(self.config.models.recogniser))
        try:
            return await self.workers.run(make_replay, source, options, self.folder / name, library)
        except InputError as error:
            raise InputError(*(_without_paths(each, uploads) for each in error.problems)) from None

    def _stored(self, request: web.Request) -> Path:
        name = request.match_info["name"]
        if not _NAME.fullmatch(name) or not (self.folder / name / SCENARIO_FILE).is_file():
            raise Refusal(HTTPStatus.NOT_FOUND, "There is no replay of this name.")
        return self.folder / name

    def _text_of(self, name: str) -> str:
        return (self.folder / name / SCENARIO_FILE).read_text(encoding="utf-8")


async def _received(request: web.Request, uploads: Path) -> dict[str, Any]:
    """Saves its files, and returns its other fields. Those may also stand in the query."""
    fields: dict[str, Any] = dict(request.query)
    room = MAX_FILE_BYTES

    async def save(read: Any, name: str) -> None:
        nonlocal room
        with (uploads / name).open("wb") as file:
            while piece := await read(1 << 16):
                if (room := room - len(piece)) < 0:
                    raise _too_large()
                await asyncio.to_thread(file.write, piece)

    if not request.content_type.startswith("multipart/"):
        is_text = request.content_type in ("text/plain", "application/json")
        await save(request.content.read, _FILES["transcript" if is_text else "recording"])
        return fields
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or not part.name or len(fields) > _MAX_FIELDS:
                raise ValueError("each part needs a name of its own")
            if part.name in _FILES:
                await save(part.read_chunk, _FILES[part.name])
            elif len(value := await part.read_chunk(1 << 16)) > _MAX_FIELD_BYTES:
                raise InputError(Problem(f"is no option. Files are {', '.join(_FILES)}.", field=part.name[:60]))
            else:
                fields[part.name] = value.decode()
    except (ValueError, AssertionError) as error:
        raise Refusal(HTTPStatus.BAD_REQUEST, f"The form cannot be read: {error}") from None
    return fields


def _too_large() -> Refusal:
    return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The upload is larger than the limit of 1 GB.", "recording")


def _without_paths(problem: Problem, uploads: Path) -> Problem:
    message = problem.message.replace(f"{uploads}/", "").replace(f"{uploads.parent}/", "")
    message = re.sub(r"--([a-z-]+)", lambda option: '"' + option[1].replace("-", "_") + '"', message)
    if problem.where.startswith(str(uploads)):
        return Problem(message, field=Path(problem.where).stem)
    return replace(problem, message=message)
