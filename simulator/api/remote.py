"""A run that a service places, and whose results end up in a folder here."""

import asyncio
import secrets
import time
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from simulator.api.arguments import RunArguments
from simulator.api.client import PATIENCE_S, Refused, ServiceClient, ServiceDown
from simulator.api.options import RUNS_FOLDER
from simulator.api.submission import pack
from simulator.report.html.report import try_to_write_report
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.results.baseline import compare_with_baseline
from simulator.runs.results.conclude import worst_verdict
from simulator.runs.results.experiment import compare_with_probe_baseline
from simulator.runs.results.folder import call_path, has_plain_paths, prepare_folder
from simulator.runs.results.result import MAX_CALLS_IN_DOCUMENT, CallResult, RunResult
from simulator.runs.results.window_files import WINDOWS_FOLDER, set_aside_earlier_windows
from simulator.spec.errors import InputError, Problem
from simulator.suites import write_aligned
from simulator.tape.tape import CONTROL_TAPE_FILE, LADDER_FILE, TAPE_FILE, Ending
from simulator.transports.base import first_of

_PATIENCE_S = 600  # once the run is accepted
_PATIENCE_AFTER_A_CANCEL_S = 60
_LONG_IN_THE_QUEUE_S = 15
_DOWNLOADS_AT_ONCE = 4
_PAGE = 200


