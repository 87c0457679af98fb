"""`ringtest serve`: puts the service together, and takes it down in order."""

import asyncio
import gc
import logging
import os
import signal
import socket
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

import structlog
from aiohttp import web
from filelock import FileLock, Timeout

from simulator.http_server import app_runner
from simulator.logs import configure_logging
from simulator.processes import give_back_freed_memory, share_one_heap
from simulator.runs.execute.runner import Runner
from simulator.service.context import ServiceContext
from simulator.service.http.app import application
from simulator.service.loops import repeat
from simulator.service.planning import plan_from
from simulator.service.relay import Relay, own_url
from simulator.spec.config.config import Config, load_config
from simulator.spec.config.service import TOKEN_VARIABLE
from simulator.spec.errors import InputError
from simulator.spec.readers import serving_pages
from simulator.spec.urls import is_loopback
from simulator.transports.base import first_of
from simulator.transports.phone.dialer import PhoneDialer

log = structlog.get_logger(__name__)

Role = Literal["all", "api", "worker"]

_GIVEN_UP_FOR_DEAD = 3
_SECOND_SIGNAL_AFTER_S = 1.0  # make and timeout pass on a signal that their group has had already


def run_service(host: str, port: int, data: Path, config_file: Path | None, role: Role = "all") -> int:
    """Returns the exit code."""
    share_one_heap()
    configure_logging(verbose=True, as_json=True)
    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    if token is None and not is_loopback(host):
        raise InputError(f"anyone who can reach {host} could place calls. Set {TOKEN_VARIABLE}, or use 127.0.0.1.")
    config = load_config(config_file)
    _check(config, role)
    with _locked(data), _listen(host, port) as listener:
        context = ServiceContext(config, data.absolute())
        _check_schedules(context)
        with serving_pages():
            return asyncio.run(_serve(listener, context, token, role))


def _check(config: Config, role: Role) -> None:
    config.require_every_variable()
    if role != "all" and (unset := [key for key in ("database", "storage") if not getattr(config.service, key)]):
        keys = " and ".join(unset)
        raise InputError(f"--role {role} shares its work with other processes. Set the service's {keys}.")
    for name, backend in config.backends.items():
        if backend.needs_a_link and not config.service.public_url:
            raise InputError(f'the backend "{name}" fetches recordings by a link. Set the service\'s "public_url".')
    if not config.targets:
        log.warning("no target is configured, so no request can place a call")


def _check_schedules(context: ServiceContext) -> None:
    """The service starts even so, since a schedule's clips and replays can be uploaded only to a running service."""
    for entry in context.timetable.configured.values():
        try:
            plan = plan_from(entry.schedule, entry.document, context.config, context.sounds)
        except (InputError, OSError) as error:
            log.error("a schedule cannot run, and will alert at each tick", schedule=entry.name, error=str(error))
        else:
            for scenario in () if plan.experiment else plan.scenarios:
                context.metrics.open_series(plan.target, scenario.name)


def _locked(data: Path) -> AbstractContextManager[object]:
    """A second service would take over the first one's live calls."""
    try:
        data.mkdir(parents=True, exist_ok=True)
        return FileLock(data / "lock", timeout=2).acquire()
    except Timeout:
        raise InputError(f"another ringtest service is using {data}. Stop it, or choose another --data.") from None
    except OSError as error:
        raise InputError(f"cannot use {data} for data: {error.strerror}") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        advice = "Choose another --host or --port."
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}. {advice}") from None


class _Signals:
    """SIGTERM drains. Ctrl-C, or a second SIGTERM, hangs up."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.stop: asyncio.Future[float] = self._loop.create_future()
        self.at_once: asyncio.Future[None] = self._loop.create_future()
        self._loop.add_signal_handler(signal.SIGINT, self.hurry)
        self._loop.add_signal_handler(signal.SIGTERM, self._on_sigterm)

    def hurry(self) -> None:
        if not self.stop.done():
            self.stop.set_result(self._loop.time())
        if not self.at_once.done():
            self.at_once.set_result(None)

    def _on_sigterm(self) -> None:
        if not self.stop.done():
            self.stop.set_result(self._loop.time())
        elif self._loop.time() > self.stop.result() + _SECOND_SIGNAL_AFTER_S:
            self.hurry()


async def _serve(listener: socket.socket, context: ServiceContext, token: str | None, role: Role) -> int:
    async def look_after_the_disk() -> None:
        await asyncio.to_thread(context.disk.keep_a_reserve)

    async def tidy_fetched_sounds() -> None:
        await asyncio.to_thread(context.sounds.tidy)

    async def tidy_memory() -> None:
        await asyncio.to_thread(give_back_freed_memory)

    signals, relay = _Signals(), Relay(context)
    every_s = {look_after_the_disk: 0.5, tidy_memory: 5, tidy_fetched_sounds: 300}
    chores = [asyncio.create_task(repeat(*each)) for each in every_s.items()]
    worker, code = None, 0
    async with Runner(context.config) as runner:
        app = application(context, token, runner.collector, relay, has_api=role != "worker")
        if role != "api":
            from simulator.service.work.worker import Worker  # the job engine is slow to import

            worker = Worker(context, runner)
            relay.own_id = worker.lease.worker_id
            await worker.start(own_url(listener, context.database.url))
        app.add_routes(runner.shared.get(PhoneDialer).hosted_routes(context.config.targets.values()))
        gc.freeze()  # a full collection over the imported modules would hold up a call that is just being answered
        http = app_runner(app, shutdown_timeout=2)
        await http.setup()
        await (site := web.SockSite(http, listener)).start()
        about = {"role": role, "worker": worker.lease.worker_id if worker else None}
        log.info("listening", url=site.name, **about, targets=list(context.config.targets))
        forfeit = asyncio.create_task((worker.lease.is_forfeit if worker else asyncio.Event()).wait())
        await first_of(signals.stop, forfeit)
        if forfeit.done():
            log.error("the other workers took this one for dead, so it exits, to be started again")
            signals.hurry()
            code = _GIVEN_UP_FOR_DEAD
        log.info("stopping")
        context.is_stopping = True
        has_drained = await worker.stop(signals.at_once) if worker else True
        for task in (forfeit, *chores):
            task.cancel()
        await http.cleanup()
    context.database.close()
    if not has_drained:  # the job engine's threads wait for ever for a database that is away
        logging.shutdown()
        os._exit(code)
    return code
