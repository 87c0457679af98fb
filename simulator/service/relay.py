"""Passes the collector's requests on to the workers, since any process may get one for any call.

Each worker has its address in the database. A request goes to all of them, and each takes what is its own.
"""

import asyncio
import hmac
import os
import socket
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from urllib.parse import quote

import aiohttp
import sqlalchemy as sa
import structlog
from aiohttp import web
from pydantic import BaseModel, ValidationError
from yarl import URL

from simulator.collector.matching import CallWindow
from simulator.collector.sender import Sender
from simulator.collector.stand_ins import Placement
from simulator.service.context import ServiceContext
from simulator.service.store import workers
from simulator.service.store.database import DatabaseDown
from simulator.spec.errors import InputError
from simulator.spec.urls import check_web_url

log = structlog.get_logger(__name__)

URL_VARIABLE = "RINGTEST_WORKER_URL"
RELAY_PATH, RELAY_HEADER = "/relay/", "X-Ringtest-Relay"
NOT_MINE = 421  # Misdirected Request

_DATABASE_WAIT_S = 0.5
_CONNECT_S, _WINDOWS_S, _EXPORT_S = 1, 2, 10
_KEPT_HEADERS = ("Content-Type", "Retry-After")


class Relayed(BaseModel):
    """What the first process knew of a request. Machines share no clock, so it gives an age instead of a time."""

    age_ns: int
    scope: str | None = None
    call_id: str = ""
    trace_id: str = ""
    placement: Placement | None = None  # of a tool request that names no call
    gap: str = ""

    @classmethod
    def of(cls, sender: Sender, placement: Placement | None = None, gap: str = "") -> "Relayed":
        age_ns, named = time.monotonic_ns() - sender.arrived_ns, (sender.call_id, sender.trace_id)
        return cls(age_ns=age_ns, scope=sender.scope, call_id=named[0], trace_id=named[1], placement=placement, gap=gap)

    @property
    def sender(self) -> Sender:
        return Sender(time.monotonic_ns() - self.age_ns, self.scope, self.call_id, self.trace_id)


class WorkersCalls(BaseModel):
    now_ns: int
    windows: list[CallWindow]


