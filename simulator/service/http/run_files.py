"""Downloads of a run's files: its JUnit XML, a hunt's scenarios, and each call's recording, tape and SIP messages."""

import asyncio

from aiohttp import web
from pydantic import BaseModel, Field

from simulator.dialogue.saved import SAVED_FILE
from simulator.report.junit import junit_xml
from simulator.runs.results.folder import call_path
from simulator.runs.results.window_files import WINDOWS_FOLDER
from simulator.service.context import ServiceContext
from simulator.service.http import lookups
from simulator.service.http.problems import ProblemError
from simulator.service.http.routes import Routes
from simulator.service.storage import PIECE_BYTES, run_key
from simulator.tape.tape import CONTROL_RECORDING_FILE, CONTROL_TAPE_FILE, LADDER_FILE, RECORDING_FILE, TAPE_FILE

_CALL = "/v1/runs/{run}/calls/{call}"
_WINDOWS = f"/v1/runs/{{run}}/{WINDOWS_FOLDER}"

route = Routes()


class WindowFiles(BaseModel):
    files: list[str] = Field(description="Relative to the run's URL")


@route("GET", "/v1/runs/{run}/junit.xml", reply="application/xml")
async def get_junit(context: ServiceContext, run: str) -> web.Response:
    """A run's result as JUnit XML"""
    result = await context.database.read(lookups.result_for_judging, run)
    return web.Response(body=await asyncio.to_thread(junit_xml, result), content_type="application/xml")


@route("GET", _WINDOWS)
async def list_window_files(context: ServiceContext, run: str) -> WindowFiles:
    """List the scenarios that a hunt has written, and their audio"""
    await context.database.read(lookups.run, run)
    names = await asyncio.to_thread(context.storage.under, run_key(run, WINDOWS_FOLDER))
    return WindowFiles(files=[f"{WINDOWS_FOLDER}/{name}" for name in sorted(names)])


@route("GET", f"{_WINDOWS}/{{file}}", reply="text/plain")
async def get_window_scenario(request: web.Request, context: ServiceContext, file: str) -> web.StreamResponse:
    """The smallest scenario that fails in one of a hunt's windows"""
    return await _window_file(request, context, file, "text/plain; charset=utf-8")


@route("GET", f"{_WINDOWS}/audio/{{file}}", reply="application/octet-stream")
async def get_window_audio(request: web.Request, context: ServiceContext, file: str) -> web.StreamResponse:
    """An audio file that such a scenario plays"""
    return await _window_file(request, context, f"audio/{file}", "application/octet-stream")


@route("GET", f"{_CALL}/{RECORDING_FILE}", reply="audio/wav")
async def get_recording(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """A call's recording, with the caller on the left"""
    return await _file(request, context, RECORDING_FILE, "audio/wav", "has no recording")


@route("GET", f"{_CALL}/{TAPE_FILE}", reply="application/json")
async def get_tape(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """What the caller did, which `ringtest score` needs to score the call again"""
    return await _file(request, context, TAPE_FILE, "application/json", "has no tape")


@route("GET", f"{_CALL}/{LADDER_FILE}", reply="text/plain")
async def get_ladder(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """A call's SIP messages"""
    return await _file(request, context, LADDER_FILE, "text/plain; charset=utf-8", "had no SIP messages")


@route("GET", f"{_CALL}/{SAVED_FILE}", reply="text/plain")
async def get_saved_scenario(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """An improvised call as a scenario of rules"""
    return await _file(request, context, SAVED_FILE, "text/plain; charset=utf-8", "was not improvised")


@route("GET", f"{_CALL}/{CONTROL_RECORDING_FILE}", reply="audio/wav")
async def get_control_recording(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """The recording of a call's control: the same call, with its revisions said in their own turn"""
    return await _file(request, context, CONTROL_RECORDING_FILE, "audio/wav", "had no control")


@route("GET", f"{_CALL}/{CONTROL_TAPE_FILE}", reply="application/json")
async def get_control_tape(request: web.Request, context: ServiceContext) -> web.StreamResponse:
    """What the caller did in that control"""
    return await _file(request, context, CONTROL_TAPE_FILE, "application/json", "had no control")


async def _window_file(request: web.Request, context: ServiceContext, name: str, media_type: str) -> web.StreamResponse:
    run = await context.database.read(lookups.run, request.match_info["run"])
    stored = await asyncio.to_thread(context.storage.under, folder := run_key(run.id, WINDOWS_FOLDER))
    if name not in stored:  # so a name cannot lead out of the folder
        raise ProblemError(404, "The run has no such file.")
    return await _streamed(request, context, f"{folder}/{name}", stored[name].size, media_type)


async def _file(
    request: web.Request, context: ServiceContext, name: str, media_type: str, why_not: str
) -> web.StreamResponse:
    run_id = request.match_info["run"]
    call = await context.database.read(lookups.call, run_id, request.match_info["call"])
    key = run_key(run_id, call_path(call.id), name)
    try:
        size = (await asyncio.to_thread(context.storage.head, key)).size
    except FileNotFoundError:
        raise ProblemError(404, f"The call {why_not}.") from None
    return await _streamed(request, context, key, size, media_type)


async def _streamed(
    request: web.Request, context: ServiceContext, key: str, size: int, media_type: str
) -> web.StreamResponse:
    headers = {"Content-Type": media_type, "X-Content-Type-Options": "nosniff", "Accept-Ranges": "bytes"}
    response, start, end = web.StreamResponse(headers=headers), 0, size
    if wanted := _range_of(request):
        start, end, _ = wanted.indices(size)
        if start >= end:
            length = {"Content-Range": f"bytes */{size}"}
            raise ProblemError(416, f"The file has {size} bytes.", "Range", length)
        response.set_status(206)
        response.headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    response.content_length = end - start
    await response.prepare(request)
    try:
        for at in range(start, end, PIECE_BYTES) if request.method == "GET" else ():
            await response.write(await asyncio.to_thread(context.storage.read, key, at, min(end, at + PIECE_BYTES)))
    except OSError:  # too late for a problem document, and the length shows that it was cut
        if request.transport:
            request.transport.abort()
    return response


def _range_of(request: web.Request) -> slice | None:
    """RFC 9110, sections 13.1.5 and 14.2. We give no validator, so no If-Range matches."""
    if request.method != "GET" or "Range" not in request.headers or "If-Range" in request.headers:
        return None
    try:
        return request.http_range
    except ValueError:  # such as several ranges, which may be ignored
        return None
