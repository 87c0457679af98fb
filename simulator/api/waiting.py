"""Waits for a run from a user's program. The calls get a thread and a loop of their own, which nothing can hold up."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, InvalidStateError, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from simulator.runs.execute.function_hooks import ends_the_run
from simulator.runs.execute.function_hosts import LoopHost, MainThreadHost, ThreadHost
from simulator.runs.execute.runner import CANCELLED
from simulator.tape.tape import Ending

_Result = TypeVar("_Result")

_awaited_from: contextvars.ContextVar[tuple[LoopHost, Future[Ending]]] = contextvars.ContextVar("awaited_from")


def wait_for(place: Callable[[asyncio.Future[Ending], ThreadHost], Awaitable[_Result]]) -> _Result:
    """`place` is given what stops it, and where to run the user's functions."""
    own = MainThreadHost(ends_the_run) if MainThreadHost.can_be_used() else ThreadHost()
    host, stop = _awaited_from.get((own, Future[Ending]()))

    async def placed() -> _Result:
        return await place(asyncio.wrap_future(stop), host)

    with ThreadPoolExecutor(1) as thread:
        placing = thread.submit(asyncio.run, placed())
        try:
            if isinstance(host, MainThreadHost):
                host.serve_until(placing)
            return placing.result()
        except BaseException:  # Ctrl-C, or a test runner's timeout: hang up, and keep what was recorded
            if not placing.done():
                _cancel(stop)
            raise


async def without_blocking(blocking: Callable[[], _Result]) -> _Result:
    """For a function that uses `wait_for`. If this is cancelled, the calls are hung up before it returns."""
    stop, context = Future[Ending](), contextvars.copy_context()
    context.run(_awaited_from.set, (LoopHost(), stop))
    thread = ThreadPoolExecutor(1)  # the loop's own pool is left to the user's code
    running = asyncio.get_running_loop().run_in_executor(thread, context.run, blocking)
    thread.shutdown(wait=False)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        _cancel(stop)
        await asyncio.wait([running])
        raise


def _cancel(stop: Future[Ending]) -> None:
    with suppress(InvalidStateError):
        stop.set_result(CANCELLED)
