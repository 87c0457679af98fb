"""The two kinds of media process. They run the same tick: one bare, for RTP, and one on an event loop."""

import asyncio
import gc
import importlib
import logging
import os
import socket
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle

import numpy as np

from simulator.audio.vad import silero
from simulator.engine.messages import CallOrder, Command, Finished, Ready, Report, SessionOpened, Start, StopCall
from simulator.engine.mixer import Mixer
from simulator.engine.tick_load import TickLoadMeter
from simulator.engine.ticker import Connected, Ticker
from simulator.processes import ask_for_real_time_priority
from simulator.spec.readers import text_of_error
from simulator.spec.targets.transport import MediaNeeds
from simulator.tape.tape import Ending, Tape
from simulator.transports.base import CLOSE_WAIT_S, AsyncWireSettings, CallFailed, SocketWireSettings
from simulator.transports.dialer import ending_for_a_bug

_PARENT_GONE = Ending("worker_lost")
_LOOP_TIMER_SLACK_NS = 1_200_000  # the loop's timers round up to a millisecond
_ANSWER_WAIT_NS = 4_000_000


class _BackgroundOutlet:
    """One thread waits on the disk and on the parent, so that the tick never does.

    It is handed a tick's work when the tick is over. Woken sooner, it would take Python's lock at each system call.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Callable[[], None]] = deque()

    def defer(self, work: Callable[[], None]) -> None:
        self._waiting.append(work)

    def report(self, message: Report) -> None:
        self.defer(lambda: self._send(message))

    def flush(self) -> None:
        if self._waiting:
            with suppress(RuntimeError):  # the process is ending, and nobody is left to tell
                self._thread.submit(self._work).add_done_callback(self._die_on_a_bug)

    def fail(self, order: CallOrder, ending: Ending) -> None:
        self.report(Finished(order.call_id, Tape(rate=order.script.rate, ending=ending)))
        self.flush()

    def drain(self) -> None:
        self.flush()
        self._thread.shutdown()

    def _work(self) -> None:
        while self._waiting:
            self._waiting.popleft()()

    def _send(self, message: object) -> None:
        with suppress(OSError):
            self._connection.send(message)

    def _die_on_a_bug(self, done: Future[None]) -> None:
        """Exits, or the parent would wait for ever for a call's tape."""
        if error := done.exception():
            traceback.print_exception(error)
            os._exit(1)


def _import_wires(connection: Connection) -> MediaNeeds:
    """The parent's first message names the modules. To import a wire with its first call would stall the tick."""
    needs: MediaNeeds = connection.recv()
    for module in needs.modules:
        importlib.import_module(module)
    return needs


def _prepare(connection: Connection) -> tuple[Ticker, _BackgroundOutlet]:
    silero.SileroStreams(1).judge(np.full((1, silero.WINDOW), 0.1, np.float32))
    gc.freeze()  # a full collection over the imported modules would cost several frames
    ask_for_real_time_priority()
    outlet = _BackgroundOutlet(connection)
    outlet.report(Ready())
    outlet.flush()
    return Ticker(time.monotonic_ns, outlet), outlet


def _send(ticker: Ticker, meter: TickLoadMeter, outlet: _BackgroundOutlet) -> None:
    ticker.send()
    if tick_load := meter.count_tick(ticker.calls, ticker.lateness_ns()):
        outlet.report(tick_load)


def _load_mixer(order: CallOrder) -> Mixer:
    try:
        return Mixer(order.script, order.seed)
    except (OSError, ValueError, EOFError) as error:
        why = f"A rendered clip could not be read: {text_of_error(error)}"
        raise CallFailed(Ending("simulator_error", why)) from None


def _sockets_after(start: Start, connection: Connection) -> list[socket.socket]:
    return [socket.socket(fileno=recv_handle(connection)) for _ in range(start.sockets_following)]


def _sleep_until(moment_ns: int) -> int:
    """Returns how long there was to spare."""
    time.sleep((spare_ns := max(0, moment_ns - time.monotonic_ns())) / 1e9)
    return spare_ns


async def _wake_at(moment_ns: int) -> None:
    await asyncio.sleep(max(0, moment_ns - time.monotonic_ns() - _LOOP_TIMER_SLACK_NS) / 1e9)
    _sleep_until(moment_ns)