class RemoteRun:
    folder: Path  # once the service has accepted the run

    def __init__(self, arguments: RunArguments, server: str) -> None:
        """Raises InputError for all that can be checked here."""
        self._client, self._submission, self._out = ServiceClient(server), pack(arguments), arguments.out
        if self._out:  # a stale result must not be taken for this run's, however that ends
            prepare_folder(self._out, secrets.token_hex(4))

    async def place(self, stop: asyncio.Future[Ending], observer: RunObserver) -> RunResult:
        """When `stop` gets a result, the run is cancelled. Raises InputError or ServiceDown."""
        self._client.on_trouble = cache(observer.on_warning)  # each is said once
        run = await self._submit(stop)
        path, self.folder = f"/v1/runs/{quote(run.id, safe='')}", self._out or RUNS_FOLDER / Path(run.id).name
        observer.on_accepted(run, self._client.url + path)
        self._client.patience_s = _PATIENCE_S
        following = asyncio.create_task(self._follow(path, observer))
        try:
            await first_of(following, stop)
            if not following.done():
                await self._cancel(path)
            await asyncio.wait_for(following, _PATIENCE_AFTER_A_CANCEL_S)
            return await self._fetch(path, self.folder)
        except (InputError, ServiceDown, OSError, ValueError) as error:  # calls were dialled, so this is no bad usage
            url, why = self._client.url + path, str(error) or "it did not end in time"
            raise ServiceDown(f"The run is at {url}, and its result could not be had: {why}") from None
        finally:
            following.cancel()

    async def _cancel(self, path: str) -> None:
        self._client.patience_s = PATIENCE_S
        try:
            await self._client.json("POST", f"{path}/cancel")
        except ServiceDown as error:
            raise ServiceDown(f"{error}. It is not cancelled, and may still dial. POST to {path}/cancel.") from None

    async def _upload(self, path: str, clip: Path) -> None:
        with suppress(Refused):
            await self._client.json("GET", path)
            return
        try:
            await self._client.json("PUT", path, clip)
        except Refused as refusal:
            if refusal.status not in (413, 422):
                raise
            why = refusal.problems[0].message.partition("The body ")[2] or str(refusal)
            raise InputError(Problem(why, str(clip))) from None

    async def _submit(self, stop: asyncio.Future[Ending]) -> RunResult:
        submission, headers = self._submission, {"Idempotency-Key": secrets.token_hex(16)}
        for digest, file in submission.clips.items():
            await self._upload(f"/v1/clips/{digest}", file)
        if stop.done():
            raise ServiceDown("The run was cancelled before it was sent.")
        try:
            run = await self._client.json("POST", "/v1/runs", submission.body, headers)
        except Refused as refusal:
            if refusal.status == 413:
                message = "these scenarios come to more than a service's limit of 1 MB. Send fewer at once."
                raise InputError(message) from None
            if refusal.status in (404, 405):
                raise self._client.not_a_service() from None
            raise InputError(*dict.fromkeys(map(submission.with_source_line, refusal.problems))) from None
        try:
            return RunResult.model_validate(run)
        except ValueError:
            raise self._client.not_a_service() from None

    async def _follow(self, path: str, observer: RunObserver) -> None:
        seen, status, began = 0, "queued", time.monotonic()
        shown: object = None
        while status in ("queued", "running"):
            run = await self._client.json("GET", f"{path}?wait=1&calls=false")
            if (status := run["status"]) == "queued" and time.monotonic() > began + _LONG_IN_THE_QUEUE_S:
                self._client.on_trouble(f"Still queued, and waiting for {run.get('waiting_for') or 'its turn'}.")
            observer.on_waiting(run.get("waiting_for"))
            for call in await self._calls(path, seen):
                observer.on_scored(call, is_final=True)
                seen += 1
            if status == "running" and run.get("summary") is not None and run != shown:
                observer.on_round(RunResult.model_validate(shown := run))

    async def _calls(self, path: str, after: int) -> list[CallResult]:
        found, cursor = [], str(after)
        while cursor:
            page = await self._client.json("GET", f"{path}/calls?limit={_PAGE}&cursor={quote(cursor)}")
            found += [CallResult.model_validate(call) for call in page["calls"]]
            cursor = page["next"]
        return found

    async def _fetch(self, path: str, folder: Path) -> RunResult:
        result = RunResult.model_validate(await self._client.json("GET", path))
        if result.planned_calls > MAX_CALLS_IN_DOCUMENT:
            result.calls = sorted(await self._calls(path, 0), key=lambda call: float(call.id.rpartition("-")[2]))
        of_windows = (await self._client.json("GET", f"{path}/{WINDOWS_FOLDER}"))["files"] if result.windows else []
        named = [*of_windows, *(window.scenario for window in result.windows if window.scenario)]
        if not (all(map(has_plain_paths, result.calls)) and all(map(_is_among_the_windows, named))):
            raise ValueError("it names a file outside the run's folder")
        if self._submission.baseline:
            compare = compare_with_probe_baseline if result.experiment else compare_with_baseline
            result.baseline = compare(result, self._submission.baseline)
            result.verdict = worst_verdict([result.verdict or "inconclusive", result.baseline.verdict])
        (folder / "calls").mkdir(parents=True, exist_ok=True)
        set_aside_earlier_windows(result, folder)
        files = chain(of_windows, *map(_files_of, result.calls))

        async def download() -> None:
            for file in files:
                try:
                    await self._client.download(f"{path}/{quote(file)}", folder / file)
                except Refused as refusal:
                    if refusal.status != 404 or not file.endswith(TAPE_FILE):  # a call that was cut has no tape
                        result.warnings.append(f"{file} could not be fetched: {refusal}")

        await asyncio.gather(*(download() for _ in range(_DOWNLOADS_AT_ONCE)))
        result.server = self._client.url
        result.save(folder)
        await asyncio.to_thread(write_aligned, result, folder, self._submission.samples)
        await asyncio.to_thread(try_to_write_report, result, folder)
        return result


def _is_among_the_windows(file: str) -> bool:
    return Path(file).is_relative_to(WINDOWS_FOLDER) and ".." not in Path(file).parts


def _files_of(call: CallResult) -> list[str]:
    beside = [TAPE_FILE] * bool(call.recording) + [LADDER_FILE] * bool(call.sip_ladder)
    beside += [CONTROL_TAPE_FILE] * bool(call.control and call.control.recording)
    return [*call.files, *((call_path(call.id) / name).as_posix() for name in beside)]
