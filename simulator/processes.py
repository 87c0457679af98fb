"""Child processes that exchange objects with the event loop, and end when their parent does."""

import asyncio
import ctypes
import importlib
import os
import resource
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_EXIT_WAIT_S = 5
# glibc would hand each large array back to the system, and fault its pages in again for the next.
_KEEPS_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(8 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}
_M_ARENA_MAX = -8  # from malloc.h
_OPEN_FILES = (1 << 20, 1 << 16, 10_240)  # macOS names no hard limit, and refuses the larger ones


class ChildDied(Exception):
    pass


class Child:
    """Runs `entry(connection)` in a fresh interpreter. multiprocessing would import the user's main module again."""

    def __init__(
        self, entry: Callable[[Connection], None], on_message: Callable[[Any], None], on_exit: Callable[[], None]
    ) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, entry.__module__, entry.__name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=2,  # standard output is kept for results
                start_new_session=True,  # Ctrl-C reaches only the parent, which then hangs up in order
                env=_KEEPS_FREED_MEMORY | os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            )
        self._connection = Connection(ours.detach())
        self._on_message = on_message
        self._on_exit = on_exit
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self._connection.fileno(), self._read)

    @property
    def alive(self) -> bool:
        return not self._connection.closed

    def send(self, message: object, then_sockets: Sequence[socket.socket] = ()) -> None:
        with suppress(OSError):  # a dead child is reported once, by the reader
            self._connection.send(message)
            for each in then_sockets:
                send_handle(self._connection, each.fileno(), self._process.pid)

    @property
    def exit_status(self) -> int | None:
        """Negative if a signal ended it."""
        return self._process.returncode

    async def close(self) -> None:
        self._disconnect()
        try:
            await asyncio.to_thread(self._process.wait, _EXIT_WAIT_S)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self._disconnect()
        self._process.kill()
        self._process.wait()

    def _read(self) -> None:
        try:
            message = self._connection.recv()
        except (EOFError, OSError):
            self.kill()
            self._on_exit()
        else:
            self._on_message(message)

    def _disconnect(self) -> None:
        if self.alive:
            self._loop.remove_reader(self._connection.fileno())
            self._connection.close()


class WorkerPool:
    """Runs functions in children of low priority, so that they never take a core from a live call.

    No library's pool fits. concurrent.futures and loky cannot stop a running job, and outlive a killed parent. Pebble
    starts all its workers at once, and breaks if an idle one is killed. anyio imports the user's main module again.
    """

    def __init__(
        self,
        size: int,
        *,
        is_urgent: bool = False,
        before_each: Callable[[], Awaitable[None]] | None = None,
        name: str = "worker",
        preload: str = "simulator",
    ) -> None:
        """Urgent work is what a live call waits for. It comes before that of other pools."""
        self._new_worker = partial(_PoolProcess, 2 if is_urgent else 10, name, preload)
        self._before_each = before_each
        self._slots, self._unused = asyncio.Semaphore(size), size
        self._idle: list[_PoolProcess] = []
        self._keeps_a_spare = False

    def keep_a_spare(self) -> None:
        """From now on, a worker is started, and imports the `preload` module, before any work needs it."""
        self._keeps_a_spare = True
        if self._unused and not self._idle:
            self._idle.append(self._new_worker())

    async def run(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        async with self._slots:
            if self._before_each:
                await self._before_each()
            self._idle = [worker for worker in self._idle if worker.child.alive]
            worker = self._idle.pop() if self._idle else self._new_worker()
            worker.child.send((function, args, kwargs))
            self._unused -= 1
            try:
                if self._keeps_a_spare:
                    self.keep_a_spare()
                reply: Result | Exception = await worker.replies.get()
            except asyncio.CancelledError:
                worker.child.kill()
                raise
            finally:
                self._unused += 1
            self._idle.append(worker)
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def run_retrying(
        self, function: Callable[Parameters, Result], *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        """Tries once more if the worker dies, as when the system kills it for lack of memory."""
        with suppress(ChildDied):
            return await self.run(function, *args, **kwargs)
        return await self.run(function, *args, **kwargs)

    async def close(self) -> None:
        while self._idle:
            self._idle.pop().child.kill()


class _PoolProcess:
    def __init__(self, niceness: int, name: str, preload: str) -> None:
        self.replies: asyncio.Queue[Any] = asyncio.Queue()
        self.child = Child(
            _work, self.replies.put_nowait, lambda: self.replies.put_nowait(ChildDied("a worker process died"))
        )
        self.child.send((niceness, name, preload))


def _work(connection: Connection) -> None:
    niceness, name, preload = connection.recv()
    with suppress(OSError):  # for ps and top, on Linux
        Path("/proc/self/comm").write_text(f"rt-{name}")
    _lower_priority(niceness)
    importlib.import_module(preload)
    while True:
        function, args, kwargs = connection.recv()
        try:
            reply = function(*args, **kwargs)
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply = error
        connection.send(reply)


def _lower_priority(niceness: int) -> None:
    os.nice(niceness)
    if sys.platform != "linux":
        return
    with suppress(OSError):  # it then takes no core from another process when it wakes
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    # Linux shares the cores evenly among sessions, and ours has only us in it. So the session must be made nice too.
    with suppress(OSError):
        _set_session_niceness(niceness)


# The kernel takes one such write in 100 ms.
@retry(retry=retry_if_exception_type(BlockingIOError), wait=wait_fixed(0.1), stop=stop_after_attempt(10), reraise=True)
def _set_session_niceness(niceness: int) -> None:
    Path("/proc/self/autogroup").write_text(str(niceness))


def share_one_heap() -> None:
    """Call it before threads start. glibc would give each thread its own heap, which never shrinks."""
    if set_option := getattr(ctypes.CDLL(None), "mallopt", None):
        set_option(_M_ARENA_MAX, 1)


def give_back_freed_memory() -> None:
    """By itself, glibc returns only the end of its heap."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def raise_open_file_limit() -> int:
    """Raises it as far as the system allows, for this process and its children. Returns the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _OPEN_FILES:
        wanted = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with suppress(OSError, ValueError):
            if soft != resource.RLIM_INFINITY and wanted > soft:
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
    return _OPEN_FILES[0] if soft == resource.RLIM_INFINITY else soft


def ask_for_real_time_priority() -> None:
    """Where the system grants it, a busy machine no longer delays this thread, or the threads that it starts."""
    if os.environ.get("RINGTEST_REALTIME") != "0" and sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_RR, os.sched_param(10))


@contextmanager
def ordinary_priority() -> Iterator[None]:
    """For starting a program, which would inherit this thread's real-time priority."""
    is_real_time = sys.platform == "linux" and os.sched_getscheduler(0) == os.SCHED_RR
    if sys.platform == "linux" and is_real_time:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    try:
        yield
    finally:
        if is_real_time:
            ask_for_real_time_priority()


if __name__ == "__main__":
    # A supervisor signals the whole group. The parent needs its children until it has hung up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    _module, _function, _descriptor = sys.argv[1:]
    with suppress(EOFError, ConnectionError):
        getattr(importlib.import_module(_module), _function)(Connection(int(_descriptor)))