def run_bare_tick(connection: Connection) -> None:
    _import_wires(connection)
    ticker, outlet = _prepare(connection)
    spare_ns = 0  # not CPU time, since a core that others take from us uses up the tick too
    meter = TickLoadMeter(time.monotonic_ns, lambda: time.monotonic_ns() - spare_ns)
    has_work, parent_gone = threading.Event(), threading.Event()

    def start(order: CallOrder, settings: SocketWireSettings, sockets: list[socket.socket]) -> None:
        try:
            ticker.inbox.append(Connected(order, _load_mixer(order), settings.attach(sockets), settings.answered_ns))
        except CallFailed as failure:
            for each in sockets:
                each.close()
            outlet.fail(order, failure.ending)

    def read_messages() -> None:
        try:
            with suppress(EOFError, OSError):  # the second, if the parent died in the middle of a message
                while True:
                    message = connection.recv()
                    if isinstance(message, Command):
                        ticker.inbox.append(message)
                    else:
                        start(message.order, message.settings, _sockets_after(message, connection))
                    has_work.set()
        finally:
            parent_gone.set()
            has_work.set()

    threading.Thread(target=read_messages, daemon=True).start()
    while not parent_gone.is_set():
        if ticker.is_idle:
            has_work.wait()
            has_work.clear()
            ticker.restart_clock()
            meter.restart()
        while (held_ns := ticker.next_held_ns) is not None:
            spare_ns += _sleep_until(held_ns)
            ticker.send_held()
        spare_ns += _sleep_until(ticker.next_send_ns)
        _send(ticker, meter, outlet)
        ticker.advance()
        outlet.flush()
    ticker.end_every_call(_PARENT_GONE)
    outlet.drain()


def run_event_loop_tick(connection: Connection) -> None:
    logging.disable()  # the SDKs log URLs that hold tokens. What matters to a call is on its tape.
    asyncio.run(_EventLoopMedia(connection, _import_wires(connection)).run())


class _EventLoopMedia:
    def __init__(self, connection: Connection, needs: MediaNeeds) -> None:
        self._connection, self._needs = connection, needs
        self._ticker, self._outlet = _prepare(connection)
        self._connecting: dict[str, tuple[CallOrder, asyncio.Task[None]]] = {}
        self._has_work = asyncio.Event()
        self._parent_gone = False

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._connection.fileno(), self._read_message)
        ticker, meter = self._ticker, TickLoadMeter(time.monotonic_ns, time.process_time_ns)
        while not self._parent_gone:
            if ticker.is_idle:
                await self._has_work.wait()
                self._has_work.clear()
                ticker.restart_clock()
                meter.restart()
            while (held_ns := ticker.next_held_ns) is not None:
                await _wake_at(held_ns)
                ticker.send_held()
            await _wake_at(ticker.next_send_ns)
            _send(ticker, meter, self._outlet)
            # The wires write their frames now. An agent may answer each at once, and `advance` would delay its stamp.
            has_time = (ticker.next_held_ns or ticker.next_send_ns) - time.monotonic_ns() > 3 * _ANSWER_WAIT_NS
            await asyncio.sleep(_ANSWER_WAIT_NS / 1e9 if has_time else 0)
            ticker.advance()
            self._outlet.flush()
        for _, connecting in self._connecting.values():  # each closes what it has opened
            connecting.cancel()
        ticker.end_every_call(_PARENT_GONE)
        self._outlet.drain()
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_WAIT_S):
                while closing := asyncio.all_tasks() - {asyncio.current_task()}:  # one may start another
                    await asyncio.wait(closing)

    def _read_message(self) -> None:
        try:
            message: Start | Command = self._connection.recv()
        except (EOFError, OSError):
            asyncio.get_running_loop().remove_reader(self._connection.fileno())
            self._parent_gone = True
        else:
            if isinstance(message, Start):
                assert isinstance(message.settings, AsyncWireSettings)
                accepted = next(iter(_sockets_after(message, self._connection)), None)
                task = asyncio.create_task(self._connect(message.order, message.settings, accepted))
                self._connecting[message.order.call_id] = message.order, task
            elif isinstance(message, StopCall) and message.call_id in self._connecting:
                order, task = self._connecting.pop(message.call_id)
                task.cancel()
                self._outlet.fail(order, message.ending)
            else:
                self._ticker.inbox.append(message)
        self._has_work.set()

    async def _connect(self, order: CallOrder, settings: AsyncWireSettings, accepted: socket.socket | None) -> None:
        try:
            mixer = await asyncio.to_thread(_load_mixer, order)
            wire = await settings.connect(order.script.rate, accepted)
        except CallFailed as failure:
            self._outlet.fail(order, failure.ending)
        except Exception as error:  # one call's trouble must not take its neighbours down
            self._outlet.fail(order, ending_for_a_bug("Connecting", error, self._needs.plugin))
        else:
            if wire.end_request:
                self._outlet.report(SessionOpened(order.call_id, wire.end_request))
            self._ticker.inbox.append(Connected(order, mixer, wire, time.monotonic_ns()))
            self._has_work.set()
        self._connecting.pop(order.call_id, None)