class Relay:
    def __init__(self, context: ServiceContext) -> None:
        self.own_id: str | None = None  # None in a process that is no worker
        self._database, self._key = context.database, context.signing_key
        self.is_alone = context.config.service.database is None
        self._urls: dict[str, str] = {}

    async def while_serving(self, _: web.Application) -> AsyncIterator[None]:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as self._session:
            yield

    def token_for(self, worker: str) -> str:
        """Each worker has its own, so one that answers at another's address is not taken for it."""
        return hmac.digest(self._key, f"relay\n{worker}".encode(), "sha256").hex()

    async def _others(self) -> list[str]:
        """The other workers. While the database is away, they are taken to be the same."""
        if not self.is_alone:
            with suppress(DatabaseDown, TimeoutError):
                self._urls = await asyncio.wait_for(self._database.read(workers.urls), _DATABASE_WAIT_S)
        return self._known

    @property
    def _known(self) -> list[str]:
        return [each for each in self._urls if each != self.own_id]

    async def windows_since(self, since_ns: int) -> tuple[list[CallWindow], bool]:
        """The other workers' calls, on our clock, and whether all of them answered."""

        async def ask(worker: str) -> list[CallWindow] | None:
            asked_ns = time.monotonic_ns()
            reply = await self._send(worker, "calls", Relayed(age_ns=asked_ns - since_ns), timeout_s=_WINDOWS_S)
            try:
                found = WorkersCalls.model_validate_json(reply.text or "" if reply else "")
            except ValidationError:
                return None
            # Each window is widened by the time that the question took, so that none is wrongly ruled out.
            early, late = asked_ns - found.now_ns, time.monotonic_ns() - found.now_ns
            return [
                replace(each, dialled_ns=each.dialled_ns + early, hung_up_ns=each.hung_up_ns and each.hung_up_ns + late)
                for each in found.windows
            ]

        answers = await asyncio.gather(*map(ask, await self._others()))
        return [window for answer in answers for window in answer or ()], None not in answers

    async def has_missed_since(self, since_ns: int) -> bool:
        if not self.is_alone and self.own_id:
            with suppress(DatabaseDown, TimeoutError):
                asking = self._database.read(workers.has_missed, self.own_id, (time.monotonic_ns() - since_ns) / 1e9)
                return await asyncio.wait_for(asking, _WINDOWS_S)
        return False

    async def call_tool(
        self, name: str, sender: Sender, placement: Placement | None, body: bytes
    ) -> web.Response | None:
        """The reply of the worker whose call it is. Raises ConnectionError if that may be one that is out of reach.

        A cue may be waiting, so the workers that are known already are asked before the database is.
        """
        path, sending = f"tools/{quote(name, safe='')}", dict[str, asyncio.Task[web.Response | None]]()
        try:
            for asks_the_database in (False, True):
                others = await self._others() if asks_the_database else self._known
                relayed, new = Relayed.of(sender, placement), set(others) - sending.keys()
                sending |= {worker: asyncio.create_task(self._send(worker, path, relayed, body)) for worker in new}
                for each in asyncio.as_completed(sending.values()):
                    if (reply := await each) is not None and RELAY_HEADER in reply.headers:
                        del reply.headers[RELAY_HEADER]
                        return reply
        finally:
            for task in sending.values():
                task.cancel()
        if missed := [worker for worker in others if sending[worker].result() is None]:
            await self._note_missed(missed)
            raise ConnectionError
        return None

    async def export(self, sender: Sender, body: bytes, media_type: str) -> list[web.Response]:
        return await self._send_to_all("traces", sender, "", body, media_type)

    async def miss_spans(self, sender: Sender, why: str) -> None:
        await self._send_to_all("gap", sender, why, b"", None)

    async def _send_to_all(
        self, path: str, sender: Sender, gap: str, body: bytes, media_type: str | None
    ) -> list[web.Response]:
        others = await self._others()
        relayed = Relayed.of(sender, gap=gap)
        replies = await asyncio.gather(
            *(self._send(each, path, relayed, body, media_type, _EXPORT_S) for each in others)
        )
        await self._note_missed(worker for worker, reply in zip(others, replies, strict=True) if reply is None)
        for reply in (answered := [each for each in replies if each is not None]):
            reply.headers.pop(RELAY_HEADER, None)
        return answered

    async def _note_missed(self, unreached: Iterable[str]) -> None:
        """Those workers cannot know what they have missed, and their calls must not pass for want of it."""
        for worker in unreached:
            log.warning("a request for the collector did not reach a worker", worker=worker, url=self._urls.get(worker))
            with suppress(DatabaseDown):
                await self._database.write(workers.note_missed, worker)

    async def _send(
        self,
        worker: str,
        path: str,
        relayed: Relayed,
        body: bytes = b"",
        media_type: str | None = None,
        timeout_s: float | None = None,
    ) -> web.Response | None:
        """None if it did not get there. A reply with RELAY_HEADER is for the agent, whatever its status."""
        headers = {"Authorization": f"Bearer {self.token_for(worker)}", RELAY_HEADER: relayed.model_dump_json()}
        headers |= {"Content-Type": media_type} if media_type else {}
        timeout = aiohttp.ClientTimeout(total=timeout_s, sock_connect=_CONNECT_S)
        try:
            url = URL(f"{self._urls[worker]}{RELAY_PATH}{path}", encoded=True)
            data = aiohttp.BytesIOPayload(BytesIO(body))  # sent in pieces
            async with self._session.post(
                url, data=data, headers=headers, timeout=timeout, allow_redirects=False
            ) as got:
                if RELAY_HEADER not in got.headers and got.status != NOT_MINE:
                    return None
                kept = {name: got.headers[name] for name in (*_KEPT_HEADERS, RELAY_HEADER) if name in got.headers}
                return web.Response(status=got.status, body=await got.read(), headers=kept)
        except (aiohttp.ClientError, TimeoutError, KeyError):
            return None


def own_url(listener: socket.socket, database_url: str) -> str:
    """With --host 0.0.0.0, it has the address from which this machine reaches the database."""
    if given := os.environ.get(URL_VARIABLE, "").strip():
        try:
            return check_web_url(given, ("http", "https")).rstrip("/")
        except ValueError as error:
            raise InputError(f"{URL_VARIABLE} {error}") from None
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        with socket.socket(listener.family, socket.SOCK_DGRAM) as probe:
            try:
                probe.connect((sa.make_url(database_url).host or "localhost", 9))  # this sends nothing
                host = probe.getsockname()[0]
            except OSError:
                host = socket.gethostname()
    return str(URL.build(scheme="http", host=host, port=port))
