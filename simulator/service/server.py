"""`ringtest serve`: puts the service together, and takes it down in order."""

import asyncio
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog
from aiohttp import web
from filelock import FileLock, Timeout

from simulator.logs import configure_logging
from simulator.runs.runner import Runner
from simulator.service.access import TOKEN_VARIABLE, guard
from simulator.service.api import MAX_BODY_BYTES, Api
from simulator.service.jobs import Jobs
from simulator.service.links import RecordingLinks
from simulator.service.problems import errors_as_problems
from simulator.service.replays import Replays
from simulator.service.store import Store
from simulator.service.worker import Worker
from simulator.spec.config import Config, load_config
from simulator.spec.errors import InputError
from simulator.spec.urls import is_loopback

log = structlog.get_logger(__name__)


def run_service(host: str, port: int, data: Path, config_file: Path | None) -> None:
    configure_logging(verbose=True, as_json=True)
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if token is None and not is_loopback(host):
        raise InputError(f"anyone who can reach {host} could place calls. Set {TOKEN_VARIABLE}, or use 127.0.0.1.")
    config = load_config(config_file)
    config.require_every_target()
    if not config.targets:
        log.warning("no target is configured, so no request can place a call")
    with _locked(data), _listen(host, port) as listener:
        asyncio.run(_serve(listener, data.absolute(), config, token))


@contextmanager
def _locked(data: Path) -> Iterator[None]:
    """A second service would take over the first one's live calls."""
    lock = FileLock(data / "lock", timeout=2)
    try:
        data.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"another ringtest service is using {data}. Stop it, or choose another --data.") from None
    except OSError as error:
        raise InputError(f"cannot use {data} for data: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None


async def _serve(listener: socket.socket, data: Path, config: Config, token: str | None) -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    store = Store(data / "ringtest.db")
    links = RecordingLinks(data / "link.key", config.service.public_url)
    async with Runner(config) as runner:
        worker = Worker(config, store, runner, links, data / "runs")
        jobs = Jobs(worker, store.url)
        await jobs.register_queues()
        for run_id in store.queued_runs():  # stored, but perhaps not started before a crash
            await jobs.start_run(run_id)
        app = web.Application(middlewares=[errors_as_problems, guard(token, links)], client_max_size=MAX_BODY_BYTES)
        replays = Replays(config, data / "replays")
        replays.clear_what_a_crash_left()
        app.add_routes([*Api(store, worker, jobs, replays.folder).routes(), *replays.routes()])
        app.add_routes(runner.dialer.phone.hosted_routes())
        http = web.AppRunner(app, access_log=None, shutdown_timeout=2)
        await http.setup()
        site = web.SockSite(http, listener)
        await site.start()
        log.info("listening", url=site.name, targets=list(config.targets))
        await signalled.wait()
        log.info("stopping")
        await worker.stop()
        await http.cleanup()
        await replays.workers.close()
    await jobs.close()
