"""The HTTP routes."""

import asyncio
import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from simulator.caller.tape import LADDER_FILE
from simulator.dialogue.saved import SAVED_FILE
from simulator.report.junit import junit_xml
from simulator.runs.result import RunResult, call_path
from simulator.service.jobs import Jobs
from simulator.service.problems import Refusal
from simulator.service.run_request import plan_from_request
from simulator.service.store import UNFINISHED, KeyReused, Store
from simulator.service.worker import Worker

MAX_BODY_BYTES = 1_000_000
MAX_WAIT_S = 3600


@dataclass(frozen=True)
class Api:
    store: Store
    worker: Worker
    jobs: Jobs
    replays_folder: Path

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/runs", self.create_run),
            web.get("/v1/runs/{run}", self.get_run),
            web.get("/v1/runs/{run}/junit.xml", self.get_junit),
            web.get("/v1/runs/{run}/calls/{call}/recording.wav", self.get_recording),
            web.get("/v1/runs/{run}/calls/{call}/sip.txt", self.get_ladder),
            web.get("/v1/runs/{run}/calls/{call}/scenario.yaml", self.get_saved_scenario),
            web.get("/metrics", self.get_metrics),
            web.get("/healthz", self.get_health),
            web.get("/readyz", self.get_readiness),
        ]

    async def create_run(self, request: web.Request) -> web.Response:
        try:
            body = json.loads(await request.read())
            request_hash = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()
        except (ValueError, RecursionError) as error:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"The body is not JSON: {error}") from None
        key = request.headers.get("Idempotency-Key") or None
        if key and not (key.isascii() and len(key) <= 255):
            raise Refusal(HTTPStatus.BAD_REQUEST, "must be at most 255 ASCII characters", "Idempotency-Key")
        plan = await asyncio.to_thread(plan_from_request, body, self.worker.config, self.replays_folder)
        try:
            run_id = await asyncio.to_thread(self.store.add_run, plan, key, request_hash)
        except KeyReused:
            raise Refusal(HTTPStatus.CONFLICT, "was already used for another request", "Idempotency-Key") from None
        await self.jobs.start_run(run_id)
        response = await self._run_response(run_id, HTTPStatus.ACCEPTED)
        response.headers["Location"] = f"/v1/runs/{run_id}"
        return response

    async def get_run(self, request: web.Request) -> web.Response:
        run_id = request.match_info["run"]
        with suppress(TimeoutError):
            async with asyncio.timeout(_wait_s(request)), self.worker.run_ended:
                while (
                    await asyncio.to_thread(self.store.status, run_id) in UNFINISHED and not self.worker.stopping.done()
                ):
                    await self.worker.run_ended.wait()
        return await self._run_response(run_id, HTTPStatus.OK)

    async def get_junit(self, request: web.Request) -> web.Response:
        result = await self._result(request.match_info["run"])
        return web.Response(body=await asyncio.to_thread(junit_xml, result), content_type="application/xml")

    async def get_recording(self, request: web.Request) -> web.FileResponse:
        run_id = request.match_info["run"]
        call = await asyncio.to_thread(self.store.call, run_id, request.match_info["call"])
        path = self.worker.runs_folder / run_id / call.recording if call and call.recording else None
        if path is None or not path.is_file():
            raise Refusal(HTTPStatus.NOT_FOUND, "This run has no such call, or the call has no recording.")
        return web.FileResponse(path, headers={"Content-Type": "audio/wav"})

    async def get_ladder(self, request: web.Request) -> web.FileResponse:
        return await self._text_file(request, LADDER_FILE, "had no SIP messages")

    async def get_saved_scenario(self, request: web.Request) -> web.FileResponse:
        return await self._text_file(request, SAVED_FILE, "was not improvised")

    async def _text_file(self, request: web.Request, name: str, why_not: str) -> web.FileResponse:
        run_id = request.match_info["run"]
        call = await asyncio.to_thread(self.store.call, run_id, request.match_info["call"])
        if call is None or not (path := self.worker.runs_folder / run_id / call_path(call.id) / name).is_file():
            raise Refusal(HTTPStatus.NOT_FOUND, f"This run has no such call, or the call {why_not}.")
        return web.FileResponse(
            path, headers={"Content-Type": "text/plain; charset=utf-8", "X-Content-Type-Options": "nosniff"}
        )

    async def get_metrics(self, request: web.Request) -> web.Response:
        return web.Response(
            body=generate_latest(self.worker.metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST}
        )

    async def get_health(self, request: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def get_readiness(self, request: web.Request) -> web.Response:
        if self.worker.stopping.done():
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The service is stopping.")
        try:
            await asyncio.to_thread(self.store.ping)
        except SQLAlchemyError:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The database does not answer.") from None
        return web.json_response({"status": "ok"})

    async def _run_response(self, run_id: str, status: HTTPStatus) -> web.Response:
        return web.json_response(text=(await self._result(run_id)).document(), status=status)

    async def _result(self, run_id: str) -> RunResult:
        result = await asyncio.to_thread(self.store.result, run_id)
        if result is None:
            raise Refusal(HTTPStatus.NOT_FOUND, "There is no run with this id.")
        return result


def _wait_s(request: web.Request) -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(request.query.get("wait", "0"))) <= MAX_WAIT_S:
            return seconds
    raise Refusal(HTTPStatus.BAD_REQUEST, f"must be a number of seconds from 0 to {MAX_WAIT_S}", "wait")
